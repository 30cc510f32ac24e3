{# TRUNCATE, dropping a partition and restoring a table fire no trigger, and leave no mark. The
   counts of an item that a cascade deleted are left out, as nothing reads them. #}
{% from "mysql/macros.sql" import differences, miscopied %}
SELECT EXISTS (
  SELECT 1 {{ miscopied(tally, tally.unrounded, as_bytes=false) | indent }}
)
{% if tally.has_votes %}
OR EXISTS (
  SELECT 1 {{ differences(tally) | indent }}
{% if tally.cascades %}
  WHERE ({{ tally.key | commas }}) IN (SELECT {{ tally.key | commas }} FROM {{ tally.items }})
{% endif %}
  GROUP BY {{ tally.key | commas }}
  HAVING {{ tally.vote_counts | any("SUM(u.{0}) <> 0") }}
)
{% endif %}
