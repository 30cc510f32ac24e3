{# MySQL has no IF outside a procedure. So a script works a statement out from the catalog, and
   runs that: the real one, or DO 0. #}

{% macro about(table, schema="table_schema") %}
{{ schema }} = {{ text(table.schema) if table.schema else "DATABASE()" }} AND table_name = {{ text(table.name) }}
{%- endmacro %}

{% macro backquoted(name) %}
CONCAT('`', REPLACE({{ name }}, '`', '``'), '`')
{%- endmacro %}

{% macro execute() %}
PREPARE wilsonsql FROM @wilsonsql;
EXECUTE wilsonsql;
{%- endmacro %}

{% macro if_not_exists() %}
{{ "IF NOT EXISTS " if layout.has_conditional_ddl }}
{%- endmacro %}

{# An ALTER TABLE that adds a column or an index, unless it is there. MariaDB's can say so itself. #}
{% macro unless_there(kind, table, name) %}
{% if layout.has_conditional_ddl %}
{{ caller() | trim }};
{%- else %}
SET @wilsonsql = IF(EXISTS (
  SELECT 1 FROM information_schema.{{ "columns" if kind == "column" else "statistics" }}
  WHERE {{ about(table) }}
    AND {{ kind }}_name = {{ text(name) }}
), 'DO 0', {{ as_string(caller()) }});
{{ execute() }}
{%- endif %}
{% endmacro %}

{# An ALTER TABLE with a clause for each row of a query, if it has any. With LOCK=NONE the server
   refuses, rather than make writes wait. #}
{% macro alter_for_each(table, clause, online=true) %}
SET @wilsonsql = (
  SELECT COALESCE(CONCAT({{ text("ALTER TABLE " ~ quoted(table) ~ " ") }}, GROUP_CONCAT(
    {{ clause | trim | indent(4) }}
  ){{ ", ', LOCK=NONE'" if online }}), 'DO 0')
  {{ caller() | trim | indent }}
);
{{ execute() }}
{%- endmacro %}
