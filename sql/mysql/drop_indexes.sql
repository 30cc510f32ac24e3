{# `chosen` is a condition on index_name. `keyed` is true if one may start with a column of the
   user's, and so serve a foreign key. #}
{% from "mysql/macros.sql" import about, alter_for_each, backquoted with context %}
{% if keyed %}
-- A foreign key that no other index serves gets the one that the server would have made for it.
{% set add %}
'ADD INDEX ',
IF(LOCATE('_ibfk_', constraint_name), '',
  {{ backquoted("constraint_name") }}),
' (', k.column_list, ')'
{% endset %}
{% call alter_for_each(table, add) %}
FROM (
  SELECT
    constraint_name,
    GROUP_CONCAT({{ backquoted("column_name") }} ORDER BY ordinal_position)
      AS column_list
  FROM information_schema.key_column_usage
  WHERE {{ about(table) }} AND referenced_table_name IS NOT NULL
  GROUP BY constraint_name
) AS k
WHERE NOT EXISTS (
  SELECT 1 FROM (
    SELECT GROUP_CONCAT({{ backquoted("column_name") }} ORDER BY seq_in_index)
      AS column_list
    FROM information_schema.statistics
    WHERE {{ about(table) }}
      AND NOT ({{ chosen }})
    GROUP BY index_name
  ) AS i
  WHERE LOCATE(LOWER(k.column_list), LOWER(i.column_list)) = 1
)
{% endcall %}


{% endif %}
{% call alter_for_each(table, "'DROP INDEX ', index_name") %}
FROM information_schema.statistics
WHERE {{ about(table) }} AND seq_in_index = 1
  AND {{ chosen }}
{% endcall %}
