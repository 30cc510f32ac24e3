{# Stamps a tally as left over, for the sweep to drop. #}
DO $do$
DECLARE
  home text := {{ home }};
BEGIN
  IF to_regnamespace(home) IS NOT NULL THEN
    EXECUTE format('COMMENT ON SCHEMA %I IS %L', home, {{ retired }});
  END IF;
END $do$;
