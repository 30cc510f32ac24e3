-- Run this so that it stops at the first error:
--   sqlite3 -bail DATABASE < FILE

-- Do all of this, or none
SAVEPOINT wilsonsql;

-- Drop view tallied
DROP VIEW IF EXISTS `tallied`;

-- Drop trigger wilsonsql_tallied_ef9614_item_insert
DROP TRIGGER IF EXISTS `wilsonsql_tallied_ef9614_item_insert`;

-- Drop trigger wilsonsql_tallied_ef9614_item_update
DROP TRIGGER IF EXISTS `wilsonsql_tallied_ef9614_item_update`;

-- Drop trigger wilsonsql_tallied_ef9614_item_delete
DROP TRIGGER IF EXISTS `wilsonsql_tallied_ef9614_item_delete`;

-- Drop trigger wilsonsql_tallied_ef9614_before_insert
DROP TRIGGER IF EXISTS `wilsonsql_tallied_ef9614_before_insert`;

-- Drop trigger wilsonsql_tallied_ef9614_before_update
DROP TRIGGER IF EXISTS `wilsonsql_tallied_ef9614_before_update`;

-- Drop trigger wilsonsql_tallied_ef9614_vote_insert
DROP TRIGGER IF EXISTS `wilsonsql_tallied_ef9614_vote_insert`;

-- Drop trigger wilsonsql_tallied_ef9614_vote_update
DROP TRIGGER IF EXISTS `wilsonsql_tallied_ef9614_vote_update`;

-- Drop trigger wilsonsql_tallied_ef9614_vote_delete
DROP TRIGGER IF EXISTS `wilsonsql_tallied_ef9614_vote_delete`;

-- Drop index wilsonsql_tallied_ef9614_order
DROP INDEX IF EXISTS `wilsonsql_tallied_ef9614_order`;

-- Drop table wilsonsql_tallied_ef9614_tally
DROP TABLE IF EXISTS `wilsonsql_tallied_ef9614_tally`;

-- Drop table wilsonsql_tallied_ef9614_rivals
DROP TABLE IF EXISTS `wilsonsql_tallied_ef9614_rivals`;

-- Keep it
RELEASE wilsonsql;
