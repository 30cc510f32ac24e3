-- Removes the ranking best.
-- Run it so that it stops at the first error. After a failure, run it again.
--   duckdb -bail DATABASE < FILE

-- Do all of this, or none
BEGIN;

-- Stop if something else has the name
SELECT error(
  'The name best is taken by something that wilsonsql did not make.'
)
FROM duckdb_views()
WHERE database_name = current_database()
  AND lower(schema_name) = lower(current_schema())
  AND lower(view_name) = lower('best')
  AND NOT contains(COALESCE(comment, ''), 'wilsonsql {"');

-- Drop view best
DROP VIEW IF EXISTS "best";

-- Keep it
COMMIT;
