{# What the function NAME_top needs of the private schema, beside best_items. #}
{% set parameters %}{% for parent in parents %}, {{ parent_names[loop.index0] }} tally.{{ parent }}%TYPE{% endfor %}{% endset %}
{% set passed %}{% for name in parent_names %}, {{ name }}{% endfor %}{% endset %}
{% if decays and bound_column != "ceiling" %}
-- The highest score that a row with so many favourable votes can have.
CREATE OR REPLACE FUNCTION best_score(votes float8) RETURNS float8 LANGUAGE sql IMMUTABLE
RETURN {{ best_score }};

{% endif %}
{% if parents %}
-- Bound here, so that a parent is compared by its own type's operator.
CREATE OR REPLACE FUNCTION is_within(t tally{{ parameters }}) RETURNS boolean LANGUAGE sql STABLE
RETURN {% for name in parents %}{{ " AND " if not loop.first }}t.{{ name }} = {{ parent_names[loop.index0] }}{% endfor %};

{% endif %}
CREATE OR REPLACE FUNCTION counted_in({{ parameters[2:] }}) RETURNS SETOF tally
LANGUAGE sql STABLE SET row_security = off SET enable_seqscan = on SET enable_hashjoin = on
BEGIN ATOMIC
{% if parents %}
  SELECT c.* FROM item_columns AS r, counted_item({{ sources[0].keys.values() | commas("r.{0}") }}) AS c
  WHERE first_to_count() IS NOT NULL{% for name in parents %} AND r.{{ parent_reads[name] }} = counted_in.{{ parent_names[loop.index0] }}{% endfor %}

  UNION ALL SELECT * FROM counted WHERE first_to_count() IS NULL;
{% else %}
  SELECT * FROM counted;
{% endif %}
END;

-- The best n that the reader may see. Under row security it asks for more until it has enough.
CREATE OR REPLACE FUNCTION visible_best(n bigint{{ parameters }}) RETURNS SETOF wilsonsql_rows
LANGUAGE sql STABLE ROWS 1 SET jit = off BEGIN ATOMIC
  SELECT parts_to_read();
  WITH RECURSIVE tries (asked, found, rows) AS (
    SELECT NULL::bigint, NULL::bigint, NULL::wilsonsql_rows[] UNION ALL
    SELECT greatest(4 * asked, n), best.* FROM tries, LATERAL (
      SELECT count(*), array_agg(t) FILTER (WHERE is_visible({{ keys | commas("t.{0}") }}))
      FROM best_items(greatest(4 * asked, n){{ passed }}) AS t) AS best
    WHERE found IS NULL OR found = asked AND coalesce(cardinality(rows), 0) < n)
  SELECT * FROM unnest((SELECT rows FROM tries ORDER BY asked DESC NULLS LAST LIMIT 1)) LIMIT n;
END;
CREATE OR REPLACE FUNCTION wilsonsql_top(n bigint{{ parameters }}) RETURNS SETOF wilsonsql_rows
LANGUAGE sql STABLE BEGIN ATOMIC
  SELECT * FROM best_items(n{{ passed }}) WHERE sees_everything() UNION ALL
  SELECT * FROM visible_best(n{{ passed }}) WHERE NOT sees_everything();
END;
