{% import "postgresql/locks.sql" as locks %}
{% import "postgresql/retire.sql" as retire with context %}
DO $do$
DECLARE
  {{ locks.settings() }}
{% if not index %}
  part record;
{% endif %}
BEGIN
{% if offline %}
  IF to_regclass({{ lookup(view) }}) IS NOT NULL
    AND obj_description(to_regclass({{ lookup(view) }}), 'pg_class') ^@ 'wilsonsql {' IS NOT TRUE
  THEN
    RAISE '% is not a ranking.', {{ lookup(view) }} USING HINT = 'wilsonsql drops only what it made.';
  END IF;
  {% if not index %}
  {{ retire.parts(view, retired) }}
  {% include "postgresql/require_column_unused.sql" %}
  {% endif %}
{% else %}
  {% for statement in comments %}
  {{ statement | indent }};
  {% endfor %}
  {% for name in readers %}
  DROP FUNCTION IF EXISTS {{ relation(name) }};
  {% endfor %}
{% endif %}
{% if not index %}
  {{ retire.drop_readers(view) }}
{% endif %}
  {{ locks.retrying("DROP VIEW IF EXISTS " ~ relation(view) ~ (";\nDROP INDEX IF EXISTS " ~ relation(index) if index else "")) }}
END $do$;
