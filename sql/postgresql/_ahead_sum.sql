-- The weight, at some moment, of one count's votes that a tally holds apart as dated ahead.
-- Each row of `ahead` is a time, the count's number and a weight. Rows after `until` are left out.
CREATE FUNCTION wilsonsql._ahead_sum(ahead double precision[], level integer, moment double precision, half_life double precision, until double precision)
RETURNS double precision
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE
AS $$
DECLARE
    vote double precision[];
    total double precision := 0;
BEGIN
    FOREACH vote SLICE 1 IN ARRAY ahead LOOP
        EXIT WHEN vote[1] > until;
        IF vote[2] = level THEN
            total := total + vote[3] * wilsonsql._fade(moment - vote[1], half_life);
        END IF;
    END LOOP;
    RETURN total;
END
$$;
