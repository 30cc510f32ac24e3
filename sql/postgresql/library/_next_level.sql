-- The depth of a reply. A page's memory grows with the square of its depth, so that has a limit.
CREATE OR REPLACE FUNCTION wilsonsql._next_level(depth integer)
RETURNS integer LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
BEGIN
  IF depth >= 1000 THEN
    RAISE program_limit_exceeded USING MESSAGE = 'a page can be at most 1000 levels deep',
      HINT = 'Give a smaller n or a max_depth, and read the levels below with root.';
  END IF;
  RETURN depth + 1;
END $$;
