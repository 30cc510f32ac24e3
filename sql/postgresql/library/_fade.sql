-- The weight of a vote of some age.
-- The half-life is in the same unit. A vote from the future weighs 1.
-- After 700 half-lives even the largest count is below the smallest, so the weight stops falling
-- there, short of the underflow that PostgreSQL would raise an error for.
CREATE OR REPLACE FUNCTION wilsonsql._fade(age double precision, half_life double precision)
RETURNS double precision LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN exp(least(greatest(age / half_life, 0), 700) * -0.6931471805599453);
