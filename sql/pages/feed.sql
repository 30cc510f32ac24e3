{# `best` is a query of the sort keys of each parent's best rows. #}
{% from "pages/macros.sql" import source_and_after with context %}
WITH
{{ source_and_after() -}}
wilsonsql_best AS (
  {{ best | indent }}
),
wilsonsql_page AS (
  SELECT * FROM wilsonsql_best AS v
{% if is_after and per_parent %}
  WHERE {{ is_after }}
{% endif %}
  ORDER BY {{ order | commas("v.{0} DESC") }} LIMIT {{ n }}
)
SELECT v.* FROM wilsonsql_page AS p
{{ pages.join }} {{ source }} AS v ON {{ identity | all("v.{0} = p.{0}") }}
ORDER BY {{ order | commas("p.{0} DESC") }};
