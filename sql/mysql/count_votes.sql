{% from "mysql/correct.sql" import correct with context %}
{% call correct(tally, tally.counters, tally.recounts, adds=true) %}
SELECT {{ tally.key | commas }}, {{ tally.counters | commas("SUM(u.{0}) AS {0}") }}, MAX(u.{{ tally.recounts }}) AS {{ tally.recounts }}
FROM (
  SELECT {{ tally.key | commas }}, {{ tally.counters | commas("-{0} AS {0}") }}, {{ tally.recounts }}
  FROM {{ tally.table }}
  UNION ALL
  SELECT v.*, 0 FROM (
    {{ tally.totals | indent(4) }}
  ) AS v
) AS u
GROUP BY {{ tally.key | commas }}
HAVING {{ tally.counters | any("SUM(u.{0}) <> 0") }}
{% endcall %}
