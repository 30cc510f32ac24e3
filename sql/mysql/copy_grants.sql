{# The view runs as its reader, who may have been granted the old tally by name. If there was none,
   as for counters in format 1, those who may read the view and its tables get it. #}
{% from "mysql/macros.sql" import about, execute with context %}
SET @wilsonsql = (
  SELECT COALESCE(CONCAT(
    {{ text("GRANT SELECT ON " ~ quoted(tally) ~ " TO ") }},
    -- MariaDB lists a role as if it had an empty host.
    GROUP_CONCAT(DISTINCT TRIM(TRAILING '@''''' FROM grantee))
  ), 'DO 0')
  FROM information_schema.table_privileges
  JOIN information_schema.tables USING (table_schema, table_name)
  WHERE table_schema = {{ text(tally.schema) if tally.schema else "DATABASE()" }} AND privilege_type = 'SELECT'
    AND table_name <> '{{ tally.name }}'
    AND (
      table_name LIKE '{{ layout.prefix }}_%_tally'
      OR table_name = {{ text(layout.ranking.view_name.name) }}
{% for role in layout.ranking.tables %}
      AND grantee IN (
        SELECT grantee FROM information_schema.table_privileges
        WHERE {{ about(layout.table_name(role)) }} AND privilege_type = 'SELECT'
      )
{% endfor %}
    )
);
{{ execute() }}
