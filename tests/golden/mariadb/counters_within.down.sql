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

-- Drop the old indexes of comments
-- A foreign key that no other index serves gets the one that the server would have made for it.
SET @wilsonsql = (
  SELECT COALESCE(CONCAT('ALTER TABLE `comments` ', GROUP_CONCAT(
    'ADD INDEX ',
    IF(LOCATE('_ibfk_', constraint_name), '',
      CONCAT('`', REPLACE(constraint_name, '`', '``'), '`')),
    ' (', k.column_list, ')'
  ), ', LOCK=NONE'), 'DO 0')
  FROM (
    SELECT
      constraint_name,
      GROUP_CONCAT(CONCAT('`', REPLACE(column_name, '`', '``'), '`') ORDER BY ordinal_position)
        AS column_list
    FROM information_schema.key_column_usage
    WHERE table_schema = DATABASE() AND table_name = 'comments'
      AND referenced_table_name IS NOT NULL
    GROUP BY constraint_name
  ) AS k
  WHERE NOT EXISTS (
    SELECT 1 FROM (
      SELECT GROUP_CONCAT(CONCAT('`', REPLACE(column_name, '`', '``'), '`') ORDER BY seq_in_index)
        AS column_list
      FROM information_schema.statistics
      WHERE table_schema = DATABASE() AND table_name = 'comments'
        AND NOT (index_name LIKE 'wilsonsql_best_378288_%')
      GROUP BY index_name
    ) AS i
    WHERE LOCATE(LOWER(k.column_list), LOWER(i.column_list)) = 1
  )
);
PREPARE wilsonsql FROM @wilsonsql;
EXECUTE wilsonsql;

SET @wilsonsql = (
  SELECT COALESCE(CONCAT('ALTER TABLE `comments` ', GROUP_CONCAT(
    'DROP INDEX ', index_name
  ), ', LOCK=NONE'), 'DO 0')
  FROM information_schema.statistics
  WHERE table_schema = DATABASE() AND table_name = 'comments' AND seq_in_index = 1
    AND index_name LIKE 'wilsonsql_best_378288_%'
);
PREPARE wilsonsql FROM @wilsonsql;
EXECUTE wilsonsql;

-- Drop the old virtual columns of comments
SET @wilsonsql = (
  SELECT COALESCE(CONCAT('ALTER TABLE `comments` ', GROUP_CONCAT(
    'DROP COLUMN ', CONCAT('`', REPLACE(column_name, '`', '``'), '`')
    ORDER BY ordinal_position DESC
  ), ', LOCK=NONE'), 'DO 0')
  FROM information_schema.columns
  WHERE table_schema = DATABASE() AND table_name = 'comments'
    AND column_comment LIKE 'wilsonsql_best_378288_%'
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
