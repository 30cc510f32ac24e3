-- The x at which logit(I_x(a, b)) = log_odds, for any positive finite a and b.
CREATE OR REPLACE FUNCTION wilsonsql._beta_solve(log_odds double precision, a double precision, b double precision)
RETURNS double precision
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE COST 1000
AS $$
DECLARE
    t double precision;
BEGIN
    IF least(a, b) = 1 AND greatest(a, b) < 1e100 AND abs(log_odds) < 30 THEN
        -- Most items have votes of one kind only. Then I is x^a or 1 - (1 - x)^b. atanh and
        -- tanh stand in for log1p and expm1.
        IF b = 1 THEN
            RETURN exp(-ln(1 + exp(-log_odds)) / a);
        END IF;
        t := tanh(CASE WHEN log_odds < 0 THEN atanh(1 / (1 + 2 * exp(-log_odds)))
                       ELSE ln(1 + exp(log_odds)) / 2 END / b);
        RETURN 2 * t / (1 + t);
    END IF;
    -- Tiny parameters make I so flat that rounding would hide even the median of a symmetric case.
    RETURN CASE WHEN a = b AND log_odds = 0 THEN 0.5 ELSE wilsonsql._beta_iterate(log_odds, a, b) END;
END
$$;
