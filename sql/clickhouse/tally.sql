{% set tally, feed = quoted(layout.name("tally")), quoted(layout.name("feed")) %}
{% set item, sums = layout.item, shares | list %}
{% set totals | trim %}
SELECT {{ item | commas }}, {{ sums | commas("toFloat64(v.{0}) AS {0}") }}
FROM (
  {{ layout.totals(shares) | indent }}
) AS v
{% endset %}
CREATE TABLE IF NOT EXISTS {{ tally }}
ENGINE = SummingMergeTree ORDER BY ({{ item | commas }}) SETTINGS allow_nullable_key = 1 EMPTY AS
{{ totals }};

DROP VIEW IF EXISTS {{ feed }};

CREATE MATERIALIZED VIEW {{ feed }}
TO {{ tally }} AS
{{ totals }};

-- Add what the tally lacks. Run again, this mends it.
INSERT INTO {{ tally }}
SELECT {{ item | commas }}, {{ sums | commas("SUM(t.{0}) AS {0}") }}
FROM (
  {{ totals | indent }}
  UNION ALL
  SELECT {{ item | commas }}, {{ sums | commas("-{0}") }} FROM {{ tally }}
) AS t
GROUP BY {{ item | commas }};
