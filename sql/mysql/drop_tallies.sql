{# `chosen` is a condition on table_name. #}
{% from "mysql/macros.sql" import execute %}
SET @wilsonsql = (
  SELECT COALESCE(CONCAT('DROP TABLE ', GROUP_CONCAT({{ text(quoted(schema) ~ ".") ~ ", " if schema }}table_name)), 'DO 0')
  FROM information_schema.tables AS t
  WHERE table_schema = {{ text(schema) if schema else "DATABASE()" }}
    AND {{ chosen }}
    -- Without its table, a trigger that this script does not know would fail every write.
    AND NOT EXISTS (
      SELECT 1 FROM information_schema.triggers
      WHERE trigger_schema = t.table_schema AND LOCATE(t.table_name, action_statement)
    )
);
{{ execute() }}
