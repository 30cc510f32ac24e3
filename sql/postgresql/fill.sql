{# Arms a tally's triggers and counts its rows, inside a transaction. #}
DO $do$
DECLARE
  home regnamespace := {{ home }};
  command text;
BEGIN
  LOOP
    EXECUTE format('SELECT fix FROM %s.next_fix() AS due (target, fix)', home) INTO command;
    EXIT WHEN command IS NULL;
    EXECUTE command;
  END LOOP;
  EXECUTE format('SELECT %1$s.recount() WHERE %1$s.why_stale() IS NOT NULL', home);
END $do$;
