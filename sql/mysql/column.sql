{# Its comment says whose it is, and tells its table from a copy of that table. Only the column
   that --column names has no job, and is visible. #}
{{ quoted(name) }} {{ "BOOLEAN" if job in ("pinned", "is_ranked") else "DOUBLE" }} AS (
  {{ value }}
) VIRTUAL{{ " INVISIBLE" if job }} COMMENT {{ text(score ~ " of " ~ layout.table_name().name) }}
