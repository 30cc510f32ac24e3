{% from "sqlite/macros.sql" import fail with context %}
{{ fail(name_taken) }}
WHERE name = {{ text(view.name) }} COLLATE NOCASE AND NOT INSTR(sql, {{ text(ours) }})
{%- if not replace %}

  -- What a ranking leaves behind when its tables are dropped is not in the way.
  AND NOT (INSTR(sql, '"order": "') AND NOT EXISTS (
    SELECT 1 FROM sqlite_master
    WHERE name GLOB '{{ prefix }}_*' AND tbl_name NOT GLOB 'wilsonsql_*'
  ))
{%- endif %};
{% if refuses_indexes %}

{{ fail(view ~ " has a --column, --also or --reply-to. Give --db to remove it.") }}
WHERE name = '{{ prefix }}_column' OR name GLOB '{{ prefix }}_by_*';
{% elif refuses_column %}

{{ fail(view ~ " has a --column. Give --db to remove it.") }}
WHERE name = '{{ prefix }}_column';
{% endif %}
