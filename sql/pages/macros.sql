{# The named queries that a thread or a feed may start with, each followed by a comma. #}
{% macro source_and_after() %}
{% if source not in (view, scored) %}
{{ source }} AS {{ scored }},
{% endif %}
{% if is_after %}
wilsonsql_after AS (
  SELECT {{ order | commas("v.{0}") }} FROM {{ source }} AS v
  WHERE {{ is_cursor | all }}
  ORDER BY {{ order | commas("v.{0} DESC") }} LIMIT 1
),
{% endif %}
{% endmacro %}
