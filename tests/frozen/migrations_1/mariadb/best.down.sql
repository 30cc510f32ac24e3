-- Run this so that it stops at the first error:
--   mariadb --default-character-set=utf8mb4 DATABASE < FILE

-- Wait for no lock longer than a second
SET @wilsonsql_sql_mode = @@sql_mode,
  @wilsonsql_lock_wait_timeout = @@lock_wait_timeout,
  @wilsonsql_innodb_lock_wait_timeout = @@innodb_lock_wait_timeout;
SET sql_mode = 'NO_ENGINE_SUBSTITUTION',
  lock_wait_timeout = 1,
  innodb_lock_wait_timeout = 1;

-- Drop view best
DROP VIEW IF EXISTS `best`;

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

-- Restore the session
SET sql_mode = @wilsonsql_sql_mode,
  lock_wait_timeout = @wilsonsql_lock_wait_timeout,
  innodb_lock_wait_timeout = @wilsonsql_innodb_lock_wait_timeout;
