{# `best` is a query of the keys of each parent's best rows. #}
{% from "pages/macros.sql" import source_and_after with context %}
WITH
{{ source_and_after() -}}
wilsonsql_best AS (
  {{ best | indent }}
)
SELECT v.* FROM wilsonsql_best AS b
{{ pages.join }} {{ source }} AS v ON {{ identity | all("v.{0} = b.{0}") }}
{% if is_after %}
WHERE {{ is_after }}
{% endif %}
ORDER BY {{ order | commas("v.{0} DESC") }} LIMIT {{ n }};
