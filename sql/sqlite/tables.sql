CREATE TABLE {{ tally.table }} (
{% for column, type in tally.types.items() %}
  {{ (column ~ " " ~ type) | trim }},
{% endfor %}
{% for counter in tally.counters %}
  {{ counter }} {{ "INTEGER" if counter in tally.vote_counts else "REAL" }} DEFAULT 0,
{% endfor %}
{% for column, value in tally.computed.items() %}
  {{ column }} REAL AS ({{ value }}) STORED,
{% endfor %}
  PRIMARY KEY ({{ tally.key | commas }})
) WITHOUT ROWID;

CREATE TABLE {{ tally.candidates }} (
  -- The votes that the row being written may replace. Unless recursive_triggers is on, a REPLACE
  -- deletes them without firing a trigger.
  {{ [tally.identity.values() | commas, tally.key | commas, tally.counters | commas] | commas }}
);
