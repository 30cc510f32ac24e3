{# A page of a tree, from the index. With ORDER BY, a recursive query is a priority queue. #}
{% from "sqlite/seeks.sql" import best, next with context %}
{% set columns = [reply] + order %}
{% macro add(depth) -%}
SELECT {{ columns | commas("v.{0}") }}, {{ depth }}, {{ max_depth ~ " IS NULL OR " ~ depth ~ " < " ~ max_depth if max_depth else "TRUE" }}
  FROM wilsonsql_page AS p CROSS JOIN {{ view }} AS v
  WHERE {{ (within + ["v." ~ key ~ " ="]) | all }}
{%- endmacro %}
WITH RECURSIVE
-- It starts from the row to come after, or else from the root, and OFFSET leaves that row out.
wilsonsql_page ({{ columns | commas }}, depth, wilsonsql_descends) AS (
  SELECT {{ columns | commas("v.{0}") }}, 0, FALSE FROM {{ view }} AS v
  WHERE {{ (is_first + ["v." ~ key ~ " = " ~ after]) | all }}
  UNION ALL
  SELECT {{ columns[:-1] | commas("NULL") }}, {{ root }}, -1, TRUE WHERE {{ ([after ~ " IS NULL"] + has_root) | all }}
  -- Each row that is taken adds its best reply,
  UNION ALL
  {{ add("p.depth + 1") }}
    {{ best(in_tree + ["v." ~ reply ~ " IS p." ~ key], order) }}
    AND p.wilsonsql_descends
  -- and its next sibling.
  UNION ALL
  {{ add("p.depth") }} {{ next(in_tree + ["v.{0} IS p.{0}".format(reply)]) }} AND p.depth >= 0
  ORDER BY {{ range(2, columns | length + 1) | commas("{0} DESC") }} LIMIT {{ n }} OFFSET 1
),
-- Taking the deepest first gives the reading order.
wilsonsql_tree AS (
  SELECT depth, {{ order | commas }} FROM wilsonsql_page WHERE depth = 0
  UNION ALL
  SELECT r.depth, {{ order | commas("r.{0}") }}
  FROM wilsonsql_tree AS p CROSS JOIN wilsonsql_page AS r ON r.{{ reply }} = p.{{ key }}
  ORDER BY {{ range(1, columns | length + 1) | commas("{0} DESC") }}
)
SELECT v.*, p.depth, {{ has_more }} AS more{{ position }}
FROM (SELECT *, ROW_NUMBER() OVER () AS wilsonsql_position FROM wilsonsql_tree) AS p
CROSS JOIN {{ view }} AS v ON {{ is_shown | all }}
ORDER BY p.wilsonsql_position;
