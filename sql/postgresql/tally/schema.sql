{# A tally's private schema. Run again, this renews the functions and views, and keeps the rows. #}
DO $do$
DECLARE
  home text := {{ home }};
  is_new boolean := to_regclass(home || '.counted') IS NULL;
  outsider text;
  -- Objects are made in that schema, and keys are compared by their types' own operators.
  path text := concat_ws(', ', home, nullif(current_setting('search_path'), ''), (
    SELECT string_agg(DISTINCT t.typnamespace::regnamespace::text, ', ') FROM pg_attribute
      JOIN pg_type AS d ON d.oid = atttypid JOIN pg_type AS t ON t.oid IN (d.oid, d.typbasetype)
    WHERE attrelid IN ({{ sources | map(attribute="oid") | commas }}) AND t.typnamespace <> to_regnamespace('pg_catalog')));
BEGIN
  SET LOCAL lock_timeout = '1s';
  SET LOCAL client_min_messages = warning;
{% if offline %}
  IF NOT is_new AND EXISTS (
    SELECT FROM pg_description WHERE starts_with(description, 'wilsonsql {')
      AND wilsonsql._tally_schema(objoid) = home::regnamespace
      AND objoid IS DISTINCT FROM to_regclass({{ lookup(view) }})
  ) THEN
    RAISE 'Schema % serves a ranking that was renamed.', home USING HINT = 'Use wilsonsql create.';
  END IF;
{% endif %}
  PERFORM set_config('search_path', path, true);
  IF is_new THEN
    -- If the ranked tables were once dropped, they took its views along and left the rest.
    EXECUTE format('DROP SCHEMA IF EXISTS %1$I CASCADE; CREATE SCHEMA %1$I', home);
    {{ storage | indent(4) }};
  END IF;

  -- Each of these bodies runs under this search path, whatever its caller's is.
  PERFORM set_config('search_path', home || ', pg_temp', true);
{% for part in procedural %}
  {{ part | indent }};

{% endfor %}
  PERFORM set_config('search_path', path, true);
{% for part in bound %}
  {{ part | indent }};

{% endfor %}
  IF is_new THEN
    {{ own_triggers | indent(4) }};
  END IF;

  -- No other role may use the schema, so others reach these only through the ranking's view.
  FOR outsider IN
    SELECT coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC')
    FROM pg_default_acl, aclexplode(defaclacl) WHERE is_new AND grantee <> defaclrole
      AND defaclrole = to_regrole(quote_ident(current_user))
  LOOP
    EXECUTE format('REVOKE ALL ON SCHEMA %I FROM %s', home, outsider);
    EXECUTE format('REVOKE ALL ON ALL TABLES IN SCHEMA %I FROM %s', home, outsider);
  END LOOP;
  GRANT SELECT ON wilsonsql_rows, {{ sources | map(attribute="word") | commas("{0}_columns") }} TO PUBLIC;
  EXECUTE format('GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA %I TO PUBLIC', home);
  REVOKE ALL ON FUNCTION {{ sources | map(attribute="word") | commas("note_{0}s") }}, note_truncate, fold_at_commit FROM PUBLIC;

  -- The declaration, and checksums by which an edit can be told.
  EXECUTE format('COMMENT ON SCHEMA %I IS %L', home, concat_ws(E'\n',
    {{ stamp | indent(4) }}, (
    {{ checksums | indent(4) }})));
END $do$;
