-- 1 / (1 + exp(-t)), going to 0 where PostgreSQL's exp would raise an underflow.
CREATE OR REPLACE FUNCTION wilsonsql._logistic(t double precision)
RETURNS double precision
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE
AS $$
BEGIN
    RETURN CASE WHEN t < -745 THEN 0
                WHEN t < -40 THEN exp(t)
                ELSE 1 / (1 + exp(-least(t, 40))) END;
END
$$;
