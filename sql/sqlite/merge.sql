{# The rows of a feed's page. `listed` is a table of the parents, each a `value`. #}
{% from "sqlite/seeks.sql" import best, next with context %}
{% set columns = order + [parent] %}
-- A priority queue starts with each parent's best row, and each row that is taken adds the next.
WITH RECURSIVE wilsonsql_merged AS (
  SELECT DISTINCT {{ columns | commas("v.{0}") }}, 1 AS wilsonsql_place
  FROM {{ listed }} AS p CROSS JOIN {{ view }} AS v
  WHERE v.{{ parent }} = p.value AND v.{{ key }} =
    {{ best(["v." ~ parent ~ " = p.value"] + ([is_after] if is_after and not per_parent else []), order) }}
{% if per_parent %}
    AND {{ per_parent }} > 0
{% endif %}
  UNION ALL
  SELECT {{ columns | commas("v.{0}") }}, p.wilsonsql_place + 1
  FROM wilsonsql_merged AS p CROSS JOIN {{ view }} AS v
  WHERE v.{{ parent }} = p.{{ parent }} AND v.{{ key }} = {{ next(["v.{0} = p.{0}".format(parent)]) }}{{ " AND p.wilsonsql_place < " ~ per_parent if per_parent }}
  ORDER BY {% for name in pages.feed_order %}{{ columns.index(name) + 1 }} DESC{{ ", " if not loop.last }}{% endfor %}

)
SELECT * FROM wilsonsql_merged AS v{{ " WHERE " ~ is_after if is_after and per_parent }} LIMIT {{ n }};
