SELECT throwIf(
  count() > 0,
  {{ text(name_taken) }}
)
FROM system.tables
WHERE database = {{ text(view.schema) if view.schema else "currentDatabase()" }} AND name = {{ text(view.name) }}
  AND position(comment, {{ text(ours) }}) = 0;
{# Text passes for a number until a row is read. #}
{% for option, column, table in numbers | default([]) %}

SELECT throwIf(
  toTypeName(any({{ column }})) LIKE '%String%',
  '{{ option }} must be a number. Name another column, or convert it.'
)
FROM {{ table }} WHERE FALSE;
{% endfor %}
