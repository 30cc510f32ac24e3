{# The view hides an item that a cascade deleted, but each page must step over its row. #}
{% from "mysql/correct.sql" import correct with context %}
{% call correct(tally, [tally.is_ranked], tally.edits, adds=false) %}
SELECT {{ tally.key | commas }}, FALSE AS {{ tally.is_ranked }}, {{ tally.edits }}
FROM {{ tally.table }} AS t
WHERE {{ tally.is_ranked }}
  AND NOT EXISTS (SELECT 1 FROM {{ tally.items }} AS i WHERE {{ tally.key | all("i.{0} = t.{0}") }})
{% endcall %}
