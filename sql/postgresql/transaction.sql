{# The frame that makes one statement of a migration's steps. They go where it says STEPS, and are
   not indented, so that the server stores the same text as after `wilsonsql create`. #}
DO $migration$
DECLARE
  -- The steps change these settings. Whatever runs next in this transaction gets them back.
  own_search_path text := current_setting('search_path');
  own_lock_timeout text := current_setting('lock_timeout');
  own_client_min_messages text := current_setting('client_min_messages');
  -- How long one try waits for a lock, and when to stop trying.
  timeout text := '250ms';
  patience text := '60s';
  deadline timestamptz := clock_timestamp() + patience::interval;
  sources regclass[] := ARRAY[{{ sources | commas("to_regclass({0})") }}];
  lockable text := (SELECT string_agg(oid::regclass::text, ', ') FROM pg_class
    WHERE oid = ANY (sources) AND relkind IN ('r', 'p'));
{% if command %}
  command text := {{ command | indent(4) }};
{% endif %}
{% if most_rows %}
  -- About a second's work.
  most_rows bigint := {{ most_rows }};
  most_bytes bigint := pg_size_bytes('{{ most_megabytes }} MB');
  source regclass;
  row_count bigint;
  bytes bigint;
{% endif %}
BEGIN
{% if stamp %}
  IF obj_description(to_regclass({{ lookup(view) }}), 'pg_class')
    ^@ {{ literal(stamp) }}
  THEN
    RETURN;  -- The ranking has been built already.
{% if most_rows and not replaces %}
  ELSIF obj_description(to_regclass({{ lookup(view) }}), 'pg_class') ^@ 'wilsonsql {' THEN
    RAISE USING MESSAGE = 'The ranking exists with other options. If a later migration has those, '
      'apply this one by itself, after: ' || command || ' --replace';
{% endif %}
  END IF;
{% endif %}
{% if counts %}
  IF current_setting('transaction_isolation') NOT LIKE 'read %' THEN
    RAISE USING MESSAGE = 'At this isolation level the count could miss votes. Run the migration '
      'at READ COMMITTED, or first build the ranking with: ' || command;
  END IF;
{% endif %}
{% if most_rows %}
  -- Statistics may be old or missing, so the rows are counted, up to the limit.
  FOREACH source IN ARRAY array_remove(sources, NULL) LOOP
    SELECT sum({{ "pg_total_relation_size" if rewrites else "pg_relation_size" }}(relid)) INTO bytes
    FROM (SELECT source UNION SELECT relid FROM pg_partition_tree(source)) AS tree (relid);
    most_bytes := most_bytes - bytes;
    row_count := bytes / 36;  -- As many as would fit, if they cannot be counted.
    IF most_bytes >= 0 AND NOT row_security_active(source) THEN
      EXECUTE format('SELECT count(*) FROM (SELECT FROM %s LIMIT $1) AS r', source)
        INTO row_count USING most_rows + 1;
    END IF;
    most_rows := most_rows - row_count;
    IF most_rows < 0 OR most_bytes < 0 THEN
      RAISE USING MESSAGE = source || ' is too large to rank inside a transaction, where writes '
        'wait. Run this command, and then the migration again: ' || command,
{% if rewrites %}
        DETAIL = 'With --column that command rewrites the table too, and reads and writes wait.',
{% elif replaces %}
        DETAIL = 'First apply, by themselves, any earlier migrations of this ranking.',
{% endif %}
        HINT = 'To let writes wait instead, write the migration with --allow-blocking.';
    END IF;
  END LOOP;
{% endif %}
{% if had_tally %}
  -- A tally cannot be changed while a write earlier in this transaction waits to be folded.
  EXECUTE (
    SELECT coalesce(string_agg(format(
      'SET CONSTRAINTS %1$s.fold IMMEDIATE; SET CONSTRAINTS %1$s.fold DEFERRED;', home), ''), '')
    FROM (SELECT relnamespace::regnamespace FROM pg_class WHERE relname = 'wilsonsql_rows'
      AND pg_has_role(relowner, 'USAGE')) AS tallies (home));
{% endif %}

  -- This lock holds up no read or write, and autovacuum gives way to it after a second.
  PERFORM set_config('lock_timeout', patience, true);
  EXECUTE coalesce('LOCK ' || lockable || ' IN SHARE UPDATE EXCLUSIVE MODE', '');
  -- If a step does not get a lock in time, all are undone, so that queries can pass, and run again.
  LOOP
    BEGIN
      PERFORM set_config('lock_timeout', timeout, true);
{% if exclusive %}
      -- These would be needed in the end, by when their holders might be waiting for this.
      ALTER VIEW IF EXISTS {{ relation(view) }} SET (security_invoker);
      EXECUTE coalesce('LOCK ' || lockable || ' IN ACCESS EXCLUSIVE MODE', '');
{% endif %}

-- STEPS

      EXIT;
    EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
      IF clock_timestamp() > deadline THEN RAISE; END IF;
    END;
    PERFORM pg_sleep(0.5);
  END LOOP;
  PERFORM set_config('lock_timeout', own_lock_timeout, true),
    set_config('client_min_messages', own_client_min_messages, true);
END $migration$;
