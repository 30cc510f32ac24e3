-- Net votes, rounded up to one of eight steps in each doubling. A row with no time has none.
-- Adding a far larger number drops the low bits. A logarithm could differ from machine to machine.
CREATE OR REPLACE FUNCTION wilsonsql._band(up double precision, down double precision,
  seconds double precision)
RETURNS double precision LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
DECLARE
  net double precision := CASE WHEN seconds > -1e13 THEN up - down ELSE 0 END;
  large double precision := net * 562949953421312;
BEGIN
  IF net + large - large < net THEN
    net := net + abs(net) / 15;
  END IF;
  RETURN net + large - large;
END $$;
