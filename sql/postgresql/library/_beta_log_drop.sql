-- How far ln(x^a (1 - x)^b) lies below its peak, where logit(x) = ln(a / b) + shift.
CREATE OR REPLACE FUNCTION wilsonsql._beta_log_drop(shift double precision, a double precision, b double precision)
RETURNS double precision
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE
AS $$
DECLARE
    -- Mirrored so that the mean is at most 1/2, where the terms below do not cancel.
    d double precision := CASE WHEN a <= b THEN shift ELSE -shift END;
    mean double precision := least(a, b) / (a + b);
    v double precision;
BEGIN
    IF abs(d) < 1e-60 THEN
        RETURN 0;
    ELSIF abs(d) < 0.01 THEN
        -- The cumulant series of a coin that shows heads with probability "mean".
        v := mean * (1 - mean);
        RETURN (a + b) * v * d * d * (
            (((1 + v * (120 * v - 30)) * d * d / 30 + 1 - 6 * v) * d * d / 12 + 1) / 2
            + (((1 + v * (360 * v - 60)) * d * d / 42 + 1 - 12 * v) * d * d / 20 + 1)
              * (1 - 2 * mean) * d / 6);
    ELSIF d > 300 THEN
        RETURN greatest(a, b) * d + (a + b) * ln(mean);
    END IF;
    -- PostgreSQL has neither expm1 nor log1p; sinh and atanh keep the same digits.
    v := mean * CASE WHEN d < -40 THEN -1 ELSE 2 * sinh(d / 2) * exp(d / 2) END;
    RETURN (a + b) * CASE WHEN v < 1 THEN 2 * atanh(v / (2 + v)) ELSE ln(1 + v) END
        - least(a, b) * d;
END
$$;
