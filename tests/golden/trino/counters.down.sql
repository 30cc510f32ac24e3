-- Removes the ranking best.
-- Run it so that it stops at the first error. After a failure, run it again.
--   trino --catalog CATALOG --schema SCHEMA --file FILE

-- Stop if something else has the name
SELECT IF(
  COUNT(*) > 0,
  FAIL('The name best is taken by something that wilsonsql did not make.'),
  FALSE
)
FROM information_schema.views
WHERE table_schema = CURRENT_SCHEMA AND table_name = 'best'
  AND STRPOS(view_definition, 'wilsonsql {"') = 0;

-- Drop view best
DROP VIEW IF EXISTS "best";
