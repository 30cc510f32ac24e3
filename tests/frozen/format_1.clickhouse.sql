-- Run this so that it stops at the first error:
--   clickhouse-client --database DATABASE --queries-file FILE

-- Check that the ranking can be made
SELECT throwIf(count() > 0, 'The name plain is taken by something other than this ranking (see --replace).') FROM system.tables
WHERE database = currentDatabase() AND name = 'plain' AND NOT startsWith(comment, 'wilsonsql {"format": 1, "tag": "55656d"');
SELECT throwIf(count() > 0, 'votes must be an append-only table on one server. Count its votes in a view of your own, and rank that with --up and --down.') FROM system.tables
WHERE database = currentDatabase() AND name = 'votes' AND engine NOT IN ('MergeTree', 'Log', 'TinyLog', 'StripeLog', 'Memory');
DESCRIBE (WITH wilsonsql_items AS (
SELECT "id" AS _key0
FROM "comments"
), wilsonsql_votes AS (
SELECT "comment_id" AS _key0, SUM(CASE WHEN "value" > 0 THEN 1 ELSE 0 END) AS _input0, SUM(CASE WHEN "value" < 0 THEN 1 ELSE 0 END) AS _input1
FROM "votes"
WHERE ("comment_id" IS NOT NULL)
GROUP BY "comment_id"
), wilsonsql_rows AS (
SELECT i._key0 AS _key0, votes._input0 AS _input0, votes._input1 AS _input1
FROM wilsonsql_items AS i
LEFT JOIN wilsonsql_votes AS votes ON votes._key0 = i._key0
), wilsonsql_stage0 AS (
SELECT s.*, CASE WHEN toFloat64(_input0) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(toFloat64(_input0), 1e100) ELSE 0e0 END AS _up, CASE WHEN toFloat64(_input1) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(toFloat64(_input1), 1e100) ELSE 0e0 END AS _down, _up AS _a, _down + 1e-150 AS _b
FROM wilsonsql_rows AS s
)
SELECT
  _key0 AS "id",
  _up AS "up",
  _down AS "down",
  1 / (1 + _b / _a) / (1 + (1.9207999999999998e0 + 1.96e0 * SQRT(0.9603999999999999e0 + 1 / (1 / _a + 1 / _b))) / _a) AS "score",
  0 - _down AS "tiebreak"
FROM wilsonsql_stage0);

-- Sum the votes as they arrive
CREATE TABLE IF NOT EXISTS "wilsonsql_plain_20d68c_tally" ENGINE = SummingMergeTree ORDER BY (_key0)
SETTINGS allow_nullable_key = 1 EMPTY AS
SELECT _key0, toFloat64(v._input0) AS _input0, toFloat64(v._input1) AS _input1 FROM (SELECT "comment_id" AS _key0, SUM(CASE WHEN "value" > 0 THEN 1 ELSE 0 END) AS _input0, SUM(CASE WHEN "value" < 0 THEN 1 ELSE 0 END) AS _input1
FROM "votes"
WHERE ("comment_id" IS NOT NULL)
GROUP BY "comment_id") AS v;
CREATE MATERIALIZED VIEW IF NOT EXISTS "wilsonsql_plain_20d68c_feed" TO "wilsonsql_plain_20d68c_tally" AS
SELECT _key0, toFloat64(v._input0) AS _input0, toFloat64(v._input1) AS _input1 FROM (SELECT "comment_id" AS _key0, SUM(CASE WHEN "value" > 0 THEN 1 ELSE 0 END) AS _input0, SUM(CASE WHEN "value" < 0 THEN 1 ELSE 0 END) AS _input1
FROM "votes"
WHERE ("comment_id" IS NOT NULL)
GROUP BY "comment_id") AS v;

-- Add what the tally lacks. Run again, this mends it
INSERT INTO "wilsonsql_plain_20d68c_tally"
SELECT _key0, SUM(t._input0) AS _input0, SUM(t._input1) AS _input1 FROM (SELECT _key0, toFloat64(v._input0) AS _input0, toFloat64(v._input1) AS _input1 FROM (SELECT "comment_id" AS _key0, SUM(CASE WHEN "value" > 0 THEN 1 ELSE 0 END) AS _input0, SUM(CASE WHEN "value" < 0 THEN 1 ELSE 0 END) AS _input1
FROM "votes"
WHERE ("comment_id" IS NOT NULL)
GROUP BY "comment_id") AS v
UNION ALL SELECT _key0, -_input0, -_input1 FROM "wilsonsql_plain_20d68c_tally") AS t GROUP BY _key0;

-- Create view plain
CREATE OR REPLACE VIEW "plain" SQL SECURITY INVOKER AS
(WITH wilsonsql_items AS (
SELECT "id" AS _key0
FROM "comments"
), wilsonsql_votes AS (
SELECT _key0, SUM(t._input0) AS _input0, SUM(t._input1) AS _input1 FROM "wilsonsql_plain_20d68c_tally" AS t GROUP BY _key0
), wilsonsql_rows AS (
SELECT i._key0 AS _key0, votes._input0 AS _input0, votes._input1 AS _input1
FROM wilsonsql_items AS i
LEFT JOIN wilsonsql_votes AS votes ON votes._key0 = i._key0
), wilsonsql_stage0 AS (
SELECT s.*, CASE WHEN toFloat64(_input0) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(toFloat64(_input0), 1e100) ELSE 0e0 END AS _up, CASE WHEN toFloat64(_input1) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(toFloat64(_input1), 1e100) ELSE 0e0 END AS _down, _up AS _a, _down + 1e-150 AS _b
FROM wilsonsql_rows AS s
)
SELECT
  _key0 AS "id",
  _up AS "up",
  _down AS "down",
  1 / (1 + _b / _a) / (1 + (1.9207999999999998e0 + 1.96e0 * SQRT(0.9603999999999999e0 + 1 / (1 / _a + 1 / _b))) / _a) AS "score",
  0 - _down AS "tiebreak"
FROM wilsonsql_stage0)
COMMENT 'wilsonsql {"format": 1, "tag": "55656d", "options": {"name": "plain", "table": "comments", "votes": "votes", "item": ["comment_id"], "up_when": "value > 0", "down_when": "value < 0", "key": ["id"]}}';
