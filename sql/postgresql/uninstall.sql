{# Removes the library. A migration's way down is `optional`: it does so only if that harms nothing. #}
DO $do$
DECLARE
  routines text;
BEGIN
{% if optional %}
  IF obj_description(to_regproc('wilsonsql.library_version'), 'pg_proc') = {{ kept }}
    OR EXISTS (SELECT FROM pg_class WHERE relname = 'wilsonsql_rows')
  THEN
    RETURN;  -- It was installed for its own sake, or another tally needs it.
  END IF;
{% endif %}
{% for pattern in patterns %}
  {% if optional %}
  BEGIN
  {% endif %}
  {% set body %}
  SELECT string_agg(oid::regprocedure::text, ', ') INTO routines FROM pg_proc
  WHERE pronamespace = to_regnamespace('wilsonsql') AND {{ pattern }};
  IF routines IS NOT NULL THEN
    EXECUTE 'DROP ROUTINE ' || routines;
  END IF;
  {% if loop.last and whole %}
  IF starts_with(obj_description(to_regnamespace('wilsonsql'), 'pg_namespace'), 'wilsonsql: ') THEN
    DROP SCHEMA wilsonsql;
  END IF;
  {% endif %}
  {% endset %}
  {% if optional %}
    {{ body | trim | indent }}
  EXCEPTION WHEN dependent_objects_still_exist OR insufficient_privilege THEN
    RAISE NOTICE 'The wilsonsql functions stay: %', SQLERRM;
  END;
  {% else %}
  {{ body | trim }}
  {% endif %}
{% endfor %}
END $do$;
