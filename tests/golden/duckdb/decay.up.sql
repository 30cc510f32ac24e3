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
  AND NOT contains(COALESCE(comment, ''), '"generated": "e284ae45"');

-- Create view best
CREATE OR REPLACE VIEW "best" AS
WITH wilsonsql_items AS (
  SELECT
    "id"
  FROM "comments"
), wilsonsql_ages AS (
  SELECT
    "comment_id",
    (EPOCH(NOW()) - CASE
      WHEN ISFINITE("cast_at") THEN EPOCH("cast_at")
      WHEN ("cast_at") = 'infinity' THEN 1e13
    END) AS "age",
    CASE WHEN "value" > 0 THEN 1 ELSE 0 END AS "up_votes",
    CASE WHEN "value" < 0 THEN 1 ELSE 0 END AS "down_votes"
  FROM "votes"
  WHERE "comment_id" IS NOT NULL
), wilsonsql_votes AS (
  SELECT
    "comment_id",
    SUM(CASE
      WHEN v."up_votes" = 0 THEN 0e0
      WHEN v."age" > 0 THEN v."up_votes" * POWER(0.5e0, v."age" / 604800e0)
      WHEN v."age" <= 0 THEN v."up_votes"
      ELSE 0e0
    END) AS "up_votes",
    SUM(CASE
      WHEN v."down_votes" = 0 THEN 0e0
      WHEN v."age" > 0 THEN v."down_votes" * POWER(0.5e0, v."age" / 604800e0)
      WHEN v."age" <= 0 THEN v."down_votes"
      ELSE 0e0
    END) AS "down_votes"
  FROM wilsonsql_ages AS v
  GROUP BY "comment_id"
), wilsonsql_rows AS (
  SELECT
    i."id" AS "id",
    v."up_votes" AS "up_votes",
    v."down_votes" AS "down_votes"
  FROM wilsonsql_items AS i
  LEFT JOIN wilsonsql_votes AS v ON v."comment_id" = i."id"
), wilsonsql_counts AS (
  SELECT
    s.*,
    CASE
      WHEN TYPEOF("up_votes") LIKE '%INT%' AND CAST("up_votes" AS DOUBLE) >= 0
        THEN CAST("up_votes" AS DOUBLE)
      WHEN CAST("up_votes" AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308
        THEN LEAST(CAST("up_votes" AS DOUBLE), 1e100)
      ELSE 0e0
    END AS "up",
    CASE
      WHEN TYPEOF("down_votes") LIKE '%INT%' AND CAST("down_votes" AS DOUBLE) >= 0
        THEN CAST("down_votes" AS DOUBLE)
      WHEN CAST("down_votes" AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308
        THEN LEAST(CAST("down_votes" AS DOUBLE), 1e100)
      ELSE 0e0
    END AS "down"
  FROM wilsonsql_rows AS s
)
SELECT
  "id" AS "id",
  "up" AS "up",
  "down" AS "down",
  "up" * "up" / ("up" + "down" + 1e-300)
    / (1.9208e0 + "up"
      + 1.96e0 * SQRT(0.9604e0 + "up" * "down" / ("up" + "down" + 1e-300))) AS "score",
  0 - "down" AS "tiebreak"
FROM wilsonsql_counts;

COMMENT ON VIEW "best" IS
  'wilsonsql {"format": 2, "ranking": "best", "generated": "e284ae45",
    "options": {"name": "best", "table": "comments", "votes": "votes",
    "item": ["comment_id"], "up_when": "value > 0", "down_when": "value < 0",
    "at": "cast_at", "key": ["id"], "half_life": "7d"},
    "stored": {"view": "c8aaed"}}';

-- Keep it
COMMIT;
