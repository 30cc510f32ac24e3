{# Parts of the blocks that replace or drop a view. #}

{# Stamps as left over whatever the view rests on now, but for the parts with some checksums. #}
{% macro parts(view, retired, keep=()) %}
-- Mark the ranking's {{ "old " if keep }}objects as left over. The next step drops them.
  FOR part IN
    WITH used AS (
      SELECT c.oid, c.relname, c.relnamespace FROM pg_rewrite AS r
        JOIN pg_depend ON objid = r.oid AND classid = 'pg_rewrite'::regclass
        JOIN pg_class AS c ON c.oid = refobjid AND refclassid = 'pg_class'::regclass
      WHERE ev_class = to_regclass({{ lookup(view) }}) AND c.oid <> ev_class)
    SELECT CASE WHEN objsubid > 0 THEN 'COLUMN' ELSE type END AS kind, identity
    FROM pg_description, pg_identify_object(classoid, objoid, objsubid)
    WHERE objoid >= 16384 AND starts_with(description, 'wilsonsql {'){% if keep %} AND description !~ '"checksum": "({{ keep | join("|") }})"'{% endif %}

      AND substring(description, '"ranking": ("(?:[^"\\]|\\.)*")') = substring(
        obj_description(to_regclass({{ lookup(view) }}), 'pg_class'), '"ranking": ("(?:[^"\\]|\\.)*")')
      AND objoid IN (
        SELECT oid FROM used
        UNION SELECT indexrelid FROM pg_index JOIN used ON oid = indrelid
        UNION SELECT relnamespace FROM used
        UNION SELECT p.oid FROM pg_proc AS p JOIN used ON pronamespace = relnamespace
        UNION SELECT t.oid FROM pg_class AS t JOIN used USING (relnamespace)
          WHERE t.relname || '_rows' = used.relname)
  LOOP
    EXECUTE format('COMMENT ON %s %s IS %L', replace(part.kind, 'partitioned ', ''), part.identity, {{ retired }});
  END LOOP;
{%- endmacro %}

{# The functions of ours that give a view's pages, with the view as `v`. #}
{% macro readers(view) %}
FROM pg_class AS v JOIN pg_proc AS p ON p.oid = ANY (ARRAY(SELECT objid FROM pg_depend WHERE (refclassid, refobjid) = ('pg_type'::regclass, v.reltype)))
    WHERE v.oid = to_regclass({{ lookup(view) }}) AND obj_description(p.oid, 'pg_proc') ^@ 'wilsonsql: '
{%- endmacro %}

{% macro drop_readers(view, condition="") %}
FOR part IN
    SELECT p.oid::regprocedure AS name {{ readers(view) }}{{ "\n      AND " ~ condition if condition }}
  LOOP
    EXECUTE format('DROP FUNCTION %s', part.name);
  END LOOP;
{%- endmacro %}
