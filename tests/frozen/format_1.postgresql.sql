-- Run each step by itself, outside a transaction, and stop at the first error:
--   psql -v ON_ERROR_STOP=1 -f FILE
-- After a failure, run the whole script again.

-- step: Check that the ranking can be made
DO $wilsonsql1$
DECLARE
  deadline timestamptz := clock_timestamp() + interval '60 seconds';
BEGIN
LOOP
BEGIN
SET LOCAL lock_timeout = '250ms';

DO $wilsonsql$
BEGIN
  IF to_regclass('"best"') IS NOT NULL
    AND starts_with(obj_description(to_regclass('"best"'), 'pg_class'), 'wilsonsql {"ranking": "best", "checksum": "9f2951a1"') IS NOT TRUE
  THEN
    RAISE 'The name % is taken.', '"best"'
      USING HINT = 'Choose another name, or add --replace if it is a ranking.';
  END IF;
END
$wilsonsql$;

DO $wilsonsql$
BEGIN
  IF (SELECT relkind FROM pg_class WHERE oid = '"comments"'::regclass) = 'p' THEN
    RAISE 'The table % is partitioned.', '"comments"'
      USING HINT = 'Write this script with --db, so that it indexes each partition.';
  END IF;
END
$wilsonsql$;

EXIT;
EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
  IF clock_timestamp() > deadline THEN
    RAISE;
  END IF;
  PERFORM pg_sleep(1);
END;
END LOOP;
END
$wilsonsql1$;

-- step: Add column ci. This rewrites comments under an ACCESS EXCLUSIVE lock: reads and writes wait until it is done
DO $wilsonsql1$
DECLARE
  deadline timestamptz := clock_timestamp() + interval '60 seconds';
BEGIN
LOOP
BEGIN
SET LOCAL lock_timeout = '250ms';

DO $wilsonsql$
DECLARE
  brief text := current_setting('lock_timeout');
BEGIN
  SET LOCAL lock_timeout = '5000ms';
  LOCK TABLE "comments" IN SHARE UPDATE EXCLUSIVE MODE;
  PERFORM set_config('lock_timeout', brief, true);
END
$wilsonsql$;

DO $wilsonsql$
DECLARE
  present name := (
    SELECT attname FROM pg_attribute
    WHERE attrelid = '"comments"'::regclass AND starts_with(col_description(attrelid, attnum), 'wilsonsql {"ranking": "best", "checksum": "ff1faf47"'));
BEGIN
  IF present IS NULL THEN
    ALTER TABLE "comments"
      ADD COLUMN "ci" double precision GENERATED ALWAYS AS (wilsonsql.wilson_lower("positive", "negative")) STORED;
    COMMENT ON COLUMN "comments"."ci" IS 'wilsonsql {"ranking": "best", "checksum": "ff1faf47", "format": 1, "options": {"name": "best", "table": "comments", "up": "positive", "down": "negative", "key": ["id"], "within": ["post_id"], "where": "NOT deleted", "first": "sticky", "tiebreak": "created_at", "columns": ["body"], "column": "ci"}}';
  ELSIF present <> 'ci' THEN
    EXECUTE format('ALTER TABLE %s RENAME COLUMN %I TO %I', '"comments"', present, 'ci');
  END IF;
END
$wilsonsql$;

EXIT;
EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
  IF clock_timestamp() > deadline THEN
    RAISE;
  END IF;
  PERFORM pg_sleep(1);
END;
END LOOP;
END
$wilsonsql1$;

-- step: Discard an index that a failed build left
DO $wilsonsql1$
DECLARE
  deadline timestamptz := clock_timestamp() + interval '60 seconds';
BEGIN
LOOP
BEGIN
SET LOCAL lock_timeout = '250ms';

DO $wilsonsql$
BEGIN
  IF EXISTS (SELECT FROM pg_index WHERE indexrelid = to_regclass('"wilsonsql_best_37826b8d63fc"') AND NOT indisvalid) THEN
    DROP INDEX "wilsonsql_best_37826b8d63fc";
  END IF;
END
$wilsonsql$;

EXIT;
EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
  IF clock_timestamp() > deadline THEN
    RAISE;
  END IF;
  PERFORM pg_sleep(1);
END;
END LOOP;
END
$wilsonsql1$;

-- step: Build index wilsonsql_best_37826b8d63fc on comments; reads and writes go on
CREATE INDEX CONCURRENTLY IF NOT EXISTS "wilsonsql_best_37826b8d63fc"
ON "comments" (
  "post_id",
  (("sticky" IS TRUE)) DESC,
  ("ci") DESC,
  (wilsonsql.tiebreak("created_at")) DESC,
  "id" DESC
)
WHERE NOT "deleted";

-- step: Discard an index that a failed build left
DO $wilsonsql1$
DECLARE
  deadline timestamptz := clock_timestamp() + interval '60 seconds';
BEGIN
LOOP
BEGIN
SET LOCAL lock_timeout = '250ms';

DO $wilsonsql$
BEGIN
  IF EXISTS (SELECT FROM pg_index WHERE indexrelid = to_regclass('"wilsonsql_best_37828d03bdf4"') AND NOT indisvalid) THEN
    DROP INDEX "wilsonsql_best_37828d03bdf4";
  END IF;
END
$wilsonsql$;

EXIT;
EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
  IF clock_timestamp() > deadline THEN
    RAISE;
  END IF;
  PERFORM pg_sleep(1);
END;
END LOOP;
END
$wilsonsql1$;

-- step: Build index wilsonsql_best_37828d03bdf4 on comments; reads and writes go on
CREATE INDEX CONCURRENTLY IF NOT EXISTS "wilsonsql_best_37828d03bdf4"
ON "comments" (
  "post_id",
  (("sticky" IS TRUE)) DESC,
  (wilsonsql.wilson_lower("positive", "negative")) DESC,
  (wilsonsql.tiebreak("created_at")) DESC,
  "id" DESC
)
WHERE NOT "deleted";

-- step: Gather statistics on the score
DO $wilsonsql$
DECLARE
  deadline timestamptz := clock_timestamp() + interval '60 seconds';
BEGIN
LOOP
BEGIN
SET LOCAL lock_timeout = '250ms';

SET LOCAL lock_timeout = '5000ms';

ANALYZE "comments";

EXIT;
EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
  IF clock_timestamp() > deadline THEN
    RAISE;
  END IF;
  PERFORM pg_sleep(1);
END;
END LOOP;
END
$wilsonsql$;

-- step: Create view best
DO $wilsonsql1$
DECLARE
  deadline timestamptz := clock_timestamp() + interval '60 seconds';
BEGIN
LOOP
BEGIN
SET LOCAL lock_timeout = '250ms';

DO $wilsonsql$
BEGIN
  IF to_regclass('"best"') IS NOT NULL
    AND starts_with(obj_description(to_regclass('"best"'), 'pg_class'), 'wilsonsql {"ranking": "best", "checksum": "9f2951a1"') IS NOT TRUE
  THEN
    RAISE 'The name % is taken.', '"best"'
      USING HINT = 'Choose another name, or add --replace if it is a ranking.';
  END IF;
END
$wilsonsql$;

DO $wilsonsql$
BEGIN
  IF NOT EXISTS (
    SELECT FROM pg_index
    WHERE indexrelid = to_regclass('"wilsonsql_best_37826b8d63fc"') AND indrelid = '"comments"'::regclass AND indisvalid
  ) THEN
    RAISE 'The index % was not built.', '"wilsonsql_best_37826b8d63fc"'
      USING HINT = 'Run this again. If the table''s partitions have changed, write it anew with --db.';
  END IF;
END
$wilsonsql$;

DO $wilsonsql$
BEGIN
  IF NOT EXISTS (
    SELECT FROM pg_index
    WHERE indexrelid = to_regclass('"wilsonsql_best_37828d03bdf4"') AND indrelid = '"comments"'::regclass AND indisvalid
  ) THEN
    RAISE 'The index % was not built.', '"wilsonsql_best_37828d03bdf4"'
      USING HINT = 'Run this again. If the table''s partitions have changed, write it anew with --db.';
  END IF;
END
$wilsonsql$;

CREATE OR REPLACE VIEW "best" WITH (security_invoker = true) AS
SELECT
  "id",
  "post_id",
  wilsonsql.votes("positive") AS "up",
  wilsonsql.votes("negative") AS "down",
  wilsonsql.wilson_lower("positive", "negative") AS "score",
  wilsonsql.tiebreak("created_at") AS "tiebreak",
  ("sticky" IS TRUE) AS "pinned",
  "body"
FROM "comments"
WHERE NOT "deleted";

DO $wilsonsql$
DECLARE
  sources regclass[] := ARRAY['"comments"']::regclass[];
  reader text;
BEGIN
  FOR reader IN
    SELECT DISTINCT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END
    FROM pg_class AS v, pg_class AS t,
      LATERAL (
        SELECT coalesce(t.relacl, acldefault('r', t.relowner))
        UNION ALL SELECT attacl FROM pg_attribute WHERE attrelid = t.oid AND NOT attisdropped
      ) AS lists (acl),
      aclexplode(acl)
    WHERE v.oid = '"best"'::regclass AND t.oid = ANY (sources)
      AND privilege_type = 'SELECT' AND grantee <> v.relowner
      AND NOT EXISTS (
        SELECT FROM pg_class AS s WHERE s.oid = ANY (sources) AND (
          -- A view of one table checks its columns' privileges itself; a tally cannot.
          cardinality(sources) > 1 AND NOT has_table_privilege(grantee, s.oid, 'SELECT')
          OR s.relnamespace <> v.relnamespace
            AND NOT has_schema_privilege(grantee, s.relnamespace, 'USAGE')))
  LOOP
    EXECUTE format('GRANT SELECT ON %s TO %s', '"best"', reader);
  END LOOP;
END
$wilsonsql$;

COMMENT ON VIEW "best" IS
  'wilsonsql {"ranking": "best", "checksum": "9f2951a1", "format": 1, "options": {"name": "best", "table": "comments", "up": "positive", "down": "negative", "key": ["id"], "within": ["post_id"], "where": "NOT deleted", "first": "sticky", "tiebreak": "created_at", "columns": ["body"], "column": "ci"}, "parts": {"column": "ff1faf47", "column index": "6b8d63fc", "index": "8d03bdf4"}}';

COMMENT ON INDEX "wilsonsql_best_37826b8d63fc" IS
  'wilsonsql {"ranking": "best", "checksum": "6b8d63fc", "format": 1, "options": {"name": "best", "table": "comments", "up": "positive", "down": "negative", "key": ["id"], "within": ["post_id"], "where": "NOT deleted", "first": "sticky", "tiebreak": "created_at", "columns": ["body"], "column": "ci"}}';

COMMENT ON INDEX "wilsonsql_best_37828d03bdf4" IS
  'wilsonsql {"ranking": "best", "checksum": "8d03bdf4", "format": 1, "options": {"name": "best", "table": "comments", "up": "positive", "down": "negative", "key": ["id"], "within": ["post_id"], "where": "NOT deleted", "first": "sticky", "tiebreak": "created_at", "columns": ["body"], "column": "ci"}}';

EXIT;
EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
  IF clock_timestamp() > deadline THEN
    RAISE;
  END IF;
  PERFORM pg_sleep(1);
END;
END LOOP;
END
$wilsonsql1$;

-- Run each step by itself, outside a transaction, and stop at the first error:
--   psql -v ON_ERROR_STOP=1 -f FILE
-- After a failure, run the whole script again.

-- step: Check that the ranking can be made
DO $wilsonsql1$
DECLARE
  deadline timestamptz := clock_timestamp() + interval '60 seconds';
BEGIN
LOOP
BEGIN
SET LOCAL lock_timeout = '250ms';

DO $wilsonsql$
BEGIN
  IF to_regclass('"plain"') IS NOT NULL
    AND starts_with(obj_description(to_regclass('"plain"'), 'pg_class'), 'wilsonsql {"ranking": "plain", "checksum": "4309522d"') IS NOT TRUE
  THEN
    RAISE 'The name % is taken.', '"plain"'
      USING HINT = 'Choose another name, or add --replace if it is a ranking.';
  END IF;
END
$wilsonsql$;

DO $wilsonsql$
DECLARE
  virtual name := (
    SELECT min(attname::text) FROM pg_attribute
    WHERE attrelid = '"posts"'::regclass AND attgenerated = 'v' AND attname = ANY (ARRAY['id']::text[]));
BEGIN
  IF virtual IS NOT NULL THEN
    RAISE '% is a virtual generated column, which neither an index nor a trigger can read.', virtual
      USING HINT = 'Write its expression in its place.';
  END IF;
END
$wilsonsql$;

DO $wilsonsql$
DECLARE
  virtual name := (
    SELECT min(attname::text) FROM pg_attribute
    WHERE attrelid = '"votes"'::regclass AND attgenerated = 'v' AND attname = ANY (ARRAY['post_id', 'value']::text[]));
BEGIN
  IF virtual IS NOT NULL THEN
    RAISE '% is a virtual generated column, which neither an index nor a trigger can read.', virtual
      USING HINT = 'Write its expression in its place.';
  END IF;
END
$wilsonsql$;

EXIT;
EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
  IF clock_timestamp() > deadline THEN
    RAISE;
  END IF;
  PERFORM pg_sleep(1);
END;
END LOOP;
END
$wilsonsql1$;

-- step: Create tally wilsonsql_plain_20d620f56f1e
DO $wilsonsql2$
DECLARE
  deadline timestamptz := clock_timestamp() + interval '60 seconds';
BEGIN
LOOP
BEGIN
SET LOCAL lock_timeout = '250ms';

DO $wilsonsql1$
BEGIN
  IF to_regclass('"wilsonsql_plain_20d620f56f1e"') IS NULL THEN

PERFORM set_config('search_path', concat_ws(', ', nullif(current_setting('search_path'), ''), (
SELECT string_agg(DISTINCT t.typnamespace::regnamespace::text, ', ')
FROM pg_attribute JOIN pg_type AS own ON own.oid = atttypid
  JOIN pg_type AS t ON t.oid IN (own.oid, own.typbasetype)
WHERE attrelid = ANY (ARRAY['"posts"', '"votes"']::regclass[]) AND t.typtype = 'b' AND t.typnamespace <> 'pg_catalog'::regnamespace)), true);

CREATE VIEW "wilsonsql_plain_20d620f56f1e_items" WITH (security_invoker = true) AS
-- What the tally takes from each item.
SELECT "id" AS key_1
FROM "posts"
WHERE "id" IS NOT NULL;

EXECUTE $sql$
CREATE FUNCTION "wilsonsql_plain_20d620f56f1e_item"("posts") RETURNS SETOF "wilsonsql_plain_20d620f56f1e_items"
LANGUAGE sql STABLE
BEGIN ATOMIC
SELECT "id" AS key_1
FROM (SELECT ($1)."id") AS one
WHERE "id" IS NOT NULL;
END
$sql$;

CREATE VIEW "wilsonsql_plain_20d620f56f1e_votes" WITH (security_invoker = true) AS
-- What the tally takes from each vote.
SELECT "post_id" AS key_1,
  CAST(CASE WHEN "value" > 0 THEN 1 ELSE 0 END AS BIGINT) AS up,
  CAST(CASE WHEN "value" < 0 THEN 1 ELSE 0 END AS BIGINT) AS down
FROM "votes"
WHERE "post_id" IS NOT NULL;

EXECUTE $sql$
CREATE FUNCTION "wilsonsql_plain_20d620f56f1e_vote"("votes") RETURNS SETOF "wilsonsql_plain_20d620f56f1e_votes"
LANGUAGE sql STABLE
BEGIN ATOMIC
SELECT "post_id" AS key_1,
  CAST(CASE WHEN "value" > 0 THEN 1 ELSE 0 END AS BIGINT) AS up,
  CAST(CASE WHEN "value" < 0 THEN 1 ELSE 0 END AS BIGINT) AS down
FROM (SELECT ($1)."post_id", ($1)."value") AS one
WHERE "post_id" IS NOT NULL;
END
$sql$;

CREATE TABLE "wilsonsql_plain_20d620f56f1e" AS
SELECT * FROM (
  SELECT key_1 FROM "wilsonsql_plain_20d620f56f1e_items"
  UNION ALL SELECT key_1 FROM "wilsonsql_plain_20d620f56f1e_votes"
) AS key_1s
WITH NO DATA;

ALTER TABLE "wilsonsql_plain_20d620f56f1e"
  ADD listed boolean NOT NULL DEFAULT false,
  ADD up bigint NOT NULL DEFAULT 0,
  ADD down bigint NOT NULL DEFAULT 0,
  ADD score double precision,
  ADD tiebreak double precision,
  ADD CONSTRAINT "wilsonsql_plain_20d620f56f1e_key" PRIMARY KEY (key_1);

CREATE INDEX "wilsonsql_plain_20d620f56f1e_order" ON "wilsonsql_plain_20d620f56f1e" (score DESC, tiebreak DESC, key_1 DESC) WHERE listed;

CREATE UNLOGGED TABLE "wilsonsql_plain_20d620f56f1e_pending" AS
SELECT * FROM (
  SELECT key_1 FROM "wilsonsql_plain_20d620f56f1e_items"
  UNION ALL SELECT key_1 FROM "wilsonsql_plain_20d620f56f1e_votes"
) AS key_1s
WITH NO DATA;

ALTER TABLE "wilsonsql_plain_20d620f56f1e_pending"
  ADD batch bigint NOT NULL,
  ADD stale boolean NOT NULL DEFAULT false,
  ADD sign bigint,
  ADD up bigint NOT NULL DEFAULT 0,
  ADD down bigint NOT NULL DEFAULT 0;

CREATE INDEX "wilsonsql_plain_20d620f56f1e_batch" ON "wilsonsql_plain_20d620f56f1e_pending" (batch);

CREATE VIEW "wilsonsql_plain_20d620f56f1e_drift" WITH (security_invoker = true) AS
-- How the tally differs from its sources.
SELECT key_1, false AS stale, CAST(sum(up) AS bigint) AS up, CAST(sum(down) AS bigint) AS down
FROM (
  SELECT key_1, up, down FROM "wilsonsql_plain_20d620f56f1e_votes"
  UNION ALL SELECT key_1, -up, -down FROM "wilsonsql_plain_20d620f56f1e"
  UNION ALL SELECT key_1, -up, -down FROM "wilsonsql_plain_20d620f56f1e_pending"
) AS terms
GROUP BY key_1 HAVING sum(up) <> 0 OR sum(down) <> 0
UNION ALL
(SELECT DISTINCT key_1, true AS stale, 0 AS up, 0 AS down
FROM (
  SELECT key_1 FROM (SELECT key_1, true AS listed FROM "wilsonsql_plain_20d620f56f1e_items" AS item) AS i
  UNION ALL SELECT key_1 FROM "wilsonsql_plain_20d620f56f1e" WHERE listed
) AS sides
GROUP BY key_1 HAVING count(*) = 1
UNION SELECT key_1, true, 0 AS up, 0 AS down FROM "wilsonsql_plain_20d620f56f1e"
WHERE listed AND ROW(score, tiebreak)
  IS DISTINCT FROM ROW(wilsonsql.wilson_lower("up", "down"), 0 - wilsonsql.votes("down")));

CREATE VIEW "wilsonsql_plain_20d620f56f1e_rows" AS
SELECT ctid AS place, * FROM "wilsonsql_plain_20d620f56f1e"
WHERE listed AND (SELECT has_table_privilege('"votes"'::regclass, 'SELECT') AND NOT row_security_active('"votes"'::regclass)
    OR wilsonsql._may_read(ARRAY['"wilsonsql_plain_20d620f56f1e_votes"'::regclass]))
  AND ((SELECT NOT row_security_active('"posts"'::regclass))
    OR (SELECT true FROM "wilsonsql_plain_20d620f56f1e_items" AS item WHERE item.key_1 = "wilsonsql_plain_20d620f56f1e".key_1 LIMIT 1))
  AND (SELECT NOT row_security_active('"posts"'::regclass) OR row_security_active('"wilsonsql_plain_20d620f56f1e"'::regclass)
    OR wilsonsql._may_probe('"wilsonsql_plain_20d620f56f1e"'::regclass, '"posts"'::regclass));

CREATE FUNCTION "wilsonsql_plain_20d620f56f1e_sighted"() RETURNS boolean
LANGUAGE sql STABLE
RETURN has_table_privilege('"posts"'::regclass, 'SELECT') AND NOT row_security_active('"posts"'::regclass);

CREATE FUNCTION "wilsonsql_plain_20d620f56f1e_apply"(bigint) RETURNS void
LANGUAGE plpgsql SET jit = off SET enable_seqscan = off SET enable_hashjoin = off SET enable_mergejoin = off SET row_security = off
AS $body$
DECLARE
  outdated tid[];
  emptied tid[];
