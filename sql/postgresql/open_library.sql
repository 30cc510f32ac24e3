{# The Bayesian score calls other functions of the library by name, as whichever role writes. #}
DO $do$
BEGIN
  IF NOT has_schema_privilege('public', 'wilsonsql', 'USAGE') THEN
    GRANT USAGE ON SCHEMA wilsonsql TO PUBLIC;
  END IF;
  IF NOT has_schema_privilege('public', 'wilsonsql', 'USAGE') THEN
    RAISE 'With this score, a role that may not use schema wilsonsql could fail to write.'
      USING HINT = 'Have a DBA run: GRANT USAGE ON SCHEMA wilsonsql TO PUBLIC;';
  END IF;
END $do$;
