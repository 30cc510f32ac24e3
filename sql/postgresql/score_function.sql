{# The Bayesian score, tuned to a ranking's own risk. #}
DO $do$
BEGIN
{% if renew %}
  {{ definition | indent }};
{% else %}
  -- A fit that another machine made may differ in its last bits, and an index may hold those.
  IF to_regprocedure({{ lookup(name, "(float8, float8, float8, float8)") }}) IS NULL THEN
    {{ definition | indent(4) }};
  END IF;
{% endif %}
  GRANT EXECUTE ON FUNCTION {{ relation(name) }} TO PUBLIC;
  EXECUTE format('COMMENT ON FUNCTION %s IS %L', {{ lookup(name) }}, concat_ws(E'\n',
    {{ stamp | indent(4) }},
    (SELECT left(encode(sha256(convert_to(prosrc, 'UTF8')), 'hex'), 8)
     FROM pg_proc WHERE oid = {{ lookup(name) }}::regproc)));
END $do$;