BEGIN
  -- If a source table has another owner now, or forces row security, the noted rows must do.
  IF $1 > 0 AND NOT "wilsonsql_plain_20d620f56f1e_sighted"() THEN
    INSERT INTO "wilsonsql_plain_20d620f56f1e" AS t (key_1) SELECT DISTINCT key_1 FROM "wilsonsql_plain_20d620f56f1e_pending" WHERE batch = $1 ORDER BY key_1
    ON CONFLICT (key_1) DO UPDATE SET listed = t.listed WHERE false;  -- locks them in key order
    INSERT INTO "wilsonsql_plain_20d620f56f1e" AS t (key_1, up, down)
      SELECT key_1, sum(up) AS up, sum(down) AS down
      FROM "wilsonsql_plain_20d620f56f1e_pending" WHERE batch = $1 AND NOT stale
      GROUP BY key_1 HAVING sum(up) <> 0 OR sum(down) <> 0 ORDER BY 1
      ON CONFLICT (key_1) DO UPDATE SET up = t.up + excluded.up,
        down = t.down + excluded.down,
        score = wilsonsql.wilson_lower(t.up + excluded.up, t.down + excluded.down),
        tiebreak = 0 - wilsonsql.votes(t.down + excluded.down);
    UPDATE "wilsonsql_plain_20d620f56f1e" AS t SET key_1 = d.key_1,
        listed = d.listed,
        score = wilsonsql.wilson_lower(t.up, t.down),
        tiebreak = 0 - wilsonsql.votes(t.down)
      FROM (SELECT DISTINCT ON (key_1) key_1, sum(sign) > 0 AS listed
        FROM "wilsonsql_plain_20d620f56f1e_pending" WHERE batch = $1 AND stale GROUP BY key_1 HAVING sum(sign) <> 0
        ORDER BY key_1, sum(sign) DESC) AS d
      WHERE t.key_1 = d.key_1;
    DELETE FROM "wilsonsql_plain_20d620f56f1e_pending" WHERE batch = $1;
    RETURN;
  END IF;
  -- This locks each row, in key order.
  INSERT INTO "wilsonsql_plain_20d620f56f1e" AS t (key_1, up, down, listed, score, tiebreak)
      SELECT *, wilsonsql.wilson_lower("up", "down"), 0 - wilsonsql.votes("down") FROM (
      SELECT coalesce(i.key_1, d.key_1) AS key_1, d.up AS up, d.down AS down, i.listed IS TRUE AS listed
      FROM (SELECT key_1, sum(up) AS up, sum(down) AS down, bool_or(stale) AS stale
      FROM "wilsonsql_plain_20d620f56f1e_pending" WHERE batch = $1
      GROUP BY key_1 HAVING sum(up) <> 0 OR sum(down) <> 0 OR bool_or(stale)) AS d
      LEFT JOIN LATERAL (SELECT * FROM (SELECT key_1, true AS listed FROM "wilsonsql_plain_20d620f56f1e_items" AS item) AS i WHERE i.key_1 = d.key_1 LIMIT 1) AS i ON d.stale OFFSET 0) AS n ORDER BY 1
      ON CONFLICT (key_1) DO UPDATE SET up = t.up + excluded.up,
        down = t.down + excluded.down,
        score = wilsonsql.wilson_lower(t.up + excluded.up, t.down + excluded.down),
        tiebreak = 0 - wilsonsql.votes(t.down + excluded.down)
      WHERE NOT (excluded.up = 0 AND excluded.down = 0);
  -- Only a snapshot taken under those locks is sure to see each item's latest row.
  WITH done AS (DELETE FROM "wilsonsql_plain_20d620f56f1e_pending" WHERE batch = $1 RETURNING stale, key_1)
  SELECT array_agg(t.place) FILTER (WHERE NOT gone), array_agg(t.place) FILTER (WHERE gone)
  INTO outdated, emptied
  FROM (SELECT DISTINCT key_1 FROM done WHERE stale) AS d
    CROSS JOIN LATERAL (SELECT ctid AS place, * FROM "wilsonsql_plain_20d620f56f1e" AS t WHERE t.key_1 = d.key_1 LIMIT 1) AS t
    LEFT JOIN LATERAL (SELECT * FROM (SELECT key_1, true AS listed FROM "wilsonsql_plain_20d620f56f1e_items" AS item) AS i WHERE i.key_1 = d.key_1 LIMIT 1) AS i ON true
    CROSS JOIN LATERAL (SELECT i.listed IS NULL AND abs(t.up) = 0 AND abs(t.down) = 0 AS gone) AS verdict
  WHERE gone OR ROW(t.listed, t.score, t.tiebreak)
    IS DISTINCT FROM ROW(i.listed IS TRUE, (SELECT wilsonsql.wilson_lower("up", "down") FROM (SELECT t.*) AS n), (SELECT 0 - wilsonsql.votes("down") FROM (SELECT t.*) AS n));
  IF outdated IS NOT NULL THEN
    UPDATE "wilsonsql_plain_20d620f56f1e" AS t SET (key_1, listed, score, tiebreak) = (
        SELECT key_1, listed, wilsonsql.wilson_lower("up", "down"), 0 - wilsonsql.votes("down")
        FROM (SELECT t.up AS up, t.down AS down, coalesce(i.key_1, t.key_1) AS key_1, i.listed IS TRUE AS listed
          FROM (SELECT) AS d LEFT JOIN (SELECT * FROM (SELECT key_1, true AS listed FROM "wilsonsql_plain_20d620f56f1e_items" AS item) AS i WHERE i.key_1 = t.key_1 LIMIT 1) AS i ON true OFFSET 0) AS n)
    WHERE ctid = ANY (outdated);
  END IF;
  IF emptied IS NOT NULL THEN
    DELETE FROM "wilsonsql_plain_20d620f56f1e" WHERE ctid = ANY (emptied);
  END IF;
END
$body$;

CREATE FUNCTION "wilsonsql_plain_20d620f56f1e_reconcile"(bigint) RETURNS void
LANGUAGE plpgsql SET jit = off SET row_security = off
AS $body$
BEGIN
  -- Two at once would note each difference twice. The tables are locked first, as TRUNCATE does.
  LOCK TABLE "wilsonsql_plain_20d620f56f1e_drift" IN ACCESS SHARE MODE;
  PERFORM pg_advisory_xact_lock('"wilsonsql_plain_20d620f56f1e"'::regclass::oid::integer, -1);
  INSERT INTO "wilsonsql_plain_20d620f56f1e_pending" (batch, key_1, stale, up, down)
  SELECT coalesce($1, -1 - dense_rank() OVER (ORDER BY key_1) / 2000), key_1, stale, up, down
  FROM "wilsonsql_plain_20d620f56f1e_drift";
END
$body$;

CREATE FUNCTION "wilsonsql_plain_20d620f56f1e_on_item"() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER
AS $body$
DECLARE
  -- One statement can fire several triggers: an upsert, a MERGE, a cascade. If each locked its own
  -- rows of the tally, two such statements could deadlock. So each statement trigger leaves a token
  -- in a setting when it is queued, all but the last to fire only note their changes, and the last
  -- applies them all in key order.
  -- The trigger's arguments are its token, the setting's name and, if it has its rows, a third.
  queued text;
BEGIN
  -- The search path names the tally's schema, which may have been renamed since.
  IF NOT starts_with(current_setting('search_path'), quote_ident(TG_TABLE_SCHEMA) || ',') THEN
    PERFORM set_config('search_path', pronamespace::regnamespace::text
      || regexp_replace(current_setting('search_path'), '^(("[^"]*")+|[^",]+)', ''), true)
    FROM pg_trigger JOIN pg_proc AS p ON p.oid = tgfoid WHERE tgrelid = TG_RELID AND tgname = TG_NAME;
  END IF;
  IF TG_NARGS = 3 THEN
    queued := set_config(TG_ARGV[1], replace(current_setting(TG_ARGV[1]), TG_ARGV[0], ''), true);
    IF TG_OP = 'INSERT' THEN
      INSERT INTO "wilsonsql_plain_20d620f56f1e_pending" (batch, stale, key_1, sign)
      SELECT txid_current(), true, key_1, sum(sign)
      FROM (SELECT d.*, 1 AS sign FROM new_rows AS wilsonsql_row, "wilsonsql_plain_20d620f56f1e_item"(wilsonsql_row.*) AS d) AS c
      GROUP BY key_1 HAVING sum(sign) <> 0;
    ELSIF TG_OP = 'DELETE' THEN
      INSERT INTO "wilsonsql_plain_20d620f56f1e_pending" (batch, stale, key_1, sign)
      SELECT txid_current(), true, key_1, sum(sign)
      FROM (SELECT d.*, -1 AS sign FROM old_rows AS wilsonsql_row, "wilsonsql_plain_20d620f56f1e_item"(wilsonsql_row.*) AS d) AS c
      GROUP BY key_1 HAVING sum(sign) <> 0;
    ELSE
      INSERT INTO "wilsonsql_plain_20d620f56f1e_pending" (batch, stale, key_1, sign)
      SELECT txid_current(), true, key_1, sum(sign)
      FROM (SELECT d.*, 1 AS sign FROM new_rows AS wilsonsql_row, "wilsonsql_plain_20d620f56f1e_item"(wilsonsql_row.*) AS d
        UNION ALL SELECT d.*, -1 AS sign FROM old_rows AS wilsonsql_row, "wilsonsql_plain_20d620f56f1e_item"(wilsonsql_row.*) AS d) AS c
      GROUP BY key_1 HAVING sum(sign) <> 0;
    END IF;
    IF NOT FOUND AND queued = '' THEN
      RETURN NULL;
    END IF;
  ELSIF TG_ARGV[0] = 'replica'
    AND (NOT wilsonsql._subscribed(TG_RELID) OR wilsonsql._subscribed('"wilsonsql_plain_20d620f56f1e"'))
  THEN
    RETURN NULL;
  ELSIF TG_LEVEL = 'ROW' THEN
    queued := coalesce(current_setting(TG_ARGV[1], true), '');
    IF TG_OP = 'INSERT' THEN
      INSERT INTO "wilsonsql_plain_20d620f56f1e_pending" (batch, stale, key_1, sign)
      SELECT txid_current(), true, key_1, sum(sign)
      FROM (SELECT d.*, 1 AS sign FROM "wilsonsql_plain_20d620f56f1e_item"(NEW) AS d) AS c
      GROUP BY key_1 HAVING sum(sign) <> 0;
    ELSIF TG_OP = 'DELETE' THEN
      INSERT INTO "wilsonsql_plain_20d620f56f1e_pending" (batch, stale, key_1, sign)
      SELECT txid_current(), true, key_1, sum(sign)
      FROM (SELECT d.*, -1 AS sign FROM "wilsonsql_plain_20d620f56f1e_item"(OLD) AS d) AS c
      GROUP BY key_1 HAVING sum(sign) <> 0;
    ELSE
      INSERT INTO "wilsonsql_plain_20d620f56f1e_pending" (batch, stale, key_1, sign)
      SELECT txid_current(), true, key_1, sum(sign)
      FROM (SELECT d.*, 1 AS sign FROM "wilsonsql_plain_20d620f56f1e_item"(NEW) AS d
        UNION ALL SELECT d.*, -1 AS sign FROM "wilsonsql_plain_20d620f56f1e_item"(OLD) AS d) AS c
      GROUP BY key_1 HAVING sum(sign) <> 0;
    END IF;
  ELSE
    queued := coalesce(current_setting(TG_ARGV[1], true), '');
    -- One TRUNCATE fires once for each partition, and the first firing does it all.
    IF TG_OP = 'TRUNCATE' AND (TG_ARGV[0] = 'replica' OR strpos(queued, TG_ARGV[0]) > 0) THEN
      PERFORM "wilsonsql_plain_20d620f56f1e_reconcile"(txid_current());
    END IF;
    queued := replace(queued, TG_ARGV[0], '');
  END IF;
  queued := replace(queued, 'noted,', '');
  IF queued = '' THEN
    PERFORM "wilsonsql_plain_20d620f56f1e_apply"(txid_current());
  END IF;
  PERFORM set_config(TG_ARGV[1], CASE queued WHEN '' THEN '' ELSE queued || 'noted,' END, true);
  RETURN NULL;
END
$body$;

CREATE FUNCTION "wilsonsql_plain_20d620f56f1e_on_vote"() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET enable_seqscan = off
AS $body$
DECLARE
  -- One statement can fire several triggers: an upsert, a MERGE, a cascade. If each locked its own
  -- rows of the tally, two such statements could deadlock. So each statement trigger leaves a token
  -- in a setting when it is queued, all but the last to fire only note their changes, and the last
  -- applies them all in key order.
  -- The trigger's arguments are its token, the setting's name and, if it has its rows, a third.
  queued text;
  one record;
BEGIN
  -- The search path names the tally's schema, which may have been renamed since.
  IF NOT starts_with(current_setting('search_path'), quote_ident(TG_TABLE_SCHEMA) || ',') THEN
    PERFORM set_config('search_path', pronamespace::regnamespace::text
      || regexp_replace(current_setting('search_path'), '^(("[^"]*")+|[^",]+)', ''), true)
    FROM pg_trigger JOIN pg_proc AS p ON p.oid = tgfoid WHERE tgrelid = TG_RELID AND tgname = TG_NAME;
  END IF;
  -- One new vote is the commonest write, and an UPDATE starts faster than an upsert.
  IF TG_OP = 'INSERT' AND TG_NARGS = 3 AND current_setting(TG_ARGV[1], true) = TG_ARGV[0] THEN
    SELECT c.*, (SELECT true FROM new_rows OFFSET 1 LIMIT 1) AS more,
      set_config(TG_ARGV[1], '', true) INTO one
    FROM (SELECT d.key_1, d.up, d.down FROM new_rows AS wilsonsql_row, "wilsonsql_plain_20d620f56f1e_vote"(wilsonsql_row.*) AS d) AS c LIMIT 1;
    UPDATE "wilsonsql_plain_20d620f56f1e" AS t SET up = t.up + one.up,
        down = t.down + one.down,
        score = wilsonsql.wilson_lower(t.up + one.up, t.down + one.down),
        tiebreak = 0 - wilsonsql.votes(t.down + one.down)
    WHERE one.more IS NULL AND t.key_1 = one.key_1;
    IF FOUND THEN
      RETURN NULL;
    END IF;
  END IF;
  IF TG_NARGS = 3 THEN
    queued := set_config(TG_ARGV[1], replace(current_setting(TG_ARGV[1]), TG_ARGV[0], ''), true);
    IF queued = '' THEN
      IF TG_OP = 'INSERT' THEN
        INSERT INTO "wilsonsql_plain_20d620f56f1e" AS t (key_1, up, down)
      SELECT key_1, sum(up) AS up, sum(down) AS down
      FROM (SELECT d.key_1, d.up, d.down FROM new_rows AS wilsonsql_row, "wilsonsql_plain_20d620f56f1e_vote"(wilsonsql_row.*) AS d) AS c
      GROUP BY key_1 HAVING sum(up) <> 0 OR sum(down) <> 0 ORDER BY 1
      ON CONFLICT (key_1) DO UPDATE SET up = t.up + excluded.up,
        down = t.down + excluded.down,
        score = wilsonsql.wilson_lower(t.up + excluded.up, t.down + excluded.down),
        tiebreak = 0 - wilsonsql.votes(t.down + excluded.down);
      ELSIF TG_OP = 'DELETE' THEN
        INSERT INTO "wilsonsql_plain_20d620f56f1e" AS t (key_1, up, down)
      SELECT key_1, sum(up) AS up, sum(down) AS down
      FROM (SELECT d.key_1, -d.up AS up, -d.down AS down FROM old_rows AS wilsonsql_row, "wilsonsql_plain_20d620f56f1e_vote"(wilsonsql_row.*) AS d) AS c
      GROUP BY key_1 HAVING sum(up) <> 0 OR sum(down) <> 0 ORDER BY 1
      ON CONFLICT (key_1) DO UPDATE SET up = t.up + excluded.up,
        down = t.down + excluded.down,
        score = wilsonsql.wilson_lower(t.up + excluded.up, t.down + excluded.down),
        tiebreak = 0 - wilsonsql.votes(t.down + excluded.down);
      ELSE
        INSERT INTO "wilsonsql_plain_20d620f56f1e" AS t (key_1, up, down)
      SELECT key_1, sum(up) AS up, sum(down) AS down
      FROM (SELECT d.key_1, d.up, d.down FROM new_rows AS wilsonsql_row, "wilsonsql_plain_20d620f56f1e_vote"(wilsonsql_row.*) AS d
        UNION ALL SELECT d.key_1, -d.up AS up, -d.down AS down FROM old_rows AS wilsonsql_row, "wilsonsql_plain_20d620f56f1e_vote"(wilsonsql_row.*) AS d) AS c
      GROUP BY key_1 HAVING sum(up) <> 0 OR sum(down) <> 0 ORDER BY 1
      ON CONFLICT (key_1) DO UPDATE SET up = t.up + excluded.up,
        down = t.down + excluded.down,
        score = wilsonsql.wilson_lower(t.up + excluded.up, t.down + excluded.down),
        tiebreak = 0 - wilsonsql.votes(t.down + excluded.down);
      END IF;
      RETURN NULL;
    END IF;
    IF TG_OP = 'INSERT' THEN
      INSERT INTO "wilsonsql_plain_20d620f56f1e_pending" (batch, key_1, up, down)
      SELECT txid_current(), key_1, up, down
      FROM (SELECT d.key_1, d.up, d.down FROM new_rows AS wilsonsql_row, "wilsonsql_plain_20d620f56f1e_vote"(wilsonsql_row.*) AS d) AS c;
    ELSIF TG_OP = 'DELETE' THEN
      INSERT INTO "wilsonsql_plain_20d620f56f1e_pending" (batch, key_1, up, down)
      SELECT txid_current(), key_1, up, down
      FROM (SELECT d.key_1, -d.up AS up, -d.down AS down FROM old_rows AS wilsonsql_row, "wilsonsql_plain_20d620f56f1e_vote"(wilsonsql_row.*) AS d) AS c;
    ELSE
      INSERT INTO "wilsonsql_plain_20d620f56f1e_pending" (batch, key_1, up, down)
      SELECT txid_current(), key_1, up, down
      FROM (SELECT d.key_1, d.up, d.down FROM new_rows AS wilsonsql_row, "wilsonsql_plain_20d620f56f1e_vote"(wilsonsql_row.*) AS d
        UNION ALL SELECT d.key_1, -d.up AS up, -d.down AS down FROM old_rows AS wilsonsql_row, "wilsonsql_plain_20d620f56f1e_vote"(wilsonsql_row.*) AS d) AS c;
    END IF;
    IF NOT FOUND AND queued = '' THEN
      RETURN NULL;
    END IF;
  ELSIF TG_ARGV[0] = 'replica'
    AND (NOT wilsonsql._subscribed(TG_RELID) OR wilsonsql._subscribed('"wilsonsql_plain_20d620f56f1e"'))
  THEN
    RETURN NULL;
  ELSIF TG_LEVEL = 'ROW' THEN
    queued := coalesce(current_setting(TG_ARGV[1], true), '');
    IF TG_OP = 'INSERT' THEN
      INSERT INTO "wilsonsql_plain_20d620f56f1e_pending" (batch, key_1, up, down)
      SELECT txid_current(), key_1, up, down
      FROM (SELECT d.key_1, d.up, d.down FROM "wilsonsql_plain_20d620f56f1e_vote"(NEW) AS d) AS c;
    ELSIF TG_OP = 'DELETE' THEN
      INSERT INTO "wilsonsql_plain_20d620f56f1e_pending" (batch, key_1, up, down)
      SELECT txid_current(), key_1, up, down
      FROM (SELECT d.key_1, -d.up AS up, -d.down AS down FROM "wilsonsql_plain_20d620f56f1e_vote"(OLD) AS d) AS c;
    ELSE
      INSERT INTO "wilsonsql_plain_20d620f56f1e_pending" (batch, key_1, up, down)
      SELECT txid_current(), key_1, up, down
      FROM (SELECT d.key_1, d.up, d.down FROM "wilsonsql_plain_20d620f56f1e_vote"(NEW) AS d
        UNION ALL SELECT d.key_1, -d.up AS up, -d.down AS down FROM "wilsonsql_plain_20d620f56f1e_vote"(OLD) AS d) AS c;
    END IF;
  ELSE
    queued := coalesce(current_setting(TG_ARGV[1], true), '');
    -- One TRUNCATE fires once for each partition, and the first firing does it all.
    IF TG_OP = 'TRUNCATE' AND (TG_ARGV[0] = 'replica' OR strpos(queued, TG_ARGV[0]) > 0) THEN
      PERFORM "wilsonsql_plain_20d620f56f1e_reconcile"(txid_current());
    END IF;
    queued := replace(queued, TG_ARGV[0], '');
  END IF;
  queued := replace(queued, 'noted,', '');
  IF queued = '' THEN
    PERFORM "wilsonsql_plain_20d620f56f1e_apply"(txid_current());
  END IF;
  PERFORM set_config(TG_ARGV[1], CASE queued WHEN '' THEN '' ELSE queued || 'noted,' END, true);
  RETURN NULL;
END
$body$;

