-- Removes the ranking best.
-- Locks: ACCESS EXCLUSIVE on the view best and its table, for a moment.
-- Run it so that it stops at the first error. After a failure, run it again.
--   psql -v ON_ERROR_STOP=1 -f FILE    (each step by itself, outside a transaction)

-- step: Drop view best and its index
DO $do$
DECLARE
  timeout text := '250ms';
  patience text := '60s';
BEGIN
  IF to_regclass('best') IS NOT NULL
    AND obj_description(to_regclass('best'), 'pg_class') ^@ 'wilsonsql {' IS NOT TRUE
  THEN
    RAISE '% is not a ranking.', 'best' USING HINT = 'wilsonsql drops only what it made.';
  END IF;
  -- Wait only briefly each time, so that no query queues behind this for long.
  PERFORM set_config('lock_timeout', timeout, true);
  LOOP
    BEGIN
      DROP VIEW IF EXISTS best;
      DROP INDEX IF EXISTS wilsonsql_best_3782f2a343a3;
      EXIT;
    EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
      IF clock_timestamp() > now() + patience::interval THEN RAISE; END IF;
    END;
    PERFORM pg_sleep(0.5);
  END LOOP;
END $do$;

-- step: Remove the function library, unless still needed
DO $do$
DECLARE
  routines text;
BEGIN
  IF obj_description(to_regproc('wilsonsql.library_version'), 'pg_proc')
    = 'wilsonsql: The library''s version. It stays until it is uninstalled.'
    OR EXISTS (SELECT FROM pg_class WHERE relname = 'wilsonsql_rows')
  THEN
    RETURN;  -- It was installed for its own sake, or a tally needs it.
  END IF;
  SELECT string_agg(oid::regprocedure::text, ', ') INTO routines FROM pg_proc
  WHERE pronamespace = to_regnamespace('wilsonsql')
    AND obj_description(oid, 'pg_proc') ^@ 'wilsonsql';
  EXECUTE coalesce('DROP ROUTINE ' || routines, '');
  IF obj_description(to_regnamespace('wilsonsql'), 'pg_namespace') ^@ 'wilsonsql: ' THEN
    DROP SCHEMA wilsonsql;
  END IF;
EXCEPTION WHEN dependent_objects_still_exist OR insufficient_privilege THEN
  RAISE NOTICE 'The wilsonsql functions stay: %', SQLERRM;
END $do$;
