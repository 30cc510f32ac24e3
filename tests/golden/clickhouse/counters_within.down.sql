-- Removes the ranking best.
-- Run it so that it stops at the first error. After a failure, run it again.
--   clickhouse-client --database DATABASE --queries-file FILE

-- Stop if something else has the name
SELECT throwIf(
  count() > 0,
  'The name best is taken by something that wilsonsql did not make.'
)
FROM system.tables
WHERE database = currentDatabase() AND name = 'best'
  AND position(comment, 'wilsonsql {"') = 0;

-- Drop view best
DROP VIEW IF EXISTS "best";

-- Drop the tally, if wilsonsql 0.1.0 made one
DROP VIEW IF EXISTS wilsonsql_best_378288_feed;
DROP TABLE IF EXISTS wilsonsql_best_378288_tally;
