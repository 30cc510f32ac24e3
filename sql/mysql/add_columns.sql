{% from "mysql/macros.sql" import if_not_exists, unless_there with context %}
{% call unless_there("column", table, columns[0].name.name) %}
ALTER TABLE {{ quoted(table) }}
{% for column in columns %}
  ADD COLUMN {{ if_not_exists() }}{{ column.sql | indent }},
{% endfor %}
  LOCK=NONE
{% endcall %}
