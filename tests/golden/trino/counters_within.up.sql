-- Makes the view best, which scores the rows as it is read.
-- It locks nothing. The view has its reader's rights.
-- Run it so that it stops at the first error. After a failure, run it again.
--   trino --catalog CATALOG --schema SCHEMA --file FILE

-- Stop if something else has the name
SELECT IF(
  COUNT(*) > 0,
  FAIL('The name best is taken by something other than this ranking (see --replace).'),
  FALSE
)
FROM information_schema.views
WHERE table_schema = CURRENT_SCHEMA AND table_name = 'best'
  AND STRPOS(view_definition, '"generated": "cfe16c4e"') = 0;

-- Create view best
CREATE OR REPLACE VIEW "best" SECURITY INVOKER AS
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
      WHEN CAST("raw_up" AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308
        THEN LEAST(CAST("raw_up" AS DOUBLE), 1e100)
      ELSE 0e0
    END AS "up",
    CASE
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
  CASE
    WHEN "up" > 0 THEN CASE
      WHEN "down" > 0 THEN 1 / (1 + "down" / "up")
        / (1 + (1.9208e0 + 1.96e0 * SQRT(0.9604e0 + 1 / (1 / "up" + 1 / "down"))) / "up")
      ELSE 1 / (1 + 3.8416e0 / "up")
    END
    ELSE 0e0
  END AS "score",
  0 - "down" AS "tiebreak",
  "pinned" AS "pinned"
FROM wilsonsql_counts
-- Not every connector shows a view's comment, so a condition that is always true holds this.
WHERE 'wilsonsql {"format": 2, "ranking": "best", "generated": "cfe16c4e",
    "options": {"name": "best", "table": "comments", "up": "positive",
    "down": "negative", "key": ["id"], "within": ["post_id"],
    "where": "deleted = 0", "first": "rank_hint = 3"}}' <> '';
