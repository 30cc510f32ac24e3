{# A page of a tree, on an engine whose recursive queries have no priority queue. #}
{% from "pages/macros.sql" import source_and_after with context %}
{% set columns = [reply] + order %}
{% set is_settled = "(w.worse = '' OR SUBSTR(w.worse, -" ~ pages.place_width ~ ") > w.place)" %}
{% set concat = pages.concat.format %}
WITH RECURSIVE
{{ source_and_after() -}}
wilsonsql_first AS (
  SELECT {{ columns | commas("v.{0}") }} FROM {{ source }} AS v
  WHERE {{ is_first | all }}
{% if is_after %}
    AND {{ is_after }}
{% endif %}
  ORDER BY {{ order | commas("v.{0} DESC") }} LIMIT {{ n }}
),
-- If those would fill the page, no row that is worse than the last of them can be on it.
wilsonsql_last AS (
  SELECT * FROM wilsonsql_first WHERE (SELECT COUNT(*) FROM wilsonsql_first) = {{ n }}
  ORDER BY {{ order | commas }} LIMIT 1
),
wilsonsql_reached AS (
  SELECT {{ columns | commas }}, 0 AS depth FROM wilsonsql_first
  UNION ALL
  SELECT {{ columns | commas("v.{0}") }}, p.depth + 1
  FROM wilsonsql_reached AS p {{ pages.join }} {{ source }} AS v ON {{ is_reply | all }}
  WHERE p.depth < {{ levels }} AND p.depth + 1 < {{ n }}
{% if max_depth %}
    AND ({{ max_depth }} IS NULL OR p.depth < {{ max_depth }})
{% endif %}
    AND NOT EXISTS (SELECT 1 FROM wilsonsql_last AS a WHERE {{ is_below }})
),
-- Each row's place in the ranking, as a string of fixed width.
wilsonsql_places AS (
  SELECT r.{{ key }} AS node, r.{{ reply }} AS parent, r.depth,
    {{ pages.place.format("ROW_NUMBER() OVER (ORDER BY " ~ order | commas("r.{0} DESC") ~ ")") }} AS place
  FROM wilsonsql_reached AS r
),
-- A row's turn comes after its worst ancestor's, then the worst below that one, and so on. `worse`
-- lists those. A reply starts with its parent's list, and drops the ones that are better than it.
wilsonsql_walk AS (
  SELECT node, depth, place, {{ pages.no_places }} AS above, {{ pages.no_places }} AS worse
{# With `= 0` MySQL gives this named query a second index, and then a prepared statement finds no
   rows the second time that it is run. #}
  FROM wilsonsql_places WHERE depth < 1
  UNION ALL{{ " (" if pages.brackets_recursion }}
  SELECT r.node, r.depth, r.place, {{ concat("w.above", "w.place") }}, {{ concat("w.worse", "w.place") }}
  FROM wilsonsql_walk AS w {{ pages.join }} wilsonsql_places AS r ON r.parent = w.node
  WHERE {{ is_settled }}
  UNION ALL
  SELECT w.node, w.depth, w.place, w.above, SUBSTR(w.worse, 1, LENGTH(w.worse) - {{ pages.place_width }})
  FROM wilsonsql_walk AS w WHERE NOT {{ is_settled }}{{ ")" if pages.brackets_recursion }}
),
wilsonsql_page AS (
  SELECT w.node AS {{ key }}, w.depth, {{ concat("w.above", "w.place") }} AS wilsonsql_position
  FROM wilsonsql_walk AS w WHERE {{ is_settled }}
  ORDER BY {{ concat("w.worse", "w.place") }} LIMIT {{ n }}
)
SELECT v.*, p.depth, {{ has_more }} AS more{{ position }}
FROM wilsonsql_page AS p {{ pages.join }} {{ source }} AS v ON {{ is_shown | all }}
WHERE CASE WHEN p.depth < {{ levels }} THEN TRUE ELSE {{ too_deep }} END
ORDER BY p.wilsonsql_position;
