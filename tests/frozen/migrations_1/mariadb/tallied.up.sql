-- Does the work of: wilsonsql create tallied --table comments --votes votes --item comment_id --up-when 'value > 0' --down-when 'value < 0' --key id
-- wilsonsql {"ranking": "tallied", "format": 1, "migration": 1, "declared": false, "options": {"name": "tallied", "table": "comments", "votes": "votes", "item": ["comment_id"], "up_when": "value > 0", "down_when": "value < 0", "key": ["id"]}}
-- Run this so that it stops at the first error:
--   mariadb --default-character-set=utf8mb4 DATABASE < FILE

-- Check that the ranking can be made
SET sql_mode = IF(EXISTS (SELECT 1 FROM information_schema.tables
  WHERE table_schema = DATABASE() AND table_name = 'tallied')
  AND NOT EXISTS (SELECT 1 FROM information_schema.views
  WHERE table_schema = DATABASE() AND table_name = 'tallied' AND LOCATE('wilsonsql {"format": 1, "tag": "40ad5a"', view_definition)),
  'The name tallied is taken by something other than this ranking (see --replace).', @@sql_mode);

-- Wait for no lock longer than a second
SET @wilsonsql_sql_mode = @@sql_mode,
  @wilsonsql_lock_wait_timeout = @@lock_wait_timeout,
  @wilsonsql_innodb_lock_wait_timeout = @@innodb_lock_wait_timeout;
SET sql_mode = 'NO_ENGINE_SUBSTITUTION',
  lock_wait_timeout = 1,
  innodb_lock_wait_timeout = 1;

-- Create table wilsonsql_tallied_ef9614_40ad5a_tally
CREATE TABLE IF NOT EXISTS `wilsonsql_tallied_ef9614_40ad5a_tally` (PRIMARY KEY (_key0))
ENGINE=InnoDB ROW_FORMAT=DYNAMIC AS
SELECT `id` AS _key0, TRUE AS _listed
FROM `comments` WHERE FALSE
UNION ALL SELECT `comment_id`, NULL FROM `votes` WHERE FALSE;
SET @wilsonsql_room = (SELECT (CAST(LEAST(@@innodb_page_size, 16384) * 3 DIV 64 - 38 AS SIGNED) - SUM(character_maximum_length))
  DIV COUNT(character_maximum_length) FROM information_schema.columns
  WHERE table_schema = DATABASE() AND table_name = 'wilsonsql_tallied_ef9614_40ad5a_tally' AND column_name IN ('_key0'));
