{% import "postgresql/locks.sql" as locks %}
{# Drops what is stamped as left over. A tally is a schema or, in format 1, a table and whatever
   starts with its name. #}
DO $do$
DECLARE
  {{ locks.settings() }}
  left_over text := {{ retired }};
  commands text;
  locking text;
  part record;
BEGIN
{% set retired = "left_over" %}
{% include "postgresql/require_column_unused.sql" %}
  -- First whatever is on the application's tables.
  SELECT string_agg(command, '; ' ORDER BY turn, command),
    string_agg(format('LOCK %s IN SHARE UPDATE EXCLUSIVE MODE', t.oid::regclass), '; ') FILTER (WHERE relkind <> 'm')
  INTO commands, locking FROM (
    SELECT 1, tgrelid, format('DROP TRIGGER %I ON %s', tgname, tgrelid::regclass)
    FROM pg_trigger JOIN pg_proc AS p ON p.oid = tgfoid
    WHERE tgparentid = 0 AND NOT tgisinternal AND (obj_description(pronamespace, 'pg_namespace') = left_over
      OR obj_description(to_regclass(pronamespace::regnamespace || '.' || quote_ident(
        substring(proname, '^(wilsonsql_.*_[0-9a-f]{12})_'))), 'pg_class') = left_over)
    UNION ALL
    SELECT 2, indrelid, format('DROP INDEX %s', indexrelid::regclass)
    FROM pg_index JOIN pg_description ON objoid = indexrelid WHERE description = left_over
    UNION ALL
    SELECT 3, attrelid, format('ALTER TABLE %s DROP COLUMN %I', attrelid::regclass, attname)
    FROM pg_attribute JOIN pg_description ON (objoid, objsubid) = (attrelid, attnum)
    WHERE description = left_over
  ) AS listed (turn, oid, command) JOIN pg_class AS t USING (oid);
  {{ locks.clear_of_autovacuum("EXECUTE coalesce(locking, '')") }}
  {{ locks.retrying("EXECUTE coalesce(commands, '')") }}

  -- Then our own objects, the newest first. One that another still needs waits for a later pass.
  PERFORM set_config('lock_timeout', '5s', true);
  FOR part IN
    WITH objects AS (
      SELECT tableoid AS catalog, oid, relnamespace AS home, relname AS name FROM pg_class WHERE relkind IN ('r', 'v', 'c', 'S')
      UNION ALL SELECT tableoid, oid, pronamespace, proname FROM pg_proc
      UNION ALL SELECT p.tableoid, p.oid, relnamespace, relname FROM pg_policy AS p JOIN pg_class AS c ON c.oid = polrelid
      UNION ALL SELECT tableoid, oid, oid, nspname FROM pg_namespace)
    SELECT pass, replace(type, 'composite ', '') AS kind, identity
    FROM pg_description JOIN objects AS marked ON (marked.catalog, marked.oid) = (classoid, objoid)
      JOIN objects AS o ON o.home = marked.home AND (classoid = 'pg_namespace'::regclass OR starts_with(o.name, marked.name)),
      pg_identify_object(o.catalog, o.oid, 0), generate_series(1, 5) AS pass
    WHERE description = left_over AND objsubid = 0 ORDER BY pass, o.oid DESC
  LOOP
    BEGIN
      EXECUTE format('DROP %s %s', part.kind, part.identity);
    EXCEPTION
      WHEN undefined_table OR undefined_function OR undefined_object OR invalid_schema_name THEN NULL;
      WHEN dependent_objects_still_exist THEN IF part.pass = 5 THEN RAISE; END IF;
    END;
  END LOOP;
END $do$;
