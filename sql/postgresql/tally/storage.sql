{# The tables. A change to this file, but for its comments and layout, makes an upgrade recount.
   A UNION gives a type that holds either table's keys, and takes off a domain that forbids NULL. #}
{% set items, other = sources[0], sources[2 if via else 1 if counts else 0] %}
{% macro named(source, names) %}
{% for name in names %}{{ source.outputs[name] }}{{ " AS " ~ name if source.outputs[name] != name }}{{ ", " if not loop.last }}{% endfor %}
{% endmacro %}
-- A write only appends here: votes to add, or an item's row that comes (+1) or goes (-1).
CREATE TABLE backlog WITH (vacuum_truncate = off) AS
SELECT *, 0 AS change{{ ", 0::float8 AS at" if decays }}{% for count in counts %}, 0::{{ count_type }} AS {{ count }}{% endfor %}

FROM (SELECT {{ named(items, item_columns) }} FROM {{ items.table }} UNION ALL SELECT {% for key in keys %}{{ other.keys[key] }}{{ ", " if not loop.last }}{% endfor %}{{ ", NULL" * copies | length }} FROM {{ other.table }}) AS items WITH NO DATA;
CREATE INDEX ON backlog ({{ keys | commas }});
ALTER TABLE backlog REPLICA IDENTITY FULL;
{% if via %}
-- Votes go here first, as do the links that lead from what is voted on to an item.
CREATE TABLE link_backlog WITH (vacuum_truncate = off) AS
SELECT via.*, {{ (keys + ["change"] + ["at"] * decays + counts) | commas }}
FROM (SELECT {{ named(sources[2], via) }} FROM {{ sources[2].table }} UNION ALL SELECT {{ sources[1].keys.values() | commas }} FROM {{ sources[1].table }}) AS via, backlog WITH NO DATA;
CREATE INDEX ON link_backlog ({{ via | commas }});
-- Both, as of the last fold.
{% for name, key, sums in [("folded_links", keys, ["change"]), ("folded_votes", ["at"] * decays, counts)] %}
CREATE TABLE {{ name }} WITH (vacuum_truncate = off) AS SELECT {{ (via + key + sums) | commas }} FROM link_backlog WITH NO DATA;
CREATE INDEX ON {{ name }} ({{ (via + key) | commas }});
{% endfor %}
{% for name in link_tables %}
ALTER TABLE {{ name }} REPLICA IDENTITY FULL;
{% endfor %}
{% endif %}
{% if priors %}
-- A copy of the priors, kept in the same way.
CREATE TABLE prior_rows WITH (vacuum_truncate = off) AS
SELECT *, 0 AS change
FROM (SELECT {{ named(sources[-1], sources[-1].grouped) }} FROM {{ sources[-1].table }} UNION ALL SELECT {{ sources[-1].grouped | commas("NULL") }}) AS priors WITH NO DATA;
ALTER TABLE prior_rows ADD is_new boolean DEFAULT true, REPLICA IDENTITY FULL;
CREATE INDEX ON prior_rows ({{ prior_keys | commas }});
CREATE INDEX ON prior_rows ({{ prior_keys | commas }}) WHERE is_new;
{% endif %}
{% if decays %}
-- Times are in half-lives. A count is as of floor(clock), without the votes dated after that.
CREATE TYPE dated_votes AS (at float8, {{ counts | commas("{0} numeric") }});
{% endif %}
-- Each item that is ranked or has votes, as of the last fold.
CREATE TABLE tally WITH (vacuum_truncate = off) AS
SELECT {{ (item_columns + prior_values) | commas }}, true AS is_ranked{% for count in counts %}, {{ count }}{% endfor %}{{ ", at AS clock, NULL::dated_votes[] AS future_votes" if decays }}, {{ derived | list | commas("0::float8 AS {0}") }}
FROM backlog{% if priors %}, (SELECT {{ prior_values | commas }} FROM prior_rows) AS priors{% endif %} WITH NO DATA;
ALTER TABLE tally ADD PRIMARY KEY ({{ keys | commas }});
{% for order in orders %}
CREATE INDEX ON tally {{ order }};
{% endfor %}
{% if priors %}
CREATE INDEX ON tally ({{ prior_keys | commas }});
{% endif %}
-- While this has a row, the tally is not trusted.
CREATE TABLE missed_writes (reason text) WITH (vacuum_truncate = off);
ALTER TABLE missed_writes REPLICA IDENTITY FULL;
-- The transaction that last folded. A crash resets this, as it empties an unlogged table.
CREATE UNLOGGED SEQUENCE last_fold;
