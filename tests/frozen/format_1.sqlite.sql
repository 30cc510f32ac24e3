-- Run this so that it stops at the first error:
--   sqlite3 -bail DATABASE < FILE

-- Do all of this, or none
SAVEPOINT wilsonsql;

-- Create index wilsonsql_best_378288_order
CREATE INDEX `wilsonsql_best_378288_order` /* wilsonsql {"format": 1, "tag": "", "options": {"name": "best", "table": "comments", "up": "positive", "down": "negative", "key": ["id"], "within": ["post_id"], "where": "deleted = 0", "first": "rank_hint = 3", "columns": ["body"]}} */ ON `comments` (
  `post_id`,
  CASE WHEN `rank_hint` = 3 THEN TRUE ELSE FALSE END,
  CASE WHEN `positive` BETWEEN 1 AND 9223372036854775807 AND `negative` BETWEEN 1 AND 9223372036854775807 THEN 1 / (1 + CAST(`negative` AS REAL) / CAST(`positive` AS REAL)) / (1 + (1.9207999999999998e0 + 1.96e0 * SQRT(0.9603999999999999e0 + 1 / (1 / CAST(`positive` AS REAL) + 1 / CAST(`negative` AS REAL)))) / CAST(`positive` AS REAL)) WHEN CAST(`positive` AS REAL) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN CASE WHEN CAST(`negative` AS REAL) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN 1 / (1 + MIN(CAST(`negative` AS REAL), 1e100) / MIN(CAST(`positive` AS REAL), 1e100)) / (1 + (1.9207999999999998e0 + 1.96e0 * SQRT(0.9603999999999999e0 + 1 / (1 / MIN(CAST(`positive` AS REAL), 1e100) + 1 / MIN(CAST(`negative` AS REAL), 1e100)))) / MIN(CAST(`positive` AS REAL), 1e100)) ELSE 1 / (1 + 3.8415999999999997e0 / MIN(CAST(`positive` AS REAL), 1e100)) END ELSE 0e0 END,
  0 - CASE WHEN CAST(`negative` AS REAL) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN MIN(CAST(`negative` AS REAL), 1e100) ELSE 0e0 END,
  `id`
)
WHERE (`deleted` = 0);

-- Create view best
CREATE VIEW `best` /* wilsonsql {"format": 1, "tag": "", "options": {"name": "best", "table": "comments", "up": "positive", "down": "negative", "key": ["id"], "within": ["post_id"], "where": "deleted = 0", "first": "rank_hint = 3", "columns": ["body"]}} */ AS
SELECT
  `id` AS `id`,
  `post_id` AS `post_id`,
  CASE WHEN CAST(`positive` AS REAL) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN MIN(CAST(`positive` AS REAL), 1e100) ELSE 0e0 END AS `up`,
  CASE WHEN CAST(`negative` AS REAL) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN MIN(CAST(`negative` AS REAL), 1e100) ELSE 0e0 END AS `down`,
  CASE WHEN `positive` BETWEEN 1 AND 9223372036854775807 AND `negative` BETWEEN 1 AND 9223372036854775807 THEN 1 / (1 + CAST(`negative` AS REAL) / CAST(`positive` AS REAL)) / (1 + (1.9207999999999998e0 + 1.96e0 * SQRT(0.9603999999999999e0 + 1 / (1 / CAST(`positive` AS REAL) + 1 / CAST(`negative` AS REAL)))) / CAST(`positive` AS REAL)) WHEN CAST(`positive` AS REAL) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN CASE WHEN CAST(`negative` AS REAL) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN 1 / (1 + MIN(CAST(`negative` AS REAL), 1e100) / MIN(CAST(`positive` AS REAL), 1e100)) / (1 + (1.9207999999999998e0 + 1.96e0 * SQRT(0.9603999999999999e0 + 1 / (1 / MIN(CAST(`positive` AS REAL), 1e100) + 1 / MIN(CAST(`negative` AS REAL), 1e100)))) / MIN(CAST(`positive` AS REAL), 1e100)) ELSE 1 / (1 + 3.8415999999999997e0 / MIN(CAST(`positive` AS REAL), 1e100)) END ELSE 0e0 END AS `score`,
  0 - CASE WHEN CAST(`negative` AS REAL) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN MIN(CAST(`negative` AS REAL), 1e100) ELSE 0e0 END AS `tiebreak`,
  CASE WHEN `rank_hint` = 3 THEN TRUE ELSE FALSE END AS `pinned`,
  `body` AS `body`
