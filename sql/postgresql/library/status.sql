-- Each ranking, and whatever the catalog shows to be wrong with it.
CREATE OR REPLACE FUNCTION wilsonsql.status(OUT ranking text, OUT state text, OUT problem text)
RETURNS SETOF record LANGUAGE plpgsql STABLE AS $$
DECLARE
  version integer;
  home pg_catalog.regnamespace;
  has_index boolean;
BEGIN
  FOR ranking, version, home, has_index IN
    SELECT v.oid::pg_catalog.regclass, substring(description, '"format": (\d{1,9})'),
      wilsonsql._tally_schema(v.oid), EXISTS (
        SELECT FROM pg_catalog.pg_rewrite AS r JOIN pg_catalog.pg_depend ON objid = r.oid
          JOIN pg_catalog.pg_index ON indrelid = refobjid
        WHERE ev_class = v.oid AND indisvalid AND starts_with(
          obj_description(indexrelid, 'pg_class'), split_part(description, ' "generated"', 1)))
    FROM pg_catalog.pg_description JOIN pg_catalog.pg_class AS v ON v.oid = objoid
    WHERE relkind = 'v' AND starts_with(description, 'wilsonsql {') ORDER BY relname
  LOOP
    SELECT 'sound', NULL INTO state, problem;
    IF version < 2 THEN
      SELECT 'out of date', 'An earlier release made it.' INTO state, problem;
    ELSIF version > 2 THEN
      SELECT 'newer', 'A later release made it.' INTO state, problem;
    ELSIF home IS NULL AND NOT has_index THEN
      SELECT 'missing', 'It has no valid index.' INTO state, problem;
    ELSIF NOT has_schema_privilege(home, 'USAGE') THEN
      SELECT 'unchecked', format('This role may not use schema %s.', home) INTO state, problem;
    ELSIF home IS NOT NULL THEN
      EXECUTE format('SELECT %s.why_stale()', home) INTO problem;
      state := CASE WHEN problem IS NULL THEN 'sound' ELSE 'stale' END;
    END IF;
    RETURN NEXT;
  END LOOP;
END $$;
