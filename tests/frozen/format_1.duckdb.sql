-- Run this so that it stops at the first error:
--   duckdb -bail DATABASE < FILE

-- Do all of this, or none
BEGIN;

-- Create view best
CREATE OR REPLACE VIEW "best" AS
WITH wilsonsql_items AS (
SELECT "id" AS _key0, "post_id" AS _within0, CASE WHEN "rank_hint" = 3 THEN TRUE ELSE FALSE END AS _pinned, "body" AS _extra0, "positive" AS _input0, "negative" AS _input1
FROM "comments"
WHERE ("deleted" = 0)
), wilsonsql_stage0 AS (
SELECT s.*, CASE WHEN TYPEOF(_input0) LIKE '%INT%' AND CAST(_input0 AS DOUBLE) >= 0 THEN CAST(_input0 AS DOUBLE) WHEN CAST(_input0 AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(_input0 AS DOUBLE), 1e100) ELSE 0e0 END AS _up, CASE WHEN TYPEOF(_input1) LIKE '%INT%' AND CAST(_input1 AS DOUBLE) >= 0 THEN CAST(_input1 AS DOUBLE) WHEN CAST(_input1 AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(_input1 AS DOUBLE), 1e100) ELSE 0e0 END AS _down
FROM wilsonsql_items AS s
), wilsonsql_stage1 AS (
SELECT s.*, _up + 1e-300 AS _a, _down + 1e-150 AS _b
FROM wilsonsql_stage0 AS s
)
SELECT
  _key0 AS "id",
  _within0 AS "post_id",
  _up AS "up",
  _down AS "down",
  1 / (1 + _b / _a) / (1 + (1.9207999999999998e0 + 1.96e0 * SQRT(0.9603999999999999e0 + 1 / (1 / _a + 1 / _b))) / _a) AS "score",
  0 - _down AS "tiebreak",
  _pinned AS "pinned",
  _extra0 AS "body"
FROM wilsonsql_stage1;
COMMENT ON VIEW "best" IS 'wilsonsql {"format": 1, "tag": "f1b70c", "options": {"name": "best", "table": "comments", "up": "positive", "down": "negative", "key": ["id"], "within": ["post_id"], "where": "deleted = 0", "first": "rank_hint = 3", "columns": ["body"]}}';

-- Keep it
COMMIT;

-- Run this so that it stops at the first error:
--   duckdb -bail DATABASE < FILE

-- Do all of this, or none
BEGIN;

-- Create view plain
CREATE OR REPLACE VIEW "plain" AS
WITH wilsonsql_items AS (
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
SELECT s.*, CASE WHEN TYPEOF(_input0) LIKE '%INT%' AND CAST(_input0 AS DOUBLE) >= 0 THEN CAST(_input0 AS DOUBLE) WHEN CAST(_input0 AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(_input0 AS DOUBLE), 1e100) ELSE 0e0 END AS _up, CASE WHEN TYPEOF(_input1) LIKE '%INT%' AND CAST(_input1 AS DOUBLE) >= 0 THEN CAST(_input1 AS DOUBLE) WHEN CAST(_input1 AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(_input1 AS DOUBLE), 1e100) ELSE 0e0 END AS _down
FROM wilsonsql_rows AS s
), wilsonsql_stage1 AS (
SELECT s.*, _up + 1e-300 AS _a, _down + 1e-150 AS _b
FROM wilsonsql_stage0 AS s
)
SELECT
  _key0 AS "id",
  _up AS "up",
  _down AS "down",
  1 / (1 + _b / _a) / (1 + (1.9207999999999998e0 + 1.96e0 * SQRT(0.9603999999999999e0 + 1 / (1 / _a + 1 / _b))) / _a) AS "score",
  0 - _down AS "tiebreak"
FROM wilsonsql_stage1;
COMMENT ON VIEW "plain" IS 'wilsonsql {"format": 1, "tag": "55656d", "options": {"name": "plain", "table": "comments", "votes": "votes", "item": ["comment_id"], "up_when": "value > 0", "down_when": "value < 0", "key": ["id"]}}';

-- Keep it
COMMIT;

-- Run this so that it stops at the first error:
--   duckdb -bail DATABASE < FILE

-- Do all of this, or none
BEGIN;

