-- Recounts the tally of a ranking, while writes go on.
CREATE OR REPLACE PROCEDURE wilsonsql.repair(ranking regclass) LANGUAGE plpgsql AS $$
DECLARE
  home pg_catalog.regnamespace := wilsonsql._tally_schema(ranking);
BEGIN
  IF home IS NULL THEN
    RAISE '% has no tally to repair.', ranking USING HINT = 'SELECT * FROM wilsonsql.status();';
  END IF;
  CALL wilsonsql._recount(home, '250ms', '60s');
END $$;
