-- Does the work of: wilsonsql create tallied --table comments --votes votes --item comment_id --up-when 'value > 0' --down-when 'value < 0' --key id
-- wilsonsql {"ranking": "tallied", "format": 1, "migration": 1, "declared": false, "options": {"name": "tallied", "table": "comments", "votes": "votes", "item": ["comment_id"], "up_when": "value > 0", "down_when": "value < 0", "key": ["id"]}}
-- Run this so that it stops at the first error:
--   sqlite3 -bail DATABASE < FILE

-- Do all of this, or none
SAVEPOINT wilsonsql;

-- Check the name
SELECT JSON_EXTRACT('{}', 'The name tallied is taken by something other than this ranking (see --replace).' || SUBSTR(name, 1, 0)) FROM sqlite_master WHERE name = 'tallied' COLLATE NOCASE AND NOT INSTR(sql, 'wilsonsql {"format": 1, "tag": "", "options": {"name": "tallied", "table": "comments", "votes": "votes", "item": ["comment_id"], "up_when": "value > 0", "down_when": "value < 0", "key": ["id"]}}');
SELECT JSON_EXTRACT('{}', 'tallied has a --column. Give --db to remove it.' || SUBSTR(name, 1, 0)) FROM sqlite_master WHERE name = 'wilsonsql_tallied_ef9614_column';

-- Drop what there is of tallied
DROP VIEW IF EXISTS `tallied`;
DROP TRIGGER IF EXISTS wilsonsql_tallied_ef9614_item_insert;
DROP TRIGGER IF EXISTS wilsonsql_tallied_ef9614_item_update;
DROP TRIGGER IF EXISTS wilsonsql_tallied_ef9614_item_delete;
DROP TRIGGER IF EXISTS wilsonsql_tallied_ef9614_vote_insert;
DROP TRIGGER IF EXISTS wilsonsql_tallied_ef9614_vote_update;
DROP TRIGGER IF EXISTS wilsonsql_tallied_ef9614_vote_delete;
DROP TRIGGER IF EXISTS wilsonsql_tallied_ef9614_before_insert;
DROP TRIGGER IF EXISTS wilsonsql_tallied_ef9614_before_update;
DROP INDEX IF EXISTS wilsonsql_tallied_ef9614_order;
DROP INDEX IF EXISTS wilsonsql_tallied_ef9614_column;
DROP TABLE IF EXISTS wilsonsql_tallied_ef9614_rivals;
DROP TABLE IF EXISTS wilsonsql_tallied_ef9614_tally;

-- Create table wilsonsql_tallied_ef9614_tally
CREATE TABLE `wilsonsql_tallied_ef9614_tally` (
  _key0 INTEGER COLLATE `BINARY`,
  _listed,
  _input0 BIGINT DEFAULT 0,
  _input1 BIGINT DEFAULT 0,
  _score REAL AS (CASE WHEN _input0 BETWEEN 1 AND 9223372036854775807 AND _input1 BETWEEN 1 AND 9223372036854775807 THEN 1 / (1 + CAST(_input1 AS REAL) / CAST(_input0 AS REAL)) / (1 + (1.9207999999999998e0 + 1.96e0 * SQRT(0.9603999999999999e0 + 1 / (1 / CAST(_input0 AS REAL) + 1 / CAST(_input1 AS REAL)))) / CAST(_input0 AS REAL)) WHEN CAST(_input0 AS REAL) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN CASE WHEN CAST(_input1 AS REAL) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN 1 / (1 + MIN(CAST(_input1 AS REAL), 1e100) / MIN(CAST(_input0 AS REAL), 1e100)) / (1 + (1.9207999999999998e0 + 1.96e0 * SQRT(0.9603999999999999e0 + 1 / (1 / MIN(CAST(_input0 AS REAL), 1e100) + 1 / MIN(CAST(_input1 AS REAL), 1e100)))) / MIN(CAST(_input0 AS REAL), 1e100)) ELSE 1 / (1 + 3.8415999999999997e0 / MIN(CAST(_input0 AS REAL), 1e100)) END ELSE 0e0 END) STORED,
  _up REAL AS (CASE WHEN CAST(_input0 AS REAL) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN MIN(CAST(_input0 AS REAL), 1e100) ELSE 0e0 END) STORED,
  _down REAL AS (CASE WHEN CAST(_input1 AS REAL) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN MIN(CAST(_input1 AS REAL), 1e100) ELSE 0e0 END) STORED,
  _tiebreak REAL AS (0 - CASE WHEN CAST(_input1 AS REAL) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN MIN(CAST(_input1 AS REAL), 1e100) ELSE 0e0 END) STORED,
  PRIMARY KEY (_key0)
) WITHOUT ROWID;