FROM `comments`
WHERE (`deleted` = 0);

-- Try the view
SELECT * FROM `best` LIMIT 0;

-- Keep it
RELEASE wilsonsql;

-- Run this so that it stops at the first error:
--   sqlite3 -bail DATABASE < FILE

-- Do all of this, or none
SAVEPOINT wilsonsql;

-- Create table wilsonsql_plain_20d68c_tally
CREATE TABLE `wilsonsql_plain_20d68c_tally` (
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

-- Create table wilsonsql_plain_20d68c_rivals
CREATE TABLE `wilsonsql_plain_20d68c_rivals` (_id0, _key0, _input0, _input1);

-- Create index wilsonsql_plain_20d68c_order
CREATE INDEX `wilsonsql_plain_20d68c_order` /* wilsonsql {"format": 1, "tag": "", "options": {"name": "plain", "table": "comments", "votes": "votes", "item": ["comment_id"], "up_when": "value > 0", "down_when": "value < 0", "key": ["id"]}} */ ON `wilsonsql_plain_20d68c_tally` (
  _listed, _score, _tiebreak, _key0
);

-- Create trigger wilsonsql_plain_20d68c_item_insert
CREATE TRIGGER `wilsonsql_plain_20d68c_item_insert` AFTER INSERT ON `comments`
BEGIN
INSERT INTO `wilsonsql_plain_20d68c_tally` (_key0, _listed)
SELECT `id` AS _key0, TRUE AS _listed
FROM `comments`
WHERE `id` = NEW.`id`
ON CONFLICT (_key0) DO UPDATE SET _listed = excluded._listed;
END;

-- Create trigger wilsonsql_plain_20d68c_item_update
CREATE TRIGGER `wilsonsql_plain_20d68c_item_update` AFTER UPDATE ON `comments`
WHEN OLD.`id` IS NOT NEW.`id` COLLATE BINARY
BEGIN
UPDATE `wilsonsql_plain_20d68c_tally` SET _listed = 0 WHERE _key0 = OLD.`id`;
DELETE FROM `wilsonsql_plain_20d68c_tally` WHERE _key0 = OLD.`id` AND _input0 = 0 AND _input1 = 0;
INSERT INTO `wilsonsql_plain_20d68c_tally` (_key0, _listed)
SELECT `id` AS _key0, TRUE AS _listed
FROM `comments`
WHERE `id` = NEW.`id`
ON CONFLICT (_key0) DO UPDATE SET _listed = excluded._listed;
END;

-- Create trigger wilsonsql_plain_20d68c_item_delete
CREATE TRIGGER `wilsonsql_plain_20d68c_item_delete` AFTER DELETE ON `comments`
BEGIN
UPDATE `wilsonsql_plain_20d68c_tally` SET _listed = 0 WHERE _key0 = OLD.`id`;
DELETE FROM `wilsonsql_plain_20d68c_tally` WHERE _key0 = OLD.`id` AND _input0 = 0 AND _input1 = 0;
END;

-- Create trigger wilsonsql_plain_20d68c_before_insert
CREATE TRIGGER `wilsonsql_plain_20d68c_before_insert` BEFORE INSERT ON `votes`
BEGIN
DELETE FROM `wilsonsql_plain_20d68c_rivals` WHERE TRUE;
INSERT INTO `wilsonsql_plain_20d68c_rivals` SELECT `_rowid_` AS _id0, `comment_id` AS _key0, CASE WHEN `value` > 0 THEN 1 ELSE 0 END AS _input0, CASE WHEN `value` < 0 THEN 1 ELSE 0 END AS _input1
FROM `votes`
WHERE (`comment_id` IS NOT NULL) AND ((`_rowid_` = NEW.`_rowid_`) OR (`id` = NEW.`id` COLLATE `BINARY`));
END;

-- Create trigger wilsonsql_plain_20d68c_before_update
CREATE TRIGGER `wilsonsql_plain_20d68c_before_update` BEFORE UPDATE ON `votes`
WHEN OLD.`comment_id` IS NOT NEW.`comment_id` COLLATE BINARY OR OLD.`value` IS NOT NEW.`value` COLLATE BINARY OR OLD.`_rowid_` IS NOT NEW.`_rowid_` COLLATE BINARY OR OLD.`id` IS NOT NEW.`id` COLLATE BINARY
BEGIN
DELETE FROM `wilsonsql_plain_20d68c_rivals` WHERE TRUE;
INSERT INTO `wilsonsql_plain_20d68c_rivals` SELECT `_rowid_` AS _id0, `comment_id` AS _key0, CASE WHEN `value` > 0 THEN 1 ELSE 0 END AS _input0, CASE WHEN `value` < 0 THEN 1 ELSE 0 END AS _input1
FROM `votes`
WHERE (`comment_id` IS NOT NULL) AND ((`_rowid_` = NEW.`_rowid_`) OR (`id` = NEW.`id` COLLATE `BINARY`)) AND NOT (`_rowid_` = OLD.`_rowid_`);
END;

-- Create trigger wilsonsql_plain_20d68c_vote_insert
CREATE TRIGGER `wilsonsql_plain_20d68c_vote_insert` AFTER INSERT ON `votes`
BEGIN
INSERT INTO `wilsonsql_plain_20d68c_tally` (_key0, _input0, _input1)
SELECT _key0, -_input0, -_input1 FROM `wilsonsql_plain_20d68c_rivals` AS r
WHERE NEW.`_rowid_` = r._id0 OR NOT EXISTS (SELECT 1 FROM `votes` AS v WHERE v.`_rowid_` = r._id0)
ON CONFLICT (_key0) DO UPDATE SET _input0 = _input0 + excluded._input0, _input1 = _input1 + excluded._input1;
DELETE FROM `wilsonsql_plain_20d68c_rivals` WHERE TRUE;
INSERT INTO `wilsonsql_plain_20d68c_tally` (_key0, _input0, _input1)
SELECT NEW.`comment_id`, CASE WHEN NEW.`value` > 0 THEN 1 ELSE 0 END, CASE WHEN NEW.`value` < 0 THEN 1 ELSE 0 END
WHERE (NEW.`comment_id` IS NOT NULL)
ON CONFLICT (_key0) DO UPDATE SET _input0 = _input0 + excluded._input0, _input1 = _input1 + excluded._input1;
END;

-- Create trigger wilsonsql_plain_20d68c_vote_update
CREATE TRIGGER `wilsonsql_plain_20d68c_vote_update` AFTER UPDATE ON `votes`
WHEN OLD.`comment_id` IS NOT NEW.`comment_id` COLLATE BINARY OR OLD.`value` IS NOT NEW.`value` COLLATE BINARY OR OLD.`_rowid_` IS NOT NEW.`_rowid_` COLLATE BINARY OR OLD.`id` IS NOT NEW.`id` COLLATE BINARY
BEGIN
INSERT INTO `wilsonsql_plain_20d68c_tally` (_key0, _input0, _input1)
SELECT _key0, -_input0, -_input1 FROM `wilsonsql_plain_20d68c_rivals` AS r
WHERE NEW.`_rowid_` = r._id0 OR NOT EXISTS (SELECT 1 FROM `votes` AS v WHERE v.`_rowid_` = r._id0)
ON CONFLICT (_key0) DO UPDATE SET _input0 = _input0 + excluded._input0, _input1 = _input1 + excluded._input1;
DELETE FROM `wilsonsql_plain_20d68c_rivals` WHERE TRUE;
INSERT INTO `wilsonsql_plain_20d68c_tally` (_key0, _input0, _input1)
SELECT OLD.`comment_id`, -CASE WHEN OLD.`value` > 0 THEN 1 ELSE 0 END, -CASE WHEN OLD.`value` < 0 THEN 1 ELSE 0 END
WHERE (OLD.`comment_id` IS NOT NULL)
ON CONFLICT (_key0) DO UPDATE SET _input0 = _input0 + excluded._input0, _input1 = _input1 + excluded._input1;
INSERT INTO `wilsonsql_plain_20d68c_tally` (_key0, _input0, _input1)
SELECT NEW.`comment_id`, CASE WHEN NEW.`value` > 0 THEN 1 ELSE 0 END, CASE WHEN NEW.`value` < 0 THEN 1 ELSE 0 END
WHERE (NEW.`comment_id` IS NOT NULL)
ON CONFLICT (_key0) DO UPDATE SET _input0 = _input0 + excluded._input0, _input1 = _input1 + excluded._input1;
END;

-- Create trigger wilsonsql_plain_20d68c_vote_delete
CREATE TRIGGER `wilsonsql_plain_20d68c_vote_delete` AFTER DELETE ON `votes`
BEGIN
DELETE FROM `wilsonsql_plain_20d68c_rivals` WHERE OLD.`_rowid_` = _id0;
INSERT INTO `wilsonsql_plain_20d68c_tally` (_key0, _input0, _input1)
SELECT OLD.`comment_id`, -CASE WHEN OLD.`value` > 0 THEN 1 ELSE 0 END, -CASE WHEN OLD.`value` < 0 THEN 1 ELSE 0 END
WHERE (OLD.`comment_id` IS NOT NULL)
ON CONFLICT (_key0) DO UPDATE SET _input0 = _input0 + excluded._input0, _input1 = _input1 + excluded._input1;
END;

-- Create view plain
CREATE VIEW `plain` /* wilsonsql {"format": 1, "tag": "", "options": {"name": "plain", "table": "comments", "votes": "votes", "item": ["comment_id"], "up_when": "value > 0", "down_when": "value < 0", "key": ["id"]}} */ AS
SELECT
  t._key0 AS `id`,
  t._up AS `up`,
  t._down AS `down`,
  t._score AS `score`,
  t._tiebreak AS `tiebreak`
FROM `wilsonsql_plain_20d68c_tally` AS t CROSS JOIN `comments` AS i ON i.`id` = t._key0
WHERE t._listed = 1;

-- Count the votes
DELETE FROM `wilsonsql_plain_20d68c_tally`;
INSERT INTO `wilsonsql_plain_20d68c_tally` (_key0, _listed)
SELECT `id` AS _key0, TRUE AS _listed
FROM `comments`
WHERE `id` IS NOT NULL
ON CONFLICT (_key0) DO UPDATE SET _listed = excluded._listed;
INSERT INTO `wilsonsql_plain_20d68c_tally` (_key0, _input0, _input1)
SELECT `comment_id` AS _key0, SUM(CASE WHEN `value` > 0 THEN 1 ELSE 0 END) AS _input0, SUM(CASE WHEN `value` < 0 THEN 1 ELSE 0 END) AS _input1
FROM `votes`
WHERE (`comment_id` IS NOT NULL)
GROUP BY `comment_id`
ON CONFLICT (_key0) DO UPDATE SET _input0 = _input0 + excluded._input0, _input1 = _input1 + excluded._input1;

-- Try the view
SELECT * FROM `plain` LIMIT 0;

-- Keep it
RELEASE wilsonsql;

-- Run this so that it stops at the first error:
--   sqlite3 -bail DATABASE < FILE

-- Do all of this, or none
SAVEPOINT wilsonsql;

-- Create view fresh
CREATE VIEW `fresh` /* wilsonsql {"format": 1, "tag": "", "options": {"name": "fresh", "table": "comments", "votes": "votes", "item": ["comment_id"], "up_when": "value > 0", "down_when": "value < 0", "score": "bayes", "at": "cast_at", "key": ["id"], "half_life": "5y"}} */ AS
WITH wilsonsql_items AS (
SELECT `id` AS _key0
FROM `comments`
), wilsonsql_votes AS (
SELECT `comment_id` AS _key0, SUM(CASE WHEN `value` > 0 THEN CASE WHEN ((ROUND((JULIANDAY('now') - 2440587.5) * 864e5) / 1e3) - CASE WHEN TYPEOF(`cast_at`) IN ('integer', 'real') THEN CAST(`cast_at` AS REAL) WHEN (`cast_at`) GLOB '[0-9]*' THEN ROUND((JULIANDAY(`cast_at`) - 2440587.5) * 864e5) / 1e3 END) > 0 THEN POWER(0.5e0, ((ROUND((JULIANDAY('now') - 2440587.5) * 864e5) / 1e3) - CASE WHEN TYPEOF(`cast_at`) IN ('integer', 'real') THEN CAST(`cast_at` AS REAL) WHEN (`cast_at`) GLOB '[0-9]*' THEN ROUND((JULIANDAY(`cast_at`) - 2440587.5) * 864e5) / 1e3 END) / 157788000e0) WHEN ((ROUND((JULIANDAY('now') - 2440587.5) * 864e5) / 1e3) - CASE WHEN TYPEOF(`cast_at`) IN ('integer', 'real') THEN CAST(`cast_at` AS REAL) WHEN (`cast_at`) GLOB '[0-9]*' THEN ROUND((JULIANDAY(`cast_at`) - 2440587.5) * 864e5) / 1e3 END) <= 0 THEN 1e0 ELSE 0e0 END ELSE 0 END) AS _input0, SUM(CASE WHEN `value` < 0 THEN CASE WHEN ((ROUND((JULIANDAY('now') - 2440587.5) * 864e5) / 1e3) - CASE WHEN TYPEOF(`cast_at`) IN ('integer', 'real') THEN CAST(`cast_at` AS REAL) WHEN (`cast_at`) GLOB '[0-9]*' THEN ROUND((JULIANDAY(`cast_at`) - 2440587.5) * 864e5) / 1e3 END) > 0 THEN POWER(0.5e0, ((ROUND((JULIANDAY('now') - 2440587.5) * 864e5) / 1e3) - CASE WHEN TYPEOF(`cast_at`) IN ('integer', 'real') THEN CAST(`cast_at` AS REAL) WHEN (`cast_at`) GLOB '[0-9]*' THEN ROUND((JULIANDAY(`cast_at`) - 2440587.5) * 864e5) / 1e3 END) / 157788000e0) WHEN ((ROUND((JULIANDAY('now') - 2440587.5) * 864e5) / 1e3) - CASE WHEN TYPEOF(`cast_at`) IN ('integer', 'real') THEN CAST(`cast_at` AS REAL) WHEN (`cast_at`) GLOB '[0-9]*' THEN ROUND((JULIANDAY(`cast_at`) - 2440587.5) * 864e5) / 1e3 END) <= 0 THEN 1e0 ELSE 0e0 END ELSE 0 END) AS _input1
FROM `votes`
WHERE (`comment_id` IS NOT NULL)
GROUP BY `comment_id`
), wilsonsql_rows AS (
SELECT i._key0 AS _key0, votes._input0 AS _input0, votes._input1 AS _input1
FROM wilsonsql_items AS i
LEFT JOIN wilsonsql_votes AS votes ON votes._key0 = i._key0
), wilsonsql_stage0 AS (
SELECT s.*, CASE WHEN CAST(_input0 AS REAL) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN MIN(CAST(_input0 AS REAL), 1e100) ELSE 0e0 END AS _up, CASE WHEN CAST(_input1 AS REAL) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN MIN(CAST(_input1 AS REAL), 1e100) ELSE 0e0 END AS _down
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
FROM wilsonsql_stage3;

-- Try the view
SELECT * FROM `fresh` LIMIT 0;

-- Keep it
RELEASE wilsonsql;
