{# No query can read a view's comment, so a script knows our view by its columns. #}
{% if may_be_absent %}
CREATE VIEW IF NOT EXISTS {{ view }} AS SELECT 0 AS score, 0 AS tiebreak WHERE FALSE;
{% endif %}
SELECT score, tiebreak FROM {{ view }} LIMIT 0;
