-- Mends the triggers of a tally, and recounts it.
CREATE OR REPLACE PROCEDURE wilsonsql.repair(ranking text, only_if_stale boolean = false,
  timeout text = '250ms', patience text = '60s') LANGUAGE plpgsql AS $$
DECLARE
  -- Until a ranking has its view, it goes by the name of its private schema.
  home pg_catalog.regnamespace := coalesce(to_regnamespace(substring(ranking, '^wilsonsql_\w+$')),
    (SELECT tally_schema FROM wilsonsql.status(coalesce(to_regclass(repair.ranking), 0))));
  deadline timestamp with time zone := clock_timestamp() + patience::interval;
  target pg_catalog.regclass;
  fix pg_catalog.text;
BEGIN
  IF home IS NULL THEN
    RAISE '% is no ranking with a tally.', ranking USING HINT = 'See wilsonsql.status().';
  END IF;
  LOOP  -- One table to a transaction, so that no lock is held while another is awaited.
    COMMIT;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    EXECUTE format('SELECT * FROM %s.next_fix()', home) INTO target, fix;
    PERFORM set_config('lock_timeout', patience, true);  -- No query waits behind the next lock.
    EXIT WHEN fix IS NULL;
    BEGIN
      EXECUTE format('LOCK ONLY %s IN SHARE UPDATE EXCLUSIVE MODE', target);
      PERFORM set_config('lock_timeout', timeout, true);
      EXECUTE fix;
    EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
      IF clock_timestamp() > deadline THEN RAISE; END IF;
      PERFORM pg_sleep(0.5);
    END;
  END LOOP;
  EXECUTE format('SELECT %1$s.recount() WHERE NOT $1 OR %1$s.why_stale() IS NOT NULL', home)
    USING only_if_stale;
END $$;