-- Create table wilsonsql_tallied_ef9614_rivals
CREATE TABLE `wilsonsql_tallied_ef9614_rivals` (_id0, _key0, _input0, _input1);

-- Create index wilsonsql_tallied_ef9614_order
CREATE INDEX `wilsonsql_tallied_ef9614_order` /* wilsonsql {"format": 1, "tag": "", "options": {"name": "tallied", "table": "comments", "votes": "votes", "item": ["comment_id"], "up_when": "value > 0", "down_when": "value < 0", "key": ["id"]}} */ ON `wilsonsql_tallied_ef9614_tally` (
  _listed, _score, _tiebreak, _key0
);

-- Create trigger wilsonsql_tallied_ef9614_item_insert
CREATE TRIGGER `wilsonsql_tallied_ef9614_item_insert` AFTER INSERT ON `comments`
BEGIN
INSERT INTO `wilsonsql_tallied_ef9614_tally` (_key0, _listed)
SELECT `id` AS _key0, TRUE AS _listed
FROM `comments`
WHERE `id` = NEW.`id`
ON CONFLICT (_key0) DO UPDATE SET _listed = excluded._listed;
END;

-- Create trigger wilsonsql_tallied_ef9614_item_update
CREATE TRIGGER `wilsonsql_tallied_ef9614_item_update` AFTER UPDATE ON `comments`
WHEN OLD.`id` IS NOT NEW.`id` COLLATE BINARY
BEGIN
UPDATE `wilsonsql_tallied_ef9614_tally` SET _listed = 0 WHERE _key0 = OLD.`id`;
DELETE FROM `wilsonsql_tallied_ef9614_tally` WHERE _key0 = OLD.`id` AND _input0 = 0 AND _input1 = 0;
INSERT INTO `wilsonsql_tallied_ef9614_tally` (_key0, _listed)
SELECT `id` AS _key0, TRUE AS _listed
FROM `comments`
WHERE `id` = NEW.`id`
ON CONFLICT (_key0) DO UPDATE SET _listed = excluded._listed;
END;

-- Create trigger wilsonsql_tallied_ef9614_item_delete
CREATE TRIGGER `wilsonsql_tallied_ef9614_item_delete` AFTER DELETE ON `comments`
BEGIN
UPDATE `wilsonsql_tallied_ef9614_tally` SET _listed = 0 WHERE _key0 = OLD.`id`;
DELETE FROM `wilsonsql_tallied_ef9614_tally` WHERE _key0 = OLD.`id` AND _input0 = 0 AND _input1 = 0;
END;

-- Create trigger wilsonsql_tallied_ef9614_before_insert
CREATE TRIGGER `wilsonsql_tallied_ef9614_before_insert` BEFORE INSERT ON `votes`
BEGIN
DELETE FROM `wilsonsql_tallied_ef9614_rivals` WHERE TRUE;
INSERT INTO `wilsonsql_tallied_ef9614_rivals` SELECT `_rowid_` AS _id0, `comment_id` AS _key0, CASE WHEN `value` > 0 THEN 1 ELSE 0 END AS _input0, CASE WHEN `value` < 0 THEN 1 ELSE 0 END AS _input1
FROM `votes`
WHERE (`comment_id` IS NOT NULL) AND ((`_rowid_` = NEW.`_rowid_`) OR (`id` = NEW.`id` COLLATE `BINARY`));
END;

