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

{# The items, i, whose rows of the tally, t, are missing or hold other values. #}
{% macro miscopied(tally, names, as_bytes) %}
FROM (SELECT {{ tally.item_outputs | commas }} FROM {{ tally.items }}) AS i
LEFT JOIN {{ tally.table }} AS t ON {{ tally.key | all("t.{0} = i.{0}") }}
WHERE {{ tally.key | all("i.{0} IS NOT NULL") }} AND NOT (
{% for name in names %}
  {{ "AND " if not loop.first }}t.{{ name }} <=> i.{{ name }}{{ " AND CAST(t.{0} AS BINARY) <=> CAST(i.{0} AS BINARY)".format(name) if as_bytes }}
{% endfor %}
)
{%- endmacro %}

{# Rows, u, whose sums for a key are how far the tally is from the votes. #}
{% macro differences(tally) %}
FROM (
  SELECT {{ tally.key | commas }}, {{ tally.counters | commas("-{0} AS {0}") }}, {{ tally.recounts }}
  FROM {{ tally.table }}
  UNION ALL
  SELECT v.*, 0 FROM (
    {{ tally.totals | indent(4) }}
  ) AS v
) AS u
{%- endmacro %}
