-- Removes the ranking best.
-- Locks: ACCESS EXCLUSIVE on the view best, for a moment. ACCESS EXCLUSIVE, for a moment, on each
-- table that loses a trigger, index or column.
-- Run it so that it stops at the first error. After a failure, run it again.
--   psql -v ON_ERROR_STOP=1 -f FILE    (each step by itself, outside a transaction)

-- step: Drop view best
DO $do$
DECLARE
  timeout text := '250ms';
  patience text := '60s';
  part record;
BEGIN
  IF to_regclass('best') IS NOT NULL
    AND obj_description(to_regclass('best'), 'pg_class') ^@ 'wilsonsql {' IS NOT TRUE
  THEN
    RAISE '% is not a ranking.', 'best' USING HINT = 'wilsonsql drops only what it made.';
  END IF;
  -- Mark the ranking's objects as left over. The next step drops them.
  FOR part IN
    WITH used AS (
      SELECT c.oid, c.relname, c.relnamespace FROM pg_rewrite AS r
        JOIN pg_depend ON objid = r.oid AND classid = 'pg_rewrite'::regclass
        JOIN pg_class AS c ON c.oid = refobjid AND refclassid = 'pg_class'::regclass
      WHERE ev_class = to_regclass('best') AND c.oid <> ev_class)
    SELECT CASE WHEN objsubid > 0 THEN 'COLUMN' ELSE type END AS kind, identity
    FROM pg_description, pg_identify_object(classoid, objoid, objsubid)
    WHERE objoid >= 16384 AND starts_with(description, 'wilsonsql {')
      AND substring(description, '"ranking": ("(?:[^"\\]|\\.)*")') = substring(
        obj_description(to_regclass('best'), 'pg_class'), '"ranking": ("(?:[^"\\]|\\.)*")')
      AND objoid IN (
        SELECT oid FROM used
        UNION SELECT indexrelid FROM pg_index JOIN used ON oid = indrelid
        UNION SELECT relnamespace FROM used
        UNION SELECT p.oid FROM pg_proc AS p JOIN used ON pronamespace = relnamespace
        UNION SELECT t.oid FROM pg_class AS t JOIN used USING (relnamespace)
          WHERE t.relname || '_rows' = used.relname)
  LOOP
    EXECUTE format('COMMENT ON %s %s IS %L', replace(part.kind, 'partitioned ', ''),
      part.identity, 'wilsonsql {"format": 2, "ranking": "best"}');
  END LOOP;
  FOR part IN
    SELECT pg_describe_object(classid, objid, 0) AS name FROM pg_description AS d
      JOIN pg_depend ON (refclassid, refobjid, refobjsubid) = (d.classoid, d.objoid, d.objsubid)
    WHERE d.objsubid > 0 AND description = 'wilsonsql {"format": 2, "ranking": "best"}'
      AND classid <> 'pg_attrdef'::regclass
      AND obj_description(objid, 'pg_class') IS DISTINCT FROM description
  LOOP
    RAISE 'The ranking''s column is still used by %.', part.name USING HINT = 'Drop that first.';
  END LOOP;
  FOR part IN
    SELECT p.oid::regprocedure AS name
    FROM pg_class AS v JOIN pg_proc AS p
      ON p.oid = ANY (ARRAY(
        SELECT objid FROM pg_depend WHERE (refclassid, refobjid) = ('pg_type'::regclass, v.reltype)
      ))
    WHERE v.oid = to_regclass('best') AND obj_description(p.oid, 'pg_proc') ^@ 'wilsonsql: '
  LOOP
    EXECUTE format('DROP FUNCTION %s', part.name);
  END LOOP;
  -- Wait only briefly each time, so that no query queues behind this for long.
  PERFORM set_config('lock_timeout', timeout, true);
  LOOP
    BEGIN
      DROP VIEW IF EXISTS best;
      EXIT;
    EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
      IF clock_timestamp() > now() + patience::interval THEN RAISE; END IF;
    END;
    PERFORM pg_sleep(0.5);
  END LOOP;
END $do$;

-- step: Drop what is left over
DO $do$
DECLARE
  timeout text := '250ms';
  patience text := '60s';
  left_over text := 'wilsonsql {"format": 2, "ranking": "best"}';
  part record;
