{# DROP COLUMN would take the user's own indexes and constraints with it, and say nothing. #}
  FOR part IN
    SELECT pg_describe_object(classid, objid, 0) AS name FROM pg_description AS d
      JOIN pg_depend ON (refclassid, refobjid, refobjsubid) = (d.classoid, d.objoid, d.objsubid)
    WHERE d.objsubid > 0 AND description = {{ retired }} AND classid <> 'pg_attrdef'::regclass
      AND obj_description(objid, 'pg_class') IS DISTINCT FROM description
  LOOP
    RAISE 'The ranking''s column is still used by %.', part.name USING HINT = 'Drop that first.';
  END LOOP;