CREATE FUNCTION "wilsonsql_plain_20d620f56f1e_ignore"() RETURNS trigger
LANGUAGE plpgsql
AS $body$
-- A data-only restore brings the tally's rows, but its votes are counted as they arrive.
BEGIN
  RETURN NULL;
END
$body$;

CREATE TRIGGER ignore_restored_rows BEFORE INSERT ON "wilsonsql_plain_20d620f56f1e" FOR EACH ROW
WHEN (pg_trigger_depth() = 0 AND current_setting('wilsonsql.backfill', true) IS DISTINCT FROM 'on')
EXECUTE FUNCTION "wilsonsql_plain_20d620f56f1e_ignore"();

CREATE TRIGGER ignore_restored_rows BEFORE INSERT ON "wilsonsql_plain_20d620f56f1e_pending" FOR EACH ROW
WHEN (pg_trigger_depth() = 0 AND current_setting('wilsonsql.backfill', true) IS DISTINCT FROM 'on')
EXECUTE FUNCTION "wilsonsql_plain_20d620f56f1e_ignore"();

DO $wilsonsql$
DECLARE
  tally regclass := '"wilsonsql_plain_20d620f56f1e"';
  home oid := (SELECT relnamespace FROM pg_class WHERE oid = tally);
  path text := concat_ws(', ', (SELECT relnamespace::regnamespace FROM pg_class WHERE oid = '"wilsonsql_plain_20d620f56f1e"'::regclass), (
SELECT string_agg(DISTINCT t.typnamespace::regnamespace::text, ', ')
FROM pg_attribute JOIN pg_type AS own ON own.oid = atttypid
  JOIN pg_type AS t ON t.oid IN (own.oid, own.typbasetype)
WHERE attrelid = ANY (ARRAY['"wilsonsql_plain_20d620f56f1e"', '"wilsonsql_plain_20d620f56f1e_pending"']::regclass[]) AND t.typtype = 'b' AND t.typnamespace <> 'pg_catalog'::regnamespace), 'pg_temp');
  part record;
  taken record;
BEGIN
  -- Marks each object as ours, and takes back default privileges. A function that runs as its owner
  -- gets a fixed search path; the others are called only under that path.
  FOR part IN
    SELECT CASE relkind WHEN 'v' THEN 'VIEW' ELSE 'TABLE' END AS kind, oid::regclass::text AS name,
      relacl AS acl, relowner AS owner, '' AS body, false AS definer
    FROM pg_class WHERE relnamespace = home AND relkind IN ('r', 'v') AND starts_with(relname, 'wilsonsql_plain_20d620f56f1e')
    UNION ALL
    SELECT 'FUNCTION', oid::regprocedure::text, coalesce(proacl, acldefault('f', proowner)),
      proowner, prosrc, prosecdef
    FROM pg_proc WHERE pronamespace = home AND starts_with(proname, 'wilsonsql_plain_20d620f56f1e')
  LOOP
    FOR taken IN
      SELECT privilege_type,
        CASE a.grantee WHEN 0 THEN 'PUBLIC' ELSE a.grantee::regrole::text END AS grantee
      FROM aclexplode(part.acl) AS a WHERE a.grantee <> part.owner
        -- A role that reads every source anyway, such as a backup's, may go on reading the tables.
        AND NOT (part.kind = 'TABLE' AND privilege_type = 'SELECT' AND (
          SELECT bool_and(has_table_privilege(a.grantee, s.oid, 'SELECT') AND NOT relrowsecurity)
          FROM pg_class AS s WHERE s.oid = ANY (ARRAY['"posts"', '"votes"']::regclass[])))
    LOOP
      EXECUTE format('REVOKE %s ON %s %s FROM %s',
        taken.privilege_type, replace(part.kind, 'VIEW', 'TABLE'), part.name, taken.grantee);
    END LOOP;
    IF part.definer THEN
      EXECUTE format('ALTER FUNCTION %s SET search_path = %s', part.name, path);
    END IF;
    EXECUTE format('COMMENT ON %s %s IS %L', part.kind, part.name,
      'wilsonsql: Keeps a tally. ' || left(encode(sha256(convert_to(part.body, 'UTF8')), 'hex'), 8));
  END LOOP;
END
$wilsonsql$;

GRANT SELECT ON "wilsonsql_plain_20d620f56f1e_rows", "wilsonsql_plain_20d620f56f1e_items" TO PUBLIC;

CREATE POLICY readers ON "wilsonsql_plain_20d620f56f1e" FOR SELECT USING ((SELECT has_table_privilege('"votes"'::regclass, 'SELECT') AND NOT row_security_active('"votes"'::regclass)
    OR wilsonsql._may_read(ARRAY['"wilsonsql_plain_20d620f56f1e_votes"'::regclass]))
  AND ((SELECT NOT row_security_active('"posts"'::regclass))
    OR (SELECT true FROM "wilsonsql_plain_20d620f56f1e_items" AS item WHERE item.key_1 = "wilsonsql_plain_20d620f56f1e".key_1 LIMIT 1)));

COMMENT ON TABLE "wilsonsql_plain_20d620f56f1e" IS
  'wilsonsql {"ranking": "plain", "checksum": "20f56f1e", "format": 1, "options": {"name": "plain", "table": "posts", "votes": "votes", "item": ["post_id"], "up_when": "value > 0", "down_when": "value < 0", "key": ["id"]}}';

  END IF;
END
$wilsonsql1$;

EXIT;
EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
  IF clock_timestamp() > deadline THEN
    RAISE;
  END IF;
  PERFORM pg_sleep(1);
END;
END LOOP;
END
$wilsonsql2$;

-- step: Watch posts with triggers
DO $wilsonsql1$
DECLARE
  deadline timestamptz := clock_timestamp() + interval '60 seconds';
BEGIN
LOOP
BEGIN
SET LOCAL lock_timeout = '250ms';

DO $wilsonsql$
DECLARE
  source regclass := '"posts"';
  by_row boolean := (SELECT relkind = 'p' OR relispartition FROM pg_class WHERE oid = source);
  queue text := (
    SELECT 'wilsonsql.t' || left(encode(sha256(convert_to(
      relnamespace::regnamespace || relname::text, 'UTF8')), 'hex'), 12)
    FROM pg_class WHERE oid = '"wilsonsql_plain_20d620f56f1e"'::regclass);
  anchor text := '"wilsonsql_plain_20d620f56f1e_drift"';
  wanted record;
BEGIN
  FOR wanted IN
    SELECT relid, 'wilsonsql_plain_20d620f56f1e_item_' || suffix AS name, event, replica, rest
    FROM (SELECT source UNION SELECT relid FROM pg_partition_tree(source)) AS tree (relid),
      LATERAL (
        SELECT left(lower(event), 3), event, false, format(
          '%s FOR EACH STATEMENT WHEN (wilsonsql._enqueue(%3$L, %2$L, %6$L)) '
          'EXECUTE FUNCTION %4$s(%2$L, %3$L%5$s)',
          CASE WHEN NOT by_row THEN 'REFERENCING ' || rows END, 'item' || ' ' || lower(event) || ',',
          queue, '"wilsonsql_plain_20d620f56f1e_on_item"',
          CASE WHEN NOT by_row AND rows IS NOT NULL THEN ', ''rows''' END, anchor)
        FROM (VALUES
          ('INSERT', 'NEW TABLE AS new_rows'),
          ('UPDATE', 'OLD TABLE AS old_rows NEW TABLE AS new_rows'),
          ('DELETE', 'OLD TABLE AS old_rows'),
          ('TRUNCATE', NULL)
        ) AS events (event, rows)
        UNION ALL
        SELECT suffix, event, replica,
          format('FOR EACH %s WHEN (%L::regclass IS NOT NULL) EXECUTE FUNCTION %s(%L, %L)',
            level, anchor, '"wilsonsql_plain_20d620f56f1e_on_item"', argument, queue)
        FROM (VALUES
          ('row', 'INSERT OR UPDATE OR DELETE', false, 'ROW', 'row', by_row AND relid = source),
          -- Logical replication fires no statement trigger but TRUNCATE's.
          ('sub', 'INSERT OR UPDATE OR DELETE', true, 'ROW', 'replica', relid = source),
          ('subt', 'TRUNCATE', true, 'STATEMENT', 'replica', true)
        ) AS others (suffix, event, replica, level, argument, needed)
        WHERE needed
      ) AS triggers (suffix, event, replica, rest)
    WHERE NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = relid AND tgname = 'wilsonsql_plain_20d620f56f1e_item_' || suffix)
  LOOP
    EXECUTE format('CREATE TRIGGER %I AFTER %s ON %s %s',
      wanted.name, wanted.event, wanted.relid, wanted.rest);
    IF wanted.replica THEN
      EXECUTE format('ALTER TABLE %s ENABLE REPLICA TRIGGER %I', wanted.relid, wanted.name);
    END IF;
  END LOOP;
END
$wilsonsql$;

EXIT;
EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
  IF clock_timestamp() > deadline THEN
    RAISE;
  END IF;
  PERFORM pg_sleep(1);
END;
END LOOP;
END
$wilsonsql1$;

-- step: Watch votes with triggers
DO $wilsonsql1$
DECLARE
  deadline timestamptz := clock_timestamp() + interval '60 seconds';
BEGIN
LOOP
BEGIN
SET LOCAL lock_timeout = '250ms';

DO $wilsonsql$
DECLARE
  source regclass := '"votes"';
  by_row boolean := (SELECT relkind = 'p' OR relispartition FROM pg_class WHERE oid = source);
  queue text := (
    SELECT 'wilsonsql.t' || left(encode(sha256(convert_to(
      relnamespace::regnamespace || relname::text, 'UTF8')), 'hex'), 12)
    FROM pg_class WHERE oid = '"wilsonsql_plain_20d620f56f1e"'::regclass);
  anchor text := '"wilsonsql_plain_20d620f56f1e_drift"';
  wanted record;
BEGIN
  FOR wanted IN
    SELECT relid, 'wilsonsql_plain_20d620f56f1e_vote_' || suffix AS name, event, replica, rest
    FROM (SELECT source UNION SELECT relid FROM pg_partition_tree(source)) AS tree (relid),
      LATERAL (
        SELECT left(lower(event), 3), event, false, format(
          '%s FOR EACH STATEMENT WHEN (wilsonsql._enqueue(%3$L, %2$L, %6$L)) '
          'EXECUTE FUNCTION %4$s(%2$L, %3$L%5$s)',
          CASE WHEN NOT by_row THEN 'REFERENCING ' || rows END, 'vote' || ' ' || lower(event) || ',',
          queue, '"wilsonsql_plain_20d620f56f1e_on_vote"',
          CASE WHEN NOT by_row AND rows IS NOT NULL THEN ', ''rows''' END, anchor)
        FROM (VALUES
          ('INSERT', 'NEW TABLE AS new_rows'),
          ('UPDATE', 'OLD TABLE AS old_rows NEW TABLE AS new_rows'),
          ('DELETE', 'OLD TABLE AS old_rows'),
          ('TRUNCATE', NULL)
        ) AS events (event, rows)
        UNION ALL
        SELECT suffix, event, replica,
          format('FOR EACH %s WHEN (%L::regclass IS NOT NULL) EXECUTE FUNCTION %s(%L, %L)',
            level, anchor, '"wilsonsql_plain_20d620f56f1e_on_vote"', argument, queue)
        FROM (VALUES
          ('row', 'INSERT OR UPDATE OR DELETE', false, 'ROW', 'row', by_row AND relid = source),
          -- Logical replication fires no statement trigger but TRUNCATE's.
          ('sub', 'INSERT OR UPDATE OR DELETE', true, 'ROW', 'replica', relid = source),
          ('subt', 'TRUNCATE', true, 'STATEMENT', 'replica', true)
        ) AS others (suffix, event, replica, level, argument, needed)
        WHERE needed
      ) AS triggers (suffix, event, replica, rest)
    WHERE NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = relid AND tgname = 'wilsonsql_plain_20d620f56f1e_vote_' || suffix)
  LOOP
    EXECUTE format('CREATE TRIGGER %I AFTER %s ON %s %s',
      wanted.name, wanted.event, wanted.relid, wanted.rest);
    IF wanted.replica THEN
      EXECUTE format('ALTER TABLE %s ENABLE REPLICA TRIGGER %I', wanted.relid, wanted.name);
    END IF;
  END LOOP;
END
$wilsonsql$;

EXIT;
EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
  IF clock_timestamp() > deadline THEN
    RAISE;
  END IF;
  PERFORM pg_sleep(1);
END;
END LOOP;
END
$wilsonsql1$;

-- step: Count the rows, in batches; reads and writes go on
DO $wilsonsql$
DECLARE
  path text := concat_ws(', ', (SELECT relnamespace::regnamespace FROM pg_class WHERE oid = '"wilsonsql_plain_20d620f56f1e"'::regclass), (
SELECT string_agg(DISTINCT t.typnamespace::regnamespace::text, ', ')
FROM pg_attribute JOIN pg_type AS own ON own.oid = atttypid
  JOIN pg_type AS t ON t.oid IN (own.oid, own.typbasetype)
WHERE attrelid = ANY (ARRAY['"wilsonsql_plain_20d620f56f1e"', '"wilsonsql_plain_20d620f56f1e_pending"']::regclass[]) AND t.typtype = 'b' AND t.typnamespace <> 'pg_catalog'::regnamespace), 'pg_temp');
  next bigint;
  batches bigint;
  told timestamptz := clock_timestamp();
BEGIN
  COMMIT;
  SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
  SET LOCAL wilsonsql.backfill = on;
  PERFORM set_config('search_path', path, true);
  PERFORM "wilsonsql_plain_20d620f56f1e_reconcile"(NULL);
  ANALYZE "wilsonsql_plain_20d620f56f1e_pending";
  SELECT -min(batch) INTO batches FROM "wilsonsql_plain_20d620f56f1e_pending";
  LOOP
    COMMIT;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    SET LOCAL wilsonsql.backfill = on;
    PERFORM set_config('search_path', path, true);
    -- Shorter than deadlock_timeout, so that it is this that gives way, and never a voter.
    SET LOCAL lock_timeout = '100ms';
    BEGIN
      PERFORM pg_advisory_xact_lock('"wilsonsql_plain_20d620f56f1e"'::regclass::oid::integer, -1);
      SELECT batch INTO next FROM "wilsonsql_plain_20d620f56f1e_pending" WHERE batch < 0 ORDER BY batch DESC LIMIT 1;
      EXIT WHEN NOT FOUND;
      PERFORM "wilsonsql_plain_20d620f56f1e_apply"(next);
    EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
      PERFORM pg_sleep(0.2);
    END;
    IF clock_timestamp() > told + interval '2 seconds' THEN
      RAISE INFO 'batch % of %', -next, batches;
      told := clock_timestamp();
    END IF;
  END LOOP;
END
$wilsonsql$;

-- step: Gather statistics on the tally
VACUUM (ANALYZE, TRUNCATE false) "wilsonsql_plain_20d620f56f1e";

-- step: Gather statistics on the tally
VACUUM (SKIP_LOCKED, TRUNCATE false) "wilsonsql_plain_20d620f56f1e_pending";

-- step: Create view plain
DO $wilsonsql1$
DECLARE
  deadline timestamptz := clock_timestamp() + interval '60 seconds';
BEGIN
LOOP
BEGIN
SET LOCAL lock_timeout = '250ms';

DO $wilsonsql$
BEGIN
  IF to_regclass('"plain"') IS NOT NULL
    AND starts_with(obj_description(to_regclass('"plain"'), 'pg_class'), 'wilsonsql {"ranking": "plain", "checksum": "4309522d"') IS NOT TRUE
  THEN
    RAISE 'The name % is taken.', '"plain"'
      USING HINT = 'Choose another name, or add --replace if it is a ranking.';
  END IF;
END
$wilsonsql$;

PERFORM set_config('search_path', concat_ws(', ', nullif(current_setting('search_path'), ''), (
SELECT string_agg(DISTINCT t.typnamespace::regnamespace::text, ', ')
FROM pg_attribute JOIN pg_type AS own ON own.oid = atttypid
  JOIN pg_type AS t ON t.oid IN (own.oid, own.typbasetype)
WHERE attrelid = ANY (ARRAY['"posts"', '"votes"']::regclass[]) AND t.typtype = 'b' AND t.typnamespace <> 'pg_catalog'::regnamespace)), true);

DO $wilsonsql$
BEGIN
  IF EXISTS (SELECT FROM "wilsonsql_plain_20d620f56f1e_pending") THEN
    RAISE 'The tally % is not yet filled.', 'wilsonsql_plain_20d620f56f1e' USING HINT = 'Run this again.';
  END IF;
END
$wilsonsql$;

CREATE OR REPLACE VIEW "plain" WITH (security_invoker = true) AS
SELECT
  key_1 AS "id",
  wilsonsql.votes("up") AS "up",
  wilsonsql.votes("down") AS "down",
  score AS "score",
  tiebreak AS "tiebreak"
FROM "wilsonsql_plain_20d620f56f1e_rows" AS tally;

DO $wilsonsql$
DECLARE
  sources regclass[] := ARRAY['"posts"', '"votes"']::regclass[];
  reader text;
BEGIN
  FOR reader IN
    SELECT DISTINCT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END
    FROM pg_class AS v, pg_class AS t,
      LATERAL (
        SELECT coalesce(t.relacl, acldefault('r', t.relowner))
        UNION ALL SELECT attacl FROM pg_attribute WHERE attrelid = t.oid AND NOT attisdropped
      ) AS lists (acl),
      aclexplode(acl)
    WHERE v.oid = '"plain"'::regclass AND t.oid = ANY (sources)
      AND privilege_type = 'SELECT' AND grantee <> v.relowner
      AND NOT EXISTS (
        SELECT FROM pg_class AS s WHERE s.oid = ANY (sources) AND (
          -- A view of one table checks its columns' privileges itself; a tally cannot.
          cardinality(sources) > 1 AND NOT has_table_privilege(grantee, s.oid, 'SELECT')
          OR s.relnamespace <> v.relnamespace
            AND NOT has_schema_privilege(grantee, s.relnamespace, 'USAGE')))
  LOOP
    EXECUTE format('GRANT SELECT ON %s TO %s', '"plain"', reader);
  END LOOP;
END
$wilsonsql$;

COMMENT ON VIEW "plain" IS
  'wilsonsql {"ranking": "plain", "checksum": "4309522d", "format": 1, "options": {"name": "plain", "table": "posts", "votes": "votes", "item": ["post_id"], "up_when": "value > 0", "down_when": "value < 0", "key": ["id"]}, "parts": {"tally": "20f56f1e"}}';

DO $wilsonsql$
BEGIN
  IF EXISTS (SELECT FROM pg_class WHERE oid = ANY (ARRAY['"posts"', '"votes"']::regclass[]) AND relrowsecurity)
    AND NOT (SELECT relrowsecurity FROM pg_class WHERE oid = '"wilsonsql_plain_20d620f56f1e"'::regclass)
  THEN
    ALTER VIEW "wilsonsql_plain_20d620f56f1e_rows" SET (security_invoker = true);
    ALTER TABLE "wilsonsql_plain_20d620f56f1e" ENABLE ROW LEVEL SECURITY;
    GRANT SELECT ON "wilsonsql_plain_20d620f56f1e" TO PUBLIC;
  END IF;
END
$wilsonsql$;

COMMENT ON TABLE "wilsonsql_plain_20d620f56f1e" IS
  'wilsonsql {"ranking": "plain", "checksum": "20f56f1e", "format": 1, "options": {"name": "plain", "table": "posts", "votes": "votes", "item": ["post_id"], "up_when": "value > 0", "down_when": "value < 0", "key": ["id"]}}';

EXIT;
EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
  IF clock_timestamp() > deadline THEN
    RAISE;
  END IF;
  PERFORM pg_sleep(1);
END;
END LOOP;
END
$wilsonsql1$;

-- Run each step by itself, outside a transaction, and stop at the first error:
--   psql -v ON_ERROR_STOP=1 -f FILE
-- After a failure, run the whole script again.

-- step: Check that the ranking can be made
DO $wilsonsql1$
DECLARE
  deadline timestamptz := clock_timestamp() + interval '60 seconds';
BEGIN
LOOP
BEGIN
SET LOCAL lock_timeout = '250ms';

DO $wilsonsql$
BEGIN
  IF to_regclass('"fresh"') IS NOT NULL
    AND starts_with(obj_description(to_regclass('"fresh"'), 'pg_class'), 'wilsonsql {"ranking": "fresh", "checksum": "90ae0d0f"') IS NOT TRUE
  THEN
    RAISE 'The name % is taken.', '"fresh"'
      USING HINT = 'Choose another name, or add --replace if it is a ranking.';
  END IF;
END
$wilsonsql$;

DO $wilsonsql$
DECLARE
  virtual name := (
    SELECT min(attname::text) FROM pg_attribute
    WHERE attrelid = '"posts"'::regclass AND attgenerated = 'v' AND attname = ANY (ARRAY['id', 'board', 'posted_at', 'sticky', 'author_id', 'hidden']::text[]));
