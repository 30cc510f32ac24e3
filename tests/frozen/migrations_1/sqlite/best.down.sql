-- Run this so that it stops at the first error:
--   sqlite3 -bail DATABASE < FILE

-- Do all of this, or none
SAVEPOINT wilsonsql;

-- Drop view best
DROP VIEW IF EXISTS `best`;

-- Drop index wilsonsql_best_378288_order
DROP INDEX IF EXISTS `wilsonsql_best_378288_order`;

-- Drop index wilsonsql_best_378288_column
DROP INDEX IF EXISTS `wilsonsql_best_378288_column`;

-- Drop column rating
ALTER TABLE `comments` DROP COLUMN `rating`;

-- Keep it
RELEASE wilsonsql;
