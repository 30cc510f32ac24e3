-- Does the work of: wilsonsql create best --table comments --up positive --down negative --z 3 --key id --column rating
-- wilsonsql {"ranking": "best", "format": 1, "migration": 2, "declared": false, "options": {"name": "best", "table": "comments", "up": "positive", "down": "negative", "z": 3, "key": ["id"], "column": "rating"}}
-- Run this so that it stops at the first error:
--   mysql --default-character-set=utf8mb4 DATABASE < FILE

-- Wait for no lock longer than a second
SET @wilsonsql_sql_mode = @@sql_mode,
  @wilsonsql_lock_wait_timeout = @@lock_wait_timeout,
  @wilsonsql_innodb_lock_wait_timeout = @@innodb_lock_wait_timeout;
SET sql_mode = 'NO_ENGINE_SUBSTITUTION',
  lock_wait_timeout = 1,
  innodb_lock_wait_timeout = 1;

-- Create 2 virtual columns of comments
SET @wilsonsql = IF(NOT EXISTS (SELECT 1 FROM information_schema.columns
  WHERE table_schema = DATABASE() AND table_name = 'comments' AND column_name = 'wilsonsql_best_378288_a02a19_score'),
'ALTER TABLE `comments`
  ADD COLUMN `wilsonsql_best_378288_a02a19_score` DOUBLE AS (CASE WHEN `positive` BETWEEN 1 AND 9223372036854775807 AND `negative` BETWEEN 1 AND 9223372036854775807 THEN 1 / (1 + CAST(`negative` AS DOUBLE) / CAST(`positive` AS DOUBLE)) / (1 + (4.5e0 + 3e0 * SQRT(2.25e0 + 1 / (1 / CAST(`positive` AS DOUBLE) + 1 / CAST(`negative` AS DOUBLE)))) / CAST(`positive` AS DOUBLE)) WHEN CAST(`positive` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN CASE WHEN CAST(`negative` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN 1 / (1 + LEAST(CAST(`negative` AS DOUBLE), 1e100) / LEAST(CAST(`positive` AS DOUBLE), 1e100)) / (1 + (4.5e0 + 3e0 * SQRT(2.25e0 + 1 / (1 / LEAST(CAST(`positive` AS DOUBLE), 1e100) + 1 / LEAST(CAST(`negative` AS DOUBLE), 1e100)))) / LEAST(CAST(`positive` AS DOUBLE), 1e100)) ELSE 1 / (1 + 9e0 / LEAST(CAST(`positive` AS DOUBLE), 1e100)) END ELSE 0e0 END) VIRTUAL INVISIBLE COMMENT ''wilsonsql_best_378288_a02a19_score of comments'',
  ADD COLUMN `wilsonsql_best_378288_a02a19_tiebreak` DOUBLE AS (0 - CASE WHEN CAST(`negative` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(`negative` AS DOUBLE), 1e100) ELSE 0e0 END) VIRTUAL INVISIBLE COMMENT ''wilsonsql_best_378288_a02a19_score of comments'',
  LOCK=NONE', 'DO 0');
PREPARE wilsonsql FROM @wilsonsql;
EXECUTE wilsonsql;

-- Create index wilsonsql_best_378288_a02a19_order
SET @wilsonsql = IF(NOT EXISTS (SELECT 1 FROM information_schema.statistics
  WHERE table_schema = DATABASE() AND table_name = 'comments' AND index_name = 'wilsonsql_best_378288_a02a19_order'),
'ALTER TABLE `comments`
  ADD INDEX `wilsonsql_best_378288_a02a19_order` (`wilsonsql_best_378288_a02a19_score`, `wilsonsql_best_378288_a02a19_tiebreak`, `id`) COMMENT ''wilsonsql {"format": 1, "tag": "a02a19", "options": {"name": "best", "table": "comments", "up": "positive", "down": "negative", "z": 3, "key": ["id"], "column": "rating"}}'',
  LOCK=NONE', 'DO 0');
PREPARE wilsonsql FROM @wilsonsql;
EXECUTE wilsonsql;

-- Create view best
CREATE OR REPLACE SQL SECURITY INVOKER VIEW `best` AS
SELECT
  `id` AS `id`,
  CASE WHEN CAST(`positive` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(`positive` AS DOUBLE), 1e100) ELSE 0e0 END AS `up`,
  CASE WHEN CAST(`negative` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(`negative` AS DOUBLE), 1e100) ELSE 0e0 END AS `down`,
  `wilsonsql_best_378288_a02a19_score` AS `score`,
  `wilsonsql_best_378288_a02a19_tiebreak` AS `tiebreak`
FROM `comments`
WHERE 'wilsonsql {"format": 1, "tag": "a02a19", "options": {"name": "best", "table": "comments", "up": "positive", "down": "negative", "z": 3, "key": ["id"], "column": "rating"}}' <> '';

-- Drop index wilsonsql_best_378288_86bcdc_order
SET @wilsonsql = (SELECT COALESCE(CONCAT('ALTER TABLE `comments` ', GROUP_CONCAT(CONCAT('ADD INDEX ', IF(LOCATE('_ibfk_', constraint_name), '', CONCAT('`', REPLACE(constraint_name, '`', '``'), '`')), ' (', k.columns_, ')')), ', LOCK=NONE'), 'DO 0')
  FROM (SELECT constraint_name, GROUP_CONCAT(CONCAT('`', REPLACE(column_name, '`', '``'), '`') ORDER BY ordinal_position) AS columns_
  FROM information_schema.key_column_usage
  WHERE table_schema = DATABASE() AND table_name = 'comments'
  AND referenced_table_name IS NOT NULL GROUP BY constraint_name) AS k
  WHERE NOT EXISTS (SELECT 1 FROM (SELECT GROUP_CONCAT(CONCAT('`', REPLACE(column_name, '`', '``'), '`') ORDER BY seq_in_index) AS columns_
  FROM information_schema.statistics
  WHERE table_schema = DATABASE() AND table_name = 'comments'
  AND index_name <> 'wilsonsql_best_378288_86bcdc_order' GROUP BY index_name) AS i
  WHERE LOCATE(LOWER(k.columns_), LOWER(i.columns_)) = 1));
PREPARE wilsonsql FROM @wilsonsql;
EXECUTE wilsonsql;
SET @wilsonsql = IF(EXISTS (SELECT 1 FROM information_schema.statistics
  WHERE table_schema = DATABASE() AND table_name = 'comments' AND index_name = 'wilsonsql_best_378288_86bcdc_order'),
'ALTER TABLE `comments`
  DROP INDEX `wilsonsql_best_378288_86bcdc_order`,
  LOCK=NONE', 'DO 0');
PREPARE wilsonsql FROM @wilsonsql;
EXECUTE wilsonsql;

-- Drop index wilsonsql_best_378288_86bcdc_column
SET @wilsonsql = (SELECT COALESCE(CONCAT('ALTER TABLE `comments` ', GROUP_CONCAT(CONCAT('ADD INDEX ', IF(LOCATE('_ibfk_', constraint_name), '', CONCAT('`', REPLACE(constraint_name, '`', '``'), '`')), ' (', k.columns_, ')')), ', LOCK=NONE'), 'DO 0')
  FROM (SELECT constraint_name, GROUP_CONCAT(CONCAT('`', REPLACE(column_name, '`', '``'), '`') ORDER BY ordinal_position) AS columns_
  FROM information_schema.key_column_usage
  WHERE table_schema = DATABASE() AND table_name = 'comments'
  AND referenced_table_name IS NOT NULL GROUP BY constraint_name) AS k
  WHERE NOT EXISTS (SELECT 1 FROM (SELECT GROUP_CONCAT(CONCAT('`', REPLACE(column_name, '`', '``'), '`') ORDER BY seq_in_index) AS columns_
  FROM information_schema.statistics
  WHERE table_schema = DATABASE() AND table_name = 'comments'
  AND index_name <> 'wilsonsql_best_378288_86bcdc_column' GROUP BY index_name) AS i
  WHERE LOCATE(LOWER(k.columns_), LOWER(i.columns_)) = 1));
PREPARE wilsonsql FROM @wilsonsql;
EXECUTE wilsonsql;
SET @wilsonsql = IF(EXISTS (SELECT 1 FROM information_schema.statistics
  WHERE table_schema = DATABASE() AND table_name = 'comments' AND index_name = 'wilsonsql_best_378288_86bcdc_column'),
'ALTER TABLE `comments`
  DROP INDEX `wilsonsql_best_378288_86bcdc_column`,
  LOCK=NONE', 'DO 0');
PREPARE wilsonsql FROM @wilsonsql;
EXECUTE wilsonsql;

-- Drop 3 virtual columns of comments
SET @wilsonsql = IF(EXISTS (SELECT 1 FROM information_schema.columns
  WHERE table_schema = DATABASE() AND table_name = 'comments' AND column_name = 'wilsonsql_best_378288_86bcdc_score'),
'ALTER TABLE `comments`
  DROP COLUMN `rating`,
  DROP COLUMN `wilsonsql_best_378288_86bcdc_tiebreak`,
  DROP COLUMN `wilsonsql_best_378288_86bcdc_score`,
  LOCK=NONE', 'DO 0');
PREPARE wilsonsql FROM @wilsonsql;
EXECUTE wilsonsql;

-- Create column rating
SET @wilsonsql = IF(NOT EXISTS (SELECT 1 FROM information_schema.columns
  WHERE table_schema = DATABASE() AND table_name = 'comments' AND column_name = 'rating'),
'ALTER TABLE `comments`
  ADD COLUMN `rating` DOUBLE AS (`wilsonsql_best_378288_a02a19_score`) VIRTUAL COMMENT ''wilsonsql_best_378288_a02a19_score of comments'',
  LOCK=NONE', 'DO 0');
PREPARE wilsonsql FROM @wilsonsql;
EXECUTE wilsonsql;

-- Create index wilsonsql_best_378288_a02a19_column
SET @wilsonsql = IF(NOT EXISTS (SELECT 1 FROM information_schema.statistics
  WHERE table_schema = DATABASE() AND table_name = 'comments' AND index_name = 'wilsonsql_best_378288_a02a19_column'),
'ALTER TABLE `comments`
  ADD INDEX `wilsonsql_best_378288_a02a19_column` (`rating`) COMMENT ''wilsonsql {"format": 1, "tag": "a02a19", "options": {"name": "best", "table": "comments", "up": "positive", "down": "negative", "z": 3, "key": ["id"], "column": "rating"}}'',
  LOCK=NONE', 'DO 0');
PREPARE wilsonsql FROM @wilsonsql;
EXECUTE wilsonsql;

-- Restore the session
SET sql_mode = @wilsonsql_sql_mode,
  lock_wait_timeout = @wilsonsql_lock_wait_timeout,
  innodb_lock_wait_timeout = @wilsonsql_innodb_lock_wait_timeout;