BEGIN
  IF virtual IS NOT NULL THEN
    RAISE '% is a virtual generated column, which neither an index nor a trigger can read.', virtual
      USING HINT = 'Write its expression in its place.';
  END IF;
END
$wilsonsql$;

DO $wilsonsql$
DECLARE
  virtual name := (
    SELECT min(attname::text) FROM pg_attribute
    WHERE attrelid = '"votes"'::regclass AND attgenerated = 'v' AND attname = ANY (ARRAY['post_id', 'created_at', 'value', 'weight', 'spam']::text[]));
BEGIN
  IF virtual IS NOT NULL THEN
    RAISE '% is a virtual generated column, which neither an index nor a trigger can read.', virtual
      USING HINT = 'Write its expression in its place.';
  END IF;
END
$wilsonsql$;

DO $wilsonsql$
DECLARE
  virtual name := (
    SELECT min(attname::text) FROM pg_attribute
    WHERE attrelid = '"authors"'::regclass AND attgenerated = 'v' AND attname = ANY (ARRAY['id', 'good', 'bad']::text[]));
BEGIN
  IF virtual IS NOT NULL THEN
    RAISE '% is a virtual generated column, which neither an index nor a trigger can read.', virtual
      USING HINT = 'Write its expression in its place.';
  END IF;
END
$wilsonsql$;

EXIT;
EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
  IF clock_timestamp() > deadline THEN
    RAISE;
  END IF;
  PERFORM pg_sleep(1);
END;
END LOOP;
END
$wilsonsql1$;

-- step: Let every role use the library
DO $wilsonsql1$
DECLARE
  deadline timestamptz := clock_timestamp() + interval '60 seconds';
BEGIN
LOOP
BEGIN
SET LOCAL lock_timeout = '250ms';

DO $wilsonsql$
BEGIN
  IF NOT has_schema_privilege('public', 'wilsonsql', 'USAGE') THEN
    GRANT USAGE ON SCHEMA wilsonsql TO PUBLIC;
  END IF;
  IF NOT has_schema_privilege('public', 'wilsonsql', 'USAGE') THEN
    RAISE 'With this score, a role that may not use schema wilsonsql could fail to write.'
      USING HINT = 'Have a DBA run: GRANT USAGE ON SCHEMA wilsonsql TO PUBLIC;';
  END IF;
END
$wilsonsql$;

EXIT;
EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
  IF clock_timestamp() > deadline THEN
    RAISE;
  END IF;
  PERFORM pg_sleep(1);
END;
END LOOP;
END
$wilsonsql1$;

-- step: Create tally wilsonsql_fresh_9f72ffae4faf
DO $wilsonsql2$
DECLARE
  deadline timestamptz := clock_timestamp() + interval '60 seconds';
BEGIN
LOOP
BEGIN
SET LOCAL lock_timeout = '250ms';

DO $wilsonsql1$
BEGIN
  IF to_regclass('"wilsonsql_fresh_9f72ffae4faf"') IS NULL THEN

PERFORM set_config('search_path', concat_ws(', ', nullif(current_setting('search_path'), ''), (
SELECT string_agg(DISTINCT t.typnamespace::regnamespace::text, ', ')
FROM pg_attribute JOIN pg_type AS own ON own.oid = atttypid
  JOIN pg_type AS t ON t.oid IN (own.oid, own.typbasetype)
WHERE attrelid = ANY (ARRAY['"posts"', '"votes"', '"authors"']::regclass[]) AND t.typtype = 'b' AND t.typnamespace <> 'pg_catalog'::regnamespace)), true);

CREATE VIEW "wilsonsql_fresh_9f72ffae4faf_items" WITH (security_invoker = true) AS
-- What the tally takes from each item.
SELECT "id" AS key_1,
  "board" AS within_1,
  wilsonsql.tiebreak("posted_at") AS tiebreak,
  ("sticky" IS TRUE) AS pinned,
  "author_id" AS prior_key_1
FROM "posts"
WHERE "id" IS NOT NULL AND (NOT "hidden");

EXECUTE $sql$
CREATE FUNCTION "wilsonsql_fresh_9f72ffae4faf_item"("posts") RETURNS SETOF "wilsonsql_fresh_9f72ffae4faf_items"
LANGUAGE sql STABLE
BEGIN ATOMIC
SELECT "id" AS key_1,
  "board" AS within_1,
  wilsonsql.tiebreak("posted_at") AS tiebreak,
  ("sticky" IS TRUE) AS pinned,
  "author_id" AS prior_key_1
FROM (SELECT ($1)."id", ($1)."board", ($1)."posted_at", ($1)."sticky", ($1)."author_id", ($1)."hidden") AS one
WHERE "id" IS NOT NULL AND (NOT "hidden");
END
$sql$;

CREATE VIEW "wilsonsql_fresh_9f72ffae4faf_votes" WITH (security_invoker = true) AS
-- What the tally takes from each vote.
SELECT "post_id" AS key_1,
  COALESCE(DATE_PART('epoch', "created_at"), '-Infinity') AS at,
  CAST(CASE WHEN "value" > 0 THEN wilsonsql.votes("weight") ELSE 0 END AS DOUBLE PRECISION) AS up_weight,
  CAST(CASE WHEN "value" < 0 THEN wilsonsql.votes("weight") ELSE 0 END AS DOUBLE PRECISION) AS down_weight,
  CAST(CASE WHEN "value" > 0 THEN 1 ELSE 0 END AS BIGINT) AS up_rows,
  CAST(CASE WHEN "value" < 0 THEN 1 ELSE 0 END AS BIGINT) AS down_rows
FROM "votes"
WHERE "post_id" IS NOT NULL AND (NOT "spam");

EXECUTE $sql$
CREATE FUNCTION "wilsonsql_fresh_9f72ffae4faf_vote"("votes") RETURNS SETOF "wilsonsql_fresh_9f72ffae4faf_votes"
LANGUAGE sql STABLE
BEGIN ATOMIC
SELECT "post_id" AS key_1,
  COALESCE(DATE_PART('epoch', "created_at"), '-Infinity') AS at,
  CAST(CASE WHEN "value" > 0 THEN wilsonsql.votes("weight") ELSE 0 END AS DOUBLE PRECISION) AS up_weight,
  CAST(CASE WHEN "value" < 0 THEN wilsonsql.votes("weight") ELSE 0 END AS DOUBLE PRECISION) AS down_weight,
  CAST(CASE WHEN "value" > 0 THEN 1 ELSE 0 END AS BIGINT) AS up_rows,
  CAST(CASE WHEN "value" < 0 THEN 1 ELSE 0 END AS BIGINT) AS down_rows
FROM (SELECT ($1)."post_id", ($1)."created_at", ($1)."value", ($1)."weight", ($1)."spam") AS one
WHERE "post_id" IS NOT NULL AND (NOT "spam");
END
$sql$;

CREATE VIEW "wilsonsql_fresh_9f72ffae4faf_priors" WITH (security_invoker = true) AS
-- What the tally takes from each prior.
SELECT "id" AS prior_key_1,
  "good" AS prior_up,
  "bad" AS prior_down
FROM "authors"
WHERE "id" IS NOT NULL;

EXECUTE $sql$
CREATE FUNCTION "wilsonsql_fresh_9f72ffae4faf_prior"("authors") RETURNS SETOF "wilsonsql_fresh_9f72ffae4faf_priors"
LANGUAGE sql STABLE
BEGIN ATOMIC
SELECT "id" AS prior_key_1,
  "good" AS prior_up,
  "bad" AS prior_down
FROM (SELECT ($1)."id", ($1)."good", ($1)."bad") AS one
WHERE "id" IS NOT NULL;
END
$sql$;

CREATE TABLE "wilsonsql_fresh_9f72ffae4faf" AS
SELECT * FROM (
  SELECT key_1 FROM "wilsonsql_fresh_9f72ffae4faf_items"
  UNION ALL SELECT key_1 FROM "wilsonsql_fresh_9f72ffae4faf_votes"
) AS key_1s,
  (SELECT within_1, tiebreak, pinned, prior_up, prior_down FROM (SELECT key_1, within_1, tiebreak, pinned, prior_up, prior_down, true AS listed FROM "wilsonsql_fresh_9f72ffae4faf_items" AS item LEFT JOIN "wilsonsql_fresh_9f72ffae4faf_priors" AS prior ON item.prior_key_1 = prior.prior_key_1) AS i UNION ALL SELECT NULL, NULL, NULL, NULL, NULL) AS copies
WITH NO DATA;

ALTER TABLE "wilsonsql_fresh_9f72ffae4faf"
  ADD listed boolean NOT NULL DEFAULT false,
  ADD up_weight double precision NOT NULL DEFAULT 0,
  ADD down_weight double precision NOT NULL DEFAULT 0,
  ADD up_rows bigint NOT NULL DEFAULT 0,
  ADD down_rows bigint NOT NULL DEFAULT 0,
  ADD clock double precision NOT NULL DEFAULT 0,
  ADD ahead double precision[],
  ADD reach double precision,
  ADD ceiling double precision,
  ADD CONSTRAINT "wilsonsql_fresh_9f72ffae4faf_key" PRIMARY KEY (key_1);

CREATE INDEX "wilsonsql_fresh_9f72ffae4faf_order" ON "wilsonsql_fresh_9f72ffae4faf" (within_1, pinned DESC, reach DESC, tiebreak DESC, key_1 DESC) WHERE listed;

CREATE INDEX "wilsonsql_fresh_9f72ffae4faf_ceiling" ON "wilsonsql_fresh_9f72ffae4faf" (within_1, pinned DESC, ceiling DESC) WHERE listed;

CREATE UNLOGGED TABLE "wilsonsql_fresh_9f72ffae4faf_pending" AS
SELECT * FROM (
  SELECT key_1 FROM "wilsonsql_fresh_9f72ffae4faf_items"
  UNION ALL SELECT key_1 FROM "wilsonsql_fresh_9f72ffae4faf_votes"
) AS key_1s, (
  SELECT prior_key_1 FROM "wilsonsql_fresh_9f72ffae4faf_items"
  UNION ALL SELECT prior_key_1 FROM "wilsonsql_fresh_9f72ffae4faf_priors"
) AS prior_key_1s
WITH NO DATA;

ALTER TABLE "wilsonsql_fresh_9f72ffae4faf_pending"
  ADD batch bigint NOT NULL,
  ADD stale boolean NOT NULL DEFAULT false,
  ADD at double precision NOT NULL DEFAULT 0,
  ADD up_weight double precision NOT NULL DEFAULT 0,
  ADD down_weight double precision NOT NULL DEFAULT 0,
  ADD up_rows bigint NOT NULL DEFAULT 0,
  ADD down_rows bigint NOT NULL DEFAULT 0;

CREATE INDEX "wilsonsql_fresh_9f72ffae4faf_batch" ON "wilsonsql_fresh_9f72ffae4faf_pending" (batch);

CREATE VIEW "wilsonsql_fresh_9f72ffae4faf_drift" WITH (security_invoker = true) AS
-- How the tally differs from its sources.
SELECT key_1, false AS stale, at, up_weight, down_weight, up_rows, down_rows
FROM (
  SELECT key_1, greatest(at, wall) AS at,
  wilsonsql.amount(sum(up_weight * wilsonsql._fade(wall - at, 604800.0))) AS up_weight, wilsonsql.amount(sum(down_weight * wilsonsql._fade(wall - at, 604800.0))) AS down_weight, CAST(sum(up_rows) AS bigint) AS up_rows, CAST(sum(down_rows) AS bigint) AS down_rows,
  bool_or(abs(sum(up_weight * wilsonsql._fade(wall - at, 604800.0))) > 1e-9 * greatest(sum(abs(up_weight * wilsonsql._fade(wall - at, 604800.0))), 1)) OVER item OR bool_or(abs(sum(down_weight * wilsonsql._fade(wall - at, 604800.0))) > 1e-9 * greatest(sum(abs(down_weight * wilsonsql._fade(wall - at, 604800.0))), 1)) OVER item OR sum(sum(up_rows)) OVER item <> 0 OR sum(sum(down_rows)) OVER item <> 0 AS differs
  FROM (SELECT date_part('epoch', clock_timestamp()) AS wall) AS moment, (
  SELECT key_1, at, up_weight, down_weight, up_rows, down_rows FROM "wilsonsql_fresh_9f72ffae4faf_votes"
  UNION ALL SELECT key_1, clock, -up_weight, -down_weight, -up_rows, -down_rows FROM "wilsonsql_fresh_9f72ffae4faf"
  UNION ALL SELECT key_1, at, -up_weight, -down_weight, -up_rows, -down_rows FROM "wilsonsql_fresh_9f72ffae4faf_pending"
  UNION ALL SELECT key_1, ahead[i][1], -ahead[i][3] * (ahead[i][2] = 1)::integer, -ahead[i][3] * (ahead[i][2] = 2)::integer, 0, 0
  FROM "wilsonsql_fresh_9f72ffae4faf", generate_subscripts(ahead, 1) AS i WHERE ahead IS NOT NULL
  ) AS terms
  GROUP BY key_1, greatest(at, wall)
  WINDOW item AS (PARTITION BY key_1)
) AS summed WHERE differs
UNION ALL
(SELECT DISTINCT key_1, true AS stale, 0 AS at, 0 AS up_weight, 0 AS down_weight, 0 AS up_rows, 0 AS down_rows
FROM (
  SELECT key_1, within_1, tiebreak, pinned, prior_up, prior_down FROM (SELECT key_1, within_1, tiebreak, pinned, prior_up, prior_down, true AS listed FROM "wilsonsql_fresh_9f72ffae4faf_items" AS item LEFT JOIN "wilsonsql_fresh_9f72ffae4faf_priors" AS prior ON item.prior_key_1 = prior.prior_key_1) AS i
  UNION ALL SELECT key_1, within_1, tiebreak, pinned, prior_up, prior_down FROM "wilsonsql_fresh_9f72ffae4faf" WHERE listed
) AS sides
GROUP BY key_1, within_1, tiebreak, pinned, prior_up, prior_down HAVING count(*) = 1
UNION SELECT key_1, true, 0 AS at, 0 AS up_weight, 0 AS down_weight, 0 AS up_rows, 0 AS down_rows FROM "wilsonsql_fresh_9f72ffae4faf"
WHERE listed AND ROW(reach, ceiling)
  IS DISTINCT FROM ROW(CASE WHEN ahead IS NOT NULL THEN ln(ABS("up_weight") + abs(wilsonsql._ahead_sum(ahead, 1, 0, 1, 'Infinity')) + abs(wilsonsql._ahead_sum(ahead, 2, 0, 1, 'Infinity')) + 1e-100) / ln(2)
      + greatest(clock, ahead[array_length(ahead, 1)][1]) / 604800.0
    WHEN up_rows = 0 AND down_rows = 0 THEN '-Infinity'
    WHEN ABS("up_weight") = 0 THEN -1e300
    ELSE ln(ABS("up_weight")) / ln(2) + clock / 604800.0 END, wilsonsql.bayes_score(CAST(1 AS DOUBLE PRECISION), CAST(0 AS DOUBLE PRECISION), wilsonsql.prior("prior_up"), wilsonsql.prior("prior_down"))));

CREATE VIEW "wilsonsql_fresh_9f72ffae4faf_rows" AS
SELECT ctid AS place, * FROM "wilsonsql_fresh_9f72ffae4faf"
WHERE listed AND (SELECT has_table_privilege('"votes"'::regclass, 'SELECT') AND NOT row_security_active('"votes"'::regclass) AND has_table_privilege('"authors"'::regclass, 'SELECT') AND NOT row_security_active('"authors"'::regclass)
    OR wilsonsql._may_read(ARRAY['"wilsonsql_fresh_9f72ffae4faf_votes"'::regclass, '"wilsonsql_fresh_9f72ffae4faf_priors"'::regclass]))
  AND ((SELECT NOT row_security_active('"posts"'::regclass))
    OR (SELECT true FROM "wilsonsql_fresh_9f72ffae4faf_items" AS item WHERE item.key_1 = "wilsonsql_fresh_9f72ffae4faf".key_1 LIMIT 1))
  AND (SELECT NOT row_security_active('"posts"'::regclass) OR row_security_active('"wilsonsql_fresh_9f72ffae4faf"'::regclass)
    OR wilsonsql._may_probe('"wilsonsql_fresh_9f72ffae4faf"'::regclass, '"posts"'::regclass));

CREATE FUNCTION "wilsonsql_fresh_9f72ffae4faf_sighted"() RETURNS boolean
LANGUAGE sql STABLE
RETURN has_table_privilege('"posts"'::regclass, 'SELECT') AND NOT row_security_active('"posts"'::regclass) AND has_table_privilege('"authors"'::regclass, 'SELECT') AND NOT row_security_active('"authors"'::regclass);

CREATE FUNCTION "wilsonsql_fresh_9f72ffae4faf_apply"(bigint) RETURNS void
LANGUAGE plpgsql SET jit = off SET enable_seqscan = off SET enable_hashjoin = off SET enable_mergejoin = off SET row_security = off
AS $body$
DECLARE
  wall float8 := date_part('epoch', clock_timestamp());
  prior integer;
  changed bigint;
  taken_up bigint;
  outdated tid[];
  emptied tid[];
