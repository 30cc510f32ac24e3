{# Before a vote is written, those that share a unique key with it are noted as candidates for a
   REPLACE. Afterwards, those that are gone, and were not seen to go, are taken off the tally. #}
{% from "sqlite/macros.sql" import add, copy_items %}

{% macro when_changed(columns) %}
{% for column in columns %}
{{ "WHEN" if loop.first else "  OR" }} OLD.{{ quoted(column) }} IS NOT NEW.{{ quoted(column) }} COLLATE BINARY
{% endfor %}
{% endmacro %}

{# The row is read again, as another trigger may have changed it since. #}
{% set copy_item = copy_items(tally, "{0} = NEW.{0}") | trim %}

{% set remove_item | trim %}
{% if tally.has_votes %}
UPDATE {{ tally.table }} SET {{ tally.is_ranked }} = FALSE WHERE {{ tally.key | all("{0} = OLD.{0}") }};
DELETE FROM {{ tally.table }} WHERE {{ tally.key | all("{0} = OLD.{0}") }} AND {{ tally.vote_counts | all("{0} = 0") }};
{% else %}
DELETE FROM {{ tally.table }} WHERE {{ tally.key | all("{0} = OLD.{0}") }};
{% endif %}
{% endset %}

{% macro count_vote(row, sign) %}
{% call add(tally) %}
SELECT
  {{ tally.item(row).values() | commas }},
{% for share in tally.shares(row).values() %}
  {{ sign }}{{ share }}{{ "," if not loop.last }}
{% endfor %}
WHERE {{ tally.counted(row) }}
{% endcall %}
{% endmacro %}

{% macro note_candidates(updating) %}
DELETE FROM {{ tally.candidates }} WHERE TRUE;
INSERT INTO {{ tally.candidates }}
SELECT
  {{ tally.identity | commas }}, {{ tally.item().values() | commas }},
{% for share in tally.shares().values() %}
  {{ share }}{{ "," if not loop.last }}
{% endfor %}
FROM {{ tally.votes }}
WHERE {{ tally.counted() }}
  AND ({{ tally.conflicts | any }}){{ ";" if not updating }}
{% if updating %}
  AND NOT ({{ tally.identity | all("{0} = OLD.{0}") }});
{% endif %}
{% endmacro %}

{% macro uncount_replaced() %}
-- Take off the votes that this one replaced.
{% call add(tally) %}
SELECT {{ tally.key | commas }}, {{ tally.counters | commas("-{0}") }}
FROM {{ tally.candidates }} AS c
WHERE {{ tally.identity | all("NEW.{0} = c.{1}") }}
  OR NOT EXISTS (SELECT 1 FROM {{ tally.votes }} AS v WHERE {{ tally.identity | all("v.{0} = c.{1}") }})
{% endcall %}
DELETE FROM {{ tally.candidates }} WHERE TRUE;
{%- endmacro %}

CREATE TRIGGER {{ layout.prefix }}_item_insert AFTER INSERT ON {{ tally.items }}
BEGIN
  {{ copy_item | indent }}
END;

CREATE TRIGGER {{ layout.prefix }}_item_update AFTER UPDATE ON {{ tally.items }}
{{ when_changed(tally.item_columns) }}BEGIN
  {{ remove_item | indent }}
  {{ copy_item | indent }}
END;

CREATE TRIGGER {{ layout.prefix }}_item_delete AFTER DELETE ON {{ tally.items }}
BEGIN
  {{ remove_item | indent }}
END;
{% if tally.has_votes %}

CREATE TRIGGER {{ layout.prefix }}_before_insert BEFORE INSERT ON {{ tally.votes }}
BEGIN
  {{ note_candidates(false) | trim | indent }}
END;

CREATE TRIGGER {{ layout.prefix }}_before_update BEFORE UPDATE ON {{ tally.votes }}
{{ when_changed(tally.watched) }}BEGIN
  {{ note_candidates(true) | trim | indent }}
END;

CREATE TRIGGER {{ layout.prefix }}_vote_insert AFTER INSERT ON {{ tally.votes }}
BEGIN
  {{ uncount_replaced() | indent }}

  {{ count_vote("NEW", "") | trim | indent }}
END;

CREATE TRIGGER {{ layout.prefix }}_vote_update AFTER UPDATE ON {{ tally.votes }}
{{ when_changed(tally.watched) }}BEGIN
  {{ uncount_replaced() | indent }}

  {{ count_vote("OLD", "-") | trim | indent }}

  {{ count_vote("NEW", "") | trim | indent }}
END;

CREATE TRIGGER {{ layout.prefix }}_vote_delete AFTER DELETE ON {{ tally.votes }}
BEGIN
  DELETE FROM {{ tally.candidates }} WHERE {{ tally.identity | all("OLD.{0} = {1}") }};
  {{ count_vote("OLD", "-") | trim | indent }}
END;
{% endif %}
