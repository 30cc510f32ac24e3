-- Does the work of: wilsonsql create best --table comments --up positive --down negative --key id --within post_id --where 'deleted = 0' --first 'rank_hint = 3'
-- wilsonsql {"format": 2, "ranking": "best", "migration": 1, "options": {"name": "best", "table": "comments", "up": "positive", "down": "negative", "key": ["id"], "within": ["post_id"], "where": "deleted = 0", "first": "rank_hint = 3"}}
--
-- Makes the view best, and an index on comments that serves its order.
-- It is one transaction, so other writers wait until it is done.
-- From then on each client that writes computes scores, with SQLite's math functions.
-- Run it so that it stops at the first error. After a failure, run it again.
--   sqlite3 -bail DATABASE < FILE

-- Do all of this, or none
SAVEPOINT wilsonsql;

-- Stop if something else has the name
SELECT JSON_EXTRACT('{}', SUBSTR(name, 1, 0)
  || 'The name best is taken by something other than this ranking (see --replace).')
FROM sqlite_master
WHERE name = 'best' COLLATE NOCASE AND NOT INSTR(sql, '"generated": "f0c2d344"')
  -- What a ranking leaves behind when its tables are dropped is not in the way.
  AND NOT (INSTR(sql, '"order": "') AND NOT EXISTS (
    SELECT 1 FROM sqlite_master
    WHERE name GLOB 'wilsonsql_best_378288_*' AND tbl_name NOT GLOB 'wilsonsql_*'
  ));

-- Drop what there is of best
DROP INDEX IF EXISTS wilsonsql_best_378288_order;
DROP VIEW IF EXISTS `best`;

-- Create index wilsonsql_best_378288_order
CREATE INDEX wilsonsql_best_378288_order ON `comments` (
  /* wilsonsql {"format": 2, "options": {"name": "best", "table": "comments",
    "up": "positive", "down": "negative", "key": ["id"], "within": ["post_id"],
    "where": "deleted = 0", "first": "rank_hint = 3"}} */
  `post_id`,
  CASE WHEN `rank_hint` = 3 THEN TRUE ELSE FALSE END,
  CASE
    WHEN CAST(`positive` AS REAL) BETWEEN 1e-100 AND 1.7976931348623157e308
      THEN CASE
        WHEN CAST(`negative` AS REAL) BETWEEN 1e-100 AND 1.7976931348623157e308
          THEN 1 / (1 + MIN(CAST(`negative` AS REAL), 1e100) / MIN(CAST(`positive` AS REAL), 1e100))
            / (1 + (1.9208 + 1.96
              * SQRT(0.9604 + 1
                / (1 / MIN(CAST(`positive` AS REAL), 1e100)
                  + 1 / MIN(CAST(`negative` AS REAL), 1e100))))
              / MIN(CAST(`positive` AS REAL), 1e100))
        ELSE 1 / (1 + 3.8416 / MIN(CAST(`positive` AS REAL), 1e100))
      END
    ELSE 0.0
  END,
  0 - CASE
    WHEN CAST(`negative` AS REAL) BETWEEN 1e-100 AND 1.7976931348623157e308
      THEN MIN(CAST(`negative` AS REAL), 1e100)
    ELSE 0.0
  END,
  `id`
) WHERE `deleted` = 0;

-- Create view best
CREATE VIEW `best` AS
/* wilsonsql {"format": 2, "ranking": "best", "generated": "f0c2d344", "tag": "953bed",
    "options": {"name": "best", "table": "comments", "up": "positive",
    "down": "negative", "key": ["id"], "within": ["post_id"],
    "where": "deleted = 0", "first": "rank_hint = 3"}, "stored": {"order": "9ad879",
    "view": "2b2ffb"}} */
SELECT
  `id` AS `id`,
  `post_id` AS `post_id`,
  CASE
    WHEN CAST(`positive` AS REAL) BETWEEN 1e-100 AND 1.7976931348623157e308
      THEN MIN(CAST(`positive` AS REAL), 1e100)
    ELSE 0.0
  END AS `up`,
  CASE
    WHEN CAST(`negative` AS REAL) BETWEEN 1e-100 AND 1.7976931348623157e308
      THEN MIN(CAST(`negative` AS REAL), 1e100)
    ELSE 0.0
  END AS `down`,
  CASE
    WHEN CAST(`positive` AS REAL) BETWEEN 1e-100 AND 1.7976931348623157e308
      THEN CASE
        WHEN CAST(`negative` AS REAL) BETWEEN 1e-100 AND 1.7976931348623157e308
          THEN 1 / (1 + MIN(CAST(`negative` AS REAL), 1e100) / MIN(CAST(`positive` AS REAL), 1e100))
            / (1 + (1.9208 + 1.96
              * SQRT(0.9604 + 1
                / (1 / MIN(CAST(`positive` AS REAL), 1e100)
                  + 1 / MIN(CAST(`negative` AS REAL), 1e100))))
              / MIN(CAST(`positive` AS REAL), 1e100))
        ELSE 1 / (1 + 3.8416 / MIN(CAST(`positive` AS REAL), 1e100))
      END
    ELSE 0.0
  END AS `score`,
  0 - CASE
    WHEN CAST(`negative` AS REAL) BETWEEN 1e-100 AND 1.7976931348623157e308
      THEN MIN(CAST(`negative` AS REAL), 1e100)
    ELSE 0.0
  END AS `tiebreak`,
  CASE WHEN `rank_hint` = 3 THEN TRUE ELSE FALSE END AS `pinned`
FROM `comments`
WHERE `deleted` = 0
/* drizzle-kit stops at a view unless its last line has the words AS SELECT. */;

-- Try the view, as SQLite does not look at its query until it is read
SELECT * FROM `best` LIMIT 0;

-- Keep it
RELEASE wilsonsql;
