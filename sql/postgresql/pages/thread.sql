{# It reads only the view, with its caller's rights, so it serves counters and tallies alike. #}
{% import "postgresql/pages/macros.sql" as pages with context %}
{% set n, root, after, max_depth = own("n"), own("root"), own("after"), own("max_depth") %}
{% set last, firsts, key = own("last"), own("firsts"), row_key[0] %}
{% set key_type = view ~ "." ~ reply ~ "%TYPE" %}
{% set scope %}{% for parent in parents %}v.{{ parent }} = {{ own("parent_" ~ loop.index) }} AND {% endfor %}{% endset %}
{% set replies = scope ~ "v." ~ reply ~ " = (above.item)." ~ key ~ " AND (v." ~ key ~ " <> " ~ root ~ ") IS NOT FALSE" %}
{% set place = "ROW(" ~ order | commas("v.{0}") ~ ")" %}
{% set item = "ROW(v.*)::" ~ view %}
{% set reached, page, whole = own("reached"), own("page"), own("whole") %}
{% macro first_rows(test) %}
{{ firsts }} := ARRAY(
      SELECT {{ item }} FROM {{ view }} AS v
      WHERE {{ scope }}{{ test }}
        AND {{ pages.is_after() }}
      ORDER BY v.{{ reply }}, {{ pages.descending() }} LIMIT {{ n }})
{%- endmacro %}
PERFORM FROM {{ view }} AS v WHERE v.{{ reply }} = v.{{ key }} LIMIT 0;  -- This checks their types.
-- The default of root makes the function depend on the view.
CREATE OR REPLACE FUNCTION {{ name }}({{ n }} bigint{% for parent in parents %}, {{ own("parent_" ~ loop.index) }} {{ view }}.{{ parent }}%TYPE{% endfor %},
  {{ root }} {{ key_type }} = (NULL::{{ view }}).{{ reply }},
  {{ after }} {{ key_type }} = NULL, {{ max_depth }} integer = NULL)
RETURNS TABLE ({% for column in columns %}{{ column }} {{ view }}.{{ column }}%TYPE, {% endfor %}depth integer, more boolean)
LANGUAGE plpgsql STABLE ROWS 100 SET search_path FROM CURRENT
{{ pages.SETTINGS }} AS $$
#variable_conflict use_column
DECLARE
  {{ last }} {{ view }};
  {{ firsts }} {{ view }}[];
BEGIN
  {{ pages.require_counts("max_depth") }}
  IF num_nonnulls({{ root }}, {{ after }}, {{ max_depth }}) = 0 THEN  -- A small thread is read whole.
    RETURN QUERY WITH RECURSIVE {{ whole }} AS (
      SELECT {{ item }} AS item, v.{{ key }} AS key, v.{{ reply }} AS reply_to,
        row_number() OVER (ORDER BY {{ pages.descending() }}) AS place
      FROM {{ view }} AS v WHERE {{ scope }}NOT EXISTS (
        SELECT FROM {{ view }} AS v{{ " WHERE " ~ scope[:-5] if parents }} OFFSET least({{ n }}, 500))
    ), {{ reached }} AS (
      SELECT item, key, ARRAY[place] AS path FROM {{ whole }} WHERE reply_to IS NULL UNION ALL
      SELECT v.item, v.key, path || place FROM {{ reached }} JOIN {{ whole }} AS v ON reply_to = {{ reached }}.key
    )
    SELECT (item).*, cardinality(path) - 1, false FROM {{ reached }} ORDER BY path;
    IF FOUND THEN RETURN; END IF;
  ELSIF {{ after }} IS NOT NULL THEN
    SELECT * INTO {{ last }} FROM {{ view }} AS v
    WHERE {{ scope }}v.{{ key }} = {{ after }} AND v.{{ reply }} IS NOT DISTINCT FROM {{ root }}
      AND {{ after }} IS DISTINCT FROM {{ root }};
    IF NOT FOUND THEN
      RAISE invalid_parameter_value USING
        MESSAGE = format('after is %s, which is not among these rows', {{ after }}),
        HINT = 'Give the key of a row that replies to root. If it has gone, give the one before.';
    END IF;
  END IF;
  IF {{ root }} IS NULL THEN
    {{ first_rows("v." ~ reply ~ " IS NULL") }};
  ELSIF EXISTS (SELECT FROM {{ view }} AS v WHERE {{ scope }}v.{{ key }} = {{ root }}) THEN
    {{ first_rows("v." ~ reply ~ " = " ~ root ~ " AND v." ~ key ~ " <> " ~ root) }};
  END IF;
  PERFORM FROM {{ view }} AS v WHERE {{ scope }}v.{{ reply }} IS NOT NULL ORDER BY v.{{ reply }} LIMIT 1;
  IF NOT FOUND THEN  -- No row is a reply.
    RETURN QUERY SELECT *, 0, false FROM unnest({{ firsts }});
    RETURN;
  END IF;
  {{ last }} := {{ firsts }}[least({{ n }}, 1e9)];  -- No reply that is worse than this can be on the page.

  -- Taking the best candidate each time puts rows in the order of their hurdles: the worst row on
  -- the way down to each, then the worst after that one, and so on. Going down a level at a time
  -- gives each row's earliest possible turn, and a row whose turn is after n is not followed.
  RETURN QUERY WITH RECURSIVE {{ reached }} (item, depth, hurdles, turn, path) AS (
    SELECT {{ item }}, 0, ARRAY[{{ place }}],
      row_number() OVER (), ARRAY[row_number() OVER ()]
    FROM unnest({{ firsts }}) AS v
    UNION ALL
    SELECT item, wilsonsql._next_level(depth), hurdles, turn + place, path || place FROM (
      SELECT {{ item }} AS item, above.depth, next.hurdles, above.turn, above.path,
        row_number() OVER (ORDER BY next.hurdles DESC) AS place
      FROM {{ reached }} AS above, LATERAL (
        SELECT * FROM {{ view }} AS v
        WHERE {{ replies }}
          AND {{ "(v." ~ order[0] ~ " OR " if order[0] != score }}v.{{ score }} >= coalesce({{ last }}.{{ score }}, '-Infinity'){{ ")" if order[0] != score }}
        ORDER BY {{ pages.descending() }} LIMIT {{ n }} - above.turn
      ) AS v, LATERAL (SELECT {{ place }} AS place) AS own, LATERAL (
        SELECT above.hurdles[:width_bucket(own.place, above.hurdles)] || own.place AS hurdles
      ) AS next
      WHERE above.depth < coalesce({{ max_depth }}, {{ n }})
    ) AS level WHERE turn + place <= {{ n }}
  ), {{ page }} AS (
    SELECT item, depth, path FROM {{ reached }} ORDER BY array_append(hurdles, NULL) DESC LIMIT {{ n }}
  )
  SELECT (above.item).*, above.depth, EXISTS (
    SELECT FROM {{ view }} AS v
    WHERE {{ replies }}
    OFFSET shown.replies)
  FROM {{ page }} AS above
  LEFT JOIN (SELECT (item).{{ reply }} AS key, count(*) AS replies FROM {{ page }} GROUP BY 1) AS shown
    ON shown.key = (above.item).{{ key }}
  ORDER BY above.path;
END $$;
{% set signature %}bigint, {% for parent in parents %}{{ view }}.{{ parent }}%TYPE, {% endfor %}{{ key_type }}, {{ key_type }}, integer{% endset %}
{{ pages.publish(signature) }}