BEGIN
  -- If a source table has another owner now, or forces row security, the noted rows must do.
  IF $1 > 0 AND NOT "wilsonsql_fresh_9f72ffae4faf_sighted"() AND NOT EXISTS (SELECT FROM "wilsonsql_fresh_9f72ffae4faf_pending" WHERE batch = $1 AND (stale OR key_1 IS NULL)) THEN
    INSERT INTO "wilsonsql_fresh_9f72ffae4faf" AS t (key_1) SELECT DISTINCT key_1 FROM "wilsonsql_fresh_9f72ffae4faf_pending" WHERE batch = $1 ORDER BY key_1
    ON CONFLICT (key_1) DO UPDATE SET listed = t.listed WHERE false;  -- locks them in key order
    INSERT INTO "wilsonsql_fresh_9f72ffae4faf" AS t (key_1, up_weight, down_weight, up_rows, down_rows, clock, ahead)
      SELECT key_1, wilsonsql.amount(sum(up_weight * wilsonsql._fade(wall - at, 604800.0)) FILTER (WHERE at <= wall) / wilsonsql._fade(wall - greatest(date_part('epoch', now()), max(at) FILTER (WHERE at <= wall), wall - 604800.0), 604800.0)) AS up_weight, wilsonsql.amount(sum(down_weight * wilsonsql._fade(wall - at, 604800.0)) FILTER (WHERE at <= wall) / wilsonsql._fade(wall - greatest(date_part('epoch', now()), max(at) FILTER (WHERE at <= wall), wall - 604800.0), 604800.0)) AS down_weight, sum(up_rows) AS up_rows, sum(down_rows) AS down_rows, greatest(date_part('epoch', now()), max(at) FILTER (WHERE at <= wall), wall - 604800.0) AS clock, CASE WHEN max(at) > wall THEN wilsonsql._ahead_merge(array_agg(ARRAY[at, 1, up_weight]) FILTER (WHERE at > wall) || array_agg(ARRAY[at, 2, down_weight]) FILTER (WHERE at > wall), wall) END AS ahead
      FROM "wilsonsql_fresh_9f72ffae4faf_pending" WHERE batch = $1 AND NOT stale
      GROUP BY key_1 HAVING sum(up_rows) <> 0 OR sum(down_rows) <> 0 OR sum(up_weight * wilsonsql._fade(wall - at, 604800.0)) <> 0 OR sum(down_weight * wilsonsql._fade(wall - at, 604800.0)) <> 0 OR max(at) > wall ORDER BY 1
      ON CONFLICT (key_1) DO UPDATE SET (up_weight, down_weight, up_rows, down_rows, clock, ahead, reach, ceiling) = (
        SELECT up_weight, down_weight, up_rows, down_rows, clock, ahead, CASE WHEN ahead IS NOT NULL THEN ln(ABS("up_weight") + abs(wilsonsql._ahead_sum(ahead, 1, 0, 1, 'Infinity')) + abs(wilsonsql._ahead_sum(ahead, 2, 0, 1, 'Infinity')) + 1e-100) / ln(2)
      + greatest(clock, ahead[array_length(ahead, 1)][1]) / 604800.0
    WHEN up_rows = 0 AND down_rows = 0 THEN '-Infinity'
    WHEN ABS("up_weight") = 0 THEN -1e300
    ELSE ln(ABS("up_weight")) / ln(2) + clock / 604800.0 END, wilsonsql.bayes_score(CAST(1 AS DOUBLE PRECISION), CAST(0 AS DOUBLE PRECISION), wilsonsql.prior("prior_up"), wilsonsql.prior("prior_down"))
        FROM (SELECT wilsonsql._faded(t.up_weight, t.clock, excluded.up_weight, excluded.clock, 604800.0, t.ahead, 1) AS up_weight, wilsonsql._faded(t.down_weight, t.clock, excluded.down_weight, excluded.clock, 604800.0, t.ahead, 2) AS down_weight, t.up_rows + excluded.up_rows AS up_rows, t.down_rows + excluded.down_rows AS down_rows, greatest(t.clock, excluded.clock) AS clock, CASE WHEN t.ahead IS NULL THEN excluded.ahead ELSE wilsonsql._ahead_merge(wilsonsql._ahead_merge(t.ahead, greatest(t.clock, excluded.clock)) || excluded.ahead, '-Infinity') END AS ahead, t.within_1 AS within_1, t.tiebreak AS tiebreak, t.pinned AS pinned, t.prior_up AS prior_up, t.prior_down AS prior_down OFFSET 0) AS n);
    DELETE FROM "wilsonsql_fresh_9f72ffae4faf_pending" WHERE batch = $1;
    RETURN;
  END IF;
  SELECT count(*) FILTER (WHERE NOT stale), count(*) FILTER (WHERE stale) INTO changed, taken_up
  FROM (SELECT DISTINCT stale, prior_key_1 FROM "wilsonsql_fresh_9f72ffae4faf_pending" WHERE batch = $1 AND prior_key_1 IS NOT NULL) AS p;
  IF taken_up > 16 THEN
    PERFORM pg_advisory_xact_lock('"wilsonsql_fresh_9f72ffae4faf"'::regclass::oid::integer, -2);
  ELSIF changed > 0 THEN
    PERFORM pg_advisory_xact_lock_shared('"wilsonsql_fresh_9f72ffae4faf"'::regclass::oid::integer, -2);
  END IF;
  IF changed > 16 THEN
    PERFORM pg_advisory_xact_lock('"wilsonsql_fresh_9f72ffae4faf"'::regclass::oid::integer, -3);
  ELSIF taken_up > 0 THEN
    PERFORM pg_advisory_xact_lock_shared('"wilsonsql_fresh_9f72ffae4faf"'::regclass::oid::integer, -3);
  END IF;
  FOR prior IN
    SELECT DISTINCT hash_record(ROW(prior_key_1)) & 2147483647 FROM "wilsonsql_fresh_9f72ffae4faf_pending"
    WHERE batch = $1 AND prior_key_1 IS NOT NULL AND CASE WHEN stale THEN taken_up ELSE changed END <= 16
    ORDER BY 1
  LOOP
    PERFORM pg_advisory_xact_lock('"wilsonsql_fresh_9f72ffae4faf"'::regclass::oid::integer, prior);
  END LOOP;
  IF changed > 0 THEN
    WITH d AS (DELETE FROM "wilsonsql_fresh_9f72ffae4faf_pending" WHERE batch = $1 AND key_1 IS NULL RETURNING prior_key_1)
    INSERT INTO "wilsonsql_fresh_9f72ffae4faf_pending" (batch, stale, key_1)
    SELECT $1, true, key_1 FROM "wilsonsql_fresh_9f72ffae4faf_items" WHERE (prior_key_1) IN (TABLE d);
  END IF;
  -- This locks each row, in key order.
  INSERT INTO "wilsonsql_fresh_9f72ffae4faf" AS t (key_1, up_weight, down_weight, up_rows, down_rows, clock, ahead, within_1, tiebreak, pinned, prior_up, prior_down, listed, reach, ceiling)
      SELECT *, CASE WHEN ahead IS NOT NULL THEN ln(ABS("up_weight") + abs(wilsonsql._ahead_sum(ahead, 1, 0, 1, 'Infinity')) + abs(wilsonsql._ahead_sum(ahead, 2, 0, 1, 'Infinity')) + 1e-100) / ln(2)
      + greatest(clock, ahead[array_length(ahead, 1)][1]) / 604800.0
    WHEN up_rows = 0 AND down_rows = 0 THEN '-Infinity'
    WHEN ABS("up_weight") = 0 THEN -1e300
    ELSE ln(ABS("up_weight")) / ln(2) + clock / 604800.0 END, wilsonsql.bayes_score(CAST(1 AS DOUBLE PRECISION), CAST(0 AS DOUBLE PRECISION), wilsonsql.prior("prior_up"), wilsonsql.prior("prior_down")) FROM (
      SELECT coalesce(i.key_1, d.key_1) AS key_1, d.up_weight AS up_weight, d.down_weight AS down_weight, d.up_rows AS up_rows, d.down_rows AS down_rows, d.clock AS clock, d.ahead AS ahead, i.within_1 AS within_1, i.tiebreak AS tiebreak, i.pinned AS pinned, i.prior_up AS prior_up, i.prior_down AS prior_down, i.listed IS TRUE AS listed
      FROM (SELECT key_1, wilsonsql.amount(sum(up_weight * wilsonsql._fade(wall - at, 604800.0)) FILTER (WHERE at <= wall) / wilsonsql._fade(wall - greatest(date_part('epoch', now()), max(at) FILTER (WHERE at <= wall), wall - 604800.0), 604800.0)) AS up_weight, wilsonsql.amount(sum(down_weight * wilsonsql._fade(wall - at, 604800.0)) FILTER (WHERE at <= wall) / wilsonsql._fade(wall - greatest(date_part('epoch', now()), max(at) FILTER (WHERE at <= wall), wall - 604800.0), 604800.0)) AS down_weight, sum(up_rows) AS up_rows, sum(down_rows) AS down_rows, greatest(date_part('epoch', now()), max(at) FILTER (WHERE at <= wall), wall - 604800.0) AS clock, CASE WHEN max(at) > wall THEN wilsonsql._ahead_merge(array_agg(ARRAY[at, 1, up_weight]) FILTER (WHERE at > wall) || array_agg(ARRAY[at, 2, down_weight]) FILTER (WHERE at > wall), wall) END AS ahead, bool_or(stale) AS stale
      FROM "wilsonsql_fresh_9f72ffae4faf_pending" WHERE batch = $1
      GROUP BY key_1 HAVING sum(up_rows) <> 0 OR sum(down_rows) <> 0 OR sum(up_weight * wilsonsql._fade(wall - at, 604800.0)) <> 0 OR sum(down_weight * wilsonsql._fade(wall - at, 604800.0)) <> 0 OR max(at) > wall OR bool_or(stale)) AS d
      LEFT JOIN LATERAL (SELECT * FROM (SELECT key_1, within_1, tiebreak, pinned, prior_up, prior_down, true AS listed FROM "wilsonsql_fresh_9f72ffae4faf_items" AS item LEFT JOIN "wilsonsql_fresh_9f72ffae4faf_priors" AS prior ON item.prior_key_1 = prior.prior_key_1) AS i WHERE i.key_1 = d.key_1 LIMIT 1) AS i ON d.stale OFFSET 0) AS n ORDER BY 1
      ON CONFLICT (key_1) DO UPDATE SET (up_weight, down_weight, up_rows, down_rows, clock, ahead, reach, ceiling) = (
        SELECT up_weight, down_weight, up_rows, down_rows, clock, ahead, CASE WHEN ahead IS NOT NULL THEN ln(ABS("up_weight") + abs(wilsonsql._ahead_sum(ahead, 1, 0, 1, 'Infinity')) + abs(wilsonsql._ahead_sum(ahead, 2, 0, 1, 'Infinity')) + 1e-100) / ln(2)
      + greatest(clock, ahead[array_length(ahead, 1)][1]) / 604800.0
    WHEN up_rows = 0 AND down_rows = 0 THEN '-Infinity'
    WHEN ABS("up_weight") = 0 THEN -1e300
    ELSE ln(ABS("up_weight")) / ln(2) + clock / 604800.0 END, wilsonsql.bayes_score(CAST(1 AS DOUBLE PRECISION), CAST(0 AS DOUBLE PRECISION), wilsonsql.prior("prior_up"), wilsonsql.prior("prior_down"))
        FROM (SELECT wilsonsql._faded(t.up_weight, t.clock, excluded.up_weight, excluded.clock, 604800.0, t.ahead, 1) AS up_weight, wilsonsql._faded(t.down_weight, t.clock, excluded.down_weight, excluded.clock, 604800.0, t.ahead, 2) AS down_weight, t.up_rows + excluded.up_rows AS up_rows, t.down_rows + excluded.down_rows AS down_rows, greatest(t.clock, excluded.clock) AS clock, CASE WHEN t.ahead IS NULL THEN excluded.ahead ELSE wilsonsql._ahead_merge(wilsonsql._ahead_merge(t.ahead, greatest(t.clock, excluded.clock)) || excluded.ahead, '-Infinity') END AS ahead, t.within_1 AS within_1, t.tiebreak AS tiebreak, t.pinned AS pinned, t.prior_up AS prior_up, t.prior_down AS prior_down OFFSET 0) AS n)
      WHERE NOT (excluded.up_weight = 0 AND excluded.down_weight = 0 AND excluded.up_rows = 0 AND excluded.down_rows = 0 AND excluded.ahead IS NULL);
  -- Only a snapshot taken under those locks is sure to see each item's latest row.
  WITH done AS (DELETE FROM "wilsonsql_fresh_9f72ffae4faf_pending" WHERE batch = $1 RETURNING stale, key_1)
  SELECT array_agg(t.place) FILTER (WHERE NOT gone), array_agg(t.place) FILTER (WHERE gone)
  INTO outdated, emptied
  FROM (SELECT DISTINCT key_1 FROM done WHERE stale) AS d
    CROSS JOIN LATERAL (SELECT ctid AS place, * FROM "wilsonsql_fresh_9f72ffae4faf" AS t WHERE t.key_1 = d.key_1 LIMIT 1) AS t
    LEFT JOIN LATERAL (SELECT * FROM (SELECT key_1, within_1, tiebreak, pinned, prior_up, prior_down, true AS listed FROM "wilsonsql_fresh_9f72ffae4faf_items" AS item LEFT JOIN "wilsonsql_fresh_9f72ffae4faf_priors" AS prior ON item.prior_key_1 = prior.prior_key_1) AS i WHERE i.key_1 = d.key_1 LIMIT 1) AS i ON true
    CROSS JOIN LATERAL (SELECT i.listed IS NULL AND abs(t.up_weight) < 1e-12 AND abs(t.down_weight) < 1e-12 AND abs(t.up_rows) = 0 AND abs(t.down_rows) = 0 AS gone) AS verdict
  WHERE gone OR ROW(t.within_1, t.tiebreak, t.pinned, t.prior_up, t.prior_down, t.listed, t.reach, t.ceiling)
    IS DISTINCT FROM ROW(i.within_1, i.tiebreak, i.pinned, i.prior_up, i.prior_down, i.listed IS TRUE, (SELECT CASE WHEN ahead IS NOT NULL THEN ln(ABS("up_weight") + abs(wilsonsql._ahead_sum(ahead, 1, 0, 1, 'Infinity')) + abs(wilsonsql._ahead_sum(ahead, 2, 0, 1, 'Infinity')) + 1e-100) / ln(2)
      + greatest(clock, ahead[array_length(ahead, 1)][1]) / 604800.0
    WHEN up_rows = 0 AND down_rows = 0 THEN '-Infinity'
    WHEN ABS("up_weight") = 0 THEN -1e300
    ELSE ln(ABS("up_weight")) / ln(2) + clock / 604800.0 END FROM (SELECT t.*) AS n), (SELECT wilsonsql.bayes_score(CAST(1 AS DOUBLE PRECISION), CAST(0 AS DOUBLE PRECISION), wilsonsql.prior("prior_up"), wilsonsql.prior("prior_down")) FROM (SELECT t.*) AS n));
  IF outdated IS NOT NULL THEN
    UPDATE "wilsonsql_fresh_9f72ffae4faf" AS t SET (key_1, within_1, tiebreak, pinned, prior_up, prior_down, listed, reach, ceiling) = (
        SELECT key_1, within_1, tiebreak, pinned, prior_up, prior_down, listed, CASE WHEN ahead IS NOT NULL THEN ln(ABS("up_weight") + abs(wilsonsql._ahead_sum(ahead, 1, 0, 1, 'Infinity')) + abs(wilsonsql._ahead_sum(ahead, 2, 0, 1, 'Infinity')) + 1e-100) / ln(2)
      + greatest(clock, ahead[array_length(ahead, 1)][1]) / 604800.0
    WHEN up_rows = 0 AND down_rows = 0 THEN '-Infinity'
    WHEN ABS("up_weight") = 0 THEN -1e300
    ELSE ln(ABS("up_weight")) / ln(2) + clock / 604800.0 END, wilsonsql.bayes_score(CAST(1 AS DOUBLE PRECISION), CAST(0 AS DOUBLE PRECISION), wilsonsql.prior("prior_up"), wilsonsql.prior("prior_down"))
        FROM (SELECT t.up_weight AS up_weight, t.down_weight AS down_weight, t.up_rows AS up_rows, t.down_rows AS down_rows, t.clock AS clock, t.ahead AS ahead, i.within_1 AS within_1, i.tiebreak AS tiebreak, i.pinned AS pinned, i.prior_up AS prior_up, i.prior_down AS prior_down, coalesce(i.key_1, t.key_1) AS key_1, i.listed IS TRUE AS listed
          FROM (SELECT) AS d LEFT JOIN (SELECT * FROM (SELECT key_1, within_1, tiebreak, pinned, prior_up, prior_down, true AS listed FROM "wilsonsql_fresh_9f72ffae4faf_items" AS item LEFT JOIN "wilsonsql_fresh_9f72ffae4faf_priors" AS prior ON item.prior_key_1 = prior.prior_key_1) AS i WHERE i.key_1 = t.key_1 LIMIT 1) AS i ON true OFFSET 0) AS n)
    WHERE ctid = ANY (outdated);
  END IF;
  IF emptied IS NOT NULL THEN
    DELETE FROM "wilsonsql_fresh_9f72ffae4faf" WHERE ctid = ANY (emptied);
  END IF;
END
$body$;

CREATE FUNCTION "wilsonsql_fresh_9f72ffae4faf_reconcile"(bigint) RETURNS void
LANGUAGE plpgsql SET jit = off SET row_security = off
AS $body$
BEGIN
  -- Two at once would note each difference twice. The tables are locked first, as TRUNCATE does.
  LOCK TABLE "wilsonsql_fresh_9f72ffae4faf_drift" IN ACCESS SHARE MODE;
  PERFORM pg_advisory_xact_lock('"wilsonsql_fresh_9f72ffae4faf"'::regclass::oid::integer, -1);
  INSERT INTO "wilsonsql_fresh_9f72ffae4faf_pending" (batch, key_1, stale, at, up_weight, down_weight, up_rows, down_rows)
  SELECT coalesce($1, -1 - dense_rank() OVER (ORDER BY key_1) / 2000), key_1, stale, at, up_weight, down_weight, up_rows, down_rows
  FROM "wilsonsql_fresh_9f72ffae4faf_drift";
END
$body$;

CREATE FUNCTION "wilsonsql_fresh_9f72ffae4faf_on_item"() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER
AS $body$
DECLARE
  -- One statement can fire several triggers: an upsert, a MERGE, a cascade. If each locked its own
  -- rows of the tally, two such statements could deadlock. So each statement trigger leaves a token
  -- in a setting when it is queued, all but the last to fire only note their changes, and the last
  -- applies them all in key order.
  -- The trigger's arguments are its token, the setting's name and, if it has its rows, a third.
  queued text;
BEGIN
  -- The search path names the tally's schema, which may have been renamed since.
  IF NOT starts_with(current_setting('search_path'), quote_ident(TG_TABLE_SCHEMA) || ',') THEN
    PERFORM set_config('search_path', pronamespace::regnamespace::text
      || regexp_replace(current_setting('search_path'), '^(("[^"]*")+|[^",]+)', ''), true)
    FROM pg_trigger JOIN pg_proc AS p ON p.oid = tgfoid WHERE tgrelid = TG_RELID AND tgname = TG_NAME;
  END IF;
  IF TG_NARGS = 3 THEN
    queued := set_config(TG_ARGV[1], replace(current_setting(TG_ARGV[1]), TG_ARGV[0], ''), true);
    IF TG_OP = 'INSERT' THEN
      INSERT INTO "wilsonsql_fresh_9f72ffae4faf_pending" (batch, stale, key_1, prior_key_1)
      SELECT txid_current(), true, key_1, CASE WHEN sum(sum(sign)) OVER (PARTITION BY key_1, prior_key_1) > 0 THEN prior_key_1 END
      FROM (SELECT d.*, 1 AS sign FROM new_rows AS wilsonsql_row, "wilsonsql_fresh_9f72ffae4faf_item"(wilsonsql_row.*) AS d) AS c
      GROUP BY key_1, within_1, tiebreak, pinned, prior_key_1 HAVING sum(sign) <> 0;
    ELSIF TG_OP = 'DELETE' THEN
      INSERT INTO "wilsonsql_fresh_9f72ffae4faf_pending" (batch, stale, key_1, prior_key_1)
      SELECT txid_current(), true, key_1, CASE WHEN sum(sum(sign)) OVER (PARTITION BY key_1, prior_key_1) > 0 THEN prior_key_1 END
      FROM (SELECT d.*, -1 AS sign FROM old_rows AS wilsonsql_row, "wilsonsql_fresh_9f72ffae4faf_item"(wilsonsql_row.*) AS d) AS c
      GROUP BY key_1, within_1, tiebreak, pinned, prior_key_1 HAVING sum(sign) <> 0;
    ELSE
      INSERT INTO "wilsonsql_fresh_9f72ffae4faf_pending" (batch, stale, key_1, prior_key_1)
      SELECT txid_current(), true, key_1, CASE WHEN sum(sum(sign)) OVER (PARTITION BY key_1, prior_key_1) > 0 THEN prior_key_1 END
      FROM (SELECT d.*, 1 AS sign FROM new_rows AS wilsonsql_row, "wilsonsql_fresh_9f72ffae4faf_item"(wilsonsql_row.*) AS d
        UNION ALL SELECT d.*, -1 AS sign FROM old_rows AS wilsonsql_row, "wilsonsql_fresh_9f72ffae4faf_item"(wilsonsql_row.*) AS d) AS c
      GROUP BY key_1, within_1, tiebreak, pinned, prior_key_1 HAVING sum(sign) <> 0;
    END IF;
    IF NOT FOUND AND queued = '' THEN
      RETURN NULL;
    END IF;
  ELSIF TG_ARGV[0] = 'replica'
    AND (NOT wilsonsql._subscribed(TG_RELID) OR wilsonsql._subscribed('"wilsonsql_fresh_9f72ffae4faf"'))
  THEN
    RETURN NULL;
  ELSIF TG_LEVEL = 'ROW' THEN
    queued := coalesce(current_setting(TG_ARGV[1], true), '');
    IF TG_OP = 'INSERT' THEN
      INSERT INTO "wilsonsql_fresh_9f72ffae4faf_pending" (batch, stale, key_1, prior_key_1)
      SELECT txid_current(), true, key_1, CASE WHEN sum(sum(sign)) OVER (PARTITION BY key_1, prior_key_1) > 0 THEN prior_key_1 END
      FROM (SELECT d.*, 1 AS sign FROM "wilsonsql_fresh_9f72ffae4faf_item"(NEW) AS d) AS c
      GROUP BY key_1, within_1, tiebreak, pinned, prior_key_1 HAVING sum(sign) <> 0;
    ELSIF TG_OP = 'DELETE' THEN
      INSERT INTO "wilsonsql_fresh_9f72ffae4faf_pending" (batch, stale, key_1, prior_key_1)
      SELECT txid_current(), true, key_1, CASE WHEN sum(sum(sign)) OVER (PARTITION BY key_1, prior_key_1) > 0 THEN prior_key_1 END
      FROM (SELECT d.*, -1 AS sign FROM "wilsonsql_fresh_9f72ffae4faf_item"(OLD) AS d) AS c
      GROUP BY key_1, within_1, tiebreak, pinned, prior_key_1 HAVING sum(sign) <> 0;
    ELSE
      INSERT INTO "wilsonsql_fresh_9f72ffae4faf_pending" (batch, stale, key_1, prior_key_1)
      SELECT txid_current(), true, key_1, CASE WHEN sum(sum(sign)) OVER (PARTITION BY key_1, prior_key_1) > 0 THEN prior_key_1 END
      FROM (SELECT d.*, 1 AS sign FROM "wilsonsql_fresh_9f72ffae4faf_item"(NEW) AS d
        UNION ALL SELECT d.*, -1 AS sign FROM "wilsonsql_fresh_9f72ffae4faf_item"(OLD) AS d) AS c
      GROUP BY key_1, within_1, tiebreak, pinned, prior_key_1 HAVING sum(sign) <> 0;
    END IF;
  ELSE
    queued := coalesce(current_setting(TG_ARGV[1], true), '');
    -- One TRUNCATE fires once for each partition, and the first firing does it all.
    IF TG_OP = 'TRUNCATE' AND (TG_ARGV[0] = 'replica' OR strpos(queued, TG_ARGV[0]) > 0) THEN
      PERFORM "wilsonsql_fresh_9f72ffae4faf_reconcile"(txid_current());
    END IF;
    queued := replace(queued, TG_ARGV[0], '');
  END IF;
  queued := replace(queued, 'noted,', '');
  IF queued = '' THEN
    PERFORM "wilsonsql_fresh_9f72ffae4faf_apply"(txid_current());
  END IF;
  PERFORM set_config(TG_ARGV[1], CASE queued WHEN '' THEN '' ELSE queued || 'noted,' END, true);
  RETURN NULL;
