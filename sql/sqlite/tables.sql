CREATE TABLE {{ tally.table }} (
{% for column, type in tally.types.items() %}
  {{ (column ~ " " ~ type) | trim }},
{% endfor %}
{% for counter in tally.counters %}
  {{ counter }} {{ "INTEGER" if counter in tally.vote_counts else "REAL" }} DEFAULT 0,
{% endfor %}
{% if tally.generated.steps %}
  -- The virtual columns do the work of math functions, which some clients lack.
{% endif %}
{% for definition in tally.generated.definitions %}
  {{ definition }},
{% endfor %}
  PRIMARY KEY ({{ tally.key | commas }})
) WITHOUT ROWID;

CREATE TABLE {{ tally.candidates }} (
  -- The votes that the row being written may replace. Unless recursive_triggers is on, a REPLACE
  -- deletes them without firing a trigger.
  {{ [tally.identity.values() | commas, tally.key | commas, tally.counters | commas] | commas }}
);
