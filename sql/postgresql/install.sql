{# Installs some of the library's functions, with all their overloads. #}
DO $do$
DECLARE
  routine record;
BEGIN
{% if unless_present %}
  IF (SELECT count(*) FROM pg_proc WHERE pronamespace = to_regnamespace('wilsonsql')
      AND proname IN ({{ descriptions | list | commas("'{0}'") }})
      AND substring(obj_description(oid, 'pg_proc'), 'Library (\d+)')::integer >= {{ version }}) >= {{ functions | length }}
  THEN
    RETURN;  -- They are there already, and may belong to another role.
  END IF;
{% endif %}
  PERFORM pg_advisory_xact_lock(hashtext('wilsonsql library'));
  IF NOT EXISTS (SELECT FROM pg_namespace WHERE nspname = 'wilsonsql') THEN
    CREATE SCHEMA wilsonsql;
    COMMENT ON SCHEMA wilsonsql IS 'wilsonsql: Functions that rank rows by their votes.';
    GRANT USAGE ON SCHEMA wilsonsql TO PUBLIC;
  END IF;
{% for function in functions %}

  {{ function.sql | indent }};
{% endfor %}

  -- Default privileges may withhold EXECUTE, which every writer needs to update an index.
  FOR routine IN
    SELECT oid::regprocedure AS name, description FROM pg_proc JOIN (VALUES
{% for name, description in descriptions.items() %}
      ('{{ name }}',{{ " " if name | length + description | length < 84 else "\n        " }}{{ long_literal(description) | indent(8) }}){{ "," if not loop.last }}
{% endfor %}
    ) AS ours (proname, description) USING (proname) WHERE pronamespace = 'wilsonsql'::regnamespace
  LOOP
    EXECUTE format('GRANT EXECUTE ON ROUTINE %1$s TO PUBLIC; COMMENT ON ROUTINE %1$s IS %2$L',
      routine.name, routine.description || ' Library {{ version }}.');
  END LOOP;
END $do$;
