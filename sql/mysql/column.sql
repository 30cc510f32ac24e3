{# Its comment says whose it is, and tells its table from a copy of that table. #}
{{ name }} {{ type }} AS (
  {{ value }}
) VIRTUAL{{ " INVISIBLE" if invisible }} COMMENT {{ text(comment) }}
