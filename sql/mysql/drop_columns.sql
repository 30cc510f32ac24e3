{# `chosen` is a condition on a column. A later one may read an earlier one, so it goes first. #}
{% from "mysql/macros.sql" import about, alter_for_each, backquoted with context %}
{% call alter_for_each(table, "'DROP COLUMN ', " ~ backquoted("column_name") ~ "\nORDER BY ordinal_position DESC") %}
FROM information_schema.columns
WHERE {{ about(table) }}
  AND {{ chosen }}
{% endcall %}
