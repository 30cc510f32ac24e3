-- Run this so that it stops at the first error:
--   mysql --default-character-set=utf8mb4 DATABASE < FILE

-- Wait for no lock longer than a second
SET @wilsonsql_sql_mode = @@sql_mode,
  @wilsonsql_lock_wait_timeout = @@lock_wait_timeout,
  @wilsonsql_innodb_lock_wait_timeout = @@innodb_lock_wait_timeout;
SET sql_mode = 'NO_ENGINE_SUBSTITUTION',
  lock_wait_timeout = 1,
  innodb_lock_wait_timeout = 1;

-- Create 4 virtual columns of comments
SET @wilsonsql = IF(NOT EXISTS (SELECT 1 FROM information_schema.columns
  WHERE table_schema = DATABASE() AND table_name = 'comments' AND column_name = 'wilsonsql_best_378288_f1b70c_score'),
'ALTER TABLE `comments`
  ADD COLUMN `wilsonsql_best_378288_f1b70c_score` DOUBLE AS (CASE WHEN `positive` BETWEEN 1 AND 9223372036854775807 AND `negative` BETWEEN 1 AND 9223372036854775807 THEN 1 / (1 + CAST(`negative` AS DOUBLE) / CAST(`positive` AS DOUBLE)) / (1 + (1.9207999999999998e0 + 1.96e0 * SQRT(0.9603999999999999e0 + 1 / (1 / CAST(`positive` AS DOUBLE) + 1 / CAST(`negative` AS DOUBLE)))) / CAST(`positive` AS DOUBLE)) WHEN CAST(`positive` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN CASE WHEN CAST(`negative` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN 1 / (1 + LEAST(CAST(`negative` AS DOUBLE), 1e100) / LEAST(CAST(`positive` AS DOUBLE), 1e100)) / (1 + (1.9207999999999998e0 + 1.96e0 * SQRT(0.9603999999999999e0 + 1 / (1 / LEAST(CAST(`positive` AS DOUBLE), 1e100) + 1 / LEAST(CAST(`negative` AS DOUBLE), 1e100)))) / LEAST(CAST(`positive` AS DOUBLE), 1e100)) ELSE 1 / (1 + 3.8415999999999997e0 / LEAST(CAST(`positive` AS DOUBLE), 1e100)) END ELSE 0e0 END) VIRTUAL INVISIBLE COMMENT ''wilsonsql_best_378288_f1b70c_score of comments'',
  ADD COLUMN `wilsonsql_best_378288_f1b70c_tiebreak` DOUBLE AS (0 - CASE WHEN CAST(`negative` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(`negative` AS DOUBLE), 1e100) ELSE 0e0 END) VIRTUAL INVISIBLE COMMENT ''wilsonsql_best_378288_f1b70c_score of comments'',
  ADD COLUMN `wilsonsql_best_378288_f1b70c_pinned` BOOLEAN AS (CASE WHEN `rank_hint` = 3 THEN TRUE ELSE FALSE END) VIRTUAL INVISIBLE COMMENT ''wilsonsql_best_378288_f1b70c_score of comments'',
  ADD COLUMN `wilsonsql_best_378288_f1b70c_listed` BOOLEAN AS (CASE WHEN `deleted` = 0 THEN TRUE ELSE FALSE END) VIRTUAL INVISIBLE COMMENT ''wilsonsql_best_378288_f1b70c_score of comments'',
  LOCK=NONE', 'DO 0');
PREPARE wilsonsql FROM @wilsonsql;
EXECUTE wilsonsql;

-- Create index wilsonsql_best_378288_f1b70c_order
SET @wilsonsql = (SELECT COALESCE(CONCAT('ALTER TABLE `comments` ', GROUP_CONCAT(CONCAT('RENAME INDEX ', CONCAT('`', REPLACE(index_name, '`', '``'), '`'), ' TO ', CONCAT('`', REPLACE(index_name, '`', '``'), '`'))), ', LOCK=NONE'), 'DO 0')
  FROM information_schema.statistics
  WHERE table_schema = DATABASE() AND table_name = 'comments' AND non_unique AND seq_in_index = 1
  AND column_name = 'post_id' AND LOCATE('wilsonsql_', index_name) <> 1);
PREPARE wilsonsql FROM @wilsonsql;
EXECUTE wilsonsql;
SET @wilsonsql = IF(NOT EXISTS (SELECT 1 FROM information_schema.statistics
  WHERE table_schema = DATABASE() AND table_name = 'comments' AND index_name = 'wilsonsql_best_378288_f1b70c_order'),
'ALTER TABLE `comments`
  ADD INDEX `wilsonsql_best_378288_f1b70c_order` (`wilsonsql_best_378288_f1b70c_listed`, `post_id`, `wilsonsql_best_378288_f1b70c_pinned`, `wilsonsql_best_378288_f1b70c_score`, `wilsonsql_best_378288_f1b70c_tiebreak`, `id`) COMMENT ''wilsonsql {"format": 1, "tag": "f1b70c", "options": {"name": "best", "table": "comments", "up": "positive", "down": "negative", "key": ["id"], "within": ["post_id"], "where": "deleted = 0", "first": "rank_hint = 3", "columns": ["body"]}}'',
  LOCK=NONE', 'DO 0');
PREPARE wilsonsql FROM @wilsonsql;
EXECUTE wilsonsql;

-- Create view best
CREATE OR REPLACE SQL SECURITY INVOKER VIEW `best` AS
SELECT
  `id` AS `id`,
  `post_id` AS `post_id`,
  CASE WHEN CAST(`positive` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(`positive` AS DOUBLE), 1e100) ELSE 0e0 END AS `up`,
  CASE WHEN CAST(`negative` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(`negative` AS DOUBLE), 1e100) ELSE 0e0 END AS `down`,
  `wilsonsql_best_378288_f1b70c_score` AS `score`,
  `wilsonsql_best_378288_f1b70c_tiebreak` AS `tiebreak`,
  `wilsonsql_best_378288_f1b70c_pinned` AS `pinned`,
  `body` AS `body`
FROM `comments`
WHERE `wilsonsql_best_378288_f1b70c_listed` = 1 AND 'wilsonsql {"format": 1, "tag": "f1b70c", "options": {"name": "best", "table": "comments", "up": "positive", "down": "negative", "key": ["id"], "within": ["post_id"], "where": "deleted = 0", "first": "rank_hint = 3", "columns": ["body"]}}' <> '';

-- Restore the session
SET sql_mode = @wilsonsql_sql_mode,
  lock_wait_timeout = @wilsonsql_lock_wait_timeout,
  innodb_lock_wait_timeout = @wilsonsql_innodb_lock_wait_timeout;

-- Run this so that it stops at the first error:
--   mysql --default-character-set=utf8mb4 DATABASE < FILE

-- Wait for no lock longer than a second
SET @wilsonsql_sql_mode = @@sql_mode,
  @wilsonsql_lock_wait_timeout = @@lock_wait_timeout,
  @wilsonsql_innodb_lock_wait_timeout = @@innodb_lock_wait_timeout;
SET sql_mode = 'NO_ENGINE_SUBSTITUTION',
  lock_wait_timeout = 1,
  innodb_lock_wait_timeout = 1;

-- Create table wilsonsql_plain_20d68c_55656d_tally
CREATE TABLE IF NOT EXISTS `wilsonsql_plain_20d68c_55656d_tally` (PRIMARY KEY (_key0))
ENGINE=InnoDB ROW_FORMAT=DYNAMIC AS
SELECT `id` AS _key0, TRUE AS _listed
FROM `comments` WHERE FALSE
UNION ALL SELECT `comment_id`, NULL FROM `votes` WHERE FALSE;
SET @wilsonsql_room = (SELECT (CAST(LEAST(@@innodb_page_size, 16384) * 3 DIV 64 - 38 AS SIGNED) - SUM(character_maximum_length))
  DIV COUNT(character_maximum_length) FROM information_schema.columns
  WHERE table_schema = DATABASE() AND table_name = 'wilsonsql_plain_20d68c_55656d_tally' AND column_name IN ('_key0'));
SET @wilsonsql = (SELECT COALESCE(CONCAT('ALTER TABLE `wilsonsql_plain_20d68c_55656d_tally` ', GROUP_CONCAT('MODIFY ', column_name, ' ', CASE
  WHEN data_type IN ('tinyint', 'smallint', 'mediumint', 'int')
    THEN IF(LOCATE('unsigned', column_type), 'BIGINT UNSIGNED', 'BIGINT')
  WHEN data_type = 'decimal' AND numeric_precision < 20 + numeric_scale
    THEN CONCAT('DECIMAL(', 20 + numeric_scale, ', ', numeric_scale, ')')
  WHEN data_type IN ('char', 'varchar', 'varbinary', 'enum', 'set')
    THEN CONCAT('VARCHAR(', character_maximum_length
      + GREATEST(0, LEAST(@wilsonsql_room, 255 - CAST(character_maximum_length AS SIGNED))),
      ') COLLATE ', COALESCE(collation_name, '`binary`'))
  WHEN data_type IN ('datetime', 'timestamp') AND datetime_precision < 6
    THEN CONCAT(data_type, '(6)')
  END, IF(is_nullable = 'YES', ' NULL', ' NOT NULL'))), 'DO 0')
  FROM information_schema.columns
  WHERE table_schema = DATABASE() AND table_name = 'wilsonsql_plain_20d68c_55656d_tally' AND column_name IN ('_key0'));
PREPARE wilsonsql FROM @wilsonsql;
EXECUTE wilsonsql;
SET @wilsonsql = IF(NOT EXISTS (SELECT 1 FROM information_schema.columns
  WHERE table_schema = DATABASE() AND table_name = 'wilsonsql_plain_20d68c_55656d_tally' AND column_name = '_score'),
'ALTER TABLE `wilsonsql_plain_20d68c_55656d_tally`
  ADD _input0 BIGINT NOT NULL DEFAULT 0,
  ADD _input1 BIGINT NOT NULL DEFAULT 0,
  ADD _recounts BIGINT NOT NULL DEFAULT 0,
  ADD _edits BIGINT NOT NULL DEFAULT 0,
  ADD _score DOUBLE AS (CASE WHEN _input0 BETWEEN 1 AND 9223372036854775807 AND _input1 BETWEEN 1 AND 9223372036854775807 THEN 1 / (1 + CAST(_input1 AS DOUBLE) / CAST(_input0 AS DOUBLE)) / (1 + (1.9207999999999998e0 + 1.96e0 * SQRT(0.9603999999999999e0 + 1 / (1 / CAST(_input0 AS DOUBLE) + 1 / CAST(_input1 AS DOUBLE)))) / CAST(_input0 AS DOUBLE)) WHEN CAST(_input0 AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN CASE WHEN CAST(_input1 AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN 1 / (1 + LEAST(CAST(_input1 AS DOUBLE), 1e100) / LEAST(CAST(_input0 AS DOUBLE), 1e100)) / (1 + (1.9207999999999998e0 + 1.96e0 * SQRT(0.9603999999999999e0 + 1 / (1 / LEAST(CAST(_input0 AS DOUBLE), 1e100) + 1 / LEAST(CAST(_input1 AS DOUBLE), 1e100)))) / LEAST(CAST(_input0 AS DOUBLE), 1e100)) ELSE 1 / (1 + 3.8415999999999997e0 / LEAST(CAST(_input0 AS DOUBLE), 1e100)) END ELSE 0e0 END) STORED,
  ADD _up DOUBLE AS (CASE WHEN CAST(_input0 AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(_input0 AS DOUBLE), 1e100) ELSE 0e0 END) STORED,
  ADD _down DOUBLE AS (CASE WHEN CAST(_input1 AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(_input1 AS DOUBLE), 1e100) ELSE 0e0 END) STORED,
  ADD _tiebreak DOUBLE AS (0 - CASE WHEN CAST(_input1 AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(_input1 AS DOUBLE), 1e100) ELSE 0e0 END) STORED', 'DO 0');
PREPARE wilsonsql FROM @wilsonsql;
EXECUTE wilsonsql;

-- Create index wilsonsql_plain_20d68c_55656d_order
SET @wilsonsql = IF(NOT EXISTS (SELECT 1 FROM information_schema.statistics
  WHERE table_schema = DATABASE() AND table_name = 'wilsonsql_plain_20d68c_55656d_tally' AND index_name = 'wilsonsql_plain_20d68c_55656d_order'),
'ALTER TABLE `wilsonsql_plain_20d68c_55656d_tally`
  ADD INDEX `wilsonsql_plain_20d68c_55656d_order` (_listed, _score, _tiebreak, _key0) COMMENT ''wilsonsql {"format": 1, "tag": "55656d", "options": {"name": "plain", "table": "comments", "votes": "votes", "item": ["comment_id"], "up_when": "value > 0", "down_when": "value < 0", "key": ["id"]}}''', 'DO 0');
PREPARE wilsonsql FROM @wilsonsql;
EXECUTE wilsonsql;

-- Create trigger wilsonsql_plain_20d68c_55656d_item_insert
DELIMITER //
CREATE TRIGGER IF NOT EXISTS `wilsonsql_plain_20d68c_55656d_item_insert` AFTER INSERT ON `comments` FOR EACH ROW
BEGIN
  IF NEW.`id` IS NOT NULL THEN
    INSERT INTO `wilsonsql_plain_20d68c_55656d_tally` (_key0, _listed, _edits)
    VALUES (NEW.`id`, TRUE, 1)
    ON DUPLICATE KEY UPDATE _listed = VALUES(_listed), _edits = _edits + 1;
  END IF;
END//
DELIMITER ;

-- Create trigger wilsonsql_plain_20d68c_55656d_item_update
DELIMITER //
CREATE TRIGGER IF NOT EXISTS `wilsonsql_plain_20d68c_55656d_item_update` AFTER UPDATE ON `comments` FOR EACH ROW
BEGIN
  IF NOT (OLD.`id` <=> NEW.`id` AND CAST(OLD.`id` AS BINARY) <=> CAST(NEW.`id` AS BINARY)) THEN
    IF NOT (OLD.`id` <=> NEW.`id` AND CAST(OLD.`id` AS BINARY) <=> CAST(NEW.`id` AS BINARY)) THEN
      IF OLD.`id` IS NOT NULL THEN
        INSERT INTO `wilsonsql_plain_20d68c_55656d_tally` (_key0, _listed, _edits)
        VALUES (OLD.`id`, 0, 1)
        ON DUPLICATE KEY UPDATE _listed = 0, _edits = _edits + 1;
        DELETE FROM `wilsonsql_plain_20d68c_55656d_tally` WHERE _key0 = OLD.`id` AND _input0 = 0 AND _input1 = 0;
      END IF;
      IF NEW.`id` IS NOT NULL THEN
        INSERT INTO `wilsonsql_plain_20d68c_55656d_tally` (_key0, _listed, _edits)
        VALUES (NEW.`id`, TRUE, 1)
        ON DUPLICATE KEY UPDATE _listed = VALUES(_listed), _edits = _edits + 1;
      END IF;
    ELSE
      IF NEW.`id` IS NOT NULL THEN
        INSERT INTO `wilsonsql_plain_20d68c_55656d_tally` (_key0, _listed, _edits)
        VALUES (NEW.`id`, TRUE, 1)
        ON DUPLICATE KEY UPDATE _listed = VALUES(_listed), _edits = _edits + 1;
      END IF;
    END IF;
  END IF;
END//
DELIMITER ;

-- Create trigger wilsonsql_plain_20d68c_55656d_item_delete
DELIMITER //
CREATE TRIGGER IF NOT EXISTS `wilsonsql_plain_20d68c_55656d_item_delete` AFTER DELETE ON `comments` FOR EACH ROW
BEGIN
  IF OLD.`id` IS NOT NULL THEN
    INSERT INTO `wilsonsql_plain_20d68c_55656d_tally` (_key0, _listed, _edits)
    VALUES (OLD.`id`, 0, 1)
    ON DUPLICATE KEY UPDATE _listed = 0, _edits = _edits + 1;
    DELETE FROM `wilsonsql_plain_20d68c_55656d_tally` WHERE _key0 = OLD.`id` AND _input0 = 0 AND _input1 = 0;
  END IF;
END//
DELIMITER ;

-- Create trigger wilsonsql_plain_20d68c_55656d_vote_insert
DELIMITER //
CREATE TRIGGER IF NOT EXISTS `wilsonsql_plain_20d68c_55656d_vote_insert` AFTER INSERT ON `votes` FOR EACH ROW
BEGIN
  IF NEW.`comment_id` IS NOT NULL THEN
    INSERT INTO `wilsonsql_plain_20d68c_55656d_tally` (_key0, _input0, _input1)
    VALUES (NEW.`comment_id`, 0 + CASE WHEN NEW.`value` > 0 THEN 1 ELSE 0 END, 0 + CASE WHEN NEW.`value` < 0 THEN 1 ELSE 0 END)
    ON DUPLICATE KEY UPDATE _input0 = _input0 + VALUES(_input0), _input1 = _input1 + VALUES(_input1);
  END IF;
END//
DELIMITER ;

-- Create trigger wilsonsql_plain_20d68c_55656d_vote_update
DELIMITER //
CREATE TRIGGER IF NOT EXISTS `wilsonsql_plain_20d68c_55656d_vote_update` AFTER UPDATE ON `votes` FOR EACH ROW
BEGIN
  IF NOT (OLD.`comment_id` <=> NEW.`comment_id` AND CAST(OLD.`comment_id` AS BINARY) <=> CAST(NEW.`comment_id` AS BINARY) AND OLD.`value` <=> NEW.`value` AND CAST(OLD.`value` AS BINARY) <=> CAST(NEW.`value` AS BINARY)) THEN
    IF OLD.`comment_id` IS NOT NULL THEN
      INSERT INTO `wilsonsql_plain_20d68c_55656d_tally` (_key0, _input0, _input1)
      VALUES (OLD.`comment_id`, 0 - CASE WHEN OLD.`value` > 0 THEN 1 ELSE 0 END, 0 - CASE WHEN OLD.`value` < 0 THEN 1 ELSE 0 END)
      ON DUPLICATE KEY UPDATE _input0 = _input0 + VALUES(_input0), _input1 = _input1 + VALUES(_input1);
    END IF;
    IF NEW.`comment_id` IS NOT NULL THEN
      INSERT INTO `wilsonsql_plain_20d68c_55656d_tally` (_key0, _input0, _input1)
      VALUES (NEW.`comment_id`, 0 + CASE WHEN NEW.`value` > 0 THEN 1 ELSE 0 END, 0 + CASE WHEN NEW.`value` < 0 THEN 1 ELSE 0 END)
      ON DUPLICATE KEY UPDATE _input0 = _input0 + VALUES(_input0), _input1 = _input1 + VALUES(_input1);
    END IF;
  END IF;
END//
DELIMITER ;

-- Create trigger wilsonsql_plain_20d68c_55656d_vote_delete
DELIMITER //
CREATE TRIGGER IF NOT EXISTS `wilsonsql_plain_20d68c_55656d_vote_delete` AFTER DELETE ON `votes` FOR EACH ROW
BEGIN
  IF OLD.`comment_id` IS NOT NULL THEN
    INSERT INTO `wilsonsql_plain_20d68c_55656d_tally` (_key0, _input0, _input1)
    VALUES (OLD.`comment_id`, 0 - CASE WHEN OLD.`value` > 0 THEN 1 ELSE 0 END, 0 - CASE WHEN OLD.`value` < 0 THEN 1 ELSE 0 END)
    ON DUPLICATE KEY UPDATE _input0 = _input0 + VALUES(_input0), _input1 = _input1 + VALUES(_input1);
  END IF;
END//
DELIMITER ;

-- Count the votes
DROP TEMPORARY TABLE IF EXISTS `wilsonsql_plain_20d68c_55656d_drift`;
COMMIT;
SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
CREATE TEMPORARY TABLE `wilsonsql_plain_20d68c_55656d_drift` (_n BIGINT AUTO_INCREMENT PRIMARY KEY) AS
SELECT _key0, SUM(u._input0) AS _input0, SUM(u._input1) AS _input1, MAX(u._recounts) AS _recounts FROM (
SELECT v.*, 0 AS _recounts FROM (SELECT `comment_id` AS _key0, SUM(CASE WHEN `value` > 0 THEN 1 ELSE 0 END) AS _input0, SUM(CASE WHEN `value` < 0 THEN 1 ELSE 0 END) AS _input1
FROM `votes`
WHERE (`comment_id` IS NOT NULL)
GROUP BY `comment_id`) AS v
UNION ALL SELECT _key0, -_input0, -_input1, _recounts FROM `wilsonsql_plain_20d68c_55656d_tally`
) AS u GROUP BY _key0 HAVING SUM(u._input0) <> 0 OR SUM(u._input1) <> 0;
INSERT INTO `wilsonsql_plain_20d68c_55656d_tally` (_key0, _input0, _input1)
SELECT _key0, _input0, _input1 FROM `wilsonsql_plain_20d68c_55656d_drift` AS d WHERE _n > 0
ON DUPLICATE KEY UPDATE `wilsonsql_plain_20d68c_55656d_tally`._input0 = IF(`wilsonsql_plain_20d68c_55656d_tally`._recounts = d._recounts, `wilsonsql_plain_20d68c_55656d_tally`._input0 + d._input0, `wilsonsql_plain_20d68c_55656d_tally`._input0), `wilsonsql_plain_20d68c_55656d_tally`._input1 = IF(`wilsonsql_plain_20d68c_55656d_tally`._recounts = d._recounts, `wilsonsql_plain_20d68c_55656d_tally`._input1 + d._input1, `wilsonsql_plain_20d68c_55656d_tally`._input1);
DROP TEMPORARY TABLE IF EXISTS `wilsonsql_plain_20d68c_55656d_drift`;
COMMIT;

-- List the items
DROP TEMPORARY TABLE IF EXISTS `wilsonsql_plain_20d68c_55656d_drift`;
COMMIT;
SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
CREATE TEMPORARY TABLE `wilsonsql_plain_20d68c_55656d_drift` (_n BIGINT AUTO_INCREMENT PRIMARY KEY) AS
SELECT i.*, COALESCE(t._edits, 0) AS _edits FROM (SELECT `id` AS _key0, TRUE AS _listed
FROM `comments`) AS i
LEFT JOIN `wilsonsql_plain_20d68c_55656d_tally` AS t ON t._key0 = i._key0
WHERE NOT (t._listed <=> i._listed AND CAST(t._listed AS BINARY) <=> CAST(i._listed AS BINARY)) AND i._key0 IS NOT NULL;
INSERT INTO `wilsonsql_plain_20d68c_55656d_tally` (_key0, _listed)
SELECT _key0, _listed FROM `wilsonsql_plain_20d68c_55656d_drift` AS d WHERE _n > 0
ON DUPLICATE KEY UPDATE `wilsonsql_plain_20d68c_55656d_tally`._listed = IF(`wilsonsql_plain_20d68c_55656d_tally`._edits = d._edits, d._listed, `wilsonsql_plain_20d68c_55656d_tally`._listed);
DROP TEMPORARY TABLE IF EXISTS `wilsonsql_plain_20d68c_55656d_drift`;
COMMIT;

-- Gather statistics
ANALYZE TABLE `wilsonsql_plain_20d68c_55656d_tally`;

-- Create view plain
CREATE OR REPLACE SQL SECURITY INVOKER VIEW `plain` AS
SELECT
  t._key0 AS `id`,
  t._up AS `up`,
  t._down AS `down`,
  t._score AS `score`,
  t._tiebreak AS `tiebreak`
FROM `wilsonsql_plain_20d68c_55656d_tally` AS t STRAIGHT_JOIN `comments` AS i ON i.`id` = t._key0
WHERE t._listed = 1 AND 'wilsonsql {"format": 1, "tag": "55656d", "options": {"name": "plain", "table": "comments", "votes": "votes", "item": ["comment_id"], "up_when": "value > 0", "down_when": "value < 0", "key": ["id"]}}' <> '';

-- Restore the session
SET sql_mode = @wilsonsql_sql_mode,
  lock_wait_timeout = @wilsonsql_lock_wait_timeout,
  innodb_lock_wait_timeout = @wilsonsql_innodb_lock_wait_timeout;

-- Run this so that it stops at the first error:
--   mysql --default-character-set=utf8mb4 DATABASE < FILE

-- Wait for no lock longer than a second
SET @wilsonsql_sql_mode = @@sql_mode,
  @wilsonsql_lock_wait_timeout = @@lock_wait_timeout,
  @wilsonsql_innodb_lock_wait_timeout = @@innodb_lock_wait_timeout;
SET sql_mode = 'NO_ENGINE_SUBSTITUTION',
  lock_wait_timeout = 1,
  innodb_lock_wait_timeout = 1;

-- Create view fresh
CREATE OR REPLACE SQL SECURITY INVOKER VIEW `fresh` AS
WITH wilsonsql_items AS (
SELECT `id` AS _key0
FROM `comments`
), wilsonsql_votes AS (
SELECT `comment_id` AS _key0, SUM(CASE WHEN `value` > 0 THEN CASE WHEN ((TIMESTAMPDIFF(MICROSECOND, '1970-01-01 00:00:00', UTC_TIMESTAMP(6)) / 1e6) - (TIMESTAMPDIFF(MICROSECOND, '1970-01-01 00:00:00', `cast_at`) / 1e6)) > 0 THEN POWER(0.5e0, ((TIMESTAMPDIFF(MICROSECOND, '1970-01-01 00:00:00', UTC_TIMESTAMP(6)) / 1e6) - (TIMESTAMPDIFF(MICROSECOND, '1970-01-01 00:00:00', `cast_at`) / 1e6)) / 157788000e0) WHEN ((TIMESTAMPDIFF(MICROSECOND, '1970-01-01 00:00:00', UTC_TIMESTAMP(6)) / 1e6) - (TIMESTAMPDIFF(MICROSECOND, '1970-01-01 00:00:00', `cast_at`) / 1e6)) <= 0 THEN 1e0 ELSE 0e0 END ELSE 0 END) AS _input0, SUM(CASE WHEN `value` < 0 THEN CASE WHEN ((TIMESTAMPDIFF(MICROSECOND, '1970-01-01 00:00:00', UTC_TIMESTAMP(6)) / 1e6) - (TIMESTAMPDIFF(MICROSECOND, '1970-01-01 00:00:00', `cast_at`) / 1e6)) > 0 THEN POWER(0.5e0, ((TIMESTAMPDIFF(MICROSECOND, '1970-01-01 00:00:00', UTC_TIMESTAMP(6)) / 1e6) - (TIMESTAMPDIFF(MICROSECOND, '1970-01-01 00:00:00', `cast_at`) / 1e6)) / 157788000e0) WHEN ((TIMESTAMPDIFF(MICROSECOND, '1970-01-01 00:00:00', UTC_TIMESTAMP(6)) / 1e6) - (TIMESTAMPDIFF(MICROSECOND, '1970-01-01 00:00:00', `cast_at`) / 1e6)) <= 0 THEN 1e0 ELSE 0e0 END ELSE 0 END) AS _input1
FROM `votes`
WHERE (`comment_id` IS NOT NULL)
GROUP BY `comment_id`
), wilsonsql_rows AS (
SELECT i._key0 AS _key0, votes._input0 AS _input0, votes._input1 AS _input1
FROM wilsonsql_items AS i
LEFT JOIN wilsonsql_votes AS votes ON votes._key0 = i._key0
), wilsonsql_stage0 AS (
SELECT s.*, CASE WHEN CAST(_input0 AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(_input0 AS DOUBLE), 1e100) ELSE 0e0 END AS _up, CASE WHEN CAST(_input1 AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(_input1 AS DOUBLE), 1e100) ELSE 0e0 END AS _down
FROM wilsonsql_rows AS s
), wilsonsql_stage1 AS (
SELECT s.*, _up + 1e0 AS _a, _down + 1e0 AS _b
FROM wilsonsql_stage0 AS s
), wilsonsql_stage2 AS (
SELECT s.*, 1 / _a + 1 / _b AS _v
FROM wilsonsql_stage1 AS s
), wilsonsql_stage3 AS (
SELECT s.*, (1 / _a - 1 / _b) / SQRT(_v) AS _u
FROM wilsonsql_stage2 AS s
)
SELECT
  _key0 AS `id`,
  _up AS `up`,
  _down AS `down`,
  _a / (_a + _b * EXP(SQRT(_v) * ((((((-0.0008027255e0 * _u + 0.000808561055e0) * _u + 0.0111651531e0) * _v + (((0.00309864184e0 * _u + 0.00824633857e0) * _u + 0.00131630771e0) * _u - 0.00017333513e0)) * _v + (((0.00603069155e0 * _u + 0.0179624202e0) * _u + 0.03116617037e0) * _u + 0.18360732401e0)) * _v + (((((0.0023239552e0 * _u + 0.0151202279e0) * _u + 0.07031310322e0) * _u + 0.2271979346e0) * _u + 0.26842840551e0) * _u - 0.08710738575e0)) * _v + (((((0.002336754e0 * _u + 0.0130773069e0) * _u + 0.08262664502e0) * _u + 0.2941726798e0) * _u + 0.49833867171e0) * _u + 0.83181854036e0)) / (((((((3.6905942e-05) * _v + (0.00023397859e0 * _u - 0.0008395032191e0)) * _v + (-0.00430042493e0 * _u + 0.01186670837e0)) * _v + (((-0.0012741193e0 * _u + 0.0101854364e0) * _u + 0.00160852068e0) * _u - 0.01518699694e0)) * _v + ((((0.0010265868e0 * _u - 0.00565661398e0) * _u + 0.0205532955e0) * _u - 0.08043225164e0) * _u + 0.19908125594e0)) * _v + (((((-0.0004623219e0 * _u + 0.00632658388e0) * _u + 0.0016373289e0) * _u + 0.06393346212e0) * _u + 0.28803252424e0) * _u - 0.16054508617e0)) * _v + (((((-0.0007189903e0 * _u + 0.00976618961e0) * _u - 0.0194043931e0) * _u + 0.1922331406e0) * _u + 0.08022200667e0) * _u + 0.85983046892e0)))) AS `score`,
  0 - _down AS `tiebreak`
FROM wilsonsql_stage3
WHERE 'wilsonsql {"format": 1, "tag": "fc7d1e", "options": {"name": "fresh", "table": "comments", "votes": "votes", "item": ["comment_id"], "up_when": "value > 0", "down_when": "value < 0", "score": "bayes", "at": "cast_at", "key": ["id"], "half_life": "5y"}}' <> '';

-- Restore the session
SET sql_mode = @wilsonsql_sql_mode,
  lock_wait_timeout = @wilsonsql_lock_wait_timeout,
  innodb_lock_wait_timeout = @wilsonsql_innodb_lock_wait_timeout;
