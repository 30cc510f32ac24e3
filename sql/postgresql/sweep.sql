{% import "postgresql/locks.sql" as locks %}
{# Drops what is stamped as left over. A tally is a schema or, in format 1, a table and whatever
   starts with its name. #}
DO $do$
DECLARE
  {{ locks.settings() }}
  left_over text := {{ retired }};
  part record;
BEGIN
{% set retired = "left_over" %}
{% include "postgresql/require_column_unused.sql" %}
  -- First whatever is on the application's tables{{ ", one table to a transaction" if commits }}.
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
    {{ locks.clear_of_autovacuum("IF part.relkind <> 'm' THEN\n    EXECUTE format('LOCK %s IN SHARE UPDATE EXCLUSIVE MODE', part.name);\n  END IF") | indent }}
    {{ locks.retrying("EXECUTE part.commands") | indent }}
{% if commits %}
    COMMIT;
{% endif %}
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
