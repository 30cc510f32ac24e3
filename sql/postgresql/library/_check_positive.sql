-- The value itself if it is positive and finite; otherwise an error that names the argument.
CREATE OR REPLACE FUNCTION wilsonsql._check_positive(value double precision, argument text)
RETURNS double precision
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE
AS $$
BEGIN
    -- NaN sorts above Infinity, so it fails too.
    IF value > 0 AND value < 'Infinity' THEN
        RETURN value;
    END IF;
    RAISE invalid_parameter_value USING
        MESSAGE = format('%s must be positive and finite, but is %s',
                         argument, coalesce(value::pg_catalog.text, 'NULL')),
        HINT = CASE argument
            WHEN 'risk' THEN 'A risk above 1 is cautious, and one between 0 and 1 gives new items '
                             'exposure. The default is 5.'
            ELSE format('%s is a count of votes, imagined or real, and may be a fraction. '
                        'Use 1 for a flat prior.', argument) END;
END
$$;
