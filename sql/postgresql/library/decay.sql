-- What a value is worth after some time: value * 2^(-age / half_life).
CREATE OR REPLACE FUNCTION wilsonsql.decay(value double precision, age interval, half_life interval)
RETURNS double precision
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE
AS $$
DECLARE
    seconds double precision := date_part('epoch', half_life);
BEGIN
    IF (seconds > 0 AND seconds < 'Infinity') IS NOT TRUE THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('half_life must be positive and finite, but is %s',
                             coalesce(half_life::text, 'NULL')),
            HINT = 'It is the age at which a vote counts half, such as interval ''7 days''.';
    END IF;
    -- No age is older than any age.
    RETURN wilsonsql.amount(wilsonsql.amount(value)
        * wilsonsql._fade(coalesce(date_part('epoch', age), 'Infinity'), seconds));
END
$$;
