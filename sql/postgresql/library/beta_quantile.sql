-- The x at which the regularised incomplete beta function I_x(a, b) equals p.
CREATE OR REPLACE FUNCTION wilsonsql.beta_quantile(p double precision, a double precision, b double precision)
RETURNS double precision
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE COST 1000
AS $$
BEGIN
    IF p > 0 AND p < 1 AND a > 0 AND b > 0 AND greatest(a, b) < 'Infinity' THEN
        RETURN wilsonsql._beta_solve(ln(p / (1 - p)), a, b);
    ELSIF p IS NULL OR a IS NULL OR b IS NULL THEN
        RETURN NULL;
    ELSIF p NOT BETWEEN 0 AND 1 THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('p must be from 0 to 1, but is %s', p),
            HINT = 'The arguments are beta_quantile(p, a, b), and p is a probability, such as 0.05.';
    END IF;
    a := wilsonsql._check_positive(a, 'a');
    b := wilsonsql._check_positive(b, 'b');
    RETURN p;
END
$$;
