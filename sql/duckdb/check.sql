SELECT error(
  {{ text(name_taken) }}
)
FROM duckdb_views()
WHERE database_name = current_database()
  AND lower(schema_name) = lower({{ text(view.schema) if view.schema else "current_schema()" }})
  AND lower(view_name) = lower({{ text(view.name) }})
  AND NOT contains(COALESCE(comment, ''), {{ text(ours) }});