END
$body$;

CREATE FUNCTION "wilsonsql_fresh_9f72ffae4faf_on_vote"() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET enable_seqscan = off
AS $body$
DECLARE
  -- One statement can fire several triggers: an upsert, a MERGE, a cascade. If each locked its own
  -- rows of the tally, two such statements could deadlock. So each statement trigger leaves a token
  -- in a setting when it is queued, all but the last to fire only note their changes, and the last
  -- applies them all in key order.
  -- The trigger's arguments are its token, the setting's name and, if it has its rows, a third.
  queued text;
  one record;
  wall float8 := date_part('epoch', clock_timestamp());
BEGIN
  -- The search path names the tally's schema, which may have been renamed since.
  IF NOT starts_with(current_setting('search_path'), quote_ident(TG_TABLE_SCHEMA) || ',') THEN
    PERFORM set_config('search_path', pronamespace::regnamespace::text
      || regexp_replace(current_setting('search_path'), '^(("[^"]*")+|[^",]+)', ''), true)
    FROM pg_trigger JOIN pg_proc AS p ON p.oid = tgfoid WHERE tgrelid = TG_RELID AND tgname = TG_NAME;
  END IF;
  -- One new vote is the commonest write, and an UPDATE starts faster than an upsert.
  IF TG_OP = 'INSERT' AND TG_NARGS = 3 AND current_setting(TG_ARGV[1], true) = TG_ARGV[0] THEN
    SELECT c.*, (SELECT true FROM new_rows OFFSET 1 LIMIT 1) AS more,
      set_config(TG_ARGV[1], '', true) INTO one
    FROM (SELECT d.key_1, d.at, d.up_weight, d.down_weight, d.up_rows, d.down_rows FROM new_rows AS wilsonsql_row, "wilsonsql_fresh_9f72ffae4faf_vote"(wilsonsql_row.*) AS d) AS c LIMIT 1;
    UPDATE "wilsonsql_fresh_9f72ffae4faf" AS t SET (up_weight, down_weight, up_rows, down_rows, clock, reach, ceiling) = (
        SELECT up_weight, down_weight, up_rows, down_rows, clock, CASE WHEN ahead IS NOT NULL THEN ln(ABS("up_weight") + abs(wilsonsql._ahead_sum(ahead, 1, 0, 1, 'Infinity')) + abs(wilsonsql._ahead_sum(ahead, 2, 0, 1, 'Infinity')) + 1e-100) / ln(2)
      + greatest(clock, ahead[array_length(ahead, 1)][1]) / 604800.0
    WHEN up_rows = 0 AND down_rows = 0 THEN '-Infinity'
    WHEN ABS("up_weight") = 0 THEN -1e300
    ELSE ln(ABS("up_weight")) / ln(2) + clock / 604800.0 END, wilsonsql.bayes_score(CAST(1 AS DOUBLE PRECISION), CAST(0 AS DOUBLE PRECISION), wilsonsql.prior("prior_up"), wilsonsql.prior("prior_down"))
        FROM (SELECT wilsonsql._faded(t.up_weight, t.clock, one.up_weight, one.at, 604800.0, NULL, 0) AS up_weight, wilsonsql._faded(t.down_weight, t.clock, one.down_weight, one.at, 604800.0, NULL, 0) AS down_weight, t.up_rows + one.up_rows AS up_rows, t.down_rows + one.down_rows AS down_rows, greatest(t.clock, one.at) AS clock, t.ahead AS ahead, t.within_1 AS within_1, t.tiebreak AS tiebreak, t.pinned AS pinned, t.prior_up AS prior_up, t.prior_down AS prior_down OFFSET 0) AS n)
    WHERE one.more IS NULL AND t.key_1 = one.key_1 AND t.ahead IS NULL AND one.at <= wall;
    IF FOUND THEN
      RETURN NULL;
    END IF;
  END IF;
  IF TG_NARGS = 3 THEN
    queued := set_config(TG_ARGV[1], replace(current_setting(TG_ARGV[1]), TG_ARGV[0], ''), true);
    IF queued = '' THEN
      IF TG_OP = 'INSERT' THEN
        INSERT INTO "wilsonsql_fresh_9f72ffae4faf" AS t (key_1, up_weight, down_weight, up_rows, down_rows, clock, ahead)
      SELECT key_1, wilsonsql.amount(sum(up_weight * wilsonsql._fade(wall - at, 604800.0)) FILTER (WHERE at <= wall) / wilsonsql._fade(wall - greatest(date_part('epoch', now()), max(at) FILTER (WHERE at <= wall), wall - 604800.0), 604800.0)) AS up_weight, wilsonsql.amount(sum(down_weight * wilsonsql._fade(wall - at, 604800.0)) FILTER (WHERE at <= wall) / wilsonsql._fade(wall - greatest(date_part('epoch', now()), max(at) FILTER (WHERE at <= wall), wall - 604800.0), 604800.0)) AS down_weight, sum(up_rows) AS up_rows, sum(down_rows) AS down_rows, greatest(date_part('epoch', now()), max(at) FILTER (WHERE at <= wall), wall - 604800.0) AS clock, CASE WHEN max(at) > wall THEN wilsonsql._ahead_merge(array_agg(ARRAY[at, 1, up_weight]) FILTER (WHERE at > wall) || array_agg(ARRAY[at, 2, down_weight]) FILTER (WHERE at > wall), wall) END AS ahead
      FROM (SELECT d.key_1, d.at, d.up_weight, d.down_weight, d.up_rows, d.down_rows FROM new_rows AS wilsonsql_row, "wilsonsql_fresh_9f72ffae4faf_vote"(wilsonsql_row.*) AS d) AS c
      GROUP BY key_1 HAVING sum(up_rows) <> 0 OR sum(down_rows) <> 0 OR sum(up_weight * wilsonsql._fade(wall - at, 604800.0)) <> 0 OR sum(down_weight * wilsonsql._fade(wall - at, 604800.0)) <> 0 OR max(at) > wall ORDER BY 1
      ON CONFLICT (key_1) DO UPDATE SET (up_weight, down_weight, up_rows, down_rows, clock, ahead, reach, ceiling) = (
        SELECT up_weight, down_weight, up_rows, down_rows, clock, ahead, CASE WHEN ahead IS NOT NULL THEN ln(ABS("up_weight") + abs(wilsonsql._ahead_sum(ahead, 1, 0, 1, 'Infinity')) + abs(wilsonsql._ahead_sum(ahead, 2, 0, 1, 'Infinity')) + 1e-100) / ln(2)
      + greatest(clock, ahead[array_length(ahead, 1)][1]) / 604800.0
    WHEN up_rows = 0 AND down_rows = 0 THEN '-Infinity'
    WHEN ABS("up_weight") = 0 THEN -1e300
    ELSE ln(ABS("up_weight")) / ln(2) + clock / 604800.0 END, wilsonsql.bayes_score(CAST(1 AS DOUBLE PRECISION), CAST(0 AS DOUBLE PRECISION), wilsonsql.prior("prior_up"), wilsonsql.prior("prior_down"))
        FROM (SELECT wilsonsql._faded(t.up_weight, t.clock, excluded.up_weight, excluded.clock, 604800.0, t.ahead, 1) AS up_weight, wilsonsql._faded(t.down_weight, t.clock, excluded.down_weight, excluded.clock, 604800.0, t.ahead, 2) AS down_weight, t.up_rows + excluded.up_rows AS up_rows, t.down_rows + excluded.down_rows AS down_rows, greatest(t.clock, excluded.clock) AS clock, CASE WHEN t.ahead IS NULL THEN excluded.ahead ELSE wilsonsql._ahead_merge(wilsonsql._ahead_merge(t.ahead, greatest(t.clock, excluded.clock)) || excluded.ahead, '-Infinity') END AS ahead, t.within_1 AS within_1, t.tiebreak AS tiebreak, t.pinned AS pinned, t.prior_up AS prior_up, t.prior_down AS prior_down OFFSET 0) AS n);
      ELSIF TG_OP = 'DELETE' THEN
        INSERT INTO "wilsonsql_fresh_9f72ffae4faf" AS t (key_1, up_weight, down_weight, up_rows, down_rows, clock, ahead)
      SELECT key_1, wilsonsql.amount(sum(up_weight * wilsonsql._fade(wall - at, 604800.0)) FILTER (WHERE at <= wall) / wilsonsql._fade(wall - greatest(date_part('epoch', now()), max(at) FILTER (WHERE at <= wall), wall - 604800.0), 604800.0)) AS up_weight, wilsonsql.amount(sum(down_weight * wilsonsql._fade(wall - at, 604800.0)) FILTER (WHERE at <= wall) / wilsonsql._fade(wall - greatest(date_part('epoch', now()), max(at) FILTER (WHERE at <= wall), wall - 604800.0), 604800.0)) AS down_weight, sum(up_rows) AS up_rows, sum(down_rows) AS down_rows, greatest(date_part('epoch', now()), max(at) FILTER (WHERE at <= wall), wall - 604800.0) AS clock, CASE WHEN max(at) > wall THEN wilsonsql._ahead_merge(array_agg(ARRAY[at, 1, up_weight]) FILTER (WHERE at > wall) || array_agg(ARRAY[at, 2, down_weight]) FILTER (WHERE at > wall), wall) END AS ahead
      FROM (SELECT d.key_1, d.at, -d.up_weight AS up_weight, -d.down_weight AS down_weight, -d.up_rows AS up_rows, -d.down_rows AS down_rows FROM old_rows AS wilsonsql_row, "wilsonsql_fresh_9f72ffae4faf_vote"(wilsonsql_row.*) AS d) AS c
      GROUP BY key_1 HAVING sum(up_rows) <> 0 OR sum(down_rows) <> 0 OR sum(up_weight * wilsonsql._fade(wall - at, 604800.0)) <> 0 OR sum(down_weight * wilsonsql._fade(wall - at, 604800.0)) <> 0 OR max(at) > wall ORDER BY 1
      ON CONFLICT (key_1) DO UPDATE SET (up_weight, down_weight, up_rows, down_rows, clock, ahead, reach, ceiling) = (
        SELECT up_weight, down_weight, up_rows, down_rows, clock, ahead, CASE WHEN ahead IS NOT NULL THEN ln(ABS("up_weight") + abs(wilsonsql._ahead_sum(ahead, 1, 0, 1, 'Infinity')) + abs(wilsonsql._ahead_sum(ahead, 2, 0, 1, 'Infinity')) + 1e-100) / ln(2)
      + greatest(clock, ahead[array_length(ahead, 1)][1]) / 604800.0
    WHEN up_rows = 0 AND down_rows = 0 THEN '-Infinity'
    WHEN ABS("up_weight") = 0 THEN -1e300
    ELSE ln(ABS("up_weight")) / ln(2) + clock / 604800.0 END, wilsonsql.bayes_score(CAST(1 AS DOUBLE PRECISION), CAST(0 AS DOUBLE PRECISION), wilsonsql.prior("prior_up"), wilsonsql.prior("prior_down"))
        FROM (SELECT wilsonsql._faded(t.up_weight, t.clock, excluded.up_weight, excluded.clock, 604800.0, t.ahead, 1) AS up_weight, wilsonsql._faded(t.down_weight, t.clock, excluded.down_weight, excluded.clock, 604800.0, t.ahead, 2) AS down_weight, t.up_rows + excluded.up_rows AS up_rows, t.down_rows + excluded.down_rows AS down_rows, greatest(t.clock, excluded.clock) AS clock, CASE WHEN t.ahead IS NULL THEN excluded.ahead ELSE wilsonsql._ahead_merge(wilsonsql._ahead_merge(t.ahead, greatest(t.clock, excluded.clock)) || excluded.ahead, '-Infinity') END AS ahead, t.within_1 AS within_1, t.tiebreak AS tiebreak, t.pinned AS pinned, t.prior_up AS prior_up, t.prior_down AS prior_down OFFSET 0) AS n);
      ELSE
        INSERT INTO "wilsonsql_fresh_9f72ffae4faf" AS t (key_1, up_weight, down_weight, up_rows, down_rows, clock, ahead)
      SELECT key_1, wilsonsql.amount(sum(up_weight * wilsonsql._fade(wall - at, 604800.0)) FILTER (WHERE at <= wall) / wilsonsql._fade(wall - greatest(date_part('epoch', now()), max(at) FILTER (WHERE at <= wall), wall - 604800.0), 604800.0)) AS up_weight, wilsonsql.amount(sum(down_weight * wilsonsql._fade(wall - at, 604800.0)) FILTER (WHERE at <= wall) / wilsonsql._fade(wall - greatest(date_part('epoch', now()), max(at) FILTER (WHERE at <= wall), wall - 604800.0), 604800.0)) AS down_weight, sum(up_rows) AS up_rows, sum(down_rows) AS down_rows, greatest(date_part('epoch', now()), max(at) FILTER (WHERE at <= wall), wall - 604800.0) AS clock, CASE WHEN max(at) > wall THEN wilsonsql._ahead_merge(array_agg(ARRAY[at, 1, up_weight]) FILTER (WHERE at > wall) || array_agg(ARRAY[at, 2, down_weight]) FILTER (WHERE at > wall), wall) END AS ahead
      FROM (SELECT d.key_1, d.at, d.up_weight, d.down_weight, d.up_rows, d.down_rows FROM new_rows AS wilsonsql_row, "wilsonsql_fresh_9f72ffae4faf_vote"(wilsonsql_row.*) AS d
        UNION ALL SELECT d.key_1, d.at, -d.up_weight AS up_weight, -d.down_weight AS down_weight, -d.up_rows AS up_rows, -d.down_rows AS down_rows FROM old_rows AS wilsonsql_row, "wilsonsql_fresh_9f72ffae4faf_vote"(wilsonsql_row.*) AS d) AS c
      GROUP BY key_1 HAVING sum(up_rows) <> 0 OR sum(down_rows) <> 0 OR sum(up_weight * wilsonsql._fade(wall - at, 604800.0)) <> 0 OR sum(down_weight * wilsonsql._fade(wall - at, 604800.0)) <> 0 OR max(at) > wall ORDER BY 1
      ON CONFLICT (key_1) DO UPDATE SET (up_weight, down_weight, up_rows, down_rows, clock, ahead, reach, ceiling) = (
        SELECT up_weight, down_weight, up_rows, down_rows, clock, ahead, CASE WHEN ahead IS NOT NULL THEN ln(ABS("up_weight") + abs(wilsonsql._ahead_sum(ahead, 1, 0, 1, 'Infinity')) + abs(wilsonsql._ahead_sum(ahead, 2, 0, 1, 'Infinity')) + 1e-100) / ln(2)
      + greatest(clock, ahead[array_length(ahead, 1)][1]) / 604800.0
    WHEN up_rows = 0 AND down_rows = 0 THEN '-Infinity'
    WHEN ABS("up_weight") = 0 THEN -1e300
    ELSE ln(ABS("up_weight")) / ln(2) + clock / 604800.0 END, wilsonsql.bayes_score(CAST(1 AS DOUBLE PRECISION), CAST(0 AS DOUBLE PRECISION), wilsonsql.prior("prior_up"), wilsonsql.prior("prior_down"))
        FROM (SELECT wilsonsql._faded(t.up_weight, t.clock, excluded.up_weight, excluded.clock, 604800.0, t.ahead, 1) AS up_weight, wilsonsql._faded(t.down_weight, t.clock, excluded.down_weight, excluded.clock, 604800.0, t.ahead, 2) AS down_weight, t.up_rows + excluded.up_rows AS up_rows, t.down_rows + excluded.down_rows AS down_rows, greatest(t.clock, excluded.clock) AS clock, CASE WHEN t.ahead IS NULL THEN excluded.ahead ELSE wilsonsql._ahead_merge(wilsonsql._ahead_merge(t.ahead, greatest(t.clock, excluded.clock)) || excluded.ahead, '-Infinity') END AS ahead, t.within_1 AS within_1, t.tiebreak AS tiebreak, t.pinned AS pinned, t.prior_up AS prior_up, t.prior_down AS prior_down OFFSET 0) AS n);
      END IF;
      RETURN NULL;
    END IF;
    IF TG_OP = 'INSERT' THEN
      INSERT INTO "wilsonsql_fresh_9f72ffae4faf_pending" (batch, key_1, at, up_weight, down_weight, up_rows, down_rows)
      SELECT txid_current(), key_1, at, up_weight, down_weight, up_rows, down_rows
      FROM (SELECT d.key_1, d.at, d.up_weight, d.down_weight, d.up_rows, d.down_rows FROM new_rows AS wilsonsql_row, "wilsonsql_fresh_9f72ffae4faf_vote"(wilsonsql_row.*) AS d) AS c;
    ELSIF TG_OP = 'DELETE' THEN
      INSERT INTO "wilsonsql_fresh_9f72ffae4faf_pending" (batch, key_1, at, up_weight, down_weight, up_rows, down_rows)
      SELECT txid_current(), key_1, at, up_weight, down_weight, up_rows, down_rows
      FROM (SELECT d.key_1, d.at, -d.up_weight AS up_weight, -d.down_weight AS down_weight, -d.up_rows AS up_rows, -d.down_rows AS down_rows FROM old_rows AS wilsonsql_row, "wilsonsql_fresh_9f72ffae4faf_vote"(wilsonsql_row.*) AS d) AS c;
    ELSE
      INSERT INTO "wilsonsql_fresh_9f72ffae4faf_pending" (batch, key_1, at, up_weight, down_weight, up_rows, down_rows)
      SELECT txid_current(), key_1, at, up_weight, down_weight, up_rows, down_rows
      FROM (SELECT d.key_1, d.at, d.up_weight, d.down_weight, d.up_rows, d.down_rows FROM new_rows AS wilsonsql_row, "wilsonsql_fresh_9f72ffae4faf_vote"(wilsonsql_row.*) AS d
        UNION ALL SELECT d.key_1, d.at, -d.up_weight AS up_weight, -d.down_weight AS down_weight, -d.up_rows AS up_rows, -d.down_rows AS down_rows FROM old_rows AS wilsonsql_row, "wilsonsql_fresh_9f72ffae4faf_vote"(wilsonsql_row.*) AS d) AS c;
    END IF;
    IF NOT FOUND AND queued = '' THEN
      RETURN NULL;
    END IF;
  ELSIF TG_ARGV[0] = 'replica'
    AND (NOT wilsonsql._subscribed(TG_RELID) OR wilsonsql._subscribed('"wilsonsql_fresh_9f72ffae4faf"'))
  THEN
    RETURN NULL;
  ELSIF TG_LEVEL = 'ROW' THEN
    queued := coalesce(current_setting(TG_ARGV[1], true), '');
    IF TG_OP = 'INSERT' THEN
      INSERT INTO "wilsonsql_fresh_9f72ffae4faf_pending" (batch, key_1, at, up_weight, down_weight, up_rows, down_rows)
      SELECT txid_current(), key_1, at, up_weight, down_weight, up_rows, down_rows
      FROM (SELECT d.key_1, d.at, d.up_weight, d.down_weight, d.up_rows, d.down_rows FROM "wilsonsql_fresh_9f72ffae4faf_vote"(NEW) AS d) AS c;
    ELSIF TG_OP = 'DELETE' THEN
      INSERT INTO "wilsonsql_fresh_9f72ffae4faf_pending" (batch, key_1, at, up_weight, down_weight, up_rows, down_rows)
      SELECT txid_current(), key_1, at, up_weight, down_weight, up_rows, down_rows
      FROM (SELECT d.key_1, d.at, -d.up_weight AS up_weight, -d.down_weight AS down_weight, -d.up_rows AS up_rows, -d.down_rows AS down_rows FROM "wilsonsql_fresh_9f72ffae4faf_vote"(OLD) AS d) AS c;
    ELSE
      INSERT INTO "wilsonsql_fresh_9f72ffae4faf_pending" (batch, key_1, at, up_weight, down_weight, up_rows, down_rows)
      SELECT txid_current(), key_1, at, up_weight, down_weight, up_rows, down_rows
      FROM (SELECT d.key_1, d.at, d.up_weight, d.down_weight, d.up_rows, d.down_rows FROM "wilsonsql_fresh_9f72ffae4faf_vote"(NEW) AS d
        UNION ALL SELECT d.key_1, d.at, -d.up_weight AS up_weight, -d.down_weight AS down_weight, -d.up_rows AS up_rows, -d.down_rows AS down_rows FROM "wilsonsql_fresh_9f72ffae4faf_vote"(OLD) AS d) AS c;
    END IF;
  ELSE
    queued := coalesce(current_setting(TG_ARGV[1], true), '');
    -- One TRUNCATE fires once for each partition, and the first firing does it all.
    IF TG_OP = 'TRUNCATE' AND (TG_ARGV[0] = 'replica' OR strpos(queued, TG_ARGV[0]) > 0) THEN
      PERFORM "wilsonsql_fresh_9f72ffae4faf_reconcile"(txid_current());
    END IF;
    queued := replace(queued, TG_ARGV[0], '');
  END IF;
  queued := replace(queued, 'noted,', '');
  IF queued = '' THEN
    PERFORM "wilsonsql_fresh_9f72ffae4faf_apply"(txid_current());
  END IF;
  PERFORM set_config(TG_ARGV[1], CASE queued WHEN '' THEN '' ELSE queued || 'noted,' END, true);
  RETURN NULL;
