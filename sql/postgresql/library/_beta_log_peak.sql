-- ln(x^a (1 - x)^b / B(a, b)) at its peak, x = a / (a + b), for a and b from 1e-45 to 1e60.
CREATE OR REPLACE FUNCTION wilsonsql._beta_log_peak(a double precision, b double precision)
RETURNS double precision
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE
AS $$
BEGIN
    -- The large terms of the three ln(Gamma) cancel on paper, so no digits are lost to them.
    RETURN ln(a * b / (a + b) / (2 * pi())) / 2 + wilsonsql._stirling_error(a + b)
        - wilsonsql._stirling_error(a) - wilsonsql._stirling_error(b);
END
$$;
