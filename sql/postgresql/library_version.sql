{# It exists only where the whole library does. #}
DO $do$
BEGIN
  IF to_regprocedure('wilsonsql.library_version()') IS NOT NULL THEN
    IF wilsonsql.library_version() >= {{ version }}{% if keep %} AND obj_description('wilsonsql.library_version'::regproc) = {{ kept }}{% endif %} THEN
      RETURN;
    END IF;
  END IF;
  PERFORM pg_advisory_xact_lock(hashtext('wilsonsql library'));
  CREATE OR REPLACE FUNCTION wilsonsql.library_version() RETURNS integer
  LANGUAGE sql STABLE PARALLEL SAFE AS $$ SELECT {{ version }} $$;
  GRANT EXECUTE ON FUNCTION wilsonsql.library_version() TO PUBLIC;
{% if keep %}
  COMMENT ON FUNCTION wilsonsql.library_version() IS {{ kept }};
{% endif %}
END $do$;
