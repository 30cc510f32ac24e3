{% from "mysql/correct.sql" import correct with context %}
{% call correct(tally, tally.copies() | list, tally.edits, adds=false) %}
SELECT i.*, COALESCE(t.{{ tally.edits }}, 0) AS {{ tally.edits }}
FROM (SELECT {{ tally.item_outputs | commas }} FROM {{ tally.items }}) AS i
LEFT JOIN {{ tally.table }} AS t ON {{ tally.key | all("t.{0} = i.{0}") }}
WHERE {{ tally.key | all("i.{0} IS NOT NULL") }} AND NOT (
{% for name in tally.copies() %}
  {{ "AND " if not loop.first }}t.{{ name }} <=> i.{{ name }} AND CAST(t.{{ name }} AS BINARY) <=> CAST(i.{{ name }} AS BINARY)
{% endfor %}
)
{% endcall %}