-- Create trigger wilsonsql_tallied_ef9614_before_update
CREATE TRIGGER `wilsonsql_tallied_ef9614_before_update` BEFORE UPDATE ON `votes`
WHEN OLD.`comment_id` IS NOT NEW.`comment_id` COLLATE BINARY OR OLD.`value` IS NOT NEW.`value` COLLATE BINARY OR OLD.`_rowid_` IS NOT NEW.`_rowid_` COLLATE BINARY OR OLD.`id` IS NOT NEW.`id` COLLATE BINARY
BEGIN
DELETE FROM `wilsonsql_tallied_ef9614_rivals` WHERE TRUE;
INSERT INTO `wilsonsql_tallied_ef9614_rivals` SELECT `_rowid_` AS _id0, `comment_id` AS _key0, CASE WHEN `value` > 0 THEN 1 ELSE 0 END AS _input0, CASE WHEN `value` < 0 THEN 1 ELSE 0 END AS _input1
FROM `votes`
WHERE (`comment_id` IS NOT NULL) AND ((`_rowid_` = NEW.`_rowid_`) OR (`id` = NEW.`id` COLLATE `BINARY`)) AND NOT (`_rowid_` = OLD.`_rowid_`);
END;

-- Create trigger wilsonsql_tallied_ef9614_vote_insert
CREATE TRIGGER `wilsonsql_tallied_ef9614_vote_insert` AFTER INSERT ON `votes`
BEGIN
INSERT INTO `wilsonsql_tallied_ef9614_tally` (_key0, _input0, _input1)
SELECT _key0, -_input0, -_input1 FROM `wilsonsql_tallied_ef9614_rivals` AS r
WHERE NEW.`_rowid_` = r._id0 OR NOT EXISTS (SELECT 1 FROM `votes` AS v WHERE v.`_rowid_` = r._id0)
ON CONFLICT (_key0) DO UPDATE SET _input0 = _input0 + excluded._input0, _input1 = _input1 + excluded._input1;
DELETE FROM `wilsonsql_tallied_ef9614_rivals` WHERE TRUE;
INSERT INTO `wilsonsql_tallied_ef9614_tally` (_key0, _input0, _input1)
SELECT NEW.`comment_id`, CASE WHEN NEW.`value` > 0 THEN 1 ELSE 0 END, CASE WHEN NEW.`value` < 0 THEN 1 ELSE 0 END
WHERE (NEW.`comment_id` IS NOT NULL)
ON CONFLICT (_key0) DO UPDATE SET _input0 = _input0 + excluded._input0, _input1 = _input1 + excluded._input1;
END;

