{% macro fail_if(table, message) %}
SELECT throwIf(
  count() > 0,
  {{ text(message) }}
)
FROM system.tables
WHERE database = {{ text(table.schema) if table.schema else "currentDatabase()" }} AND name = {{ text(table.name) }}
  AND {{ caller() | trim }};
{% endmacro %}

{% call fail_if(view, name_taken) %}
position(comment, {{ text(ours) }}) = 0
{% endcall %}
{% if votes is defined and votes %}

{# The other engines merge rows away, which no materialised view sees. #}
{% call fail_if(votes, votes ~ " must be an append-only table on one server. Or rank a view that counts its votes.") %}
engine NOT IN ('MergeTree', 'Log', 'TinyLog', 'StripeLog', 'Memory')
{% endcall %}
{% endif %}
{# Text passes for a number until a row is read, or a vote is inserted. #}
{% for option, column, table in numbers | default([]) %}

SELECT throwIf(
  toTypeName(any({{ column }})) LIKE '%String%',
  '{{ option }} must be a number. Name another column, or convert it.'
)
FROM {{ table }} WHERE FALSE;
{% endfor %}
