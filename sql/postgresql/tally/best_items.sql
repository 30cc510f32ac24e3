{# The first n rows of a ranking that decays, without scoring every row. #}
{% set scope = "in_scope(t" ~ (", pin" if pinned else "") ~ (", " if parents else "") ~ parent_names | commas ~ ")" %}
{% set order = "now.score DESC, " ~ ("t" if own_tiebreak else "now") ~ ".tiebreak DESC, " ~ keys | commas("t.{0} DESC") %}
{% set unchanged = "t.is_ranked AND " ~ scope ~ " AND t.ctid NOT IN (SELECT unnest(changed))" %}
{% macro keep(candidates) %}
SELECT array_agg(best), min(points) INTO kept, bar FROM (
        SELECT ROW(t.*)::tally AS best, now.score AS points
        FROM (SELECT * FROM unnest(kept) UNION ALL ({{ candidates }})) AS t, decayed(ROW(t.*)) AS now
        ORDER BY {{ order }} LIMIT wanted) AS rows
{%- endmacro %}
-- A row's decay_key is log2 of its favourable votes plus the time in half-lives, which time does not
-- change. It bounds the row's score{% if bound_column == "ceiling" %}, as its ceiling does while it has under one vote{% endif %}.
-- Rows are scored in order of their bounds until none that is left could beat the nth best.
CREATE OR REPLACE FUNCTION best_items(n bigint{% for parent in parents %}, {{ parent_names[loop.index0] }} tally.{{ parent }}%TYPE{% endfor %}) RETURNS SETOF tally
LANGUAGE plpgsql STABLE ROWS 20 SECURITY DEFINER SET search_path FROM CURRENT
{{ by_index }}
SET plan_cache_mode = force_generic_plan AS $$
DECLARE
  today float8 := {{ now }};
  is_stale boolean := why_stale() IS NOT NULL;
  changed tid[];
  backlog_rows tally[];
  kept tally[];
  wanted bigint := least(n, 1e12::bigint);
  pin boolean;
  size bigint;
  bar float8;
  above float8;
  below float8;
  votes float8;
BEGIN
  IF (n >= 0) IS NOT TRUE THEN
    RAISE invalid_parameter_value USING MESSAGE = 'n must be 0 or more', HINT = 'It is the number of rows to return.';
  END IF;
  SELECT array_agg(place) FILTER (WHERE place IS NOT NULL), array_agg(ROW({{ columns | commas }})::tally) FILTER (WHERE is_ranked)
  INTO changed, backlog_rows FROM pending WHERE NOT is_stale;
  FOREACH pin IN ARRAY {{ "ARRAY[true, false]" if pinned else "ARRAY[false]" }} LOOP
    EXIT WHEN wanted = 0;
    IF is_stale THEN
      kept := NULL;
      {{ keep("SELECT * FROM counted_in(" ~ parent_names | commas ~ ") AS t WHERE " ~ scope) }};
    ELSE
      kept := ARRAY(SELECT t FROM unnest(backlog_rows) AS t WHERE {{ scope }});
{% if bound_column == "ceiling" %}
      {{ keep("SELECT * FROM tally AS t WHERE " ~ unchanged ~ " AND decay_key >= today - 0.001") }};
{% endif %}
    END IF;
    size := 2 * wanted + 50;
    above := 'NaN';  -- It sorts above infinity.
    WHILE NOT is_stale LOOP
      below := (SELECT {{ bound_column }} FROM tally AS t WHERE t.is_ranked AND {{ scope }} AND {{ bound_column }} < above AND {{ bound_column }} > '-Infinity' ORDER BY {{ bound_column }} DESC OFFSET size LIMIT 1);
      {{ keep("SELECT * FROM tally AS t WHERE " ~ unchanged ~ " AND " ~ bound_column ~ " < above AND " ~ bound_column ~ " >= coalesce(below, -1e308)" ~ (" AND decay_key < today - 0.001" if bound_column == "ceiling" else "")) }};
{% if bound_column == "ceiling" %}
      EXIT WHEN below IS NULL OR cardinality(kept) = wanted AND below < {{ safe_bar }};
{% else %}
      votes := 2 ^ least(greatest(coalesce(below, '-Infinity') - today + 0.001, -400), 400);
      EXIT WHEN cardinality(kept) = wanted AND {{ best_score }} < {{ safe_bar }};
      IF below IS NULL THEN  -- The rows with no votes all tie, so the index has them in order.
        {{ keep("SELECT * FROM tally AS t WHERE " ~ unchanged ~ " AND decay_key = '-Infinity' ORDER BY " ~ ("tiebreak DESC, " if own_tiebreak else "") ~ keys | commas("{0} DESC") ~ " LIMIT wanted") | indent }};
        EXIT;
      END IF;
{% endif %}
      above := below;
      size := 2 * size;
    END LOOP;
    RETURN QUERY SELECT * FROM unnest(kept);
    wanted := wanted - coalesce(cardinality(kept), 0);
  END LOOP;
END $$;
