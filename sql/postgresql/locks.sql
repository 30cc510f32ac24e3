{# Taking a lock that others may hold. The command line rewrites the two settings. #}
{% macro settings() %}
timeout text := '250ms';
  patience text := '60s';
{%- endmacro %}

{% macro clear_of_autovacuum(statement) %}
-- This lock holds up no read or write, and autovacuum gives way to it after a second.
  PERFORM set_config('lock_timeout', patience, true);
  {{ statement }};
{%- endmacro %}

{% macro retrying(statement) %}
-- Wait only briefly each time, so that no query queues behind this for long.
  PERFORM set_config('lock_timeout', timeout, true);
  LOOP
    BEGIN
      {{ statement | indent(6) }};
      EXIT;
    EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
      IF clock_timestamp() > now() + patience::interval THEN RAISE; END IF;
    END;
    PERFORM pg_sleep(0.5);
  END LOOP;
{%- endmacro %}
