{# Subqueries that give one row's key, from an index. They read `view`, `key` and `order`. #}
{% macro best(conditions, keys) -%}
(SELECT v.{{ key }} FROM {{ view }} AS v WHERE {{ conditions | all }} ORDER BY {{ keys | commas("v.{0} DESC") }} LIMIT 1)
{%- endmacro %}

{# The row after p. One comparison would seek by the first column alone, and walk its ties. #}
{% macro next(conditions) -%}
COALESCE(
{% for name in order | reverse %}
{% set level = order[:loop.revindex0] %}
    {{ best(conditions + ([level | all("v.{0} = p.{0}")] if level else []) + ["v.{0} < p.{0}".format(name)], order[loop.revindex0:]) }}{{ "," if not loop.last }}
{% endfor %}
  )
{%- endmacro %}
