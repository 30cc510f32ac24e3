{# No pragma gives a column's collation, but a union tells its rows apart by it. #}
{% from "sqlite/macros.sql" import fail with context %}
{% for name in layout.ranking.identity_columns %}
{{ fail(name ~ " has a collation. Write this script with --db.") }}
WHERE (
  SELECT COUNT(*) FROM (
    SELECT {{ layout.quote(name) }} FROM {{ layout.table() }} WHERE FALSE UNION VALUES ('a'), ('A'), ('a ')
  )
) < 3;

{% endfor %}
{% if key %}
{{ fail(key.error) }}
WHERE EXISTS (
  {{ key.repeats | indent }}
);
{% endif %}
