{# What must hold before a ranking is built. #}
DO $do$
BEGIN
{% if stamp %}
  IF to_regclass({{ lookup(view) }}) IS NOT NULL AND obj_description(to_regclass({{ lookup(view) }}), 'pg_class')
    ^@ {{ literal(stamp) }} IS NOT TRUE
  THEN
    RAISE 'The name % is taken.', {{ lookup(view) }} USING HINT = 'If it is a ranking, add --replace.';
  END IF;
{% endif %}
{% if unpartitioned %}
  IF (SELECT relkind FROM pg_class WHERE oid = {{ lookup(unpartitioned) }}::regclass) = 'p' THEN
    RAISE 'The table is partitioned.' USING HINT = 'Write this script with --db.';
  END IF;
{% endif %}
{% if stored %}
  IF EXISTS (SELECT FROM pg_attribute WHERE attgenerated = 'v' AND (attrelid, attname) IN (
    {{ stored | commas }})) THEN
    RAISE 'A trigger cannot read a virtual generated column.' USING HINT = 'Give its expression.';
  END IF;
{% endif %}
{% for index in indexes %}
  IF to_regclass({{ lookup(index) }})
    IN (SELECT indexrelid FROM pg_index WHERE NOT indisvalid)
  THEN
    SET LOCAL lock_timeout = '1s';
    DROP INDEX {{ relation(index) }};  -- A build that failed left it.
  END IF;
{% endfor %}
END $do$;
