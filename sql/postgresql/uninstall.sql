{# Removes the library. Its functions are known by name, as a restore may have left out comments. #}
DO $do$
DECLARE
  routines text;
BEGIN
  SELECT string_agg(oid::regprocedure::text, ', ') INTO routines FROM pg_proc
  WHERE pronamespace = to_regnamespace('wilsonsql')
    AND proname IN ({{ names | commas("'{0}'") }});
  EXECUTE coalesce('DROP ROUTINE ' || routines, '');
  IF obj_description(to_regnamespace('wilsonsql'), 'pg_namespace') ^@ 'wilsonsql: ' THEN
    DROP SCHEMA wilsonsql;
  END IF;
END $do$;
