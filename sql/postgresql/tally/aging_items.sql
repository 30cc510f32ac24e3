{# The first n rows of a tally that is ranked by gravity, without scoring every row. #}
{% from "postgresql/pages/gravity.sql" import search %}
{% set parent = " AND is_within(t.*, " ~ parent_names | commas ~ ")" if parents else "" %}
{% set order = ["pinned"] * pinned + ["score", "tiebreak"] + keys %}
{% set rows %}
SELECT {{ shown | commas }}, t.band, t.recency FROM tally AS t
WHERE t.is_ranked{{ parent }} AND t.ctid NOT IN (SELECT unnest(changed))
{%- endset %}
CREATE OR REPLACE FUNCTION best_items(n bigint{% for parent in parents %}, {{ parent_names[loop.index0] }} tally.{{ parent }}%TYPE{% endfor %}) RETURNS SETOF wilsonsql_rows
LANGUAGE plpgsql STABLE ROWS 20 SECURITY DEFINER SET search_path FROM CURRENT
{{ by_index }}
SET plan_cache_mode = force_generic_plan AS $$
DECLARE
  changed tid[];
  backlog_rows tally[];
BEGIN
  IF (n >= 0) IS NOT TRUE THEN
    RAISE invalid_parameter_value USING MESSAGE = 'n must be 0 or more';
  ELSIF why_stale() IS NOT NULL THEN
    RETURN QUERY SELECT {{ shown | commas }} FROM counted_in({{ parent_names | commas }}) AS t
    WHERE t.is_ranked{{ parent }} ORDER BY {{ order | commas("{0} DESC") }} LIMIT n;
    RETURN;
  END IF;
  SELECT array_agg(place) FILTER (WHERE place IS NOT NULL), array_agg(ROW({{ columns | commas }})::tally)
  INTO changed, backlog_rows FROM pending;
  RETURN QUERY
  {{ search(rows, "n", "pinned" if pinned, "score", ["tiebreak"] + keys, gravity, as_it_is) | indent }}
  SELECT {{ shown_names | commas }} FROM candidates UNION ALL
  SELECT {{ shown | commas }} FROM unnest(backlog_rows) AS t WHERE t.is_ranked{{ parent }}
  ORDER BY {{ order | commas("{0} DESC") }} LIMIT n;
END $$;
