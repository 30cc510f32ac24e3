-- Removes the ranking best.
-- Run it so that it stops at the first error. After a failure, run it again.
--   sqlite3 -bail DATABASE < FILE

-- Do all of this, or none
SAVEPOINT wilsonsql;

-- Stop if something else has the name
SELECT JSON_EXTRACT('{}', SUBSTR(name, 1, 0)
  || 'The name best is taken by something that wilsonsql did not make.')
FROM sqlite_master
WHERE name = 'best' COLLATE NOCASE AND NOT INSTR(sql, 'wilsonsql {"');

SELECT JSON_EXTRACT('{}', SUBSTR(name, 1, 0)
  || 'best has a --column. Give --db to remove it.')
FROM sqlite_master
WHERE name = 'wilsonsql_best_378288_column';

-- Drop the ranking best
DROP TRIGGER IF EXISTS wilsonsql_best_378288_item_insert;
DROP TRIGGER IF EXISTS wilsonsql_best_378288_item_update;
DROP TRIGGER IF EXISTS wilsonsql_best_378288_item_delete;
DROP INDEX IF EXISTS wilsonsql_best_378288_order;
DROP INDEX IF EXISTS wilsonsql_best_378288_key;
DROP VIEW IF EXISTS `best`;
DROP TABLE IF EXISTS wilsonsql_best_378288_tally;

-- Keep it
RELEASE wilsonsql;
