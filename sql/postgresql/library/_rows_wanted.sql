-- The n of a page, once it is known to be a number of rows.
CREATE OR REPLACE FUNCTION wilsonsql._rows_wanted(n bigint)
RETURNS bigint LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
BEGIN
  IF (n >= 0) IS NOT TRUE THEN
    RAISE invalid_parameter_value
      USING MESSAGE = 'n must be 0 or more', HINT = 'It is the number of rows to return.';
  END IF;
  RETURN n;
END $$;
