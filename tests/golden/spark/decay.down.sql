-- Removes the ranking best.
-- Run it so that it stops at the first error. After a failure, run it again.
--   spark-sql -f FILE

-- Stop if something else has the name
SELECT score, tiebreak FROM `best` LIMIT 0;

-- Drop view best
DROP VIEW IF EXISTS `best`;
