-- Does the work of: wilsonsql create best --table comments --up positive --down negative --key id
-- wilsonsql {"format": 2, "ranking": "best", "migration": 1, "options": {"name": "best", "table": "comments", "up": "positive", "down": "negative", "key": ["id"]}}
--
-- Makes the view best, and on comments invisible virtual columns with an index that serves its
-- order.
-- Reads and writes go on while the index is built. Each ALTER TABLE locks the table for a moment,
-- and waits at most a second for that.
-- The view has its reader's rights.
-- Run it so that it stops at the first error. After a failure, run it again.
--   mariadb --default-character-set=utf8mb4 DATABASE < FILE

-- Check that the ranking can be made
SELECT `id`, `positive`, `negative` FROM `comments` LIMIT 0;

-- A script cannot SIGNAL, but the error for a bad sql_mode quotes it, up to a comma.
SET sql_mode = CASE
  WHEN EXISTS (
    SELECT 1 FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name = 'best'
  ) AND NOT EXISTS (
    SELECT 1 FROM information_schema.views
    WHERE table_schema = DATABASE() AND table_name = 'best'
      AND (
        LOCATE('"generated": "c69eea5e"', view_definition)
        -- What is left of a ranking that was being dropped, or whose tables were, is no obstacle.
        OR LOCATE('"dropping": ', view_definition)
        OR LOCATE('"order": "', view_definition) AND NOT EXISTS (
          SELECT 1 FROM information_schema.triggers
          WHERE trigger_schema = DATABASE() AND trigger_name LIKE 'wilsonsql_best_378288_%'
        ) AND NOT EXISTS (
          SELECT 1 FROM information_schema.columns
          WHERE table_schema = DATABASE() AND column_name LIKE 'wilsonsql_best_378288_%'
        )
      )
  ) THEN 'The name best is taken by something other than this ranking (see --replace).'
  WHEN EXISTS (
    SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'comments'
      AND column_name IN ('positive', 'negative')
      AND data_type NOT IN ('tinyint', 'smallint', 'mediumint', 'int', 'bigint', 'decimal',
        'float', 'double', 'bit')
  ) THEN '--up and --down must be a number.'
  WHEN EXISTS (
    SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'comments'
      AND column_name IN ('id')
      AND data_type IN ('float', 'bit', 'enum', 'set')
  ) THEN 'The key or the tiebreak cannot be paged by. Write this script with --db.'
  WHEN NOT EXISTS (
    SELECT 1 FROM information_schema.tables
    WHERE table_schema = DATABASE() AND table_name = 'comments' AND engine = 'InnoDB'
  ) THEN 'comments must be an InnoDB table.'
  WHEN EXISTS (
    SELECT 1 FROM information_schema.referential_constraints
    WHERE constraint_schema = DATABASE() AND table_name = 'comments'
      AND (delete_rule = 'SET NULL' OR update_rule IN ('CASCADE', 'SET NULL'))
      AND constraint_name IN (
        SELECT constraint_name FROM information_schema.key_column_usage
        WHERE table_schema = DATABASE() AND table_name = 'comments'
          AND column_name IN ('negative', 'positive')
      )
  ) THEN 'comments has a foreign key that cascades. Write this script with --db.'
  ELSE @@sql_mode
END;

-- Wait for no lock longer than a second
SET
  @wilsonsql_sql_mode = @@sql_mode, sql_mode = 'NO_ENGINE_SUBSTITUTION',
  @wilsonsql_lock_wait_timeout = @@lock_wait_timeout, lock_wait_timeout = 1,
  @wilsonsql_innodb_lock_wait_timeout = @@innodb_lock_wait_timeout, innodb_lock_wait_timeout = 1,
  @wilsonsql_group_concat_max_len = @@group_concat_max_len, group_concat_max_len = 1000000;

-- Create 2 virtual columns of comments
ALTER TABLE `comments`
  ADD COLUMN IF NOT EXISTS wilsonsql_best_378288_efffce_score DOUBLE AS (
    CASE
      WHEN CAST(`positive` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308
        THEN CASE
          WHEN CAST(`negative` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308
            THEN 1 / (1
              + LEAST(CAST(`negative` AS DOUBLE), 1e100) / LEAST(CAST(`positive` AS DOUBLE), 1e100))
              / (1 + (1.9208e0 + 1.96e0
                * SQRT(0.9604e0 + 1
                  / (1 / LEAST(CAST(`positive` AS DOUBLE), 1e100)
                    + 1 / LEAST(CAST(`negative` AS DOUBLE), 1e100))))
                / LEAST(CAST(`positive` AS DOUBLE), 1e100))
          ELSE 1 / (1 + 3.8416e0 / LEAST(CAST(`positive` AS DOUBLE), 1e100))
        END
      ELSE 0e0
    END
  ) VIRTUAL INVISIBLE COMMENT 'wilsonsql_best_378288_efffce_score of comments',
  ADD COLUMN IF NOT EXISTS wilsonsql_best_378288_efffce_tiebreak DOUBLE AS (
    0 - CASE
      WHEN CAST(`negative` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308
        THEN LEAST(CAST(`negative` AS DOUBLE), 1e100)
      ELSE 0e0
    END
  ) VIRTUAL INVISIBLE COMMENT 'wilsonsql_best_378288_efffce_score of comments',
  LOCK=NONE;

-- Create index wilsonsql_best_378288_efffce_order
ALTER TABLE `comments`
  ADD INDEX IF NOT EXISTS wilsonsql_best_378288_efffce_order (
    wilsonsql_best_378288_efffce_score, wilsonsql_best_378288_efffce_tiebreak, `id`
  ) COMMENT
  'wilsonsql {"format": 2, "options": {"name": "best", "table": "comments",
    "up": "positive", "down": "negative", "key": ["id"]}}',
  LOCK=NONE;

-- Create view best
CREATE OR REPLACE SQL SECURITY INVOKER VIEW `best` AS
SELECT
  `id` AS `id`,
  CASE
    WHEN CAST(`positive` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308
      THEN LEAST(CAST(`positive` AS DOUBLE), 1e100)
    ELSE 0e0
  END AS `up`,
  CASE
    WHEN CAST(`negative` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308
      THEN LEAST(CAST(`negative` AS DOUBLE), 1e100)
    ELSE 0e0
  END AS `down`,
  wilsonsql_best_378288_efffce_score AS `score`,
  wilsonsql_best_378288_efffce_tiebreak AS `tiebreak`
FROM `comments`
  -- A view can have no comment, so a condition that is always true holds this.
WHERE 'wilsonsql {"format": 2, "ranking": "best", "generated": "c69eea5e", "tag": "efffce",
    "options": {"name": "best", "table": "comments", "up": "positive",
    "down": "negative", "key": ["id"]}, "stored": {"score": "a7bcab",
    "tiebreak": "019159", "order": "40e0fd", "view": "f5ff80"}}' <> '';

-- Restore the session
SET
  sql_mode = @wilsonsql_sql_mode,
  lock_wait_timeout = @wilsonsql_lock_wait_timeout,
  innodb_lock_wait_timeout = @wilsonsql_innodb_lock_wait_timeout,
  group_concat_max_len = @wilsonsql_group_concat_max_len;
