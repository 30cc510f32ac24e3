-- 1 - I_x(a, b) for a tiny a, where logit(x) = ln(a / b) + shift and x <= (a + 1) / (a + b + 2).
-- I is then so near 1 that subtracting it leaves no digits. So take the tail beyond that edge,
-- where its own fraction converges, and add the integral from x to the edge term by term.
CREATE OR REPLACE FUNCTION wilsonsql._beta_thin_tail(shift double precision, a double precision, b double precision)
RETURNS double precision
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE
AS $$
DECLARE
    edge double precision := (a + 1) / (a + b + 2);
    logit double precision := shift + ln(a / b);
    distance double precision := ln(edge) - logit + ln(1 + exp(greatest(logit, -40)));
    coefficient double precision := 1;
    total double precision := 0;
    t double precision;
BEGIN
    FOR k IN 0..100 LOOP
        -- 2 t / (1 + t) is 1 - (x / edge)^(a + k).
        t := tanh((a + k) * distance / 2);
        total := total + coefficient * 2 * t / (1 + t) / (a + k);
        coefficient := coefficient * (k + 1 - b) * edge / (k + 1);
        EXIT WHEN abs(coefficient) < 1e-17;
    END LOOP;
    RETURN exp(wilsonsql._beta_log_peak(a, b)
               - wilsonsql._beta_log_drop(ln((a + 1) / (b + 1) * b / a), a, b))
        * (wilsonsql._beta_fraction(1 - edge, edge, 1 - 2 * edge, b, a, 1e-16)
           + total * exp(2 * b * atanh(edge / (2 - edge))));
END
$$;
