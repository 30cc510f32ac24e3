-- ln(Gamma(a)) less Stirling's formula, (a - 1/2) ln(a) - a + ln(2 pi)/2.
CREATE OR REPLACE FUNCTION wilsonsql._stirling_error(a double precision)
RETURNS double precision
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE
AS $$
DECLARE
    -- The series needs a large argument; Gamma(a + 1) = a Gamma(a) leads back from there.
    s double precision := CASE WHEN a < 10 THEN a + 10 ELSE a END;
    v double precision := 1 / (s * s);
BEGIN
    RETURN ((((((v / 156 - 691 / 360360::double precision) * v + 1 / 1188::double precision) * v - 1 / 1680::double precision) * v
              + 1 / 1260::double precision) * v - 1 / 360::double precision) * v + 1 / 12::double precision) / s
        + CASE WHEN a < 10 THEN
              (a + 0.5) * ln(s / a) - 10
              - ln((a + 1) * (a + 2) * (a + 3) * (a + 4) * (a + 5) * (a + 6) * (a + 7) * (a + 8)
                   * (a + 9) / s ^ 9)
          ELSE 0 END;
END
$$;