SET @wilsonsql = (SELECT COALESCE(CONCAT('ALTER TABLE `wilsonsql_tallied_ef9614_40ad5a_tally` ', GROUP_CONCAT('MODIFY ', column_name, ' ', CASE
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
  WHERE table_schema = DATABASE() AND table_name = 'wilsonsql_tallied_ef9614_40ad5a_tally' AND column_name IN ('_key0'));
PREPARE wilsonsql FROM @wilsonsql;
EXECUTE wilsonsql;
SET @wilsonsql = IF(NOT EXISTS (SELECT 1 FROM information_schema.columns
  WHERE table_schema = DATABASE() AND table_name = 'wilsonsql_tallied_ef9614_40ad5a_tally' AND column_name = '_score'),
'ALTER TABLE `wilsonsql_tallied_ef9614_40ad5a_tally`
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

-- Create index wilsonsql_tallied_ef9614_40ad5a_order
SET @wilsonsql = IF(NOT EXISTS (SELECT 1 FROM information_schema.statistics
  WHERE table_schema = DATABASE() AND table_name = 'wilsonsql_tallied_ef9614_40ad5a_tally' AND index_name = 'wilsonsql_tallied_ef9614_40ad5a_order'),
'ALTER TABLE `wilsonsql_tallied_ef9614_40ad5a_tally`
  ADD INDEX `wilsonsql_tallied_ef9614_40ad5a_order` (_listed, _score, _tiebreak, _key0) COMMENT ''wilsonsql {"format": 1, "tag": "40ad5a", "options": {"name": "tallied", "table": "comments", "votes": "votes", "item": ["comment_id"], "up_when": "value > 0", "down_when": "value < 0", "key": ["id"]}}''', 'DO 0');
PREPARE wilsonsql FROM @wilsonsql;
EXECUTE wilsonsql;

-- Create trigger wilsonsql_tallied_ef9614_40ad5a_item_insert
DELIMITER //
CREATE TRIGGER IF NOT EXISTS `wilsonsql_tallied_ef9614_40ad5a_item_insert` AFTER INSERT ON `comments` FOR EACH ROW
BEGIN
  IF NEW.`id` IS NOT NULL THEN
    INSERT INTO `wilsonsql_tallied_ef9614_40ad5a_tally` (_key0, _listed, _edits)
    VALUES (NEW.`id`, TRUE, 1)
    ON DUPLICATE KEY UPDATE _listed = VALUES(_listed), _edits = _edits + 1;
  END IF;
END//
DELIMITER ;

-- Create trigger wilsonsql_tallied_ef9614_40ad5a_item_update
DELIMITER //
CREATE TRIGGER IF NOT EXISTS `wilsonsql_tallied_ef9614_40ad5a_item_update` AFTER UPDATE ON `comments` FOR EACH ROW
BEGIN
  IF NOT (OLD.`id` <=> NEW.`id` AND CAST(OLD.`id` AS BINARY) <=> CAST(NEW.`id` AS BINARY)) THEN
    IF NOT EXISTS (SELECT 1 FROM `comments` AS r
    WHERE r.`id` = OLD.`id` AND OLD.`id` <=> r.`id` AND CAST(OLD.`id` AS BINARY) <=> CAST(r.`id` AS BINARY) LOCK IN SHARE MODE) THEN
      IF NOT (OLD.`id` <=> NEW.`id` AND CAST(OLD.`id` AS BINARY) <=> CAST(NEW.`id` AS BINARY)) THEN
        IF OLD.`id` IS NOT NULL THEN
          INSERT INTO `wilsonsql_tallied_ef9614_40ad5a_tally` (_key0, _listed, _edits)
          VALUES (OLD.`id`, 0, 1)
          ON DUPLICATE KEY UPDATE _listed = 0, _edits = _edits + 1;
          DELETE FROM `wilsonsql_tallied_ef9614_40ad5a_tally` WHERE _key0 = OLD.`id` AND _input0 = 0 AND _input1 = 0;
        END IF;
        IF NEW.`id` IS NOT NULL THEN
          INSERT INTO `wilsonsql_tallied_ef9614_40ad5a_tally` (_key0, _listed, _edits)
          VALUES (NEW.`id`, TRUE, 1)
          ON DUPLICATE KEY UPDATE _listed = VALUES(_listed), _edits = _edits + 1;
        END IF;
      ELSE
        IF NEW.`id` IS NOT NULL THEN
          INSERT INTO `wilsonsql_tallied_ef9614_40ad5a_tally` (_key0, _listed, _edits)
          VALUES (NEW.`id`, TRUE, 1)
          ON DUPLICATE KEY UPDATE _listed = VALUES(_listed), _edits = _edits + 1;
        END IF;
      END IF;
    END IF;
  END IF;
END//
DELIMITER ;

-- Create trigger wilsonsql_tallied_ef9614_40ad5a_item_delete
DELIMITER //
CREATE TRIGGER IF NOT EXISTS `wilsonsql_tallied_ef9614_40ad5a_item_delete` AFTER DELETE ON `comments` FOR EACH ROW
BEGIN
  IF OLD.`id` IS NOT NULL THEN
    INSERT INTO `wilsonsql_tallied_ef9614_40ad5a_tally` (_key0, _listed, _edits)
    VALUES (OLD.`id`, 0, 1)
    ON DUPLICATE KEY UPDATE _listed = 0, _edits = _edits + 1;
    DELETE FROM `wilsonsql_tallied_ef9614_40ad5a_tally` WHERE _key0 = OLD.`id` AND _input0 = 0 AND _input1 = 0;
  END IF;
END//
DELIMITER ;

-- Create trigger wilsonsql_tallied_ef9614_40ad5a_vote_insert
DELIMITER //
CREATE TRIGGER IF NOT EXISTS `wilsonsql_tallied_ef9614_40ad5a_vote_insert` AFTER INSERT ON `votes` FOR EACH ROW
BEGIN
  IF NEW.`comment_id` IS NOT NULL THEN
    INSERT INTO `wilsonsql_tallied_ef9614_40ad5a_tally` (_key0, _input0, _input1)
    VALUES (NEW.`comment_id`, 0 + CASE WHEN NEW.`value` > 0 THEN 1 ELSE 0 END, 0 + CASE WHEN NEW.`value` < 0 THEN 1 ELSE 0 END)
    ON DUPLICATE KEY UPDATE _input0 = _input0 + VALUES(_input0), _input1 = _input1 + VALUES(_input1);
  END IF;
END//
DELIMITER ;

-- Create trigger wilsonsql_tallied_ef9614_40ad5a_vote_update
DELIMITER //
CREATE TRIGGER IF NOT EXISTS `wilsonsql_tallied_ef9614_40ad5a_vote_update` AFTER UPDATE ON `votes` FOR EACH ROW
BEGIN
  IF NOT (OLD.`comment_id` <=> NEW.`comment_id` AND CAST(OLD.`comment_id` AS BINARY) <=> CAST(NEW.`comment_id` AS BINARY) AND OLD.`value` <=> NEW.`value` AND CAST(OLD.`value` AS BINARY) <=> CAST(NEW.`value` AS BINARY)) THEN
    IF NOT EXISTS (SELECT 1 FROM `votes` AS r
    WHERE r.`id` = OLD.`id` AND OLD.`comment_id` <=> r.`comment_id` AND CAST(OLD.`comment_id` AS BINARY) <=> CAST(r.`comment_id` AS BINARY) AND OLD.`value` <=> r.`value` AND CAST(OLD.`value` AS BINARY) <=> CAST(r.`value` AS BINARY) LOCK IN SHARE MODE) THEN
      IF OLD.`comment_id` IS NOT NULL THEN
        INSERT INTO `wilsonsql_tallied_ef9614_40ad5a_tally` (_key0, _input0, _input1)
        VALUES (OLD.`comment_id`, 0 - CASE WHEN OLD.`value` > 0 THEN 1 ELSE 0 END, 0 - CASE WHEN OLD.`value` < 0 THEN 1 ELSE 0 END)
        ON DUPLICATE KEY UPDATE _input0 = _input0 + VALUES(_input0), _input1 = _input1 + VALUES(_input1);
      END IF;
      IF NEW.`comment_id` IS NOT NULL THEN
        INSERT INTO `wilsonsql_tallied_ef9614_40ad5a_tally` (_key0, _input0, _input1)
        VALUES (NEW.`comment_id`, 0 + CASE WHEN NEW.`value` > 0 THEN 1 ELSE 0 END, 0 + CASE WHEN NEW.`value` < 0 THEN 1 ELSE 0 END)
        ON DUPLICATE KEY UPDATE _input0 = _input0 + VALUES(_input0), _input1 = _input1 + VALUES(_input1);
      END IF;
    END IF;
  END IF;
END//
DELIMITER ;

-- Create trigger wilsonsql_tallied_ef9614_40ad5a_vote_delete
DELIMITER //
CREATE TRIGGER IF NOT EXISTS `wilsonsql_tallied_ef9614_40ad5a_vote_delete` AFTER DELETE ON `votes` FOR EACH ROW
BEGIN
  IF OLD.`comment_id` IS NOT NULL THEN
    INSERT INTO `wilsonsql_tallied_ef9614_40ad5a_tally` (_key0, _input0, _input1)
    VALUES (OLD.`comment_id`, 0 - CASE WHEN OLD.`value` > 0 THEN 1 ELSE 0 END, 0 - CASE WHEN OLD.`value` < 0 THEN 1 ELSE 0 END)
    ON DUPLICATE KEY UPDATE _input0 = _input0 + VALUES(_input0), _input1 = _input1 + VALUES(_input1);
  END IF;
END//
DELIMITER ;

-- Count the votes
DROP TEMPORARY TABLE IF EXISTS `wilsonsql_tallied_ef9614_40ad5a_drift`;
COMMIT;
SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
CREATE TEMPORARY TABLE `wilsonsql_tallied_ef9614_40ad5a_drift` (_n BIGINT AUTO_INCREMENT PRIMARY KEY) AS
SELECT _key0, SUM(u._input0) AS _input0, SUM(u._input1) AS _input1, MAX(u._recounts) AS _recounts FROM (
SELECT v.*, 0 AS _recounts FROM (SELECT `comment_id` AS _key0, SUM(CASE WHEN `value` > 0 THEN 1 ELSE 0 END) AS _input0, SUM(CASE WHEN `value` < 0 THEN 1 ELSE 0 END) AS _input1
FROM `votes`
WHERE (`comment_id` IS NOT NULL)
GROUP BY `comment_id`) AS v
UNION ALL SELECT _key0, -_input0, -_input1, _recounts FROM `wilsonsql_tallied_ef9614_40ad5a_tally`
) AS u GROUP BY _key0 HAVING SUM(u._input0) <> 0 OR SUM(u._input1) <> 0;
INSERT INTO `wilsonsql_tallied_ef9614_40ad5a_tally` (_key0, _input0, _input1)
SELECT _key0, _input0, _input1 FROM `wilsonsql_tallied_ef9614_40ad5a_drift` AS d WHERE _n > 0
ON DUPLICATE KEY UPDATE `wilsonsql_tallied_ef9614_40ad5a_tally`._input0 = IF(`wilsonsql_tallied_ef9614_40ad5a_tally`._recounts = d._recounts, `wilsonsql_tallied_ef9614_40ad5a_tally`._input0 + d._input0, `wilsonsql_tallied_ef9614_40ad5a_tally`._input0), `wilsonsql_tallied_ef9614_40ad5a_tally`._input1 = IF(`wilsonsql_tallied_ef9614_40ad5a_tally`._recounts = d._recounts, `wilsonsql_tallied_ef9614_40ad5a_tally`._input1 + d._input1, `wilsonsql_tallied_ef9614_40ad5a_tally`._input1);
DROP TEMPORARY TABLE IF EXISTS `wilsonsql_tallied_ef9614_40ad5a_drift`;
COMMIT;

-- List the items
DROP TEMPORARY TABLE IF EXISTS `wilsonsql_tallied_ef9614_40ad5a_drift`;
COMMIT;
SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
CREATE TEMPORARY TABLE `wilsonsql_tallied_ef9614_40ad5a_drift` (_n BIGINT AUTO_INCREMENT PRIMARY KEY) AS
SELECT i.*, COALESCE(t._edits, 0) AS _edits FROM (SELECT `id` AS _key0, TRUE AS _listed
FROM `comments`) AS i
LEFT JOIN `wilsonsql_tallied_ef9614_40ad5a_tally` AS t ON t._key0 = i._key0
WHERE NOT (t._listed <=> i._listed AND CAST(t._listed AS BINARY) <=> CAST(i._listed AS BINARY)) AND i._key0 IS NOT NULL;
INSERT INTO `wilsonsql_tallied_ef9614_40ad5a_tally` (_key0, _listed)
SELECT _key0, _listed FROM `wilsonsql_tallied_ef9614_40ad5a_drift` AS d WHERE _n > 0
ON DUPLICATE KEY UPDATE `wilsonsql_tallied_ef9614_40ad5a_tally`._listed = IF(`wilsonsql_tallied_ef9614_40ad5a_tally`._edits = d._edits, d._listed, `wilsonsql_tallied_ef9614_40ad5a_tally`._listed);
DROP TEMPORARY TABLE IF EXISTS `wilsonsql_tallied_ef9614_40ad5a_drift`;
COMMIT;

-- Gather statistics
ANALYZE TABLE `wilsonsql_tallied_ef9614_40ad5a_tally`;

-- Create view tallied
CREATE OR REPLACE SQL SECURITY INVOKER VIEW `tallied` AS
SELECT
  t._key0 AS `id`,
  t._up AS `up`,
  t._down AS `down`,
  t._score AS `score`,
  t._tiebreak AS `tiebreak`
FROM `wilsonsql_tallied_ef9614_40ad5a_tally` AS t STRAIGHT_JOIN `comments` AS i ON i.`id` = t._key0
WHERE t._listed = 1 AND 'wilsonsql {"format": 1, "tag": "40ad5a", "options": {"name": "tallied", "table": "comments", "votes": "votes", "item": ["comment_id"], "up_when": "value > 0", "down_when": "value < 0", "key": ["id"]}}' <> '';

-- Restore the session
SET sql_mode = @wilsonsql_sql_mode,
  lock_wait_timeout = @wilsonsql_lock_wait_timeout,
  innodb_lock_wait_timeout = @wilsonsql_innodb_lock_wait_timeout;
