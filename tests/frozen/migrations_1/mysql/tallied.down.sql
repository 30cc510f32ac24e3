-- Run this so that it stops at the first error:
--   mysql --default-character-set=utf8mb4 DATABASE < FILE

-- Wait for no lock longer than a second
SET @wilsonsql_sql_mode = @@sql_mode,
  @wilsonsql_lock_wait_timeout = @@lock_wait_timeout,
  @wilsonsql_innodb_lock_wait_timeout = @@innodb_lock_wait_timeout;
SET sql_mode = 'NO_ENGINE_SUBSTITUTION',
  lock_wait_timeout = 1,
  innodb_lock_wait_timeout = 1;

-- Drop view tallied
DROP VIEW IF EXISTS `tallied`;

-- Drop trigger wilsonsql_tallied_ef9614_40ad5a_item_insert
DROP TRIGGER IF EXISTS `wilsonsql_tallied_ef9614_40ad5a_item_insert`;

-- Drop trigger wilsonsql_tallied_ef9614_40ad5a_item_update
DROP TRIGGER IF EXISTS `wilsonsql_tallied_ef9614_40ad5a_item_update`;

-- Drop trigger wilsonsql_tallied_ef9614_40ad5a_item_delete
DROP TRIGGER IF EXISTS `wilsonsql_tallied_ef9614_40ad5a_item_delete`;

-- Drop trigger wilsonsql_tallied_ef9614_40ad5a_vote_insert
DROP TRIGGER IF EXISTS `wilsonsql_tallied_ef9614_40ad5a_vote_insert`;

-- Drop trigger wilsonsql_tallied_ef9614_40ad5a_vote_update
DROP TRIGGER IF EXISTS `wilsonsql_tallied_ef9614_40ad5a_vote_update`;

-- Drop trigger wilsonsql_tallied_ef9614_40ad5a_vote_delete
DROP TRIGGER IF EXISTS `wilsonsql_tallied_ef9614_40ad5a_vote_delete`;

-- Drop table wilsonsql_tallied_ef9614_40ad5a_tally
DROP TABLE IF EXISTS `wilsonsql_tallied_ef9614_40ad5a_tally`;

-- Restore the session
SET sql_mode = @wilsonsql_sql_mode,
  lock_wait_timeout = @wilsonsql_lock_wait_timeout,
  innodb_lock_wait_timeout = @wilsonsql_innodb_lock_wait_timeout;
