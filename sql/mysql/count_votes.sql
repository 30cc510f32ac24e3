{% from "mysql/macros.sql" import differences %}
{% from "mysql/correct.sql" import correct with context %}
{% call correct(tally, tally.counters, tally.recounts, adds=true) %}
SELECT {{ tally.key | commas }}, {{ tally.counters | commas("SUM(u.{0}) AS {0}") }}, MAX(u.{{ tally.recounts }}) AS {{ tally.recounts }}
{{ differences(tally) }}
GROUP BY {{ tally.key | commas }}
HAVING {{ tally.counters | any("SUM(u.{0}) <> 0") }}
{% endcall %}
