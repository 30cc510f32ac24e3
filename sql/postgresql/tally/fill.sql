{% import "postgresql/locks.sql" as locks %}
DO $do$
DECLARE
  {{ locks.settings() }}
  home regnamespace := {{ home }};
{% if only_if_stale %}
  reason text;
BEGIN
  EXECUTE format('SELECT %s.why_stale()', home) INTO reason;
  IF reason IS NOT NULL THEN
    CALL wilsonsql._recount(home, timeout, patience);
  END IF;
{% else %}
BEGIN
  CALL wilsonsql._recount(home, timeout, patience);
{% endif %}
END $do$;
