-- Does the work of: wilsonsql create best --table comments --up positive --down negative --key id --within post_id --where 'deleted = 0' --first 'rank_hint = 3'
-- wilsonsql {"format": 2, "ranking": "best", "migration": 1, "options": {"name": "best", "table": "comments", "up": "positive", "down": "negative", "key": ["id"], "within": ["post_id"], "where": "deleted = 0", "first": "rank_hint = 3"}}
--
-- Makes the view best, and on comments invisible virtual columns with an index that serves its
-- order.
-- Reads and writes go on while the index is built. Each ALTER TABLE locks the table for a moment,
-- and waits at most a second for that.
-- The view has its reader's rights.
-- Run it so that it stops at the first error. After a failure, run it again.
--   mysql --default-character-set=utf8mb4 DATABASE < FILE

-- Check that the ranking can be made
SELECT `id`, `post_id`, `positive`, `negative`, `deleted`, `rank_hint` FROM `comments` LIMIT 0;

-- A script cannot SIGNAL, but the error for a bad sql_mode quotes it, up to a comma.
SET sql_mode = CASE
  WHEN EXISTS (
    SELECT 1 FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name = 'best'
  ) AND NOT EXISTS (
    SELECT 1 FROM information_schema.views
    WHERE table_schema = DATABASE() AND table_name = 'best'
      AND (
        LOCATE('"generated": "59a514a9"', view_definition)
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
  WHEN EXISTS (
    SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'comments'
      AND column_name IN ('deleted', 'rank_hint')
      AND data_type = 'timestamp'
  ) THEN 'An option reads a TIMESTAMP. Write this script with --db.'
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
          AND column_name IN ('deleted', 'negative', 'positive', 'rank_hint')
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

-- Create 4 virtual columns of comments
SET @wilsonsql = IF(EXISTS (
  SELECT 1 FROM information_schema.columns
  WHERE table_schema = DATABASE() AND table_name = 'comments'
    AND column_name = 'wilsonsql_best_378288_41cb15_score'
), 'DO 0', '
ALTER TABLE `comments`
  ADD COLUMN wilsonsql_best_378288_41cb15_score DOUBLE AS (
    CASE
      WHEN CAST(`positive` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308
        THEN CASE
          WHEN CAST(`negative` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308
            THEN 1 / (1
              + LEAST(CAST(`negative` AS DOUBLE), 1e100)
                / LEAST(CAST(`positive` AS DOUBLE), 1e100))
              / (1 + (1.9208e0 + 1.96e0
                * SQRT(0.9604e0 + 1
                  / (1 / LEAST(CAST(`positive` AS DOUBLE), 1e100)
                    + 1 / LEAST(CAST(`negative` AS DOUBLE), 1e100))))
                / LEAST(CAST(`positive` AS DOUBLE), 1e100))
          ELSE 1 / (1 + 3.8416e0 / LEAST(CAST(`positive` AS DOUBLE), 1e100))
        END
      ELSE 0e0
    END
  ) VIRTUAL INVISIBLE COMMENT ''wilsonsql_best_378288_41cb15_score of comments'',
  ADD COLUMN wilsonsql_best_378288_41cb15_tiebreak DOUBLE AS (
    0 - CASE
      WHEN CAST(`negative` AS DOUBLE) BETWEEN 1e-100 AND 1.7976931348623157e308
        THEN LEAST(CAST(`negative` AS DOUBLE), 1e100)
      ELSE 0e0
    END
  ) VIRTUAL INVISIBLE COMMENT ''wilsonsql_best_378288_41cb15_score of comments'',
  ADD COLUMN wilsonsql_best_378288_41cb15_pinned BOOLEAN AS (
    CASE WHEN `rank_hint` = 3 THEN TRUE ELSE FALSE END
  ) VIRTUAL INVISIBLE COMMENT ''wilsonsql_best_378288_41cb15_score of comments'',
  ADD COLUMN wilsonsql_best_378288_41cb15_is_ranked BOOLEAN AS (
    CASE WHEN `deleted` = 0 THEN TRUE ELSE FALSE END
  ) VIRTUAL INVISIBLE COMMENT ''wilsonsql_best_378288_41cb15_score of comments'',
  LOCK=NONE
');
PREPARE wilsonsql FROM @wilsonsql;
EXECUTE wilsonsql;

-- Create index wilsonsql_best_378288_41cb15_order
-- The server discards the index that it made for a foreign key once another starts with the same
-- column, unless it has been renamed. Renaming it to its own name is enough.
SET @wilsonsql = (
  SELECT COALESCE(CONCAT('ALTER TABLE `comments` ', GROUP_CONCAT(
    'RENAME INDEX ', CONCAT('`', REPLACE(index_name, '`', '``'), '`'),
    ' TO ', CONCAT('`', REPLACE(index_name, '`', '``'), '`')
  ), ', LOCK=NONE'), 'DO 0')
  FROM information_schema.statistics
  WHERE table_schema = DATABASE() AND table_name = 'comments'
    AND column_name = 'post_id' AND seq_in_index = 1 AND non_unique
    AND LOCATE('wilsonsql_', index_name) <> 1
);
PREPARE wilsonsql FROM @wilsonsql;
EXECUTE wilsonsql;

SET @wilsonsql = IF(EXISTS (
  SELECT 1 FROM information_schema.statistics
  WHERE table_schema = DATABASE() AND table_name = 'comments'
    AND index_name = 'wilsonsql_best_378288_41cb15_order'
), 'DO 0', '
ALTER TABLE `comments`
  ADD INDEX wilsonsql_best_378288_41cb15_order (
    wilsonsql_best_378288_41cb15_is_ranked, `post_id`, wilsonsql_best_378288_41cb15_pinned,
      wilsonsql_best_378288_41cb15_score, wilsonsql_best_378288_41cb15_tiebreak, `id`
  ) COMMENT
  ''wilsonsql {"format": 2, "options": {"name": "best", "table": "comments",
    "up": "positive", "down": "negative", "key": ["id"], "within": ["post_id"],
    "where": "deleted = 0", "first": "rank_hint = 3"}}'',
  LOCK=NONE
');
PREPARE wilsonsql FROM @wilsonsql;
EXECUTE wilsonsql;

-- Create view best
CREATE OR REPLACE SQL SECURITY INVOKER VIEW `best` AS
SELECT
  `id` AS `id`,
  `post_id` AS `post_id`,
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
  wilsonsql_best_378288_41cb15_score AS `score`,
  wilsonsql_best_378288_41cb15_tiebreak AS `tiebreak`,
  wilsonsql_best_378288_41cb15_pinned AS `pinned`
FROM `comments`
WHERE wilsonsql_best_378288_41cb15_is_ranked = 1
  -- A view can have no comment, so a condition that is always true holds this.
  AND 'wilsonsql {"format": 2, "ranking": "best", "generated": "59a514a9", "tag": "41cb15",
    "options": {"name": "best", "table": "comments", "up": "positive",
    "down": "negative", "key": ["id"], "within": ["post_id"],
    "where": "deleted = 0", "first": "rank_hint = 3"}, "stored": {"score": "a7bcab",
    "tiebreak": "019159", "pinned": "0e6cf2", "is_ranked": "0e6cf2",
    "order": "b66da6", "view": "921af8"}}' <> '';

-- Restore the session
SET
  sql_mode = @wilsonsql_sql_mode,
  lock_wait_timeout = @wilsonsql_lock_wait_timeout,
  innodb_lock_wait_timeout = @wilsonsql_innodb_lock_wait_timeout,
  group_concat_max_len = @wilsonsql_group_concat_max_len;
