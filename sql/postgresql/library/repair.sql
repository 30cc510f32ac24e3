-- Mends the triggers of a tally, and recounts it.
CREATE OR REPLACE PROCEDURE wilsonsql.repair(ranking text, only_if_stale boolean = false,
  timeout text = '250ms', patience text = '60s') LANGUAGE plpgsql AS $$
DECLARE
  -- Until a ranking has its view, it goes by the name of its private schema.
  home pg_catalog.regnamespace := coalesce(to_regnamespace(substring(ranking, '^wilsonsql_\w+$')),
    (SELECT tally_schema FROM wilsonsql.status() AS s
     WHERE to_regclass(s.ranking) = to_regclass(repair.ranking)));
  deadline timestamp with time zone := clock_timestamp() + patience::interval;
  target pg_catalog.regclass;
  fix pg_catalog.text;
BEGIN
  IF home IS NULL THEN
    RAISE '% is no ranking with a tally.', ranking USING HINT = 'See wilsonsql.status().';
  END IF;
  EXECUTE format('SELECT %s.why_stale()', home) INTO fix;
  IF only_if_stale AND fix IS NULL THEN RETURN; END IF;
  LOOP  -- One table to a transaction, so that no lock is held while another is awaited.
    COMMIT;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    EXECUTE format('SELECT * FROM %s.next_fix()', home) INTO target, fix;
    EXIT WHEN fix IS NULL;
    BEGIN
      PERFORM set_config('lock_timeout', patience, true);  -- No query waits behind this lock.
      EXECUTE format('LOCK ONLY %s IN SHARE UPDATE EXCLUSIVE MODE', target);
      PERFORM set_config('lock_timeout', timeout, true);
      EXECUTE fix;
    EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
      IF clock_timestamp() > deadline THEN RAISE; END IF;
      PERFORM pg_sleep(0.5);
    END;
  END LOOP;
  EXECUTE format('SELECT %s.recount()', home);
END $$;
