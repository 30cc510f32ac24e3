-- Makes the view best, which scores the rows as it is read.
-- It locks nothing, and installs no code.
-- Run it so that it stops at the first error. After a failure, run it again.
--   spark-sql -f FILE

-- Create view best
CREATE VIEW `best` COMMENT
  'wilsonsql {"format": 2, "ranking": "best", "generated": "ff35900a",
    "options": {"name": "best", "table": "comments", "votes": "votes",
    "item": ["comment_id"], "up_when": "value > 0", "down_when": "value < 0",
    "at": "cast_at", "key": ["id"], "half_life": "7d"}}' AS
WITH wilsonsql_items AS (
  SELECT
    `id`
  FROM `comments`
), wilsonsql_ages AS (
  SELECT
    `comment_id`,
    ((UNIX_MICROS(CURRENT_TIMESTAMP()) / 1e6)
      - CASE
        WHEN TYPEOF(`cast_at`) = 'timestamp'
          THEN UNIX_MICROS(CAST(`cast_at` AS TIMESTAMP)) / 1e6
        ELSE CAST(CAST(CAST(`cast_at` AS TIMESTAMP_NTZ)
          - TIMESTAMP_NTZ '1970-01-01 00:00:00' AS DECIMAL(20, 6)) AS DOUBLE)
      END) AS `age`,
    CASE WHEN `value` > 0 THEN 1 ELSE 0 END AS `up_votes`,
    CASE WHEN `value` < 0 THEN 1 ELSE 0 END AS `down_votes`
  FROM `votes`
  WHERE `comment_id` IS NOT NULL
), wilsonsql_votes AS (
  SELECT
    `comment_id`,
    SUM(CASE
      WHEN v.`up_votes` = 0 THEN 0e0
      WHEN v.`age` > 0 THEN v.`up_votes` * POWER(0.5e0, v.`age` / 604800e0)
      WHEN v.`age` <= 0 THEN v.`up_votes`
      ELSE 0e0
    END) AS `up_votes`,
    SUM(CASE
      WHEN v.`down_votes` = 0 THEN 0e0
      WHEN v.`age` > 0 THEN v.`down_votes` * POWER(0.5e0, v.`age` / 604800e0)
      WHEN v.`age` <= 0 THEN v.`down_votes`
      ELSE 0e0
    END) AS `down_votes`
  FROM wilsonsql_ages AS v
  GROUP BY `comment_id`
), wilsonsql_rows AS (
  SELECT
    i.`id` AS `id`,
    v.`up_votes` AS `up_votes`,
    v.`down_votes` AS `down_votes`
  FROM wilsonsql_items AS i
  LEFT JOIN wilsonsql_votes AS v ON v.`comment_id` = i.`id`
), wilsonsql_counts AS (
  SELECT
    s.*,
    CASE
      WHEN CAST(`up_votes` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308
        THEN LEAST(CAST(`up_votes` AS DOUBLE), 1e100)
      ELSE 0e0
    END AS `up`,
    CASE
      WHEN CAST(`down_votes` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308
        THEN LEAST(CAST(`down_votes` AS DOUBLE), 1e100)
      ELSE 0e0
    END AS `down`
  FROM wilsonsql_rows AS s
)
SELECT
  `id` AS `id`,
  `up` AS `up`,
  `down` AS `down`,
  CASE
    WHEN `up` > 0 THEN CASE
      WHEN `down` > 0 THEN 1 / (1 + `down` / `up`)
        / (1 + (1.9208e0 + 1.96e0 * SQRT(0.9604e0 + 1 / (1 / `up` + 1 / `down`))) / `up`)
      ELSE 1 / (1 + 3.8416e0 / `up`)
    END
    ELSE 0e0
  END AS `score`,
  0 - `down` AS `tiebreak`
FROM wilsonsql_counts;
