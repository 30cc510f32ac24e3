{# Which triggers keep the tally. #}
-- The triggers that should exist. A statement trigger does not see a write to another table of a
-- partition tree, nor does it fire on a logical subscriber, so there a row trigger does the work.
-- Disabling a trigger loses its mode, and the tree's size shows a partition that was dropped.
CREATE OR REPLACE VIEW source_tables (relid, word) AS
VALUES {% for source in sources %}({{ source.oid }}, '{{ source.word }}s'){{ ", " if not loop.last }}{% endfor %};
CREATE OR REPLACE VIEW wanted_triggers AS
WITH RECURSIVE tree AS (
  SELECT relid AS root, * FROM source_tables
  UNION ALL SELECT root, inhrelid::regclass, word FROM tree JOIN pg_inherits ON inhparent = relid
), members AS (
  SELECT tree.*, relkind, relpersistence, count(*) OVER (PARTITION BY word) AS size,
    relkind = 'p' OR EXISTS (SELECT FROM pg_inherits WHERE inhparent = relid OR inhrelid = relid) AS by_row
  FROM tree JOIN pg_class AS c ON c.oid = relid)
SELECT relid, relpersistence, word, name, mode, event, rest, argument,
  EXISTS (SELECT FROM pg_trigger WHERE (tgrelid, tgname) = (relid, name)
    AND tgenabled::text = left(mode, 1) AND tgargs = argument::bytea || '\x00') AS is_armed
FROM members, LATERAL (VALUES
  ('insert', NOT by_row, 'INSERT', 'REFERENCING NEW TABLE new_rows', ''),
  ('update', NOT by_row, 'UPDATE', 'REFERENCING OLD TABLE old_rows NEW TABLE new_rows', ''),
  ('delete', NOT by_row, 'DELETE', 'REFERENCING OLD TABLE old_rows', ''),
  ('row', relkind <> 'p', 'INSERT OR UPDATE OR DELETE', 'FOR EACH ROW', ''),
  ('truncate', true, 'TRUNCATE', '', CASE relid WHEN root THEN size::text ELSE '' END)
) AS t (suffix, is_wanted, event, rest, argument), LATERAL (
  SELECT format('wilsonsql%s_%s_%s', right(current_schema(), 13), word, suffix)::name AS name,
    CASE WHEN suffix = 'row' AND NOT by_row THEN 'REPLICA' ELSE 'ALWAYS' END AS mode) AS more
WHERE is_wanted;
