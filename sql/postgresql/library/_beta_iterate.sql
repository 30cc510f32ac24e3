-- The x at which logit(I_x(a, b)) = log_odds, by a fourth-order iteration inside a bracket.
-- The unknown is shift = logit(x) - ln(a / b), in which the log odds are close to a straight line.
CREATE OR REPLACE FUNCTION wilsonsql._beta_iterate(log_odds double precision, given_a double precision, given_b double precision)
RETURNS double precision
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE COST 1000
AS $$
DECLARE
    -- Below 1e-45 a parameter only scales the odds of I, and above 1e60 only the odds of x.
    a double precision := greatest(1e-45, least(given_a, 1e60));
    b double precision := greatest(1e-45, least(given_b, 1e60));
    target double precision := log_odds - (ln(least(given_b, b)) - ln(b)) + (ln(least(given_a, a)) - ln(a));
    centre double precision := ln(greatest(given_a, a)) - ln(greatest(given_b, b));
    peak double precision := wilsonsql._beta_log_peak(a, b);
    r double precision := sqrt(1 / a + 1 / b);
    w double precision := (b - a) / (a + b);
    z double precision := sqrt(2 * (abs(target) + ln(1 + exp(-least(abs(target), 40)))));
    low double precision := '-Infinity';
    high double precision := 'Infinity';
    shift double precision;
    log_density double precision;
    reached double precision;
    slope double precision;
    step double precision;
    odds double precision;
    bend double precision;
    twist double precision;
BEGIN
    -- Start from the normal quantile (Abramowitz and Stegun 26.2.23), with the Cornish-Fisher
    -- terms where they help.
    z := sign(target) * (z - ((0.010328 * z + 0.802853) * z + 2.515517)
                             / (((0.001308 * z + 0.189269) * z + 1.432788) * z + 1));
    shift := CASE WHEN r * (abs(z) + 1) < 4
        THEN r * (z - r * (w * (z * z + 2) / 6 - r * z * (3 * z * z + 9 + w * w * (z * z + 11)) / 144))
        ELSE greatest(-3, least(3, r * z)) END;

    FOR attempt IN 1..100 LOOP
        log_density := peak - wilsonsql._beta_log_drop(shift, a, b);
        -- A small parameter flattens I, so that the same error in it moves x further.
        reached := wilsonsql._beta_log_odds(shift, a, b, log_density,
                                            greatest(1e-16, 3e-11 * least(1, a, b)));
        IF abs(reached) < 1e6 THEN
            slope := exp(greatest(-200,
                log_density + abs(reached) + 2 * ln(1 + exp(-least(abs(reached), 40)))));
            step := (target - reached) / slope;
            EXIT WHEN abs(step) < 1e-60;
            -- The higher derivatives come almost free: bend is the second over the first, and
            -- twist is the derivative of bend.
            odds := exp(greatest(-185, least(185, shift + ln(a / b))));
            bend := (a - b * odds) / (1 + odds) + slope * tanh(reached / 2);
            twist := slope * (bend * tanh(reached / 2) + slope * (1 - tanh(reached / 2) ^ 2) / 2)
                - (a + b) * odds / ((1 + odds) * (1 + odds));
            IF abs(step) * (abs(bend) + sqrt(abs(twist))) < 0.7 THEN
                step := step * (1 - step * (bend / 2 - step * (2 * bend * bend - twist) / 6));
                -- The error left is of the fourth order in the step: here, about 1e-10 at most.
                IF abs(step) * (1 + slope + abs(bend)) < 0.03 THEN
                    RETURN wilsonsql._logistic(centre + shift + step);
                END IF;
            END IF;
        ELSE
            -- This far out the slope is lost in rounding. Staying put leads to a bisection.
            step := 0;
        END IF;

        IF reached < target THEN
            low := shift;
        ELSE
            high := shift;
        END IF;
        -- Past these ends x rounds to 0 or to 1.
        EXIT WHEN high + centre < -745 OR low + centre > 38;
        shift := greatest(-746 - centre, least(39 - centre, shift + step));
        IF shift <= low OR shift >= high THEN
            shift := (greatest(low, -746 - centre) + least(high, 39 - centre)) / 2;
            EXIT WHEN high - low < 1e-15 * (1 + abs(shift));
        END IF;
    END LOOP;
    RETURN wilsonsql._logistic(centre + shift);
END
$$;
