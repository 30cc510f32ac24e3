-- Makes the view best, which scores the rows as it is read.
-- It reads a tally, to which a materialised view adds each insert into votes.
-- The script makes no write wait. The ranking's view has its reader's rights.
-- Run it so that it stops at the first error. After a failure, run it again.
--   clickhouse-client --database DATABASE --queries-file FILE

-- Check that the ranking can be made
SELECT throwIf(
  count() > 0,
  'The name best is taken by something other than this ranking (see --replace).'
)
FROM system.tables
WHERE database = currentDatabase() AND name = 'best'
  AND position(comment, '"generated": "43695bbb"') = 0;

SELECT throwIf(
  count() > 0,
  'votes must be an append-only table on one server. Or rank a view that counts its votes.'
)
FROM system.tables
WHERE database = currentDatabase() AND name = 'votes'
  AND engine NOT IN ('MergeTree', 'Log', 'TinyLog', 'StripeLog', 'Memory');

-- Try the query, so that a wrong name leaves nothing half made
DESCRIBE (
  WITH wilsonsql_items AS (
    SELECT
      "id"
    FROM "comments"
  ), wilsonsql_votes AS (
    SELECT
      "comment_id",
      SUM(CASE WHEN "value" > 0 THEN 1 ELSE 0 END) AS "up_votes",
      SUM(CASE WHEN "value" < 0 THEN 1 ELSE 0 END) AS "down_votes"
    FROM "votes"
    WHERE "comment_id" IS NOT NULL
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
        WHEN toFloat64("up_votes") BETWEEN 1e-100 AND 1.7976931348623157e308
          THEN LEAST(toFloat64("up_votes"), 1e100)
        ELSE 0.0
      END AS "up",
      CASE
        WHEN toFloat64("down_votes") BETWEEN 1e-100 AND 1.7976931348623157e308
          THEN LEAST(toFloat64("down_votes"), 1e100)
        ELSE 0.0
      END AS "down"
    FROM wilsonsql_rows AS s
  )
  SELECT
    "id" AS "id",
    "up" AS "up",
    "down" AS "down",
    "up" * "up" / ("up" + "down" + 1e-300)
      / (1.9208 + "up" + 1.96 * SQRT(0.9604 + "up" * "down" / ("up" + "down" + 1e-300))) AS "score",
    0 - "down" AS "tiebreak"
  FROM wilsonsql_counts
);

-- Sum the votes as they arrive
CREATE TABLE IF NOT EXISTS wilsonsql_best_378288_tally
ENGINE = SummingMergeTree ORDER BY ("comment_id") SETTINGS allow_nullable_key = 1 EMPTY AS
SELECT "comment_id", toFloat64(v."up_votes") AS "up_votes",
  toFloat64(v."down_votes") AS "down_votes"
FROM (
  SELECT
    "comment_id",
    SUM(CASE WHEN "value" > 0 THEN 1 ELSE 0 END) AS "up_votes",
    SUM(CASE WHEN "value" < 0 THEN 1 ELSE 0 END) AS "down_votes"
  FROM "votes"
  WHERE "comment_id" IS NOT NULL
  GROUP BY "comment_id"
) AS v;
DROP VIEW IF EXISTS wilsonsql_best_378288_feed;

CREATE MATERIALIZED VIEW wilsonsql_best_378288_feed
TO wilsonsql_best_378288_tally AS
SELECT "comment_id", toFloat64(v."up_votes") AS "up_votes",
  toFloat64(v."down_votes") AS "down_votes"
FROM (
  SELECT
    "comment_id",
    SUM(CASE WHEN "value" > 0 THEN 1 ELSE 0 END) AS "up_votes",
    SUM(CASE WHEN "value" < 0 THEN 1 ELSE 0 END) AS "down_votes"
  FROM "votes"
  WHERE "comment_id" IS NOT NULL
  GROUP BY "comment_id"
) AS v;

-- Add what the tally lacks. Run again, this mends it.
INSERT INTO wilsonsql_best_378288_tally
SELECT "comment_id", SUM(t."up_votes") AS "up_votes", SUM(t."down_votes") AS "down_votes"
FROM (
  SELECT "comment_id", toFloat64(v."up_votes") AS "up_votes",
    toFloat64(v."down_votes") AS "down_votes"
  FROM (
    SELECT
      "comment_id",
      SUM(CASE WHEN "value" > 0 THEN 1 ELSE 0 END) AS "up_votes",
      SUM(CASE WHEN "value" < 0 THEN 1 ELSE 0 END) AS "down_votes"
    FROM "votes"
    WHERE "comment_id" IS NOT NULL
    GROUP BY "comment_id"
  ) AS v
  UNION ALL
  SELECT "comment_id", -"up_votes", -"down_votes" FROM wilsonsql_best_378288_tally
) AS t
GROUP BY "comment_id";

-- Create view best
CREATE OR REPLACE VIEW "best" SQL SECURITY INVOKER AS (
  WITH wilsonsql_items AS (
    SELECT
      "id"
    FROM "comments"
  ), wilsonsql_votes AS (
    SELECT
      "comment_id",
      SUM(t."up_votes") AS "up_votes",
      SUM(t."down_votes") AS "down_votes"
    FROM wilsonsql_best_378288_tally AS t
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
        WHEN toFloat64("up_votes") BETWEEN 1e-100 AND 1.7976931348623157e308
          THEN LEAST(toFloat64("up_votes"), 1e100)
        ELSE 0.0
      END AS "up",
      CASE
        WHEN toFloat64("down_votes") BETWEEN 1e-100 AND 1.7976931348623157e308
          THEN LEAST(toFloat64("down_votes"), 1e100)
        ELSE 0.0
      END AS "down"
    FROM wilsonsql_rows AS s
  )
  SELECT
    "id" AS "id",
    "up" AS "up",
    "down" AS "down",
    "up" * "up" / ("up" + "down" + 1e-300)
      / (1.9208 + "up" + 1.96 * SQRT(0.9604 + "up" * "down" / ("up" + "down" + 1e-300))) AS "score",
    0 - "down" AS "tiebreak"
  FROM wilsonsql_counts
) COMMENT
  'wilsonsql {"format": 2, "ranking": "best", "generated": "43695bbb",
    "options": {"name": "best", "table": "comments", "votes": "votes",
    "item": ["comment_id"], "up_when": "value > 0", "down_when": "value < 0",
    "key": ["id"]}}';
