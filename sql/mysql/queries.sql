-- What wilsonsql asks of the catalog of MySQL and MariaDB. None of this is installed.
-- Where the schema is NULL, the current database is meant.

-- name: table_names
SELECT table_name FROM information_schema.tables
WHERE table_schema = COALESCE(%(schema)s, DATABASE());

-- name: table
SELECT
  CASE
    WHEN engine IS NULL THEN 'a view'
    WHEN engine <> 'InnoDB' THEN CONCAT('a ', engine, ' table')
  END AS unusual,
  COALESCE(table_rows, 0)
FROM information_schema.tables
WHERE table_schema = COALESCE(%(schema)s, DATABASE()) AND table_name = %(table)s;

-- name: columns
SELECT column_name, column_type, data_type, is_nullable = 'YES', COALESCE(collation_name, '')
FROM information_schema.columns
WHERE table_schema = COALESCE(%(schema)s, DATABASE()) AND table_name = %(table)s
ORDER BY ordinal_position;

-- name: capacity
-- A column's kind of type and its collation, then measures that grow with what it can hold.
SELECT
  CASE
    WHEN data_type IN ('tinyint', 'smallint', 'mediumint', 'int', 'bigint', 'decimal') THEN 'number'
    WHEN character_maximum_length IS NOT NULL THEN 'text'
    WHEN data_type IN ('date', 'datetime', 'timestamp') THEN 'time'
  END AS kind,
  collation_name,
  COALESCE(character_maximum_length, 0),
  COALESCE(numeric_scale, datetime_precision, -1) AS decimals,
  numeric_precision IS NOT NULL AND NOT LOCATE('unsigned', column_type) AS is_signed,
  CASE data_type
    WHEN 'decimal' THEN POW(10, numeric_precision - numeric_scale)
    WHEN 'tinyint' THEN POW(2, 7)
    WHEN 'smallint' THEN POW(2, 15)
    WHEN 'mediumint' THEN POW(2, 23)
    WHEN 'int' THEN POW(2, 31)
    WHEN 'bigint' THEN POW(2, 63)
    ELSE 0
  END * IF(data_type <> 'decimal' AND LOCATE('unsigned', column_type), 2, 1) AS upper_bound
FROM information_schema.columns
WHERE table_schema = COALESCE(%(schema)s, DATABASE()) AND table_name = %(table)s
  AND column_name = %(column)s;

-- name: unique_keys
-- An expression has no name.
SELECT index_name, column_name FROM information_schema.statistics
WHERE table_schema = COALESCE(%(schema)s, DATABASE()) AND table_name = %(table)s AND NOT non_unique
ORDER BY seq_in_index;

-- name: cascades
-- The foreign keys through which the server deletes a table's rows, or changes them.
SELECT
  constraint_name,
  referenced_table_name,
  delete_rule = 'CASCADE' AS deletes,
  delete_rule = 'SET NULL' OR update_rule IN ('CASCADE', 'SET NULL') AS updates
FROM information_schema.referential_constraints
WHERE constraint_schema = COALESCE(%(schema)s, DATABASE()) AND table_name = %(table)s
  AND (delete_rule IN ('CASCADE', 'SET NULL') OR update_rule IN ('CASCADE', 'SET NULL'));

-- name: foreign_key
SELECT column_name, referenced_column_name FROM information_schema.key_column_usage
WHERE table_schema = COALESCE(%(schema)s, DATABASE()) AND table_name = %(table)s
  AND constraint_name = %(key)s AND referenced_column_name IS NOT NULL;

-- name: views
-- A user who may not see a definition is given an empty one.
SELECT table_name, COALESCE(view_definition, '') FROM information_schema.views
WHERE table_schema = COALESCE(%(schema)s, DATABASE());

-- name: view
SELECT table_name, COALESCE(view_definition, '') FROM information_schema.views
WHERE table_schema = COALESCE(%(schema)s, DATABASE()) AND table_name = %(view)s;

-- name: generated_columns
SELECT table_name, column_name, column_comment, generation_expression
FROM information_schema.columns
WHERE table_schema = COALESCE(%(schema)s, DATABASE()) AND generation_expression <> ''
ORDER BY table_name, ordinal_position;

-- name: index_columns
SELECT table_name, index_name, index_comment, COALESCE(column_name, '?')
FROM information_schema.statistics
WHERE table_schema = COALESCE(%(schema)s, DATABASE())
ORDER BY table_name, index_name, seq_in_index;

-- name: triggers
SELECT trigger_name, event_object_table, COALESCE(action_statement, ''), definer
FROM information_schema.triggers
WHERE trigger_schema = COALESCE(%(schema)s, DATABASE());

-- name: accounts
SELECT user, host FROM mysql.user;

-- name: is_root
SELECT CURRENT_USER() LIKE 'root@%';

-- name: root_to_name
-- The host of a root account, if this one may make it a trigger's definer.
SELECT host FROM mysql.user
WHERE user = 'root' AND trigger_priv = 'Y' AND (
  SELECT COUNT(DISTINCT privilege_type = 'SYSTEM_USER') FROM information_schema.user_privileges
  WHERE REPLACE(grantee, '''', '') = CURRENT_USER()
    AND privilege_type IN ('SET USER', 'SET_USER_ID', 'SET_ANY_DEFINER', 'SYSTEM_USER')
) = IF(LOCATE('MariaDB', VERSION()), 1, 2)
ORDER BY host <> 'localhost', host;

-- name: cluster
SHOW GLOBAL VARIABLES WHERE variable_name = 'wsrep_on' AND value = 'ON';

-- name: lock
-- One for each database.
SELECT GET_LOCK(CONCAT('wilsonsql ', LEFT(COALESCE(DATABASE(), ''), 50)), %(seconds)s);

-- name: unlock
DO RELEASE_LOCK(CONCAT('wilsonsql ', LEFT(COALESCE(DATABASE(), ''), 50)));