-- Create view fresh
CREATE OR REPLACE VIEW "fresh" AS
WITH wilsonsql_items AS (
SELECT "id" AS _key0
FROM "comments"
), wilsonsql_votes AS (
SELECT "comment_id" AS _key0, SUM(CASE WHEN "value" > 0 THEN CASE WHEN (EPOCH(NOW()) - CASE WHEN ISFINITE("cast_at") THEN EPOCH("cast_at") WHEN ("cast_at") = 'infinity' THEN 1e13 END) > 0 THEN POWER(0.5e0, (EPOCH(NOW()) - CASE WHEN ISFINITE("cast_at") THEN EPOCH("cast_at") WHEN ("cast_at") = 'infinity' THEN 1e13 END) / 157788000e0) WHEN (EPOCH(NOW()) - CASE WHEN ISFINITE("cast_at") THEN EPOCH("cast_at") WHEN ("cast_at") = 'infinity' THEN 1e13 END) <= 0 THEN 1e0 ELSE 0e0 END ELSE 0 END) AS _input0, SUM(CASE WHEN "value" < 0 THEN CASE WHEN (EPOCH(NOW()) - CASE WHEN ISFINITE("cast_at") THEN EPOCH("cast_at") WHEN ("cast_at") = 'infinity' THEN 1e13 END) > 0 THEN POWER(0.5e0, (EPOCH(NOW()) - CASE WHEN ISFINITE("cast_at") THEN EPOCH("cast_at") WHEN ("cast_at") = 'infinity' THEN 1e13 END) / 157788000e0) WHEN (EPOCH(NOW()) - CASE WHEN ISFINITE("cast_at") THEN EPOCH("cast_at") WHEN ("cast_at") = 'infinity' THEN 1e13 END) <= 0 THEN 1e0 ELSE 0e0 END ELSE 0 END) AS _input1
FROM "votes"
WHERE ("comment_id" IS NOT NULL)
GROUP BY "comment_id"
), wilsonsql_rows AS (
SELECT i._key0 AS _key0, votes._input0 AS _input0, votes._input1 AS _input1
FROM wilsonsql_items AS i
LEFT JOIN wilsonsql_votes AS votes ON votes._key0 = i._key0
), wilsonsql_stage0 AS (
SELECT s.*, CASE WHEN TYPEOF(_input0) LIKE '%INT%' AND CAST(_input0 AS DOUBLE) >= 0 THEN CAST(_input0 AS DOUBLE) WHEN CAST(_input0 AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(_input0 AS DOUBLE), 1e100) ELSE 0e0 END AS _up, CASE WHEN TYPEOF(_input1) LIKE '%INT%' AND CAST(_input1 AS DOUBLE) >= 0 THEN CAST(_input1 AS DOUBLE) WHEN CAST(_input1 AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(_input1 AS DOUBLE), 1e100) ELSE 0e0 END AS _down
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
  _key0 AS "id",
  _up AS "up",
  _down AS "down",
  _a / (_a + _b * EXP(SQRT(_v) * ((((((-0.0008027255e0 * _u + 0.000808561055e0) * _u + 0.0111651531e0) * _v + (((0.00309864184e0 * _u + 0.00824633857e0) * _u + 0.00131630771e0) * _u - 0.00017333513e0)) * _v + (((0.00603069155e0 * _u + 0.0179624202e0) * _u + 0.03116617037e0) * _u + 0.18360732401e0)) * _v + (((((0.0023239552e0 * _u + 0.0151202279e0) * _u + 0.07031310322e0) * _u + 0.2271979346e0) * _u + 0.26842840551e0) * _u - 0.08710738575e0)) * _v + (((((0.002336754e0 * _u + 0.0130773069e0) * _u + 0.08262664502e0) * _u + 0.2941726798e0) * _u + 0.49833867171e0) * _u + 0.83181854036e0)) / (((((((3.6905942e-05) * _v + (0.00023397859e0 * _u - 0.0008395032191e0)) * _v + (-0.00430042493e0 * _u + 0.01186670837e0)) * _v + (((-0.0012741193e0 * _u + 0.0101854364e0) * _u + 0.00160852068e0) * _u - 0.01518699694e0)) * _v + ((((0.0010265868e0 * _u - 0.00565661398e0) * _u + 0.0205532955e0) * _u - 0.08043225164e0) * _u + 0.19908125594e0)) * _v + (((((-0.0004623219e0 * _u + 0.00632658388e0) * _u + 0.0016373289e0) * _u + 0.06393346212e0) * _u + 0.28803252424e0) * _u - 0.16054508617e0)) * _v + (((((-0.0007189903e0 * _u + 0.00976618961e0) * _u - 0.0194043931e0) * _u + 0.1922331406e0) * _u + 0.08022200667e0) * _u + 0.85983046892e0)))) AS "score",
  0 - _down AS "tiebreak"
FROM wilsonsql_stage3;
COMMENT ON VIEW "fresh" IS 'wilsonsql {"format": 1, "tag": "fc7d1e", "options": {"name": "fresh", "table": "comments", "votes": "votes", "item": ["comment_id"], "up_when": "value > 0", "down_when": "value < 0", "score": "bayes", "at": "cast_at", "key": ["id"], "half_life": "5y"}}';

-- Keep it
COMMIT;
