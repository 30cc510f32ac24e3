{# The column that --column names. Its comment says whose it is, and tells its table from a copy. #}
{{ quoted(name) }} DOUBLE AS (
  {{ value }}
) VIRTUAL COMMENT {{ text(score ~ " of " ~ layout.table_name().name) }}
