-- Run this so that it stops at the first error:
--   spark-sql -f FILE

-- Create view plain
CREATE VIEW `plain` COMMENT 'wilsonsql {"format": 1, "tag": "55656d", "options": {"name": "plain", "table": "comments", "votes": "votes", "item": ["comment_id"], "up_when": "value > 0", "down_when": "value < 0", "key": ["id"]}}' AS
WITH wilsonsql_items AS (
SELECT `id` AS _key0
FROM `comments`
), wilsonsql_votes AS (
SELECT `comment_id` AS _key0, SUM(CASE WHEN `value` > 0 THEN 1 ELSE 0 END) AS _input0, SUM(CASE WHEN `value` < 0 THEN 1 ELSE 0 END) AS _input1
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
)
SELECT
  _key0 AS `id`,
  _up AS `up`,
  _down AS `down`,
  CASE WHEN _up > 0 THEN CASE WHEN _down > 0 THEN 1 / (1 + _down / _up) / (1 + (1.9207999999999998e0 + 1.96e0 * SQRT(0.9603999999999999e0 + 1 / (1 / _up + 1 / _down))) / _up) ELSE 1 / (1 + 3.8415999999999997e0 / _up) END ELSE 0e0 END AS `score`,
  0 - _down AS `tiebreak`
FROM wilsonsql_stage0;
