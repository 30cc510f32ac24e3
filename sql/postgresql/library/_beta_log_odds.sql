-- logit(I_x(a, b)), where logit(x) = ln(a / b) + shift, for a and b from 1e-45 to 1e60.
-- Log odds keep the digits of both tails and never underflow. log_density is
-- ln(x^a (1 - x)^b / B(a, b)), which the quantile's iteration needs too.
CREATE OR REPLACE FUNCTION wilsonsql._beta_log_odds(shift double precision, a double precision, b double precision, log_density double precision, tolerance double precision)
RETURNS double precision
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE
AS $$
DECLARE
    -- Beyond these limits x or y is too small to count anywhere but in log_density.
    odds double precision := exp(greatest(-185, least(185, shift + ln(a / b))));
    x double precision := odds / (1 + odds);
    y double precision := 1 / (1 + odds);
    gap double precision := CASE WHEN abs(shift) < 1e-60 THEN 0
                       WHEN abs(shift) < 1 THEN -2 * a * y * sinh(shift / 2) * exp(shift / 2)
                       ELSE a * y - b * x END;
    tail double precision;
BEGIN
    IF least(a, b) >= (CASE WHEN tolerance < 1e-11 THEN 1e4 ELSE 1e3 END)
        AND gap * gap < 4 * a * b / (a + b)
    THEN
        -- Within two standard deviations the fraction slows down as a and b grow. So expand I at
        -- the mean in 1/a and 1/b, and add the Taylor series from there.
        DECLARE
            v double precision := 1 / a + 1 / b;
            skew double precision := gap * (1 / a - 1 / b);
            previous double precision := 0;
            term double precision := -gap * v;
            following double precision;
            total double precision := term;
        BEGIN
            FOR k IN 1..100 LOOP
                EXIT WHEN abs(term) + abs(previous) < tolerance * sqrt(v) / 100;
                following := (k * skew * term + (1 + (k - 1) / (a + b)) * gap * gap * v * previous)
                    / (k + 1);
                previous := term;
                term := following;
                total := total + term;
            END LOOP;
            RETURN 2 * atanh(2 * (exp(log_density) * total + exp(wilsonsql._beta_log_peak(a, b))
                * (1 / a - 1 / b) * (45 + 4 * v + 2 / (a + b)) / 135));
        END;
    ELSIF gap >= x - y THEN
        tail := log_density + ln(wilsonsql._beta_fraction(x, y, gap, a, b, tolerance));
        RETURN tail - CASE WHEN tail < -0.001 THEN ln(1 - exp(greatest(tail, -40)))
                           ELSE ln(wilsonsql._beta_thin_tail(shift, a, b)) END;
    END IF;
    tail := log_density + ln(wilsonsql._beta_fraction(y, x, -gap, b, a, tolerance));
    RETURN CASE WHEN tail < -0.001 THEN ln(1 - exp(greatest(tail, -40)))
                ELSE ln(wilsonsql._beta_thin_tail(-shift, b, a)) END - tail;
END
$$;
