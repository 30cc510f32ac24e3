{# What runs as the application writes. #}
{% macro added(source, sign, rows) %}
SELECT c.* FROM {{ rows }} AS r, {{ source.call(sign, "r") }} AS c
{%- endmacro %}
{% macro append(source, rows, netted) %}
INSERT INTO {{ source.backlog }} ({{ source.outputs | list | commas }})
{% if netted %}
    SELECT {{ source.grouped | commas }}, {{ source.summed | commas("sum({0})") }} FROM ({{ rows }}) AS changes
    GROUP BY {{ source.grouped | commas }}{% if source.word != "vote" %}, ROW({{ source.grouped | commas }})::text{% endif %} HAVING {{ source.summed | any("sum({0}) <> 0") }}
{%- else %}
    {{ rows }}
{%- endif %}
{%- endmacro %}
-- The triggers on the application's tables. They only append, so no write waits for another.
{% for source in sources %}
{% set is_vote = source.word == "vote" %}
CREATE OR REPLACE FUNCTION note_{{ source.word }}s() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  IF TG_LEVEL = 'STATEMENT' AND current_setting('session_replication_role') = 'replica' THEN
    RETURN NULL;
  END IF;
  BEGIN
    PERFORM FROM {{ source.call(0, "NEW") }};
  EXCEPTION WHEN syntax_error_or_access_rule_violation THEN  -- A column has been renamed.
    EXECUTE by_new_names(TG_RELID, TG_LEVEL, TG_OP, '{{ source.word }}', {{ literal(source.reads | commas("r.{0}")) }},
      {{ literal(source.backlog ~ " (" ~ source.outputs | list | commas ~ ")") }}) USING NEW, OLD;
    RETURN NULL;
  END;
  IF TG_LEVEL = 'ROW' THEN
    {{ append(source, "SELECT * FROM " ~ source.call(1, "NEW") ~ " UNION ALL SELECT * FROM " ~ source.call(-1, "OLD"), true) }};
  ELSIF TG_OP = 'INSERT' THEN
    {{ append(source, added(source, 1, "new_rows"), is_vote) }};
  ELSIF TG_OP = 'DELETE' THEN
    {{ append(source, added(source, -1, "old_rows"), is_vote) }};
  ELSE
    {{ append(source, added(source, 1, "new_rows") ~ " UNION ALL " ~ added(source, -1, "old_rows"), true) }};
  END IF;
  RETURN NULL;
END $$;

{% endfor %}
CREATE OR REPLACE FUNCTION note_truncate() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  INSERT INTO missed_writes
  VALUES (format('A %s was truncated.', CASE TG_ARGV[0] WHEN '' THEN 'partition' ELSE 'table' END));
  RETURN NULL;
END $$;

CREATE OR REPLACE FUNCTION ignore_row() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';

-- A trigger's statement, with the columns' present names taken from the view that follows them.
CREATE OR REPLACE FUNCTION by_new_names(source oid, level text, op text, word text, arguments text, target text)
RETURNS text LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN coalesce('INSERT INTO ' || target || (
    SELECT string_agg(format(' SELECT c.* FROM (%s FROM %s AS r) AS r, %s_row(%s, %s) AS c',
      substring(pg_get_viewdef(word || '_columns') FROM '^(.*)\sFROM\s'),
      CASE level WHEN 'ROW' THEN one_row ELSE all_rows END, word, sign, arguments), ' UNION ALL')
    FROM (VALUES (1, 'DELETE', 'new_rows', '(SELECT ($1).*)'),
      (-1, 'INSERT', 'old_rows', '(SELECT ($2).*)')) AS sides (sign, absent, all_rows, one_row)
    WHERE op <> absent AND source IN (SELECT relid FROM wanted_triggers)), '');
END $$;
