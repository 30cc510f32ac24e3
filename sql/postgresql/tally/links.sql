{# Votes that reach their items by way of other rows. An item's counts are the sum, over its links,
   of the votes on what each leads from. So a change of either adds a product to the backlog. #}
{% set same = via | all("{0} = b.{0}") %}
{% set dated = ["at"] if decays else [] %}
-- Each thing voted on that has a backlog, with what that adds to its items: its new votes for
-- each link that it had, and all its votes for each link that comes or goes.
CREATE OR REPLACE VIEW link_changes AS
SELECT b.backlog_places, ARRAY(
    SELECT l.ctid FROM link_backlog JOIN folded_links AS l USING ({{ (via + keys) | commas }}) WHERE {{ same }}
  ) AS link_places,
  ARRAY(SELECT ctid FROM folded_votes WHERE {{ same }}{{ " AND at = ANY (b.times)" if decays }}) AS vote_places, ARRAY(
    SELECT ROW({{ via | commas("b.{0}") }}, {{ keys | commas("l.{0}") }}, 0, {{ "v.at, " if decays }}{{ counts | commas("l.change * v.{0}") }})::link_backlog
    FROM (
      SELECT {{ keys | commas }}, change, false AS is_new FROM folded_links WHERE b.is_voted AND {{ same }} UNION ALL
      SELECT {{ keys | commas }}, change, true FROM link_backlog WHERE b.edited AND {{ same }} AND change <> 0
    ) AS l, LATERAL (
      SELECT {{ (dated + counts) | commas }} FROM folded_votes WHERE l.is_new AND {{ same }} UNION ALL
      SELECT {{ "* FROM unnest(b.votes)" if decays else counts | commas("b.{0}") ~ " WHERE b.is_voted" }}
    ) AS v
  ) AS added
FROM (
  SELECT {{ via | commas }}, array_agg(ctid) AS backlog_places, bool_or(change <> 0) AS edited, bool_or(change IS NULL) AS is_voted,
{% if decays %}
    array_agg(at) AS times, array_agg(ROW(at, {{ counts | commas }})::dated_votes) FILTER (WHERE change IS NULL) AS votes
{% else %}
    {{ counts | commas("sum({0})::" ~ count_type ~ " AS {0}") }}
{% endif %}
  FROM link_backlog GROUP BY {{ via | commas }}
) AS b;