BEGIN
  FOR part IN
    SELECT pg_describe_object(classid, objid, 0) AS name FROM pg_description AS d
      JOIN pg_depend ON (refclassid, refobjid, refobjsubid) = (d.classoid, d.objoid, d.objsubid)
    WHERE d.objsubid > 0 AND description = left_over AND classid <> 'pg_attrdef'::regclass
      AND obj_description(objid, 'pg_class') IS DISTINCT FROM description
  LOOP
    RAISE 'The ranking''s column is still used by %.', part.name USING HINT = 'Drop that first.';
  END LOOP;
  -- First whatever is on the application's tables.
  FOR part IN
    SELECT oid::regclass AS name, relkind, string_agg(command, '; ' ORDER BY turn) AS commands
    FROM (
      SELECT 1, tgrelid, format('DROP TRIGGER %I ON %s', tgname, tgrelid::regclass)
      FROM pg_trigger JOIN pg_proc AS p ON p.oid = tgfoid
      WHERE tgparentid = 0 AND tgname ^@ 'wilsonsql_' AND left_over IN (
        obj_description(pronamespace, 'pg_namespace'),
        obj_description(to_regclass(format('%s.%I', pronamespace::regnamespace,
          regexp_replace(proname, '_on_[a-z]+$', ''))), 'pg_class'))
      UNION ALL
      SELECT 2, indrelid, format('DROP INDEX %s', indexrelid::regclass)
      FROM pg_index JOIN pg_description ON objoid = indexrelid WHERE description = left_over
      UNION ALL
      SELECT 3, attrelid, format('ALTER TABLE %s DROP COLUMN %I', attrelid::regclass, attname)
      FROM pg_attribute JOIN pg_description ON (objoid, objsubid) = (attrelid, attnum)
      WHERE description = left_over
    ) AS listed (turn, oid, command) JOIN pg_class USING (oid) GROUP BY oid, relkind
  LOOP
    -- This lock holds up no read or write, and autovacuum gives way to it after a second.
    PERFORM set_config('lock_timeout', patience, true);
    IF part.relkind <> 'm' THEN
      EXECUTE format('LOCK %s IN SHARE UPDATE EXCLUSIVE MODE', part.name);
    END IF;
    -- Wait only briefly each time, so that no query queues behind this for long.
    PERFORM set_config('lock_timeout', timeout, true);
    LOOP
      BEGIN
        EXECUTE part.commands;
        EXIT;
      EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
        IF clock_timestamp() > now() + patience::interval THEN RAISE; END IF;
      END;
      PERFORM pg_sleep(0.5);
    END LOOP;
  END LOOP;

  -- Then our own objects, the newest first. One that another still needs waits for a later pass.
  PERFORM set_config('lock_timeout', patience, true);
  FOR part IN
    WITH objects (catalog, oid, home, name) AS (
      SELECT tableoid, oid, relnamespace, relname FROM pg_class
      WHERE relkind IN ('r', 'v', 'c', 'S') UNION ALL
      SELECT tableoid, oid, pronamespace, proname FROM pg_proc UNION ALL
      SELECT p.tableoid, p.oid, relnamespace, relname
      FROM pg_policy AS p JOIN pg_class AS c ON c.oid = polrelid UNION ALL
      SELECT tableoid, oid, oid, nspname FROM pg_namespace)
    SELECT pass, replace(type, 'composite ', '') AS kind, identity
    FROM pg_description JOIN objects AS marked ON (marked.catalog, marked.oid) = (classoid, objoid)
      JOIN objects AS o ON o.home = marked.home
        AND (classoid = 'pg_namespace'::regclass OR o.name ^@ marked.name),
      pg_identify_object(o.catalog, o.oid, 0), generate_series(1, 5) AS pass
    WHERE description = left_over AND objsubid = 0 ORDER BY pass, o.oid DESC
  LOOP
    BEGIN
      EXECUTE format('DROP %s %s', part.kind, part.identity);
    EXCEPTION
      WHEN undefined_table OR undefined_function OR undefined_object THEN NULL;
      WHEN invalid_schema_name THEN NULL;
      WHEN dependent_objects_still_exist THEN IF part.pass = 5 THEN RAISE; END IF;
    END;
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
