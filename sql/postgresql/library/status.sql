-- Each ranking, and what the catalog shows to be wrong with it.
CREATE OR REPLACE FUNCTION wilsonsql.status(view regclass = NULL)
RETURNS TABLE (ranking text, state text, problem text, tally_schema regnamespace)
LANGUAGE plpgsql STABLE SET jit = off AS $$
DECLARE
  version integer;
BEGIN
  FOR ranking, version, tally_schema, problem IN
    SELECT ev_class::pg_catalog.regclass, substring(description, '"format": (\d{1,9})'),
      min(relnamespace) FILTER (WHERE relname = 'wilsonsql_rows'),
      CASE WHEN bool_or(obj_description(indexrelid) ^@ split_part(description, ' "generated"', 1))
        THEN NULL ELSE 'It has no valid index.' END
    FROM pg_description JOIN pg_rewrite AS r ON ev_class = objoid JOIN pg_depend ON objid = r.oid
      JOIN pg_class AS c ON c.oid = refobjid LEFT JOIN pg_index ON indrelid = c.oid AND indisvalid
    WHERE description ^@ 'wilsonsql {' AND ev_class = coalesce(view, ev_class)
    GROUP BY ev_class, description ORDER BY ev_class
  LOOP
    state := CASE WHEN problem IS NULL THEN 'sound' ELSE 'missing' END;
    IF version <> 2 THEN
      state := CASE WHEN version < 2 THEN 'out of date' ELSE 'newer' END;
      problem := 'Another release made it.';
    ELSIF NOT has_schema_privilege(tally_schema, 'USAGE') THEN
      SELECT 'unchecked', 'This role may not use its schema.' INTO state, problem;
    ELSIF tally_schema IS NOT NULL THEN
      EXECUTE format('SELECT coalesce(%1$s.why_stale(), min($1)) FROM %1$s.next_fix()',
        tally_schema) INTO problem USING 'Its triggers or access rules need a repair.'::text;
      state := CASE WHEN problem IS NULL THEN 'sound' ELSE 'stale' END;
    END IF;
    RETURN NEXT;
  END LOOP;
END $$;
