-- Does the work of: wilsonsql create best --table comments --votes votes --item comment_id --up-when 'value > 0' --down-when 'value < 0' --at cast_at --key id --half-life 7d
-- wilsonsql {"format": 2, "ranking": "best", "migration": 1, "options": {"name": "best", "table": "comments", "votes": "votes", "item": ["comment_id"], "up_when": "value > 0", "down_when": "value < 0", "at": "cast_at", "key": ["id"], "half_life": "7d"}}
--
-- Makes the view best, which scores the rows as it is read.
-- It is one transaction, and a brief one.
-- Run it so that it stops at the first error. After a failure, run it again.
--   sqlite3 -bail DATABASE < FILE

-- Do all of this, or none
SAVEPOINT wilsonsql;

-- Stop if something else has the name
SELECT JSON_EXTRACT('{}', SUBSTR(name, 1, 0)
  || 'The name best is taken by something other than this ranking (see --replace).')
FROM sqlite_master
WHERE name = 'best' COLLATE NOCASE AND NOT INSTR(sql, '"generated": "e63e87fd"')
  -- What a ranking leaves behind when its tables are dropped is not in the way.
  AND NOT (INSTR(sql, '"order": "') AND NOT EXISTS (
    SELECT 1 FROM sqlite_master
    WHERE name GLOB 'wilsonsql_best_378288_*' AND tbl_name NOT GLOB 'wilsonsql_*'
  ));

-- Drop what there is of best
DROP VIEW IF EXISTS `best`;

-- Create view best
CREATE VIEW `best` AS
/* wilsonsql {"format": 2, "ranking": "best", "generated": "e63e87fd",
    "options": {"name": "best", "table": "comments", "votes": "votes",
    "item": ["comment_id"], "up_when": "value > 0", "down_when": "value < 0",
    "at": "cast_at", "key": ["id"], "half_life": "7d"},
    "stored": {"view": "e262cf"}} */
WITH wilsonsql_items AS (
  SELECT
    `id`
  FROM `comments`
), wilsonsql_ages AS (
  SELECT
    `comment_id`,
    ((ROUND((JULIANDAY('now') - 2440587.5) * 864e5) / 1e3)
      - CASE
        WHEN TYPEOF(`cast_at`) IN ('integer', 'real') THEN CAST(`cast_at` AS REAL)
        WHEN (`cast_at`) GLOB '[0-9]*'
          THEN ROUND((JULIANDAY(`cast_at`) - 2440587.5) * 864e5) / 1e3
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
      WHEN CAST(`up_votes` AS REAL) BETWEEN 1e-100 AND 1.7976931348623157e308
        THEN MIN(CAST(`up_votes` AS REAL), 1e100)
      ELSE 0.0
    END AS `up`,
    CASE
      WHEN CAST(`down_votes` AS REAL) BETWEEN 1e-100 AND 1.7976931348623157e308
        THEN MIN(CAST(`down_votes` AS REAL), 1e100)
      ELSE 0.0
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
        / (1 + (1.9208 + 1.96 * SQRT(0.9604 + 1 / (1 / `up` + 1 / `down`))) / `up`)
      ELSE 1 / (1 + 3.8416 / `up`)
    END
    ELSE 0.0
  END AS `score`,
  0 - `down` AS `tiebreak`
FROM wilsonsql_counts
/* drizzle-kit stops at a view unless its last line has the words AS SELECT. */;

-- Try the view, as SQLite does not look at its query until it is read
SELECT * FROM `best` LIMIT 0;

-- Keep it
RELEASE wilsonsql;
