-- Does the work of: wilsonsql create best --table comments --votes votes --item comment_id --up-when 'value > 0' --down-when 'value < 0' --at cast_at --key id --half-life 7d
-- wilsonsql {"format": 2, "ranking": "best", "migration": 1, "options": {"name": "best", "table": "comments", "votes": "votes", "item": ["comment_id"], "up_when": "value > 0", "down_when": "value < 0", "at": "cast_at", "key": ["id"], "half_life": "7d"}}
--
-- Makes the view best, which scores the rows as it is read.
-- It makes no write wait. The view has its reader's rights.
-- Run it so that it stops at the first error. After a failure, run it again.
--   mysql --default-character-set=utf8mb4 DATABASE < FILE

-- Check that the ranking can be made
-- A script cannot SIGNAL, but the error for a bad sql_mode quotes it, up to a comma.
SET sql_mode = CASE
  WHEN EXISTS (
    SELECT 1 FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name = 'best'
  ) AND NOT EXISTS (
    SELECT 1 FROM information_schema.views
    WHERE table_schema = DATABASE() AND table_name = 'best'
      AND (
        LOCATE('"generated": "3bee34d4"', view_definition)
        -- What is left of a ranking that was being dropped, or whose tables were, is no obstacle.
        OR LOCATE('"dropping": ', view_definition)
        OR LOCATE('"order": "', view_definition) AND NOT EXISTS (
          SELECT 1 FROM information_schema.triggers
          WHERE trigger_schema = DATABASE() AND trigger_name LIKE 'wilsonsql_best_378288_%'
            AND event_object_table NOT LIKE 'wilsonsql%'
        ) AND NOT EXISTS (
          SELECT 1 FROM information_schema.columns
          WHERE table_schema = DATABASE() AND column_name LIKE 'wilsonsql_best_378288_%'
        )
      )
  ) THEN 'The name best is taken by something other than this ranking (see --replace).'
  ELSE @@sql_mode
END;

-- Wait for no lock longer than a second
SET
  @wilsonsql_sql_mode = @@sql_mode, sql_mode = 'NO_ENGINE_SUBSTITUTION',
  @wilsonsql_lock_wait_timeout = @@lock_wait_timeout, lock_wait_timeout = 1,
  @wilsonsql_innodb_lock_wait_timeout = @@innodb_lock_wait_timeout, innodb_lock_wait_timeout = 1,
  @wilsonsql_group_concat_max_len = @@group_concat_max_len, group_concat_max_len = 1000000;

-- Create view best
CREATE OR REPLACE SQL SECURITY INVOKER VIEW `best` AS
WITH wilsonsql_items AS (
  SELECT
    `id`
  FROM `comments`
), wilsonsql_ages AS (
  SELECT
    `comment_id`,
    ((TIMESTAMPDIFF(MICROSECOND, '1970-01-01 00:00:00', UTC_TIMESTAMP(6)) / 1e6)
      - (TIMESTAMPDIFF(MICROSECOND, '1970-01-01 00:00:00', `cast_at`) / 1e6)) AS `age`,
    CASE WHEN `value` > 0 THEN 1 ELSE 0 END AS `up_votes`,
    CASE WHEN `value` < 0 THEN 1 ELSE 0 END AS `down_votes`
  FROM `votes`
  WHERE `comment_id` IS NOT NULL
), wilsonsql_votes AS (
  SELECT
    `comment_id`,
    SUM(CASE
      WHEN v.`up_votes` = 0 THEN 0e0
      WHEN v.`age` > 0 THEN v.`up_votes` * POWER(0.5e0, v.`age` / 604800e0)
      WHEN v.`age` <= 0 THEN v.`up_votes`
      ELSE 0e0
    END) AS `up_votes`,
    SUM(CASE
      WHEN v.`down_votes` = 0 THEN 0e0
      WHEN v.`age` > 0 THEN v.`down_votes` * POWER(0.5e0, v.`age` / 604800e0)
      WHEN v.`age` <= 0 THEN v.`down_votes`
      ELSE 0e0
    END) AS `down_votes`
  FROM wilsonsql_ages AS v
  GROUP BY `comment_id`
), wilsonsql_rows AS (
  SELECT
    i.`id` AS `id`,
    v.`up_votes` AS `up_votes`,
    v.`down_votes` AS `down_votes`
  FROM wilsonsql_items AS i
  LEFT JOIN wilsonsql_votes AS v ON v.`comment_id` = i.`id`
), wilsonsql_counts AS (
  SELECT
    s.*,
    CASE
      WHEN CAST(`up_votes` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308
        THEN LEAST(CAST(`up_votes` AS DOUBLE), 1e100)
      ELSE 0e0
    END AS `up`,
    CASE
      WHEN CAST(`down_votes` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308
        THEN LEAST(CAST(`down_votes` AS DOUBLE), 1e100)
      ELSE 0e0
    END AS `down`
  FROM wilsonsql_rows AS s
)
SELECT
  `id` AS `id`,
  `up` AS `up`,
  `down` AS `down`,
  CASE
    WHEN `up` > 0 THEN CASE
      WHEN `down` > 0 THEN 1 / (1 + `down` / `up`)
        / (1 + (1.9208e0 + 1.96e0 * SQRT(0.9604e0 + 1 / (1 / `up` + 1 / `down`))) / `up`)
      ELSE 1 / (1 + 3.8416e0 / `up`)
    END
    ELSE 0e0
  END AS `score`,
  0 - `down` AS `tiebreak`
FROM wilsonsql_counts
  -- A view can have no comment, so a condition that is always true holds this.
WHERE 'wilsonsql {"format": 2, "ranking": "best", "generated": "3bee34d4",
    "options": {"name": "best", "table": "comments", "votes": "votes",
    "item": ["comment_id"], "up_when": "value > 0", "down_when": "value < 0",
    "at": "cast_at", "key": ["id"], "half_life": "7d"},
    "stored": {"view": "13784e"}}' <> '';

-- Restore the session
SET
  sql_mode = @wilsonsql_sql_mode,
  lock_wait_timeout = @wilsonsql_lock_wait_timeout,
  innodb_lock_wait_timeout = @wilsonsql_innodb_lock_wait_timeout,
  group_concat_max_len = @wilsonsql_group_concat_max_len;
