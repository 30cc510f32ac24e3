-- What wilsonsql asks of the catalog. None of this is installed.

-- name: table_names
-- An index takes a name from the tables too.
SELECT name FROM sqlite_master WHERE type <> 'trigger';

-- name: objects
SELECT type, name, sql, CASE WHEN type IN ('index', 'trigger') THEN tbl_name END
FROM sqlite_master
WHERE sql IS NOT NULL;

-- name: table
SELECT
  name,
  CASE
    WHEN type = 'view' THEN 'a view'
    WHEN COALESCE(rootpage, 0) = 0 THEN 'a virtual table'
  END AS unusual,
  -- A WITHOUT ROWID table is its own index.
  NOT EXISTS (SELECT 1 FROM pragma_index_info(m.name)) AS has_rowid
FROM sqlite_master AS m
WHERE name = :table COLLATE NOCASE AND type IN ('table', 'view');

-- name: primary_key
-- One that has no index is another name for the rowid.
SELECT name, NOT EXISTS (SELECT 1 FROM pragma_index_list(:table) WHERE origin = 'pk') AS is_rowid
FROM pragma_table_xinfo(:table)
WHERE pk
ORDER BY pk;

-- name: columns
SELECT name, type, NOT "notnull", dflt_value FROM pragma_table_xinfo(:table);

-- name: unique_indexes
SELECT l.name, COALESCE(m.sql, '')
FROM pragma_index_list(:table) AS l
LEFT JOIN sqlite_master AS m ON m.type = 'index' AND m.name = l.name
WHERE l."unique"
ORDER BY l.seq;

-- name: index_keys
-- An expression has no name.
SELECT name, coll FROM pragma_index_xinfo(:index) WHERE key;

-- name: math_functions
SELECT SQRT(1), LN(1), EXP(1), POWER(1, 1), FLOOR(1), SIGN(1);
