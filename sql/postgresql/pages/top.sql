{# NAME_top for counters. Planning the search takes longer than running it. #}
{% import "postgresql/pages/macros.sql" as pages with context %}
{% set n = own("n") %}
-- This keeps the query's plan from one call to the next.
CREATE OR REPLACE FUNCTION {{ name }}({{ n }} bigint{% for parent in parents %}, {{ own("parent_" ~ loop.index) }} {{ view }}.{{ parent }}%TYPE{% endfor %})
RETURNS SETOF {{ view }} LANGUAGE plpgsql STABLE ROWS 20 SET search_path FROM CURRENT
{{ pages.SETTINGS }} AS $$
BEGIN
  IF ({{ n }} >= 0) IS NOT TRUE THEN
    RAISE invalid_parameter_value USING MESSAGE = 'n must be 0 or more';
  END IF;
  RETURN QUERY SELECT * FROM {{ query }}({{ n }}{% for parent in parents %}, {{ own("parent_" ~ loop.index) }}{% endfor %});
END $$;
{% set signature %}bigint{% for parent in parents %}, {{ view }}.{{ parent }}%TYPE{% endfor %}{% endset %}
{{ pages.publish(signature) }}
