-- Makes the view best, which scores the rows as it is read.
-- It locks nothing, and installs no code.
-- Run it so that it stops at the first error. After a failure, run it again.
--   spark-sql -f FILE

-- Create view best
CREATE VIEW `best` COMMENT
  'wilsonsql {"format": 2, "ranking": "best", "generated": "bd70d8f5",
    "options": {"name": "best", "table": "comments", "up": "positive",
    "down": "negative", "key": ["id"]}}' AS
WITH wilsonsql_items AS (
  SELECT
    `id`,
    `positive` AS `raw_up`,
    `negative` AS `raw_down`
  FROM `comments`
), wilsonsql_counts AS (
  SELECT
    s.*,
    CASE
      WHEN CAST(`raw_up` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308
        THEN LEAST(CAST(`raw_up` AS DOUBLE), 1e100)
      ELSE 0e0
    END AS `up`,
    CASE
      WHEN CAST(`raw_down` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308
        THEN LEAST(CAST(`raw_down` AS DOUBLE), 1e100)
      ELSE 0e0
    END AS `down`
  FROM wilsonsql_items AS s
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
