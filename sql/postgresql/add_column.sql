{% import "postgresql/locks.sql" as locks %}
{# The generated column. One that it replaces is renamed, and stays until the view is replaced. #}
DO $do$
DECLARE
  {{ locks.settings() }}
  present name := (
    SELECT attname FROM pg_attribute WHERE attrelid = {{ lookup(table) }}::regclass
      AND strpos(col_description(attrelid, attnum), '"checksum": "{{ checksum }}"') > 0);
BEGIN
  IF present IS DISTINCT FROM {{ literal(column) }} THEN
    {{ locks.clear_of_autovacuum("LOCK " ~ relation(table) ~ " IN SHARE UPDATE EXCLUSIVE MODE") | indent }}
    {{ locks.retrying("LOCK " ~ relation(table) ~ " IN ACCESS EXCLUSIVE MODE") | indent }}
  END IF;
{% if make_room %}
  IF present IS DISTINCT FROM {{ literal(column) }} AND EXISTS (
    SELECT FROM pg_attribute WHERE attrelid = {{ lookup(table) }}::regclass AND attname = {{ literal(column) }}
{% if offline %}
      AND starts_with(col_description(attrelid, attnum), 'wilsonsql {')
{% endif %}
  ) THEN
    ALTER TABLE {{ relation(table) }} RENAME {{ quote(column) }} TO {{ quote(make_room) }};
  END IF;
{% endif %}
  IF present IS NULL THEN
    ALTER TABLE {{ relation(table) }} ADD COLUMN {{ quote(column) }} double precision
      GENERATED ALWAYS AS ({{ score }}) STORED;
  ELSIF present <> {{ literal(column) }} THEN
    EXECUTE format('ALTER TABLE %s RENAME %I TO %I', {{ lookup(table) }}, present, {{ literal(column) }});
  END IF;
  COMMENT ON COLUMN {{ relation(table) }}.{{ quote(column) }} IS
    {{ stamp | indent(4) }};
END $do$;
