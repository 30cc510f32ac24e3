-- The regularised incomplete beta function I_x(a, b).
CREATE OR REPLACE FUNCTION wilsonsql.beta_cdf(x double precision, a double precision, b double precision)
RETURNS double precision
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE COST 500
AS $$
DECLARE
    -- Below 1e-45 a parameter only scales the odds of I, and above 1e60 only the odds of x.
    held_a double precision := greatest(1e-45, least(a, 1e60));
    held_b double precision := greatest(1e-45, least(b, 1e60));
    shift double precision;
    gap double precision;
BEGIN
    IF x IS NULL OR a IS NULL OR b IS NULL THEN
        RETURN NULL;
    ELSIF x NOT BETWEEN 0 AND 1 THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('x must be from 0 to 1, but is %s', x),
            HINT = 'The arguments are beta_cdf(x, a, b), and x is a share, not a percentage.';
    END IF;
    a := wilsonsql._check_positive(a, 'a');
    b := wilsonsql._check_positive(b, 'b');
    IF x IN (0, 1) THEN
        RETURN x;
    END IF;

    shift := ln(x) - ln(1 - x) + (ln(greatest(b, held_b)) - ln(greatest(a, held_a)));
    IF abs(shift) < 0.5 AND least(a, b) > 100 THEN
        -- So narrow a distribution magnifies any rounding in the distance from its mean. Halving
        -- is exact, and keeps the products in range.
        DECLARE
            scale double precision := CASE WHEN greatest(a, b) > 1e290 THEN 0.5::double precision ^ 30 ELSE 1 END;
            p double precision := least(a, b) * scale;
            q double precision := greatest(a, b) * scale;
            near double precision := CASE WHEN a <= b THEN x ELSE 1 - x END;
            n double precision := p + q;
        BEGIN
            gap := p - n * near - wilsonsql._product_error(n, near)
                - CASE WHEN near > 1e-100 THEN (p - (n - q)) * near ELSE 0 END
                - CASE WHEN a > b THEN n * (1 - near - x) ELSE 0 END;
            shift := CASE WHEN a <= b THEN -2 ELSE 2 END * atanh(gap / (2 * p * (1 - near) - gap));
        END;
    END IF;
    RETURN wilsonsql._logistic(
        wilsonsql._beta_log_odds(shift, held_a, held_b,
            wilsonsql._beta_log_peak(held_a, held_b) - wilsonsql._beta_log_drop(shift, held_a, held_b),
            1e-16)
        + (ln(least(b, held_b)) - ln(held_b)) - (ln(least(a, held_a)) - ln(held_a)));
END
$$;
