-- The private schema that holds the tally of a ranking, if it has one.
CREATE OR REPLACE FUNCTION wilsonsql._tally_schema(ranking regclass)
RETURNS regnamespace LANGUAGE sql STABLE
RETURN (
  SELECT min(relnamespace) FROM pg_rewrite AS r JOIN pg_depend ON objid = r.oid
    JOIN pg_class AS c ON c.oid = refobjid AND refclassid = 'pg_class'::regclass
  WHERE ev_class = ranking AND classid = 'pg_rewrite'::regclass AND relname = 'wilsonsql_rows');
