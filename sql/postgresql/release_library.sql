{# The last step of a migration's way down. It removes only what nothing else needs. #}
DO $do$
DECLARE
  routines text;
BEGIN
  IF obj_description(to_regproc('wilsonsql.library_version'), 'pg_proc')
    = {{ kept }}
    OR EXISTS (SELECT FROM pg_class WHERE relname = 'wilsonsql_rows')
  THEN
    RETURN;  -- It was installed for its own sake, or a tally needs it.
  END IF;
  SELECT string_agg(oid::regprocedure::text, ', ') INTO routines FROM pg_proc
  WHERE pronamespace = to_regnamespace('wilsonsql')
{% if names %}
    AND proname IN ({{ names | commas("'{0}'") }});
{% else %}
    AND obj_description(oid, 'pg_proc') ^@ 'wilsonsql';
{% endif %}
  EXECUTE coalesce('DROP ROUTINE ' || routines, '');
{% if not names %}
  IF obj_description(to_regnamespace('wilsonsql'), 'pg_namespace') ^@ 'wilsonsql: ' THEN
    DROP SCHEMA wilsonsql;
  END IF;
{% endif %}
EXCEPTION WHEN dependent_objects_still_exist OR insufficient_privilege THEN
  RAISE NOTICE 'The wilsonsql functions stay: %', SQLERRM;
END $do$;