END
$body$;

CREATE FUNCTION "wilsonsql_fresh_9f72ffae4faf_on_prior"() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER
AS $body$
DECLARE
  -- One statement can fire several triggers: an upsert, a MERGE, a cascade. If each locked its own
  -- rows of the tally, two such statements could deadlock. So each statement trigger leaves a token
  -- in a setting when it is queued, all but the last to fire only note their changes, and the last
  -- applies them all in key order.
  -- The trigger's arguments are its token, the setting's name and, if it has its rows, a third.
  queued text;
BEGIN
  -- The search path names the tally's schema, which may have been renamed since.
  IF NOT starts_with(current_setting('search_path'), quote_ident(TG_TABLE_SCHEMA) || ',') THEN
    PERFORM set_config('search_path', pronamespace::regnamespace::text
      || regexp_replace(current_setting('search_path'), '^(("[^"]*")+|[^",]+)', ''), true)
    FROM pg_trigger JOIN pg_proc AS p ON p.oid = tgfoid WHERE tgrelid = TG_RELID AND tgname = TG_NAME;
  END IF;
  IF TG_NARGS = 3 THEN
    queued := set_config(TG_ARGV[1], replace(current_setting(TG_ARGV[1]), TG_ARGV[0], ''), true);
    IF TG_OP = 'INSERT' THEN
      INSERT INTO "wilsonsql_fresh_9f72ffae4faf_pending" (batch, stale, prior_key_1)
      SELECT txid_current(), false, prior_key_1
      FROM (SELECT d.*, 1 AS sign FROM new_rows AS wilsonsql_row, "wilsonsql_fresh_9f72ffae4faf_prior"(wilsonsql_row.*) AS d) AS c
      GROUP BY prior_key_1, prior_up, prior_down HAVING sum(sign) <> 0;
    ELSIF TG_OP = 'DELETE' THEN
      INSERT INTO "wilsonsql_fresh_9f72ffae4faf_pending" (batch, stale, prior_key_1)
      SELECT txid_current(), false, prior_key_1
      FROM (SELECT d.*, -1 AS sign FROM old_rows AS wilsonsql_row, "wilsonsql_fresh_9f72ffae4faf_prior"(wilsonsql_row.*) AS d) AS c
      GROUP BY prior_key_1, prior_up, prior_down HAVING sum(sign) <> 0;
    ELSE
      INSERT INTO "wilsonsql_fresh_9f72ffae4faf_pending" (batch, stale, prior_key_1)
      SELECT txid_current(), false, prior_key_1
      FROM (SELECT d.*, 1 AS sign FROM new_rows AS wilsonsql_row, "wilsonsql_fresh_9f72ffae4faf_prior"(wilsonsql_row.*) AS d
        UNION ALL SELECT d.*, -1 AS sign FROM old_rows AS wilsonsql_row, "wilsonsql_fresh_9f72ffae4faf_prior"(wilsonsql_row.*) AS d) AS c
      GROUP BY prior_key_1, prior_up, prior_down HAVING sum(sign) <> 0;
    END IF;
    IF NOT FOUND AND queued = '' THEN
      RETURN NULL;
    END IF;
  ELSIF TG_ARGV[0] = 'replica'
    AND (NOT wilsonsql._subscribed(TG_RELID) OR wilsonsql._subscribed('"wilsonsql_fresh_9f72ffae4faf"'))
  THEN
    RETURN NULL;
  ELSIF TG_LEVEL = 'ROW' THEN
    queued := coalesce(current_setting(TG_ARGV[1], true), '');
    IF TG_OP = 'INSERT' THEN
      INSERT INTO "wilsonsql_fresh_9f72ffae4faf_pending" (batch, stale, prior_key_1)
      SELECT txid_current(), false, prior_key_1
      FROM (SELECT d.*, 1 AS sign FROM "wilsonsql_fresh_9f72ffae4faf_prior"(NEW) AS d) AS c
      GROUP BY prior_key_1, prior_up, prior_down HAVING sum(sign) <> 0;
    ELSIF TG_OP = 'DELETE' THEN
      INSERT INTO "wilsonsql_fresh_9f72ffae4faf_pending" (batch, stale, prior_key_1)
      SELECT txid_current(), false, prior_key_1
      FROM (SELECT d.*, -1 AS sign FROM "wilsonsql_fresh_9f72ffae4faf_prior"(OLD) AS d) AS c
      GROUP BY prior_key_1, prior_up, prior_down HAVING sum(sign) <> 0;
    ELSE
      INSERT INTO "wilsonsql_fresh_9f72ffae4faf_pending" (batch, stale, prior_key_1)
      SELECT txid_current(), false, prior_key_1
      FROM (SELECT d.*, 1 AS sign FROM "wilsonsql_fresh_9f72ffae4faf_prior"(NEW) AS d
        UNION ALL SELECT d.*, -1 AS sign FROM "wilsonsql_fresh_9f72ffae4faf_prior"(OLD) AS d) AS c
      GROUP BY prior_key_1, prior_up, prior_down HAVING sum(sign) <> 0;
    END IF;
  ELSE
    queued := coalesce(current_setting(TG_ARGV[1], true), '');
    -- One TRUNCATE fires once for each partition, and the first firing does it all.
    IF TG_OP = 'TRUNCATE' AND (TG_ARGV[0] = 'replica' OR strpos(queued, TG_ARGV[0]) > 0) THEN
      PERFORM "wilsonsql_fresh_9f72ffae4faf_reconcile"(txid_current());
    END IF;
    queued := replace(queued, TG_ARGV[0], '');
  END IF;
  queued := replace(queued, 'noted,', '');
  IF queued = '' THEN
    PERFORM "wilsonsql_fresh_9f72ffae4faf_apply"(txid_current());
  END IF;
  PERFORM set_config(TG_ARGV[1], CASE queued WHEN '' THEN '' ELSE queued || 'noted,' END, true);
  RETURN NULL;
END
$body$;

CREATE FUNCTION "wilsonsql_fresh_9f72ffae4faf_ignore"() RETURNS trigger
LANGUAGE plpgsql
AS $body$
-- A data-only restore brings the tally's rows, but its votes are counted as they arrive.
BEGIN
  RETURN NULL;
END
$body$;

CREATE TRIGGER ignore_restored_rows BEFORE INSERT ON "wilsonsql_fresh_9f72ffae4faf" FOR EACH ROW
WHEN (pg_trigger_depth() = 0 AND current_setting('wilsonsql.backfill', true) IS DISTINCT FROM 'on')
EXECUTE FUNCTION "wilsonsql_fresh_9f72ffae4faf_ignore"();

CREATE TRIGGER ignore_restored_rows BEFORE INSERT ON "wilsonsql_fresh_9f72ffae4faf_pending" FOR EACH ROW
WHEN (pg_trigger_depth() = 0 AND current_setting('wilsonsql.backfill', true) IS DISTINCT FROM 'on')
EXECUTE FUNCTION "wilsonsql_fresh_9f72ffae4faf_ignore"();

DO $wilsonsql$
DECLARE
  tally regclass := '"wilsonsql_fresh_9f72ffae4faf"';
  home oid := (SELECT relnamespace FROM pg_class WHERE oid = tally);
  path text := concat_ws(', ', (SELECT relnamespace::regnamespace FROM pg_class WHERE oid = '"wilsonsql_fresh_9f72ffae4faf"'::regclass), (
SELECT string_agg(DISTINCT t.typnamespace::regnamespace::text, ', ')
FROM pg_attribute JOIN pg_type AS own ON own.oid = atttypid
  JOIN pg_type AS t ON t.oid IN (own.oid, own.typbasetype)
WHERE attrelid = ANY (ARRAY['"wilsonsql_fresh_9f72ffae4faf"', '"wilsonsql_fresh_9f72ffae4faf_pending"']::regclass[]) AND t.typtype = 'b' AND t.typnamespace <> 'pg_catalog'::regnamespace), 'pg_temp');
  part record;
  taken record;
BEGIN
  -- Marks each object as ours, and takes back default privileges. A function that runs as its owner
  -- gets a fixed search path; the others are called only under that path.
  FOR part IN
    SELECT CASE relkind WHEN 'v' THEN 'VIEW' ELSE 'TABLE' END AS kind, oid::regclass::text AS name,
      relacl AS acl, relowner AS owner, '' AS body, false AS definer
    FROM pg_class WHERE relnamespace = home AND relkind IN ('r', 'v') AND starts_with(relname, 'wilsonsql_fresh_9f72ffae4faf')
    UNION ALL
    SELECT 'FUNCTION', oid::regprocedure::text, coalesce(proacl, acldefault('f', proowner)),
      proowner, prosrc, prosecdef
    FROM pg_proc WHERE pronamespace = home AND starts_with(proname, 'wilsonsql_fresh_9f72ffae4faf')
  LOOP
    FOR taken IN
      SELECT privilege_type,
        CASE a.grantee WHEN 0 THEN 'PUBLIC' ELSE a.grantee::regrole::text END AS grantee
      FROM aclexplode(part.acl) AS a WHERE a.grantee <> part.owner
        -- A role that reads every source anyway, such as a backup's, may go on reading the tables.
        AND NOT (part.kind = 'TABLE' AND privilege_type = 'SELECT' AND (
          SELECT bool_and(has_table_privilege(a.grantee, s.oid, 'SELECT') AND NOT relrowsecurity)
          FROM pg_class AS s WHERE s.oid = ANY (ARRAY['"posts"', '"votes"', '"authors"']::regclass[])))
    LOOP
      EXECUTE format('REVOKE %s ON %s %s FROM %s',
        taken.privilege_type, replace(part.kind, 'VIEW', 'TABLE'), part.name, taken.grantee);
    END LOOP;
    IF part.definer THEN
      EXECUTE format('ALTER FUNCTION %s SET search_path = %s', part.name, path);
    END IF;
    EXECUTE format('COMMENT ON %s %s IS %L', part.kind, part.name,
      'wilsonsql: Keeps a tally. ' || left(encode(sha256(convert_to(part.body, 'UTF8')), 'hex'), 8));
  END LOOP;
END
$wilsonsql$;

GRANT SELECT ON "wilsonsql_fresh_9f72ffae4faf_rows", "wilsonsql_fresh_9f72ffae4faf_items" TO PUBLIC;

CREATE POLICY readers ON "wilsonsql_fresh_9f72ffae4faf" FOR SELECT USING ((SELECT has_table_privilege('"votes"'::regclass, 'SELECT') AND NOT row_security_active('"votes"'::regclass) AND has_table_privilege('"authors"'::regclass, 'SELECT') AND NOT row_security_active('"authors"'::regclass)
    OR wilsonsql._may_read(ARRAY['"wilsonsql_fresh_9f72ffae4faf_votes"'::regclass, '"wilsonsql_fresh_9f72ffae4faf_priors"'::regclass]))
  AND ((SELECT NOT row_security_active('"posts"'::regclass))
    OR (SELECT true FROM "wilsonsql_fresh_9f72ffae4faf_items" AS item WHERE item.key_1 = "wilsonsql_fresh_9f72ffae4faf".key_1 LIMIT 1)));

COMMENT ON TABLE "wilsonsql_fresh_9f72ffae4faf" IS
  'wilsonsql {"ranking": "fresh", "checksum": "ffae4faf", "format": 1, "options": {"name": "fresh", "table": "posts", "votes": "votes", "item": ["post_id"], "up_when": "value > 0", "down_when": "value < 0", "score": "bayes", "prior_up": "good", "prior_down": "bad", "at": "created_at", "key": ["id"], "within": ["board"], "where": "NOT hidden", "first": "sticky", "tiebreak": "posted_at", "columns": ["title"], "weight": "weight", "votes_where": "NOT spam", "half_life": "7d", "prior_table": "authors", "prior_key": ["author_id"], "prior_table_key": ["id"]}}';

  END IF;
END
$wilsonsql1$;

EXIT;
EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
  IF clock_timestamp() > deadline THEN
    RAISE;
  END IF;
  PERFORM pg_sleep(1);
END;
END LOOP;
END
$wilsonsql2$;

-- step: Watch posts with triggers
DO $wilsonsql1$
DECLARE
  deadline timestamptz := clock_timestamp() + interval '60 seconds';
BEGIN
LOOP
BEGIN
SET LOCAL lock_timeout = '250ms';

DO $wilsonsql$
DECLARE
  source regclass := '"posts"';
  by_row boolean := (SELECT relkind = 'p' OR relispartition FROM pg_class WHERE oid = source);
  queue text := (
    SELECT 'wilsonsql.t' || left(encode(sha256(convert_to(
      relnamespace::regnamespace || relname::text, 'UTF8')), 'hex'), 12)
    FROM pg_class WHERE oid = '"wilsonsql_fresh_9f72ffae4faf"'::regclass);
  anchor text := '"wilsonsql_fresh_9f72ffae4faf_drift"';
  wanted record;
BEGIN
  FOR wanted IN
    SELECT relid, 'wilsonsql_fresh_9f72ffae4faf_item_' || suffix AS name, event, replica, rest
    FROM (SELECT source UNION SELECT relid FROM pg_partition_tree(source)) AS tree (relid),
      LATERAL (
        SELECT left(lower(event), 3), event, false, format(
          '%s FOR EACH STATEMENT WHEN (wilsonsql._enqueue(%3$L, %2$L, %6$L)) '
          'EXECUTE FUNCTION %4$s(%2$L, %3$L%5$s)',
          CASE WHEN NOT by_row THEN 'REFERENCING ' || rows END, 'item' || ' ' || lower(event) || ',',
          queue, '"wilsonsql_fresh_9f72ffae4faf_on_item"',
          CASE WHEN NOT by_row AND rows IS NOT NULL THEN ', ''rows''' END, anchor)
        FROM (VALUES
          ('INSERT', 'NEW TABLE AS new_rows'),
          ('UPDATE', 'OLD TABLE AS old_rows NEW TABLE AS new_rows'),
          ('DELETE', 'OLD TABLE AS old_rows'),
          ('TRUNCATE', NULL)
        ) AS events (event, rows)
        UNION ALL
        SELECT suffix, event, replica,
          format('FOR EACH %s WHEN (%L::regclass IS NOT NULL) EXECUTE FUNCTION %s(%L, %L)',
            level, anchor, '"wilsonsql_fresh_9f72ffae4faf_on_item"', argument, queue)
        FROM (VALUES
          ('row', 'INSERT OR UPDATE OR DELETE', false, 'ROW', 'row', by_row AND relid = source),
          -- Logical replication fires no statement trigger but TRUNCATE's.
          ('sub', 'INSERT OR UPDATE OR DELETE', true, 'ROW', 'replica', relid = source),
          ('subt', 'TRUNCATE', true, 'STATEMENT', 'replica', true)
        ) AS others (suffix, event, replica, level, argument, needed)
        WHERE needed
      ) AS triggers (suffix, event, replica, rest)
    WHERE NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = relid AND tgname = 'wilsonsql_fresh_9f72ffae4faf_item_' || suffix)
  LOOP
    EXECUTE format('CREATE TRIGGER %I AFTER %s ON %s %s',
      wanted.name, wanted.event, wanted.relid, wanted.rest);
    IF wanted.replica THEN
      EXECUTE format('ALTER TABLE %s ENABLE REPLICA TRIGGER %I', wanted.relid, wanted.name);
    END IF;
  END LOOP;
END
$wilsonsql$;

EXIT;
EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
  IF clock_timestamp() > deadline THEN
    RAISE;
  END IF;
  PERFORM pg_sleep(1);
END;
END LOOP;
END
$wilsonsql1$;

-- step: Watch votes with triggers
DO $wilsonsql1$
DECLARE
  deadline timestamptz := clock_timestamp() + interval '60 seconds';
BEGIN
LOOP
BEGIN
SET LOCAL lock_timeout = '250ms';

DO $wilsonsql$
DECLARE
  source regclass := '"votes"';
  by_row boolean := (SELECT relkind = 'p' OR relispartition FROM pg_class WHERE oid = source);
  queue text := (
    SELECT 'wilsonsql.t' || left(encode(sha256(convert_to(
      relnamespace::regnamespace || relname::text, 'UTF8')), 'hex'), 12)
    FROM pg_class WHERE oid = '"wilsonsql_fresh_9f72ffae4faf"'::regclass);
  anchor text := '"wilsonsql_fresh_9f72ffae4faf_drift"';
  wanted record;
BEGIN
  FOR wanted IN
    SELECT relid, 'wilsonsql_fresh_9f72ffae4faf_vote_' || suffix AS name, event, replica, rest
    FROM (SELECT source UNION SELECT relid FROM pg_partition_tree(source)) AS tree (relid),
      LATERAL (
        SELECT left(lower(event), 3), event, false, format(
          '%s FOR EACH STATEMENT WHEN (wilsonsql._enqueue(%3$L, %2$L, %6$L)) '
          'EXECUTE FUNCTION %4$s(%2$L, %3$L%5$s)',
          CASE WHEN NOT by_row THEN 'REFERENCING ' || rows END, 'vote' || ' ' || lower(event) || ',',
          queue, '"wilsonsql_fresh_9f72ffae4faf_on_vote"',
          CASE WHEN NOT by_row AND rows IS NOT NULL THEN ', ''rows''' END, anchor)
        FROM (VALUES
          ('INSERT', 'NEW TABLE AS new_rows'),
          ('UPDATE', 'OLD TABLE AS old_rows NEW TABLE AS new_rows'),
          ('DELETE', 'OLD TABLE AS old_rows'),
          ('TRUNCATE', NULL)
        ) AS events (event, rows)
        UNION ALL
        SELECT suffix, event, replica,
          format('FOR EACH %s WHEN (%L::regclass IS NOT NULL) EXECUTE FUNCTION %s(%L, %L)',
            level, anchor, '"wilsonsql_fresh_9f72ffae4faf_on_vote"', argument, queue)
        FROM (VALUES
          ('row', 'INSERT OR UPDATE OR DELETE', false, 'ROW', 'row', by_row AND relid = source),
          -- Logical replication fires no statement trigger but TRUNCATE's.
          ('sub', 'INSERT OR UPDATE OR DELETE', true, 'ROW', 'replica', relid = source),
          ('subt', 'TRUNCATE', true, 'STATEMENT', 'replica', true)
        ) AS others (suffix, event, replica, level, argument, needed)
        WHERE needed
      ) AS triggers (suffix, event, replica, rest)
    WHERE NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = relid AND tgname = 'wilsonsql_fresh_9f72ffae4faf_vote_' || suffix)
  LOOP
    EXECUTE format('CREATE TRIGGER %I AFTER %s ON %s %s',
      wanted.name, wanted.event, wanted.relid, wanted.rest);
    IF wanted.replica THEN
      EXECUTE format('ALTER TABLE %s ENABLE REPLICA TRIGGER %I', wanted.relid, wanted.name);
    END IF;
  END LOOP;
END
$wilsonsql$;

EXIT;
EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
  IF clock_timestamp() > deadline THEN
    RAISE;
  END IF;
  PERFORM pg_sleep(1);
END;
END LOOP;
END
$wilsonsql1$;

-- step: Watch authors with triggers
DO $wilsonsql1$
DECLARE
  deadline timestamptz := clock_timestamp() + interval '60 seconds';
BEGIN
LOOP
BEGIN
SET LOCAL lock_timeout = '250ms';

DO $wilsonsql$
DECLARE
  source regclass := '"authors"';
  by_row boolean := (SELECT relkind = 'p' OR relispartition FROM pg_class WHERE oid = source);
  queue text := (
    SELECT 'wilsonsql.t' || left(encode(sha256(convert_to(
      relnamespace::regnamespace || relname::text, 'UTF8')), 'hex'), 12)
    FROM pg_class WHERE oid = '"wilsonsql_fresh_9f72ffae4faf"'::regclass);
  anchor text := '"wilsonsql_fresh_9f72ffae4faf_drift"';
  wanted record;
