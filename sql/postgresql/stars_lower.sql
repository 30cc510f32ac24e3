{# In PL/pgSQL, because inlined, each count would be cleaned seven times over. #}
CREATE OR REPLACE FUNCTION wilsonsql.stars_lower({{ arguments | commas }})
RETURNS double precision LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
DECLARE
{% for name, value in variables.items() %}
  {{ name }} double precision := {{ value }};
{% endfor %}
BEGIN
{% if level %}
  FOR k IN 1 .. cardinality(levels) LOOP
    n := 1 + {{ level }};
    ratings := ratings + n;
    stars := stars + n * k;
    squares := squares + n * k * k;
  END LOOP;
{% endif %}
  RETURN {{ result }};
END $$;
