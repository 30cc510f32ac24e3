-- Makes the view best, which scores the rows as it is read.
-- The script makes no write wait. The view has its reader's rights.
-- Run it so that it stops at the first error. After a failure, run it again.
--   clickhouse-client --database DATABASE --queries-file FILE

-- Check that the ranking can be made
SELECT throwIf(
  count() > 0,
  'The name best is taken by something other than this ranking (see --replace).'
)
FROM system.tables
WHERE database = currentDatabase() AND name = 'best'
  AND position(comment, '"generated": "82aa3568"') = 0;

-- Create view best
CREATE OR REPLACE VIEW "best" SQL SECURITY INVOKER AS (
  WITH wilsonsql_items AS (
    SELECT
      "id"
    FROM "comments"
  ), wilsonsql_ages AS (
    SELECT
      "comment_id",
      ((toUnixTimestamp64Micro(now64(6)) / 1e6)
        - (toUnixTimestamp64Micro(toDateTime64("cast_at", 6, 'UTC')) / 1e6)) AS "age",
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
  -- ClickHouse ignores the setting below for a reader who may not change it. Fail if that matters.
  WHERE NOT throwIf(
    (
      SELECT count() > 0 FROM system.tables
      WHERE NOT getSetting('final') AND name IN ('comments', 'votes')
        AND match(engine, '(ing|Graphite)MergeTree|View|^(Alias|Buffer|Distributed|Merge)$')
    ),
    'This ranking needs the setting final. Give its reader readonly = 2, or final = 1.'
  )
  -- Leave out rows that have been replaced, deleted or cancelled, but not yet merged away.
  SETTINGS final = 1
) COMMENT
  'wilsonsql {"format": 2, "ranking": "best", "generated": "82aa3568",
    "options": {"name": "best", "table": "comments", "votes": "votes",
    "item": ["comment_id"], "up_when": "value > 0", "down_when": "value < 0",
    "at": "cast_at", "key": ["id"], "half_life": "7d"}}';