-- Create trigger wilsonsql_tallied_ef9614_vote_update
CREATE TRIGGER `wilsonsql_tallied_ef9614_vote_update` AFTER UPDATE ON `votes`
WHEN OLD.`comment_id` IS NOT NEW.`comment_id` COLLATE BINARY OR OLD.`value` IS NOT NEW.`value` COLLATE BINARY OR OLD.`_rowid_` IS NOT NEW.`_rowid_` COLLATE BINARY OR OLD.`id` IS NOT NEW.`id` COLLATE BINARY
BEGIN
INSERT INTO `wilsonsql_tallied_ef9614_tally` (_key0, _input0, _input1)
SELECT _key0, -_input0, -_input1 FROM `wilsonsql_tallied_ef9614_rivals` AS r
WHERE NEW.`_rowid_` = r._id0 OR NOT EXISTS (SELECT 1 FROM `votes` AS v WHERE v.`_rowid_` = r._id0)
ON CONFLICT (_key0) DO UPDATE SET _input0 = _input0 + excluded._input0, _input1 = _input1 + excluded._input1;
DELETE FROM `wilsonsql_tallied_ef9614_rivals` WHERE TRUE;
INSERT INTO `wilsonsql_tallied_ef9614_tally` (_key0, _input0, _input1)
SELECT OLD.`comment_id`, -CASE WHEN OLD.`value` > 0 THEN 1 ELSE 0 END, -CASE WHEN OLD.`value` < 0 THEN 1 ELSE 0 END
WHERE (OLD.`comment_id` IS NOT NULL)
ON CONFLICT (_key0) DO UPDATE SET _input0 = _input0 + excluded._input0, _input1 = _input1 + excluded._input1;
INSERT INTO `wilsonsql_tallied_ef9614_tally` (_key0, _input0, _input1)
SELECT NEW.`comment_id`, CASE WHEN NEW.`value` > 0 THEN 1 ELSE 0 END, CASE WHEN NEW.`value` < 0 THEN 1 ELSE 0 END
WHERE (NEW.`comment_id` IS NOT NULL)
ON CONFLICT (_key0) DO UPDATE SET _input0 = _input0 + excluded._input0, _input1 = _input1 + excluded._input1;
END;

-- Create trigger wilsonsql_tallied_ef9614_vote_delete
CREATE TRIGGER `wilsonsql_tallied_ef9614_vote_delete` AFTER DELETE ON `votes`
BEGIN
DELETE FROM `wilsonsql_tallied_ef9614_rivals` WHERE OLD.`_rowid_` = _id0;
INSERT INTO `wilsonsql_tallied_ef9614_tally` (_key0, _input0, _input1)
SELECT OLD.`comment_id`, -CASE WHEN OLD.`value` > 0 THEN 1 ELSE 0 END, -CASE WHEN OLD.`value` < 0 THEN 1 ELSE 0 END
WHERE (OLD.`comment_id` IS NOT NULL)
ON CONFLICT (_key0) DO UPDATE SET _input0 = _input0 + excluded._input0, _input1 = _input1 + excluded._input1;
END;

-- Create view tallied
CREATE VIEW `tallied` /* wilsonsql {"format": 1, "tag": "", "options": {"name": "tallied", "table": "comments", "votes": "votes", "item": ["comment_id"], "up_when": "value > 0", "down_when": "value < 0", "key": ["id"]}} */ AS
SELECT
  t._key0 AS `id`,
  t._up AS `up`,
  t._down AS `down`,
  t._score AS `score`,
  t._tiebreak AS `tiebreak`
FROM `wilsonsql_tallied_ef9614_tally` AS t CROSS JOIN `comments` AS i ON i.`id` = t._key0
WHERE t._listed = 1;

-- Count the votes
DELETE FROM `wilsonsql_tallied_ef9614_tally`;
INSERT INTO `wilsonsql_tallied_ef9614_tally` (_key0, _listed)
SELECT `id` AS _key0, TRUE AS _listed
FROM `comments`
WHERE `id` IS NOT NULL
ON CONFLICT (_key0) DO UPDATE SET _listed = excluded._listed;
INSERT INTO `wilsonsql_tallied_ef9614_tally` (_key0, _input0, _input1)
SELECT `comment_id` AS _key0, SUM(CASE WHEN `value` > 0 THEN 1 ELSE 0 END) AS _input0, SUM(CASE WHEN `value` < 0 THEN 1 ELSE 0 END) AS _input1
FROM `votes`
WHERE (`comment_id` IS NOT NULL)
GROUP BY `comment_id`
ON CONFLICT (_key0) DO UPDATE SET _input0 = _input0 + excluded._input0, _input1 = _input1 + excluded._input1;

-- Try the view
SELECT * FROM `tallied` LIMIT 0;

-- Keep it
RELEASE wilsonsql;
