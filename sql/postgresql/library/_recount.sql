-- Mends the triggers of the tally in a schema, one table to a transaction, and counts its rows.
CREATE OR REPLACE PROCEDURE wilsonsql._recount(home regnamespace, timeout text, patience text)
LANGUAGE plpgsql AS $$
DECLARE
  target pg_catalog.regclass;
  fix pg_catalog.text;
  deadline timestamp with time zone := clock_timestamp() + patience::interval;
BEGIN
  LOOP
    COMMIT;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    EXECUTE format('SELECT * FROM %s.next_trigger_fix()', home) INTO target, fix;
    EXIT WHEN fix IS NULL;
    BEGIN
      -- The first lock holds up no read or write. For the others, queries wait only briefly.
      PERFORM set_config('lock_timeout', patience, true);
      EXECUTE coalesce('LOCK ONLY ' || target || ' IN SHARE UPDATE EXCLUSIVE MODE', '');
      PERFORM set_config('lock_timeout', timeout, true);
      EXECUTE fix;
    EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
      IF clock_timestamp() > deadline THEN RAISE; END IF;
      PERFORM pg_sleep(0.5);
    END;
  END LOOP;
  EXECUTE format('SELECT %s.recount()', home);
END $$;