BEGIN
  FOR wanted IN
    SELECT relid, 'wilsonsql_fresh_9f72ffae4faf_prior_' || suffix AS name, event, replica, rest
    FROM (SELECT source UNION SELECT relid FROM pg_partition_tree(source)) AS tree (relid),
      LATERAL (
        SELECT left(lower(event), 3), event, false, format(
          '%s FOR EACH STATEMENT WHEN (wilsonsql._enqueue(%3$L, %2$L, %6$L)) '
          'EXECUTE FUNCTION %4$s(%2$L, %3$L%5$s)',
          CASE WHEN NOT by_row THEN 'REFERENCING ' || rows END, 'prior' || ' ' || lower(event) || ',',
          queue, '"wilsonsql_fresh_9f72ffae4faf_on_prior"',
          CASE WHEN NOT by_row AND rows IS NOT NULL THEN ', ''rows''' END, anchor)
        FROM (VALUES
          ('INSERT', 'NEW TABLE AS new_rows'),
          ('UPDATE', 'OLD TABLE AS old_rows NEW TABLE AS new_rows'),
          ('DELETE', 'OLD TABLE AS old_rows'),
          ('TRUNCATE', NULL)
        ) AS events (event, rows)
        UNION ALL
        SELECT suffix, event, replica,
          format('FOR EACH %s WHEN (%L::regclass IS NOT NULL) EXECUTE FUNCTION %s(%L, %L)',
            level, anchor, '"wilsonsql_fresh_9f72ffae4faf_on_prior"', argument, queue)
        FROM (VALUES
          ('row', 'INSERT OR UPDATE OR DELETE', false, 'ROW', 'row', by_row AND relid = source),
          -- Logical replication fires no statement trigger but TRUNCATE's.
          ('sub', 'INSERT OR UPDATE OR DELETE', true, 'ROW', 'replica', relid = source),
          ('subt', 'TRUNCATE', true, 'STATEMENT', 'replica', true)
        ) AS others (suffix, event, replica, level, argument, needed)
        WHERE needed
      ) AS triggers (suffix, event, replica, rest)
    WHERE NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = relid AND tgname = 'wilsonsql_fresh_9f72ffae4faf_prior_' || suffix)
  LOOP
    EXECUTE format('CREATE TRIGGER %I AFTER %s ON %s %s',
      wanted.name, wanted.event, wanted.relid, wanted.rest);
    IF wanted.replica THEN
      EXECUTE format('ALTER TABLE %s ENABLE REPLICA TRIGGER %I', wanted.relid, wanted.name);
    END IF;
  END LOOP;
END
$wilsonsql$;

EXIT;
EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
  IF clock_timestamp() > deadline THEN
    RAISE;
  END IF;
  PERFORM pg_sleep(1);
END;
END LOOP;
END
$wilsonsql1$;

-- step: Count the rows, in batches; reads and writes go on
DO $wilsonsql$
DECLARE
  path text := concat_ws(', ', (SELECT relnamespace::regnamespace FROM pg_class WHERE oid = '"wilsonsql_fresh_9f72ffae4faf"'::regclass), (
SELECT string_agg(DISTINCT t.typnamespace::regnamespace::text, ', ')
FROM pg_attribute JOIN pg_type AS own ON own.oid = atttypid
  JOIN pg_type AS t ON t.oid IN (own.oid, own.typbasetype)
WHERE attrelid = ANY (ARRAY['"wilsonsql_fresh_9f72ffae4faf"', '"wilsonsql_fresh_9f72ffae4faf_pending"']::regclass[]) AND t.typtype = 'b' AND t.typnamespace <> 'pg_catalog'::regnamespace), 'pg_temp');
  next bigint;
  batches bigint;
  told timestamptz := clock_timestamp();
BEGIN
  COMMIT;
  SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
  SET LOCAL wilsonsql.backfill = on;
  PERFORM set_config('search_path', path, true);
  PERFORM "wilsonsql_fresh_9f72ffae4faf_reconcile"(NULL);
  ANALYZE "wilsonsql_fresh_9f72ffae4faf_pending";
  SELECT -min(batch) INTO batches FROM "wilsonsql_fresh_9f72ffae4faf_pending";
  LOOP
    COMMIT;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    SET LOCAL wilsonsql.backfill = on;
    PERFORM set_config('search_path', path, true);
    -- Shorter than deadlock_timeout, so that it is this that gives way, and never a voter.
    SET LOCAL lock_timeout = '100ms';
    BEGIN
      PERFORM pg_advisory_xact_lock('"wilsonsql_fresh_9f72ffae4faf"'::regclass::oid::integer, -1);
      SELECT batch INTO next FROM "wilsonsql_fresh_9f72ffae4faf_pending" WHERE batch < 0 ORDER BY batch DESC LIMIT 1;
      EXIT WHEN NOT FOUND;
      PERFORM "wilsonsql_fresh_9f72ffae4faf_apply"(next);
    EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
      PERFORM pg_sleep(0.2);
    END;
    IF clock_timestamp() > told + interval '2 seconds' THEN
      RAISE INFO 'batch % of %', -next, batches;
      told := clock_timestamp();
    END IF;
  END LOOP;
END
$wilsonsql$;

-- step: Gather statistics on the tally
VACUUM (ANALYZE, TRUNCATE false) "wilsonsql_fresh_9f72ffae4faf";

-- step: Gather statistics on the tally
VACUUM (SKIP_LOCKED, TRUNCATE false) "wilsonsql_fresh_9f72ffae4faf_pending";

-- step: Create view fresh
DO $wilsonsql1$
DECLARE
  deadline timestamptz := clock_timestamp() + interval '60 seconds';
BEGIN
LOOP
BEGIN
SET LOCAL lock_timeout = '250ms';

DO $wilsonsql$
BEGIN
  IF to_regclass('"fresh"') IS NOT NULL
    AND starts_with(obj_description(to_regclass('"fresh"'), 'pg_class'), 'wilsonsql {"ranking": "fresh", "checksum": "90ae0d0f"') IS NOT TRUE
  THEN
    RAISE 'The name % is taken.', '"fresh"'
      USING HINT = 'Choose another name, or add --replace if it is a ranking.';
  END IF;
END
$wilsonsql$;

PERFORM set_config('search_path', concat_ws(', ', nullif(current_setting('search_path'), ''), (
SELECT string_agg(DISTINCT t.typnamespace::regnamespace::text, ', ')
FROM pg_attribute JOIN pg_type AS own ON own.oid = atttypid
  JOIN pg_type AS t ON t.oid IN (own.oid, own.typbasetype)
WHERE attrelid = ANY (ARRAY['"posts"', '"votes"', '"authors"']::regclass[]) AND t.typtype = 'b' AND t.typnamespace <> 'pg_catalog'::regnamespace)), true);

DO $wilsonsql$
BEGIN
  IF EXISTS (SELECT FROM "wilsonsql_fresh_9f72ffae4faf_pending") THEN
    RAISE 'The tally % is not yet filled.', 'wilsonsql_fresh_9f72ffae4faf' USING HINT = 'Run this again.';
  END IF;
END
$wilsonsql$;

CREATE OR REPLACE VIEW "fresh" WITH (security_invoker = true) AS
SELECT
  key_1 AS "id",
  within_1 AS "board",
  wilsonsql.votes("up") AS "up",
  wilsonsql.votes("down") AS "down",
  wilsonsql.bayes_score("up", "down", wilsonsql.prior("prior_up"), wilsonsql.prior("prior_down")) AS "score",
  "tiebreak" AS "tiebreak",
  "pinned" AS "pinned",
  column_1 AS "title"
FROM "wilsonsql_fresh_9f72ffae4faf_rows" AS tally
CROSS JOIN LATERAL (SELECT
  CASE WHEN up_rows = 0 THEN 0 ELSE up_weight * wilsonsql._fade((SELECT date_part('epoch', now())) - clock, 604800.0) + CASE WHEN ahead IS NULL THEN 0
    ELSE wilsonsql._ahead_sum(ahead, 1, greatest((SELECT date_part('epoch', now())), clock), 604800.0, 'Infinity') END END AS up,
  CASE WHEN down_rows = 0 THEN 0 ELSE down_weight * wilsonsql._fade((SELECT date_part('epoch', now())) - clock, 604800.0) + CASE WHEN ahead IS NULL THEN 0
    ELSE wilsonsql._ahead_sum(ahead, 2, greatest((SELECT date_part('epoch', now())), clock), 604800.0, 'Infinity') END END AS down
  OFFSET 0) AS live
LEFT JOIN (SELECT "id" AS item_key_1, "title" AS column_1 FROM "posts") AS item ON item_key_1 = key_1;

DO $wilsonsql$
DECLARE
  sources regclass[] := ARRAY['"posts"', '"votes"', '"authors"']::regclass[];
  reader text;
BEGIN
  FOR reader IN
    SELECT DISTINCT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END
    FROM pg_class AS v, pg_class AS t,
      LATERAL (
        SELECT coalesce(t.relacl, acldefault('r', t.relowner))
        UNION ALL SELECT attacl FROM pg_attribute WHERE attrelid = t.oid AND NOT attisdropped
      ) AS lists (acl),
      aclexplode(acl)
    WHERE v.oid = '"fresh"'::regclass AND t.oid = ANY (sources)
      AND privilege_type = 'SELECT' AND grantee <> v.relowner
      AND NOT EXISTS (
        SELECT FROM pg_class AS s WHERE s.oid = ANY (sources) AND (
          -- A view of one table checks its columns' privileges itself; a tally cannot.
          cardinality(sources) > 1 AND NOT has_table_privilege(grantee, s.oid, 'SELECT')
          OR s.relnamespace <> v.relnamespace
            AND NOT has_schema_privilege(grantee, s.relnamespace, 'USAGE')))
  LOOP
    EXECUTE format('GRANT SELECT ON %s TO %s', '"fresh"', reader);
  END LOOP;
END
$wilsonsql$;

DO $wilsonsql$
DECLARE
  before text := current_setting('search_path');
BEGIN
  PERFORM set_config('search_path', concat_ws(', ',
    (SELECT relnamespace::regnamespace FROM pg_class WHERE oid = '"fresh"'::regclass),
    concat_ws(', ', (SELECT relnamespace::regnamespace FROM pg_class WHERE oid = '"wilsonsql_fresh_9f72ffae4faf"'::regclass), (
SELECT string_agg(DISTINCT t.typnamespace::regnamespace::text, ', ')
FROM pg_attribute JOIN pg_type AS own ON own.oid = atttypid
  JOIN pg_type AS t ON t.oid IN (own.oid, own.typbasetype)
WHERE attrelid = ANY (ARRAY['"wilsonsql_fresh_9f72ffae4faf"', '"wilsonsql_fresh_9f72ffae4faf_pending"']::regclass[]) AND t.typtype = 'b' AND t.typnamespace <> 'pg_catalog'::regnamespace), 'pg_temp')), true);
  EXECUTE $shown$
CREATE OR REPLACE FUNCTION "wilsonsql_fresh_9f72ffae4faf_shown"(tid[])
RETURNS SETOF "fresh"
LANGUAGE sql STABLE
BEGIN ATOMIC
  SELECT v.* FROM "wilsonsql_fresh_9f72ffae4faf_rows" AS t, LATERAL (
    SELECT * FROM "fresh" AS v WHERE v."id" = t.key_1 OFFSET 0) AS v
  WHERE t.place = ANY ($1)
  ORDER BY v."pinned" DESC, v."score" DESC, v."tiebreak" DESC, v."id" DESC;
END
$shown$;
  CREATE OR REPLACE FUNCTION "fresh_top"(n bigint, parent_1 "wilsonsql_fresh_9f72ffae4faf".within_1%TYPE)
RETURNS SETOF "fresh"
LANGUAGE plpgsql STABLE ROWS 20
SET search_path FROM CURRENT SET jit = off
SET enable_seqscan = off SET enable_bitmapscan = off
SET plan_cache_mode = force_generic_plan
AS $top$
#variable_conflict use_column
DECLARE
  today float8 := date_part('epoch', now()) / 604800.0;
  chosen tid[] := '{}';
  kept tid[];
  pin boolean;
  wanted bigint;
  size bigint;
  bar float8;
  above float8;
  below float8;
  cutoff float8;
  low float8;
  high float8;
  middle float8;
BEGIN
  IF (n >= 0) IS NOT TRUE THEN
    RAISE invalid_parameter_value USING
      MESSAGE = 'n must be 0 or more', HINT = 'It is the number of rows to return.';
  END IF;
  FOREACH pin IN ARRAY ARRAY[true, false] LOOP
    wanted := least(n, 1e12::bigint) - cardinality(chosen);
    EXIT WHEN wanted = 0;
    kept := '{}';
    size := 2 * wanted + 50;
    above := 'NaN';  -- which sorts above infinity
    cutoff := today - 0.001;
    LOOP
      below := coalesce((
        SELECT reach FROM "wilsonsql_fresh_9f72ffae4faf_rows" WHERE listed AND within_1 = parent_1 AND pinned = pin AND reach < above AND reach >= cutoff
        ORDER BY reach DESC OFFSET size LIMIT 1), cutoff);
      SELECT coalesce(array_agg(place), '{}'), min(points) INTO kept, bar FROM (
        SELECT place, wilsonsql.bayes_score("up", "down", wilsonsql.prior("prior_up"), wilsonsql.prior("prior_down")) AS points
        FROM (SELECT * FROM "wilsonsql_fresh_9f72ffae4faf_rows" WHERE place = ANY (kept)
          UNION ALL (SELECT * FROM "wilsonsql_fresh_9f72ffae4faf_rows" WHERE listed AND within_1 = parent_1 AND pinned = pin AND reach >= below AND reach < above)) AS candidate
        CROSS JOIN LATERAL (SELECT
  CASE WHEN up_rows = 0 THEN 0 ELSE up_weight * wilsonsql._fade((SELECT date_part('epoch', now())) - clock, 604800.0) + CASE WHEN ahead IS NULL THEN 0
    ELSE wilsonsql._ahead_sum(ahead, 1, greatest((SELECT date_part('epoch', now())), clock), 604800.0, 'Infinity') END END AS up,
  CASE WHEN down_rows = 0 THEN 0 ELSE down_weight * wilsonsql._fade((SELECT date_part('epoch', now())) - clock, 604800.0) + CASE WHEN ahead IS NULL THEN 0
    ELSE wilsonsql._ahead_sum(ahead, 2, greatest((SELECT date_part('epoch', now())), clock), 604800.0, 'Infinity') END END AS down
  OFFSET 0) AS live
        ORDER BY points DESC, "tiebreak" DESC, key_1 DESC
        LIMIT wanted) AS best;
      EXIT WHEN below <= cutoff;
      above := below;
      size := 2 * size;
    END LOOP;
    SELECT coalesce(array_agg(place), '{}'), min(points) INTO kept, bar FROM (
        SELECT place, wilsonsql.bayes_score("up", "down", wilsonsql.prior("prior_up"), wilsonsql.prior("prior_down")) AS points
        FROM (SELECT * FROM "wilsonsql_fresh_9f72ffae4faf_rows" WHERE place = ANY (kept)
          UNION ALL (SELECT * FROM "wilsonsql_fresh_9f72ffae4faf_rows" WHERE listed AND within_1 = parent_1 AND pinned = pin AND reach < cutoff AND place <> ALL (kept) ORDER BY ceiling DESC LIMIT 2 * wanted + 50)) AS candidate
        CROSS JOIN LATERAL (SELECT
  CASE WHEN up_rows = 0 THEN 0 ELSE up_weight * wilsonsql._fade((SELECT date_part('epoch', now())) - clock, 604800.0) + CASE WHEN ahead IS NULL THEN 0
    ELSE wilsonsql._ahead_sum(ahead, 1, greatest((SELECT date_part('epoch', now())), clock), 604800.0, 'Infinity') END END AS up,
  CASE WHEN down_rows = 0 THEN 0 ELSE down_weight * wilsonsql._fade((SELECT date_part('epoch', now())) - clock, 604800.0) + CASE WHEN ahead IS NULL THEN 0
    ELSE wilsonsql._ahead_sum(ahead, 2, greatest((SELECT date_part('epoch', now())), clock), 604800.0, 'Infinity') END END AS down
  OFFSET 0) AS live
        ORDER BY points DESC, "tiebreak" DESC, key_1 DESC
        LIMIT wanted) AS best;
    SELECT coalesce(array_agg(place), '{}'), min(points) INTO kept, bar FROM (
        SELECT place, wilsonsql.bayes_score("up", "down", wilsonsql.prior("prior_up"), wilsonsql.prior("prior_down")) AS points
        FROM (SELECT * FROM "wilsonsql_fresh_9f72ffae4faf_rows" WHERE place = ANY (kept)
          UNION ALL (SELECT * FROM "wilsonsql_fresh_9f72ffae4faf_rows" WHERE listed AND within_1 = parent_1 AND pinned = pin AND reach < cutoff AND place <> ALL (kept) AND ceiling >= bar - 1e-8)) AS candidate
        CROSS JOIN LATERAL (SELECT
  CASE WHEN up_rows = 0 THEN 0 ELSE up_weight * wilsonsql._fade((SELECT date_part('epoch', now())) - clock, 604800.0) + CASE WHEN ahead IS NULL THEN 0
    ELSE wilsonsql._ahead_sum(ahead, 1, greatest((SELECT date_part('epoch', now())), clock), 604800.0, 'Infinity') END END AS up,
  CASE WHEN down_rows = 0 THEN 0 ELSE down_weight * wilsonsql._fade((SELECT date_part('epoch', now())) - clock, 604800.0) + CASE WHEN ahead IS NULL THEN 0
    ELSE wilsonsql._ahead_sum(ahead, 2, greatest((SELECT date_part('epoch', now())), clock), 604800.0, 'Infinity') END END AS down
  OFFSET 0) AS live
        ORDER BY points DESC, "tiebreak" DESC, key_1 DESC
        LIMIT wanted) AS best;
    chosen := chosen || kept;
  END LOOP;
  RETURN QUERY SELECT * FROM "wilsonsql_fresh_9f72ffae4faf_shown"(chosen);
END
$top$;
  COMMENT ON FUNCTION "fresh_top"(bigint, "wilsonsql_fresh_9f72ffae4faf".within_1%TYPE) IS 'wilsonsql: The first n rows of a ranking, found by index. 844990ae';
  GRANT EXECUTE ON FUNCTION "fresh_top"(bigint, "wilsonsql_fresh_9f72ffae4faf".within_1%TYPE) TO PUBLIC;
  COMMENT ON FUNCTION "wilsonsql_fresh_9f72ffae4faf_shown"(tid[]) IS 'wilsonsql: The first n rows of a ranking, found by index. 844990ae';
  GRANT EXECUTE ON FUNCTION "wilsonsql_fresh_9f72ffae4faf_shown"(tid[]) TO PUBLIC;
  PERFORM set_config('search_path', before, true);
END
$wilsonsql$;

DO $wilsonsql$
DECLARE
  top regprocedure;
BEGIN
  FOR top IN
    SELECT p.oid FROM pg_proc AS p JOIN pg_class AS v ON v.reltype = prorettype
    WHERE v.oid = to_regclass('"fresh"') AND starts_with(obj_description(p.oid, 'pg_proc'), 'wilsonsql: The first n rows of a ranking, found by index. ')
      AND obj_description(p.oid, 'pg_proc') <> 'wilsonsql: The first n rows of a ranking, found by index. 844990ae'
  LOOP
    EXECUTE format('DROP FUNCTION %s', top);
  END LOOP;
END
$wilsonsql$;

COMMENT ON VIEW "fresh" IS
  'wilsonsql {"ranking": "fresh", "checksum": "90ae0d0f", "format": 1, "options": {"name": "fresh", "table": "posts", "votes": "votes", "item": ["post_id"], "up_when": "value > 0", "down_when": "value < 0", "score": "bayes", "prior_up": "good", "prior_down": "bad", "at": "created_at", "key": ["id"], "within": ["board"], "where": "NOT hidden", "first": "sticky", "tiebreak": "posted_at", "columns": ["title"], "weight": "weight", "votes_where": "NOT spam", "half_life": "7d", "prior_table": "authors", "prior_key": ["author_id"], "prior_table_key": ["id"]}, "parts": {"tally": "ffae4faf"}}';

DO $wilsonsql$
BEGIN
  IF EXISTS (SELECT FROM pg_class WHERE oid = ANY (ARRAY['"posts"', '"votes"', '"authors"']::regclass[]) AND relrowsecurity)
    AND NOT (SELECT relrowsecurity FROM pg_class WHERE oid = '"wilsonsql_fresh_9f72ffae4faf"'::regclass)
  THEN
    ALTER VIEW "wilsonsql_fresh_9f72ffae4faf_rows" SET (security_invoker = true);
    ALTER TABLE "wilsonsql_fresh_9f72ffae4faf" ENABLE ROW LEVEL SECURITY;
    GRANT SELECT ON "wilsonsql_fresh_9f72ffae4faf" TO PUBLIC;
  END IF;
END
$wilsonsql$;

COMMENT ON TABLE "wilsonsql_fresh_9f72ffae4faf" IS
  'wilsonsql {"ranking": "fresh", "checksum": "ffae4faf", "format": 1, "options": {"name": "fresh", "table": "posts", "votes": "votes", "item": ["post_id"], "up_when": "value > 0", "down_when": "value < 0", "score": "bayes", "prior_up": "good", "prior_down": "bad", "at": "created_at", "key": ["id"], "within": ["board"], "where": "NOT hidden", "first": "sticky", "tiebreak": "posted_at", "columns": ["title"], "weight": "weight", "votes_where": "NOT spam", "half_life": "7d", "prior_table": "authors", "prior_key": ["author_id"], "prior_table_key": ["id"]}}';

EXIT;
EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
  IF clock_timestamp() > deadline THEN
    RAISE;
  END IF;
  PERFORM pg_sleep(1);
END;
END LOOP;
END
$wilsonsql1$;
