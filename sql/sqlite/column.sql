{# The column that --column names. Its comment says whose it is. #}
ALTER TABLE {{ table }} ADD COLUMN {{ column }} REAL /* {{ comment }} */ AS (
  {{ score }}
) VIRTUAL;
