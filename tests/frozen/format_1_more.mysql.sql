-- Run this so that it stops at the first error:
--   mysql --default-character-set=utf8mb4 DATABASE < FILE

-- Wait for no lock longer than a second
SET @wilsonsql_sql_mode = @@sql_mode,
  @wilsonsql_lock_wait_timeout = @@lock_wait_timeout,
  @wilsonsql_innodb_lock_wait_timeout = @@innodb_lock_wait_timeout;
SET sql_mode = 'NO_ENGINE_SUBSTITUTION',
  lock_wait_timeout = 1,
  innodb_lock_wait_timeout = 1;

-- Create 6 virtual columns of comments
SET @wilsonsql = IF(NOT EXISTS (SELECT 1 FROM information_schema.columns
  WHERE table_schema = DATABASE() AND table_name = 'comments' AND column_name = 'wilsonsql_risky_4a6c71_bfbfd4_a'),
'ALTER TABLE `comments`
  ADD COLUMN `wilsonsql_risky_4a6c71_bfbfd4_a` DOUBLE AS (CASE WHEN CAST(`positive` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(`positive` AS DOUBLE), 1e100) ELSE 0e0 END + 1e0) VIRTUAL INVISIBLE COMMENT ''wilsonsql_risky_4a6c71_bfbfd4_score of comments'',
  ADD COLUMN `wilsonsql_risky_4a6c71_bfbfd4_b` DOUBLE AS (CASE WHEN CAST(`negative` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(`negative` AS DOUBLE), 1e100) ELSE 0e0 END + 1e0) VIRTUAL INVISIBLE COMMENT ''wilsonsql_risky_4a6c71_bfbfd4_score of comments'',
  ADD COLUMN `wilsonsql_risky_4a6c71_bfbfd4_v` DOUBLE AS (1 / `wilsonsql_risky_4a6c71_bfbfd4_a` + 1 / `wilsonsql_risky_4a6c71_bfbfd4_b`) VIRTUAL INVISIBLE COMMENT ''wilsonsql_risky_4a6c71_bfbfd4_score of comments'',
  ADD COLUMN `wilsonsql_risky_4a6c71_bfbfd4_u` DOUBLE AS ((1 / `wilsonsql_risky_4a6c71_bfbfd4_a` - 1 / `wilsonsql_risky_4a6c71_bfbfd4_b`) / SQRT(`wilsonsql_risky_4a6c71_bfbfd4_v`)) VIRTUAL INVISIBLE COMMENT ''wilsonsql_risky_4a6c71_bfbfd4_score of comments'',
  ADD COLUMN `wilsonsql_risky_4a6c71_bfbfd4_score` DOUBLE AS (`wilsonsql_risky_4a6c71_bfbfd4_a` / (`wilsonsql_risky_4a6c71_bfbfd4_a` + `wilsonsql_risky_4a6c71_bfbfd4_b` * EXP(SQRT(`wilsonsql_risky_4a6c71_bfbfd4_v`) * (((((0.00114789977e0 * `wilsonsql_risky_4a6c71_bfbfd4_u` + 0.001831354922e0) * `wilsonsql_risky_4a6c71_bfbfd4_v` + (((0.0018060984e0 * `wilsonsql_risky_4a6c71_bfbfd4_u` + 0.0012994748e0) * `wilsonsql_risky_4a6c71_bfbfd4_u` - 0.00071820145e0) * `wilsonsql_risky_4a6c71_bfbfd4_u` - 0.000404383398e0)) * `wilsonsql_risky_4a6c71_bfbfd4_v` + ((((-0.0027895522e0 * `wilsonsql_risky_4a6c71_bfbfd4_u` - 0.00767457638e0) * `wilsonsql_risky_4a6c71_bfbfd4_u` - 0.0025509114e0) * `wilsonsql_risky_4a6c71_bfbfd4_u` + 0.04862712063e0) * `wilsonsql_risky_4a6c71_bfbfd4_u` + 0.060184700687e0)) * `wilsonsql_risky_4a6c71_bfbfd4_v` + (((((0.0043638908e0 * `wilsonsql_risky_4a6c71_bfbfd4_u` + 0.0053459736e0) * `wilsonsql_risky_4a6c71_bfbfd4_u` + 0.0405086862e0) * `wilsonsql_risky_4a6c71_bfbfd4_u` + 0.08397572902e0) * `wilsonsql_risky_4a6c71_bfbfd4_u` + 0.06978645006e0) * `wilsonsql_risky_4a6c71_bfbfd4_u` + 0.02832147435e0)) * `wilsonsql_risky_4a6c71_bfbfd4_v` + (((((0.00088380276e0 * `wilsonsql_risky_4a6c71_bfbfd4_u` + 0.00768954504e0) * `wilsonsql_risky_4a6c71_bfbfd4_u` + 0.043559442e0) * `wilsonsql_risky_4a6c71_bfbfd4_u` + 0.1152600782e0) * `wilsonsql_risky_4a6c71_bfbfd4_u` + 0.35873231687e0) * `wilsonsql_risky_4a6c71_bfbfd4_u` + 0.35405871555e0)) / (((((((8.0586072e-06) * `wilsonsql_risky_4a6c71_bfbfd4_v` + (-0.000242286572e0)) * `wilsonsql_risky_4a6c71_bfbfd4_v` + ((-0.0004121886e0 * `wilsonsql_risky_4a6c71_bfbfd4_u` - 0.0001332089e0) * `wilsonsql_risky_4a6c71_bfbfd4_u` + 0.004600616845e0)) * `wilsonsql_risky_4a6c71_bfbfd4_v` + ((0.00770851609e0 * `wilsonsql_risky_4a6c71_bfbfd4_u` - 0.00343837927e0) * `wilsonsql_risky_4a6c71_bfbfd4_u` - 0.00954827701e0)) * `wilsonsql_risky_4a6c71_bfbfd4_v` + (((-0.0055284223e0 * `wilsonsql_risky_4a6c71_bfbfd4_u` - 0.0238926386e0) * `wilsonsql_risky_4a6c71_bfbfd4_u` - 0.0050232573e0) * `wilsonsql_risky_4a6c71_bfbfd4_u` + 0.13697857574e0)) * `wilsonsql_risky_4a6c71_bfbfd4_v` + (((((-0.0007379055e0 * `wilsonsql_risky_4a6c71_bfbfd4_u` + 0.013446824e0) * `wilsonsql_risky_4a6c71_bfbfd4_u` - 0.014277711e0) * `wilsonsql_risky_4a6c71_bfbfd4_u` + 0.105705799e0) * `wilsonsql_risky_4a6c71_bfbfd4_u` + 0.0662507719e0) * `wilsonsql_risky_4a6c71_bfbfd4_u` + 0.0112004097e0)) * `wilsonsql_risky_4a6c71_bfbfd4_v` + ((((0.00200657e0 * `wilsonsql_risky_4a6c71_bfbfd4_u` + 0.012318748e0) * `wilsonsql_risky_4a6c71_bfbfd4_u` + 0.0872875267e0) * `wilsonsql_risky_4a6c71_bfbfd4_u` + 0.1377075408e0) * `wilsonsql_risky_4a6c71_bfbfd4_u` + 0.82200203327e0))))) VIRTUAL INVISIBLE COMMENT ''wilsonsql_risky_4a6c71_bfbfd4_score of comments'',
  ADD COLUMN `wilsonsql_risky_4a6c71_bfbfd4_tiebreak` DOUBLE AS (0 - CASE WHEN CAST(`negative` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(`negative` AS DOUBLE), 1e100) ELSE 0e0 END) VIRTUAL INVISIBLE COMMENT ''wilsonsql_risky_4a6c71_bfbfd4_score of comments'',
  LOCK=NONE', 'DO 0');
PREPARE wilsonsql FROM @wilsonsql;
EXECUTE wilsonsql;

-- Create index wilsonsql_risky_4a6c71_bfbfd4_order
SET @wilsonsql = IF(NOT EXISTS (SELECT 1 FROM information_schema.statistics
  WHERE table_schema = DATABASE() AND table_name = 'comments' AND index_name = 'wilsonsql_risky_4a6c71_bfbfd4_order'),
'ALTER TABLE `comments`
  ADD INDEX `wilsonsql_risky_4a6c71_bfbfd4_order` (`wilsonsql_risky_4a6c71_bfbfd4_score`, `wilsonsql_risky_4a6c71_bfbfd4_tiebreak`, `id`) COMMENT ''wilsonsql {"format": 1, "tag": "bfbfd4", "options": {"name": "risky", "table": "comments", "up": "positive", "down": "negative", "score": "bayes", "risk": 2, "key": ["id"]}}'',
  LOCK=NONE', 'DO 0');
PREPARE wilsonsql FROM @wilsonsql;
EXECUTE wilsonsql;

-- Create view risky
CREATE OR REPLACE SQL SECURITY INVOKER VIEW `risky` AS
SELECT
  `id` AS `id`,
  CASE WHEN CAST(`positive` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(`positive` AS DOUBLE), 1e100) ELSE 0e0 END AS `up`,
  CASE WHEN CAST(`negative` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(`negative` AS DOUBLE), 1e100) ELSE 0e0 END AS `down`,
  `wilsonsql_risky_4a6c71_bfbfd4_score` AS `score`,
  `wilsonsql_risky_4a6c71_bfbfd4_tiebreak` AS `tiebreak`
FROM `comments`
WHERE 'wilsonsql {"format": 1, "tag": "bfbfd4", "options": {"name": "risky", "table": "comments", "up": "positive", "down": "negative", "score": "bayes", "risk": 2, "key": ["id"]}}' <> '';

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

-- Create table wilsonsql_weighed_46bec0_536a0f_tally
CREATE TABLE IF NOT EXISTS `wilsonsql_weighed_46bec0_536a0f_tally` (PRIMARY KEY (_key0))
ENGINE=InnoDB ROW_FORMAT=DYNAMIC AS
SELECT `id` AS _key0, CASE WHEN `deleted` = 0 THEN TRUE ELSE FALSE END AS _listed, `post_id` AS _within0, `created_at` AS _tiebreak
FROM `comments` WHERE FALSE
UNION ALL SELECT `comment_id`, NULL, NULL, NULL FROM `votes` WHERE FALSE;
SET @wilsonsql_room = (SELECT (CAST(LEAST(@@innodb_page_size, 16384) * 3 DIV 64 - 38 AS SIGNED) - SUM(character_maximum_length))
  DIV COUNT(character_maximum_length) FROM information_schema.columns
  WHERE table_schema = DATABASE() AND table_name = 'wilsonsql_weighed_46bec0_536a0f_tally' AND column_name IN ('_key0', '_within0', '_tiebreak'));
SET @wilsonsql = (SELECT COALESCE(CONCAT('ALTER TABLE `wilsonsql_weighed_46bec0_536a0f_tally` ', GROUP_CONCAT('MODIFY ', column_name, ' ', CASE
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
  WHERE table_schema = DATABASE() AND table_name = 'wilsonsql_weighed_46bec0_536a0f_tally' AND column_name IN ('_key0', '_within0', '_tiebreak'));
PREPARE wilsonsql FROM @wilsonsql;
EXECUTE wilsonsql;
SET @wilsonsql = IF(NOT EXISTS (SELECT 1 FROM information_schema.columns
  WHERE table_schema = DATABASE() AND table_name = 'wilsonsql_weighed_46bec0_536a0f_tally' AND column_name = '_score'),
'ALTER TABLE `wilsonsql_weighed_46bec0_536a0f_tally`
  ADD _input0_0 DOUBLE NOT NULL DEFAULT 0,
  ADD _input1_0 DOUBLE NOT NULL DEFAULT 0,
  ADD _input0_1 DOUBLE NOT NULL DEFAULT 0,
  ADD _input1_1 DOUBLE NOT NULL DEFAULT 0,
  ADD _input0_2 DOUBLE NOT NULL DEFAULT 0,
  ADD _input1_2 DOUBLE NOT NULL DEFAULT 0,
  ADD _input0_3 DOUBLE NOT NULL DEFAULT 0,
  ADD _input1_3 DOUBLE NOT NULL DEFAULT 0,
  ADD _recounts BIGINT NOT NULL DEFAULT 0,
  ADD _edits BIGINT NOT NULL DEFAULT 0,
  ADD _input0 DOUBLE AS (_input0_0 + (_input0_1 + (_input0_2 + _input0_3 / 67108864e0) / 67108864e0) / 67108864e0) STORED,
  ADD _input1 DOUBLE AS (_input1_0 + (_input1_1 + (_input1_2 + _input1_3 / 67108864e0) / 67108864e0) / 67108864e0) STORED,
  ADD _score DOUBLE AS (CASE WHEN _input0 BETWEEN 1 AND 9223372036854775807 AND _input1 BETWEEN 1 AND 9223372036854775807 THEN 1 / (1 + CAST(_input1 AS DOUBLE) / CAST(_input0 AS DOUBLE)) / (1 + (1.9207999999999998e0 + 1.96e0 * SQRT(0.9603999999999999e0 + 1 / (1 / CAST(_input0 AS DOUBLE) + 1 / CAST(_input1 AS DOUBLE)))) / CAST(_input0 AS DOUBLE)) WHEN CAST(_input0 AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN CASE WHEN CAST(_input1 AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN 1 / (1 + LEAST(CAST(_input1 AS DOUBLE), 1e100) / LEAST(CAST(_input0 AS DOUBLE), 1e100)) / (1 + (1.9207999999999998e0 + 1.96e0 * SQRT(0.9603999999999999e0 + 1 / (1 / LEAST(CAST(_input0 AS DOUBLE), 1e100) + 1 / LEAST(CAST(_input1 AS DOUBLE), 1e100)))) / LEAST(CAST(_input0 AS DOUBLE), 1e100)) ELSE 1 / (1 + 3.8415999999999997e0 / LEAST(CAST(_input0 AS DOUBLE), 1e100)) END ELSE 0e0 END) STORED,
  ADD _up DOUBLE AS (CASE WHEN CAST(_input0 AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(_input0 AS DOUBLE), 1e100) ELSE 0e0 END) STORED,
  ADD _down DOUBLE AS (CASE WHEN CAST(_input1 AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(_input1 AS DOUBLE), 1e100) ELSE 0e0 END) STORED', 'DO 0');
PREPARE wilsonsql FROM @wilsonsql;
EXECUTE wilsonsql;

-- Create index wilsonsql_weighed_46bec0_536a0f_order
SET @wilsonsql = IF(NOT EXISTS (SELECT 1 FROM information_schema.statistics
  WHERE table_schema = DATABASE() AND table_name = 'wilsonsql_weighed_46bec0_536a0f_tally' AND index_name = 'wilsonsql_weighed_46bec0_536a0f_order'),
'ALTER TABLE `wilsonsql_weighed_46bec0_536a0f_tally`
  ADD INDEX `wilsonsql_weighed_46bec0_536a0f_order` (_listed, _within0, _score, _tiebreak, _key0) COMMENT ''wilsonsql {"format": 1, "tag": "536a0f", "options": {"name": "weighed", "table": "comments", "votes": "votes", "item": ["comment_id"], "up_when": "value > 0", "down_when": "value < 0", "key": ["id"], "within": ["post_id"], "where": "deleted = 0", "tiebreak": "created_at", "weight": "weight"}}''', 'DO 0');
PREPARE wilsonsql FROM @wilsonsql;
EXECUTE wilsonsql;

-- Create trigger wilsonsql_weighed_46bec0_536a0f_item_insert
DELIMITER //
CREATE TRIGGER IF NOT EXISTS `wilsonsql_weighed_46bec0_536a0f_item_insert` AFTER INSERT ON `comments` FOR EACH ROW
BEGIN
  IF NEW.`id` IS NOT NULL THEN
    INSERT INTO `wilsonsql_weighed_46bec0_536a0f_tally` (_key0, _listed, _within0, _tiebreak, _edits)
    VALUES (NEW.`id`, CASE WHEN NEW.`deleted` = 0 THEN TRUE ELSE FALSE END, NEW.`post_id`, NEW.`created_at`, 1)
    ON DUPLICATE KEY UPDATE _listed = VALUES(_listed), _within0 = VALUES(_within0), _tiebreak = VALUES(_tiebreak), _edits = _edits + 1;
  END IF;
END//
DELIMITER ;

-- Create trigger wilsonsql_weighed_46bec0_536a0f_item_update
DELIMITER //
CREATE TRIGGER IF NOT EXISTS `wilsonsql_weighed_46bec0_536a0f_item_update` AFTER UPDATE ON `comments` FOR EACH ROW
BEGIN
  IF NOT (OLD.`id` <=> NEW.`id` AND CAST(OLD.`id` AS BINARY) <=> CAST(NEW.`id` AS BINARY) AND OLD.`deleted` <=> NEW.`deleted` AND CAST(OLD.`deleted` AS BINARY) <=> CAST(NEW.`deleted` AS BINARY) AND OLD.`post_id` <=> NEW.`post_id` AND CAST(OLD.`post_id` AS BINARY) <=> CAST(NEW.`post_id` AS BINARY) AND OLD.`created_at` <=> NEW.`created_at` AND CAST(OLD.`created_at` AS BINARY) <=> CAST(NEW.`created_at` AS BINARY)) THEN
    IF NOT (OLD.`id` <=> NEW.`id` AND CAST(OLD.`id` AS BINARY) <=> CAST(NEW.`id` AS BINARY)) THEN
      IF OLD.`id` IS NOT NULL THEN
        INSERT INTO `wilsonsql_weighed_46bec0_536a0f_tally` (_key0, _listed, _edits)
        VALUES (OLD.`id`, 0, 1)
        ON DUPLICATE KEY UPDATE _listed = 0, _edits = _edits + 1;
        DELETE FROM `wilsonsql_weighed_46bec0_536a0f_tally` WHERE _key0 = OLD.`id` AND _input0_0 = 0 AND _input1_0 = 0 AND _input0_1 = 0 AND _input1_1 = 0 AND _input0_2 = 0 AND _input1_2 = 0 AND _input0_3 = 0 AND _input1_3 = 0;
      END IF;
      IF NEW.`id` IS NOT NULL THEN
        INSERT INTO `wilsonsql_weighed_46bec0_536a0f_tally` (_key0, _listed, _within0, _tiebreak, _edits)
        VALUES (NEW.`id`, CASE WHEN NEW.`deleted` = 0 THEN TRUE ELSE FALSE END, NEW.`post_id`, NEW.`created_at`, 1)
        ON DUPLICATE KEY UPDATE _listed = VALUES(_listed), _within0 = VALUES(_within0), _tiebreak = VALUES(_tiebreak), _edits = _edits + 1;
      END IF;
    ELSE
      IF NEW.`id` IS NOT NULL THEN
        INSERT INTO `wilsonsql_weighed_46bec0_536a0f_tally` (_key0, _listed, _within0, _tiebreak, _edits)
        VALUES (NEW.`id`, CASE WHEN NEW.`deleted` = 0 THEN TRUE ELSE FALSE END, NEW.`post_id`, NEW.`created_at`, 1)
        ON DUPLICATE KEY UPDATE _listed = VALUES(_listed), _within0 = VALUES(_within0), _tiebreak = VALUES(_tiebreak), _edits = _edits + 1;
      END IF;
    END IF;
  END IF;
END//
DELIMITER ;

-- Create trigger wilsonsql_weighed_46bec0_536a0f_item_delete
DELIMITER //
CREATE TRIGGER IF NOT EXISTS `wilsonsql_weighed_46bec0_536a0f_item_delete` AFTER DELETE ON `comments` FOR EACH ROW
BEGIN
  IF OLD.`id` IS NOT NULL THEN
    INSERT INTO `wilsonsql_weighed_46bec0_536a0f_tally` (_key0, _listed, _edits)
    VALUES (OLD.`id`, 0, 1)
    ON DUPLICATE KEY UPDATE _listed = 0, _edits = _edits + 1;
    DELETE FROM `wilsonsql_weighed_46bec0_536a0f_tally` WHERE _key0 = OLD.`id` AND _input0_0 = 0 AND _input1_0 = 0 AND _input0_1 = 0 AND _input1_1 = 0 AND _input0_2 = 0 AND _input1_2 = 0 AND _input0_3 = 0 AND _input1_3 = 0;
  END IF;
END//
DELIMITER ;

-- Create trigger wilsonsql_weighed_46bec0_536a0f_vote_insert
DELIMITER //
CREATE TRIGGER IF NOT EXISTS `wilsonsql_weighed_46bec0_536a0f_vote_insert` AFTER INSERT ON `votes` FOR EACH ROW
BEGIN
  IF NEW.`comment_id` IS NOT NULL THEN
    INSERT INTO `wilsonsql_weighed_46bec0_536a0f_tally` (_key0, _input0_0, _input1_0, _input0_1, _input1_1, _input0_2, _input1_2, _input0_3, _input1_3)
    VALUES (NEW.`comment_id`, 0 + CASE WHEN NEW.`value` > 0 THEN FLOOR(CASE WHEN CAST(NEW.`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(NEW.`weight` AS DOUBLE), 1e100) ELSE 0e0 END) ELSE 0 END, 0 + CASE WHEN NEW.`value` < 0 THEN FLOOR(CASE WHEN CAST(NEW.`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(NEW.`weight` AS DOUBLE), 1e100) ELSE 0e0 END) ELSE 0 END, 0 + CASE WHEN NEW.`value` > 0 THEN FLOOR(CASE WHEN CAST(NEW.`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(NEW.`weight` AS DOUBLE), 1e100) ELSE 0e0 END * 67108864e0) - FLOOR(CASE WHEN CAST(NEW.`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(NEW.`weight` AS DOUBLE), 1e100) ELSE 0e0 END * 1e0) * 67108864e0 ELSE 0 END, 0 + CASE WHEN NEW.`value` < 0 THEN FLOOR(CASE WHEN CAST(NEW.`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(NEW.`weight` AS DOUBLE), 1e100) ELSE 0e0 END * 67108864e0) - FLOOR(CASE WHEN CAST(NEW.`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(NEW.`weight` AS DOUBLE), 1e100) ELSE 0e0 END * 1e0) * 67108864e0 ELSE 0 END, 0 + CASE WHEN NEW.`value` > 0 THEN FLOOR(CASE WHEN CAST(NEW.`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(NEW.`weight` AS DOUBLE), 1e100) ELSE 0e0 END * 4503599627370496e0) - FLOOR(CASE WHEN CAST(NEW.`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(NEW.`weight` AS DOUBLE), 1e100) ELSE 0e0 END * 67108864e0) * 67108864e0 ELSE 0 END, 0 + CASE WHEN NEW.`value` < 0 THEN FLOOR(CASE WHEN CAST(NEW.`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(NEW.`weight` AS DOUBLE), 1e100) ELSE 0e0 END * 4503599627370496e0) - FLOOR(CASE WHEN CAST(NEW.`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(NEW.`weight` AS DOUBLE), 1e100) ELSE 0e0 END * 67108864e0) * 67108864e0 ELSE 0 END, 0 + CASE WHEN NEW.`value` > 0 THEN FLOOR(CASE WHEN CAST(NEW.`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(NEW.`weight` AS DOUBLE), 1e100) ELSE 0e0 END * 3.022314549036573e23) - FLOOR(CASE WHEN CAST(NEW.`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(NEW.`weight` AS DOUBLE), 1e100) ELSE 0e0 END * 4503599627370496e0) * 67108864e0 ELSE 0 END, 0 + CASE WHEN NEW.`value` < 0 THEN FLOOR(CASE WHEN CAST(NEW.`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(NEW.`weight` AS DOUBLE), 1e100) ELSE 0e0 END * 3.022314549036573e23) - FLOOR(CASE WHEN CAST(NEW.`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(NEW.`weight` AS DOUBLE), 1e100) ELSE 0e0 END * 4503599627370496e0) * 67108864e0 ELSE 0 END)
    ON DUPLICATE KEY UPDATE _input0_0 = _input0_0 + VALUES(_input0_0), _input1_0 = _input1_0 + VALUES(_input1_0), _input0_1 = _input0_1 + VALUES(_input0_1), _input1_1 = _input1_1 + VALUES(_input1_1), _input0_2 = _input0_2 + VALUES(_input0_2), _input1_2 = _input1_2 + VALUES(_input1_2), _input0_3 = _input0_3 + VALUES(_input0_3), _input1_3 = _input1_3 + VALUES(_input1_3);
  END IF;
END//
DELIMITER ;

-- Create trigger wilsonsql_weighed_46bec0_536a0f_vote_update
DELIMITER //
CREATE TRIGGER IF NOT EXISTS `wilsonsql_weighed_46bec0_536a0f_vote_update` AFTER UPDATE ON `votes` FOR EACH ROW
BEGIN
  IF NOT (OLD.`comment_id` <=> NEW.`comment_id` AND CAST(OLD.`comment_id` AS BINARY) <=> CAST(NEW.`comment_id` AS BINARY) AND OLD.`value` <=> NEW.`value` AND CAST(OLD.`value` AS BINARY) <=> CAST(NEW.`value` AS BINARY) AND OLD.`weight` <=> NEW.`weight` AND CAST(OLD.`weight` AS BINARY) <=> CAST(NEW.`weight` AS BINARY)) THEN
    IF OLD.`comment_id` IS NOT NULL THEN
      INSERT INTO `wilsonsql_weighed_46bec0_536a0f_tally` (_key0, _input0_0, _input1_0, _input0_1, _input1_1, _input0_2, _input1_2, _input0_3, _input1_3)
      VALUES (OLD.`comment_id`, 0 - CASE WHEN OLD.`value` > 0 THEN FLOOR(CASE WHEN CAST(OLD.`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(OLD.`weight` AS DOUBLE), 1e100) ELSE 0e0 END) ELSE 0 END, 0 - CASE WHEN OLD.`value` < 0 THEN FLOOR(CASE WHEN CAST(OLD.`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(OLD.`weight` AS DOUBLE), 1e100) ELSE 0e0 END) ELSE 0 END, 0 - CASE WHEN OLD.`value` > 0 THEN FLOOR(CASE WHEN CAST(OLD.`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(OLD.`weight` AS DOUBLE), 1e100) ELSE 0e0 END * 67108864e0) - FLOOR(CASE WHEN CAST(OLD.`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(OLD.`weight` AS DOUBLE), 1e100) ELSE 0e0 END * 1e0) * 67108864e0 ELSE 0 END, 0 - CASE WHEN OLD.`value` < 0 THEN FLOOR(CASE WHEN CAST(OLD.`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(OLD.`weight` AS DOUBLE), 1e100) ELSE 0e0 END * 67108864e0) - FLOOR(CASE WHEN CAST(OLD.`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(OLD.`weight` AS DOUBLE), 1e100) ELSE 0e0 END * 1e0) * 67108864e0 ELSE 0 END, 0 - CASE WHEN OLD.`value` > 0 THEN FLOOR(CASE WHEN CAST(OLD.`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(OLD.`weight` AS DOUBLE), 1e100) ELSE 0e0 END * 4503599627370496e0) - FLOOR(CASE WHEN CAST(OLD.`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(OLD.`weight` AS DOUBLE), 1e100) ELSE 0e0 END * 67108864e0) * 67108864e0 ELSE 0 END, 0 - CASE WHEN OLD.`value` < 0 THEN FLOOR(CASE WHEN CAST(OLD.`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(OLD.`weight` AS DOUBLE), 1e100) ELSE 0e0 END * 4503599627370496e0) - FLOOR(CASE WHEN CAST(OLD.`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(OLD.`weight` AS DOUBLE), 1e100) ELSE 0e0 END * 67108864e0) * 67108864e0 ELSE 0 END, 0 - CASE WHEN OLD.`value` > 0 THEN FLOOR(CASE WHEN CAST(OLD.`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(OLD.`weight` AS DOUBLE), 1e100) ELSE 0e0 END * 3.022314549036573e23) - FLOOR(CASE WHEN CAST(OLD.`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(OLD.`weight` AS DOUBLE), 1e100) ELSE 0e0 END * 4503599627370496e0) * 67108864e0 ELSE 0 END, 0 - CASE WHEN OLD.`value` < 0 THEN FLOOR(CASE WHEN CAST(OLD.`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(OLD.`weight` AS DOUBLE), 1e100) ELSE 0e0 END * 3.022314549036573e23) - FLOOR(CASE WHEN CAST(OLD.`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(OLD.`weight` AS DOUBLE), 1e100) ELSE 0e0 END * 4503599627370496e0) * 67108864e0 ELSE 0 END)
      ON DUPLICATE KEY UPDATE _input0_0 = _input0_0 + VALUES(_input0_0), _input1_0 = _input1_0 + VALUES(_input1_0), _input0_1 = _input0_1 + VALUES(_input0_1), _input1_1 = _input1_1 + VALUES(_input1_1), _input0_2 = _input0_2 + VALUES(_input0_2), _input1_2 = _input1_2 + VALUES(_input1_2), _input0_3 = _input0_3 + VALUES(_input0_3), _input1_3 = _input1_3 + VALUES(_input1_3);
    END IF;
    IF NEW.`comment_id` IS NOT NULL THEN
      INSERT INTO `wilsonsql_weighed_46bec0_536a0f_tally` (_key0, _input0_0, _input1_0, _input0_1, _input1_1, _input0_2, _input1_2, _input0_3, _input1_3)
      VALUES (NEW.`comment_id`, 0 + CASE WHEN NEW.`value` > 0 THEN FLOOR(CASE WHEN CAST(NEW.`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(NEW.`weight` AS DOUBLE), 1e100) ELSE 0e0 END) ELSE 0 END, 0 + CASE WHEN NEW.`value` < 0 THEN FLOOR(CASE WHEN CAST(NEW.`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(NEW.`weight` AS DOUBLE), 1e100) ELSE 0e0 END) ELSE 0 END, 0 + CASE WHEN NEW.`value` > 0 THEN FLOOR(CASE WHEN CAST(NEW.`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(NEW.`weight` AS DOUBLE), 1e100) ELSE 0e0 END * 67108864e0) - FLOOR(CASE WHEN CAST(NEW.`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(NEW.`weight` AS DOUBLE), 1e100) ELSE 0e0 END * 1e0) * 67108864e0 ELSE 0 END, 0 + CASE WHEN NEW.`value` < 0 THEN FLOOR(CASE WHEN CAST(NEW.`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(NEW.`weight` AS DOUBLE), 1e100) ELSE 0e0 END * 67108864e0) - FLOOR(CASE WHEN CAST(NEW.`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(NEW.`weight` AS DOUBLE), 1e100) ELSE 0e0 END * 1e0) * 67108864e0 ELSE 0 END, 0 + CASE WHEN NEW.`value` > 0 THEN FLOOR(CASE WHEN CAST(NEW.`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(NEW.`weight` AS DOUBLE), 1e100) ELSE 0e0 END * 4503599627370496e0) - FLOOR(CASE WHEN CAST(NEW.`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(NEW.`weight` AS DOUBLE), 1e100) ELSE 0e0 END * 67108864e0) * 67108864e0 ELSE 0 END, 0 + CASE WHEN NEW.`value` < 0 THEN FLOOR(CASE WHEN CAST(NEW.`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(NEW.`weight` AS DOUBLE), 1e100) ELSE 0e0 END * 4503599627370496e0) - FLOOR(CASE WHEN CAST(NEW.`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(NEW.`weight` AS DOUBLE), 1e100) ELSE 0e0 END * 67108864e0) * 67108864e0 ELSE 0 END, 0 + CASE WHEN NEW.`value` > 0 THEN FLOOR(CASE WHEN CAST(NEW.`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(NEW.`weight` AS DOUBLE), 1e100) ELSE 0e0 END * 3.022314549036573e23) - FLOOR(CASE WHEN CAST(NEW.`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(NEW.`weight` AS DOUBLE), 1e100) ELSE 0e0 END * 4503599627370496e0) * 67108864e0 ELSE 0 END, 0 + CASE WHEN NEW.`value` < 0 THEN FLOOR(CASE WHEN CAST(NEW.`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(NEW.`weight` AS DOUBLE), 1e100) ELSE 0e0 END * 3.022314549036573e23) - FLOOR(CASE WHEN CAST(NEW.`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(NEW.`weight` AS DOUBLE), 1e100) ELSE 0e0 END * 4503599627370496e0) * 67108864e0 ELSE 0 END)
      ON DUPLICATE KEY UPDATE _input0_0 = _input0_0 + VALUES(_input0_0), _input1_0 = _input1_0 + VALUES(_input1_0), _input0_1 = _input0_1 + VALUES(_input0_1), _input1_1 = _input1_1 + VALUES(_input1_1), _input0_2 = _input0_2 + VALUES(_input0_2), _input1_2 = _input1_2 + VALUES(_input1_2), _input0_3 = _input0_3 + VALUES(_input0_3), _input1_3 = _input1_3 + VALUES(_input1_3);
    END IF;
  END IF;
END//
DELIMITER ;

-- Create trigger wilsonsql_weighed_46bec0_536a0f_vote_delete
DELIMITER //
CREATE TRIGGER IF NOT EXISTS `wilsonsql_weighed_46bec0_536a0f_vote_delete` AFTER DELETE ON `votes` FOR EACH ROW
BEGIN
  IF OLD.`comment_id` IS NOT NULL THEN
    INSERT INTO `wilsonsql_weighed_46bec0_536a0f_tally` (_key0, _input0_0, _input1_0, _input0_1, _input1_1, _input0_2, _input1_2, _input0_3, _input1_3)
    VALUES (OLD.`comment_id`, 0 - CASE WHEN OLD.`value` > 0 THEN FLOOR(CASE WHEN CAST(OLD.`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(OLD.`weight` AS DOUBLE), 1e100) ELSE 0e0 END) ELSE 0 END, 0 - CASE WHEN OLD.`value` < 0 THEN FLOOR(CASE WHEN CAST(OLD.`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(OLD.`weight` AS DOUBLE), 1e100) ELSE 0e0 END) ELSE 0 END, 0 - CASE WHEN OLD.`value` > 0 THEN FLOOR(CASE WHEN CAST(OLD.`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(OLD.`weight` AS DOUBLE), 1e100) ELSE 0e0 END * 67108864e0) - FLOOR(CASE WHEN CAST(OLD.`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(OLD.`weight` AS DOUBLE), 1e100) ELSE 0e0 END * 1e0) * 67108864e0 ELSE 0 END, 0 - CASE WHEN OLD.`value` < 0 THEN FLOOR(CASE WHEN CAST(OLD.`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(OLD.`weight` AS DOUBLE), 1e100) ELSE 0e0 END * 67108864e0) - FLOOR(CASE WHEN CAST(OLD.`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(OLD.`weight` AS DOUBLE), 1e100) ELSE 0e0 END * 1e0) * 67108864e0 ELSE 0 END, 0 - CASE WHEN OLD.`value` > 0 THEN FLOOR(CASE WHEN CAST(OLD.`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(OLD.`weight` AS DOUBLE), 1e100) ELSE 0e0 END * 4503599627370496e0) - FLOOR(CASE WHEN CAST(OLD.`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(OLD.`weight` AS DOUBLE), 1e100) ELSE 0e0 END * 67108864e0) * 67108864e0 ELSE 0 END, 0 - CASE WHEN OLD.`value` < 0 THEN FLOOR(CASE WHEN CAST(OLD.`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(OLD.`weight` AS DOUBLE), 1e100) ELSE 0e0 END * 4503599627370496e0) - FLOOR(CASE WHEN CAST(OLD.`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(OLD.`weight` AS DOUBLE), 1e100) ELSE 0e0 END * 67108864e0) * 67108864e0 ELSE 0 END, 0 - CASE WHEN OLD.`value` > 0 THEN FLOOR(CASE WHEN CAST(OLD.`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(OLD.`weight` AS DOUBLE), 1e100) ELSE 0e0 END * 3.022314549036573e23) - FLOOR(CASE WHEN CAST(OLD.`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(OLD.`weight` AS DOUBLE), 1e100) ELSE 0e0 END * 4503599627370496e0) * 67108864e0 ELSE 0 END, 0 - CASE WHEN OLD.`value` < 0 THEN FLOOR(CASE WHEN CAST(OLD.`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(OLD.`weight` AS DOUBLE), 1e100) ELSE 0e0 END * 3.022314549036573e23) - FLOOR(CASE WHEN CAST(OLD.`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(OLD.`weight` AS DOUBLE), 1e100) ELSE 0e0 END * 4503599627370496e0) * 67108864e0 ELSE 0 END)
    ON DUPLICATE KEY UPDATE _input0_0 = _input0_0 + VALUES(_input0_0), _input1_0 = _input1_0 + VALUES(_input1_0), _input0_1 = _input0_1 + VALUES(_input0_1), _input1_1 = _input1_1 + VALUES(_input1_1), _input0_2 = _input0_2 + VALUES(_input0_2), _input1_2 = _input1_2 + VALUES(_input1_2), _input0_3 = _input0_3 + VALUES(_input0_3), _input1_3 = _input1_3 + VALUES(_input1_3);
  END IF;
END//
DELIMITER ;

-- Count the votes
DROP TEMPORARY TABLE IF EXISTS `wilsonsql_weighed_46bec0_536a0f_drift`;
COMMIT;
SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
CREATE TEMPORARY TABLE `wilsonsql_weighed_46bec0_536a0f_drift` (_n BIGINT AUTO_INCREMENT PRIMARY KEY) AS
SELECT _key0, SUM(u._input0_0) AS _input0_0, SUM(u._input1_0) AS _input1_0, SUM(u._input0_1) AS _input0_1, SUM(u._input1_1) AS _input1_1, SUM(u._input0_2) AS _input0_2, SUM(u._input1_2) AS _input1_2, SUM(u._input0_3) AS _input0_3, SUM(u._input1_3) AS _input1_3, MAX(u._recounts) AS _recounts FROM (
SELECT v.*, 0 AS _recounts FROM (SELECT `comment_id` AS _key0, SUM(CASE WHEN `value` > 0 THEN FLOOR(CASE WHEN CAST(`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(`weight` AS DOUBLE), 1e100) ELSE 0e0 END) ELSE 0 END) AS _input0_0, SUM(CASE WHEN `value` < 0 THEN FLOOR(CASE WHEN CAST(`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(`weight` AS DOUBLE), 1e100) ELSE 0e0 END) ELSE 0 END) AS _input1_0, SUM(CASE WHEN `value` > 0 THEN FLOOR(CASE WHEN CAST(`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(`weight` AS DOUBLE), 1e100) ELSE 0e0 END * 67108864e0) - FLOOR(CASE WHEN CAST(`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(`weight` AS DOUBLE), 1e100) ELSE 0e0 END * 1e0) * 67108864e0 ELSE 0 END) AS _input0_1, SUM(CASE WHEN `value` < 0 THEN FLOOR(CASE WHEN CAST(`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(`weight` AS DOUBLE), 1e100) ELSE 0e0 END * 67108864e0) - FLOOR(CASE WHEN CAST(`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(`weight` AS DOUBLE), 1e100) ELSE 0e0 END * 1e0) * 67108864e0 ELSE 0 END) AS _input1_1, SUM(CASE WHEN `value` > 0 THEN FLOOR(CASE WHEN CAST(`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(`weight` AS DOUBLE), 1e100) ELSE 0e0 END * 4503599627370496e0) - FLOOR(CASE WHEN CAST(`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(`weight` AS DOUBLE), 1e100) ELSE 0e0 END * 67108864e0) * 67108864e0 ELSE 0 END) AS _input0_2, SUM(CASE WHEN `value` < 0 THEN FLOOR(CASE WHEN CAST(`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(`weight` AS DOUBLE), 1e100) ELSE 0e0 END * 4503599627370496e0) - FLOOR(CASE WHEN CAST(`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(`weight` AS DOUBLE), 1e100) ELSE 0e0 END * 67108864e0) * 67108864e0 ELSE 0 END) AS _input1_2, SUM(CASE WHEN `value` > 0 THEN FLOOR(CASE WHEN CAST(`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(`weight` AS DOUBLE), 1e100) ELSE 0e0 END * 3.022314549036573e23) - FLOOR(CASE WHEN CAST(`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(`weight` AS DOUBLE), 1e100) ELSE 0e0 END * 4503599627370496e0) * 67108864e0 ELSE 0 END) AS _input0_3, SUM(CASE WHEN `value` < 0 THEN FLOOR(CASE WHEN CAST(`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(`weight` AS DOUBLE), 1e100) ELSE 0e0 END * 3.022314549036573e23) - FLOOR(CASE WHEN CAST(`weight` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(`weight` AS DOUBLE), 1e100) ELSE 0e0 END * 4503599627370496e0) * 67108864e0 ELSE 0 END) AS _input1_3
FROM `votes`
WHERE (`comment_id` IS NOT NULL)
GROUP BY `comment_id`) AS v
UNION ALL SELECT _key0, -_input0_0, -_input1_0, -_input0_1, -_input1_1, -_input0_2, -_input1_2, -_input0_3, -_input1_3, _recounts FROM `wilsonsql_weighed_46bec0_536a0f_tally`
) AS u GROUP BY _key0 HAVING SUM(u._input0_0) <> 0 OR SUM(u._input1_0) <> 0 OR SUM(u._input0_1) <> 0 OR SUM(u._input1_1) <> 0 OR SUM(u._input0_2) <> 0 OR SUM(u._input1_2) <> 0 OR SUM(u._input0_3) <> 0 OR SUM(u._input1_3) <> 0;
INSERT INTO `wilsonsql_weighed_46bec0_536a0f_tally` (_key0, _input0_0, _input1_0, _input0_1, _input1_1, _input0_2, _input1_2, _input0_3, _input1_3)
SELECT _key0, _input0_0, _input1_0, _input0_1, _input1_1, _input0_2, _input1_2, _input0_3, _input1_3 FROM `wilsonsql_weighed_46bec0_536a0f_drift` AS d WHERE _n > 0
ON DUPLICATE KEY UPDATE `wilsonsql_weighed_46bec0_536a0f_tally`._input0_0 = IF(`wilsonsql_weighed_46bec0_536a0f_tally`._recounts = d._recounts, `wilsonsql_weighed_46bec0_536a0f_tally`._input0_0 + d._input0_0, `wilsonsql_weighed_46bec0_536a0f_tally`._input0_0), `wilsonsql_weighed_46bec0_536a0f_tally`._input1_0 = IF(`wilsonsql_weighed_46bec0_536a0f_tally`._recounts = d._recounts, `wilsonsql_weighed_46bec0_536a0f_tally`._input1_0 + d._input1_0, `wilsonsql_weighed_46bec0_536a0f_tally`._input1_0), `wilsonsql_weighed_46bec0_536a0f_tally`._input0_1 = IF(`wilsonsql_weighed_46bec0_536a0f_tally`._recounts = d._recounts, `wilsonsql_weighed_46bec0_536a0f_tally`._input0_1 + d._input0_1, `wilsonsql_weighed_46bec0_536a0f_tally`._input0_1), `wilsonsql_weighed_46bec0_536a0f_tally`._input1_1 = IF(`wilsonsql_weighed_46bec0_536a0f_tally`._recounts = d._recounts, `wilsonsql_weighed_46bec0_536a0f_tally`._input1_1 + d._input1_1, `wilsonsql_weighed_46bec0_536a0f_tally`._input1_1), `wilsonsql_weighed_46bec0_536a0f_tally`._input0_2 = IF(`wilsonsql_weighed_46bec0_536a0f_tally`._recounts = d._recounts, `wilsonsql_weighed_46bec0_536a0f_tally`._input0_2 + d._input0_2, `wilsonsql_weighed_46bec0_536a0f_tally`._input0_2), `wilsonsql_weighed_46bec0_536a0f_tally`._input1_2 = IF(`wilsonsql_weighed_46bec0_536a0f_tally`._recounts = d._recounts, `wilsonsql_weighed_46bec0_536a0f_tally`._input1_2 + d._input1_2, `wilsonsql_weighed_46bec0_536a0f_tally`._input1_2), `wilsonsql_weighed_46bec0_536a0f_tally`._input0_3 = IF(`wilsonsql_weighed_46bec0_536a0f_tally`._recounts = d._recounts, `wilsonsql_weighed_46bec0_536a0f_tally`._input0_3 + d._input0_3, `wilsonsql_weighed_46bec0_536a0f_tally`._input0_3), `wilsonsql_weighed_46bec0_536a0f_tally`._input1_3 = IF(`wilsonsql_weighed_46bec0_536a0f_tally`._recounts = d._recounts, `wilsonsql_weighed_46bec0_536a0f_tally`._input1_3 + d._input1_3, `wilsonsql_weighed_46bec0_536a0f_tally`._input1_3);
DROP TEMPORARY TABLE IF EXISTS `wilsonsql_weighed_46bec0_536a0f_drift`;
COMMIT;

-- List the items
DROP TEMPORARY TABLE IF EXISTS `wilsonsql_weighed_46bec0_536a0f_drift`;
COMMIT;
SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
CREATE TEMPORARY TABLE `wilsonsql_weighed_46bec0_536a0f_drift` (_n BIGINT AUTO_INCREMENT PRIMARY KEY) AS
SELECT i.*, COALESCE(t._edits, 0) AS _edits FROM (SELECT `id` AS _key0, CASE WHEN `deleted` = 0 THEN TRUE ELSE FALSE END AS _listed, `post_id` AS _within0, `created_at` AS _tiebreak
FROM `comments`) AS i
LEFT JOIN `wilsonsql_weighed_46bec0_536a0f_tally` AS t ON t._key0 = i._key0
WHERE NOT (t._listed <=> i._listed AND CAST(t._listed AS BINARY) <=> CAST(i._listed AS BINARY) AND t._within0 <=> i._within0 AND CAST(t._within0 AS BINARY) <=> CAST(i._within0 AS BINARY) AND t._tiebreak <=> i._tiebreak AND CAST(t._tiebreak AS BINARY) <=> CAST(i._tiebreak AS BINARY)) AND i._key0 IS NOT NULL;
INSERT INTO `wilsonsql_weighed_46bec0_536a0f_tally` (_key0, _listed, _within0, _tiebreak)
SELECT _key0, _listed, _within0, _tiebreak FROM `wilsonsql_weighed_46bec0_536a0f_drift` AS d WHERE _n > 0
ON DUPLICATE KEY UPDATE `wilsonsql_weighed_46bec0_536a0f_tally`._listed = IF(`wilsonsql_weighed_46bec0_536a0f_tally`._edits = d._edits, d._listed, `wilsonsql_weighed_46bec0_536a0f_tally`._listed), `wilsonsql_weighed_46bec0_536a0f_tally`._within0 = IF(`wilsonsql_weighed_46bec0_536a0f_tally`._edits = d._edits, d._within0, `wilsonsql_weighed_46bec0_536a0f_tally`._within0), `wilsonsql_weighed_46bec0_536a0f_tally`._tiebreak = IF(`wilsonsql_weighed_46bec0_536a0f_tally`._edits = d._edits, d._tiebreak, `wilsonsql_weighed_46bec0_536a0f_tally`._tiebreak);
DROP TEMPORARY TABLE IF EXISTS `wilsonsql_weighed_46bec0_536a0f_drift`;
COMMIT;

-- Gather statistics
ANALYZE TABLE `wilsonsql_weighed_46bec0_536a0f_tally`;

-- Create view weighed
CREATE OR REPLACE SQL SECURITY INVOKER VIEW `weighed` AS
SELECT
  t._key0 AS `id`,
  t._within0 AS `post_id`,
  t._up AS `up`,
  t._down AS `down`,
  t._score AS `score`,
  t._tiebreak AS `tiebreak`
FROM `wilsonsql_weighed_46bec0_536a0f_tally` AS t STRAIGHT_JOIN `comments` AS i ON i.`id` = t._key0
WHERE t._listed = 1 AND 'wilsonsql {"format": 1, "tag": "536a0f", "options": {"name": "weighed", "table": "comments", "votes": "votes", "item": ["comment_id"], "up_when": "value > 0", "down_when": "value < 0", "key": ["id"], "within": ["post_id"], "where": "deleted = 0", "tiebreak": "created_at", "weight": "weight"}}' <> '';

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

-- Create view informed
CREATE OR REPLACE SQL SECURITY INVOKER VIEW `informed` AS
WITH wilsonsql_items AS (
SELECT `id` AS _key0, `positive` AS _input0, `negative` AS _input1, `post_id` AS _parent0
FROM `comments`
), wilsonsql_priors AS (
SELECT `id` AS _parent0, `rank_hint` AS _prior_up
FROM `comments`
), wilsonsql_rows AS (
SELECT i._key0 AS _key0, i._input0 AS _input0, i._input1 AS _input1, i._parent0 AS _parent0, priors._prior_up AS _prior_up
FROM wilsonsql_items AS i
LEFT JOIN wilsonsql_priors AS priors ON priors._parent0 = i._parent0
), wilsonsql_stage0 AS (
SELECT s.*, CASE WHEN CAST(_input0 AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(_input0 AS DOUBLE), 1e100) ELSE 0e0 END AS _up, CASE WHEN CAST(_input1 AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(_input1 AS DOUBLE), 1e100) ELSE 0e0 END AS _down
FROM wilsonsql_rows AS s
)
SELECT
  _key0 AS `id`,
  _up AS `up`,
  _down AS `down`,
  (_up + CASE WHEN CAST(_prior_up AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(_prior_up AS DOUBLE), 1e100) ELSE 1e0 END) / (_up + CASE WHEN CAST(_prior_up AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(_prior_up AS DOUBLE), 1e100) ELSE 1e0 END + _down + 1e0) AS `score`,
  0 - _down AS `tiebreak`
FROM wilsonsql_stage0
WHERE 'wilsonsql {"format": 1, "tag": "512b08", "options": {"name": "informed", "table": "comments", "up": "positive", "down": "negative", "score": "mean", "prior_up": "rank_hint", "key": ["id"], "prior_table": "comments", "prior_key": ["post_id"], "prior_table_key": ["id"]}}' <> '';

-- Restore the session
SET sql_mode = @wilsonsql_sql_mode,
  lock_wait_timeout = @wilsonsql_lock_wait_timeout,
  innodb_lock_wait_timeout = @wilsonsql_innodb_lock_wait_timeout;
