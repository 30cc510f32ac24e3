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
  AND position(comment, '"generated": "693d183b"') = 0;

SELECT throwIf(
  toTypeName(any("positive")) LIKE '%String%',
  '--up must be a number. Name another column, or convert it.'
)
FROM "comments" WHERE FALSE;

SELECT throwIf(
  toTypeName(any("negative")) LIKE '%String%',
  '--down must be a number. Name another column, or convert it.'
)
FROM "comments" WHERE FALSE;

-- Create view best
CREATE OR REPLACE VIEW "best" SQL SECURITY INVOKER AS (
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
        WHEN toFloat64("raw_up") BETWEEN 1e-100 AND 1.7976931348623157e308
          THEN LEAST(toFloat64("raw_up"), 1e100)
        ELSE 0.0
      END AS "up",
      CASE
        WHEN toFloat64("raw_down") BETWEEN 1e-100 AND 1.7976931348623157e308
          THEN LEAST(toFloat64("raw_down"), 1e100)
        ELSE 0.0
      END AS "down"
    FROM wilsonsql_items AS s
  )
  SELECT
    "id" AS "id",
    "post_id" AS "post_id",
    "up" AS "up",
    "down" AS "down",
    "up" * "up" / ("up" + "down" + 1e-300)
      / (1.9208 + "up" + 1.96 * SQRT(0.9604 + "up" * "down" / ("up" + "down" + 1e-300))) AS "score",
    0 - "down" AS "tiebreak",
    "pinned" AS "pinned"
  FROM wilsonsql_counts
  -- ClickHouse ignores the setting below for a reader who may not change it. Fail if that matters.
  WHERE NOT throwIf(
    (
      SELECT count() > 0 FROM system.tables
      WHERE NOT getSetting('final') AND name IN ('comments')
        AND match(engine, '(ing|Graphite)MergeTree|View|^(Alias|Buffer|Distributed|Merge)$')
    ),
    'This ranking needs the setting final. Give its reader readonly = 2, or final = 1.'
  )
  -- Leave out rows that have been replaced, deleted or cancelled, but not yet merged away.
  SETTINGS final = 1
) COMMENT
  'wilsonsql {"format": 2, "ranking": "best", "generated": "693d183b",
    "options": {"name": "best", "table": "comments", "up": "positive",
    "down": "negative", "key": ["id"], "within": ["post_id"],
    "where": "deleted = 0", "first": "rank_hint = 3"}}';
