{# A function's text counts in full. The server spells other definitions anew in each version, so
   of those only the numbers and operators count. IN is spelled = ANY if its operator is not on the
   search path. #}
SELECT jsonb_object_agg(name, left(encode(sha256(convert_to(concat(body, regexp_replace(bound,
  '''[^'']*''|"[^"]*"|[[:alpha:]_]\w*|=\)? ANY|[^-+*/<>=0-9]', '', 'g')), 'UTF8')), 'hex'), 8))
FROM (
  SELECT proname, concat(prosrc, prosecdef, proconfig IS NULL), pg_get_function_sqlbody(oid)
  FROM pg_proc WHERE pronamespace = {{ home }} UNION ALL
  SELECT relname, '', pg_get_viewdef(oid)
  FROM pg_class WHERE relnamespace = {{ home }}
) AS objects (name, body, bound)
