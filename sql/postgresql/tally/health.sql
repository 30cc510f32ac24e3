{# Whether the tally can be trusted, and how to make it so. #}
-- Why the tally cannot be trusted, or NULL. Every read asks, so the usual case is settled first.
CREATE OR REPLACE FUNCTION why_stale(with_row_security boolean = true) RETURNS text
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
  prefix text := 'wilsonsql' || right(current_schema(), 13);
  reason text := (SELECT m.reason FROM missed_writes AS m LIMIT 1);
BEGIN
{% if not decays %}
  IF with_row_security AND reason IS NULL THEN
    reason := (SELECT 'The items have row security, and the tally has none yet.' FROM unsecured);
  END IF;
{% endif %}
  IF reason IS NOT NULL OR {{ 5 * sources | length }} = (
    SELECT count(*) FROM pg_class AS c JOIN pg_trigger ON tgrelid = c.oid
    WHERE c.oid IN (SELECT relid FROM source_tables) AND starts_with(tgname, prefix) AND tgenabled IN ('A', 'R')
      AND relpersistence = 'p' AND NOT relhassubclass AND NOT relispartition
  ) THEN
    RETURN reason;
  END IF;
  RETURN (
    SELECT format(CASE WHEN is_armed THEN '%s is unlogged, and may have been emptied.'
      ELSE 'A trigger of %s was off or is missing, or a partition came or went.' END, relid)
    FROM wanted_triggers WHERE NOT is_armed
      OR CASE WHEN relpersistence = 'u' THEN pg_sequence_last_value('last_fold') IS NULL END LIMIT 1);
END $$;

-- The statements that put one table's triggers right, if any. Each trigger names a view of all the
-- sources, so if DROP ... CASCADE takes a column that the tally needs, the triggers go with it.
CREATE OR REPLACE FUNCTION next_trigger_fix() RETURNS TABLE (target regclass, statements text)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
  RETURN QUERY
    SELECT relid, format('INSERT INTO %I.missed_writes VALUES (''A repair has begun.''); ', current_schema()) || string_agg(fix, '; ')
    FROM (
      SELECT relid, format('CREATE OR REPLACE TRIGGER %1$I AFTER %2$s ON %3$s %4$s '
        'WHEN (''%5$I.counted''::regclass IS NOT NULL) EXECUTE FUNCTION %5$I.note_%6$s(%7$L); '
        'ALTER TABLE %3$s ENABLE %8$s TRIGGER %1$I', name, event, relid, rest, current_schema(),
        CASE event WHEN 'TRUNCATE' THEN 'truncate' ELSE word END, argument, mode)
      FROM wanted_triggers WHERE NOT is_armed
      UNION ALL SELECT tgrelid::regclass, format('DROP TRIGGER %I ON %s', tgname, tgrelid::regclass)
      FROM pg_trigger WHERE starts_with(tgname, 'wilsonsql' || right(current_schema(), 13))
        AND (tgrelid, tgname) NOT IN (SELECT relid, name FROM wanted_triggers)
{% if not decays %}
      UNION ALL SELECT NULL, format('ALTER VIEW %1$I.wilsonsql_rows SET (security_invoker); '
        'ALTER TABLE %1$I.tally ENABLE ROW LEVEL SECURITY; GRANT SELECT ON %1$I.tally TO PUBLIC',
        current_schema()) FROM unsecured
{% endif %}
    ) AS fixes (relid, fix) GROUP BY relid LIMIT 1;
END $$;

-- The items that have a backlog: their keys, and their rows as they are now.
CREATE OR REPLACE FUNCTION changed_keys() RETURNS TABLE ({{ keys | commas("{0} tally.{0}%TYPE") }})
LANGUAGE plpgsql STABLE ROWS 16 SECURITY DEFINER SET search_path FROM CURRENT {{ by_index }} AS $$
BEGIN
  RETURN QUERY SELECT {{ keys | commas("b.{0}") }} FROM backlog AS b{{ " UNION ALL TABLE items_of_changed_priors" if priors }};
END $$;
CREATE OR REPLACE FUNCTION changed_items() RETURNS SETOF tally
LANGUAGE plpgsql STABLE ROWS 16 SECURITY DEFINER SET search_path FROM CURRENT {{ by_index }} AS $$
BEGIN
  RETURN QUERY SELECT {{ columns | commas }} FROM pending WHERE is_ranked;
END $$;
{% if guarded %}

CREATE OR REPLACE FUNCTION refuse(source regclass) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
  RAISE insufficient_privilege USING HINT = 'Create the ranking with --show-totals.',
    MESSAGE = format('this ranking sums up %s, which %s cannot read in full', source, current_user);
END $$;
{% endif %}
{% if parents %}

-- Where counting item by item starts. A NULL tells the planner that there is nothing to count.
CREATE OR REPLACE FUNCTION first_to_count() RETURNS tally.{{ keys[0] }}%TYPE
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  IF why_stale(false) IS NULL THEN RETURN NULL; END IF;
{% if counts %}
  IF NOT EXISTS (TABLE vote_indexes) THEN RETURN NULL; END IF;
{% endif %}
  RETURN (SELECT r.{{ sources[0].reads[0] }} FROM item_columns AS r ORDER BY 1 LIMIT 1);
END $$;
{% endif %}
