SELECT IF(
  COUNT(*) > 0,
  FAIL({{ text(name_taken) }}),
  FALSE
)
FROM information_schema.views
WHERE table_schema = {{ text(view.schema.lower()) if view.schema else "CURRENT_SCHEMA" }} AND table_name = {{ text(view.name.lower()) }}
  AND STRPOS(view_definition, {{ text(ours) }}) = 0;
