{% from "mysql/macros.sql" import about, alter_for_each, backquoted, if_not_exists, unless_there with context %}
{% if parent %}
-- The server discards the index that it made for a foreign key once another starts with the same
-- column, unless it has been renamed. Renaming it to its own name is enough.
{% call alter_for_each(index.table, "'RENAME INDEX ', " ~ backquoted("index_name") ~ ",\n' TO ', " ~ backquoted("index_name")) %}
FROM information_schema.statistics
WHERE {{ about(index.table) }}
  AND column_name = {{ text(parent) }} AND seq_in_index = 1 AND non_unique
  AND LOCATE('wilsonsql_', index_name) <> 1
{% endcall %}


{% endif %}
{% call unless_there("index", index.table, index.name.name) %}
ALTER TABLE {{ quoted(index.table) }}
  ADD INDEX {{ if_not_exists() }}{{ index.sql | indent }}{{ ",\n  LOCK=NONE" if index.is_on_users_table }}
{% endcall %}
