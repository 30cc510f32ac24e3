-- What wilsonsql asks of the catalog. None of this is installed.
-- Where $schema is NULL, the current one is meant.

-- name: other_schemas
SELECT schema_name FROM duckdb_schemas()
WHERE database_name = current_database() AND schema_name <> current_schema();

-- name: table_names
SELECT table_name FROM information_schema.tables
WHERE table_catalog = current_database()
  AND lower(table_schema) = lower(COALESCE($schema, current_schema()));

-- name: constraints
SELECT constraint_type, constraint_column_names FROM duckdb_constraints()
WHERE database_name = current_database()
  AND lower(schema_name) = lower(COALESCE($schema, current_schema()))
  AND lower(table_name) = lower($table);

-- name: views
SELECT view_name, sql, COALESCE(comment, '') FROM duckdb_views()
WHERE database_name = current_database()
  AND lower(schema_name) = lower(COALESCE($schema, current_schema()))
  AND NOT internal;

-- name: is_same_query
-- The catalog has its own way of writing a query, so both are written that way.
SELECT json_deserialize_sql(json_serialize_sql($one::VARCHAR))
  = json_deserialize_sql(json_serialize_sql($other::VARCHAR));

-- name: macros
SELECT function_name, COALESCE(comment, '') FROM duckdb_functions()
WHERE database_name = current_database() AND schema_name = 'wilsonsql';

-- name: views_that_call
SELECT view_name FROM duckdb_views()
WHERE regexp_matches(sql, '(?i)\bwilsonsql"?\."?(' || array_to_string($macros, '|') || ')"?\(');
