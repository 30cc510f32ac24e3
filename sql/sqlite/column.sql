{# The column that --column names. Its comment says whose it is. #}
{% set column = layout.quote(layout.ranking.score_column) %}
ALTER TABLE {{ layout.table() }} ADD COLUMN {{ column }} REAL /* {{ layout.prefix }}_score */ AS (
  {{ layout.sql(layout.column_value) }}
) VIRTUAL;
