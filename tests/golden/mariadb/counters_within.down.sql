-- Removes the ranking best.
-- Run it so that it stops at the first error. After a failure, run it again.
--   mariadb --default-character-set=utf8mb4 DATABASE < FILE

-- Stop if something else has the name
-- A script cannot SIGNAL, but the error for a bad sql_mode quotes it, up to a comma.
SET sql_mode = CASE
  WHEN EXISTS (
    SELECT 1 FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name = 'best'
  ) AND NOT EXISTS (
    SELECT 1 FROM information_schema.views
    WHERE table_schema = DATABASE() AND table_name = 'best'
      AND LOCATE('wilsonsql {"', view_definition)
  ) THEN 'The name best is taken by something that wilsonsql did not make.'
  ELSE @@sql_mode
END;

-- Wait for no lock longer than a second
SET
  @wilsonsql_sql_mode = @@sql_mode, sql_mode = 'NO_ENGINE_SUBSTITUTION',
  @wilsonsql_lock_wait_timeout = @@lock_wait_timeout, lock_wait_timeout = 1,
  @wilsonsql_innodb_lock_wait_timeout = @@innodb_lock_wait_timeout, innodb_lock_wait_timeout = 1,
  @wilsonsql_group_concat_max_len = @@group_concat_max_len, group_concat_max_len = 1000000;

-- Mark best as being dropped
CREATE OR REPLACE SQL SECURITY INVOKER VIEW `best` AS
SELECT 1 AS being_dropped FROM DUAL
WHERE 'wilsonsql {"format": 2, "ranking": "best", "dropping": "comments"}' = '';

-- Drop any triggers that have these names
DROP TRIGGER IF EXISTS wilsonsql_best_378288_a_item_insert;
DROP TRIGGER IF EXISTS wilsonsql_best_378288_a_item_update;
DROP TRIGGER IF EXISTS wilsonsql_best_378288_a_item_delete;
DROP TRIGGER IF EXISTS wilsonsql_best_378288_b_item_insert;
DROP TRIGGER IF EXISTS wilsonsql_best_378288_b_item_update;
DROP TRIGGER IF EXISTS wilsonsql_best_378288_b_item_delete;

-- Drop the old tally
SET @wilsonsql = (
  SELECT COALESCE(CONCAT('DROP TABLE ', GROUP_CONCAT(table_name)), 'DO 0')
  FROM information_schema.tables AS t
  WHERE table_schema = DATABASE()
    AND table_name LIKE 'wilsonsql_best_378288_%'
    -- Without its table, a trigger that this script does not know would fail every write.
    AND NOT EXISTS (
      SELECT 1 FROM information_schema.triggers
      WHERE trigger_schema = t.table_schema AND LOCATE(t.table_name, action_statement)
    )
);
PREPARE wilsonsql FROM @wilsonsql;
EXECUTE wilsonsql;

-- Drop view best
DROP VIEW IF EXISTS `best`;

-- Restore the session
SET
  sql_mode = @wilsonsql_sql_mode,
  lock_wait_timeout = @wilsonsql_lock_wait_timeout,
  innodb_lock_wait_timeout = @wilsonsql_innodb_lock_wait_timeout,
  group_concat_max_len = @wilsonsql_group_concat_max_len;
