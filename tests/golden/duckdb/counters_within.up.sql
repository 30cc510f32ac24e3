-- Makes the view best, which scores the rows as it is read.
-- It is one transaction, which locks no table.
-- Run it so that it stops at the first error. After a failure, run it again.
--   duckdb -bail DATABASE < FILE

-- Do all of this, or none
BEGIN;

-- Stop if something else has the name
SELECT error(
  'The name best is taken by something other than this ranking (see --replace).'
)
FROM duckdb_views()
WHERE database_name = current_database()
  AND lower(schema_name) = lower(current_schema())
  AND lower(view_name) = lower('best')
  AND NOT contains(COALESCE(comment, ''), '"generated": "366fc2f0"');

-- Create view best
CREATE OR REPLACE VIEW "best" AS
WITH wilsonsql_items AS (
  SELECT
    "id",
    "post_id",
    CASE WHEN "rank_hint" = 3 THEN TRUE ELSE FALSE END AS "pinned",
    "positive" AS "raw_up",
    "negative" AS "raw_down"
  FROM "comments"
  WHERE "deleted" = 0
), wilsonsql_counts AS (
  SELECT
    s.*,
    CASE
      WHEN TYPEOF("raw_up") LIKE '%INT%' AND CAST("raw_up" AS DOUBLE) >= 0
        THEN CAST("raw_up" AS DOUBLE)
      WHEN CAST("raw_up" AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308
        THEN LEAST(CAST("raw_up" AS DOUBLE), 1e100)
      ELSE 0e0
    END AS "up",
    CASE
      WHEN TYPEOF("raw_down") LIKE '%INT%' AND CAST("raw_down" AS DOUBLE) >= 0
        THEN CAST("raw_down" AS DOUBLE)
      WHEN CAST("raw_down" AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308
        THEN LEAST(CAST("raw_down" AS DOUBLE), 1e100)
      ELSE 0e0
    END AS "down"
  FROM wilsonsql_items AS s
)
SELECT
  "id" AS "id",
  "post_id" AS "post_id",
  "up" AS "up",
  "down" AS "down",
  "up" * "up" / ("up" + "down" + 1e-300)
    / (1.9208e0 + "up"
      + 1.96e0 * SQRT(0.9604e0 + "up" * "down" / ("up" + "down" + 1e-300))) AS "score",
  0 - "down" AS "tiebreak",
  "pinned" AS "pinned"
FROM wilsonsql_counts;

COMMENT ON VIEW "best" IS
  'wilsonsql {"format": 2, "ranking": "best", "generated": "366fc2f0",
    "options": {"name": "best", "table": "comments", "up": "positive",
    "down": "negative", "key": ["id"], "within": ["post_id"],
    "where": "deleted = 0", "first": "rank_hint = 3"}, "stored": {"view": "34f753"}}';

-- Keep it
COMMIT;
