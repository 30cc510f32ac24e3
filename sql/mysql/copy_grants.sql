{# The view runs as its reader, who may have been granted the old tally by name. #}
{% from "mysql/macros.sql" import execute %}
SET @wilsonsql = (
  SELECT COALESCE(CONCAT(
    {{ text("GRANT SELECT ON " ~ quoted(tally) ~ " TO ") }},
    -- MariaDB lists a role as if it had an empty host.
    GROUP_CONCAT(DISTINCT TRIM(TRAILING '@''''' FROM grantee))
  ), 'DO 0')
  FROM information_schema.table_privileges
  JOIN information_schema.tables USING (table_schema, table_name)
  WHERE table_schema = {{ text(tally.schema) if tally.schema else "DATABASE()" }} AND privilege_type = 'SELECT'
    AND table_name LIKE '{{ layout.prefix }}_%_tally'
    AND table_name <> '{{ tally.name }}'
);
{{ execute() }}
