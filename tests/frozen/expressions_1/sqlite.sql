-- Run this so that it stops at the first error:
--   sqlite3 -bail DATABASE < FILE

-- Do all of this, or none
SAVEPOINT wilsonsql;

-- Check the name
SELECT JSON_EXTRACT('{}', 'The name r is taken by something other than this ranking (see --replace).' || SUBSTR(name, 1, 0)) FROM sqlite_master WHERE name = 'r' COLLATE NOCASE AND NOT INSTR(sql, 'wilsonsql {"format": 1, "tag": "", "options": {"name": "r", "table": "t", "up": "a", "down": "0", "key": ["id"], "where": "a << 1 > 2"}}');
SELECT JSON_EXTRACT('{}', 'r has a --column. Give --db to remove it.' || SUBSTR(name, 1, 0)) FROM sqlite_master WHERE name = 'wilsonsql_r_bfa0ea_column';

-- Drop what there is of r
DROP VIEW IF EXISTS `r`;
DROP TRIGGER IF EXISTS wilsonsql_r_bfa0ea_item_insert;
DROP TRIGGER IF EXISTS wilsonsql_r_bfa0ea_item_update;
DROP TRIGGER IF EXISTS wilsonsql_r_bfa0ea_item_delete;
DROP TRIGGER IF EXISTS wilsonsql_r_bfa0ea_vote_insert;
DROP TRIGGER IF EXISTS wilsonsql_r_bfa0ea_vote_update;
DROP TRIGGER IF EXISTS wilsonsql_r_bfa0ea_vote_delete;
DROP TRIGGER IF EXISTS wilsonsql_r_bfa0ea_before_insert;
DROP TRIGGER IF EXISTS wilsonsql_r_bfa0ea_before_update;
DROP INDEX IF EXISTS wilsonsql_r_bfa0ea_order;
DROP INDEX IF EXISTS wilsonsql_r_bfa0ea_column;
DROP TABLE IF EXISTS wilsonsql_r_bfa0ea_rivals;
DROP TABLE IF EXISTS wilsonsql_r_bfa0ea_tally;

-- Create index wilsonsql_r_bfa0ea_order
CREATE INDEX `wilsonsql_r_bfa0ea_order` /* wilsonsql {"format": 1, "tag": "", "options": {"name": "r", "table": "t", "up": "a", "down": "0", "key": ["id"], "where": "a << 1 > 2"}} */ ON `t` (
  CASE WHEN `a` BETWEEN 1 AND 9223372036854775807 AND 0 BETWEEN 1 AND 9223372036854775807 THEN 1 / (1 + CAST(0 AS REAL) / CAST(`a` AS REAL)) / (1 + (1.9207999999999998e0 + 1.96e0 * SQRT(0.9603999999999999e0 + 1 / (1 / CAST(`a` AS REAL) + 1 / CAST(0 AS REAL)))) / CAST(`a` AS REAL)) WHEN CAST(`a` AS REAL) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN CASE WHEN CAST(0 AS REAL) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN 1 / (1 + MIN(CAST(0 AS REAL), 1e100) / MIN(CAST(`a` AS REAL), 1e100)) / (1 + (1.9207999999999998e0 + 1.96e0 * SQRT(0.9603999999999999e0 + 1 / (1 / MIN(CAST(`a` AS REAL), 1e100) + 1 / MIN(CAST(0 AS REAL), 1e100)))) / MIN(CAST(`a` AS REAL), 1e100)) ELSE 1 / (1 + 3.8415999999999997e0 / MIN(CAST(`a` AS REAL), 1e100)) END ELSE 0e0 END,
  0 - CASE WHEN CAST(0 AS REAL) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN MIN(CAST(0 AS REAL), 1e100) ELSE 0e0 END,
  `id`
)
WHERE (`a` << 1 > 2);

-- Create view r
CREATE VIEW `r` /* wilsonsql {"format": 1, "tag": "", "options": {"name": "r", "table": "t", "up": "a", "down": "0", "key": ["id"], "where": "a << 1 > 2"}} */ AS
SELECT
  `id` AS `id`,
  CASE WHEN CAST(`a` AS REAL) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN MIN(CAST(`a` AS REAL), 1e100) ELSE 0e0 END AS `up`,
  CASE WHEN CAST(0 AS REAL) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN MIN(CAST(0 AS REAL), 1e100) ELSE 0e0 END AS `down`,
  CASE WHEN `a` BETWEEN 1 AND 9223372036854775807 AND 0 BETWEEN 1 AND 9223372036854775807 THEN 1 / (1 + CAST(0 AS REAL) / CAST(`a` AS REAL)) / (1 + (1.9207999999999998e0 + 1.96e0 * SQRT(0.9603999999999999e0 + 1 / (1 / CAST(`a` AS REAL) + 1 / CAST(0 AS REAL)))) / CAST(`a` AS REAL)) WHEN CAST(`a` AS REAL) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN CASE WHEN CAST(0 AS REAL) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN 1 / (1 + MIN(CAST(0 AS REAL), 1e100) / MIN(CAST(`a` AS REAL), 1e100)) / (1 + (1.9207999999999998e0 + 1.96e0 * SQRT(0.9603999999999999e0 + 1 / (1 / MIN(CAST(`a` AS REAL), 1e100) + 1 / MIN(CAST(0 AS REAL), 1e100)))) / MIN(CAST(`a` AS REAL), 1e100)) ELSE 1 / (1 + 3.8415999999999997e0 / MIN(CAST(`a` AS REAL), 1e100)) END ELSE 0e0 END AS `score`,
  0 - CASE WHEN CAST(0 AS REAL) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN MIN(CAST(0 AS REAL), 1e100) ELSE 0e0 END AS `tiebreak`
FROM `t`
WHERE (`a` << 1 > 2);

-- Try the view
SELECT * FROM `r` LIMIT 0;

-- Keep it
RELEASE wilsonsql;
