-- Run this so that it stops at the first error:
--   sqlite3 -bail DATABASE < FILE

-- Do all of this, or none
SAVEPOINT wilsonsql;

-- Drop view best
DROP VIEW IF EXISTS `best`;

-- Drop index wilsonsql_best_378288_order
DROP INDEX IF EXISTS `wilsonsql_best_378288_order`;

-- Drop index wilsonsql_best_378288_column
DROP INDEX IF EXISTS `wilsonsql_best_378288_column`;

-- Drop column rating
ALTER TABLE `comments` DROP COLUMN `rating`;

-- Create index wilsonsql_best_378288_order
CREATE INDEX `wilsonsql_best_378288_order` /* wilsonsql {"format": 1, "tag": "", "options": {"name": "best", "table": "comments", "up": "positive", "down": "negative", "key": ["id"], "column": "rating"}} */ ON `comments` (
  CASE WHEN `positive` BETWEEN 1 AND 9223372036854775807 AND `negative` BETWEEN 1 AND 9223372036854775807 THEN 1 / (1 + CAST(`negative` AS REAL) / CAST(`positive` AS REAL)) / (1 + (1.9207999999999998e0 + 1.96e0 * SQRT(0.9603999999999999e0 + 1 / (1 / CAST(`positive` AS REAL) + 1 / CAST(`negative` AS REAL)))) / CAST(`positive` AS REAL)) WHEN CAST(`positive` AS REAL) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN CASE WHEN CAST(`negative` AS REAL) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN 1 / (1 + MIN(CAST(`negative` AS REAL), 1e100) / MIN(CAST(`positive` AS REAL), 1e100)) / (1 + (1.9207999999999998e0 + 1.96e0 * SQRT(0.9603999999999999e0 + 1 / (1 / MIN(CAST(`positive` AS REAL), 1e100) + 1 / MIN(CAST(`negative` AS REAL), 1e100)))) / MIN(CAST(`positive` AS REAL), 1e100)) ELSE 1 / (1 + 3.8415999999999997e0 / MIN(CAST(`positive` AS REAL), 1e100)) END ELSE 0e0 END,
  0 - CASE WHEN CAST(`negative` AS REAL) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN MIN(CAST(`negative` AS REAL), 1e100) ELSE 0e0 END,
  `id`
);

-- Create column rating
ALTER TABLE `comments` ADD COLUMN `rating` REAL /* wilsonsql {"format": 1, "tag": "", "options": {"name": "best", "table": "comments", "up": "positive", "down": "negative", "key": ["id"], "column": "rating"}} */ AS (CASE WHEN `positive` BETWEEN 1 AND 9223372036854775807 AND `negative` BETWEEN 1 AND 9223372036854775807 THEN 1 / (1 + CAST(`negative` AS REAL) / CAST(`positive` AS REAL)) / (1 + (1.9207999999999998e0 + 1.96e0 * SQRT(0.9603999999999999e0 + 1 / (1 / CAST(`positive` AS REAL) + 1 / CAST(`negative` AS REAL)))) / CAST(`positive` AS REAL)) WHEN CAST(`positive` AS REAL) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN CASE WHEN CAST(`negative` AS REAL) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN 1 / (1 + MIN(CAST(`negative` AS REAL), 1e100) / MIN(CAST(`positive` AS REAL), 1e100)) / (1 + (1.9207999999999998e0 + 1.96e0 * SQRT(0.9603999999999999e0 + 1 / (1 / MIN(CAST(`positive` AS REAL), 1e100) + 1 / MIN(CAST(`negative` AS REAL), 1e100)))) / MIN(CAST(`positive` AS REAL), 1e100)) ELSE 1 / (1 + 3.8415999999999997e0 / MIN(CAST(`positive` AS REAL), 1e100)) END ELSE 0e0 END) VIRTUAL;

-- Create index wilsonsql_best_378288_column
CREATE INDEX `wilsonsql_best_378288_column` /* wilsonsql {"format": 1, "tag": "", "options": {"name": "best", "table": "comments", "up": "positive", "down": "negative", "key": ["id"], "column": "rating"}} */ ON `comments` (
  `rating`,
  0 - CASE WHEN CAST(`negative` AS REAL) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN MIN(CAST(`negative` AS REAL), 1e100) ELSE 0e0 END,
  `id`
);

-- Create view best
CREATE VIEW `best` /* wilsonsql {"format": 1, "tag": "", "options": {"name": "best", "table": "comments", "up": "positive", "down": "negative", "key": ["id"], "column": "rating"}} */ AS
SELECT
  `id` AS `id`,
  CASE WHEN CAST(`positive` AS REAL) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN MIN(CAST(`positive` AS REAL), 1e100) ELSE 0e0 END AS `up`,
  CASE WHEN CAST(`negative` AS REAL) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN MIN(CAST(`negative` AS REAL), 1e100) ELSE 0e0 END AS `down`,
  CASE WHEN `positive` BETWEEN 1 AND 9223372036854775807 AND `negative` BETWEEN 1 AND 9223372036854775807 THEN 1 / (1 + CAST(`negative` AS REAL) / CAST(`positive` AS REAL)) / (1 + (1.9207999999999998e0 + 1.96e0 * SQRT(0.9603999999999999e0 + 1 / (1 / CAST(`positive` AS REAL) + 1 / CAST(`negative` AS REAL)))) / CAST(`positive` AS REAL)) WHEN CAST(`positive` AS REAL) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN CASE WHEN CAST(`negative` AS REAL) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN 1 / (1 + MIN(CAST(`negative` AS REAL), 1e100) / MIN(CAST(`positive` AS REAL), 1e100)) / (1 + (1.9207999999999998e0 + 1.96e0 * SQRT(0.9603999999999999e0 + 1 / (1 / MIN(CAST(`positive` AS REAL), 1e100) + 1 / MIN(CAST(`negative` AS REAL), 1e100)))) / MIN(CAST(`positive` AS REAL), 1e100)) ELSE 1 / (1 + 3.8415999999999997e0 / MIN(CAST(`positive` AS REAL), 1e100)) END ELSE 0e0 END AS `score`,
  0 - CASE WHEN CAST(`negative` AS REAL) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN MIN(CAST(`negative` AS REAL), 1e100) ELSE 0e0 END AS `tiebreak`
FROM `comments`;

-- Try the view
SELECT * FROM `best` LIMIT 0;

-- Keep it
RELEASE wilsonsql;
