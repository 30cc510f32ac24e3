{% from "mysql/macros.sql" import if_not_exists, unless_there with context %}
{% call unless_there("column", column.table, column.name.name) %}
ALTER TABLE {{ quoted(column.table) }}
  ADD COLUMN {{ if_not_exists() }}{{ column.sql | indent }},
  LOCK=NONE
{% endcall %}
