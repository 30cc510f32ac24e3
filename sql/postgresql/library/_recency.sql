-- Among rows with the same net votes, the higher this is, the higher the gravity score.
CREATE OR REPLACE FUNCTION wilsonsql._recency(up double precision, down double precision,
  seconds double precision)
RETURNS double precision LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN seconds > -1e13 THEN sign(up - down) * seconds ELSE 0 END;

-- The least recency at which a row of some band can have a gravity score of bar or more.
CREATE OR REPLACE FUNCTION wilsonsql._recency_needed(band double precision, bar double precision,
  gravity double precision, now double precision)
RETURNS double precision LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
DECLARE
  hours double precision;
BEGIN
  IF (band * sign(bar) > 0) IS NOT TRUE THEN
    RETURN CASE WHEN sign(band) < sign(bar) THEN 'Infinity' ELSE '-Infinity' END;
  END IF;
  -- The age at which the band's score is the bar, with some room for rounding.
  hours := exp(least(greatest((ln(abs(band)) - ln(abs(bar))) / gravity, 0), 30) + sign(band) * 1e-9) - 2;
  RETURN CASE
    WHEN hours < 0 THEN CASE WHEN band > 0 THEN 'Infinity' ELSE '-Infinity' END::double precision
    ELSE sign(band) * (now - hours * 3600) - 0.01
  END;
END $$;
