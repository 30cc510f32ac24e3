{# For the view's block: a new stamp for a part that stays, before the checksums that it has. #}
{% set name = "home" if part.kind == "schema" else lookup(part.name) %}
{% set found = name ~ ("::regnamespace, 'pg_namespace'" if part.kind == "schema" else "::regproc, 'pg_proc'") %}
EXECUTE format('COMMENT ON {{ part.kind | upper }} %s IS %L', {{ name }}, concat(
  {{ stamp | indent }},
  substring(obj_description({{ found }}), E'\n.*')));
