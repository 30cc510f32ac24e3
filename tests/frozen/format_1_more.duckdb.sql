-- Run this so that it stops at the first error:
--   duckdb -bail DATABASE < FILE

-- Do all of this, or none
BEGIN;

-- Create view risky
CREATE OR REPLACE VIEW "risky" AS
WITH wilsonsql_items AS (
SELECT "id" AS _key0, "positive" AS _input0, "negative" AS _input1
FROM "comments"
), wilsonsql_stage0 AS (
SELECT s.*, CASE WHEN TYPEOF(_input0) LIKE '%INT%' AND CAST(_input0 AS DOUBLE) >= 0 THEN CAST(_input0 AS DOUBLE) WHEN CAST(_input0 AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(_input0 AS DOUBLE), 1e100) ELSE 0e0 END AS _up, CASE WHEN TYPEOF(_input1) LIKE '%INT%' AND CAST(_input1 AS DOUBLE) >= 0 THEN CAST(_input1 AS DOUBLE) WHEN CAST(_input1 AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(_input1 AS DOUBLE), 1e100) ELSE 0e0 END AS _down
FROM wilsonsql_items AS s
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
  _a / (_a + _b * EXP(SQRT(_v) * (((((0.00114789977e0 * _u + 0.001831354922e0) * _v + (((0.0018060984e0 * _u + 0.0012994748e0) * _u - 0.00071820145e0) * _u - 0.000404383398e0)) * _v + ((((-0.0027895522e0 * _u - 0.00767457638e0) * _u - 0.0025509114e0) * _u + 0.04862712063e0) * _u + 0.060184700687e0)) * _v + (((((0.0043638908e0 * _u + 0.0053459736e0) * _u + 0.0405086862e0) * _u + 0.08397572902e0) * _u + 0.06978645006e0) * _u + 0.02832147435e0)) * _v + (((((0.00088380276e0 * _u + 0.00768954504e0) * _u + 0.043559442e0) * _u + 0.1152600782e0) * _u + 0.35873231687e0) * _u + 0.35405871555e0)) / (((((((8.0586072e-06) * _v + (-0.000242286572e0)) * _v + ((-0.0004121886e0 * _u - 0.0001332089e0) * _u + 0.004600616845e0)) * _v + ((0.00770851609e0 * _u - 0.00343837927e0) * _u - 0.00954827701e0)) * _v + (((-0.0055284223e0 * _u - 0.0238926386e0) * _u - 0.0050232573e0) * _u + 0.13697857574e0)) * _v + (((((-0.0007379055e0 * _u + 0.013446824e0) * _u - 0.014277711e0) * _u + 0.105705799e0) * _u + 0.0662507719e0) * _u + 0.0112004097e0)) * _v + ((((0.00200657e0 * _u + 0.012318748e0) * _u + 0.0872875267e0) * _u + 0.1377075408e0) * _u + 0.82200203327e0)))) AS "score",
  0 - _down AS "tiebreak"
FROM wilsonsql_stage3;
COMMENT ON VIEW "risky" IS 'wilsonsql {"format": 1, "tag": "bfbfd4", "options": {"name": "risky", "table": "comments", "up": "positive", "down": "negative", "score": "bayes", "risk": 2, "key": ["id"]}}';

-- Keep it
COMMIT;

-- Run this so that it stops at the first error:
--   duckdb -bail DATABASE < FILE

-- Do all of this, or none
BEGIN;

-- Create view weighed
CREATE OR REPLACE VIEW "weighed" AS
WITH wilsonsql_items AS (
SELECT "id" AS _key0, "post_id" AS _within0, "created_at" AS _tiebreak
FROM "comments"
WHERE ("deleted" = 0)
), wilsonsql_votes AS (
SELECT "comment_id" AS _key0, SUM(CASE WHEN "value" > 0 THEN CASE WHEN CAST("weight" AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST("weight" AS DOUBLE), 1e100) ELSE 0e0 END ELSE 0 END) AS _input0, SUM(CASE WHEN "value" < 0 THEN CASE WHEN CAST("weight" AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST("weight" AS DOUBLE), 1e100) ELSE 0e0 END ELSE 0 END) AS _input1
FROM "votes"
WHERE ("comment_id" IS NOT NULL)
GROUP BY "comment_id"
), wilsonsql_rows AS (
SELECT i._key0 AS _key0, i._within0 AS _within0, i._tiebreak AS _tiebreak, votes._input0 AS _input0, votes._input1 AS _input1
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
  _within0 AS "post_id",
  _up AS "up",
  _down AS "down",
  1 / (1 + _b / _a) / (1 + (1.9207999999999998e0 + 1.96e0 * SQRT(0.9603999999999999e0 + 1 / (1 / _a + 1 / _b))) / _a) AS "score",
  _tiebreak AS "tiebreak"
FROM wilsonsql_stage1;
COMMENT ON VIEW "weighed" IS 'wilsonsql {"format": 1, "tag": "536a0f", "options": {"name": "weighed", "table": "comments", "votes": "votes", "item": ["comment_id"], "up_when": "value > 0", "down_when": "value < 0", "key": ["id"], "within": ["post_id"], "where": "deleted = 0", "tiebreak": "created_at", "weight": "weight"}}';

-- Keep it
COMMIT;

-- Run this so that it stops at the first error:
--   duckdb -bail DATABASE < FILE

-- Do all of this, or none
BEGIN;

-- Create view informed
CREATE OR REPLACE VIEW "informed" AS
WITH wilsonsql_items AS (
SELECT "id" AS _key0, "positive" AS _input0, "negative" AS _input1, "post_id" AS _parent0
FROM "comments"
), wilsonsql_priors AS (
SELECT "id" AS _parent0, "rank_hint" AS _prior_up
FROM "comments"
), wilsonsql_rows AS (
SELECT i._key0 AS _key0, i._input0 AS _input0, i._input1 AS _input1, i._parent0 AS _parent0, priors._prior_up AS _prior_up
FROM wilsonsql_items AS i
LEFT JOIN wilsonsql_priors AS priors ON priors._parent0 = i._parent0
), wilsonsql_stage0 AS (
SELECT s.*, CASE WHEN TYPEOF(_input0) LIKE '%INT%' AND CAST(_input0 AS DOUBLE) >= 0 THEN CAST(_input0 AS DOUBLE) WHEN CAST(_input0 AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(_input0 AS DOUBLE), 1e100) ELSE 0e0 END AS _up, CASE WHEN TYPEOF(_input1) LIKE '%INT%' AND CAST(_input1 AS DOUBLE) >= 0 THEN CAST(_input1 AS DOUBLE) WHEN CAST(_input1 AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(_input1 AS DOUBLE), 1e100) ELSE 0e0 END AS _down
FROM wilsonsql_rows AS s
)
SELECT
  _key0 AS "id",
  _up AS "up",
  _down AS "down",
  (_up + CASE WHEN CAST(_prior_up AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(_prior_up AS DOUBLE), 1e100) ELSE 1e0 END) / (_up + CASE WHEN CAST(_prior_up AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308 THEN LEAST(CAST(_prior_up AS DOUBLE), 1e100) ELSE 1e0 END + _down + 1e0) AS "score",
  0 - _down AS "tiebreak"
FROM wilsonsql_stage0;
COMMENT ON VIEW "informed" IS 'wilsonsql {"format": 1, "tag": "512b08", "options": {"name": "informed", "table": "comments", "up": "positive", "down": "negative", "score": "mean", "prior_up": "rank_hint", "key": ["id"], "prior_table": "comments", "prior_key": ["post_id"], "prior_table_key": ["id"]}}';

-- Keep it
COMMIT;
