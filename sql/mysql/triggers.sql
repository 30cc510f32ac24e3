{% set key, key_columns = tally.key, layout.ranking.key_columns %}
{% set is_empty = tally.vote_counts | all("{0} = 0") %}

{# As bytes too, since a collation may call two spellings equal. #}
{% macro same(columns, new="NEW") %}
{% for name in columns %}
{% set before, after = "OLD." ~ quoted(name), new ~ "." ~ quoted(name) %}
{{ "AND " if not loop.first }}{{ before }} <=> {{ after }} AND CAST({{ before }} AS BINARY) <=> CAST({{ after }} AS BINARY)
{% endfor %}
{% endmacro %}

{% macro if_updated(table, identity, columns) %}
IF NOT (
  {{ same(columns) | trim | indent }}
) THEN
{% if tally.vote_key %}
  -- MariaDB fires this trigger even for a row that UPDATE IGNORE left as it was.
  IF NOT EXISTS (
    SELECT 1 FROM {{ table }} AS r
    WHERE {{ identity | all("r.{0} = OLD.{0}") }}
      AND {{ same(columns, "r") | trim | indent(6) }}
    LOCK IN SHARE MODE
  ) THEN
    {{ caller() | trim | indent(4) }}
  END IF;
{% else %}
  {{ caller() | trim | indent }}
{% endif %}
END IF;
{% endmacro %}

{% macro votes_of(row) %}
FROM {{ tally.votes }} WHERE {{ tally.counted() }} AND {{ tally.item | all("{1} = " ~ row ~ ".{0}") }}
{%- endmacro %}

{% macro count_vote(row, sign) %}
IF {{ tally.counted(row) }} THEN
  INSERT INTO {{ tally.table }} ({{ (key + tally.counters) | commas }})
  VALUES (
    {{ tally.item.values() | commas(row ~ ".{0}") }},
{% for share in tally.shares(row).values() %}
    {{ sign }}{{ share }}{{ "," if not loop.last }}
{% endfor %}
  )
  ON DUPLICATE KEY UPDATE
{% for counter in tally.counters %}
    {{ counter }} = {{ counter }} + VALUES({{ counter }}){{ ";" if loop.last else "," }}
{% endfor %}
END IF;
{%- endmacro %}

{% set copy_item | trim %}
IF {{ key | all("NEW.{0} IS NOT NULL") }} THEN
  INSERT INTO {{ tally.table }} ({{ key | commas }}, {{ tally.copies() | commas }}, {{ tally.edits }})
  VALUES ({{ key | commas("NEW.{0}") }}, {{ tally.copies("NEW") | commas("{1}") }}, 1)
  ON DUPLICATE KEY UPDATE {{ tally.copies() | commas("{0} = VALUES({0})") }}, {{ tally.edits }} = {{ tally.edits }} + 1;
END IF;
{% endset %}

{% set add_item | trim %}
{{ copy_item }}
{% if tally.cascades %}
-- A cascade moves or deletes votes, and fires none of their triggers. Counting them takes locks,
-- so it is done only if a plain read finds a need.
BEGIN
  DECLARE wilsonsql_stale BOOLEAN;
  SELECT EXISTS (SELECT 1 {{ votes_of("NEW") }})
    OR EXISTS (SELECT 1 FROM {{ tally.table }} WHERE {{ key | all("{0} = NEW.{0}") }} AND NOT ({{ is_empty }}))
  INTO wilsonsql_stale;
  IF wilsonsql_stale THEN
    UPDATE {{ tally.table }} SET
{% for counter, share in tally.shares().items() %}
      {{ counter }} = (SELECT COALESCE(SUM({{ share }}), 0) {{ votes_of("NEW") }}),
{% endfor %}
      {{ tally.recounts }} = {{ tally.recounts }} + 1
    WHERE {{ key | all("{0} = NEW.{0}") }};
  END IF;
END;
{% endif %}
{% endset %}

{% set remove_item | trim %}
IF {{ key | all("OLD.{0} IS NOT NULL") }} THEN
  INSERT INTO {{ tally.table }} ({{ key | commas }}, {{ tally.is_ranked }}, {{ tally.edits }})
  VALUES ({{ key | commas("OLD.{0}") }}, FALSE, 1)
  ON DUPLICATE KEY UPDATE {{ tally.is_ranked }} = FALSE, {{ tally.edits }} = {{ tally.edits }} + 1;
  DELETE FROM {{ tally.table }}
  WHERE {{ key | all("{0} = OLD.{0}") }} AND {{ "NOT EXISTS (SELECT 1 " ~ votes_of("OLD") ~ ")" if tally.cascades else is_empty }};
END IF;
{% endset %}

{% set update_item | trim %}
{% call if_updated(tally.items, key, tally.item_columns) %}
{% if tally.item_columns == key_columns %}
{{ remove_item }}
{{ add_item }}
{% else %}
IF {{ same(key_columns) | trim | indent }} THEN
  {{ copy_item | indent }}
ELSE
  {{ remove_item | indent }}
  {{ add_item | indent }}
END IF;
{% endif %}
{% endcall %}
{% endset %}

{% set update_vote | trim %}
{% call if_updated(tally.votes, tally.vote_key, tally.vote_columns) %}
{{ count_vote("OLD", "-") }}
{{ count_vote("NEW", "") }}
{% endcall %}
{% endset %}

{% for job, event, table, body in [
  ("item_insert", "INSERT", tally.items, add_item),
  ("item_update", "UPDATE", tally.items, update_item),
  ("item_delete", "DELETE", tally.items, remove_item),
  ("vote_insert", "INSERT", tally.votes, count_vote("NEW", "")),
  ("vote_update", "UPDATE", tally.votes, update_vote),
  ("vote_delete", "DELETE", tally.votes, count_vote("OLD", "-")),
] %}
CREATE {{ "OR REPLACE TRIGGER" if layout.has_conditional_ddl else "TRIGGER IF NOT EXISTS" }} {{ quoted(layout.name(job)) }}
AFTER {{ event }} ON {{ table }} FOR EACH ROW
BEGIN
  {{ body | indent }}
END;
{% endfor %}
