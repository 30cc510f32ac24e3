{# The rows that can be among the first n by gravity. `rows` is a query of the ranked rows, whose
   index has them by pin, band and recency. The last table, `candidates`, has its columns. #}
{% macro search(rows, n, pinned, score, rest, gravity, own) %}
{% set band, recency = own("band"), own("recency") %}
{% set ranked, heads, first_bar, bar = own("ranked"), own("heads"), own("first_bar"), own("bar") %}
{% set group = [pinned, band] if pinned else [band] %}
{% set merit = [pinned, score] if pinned else [score] %}
{% set head = "SELECT " ~ (group + [recency, score]) | commas("r.{0}") ~ " FROM " ~ ranked ~ " AS r" %}
{% set by_index = "ORDER BY " ~ (group + [recency]) | commas("r.{0} DESC") ~ " LIMIT 1" %}
{% set nth = "ORDER BY " ~ merit | commas("r.{0} DESC") ~ " OFFSET greatest(" ~ n ~ " - 1, 0) LIMIT 1" %}
{% macro reaching(bar, limit) %}
FROM (
    SELECT h.*, {% if pinned %}CASE WHEN h.{{ pinned }} > bar.{{ pinned }} THEN '-Infinity' WHEN h.{{ pinned }} < bar.{{ pinned }} THEN 'Infinity'
      ELSE {% endif %}wilsonsql._recency_needed(h.{{ band }}, bar.{{ score }}, {{ gravity }}, wilsonsql._seconds(now())){{ " END" if pinned }} AS {{ own("needed") }}
    FROM {{ heads }} AS h LEFT JOIN {{ bar }}{{ " AS bar" if bar != "bar" }} ON true OFFSET 0
  ) AS h, LATERAL (
    SELECT * FROM {{ ranked }} AS r WHERE {{ group | all("r.{0} = h.{0}") }} AND r.{{ recency }} >= h.{{ own("needed") }}
    ORDER BY {{ ([recency] + rest) | commas("r.{0} DESC") }} LIMIT {{ limit }}
  ) AS r WHERE h.{{ recency }} >= h.{{ own("needed") }}
{%- endmacro %}
-- Rows are indexed by their net votes, in bands, and then by time. The best of each band give a
-- score that the nth row must reach, and that gives each band a time beyond which none can.
WITH RECURSIVE {{ ranked }} AS NOT MATERIALIZED (
  {{ rows | indent }}
), {{ heads }} AS (
  ({{ head }} {{ by_index }})
  UNION ALL
  SELECT r.* FROM {{ heads }} AS h, LATERAL (
    {{ head }} WHERE {{ ("({}) < ({})" if pinned else "{} < {}").format(group | commas("r.{0}"), group | commas("h.{0}")) }} {{ by_index }}
  ) AS r
), {{ first_bar }} AS (
  SELECT {{ merit | commas("r.{0}") }} FROM {{ heads }} AS r {{ nth }}
), {{ bar }} AS (
  SELECT {{ merit | commas("r.{0}") }} {{ reaching(first_bar, n) }}
  {{ nth }}
), {{ own("candidates") }} AS (  -- Rows with no net votes all tie, so the index has them in order.
  SELECT r.* {{ reaching(bar, "CASE WHEN h." ~ band ~ " = 0 THEN " ~ n ~ " END") }}
)
{%- endmacro %}
