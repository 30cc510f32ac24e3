{# A function's text counts in full. The server spells other definitions anew in each version, so
   of those only the numbers and operators count. #}
SELECT jsonb_object_agg(name, left(encode(sha256(convert_to(concat(body, regexp_replace(bound,
  '''[^'']*''|"[^"]*"|[[:alpha:]_]\w*|[^-+*/<>=0-9]', '', 'g')), 'UTF8')), 'hex'), 8))
FROM (
  SELECT proname, concat(prosrc, prosecdef, proconfig IS NULL), pg_get_function_sqlbody(oid)
  FROM pg_proc WHERE pronamespace = {{ home }} UNION ALL
  SELECT relname, '', pg_get_viewdef(oid)
  FROM pg_class WHERE relnamespace = {{ home }}
) AS objects (name, body, bound)
