-- The part of p * q that rounding drops, by Dekker's splitting into halves of 26 bits.
CREATE OR REPLACE FUNCTION wilsonsql._product_error(p double precision, q double precision)
RETURNS double precision
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE
AS $$
DECLARE
    p_high double precision := p * 134217729 - (p * 134217729 - p);
    q_high double precision := q * 134217729 - (q * 134217729 - q);
BEGIN
    RETURN p_high * q_high - p * q + p_high * (q - q_high) + (p - p_high) * q_high
        + (p - p_high) * (q - q_high);
END
$$;
