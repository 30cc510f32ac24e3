{# What the tally takes from the application's tables. These follow a table or a column that is
   renamed, and none of them holds on to a table's row type. #}
-- The columns that the ranking reads, and what a row adds as it comes (+1) or goes (-1).
{% for source in sources %}
CREATE OR REPLACE VIEW {{ source.word }}_columns WITH (security_invoker) AS
SELECT {{ source.reads | commas }} FROM {{ source.table }} AS r;
CREATE OR REPLACE FUNCTION {{ source.word }}_row({{ sign }} integer, {{ source.reads | commas("{0} " ~ source.word ~ "_columns.{0}%TYPE") }})
RETURNS TABLE ({{ source.outputs | list | commas("{0} " ~ source.backlog ~ ".{0}%TYPE") }})
LANGUAGE sql STABLE BEGIN ATOMIC
  SELECT {{ source.outputs.values() | commas }} WHERE {{ source.conditions | all }};
END;
{% endfor %}
{% for function in own_scores %}

-- {{ function.description }}
{{ function.sql }};
{% endfor %}
{% if decays %}

-- What a weight that is dated at one time is worth as of floor(clock). It is so precise that a
-- vote which is withdrawn, whenever that is, takes away just what it added.
CREATE OR REPLACE FUNCTION weigh(weight numeric, at float8, clock float8)
RETURNS numeric LANGUAGE sql IMMUTABLE
RETURN round(weight * (2 ^ (at - floor(at)))::numeric * 0.5::numeric(151, 150) ^ least(floor(clock) - floor(at), 500)::integer, 110);

-- log2 of a row's favourable votes plus the time, which stays the same as the votes decay. Votes
-- that are dated ahead are taken at more than their weight, so that it is always an upper bound.
CREATE OR REPLACE FUNCTION decay_key(favourable numeric, total numeric, clock float8, future dated_votes[])
RETURNS float8 LANGUAGE sql IMMUTABLE
RETURN CASE
  WHEN future IS NOT NULL THEN (
    SELECT ln((abs(favourable) + sum({{ counts | commas("abs({0})") | replace(",", " +") }}))::float8 + 1e-100) / ln(2) + max(at) FROM unnest(future))
  WHEN total < 1e-100 THEN '-Infinity'
  WHEN favourable < 1e-100 THEN -1e300
  ELSE ln(favourable::float8) / ln(2) + floor(clock)
END;
{% endif %}
