"""A connection to DuckDB: opening it, and reading its catalog."""

import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

import duckdb
from sqlglot import exp

from wilsonsql.declaration.tables import Category, Column, Table, Unique
from wilsonsql.engines.common.catalog import SchemaObject
from wilsonsql.engines.common.session import DbApiSession, Outage, database_file
from wilsonsql.engines.duckdb.layout import SQL, DuckDBView
from wilsonsql.errors import DatabaseError, UsageError
from wilsonsql.lifecycle.results import RunOptions
from wilsonsql.syntax import dialects, names
from wilsonsql.syntax.names import Name

_CATEGORIES: dict[Category, str] = {
    "number": r"U?(TINYINT|SMALLINT|INTEGER|BIGINT|HUGEINT)|FLOAT|DOUBLE|DECIMAL\(.*\)",
    "time": r"DATE|TIMESTAMP[\w ]*",
    "boolean": "BOOLEAN",
    "text": "VARCHAR",
}


@contextmanager
def connect(db: Any, *, writing: bool) -> Iterator["DuckDBSession"]:
    own = isinstance(db, str)
    try:
        with closing(_open(db, writing)) if own else nullcontext(db) as connection:
            yield DuckDBSession(connection, connection.interrupt if own else None)
    except (duckdb.Error, Outage) as error:
        message = str(error).splitlines()[0].rstrip(".")
        advice = "Close it there first." if "set lock" in message else "Nothing was changed."
        raise DatabaseError(f"DuckDB says: {message}.", advice) from error


def _open(url: str, writing: bool) -> Any:
    path = str(database_file(url))
    try:
        return duckdb.connect(
            path, read_only=not writing, config={"autoinstall_known_extensions": False}
        )
    except duckdb.ConnectionException:  # this process has the file open for writing
        return duckdb.connect(path)
    except duckdb.IOException as error:
        if "sqlite_scanner" in str(error):
            raise UsageError(
                f"{path} is a SQLite database.", "Start the URL with sqlite:///."
            ) from None
        raise


def _category(type_: str) -> Category:
    return next((c for c, types in _CATEGORIES.items() if re.fullmatch(types, type_)), "other")


class DuckDBSession(DbApiSession):
    errors = (duckdb.Error,)
    templates = SQL

    def is_outage(self, error: Exception) -> bool:
        return isinstance(error, (duckdb.OutOfMemoryException, duckdb.FatalException))

    def cursor(self) -> AbstractContextManager[Any]:
        return nullcontext(self.connection)  # its cursors are other connections

    @contextmanager
    def changing(self, options: RunOptions) -> Iterator[None]:
        # A BEGIN inside the caller's transaction would abort it.
        if self.rows("SELECT txid_current()") == self.rows("SELECT txid_current()"):
            yield
            return
        self.rows("BEGIN")
        try:
            yield
        except BaseException:
            with suppress(Outage, *self.errors):
                self.rows("ROLLBACK")
            raise
        self.rows("COMMIT")

    def schemas(self) -> list[str | None]:
        return [None, *(name for (name,) in self.query("other_schemas"))]

    def table(self, name: Name) -> Table | None:
        if name.name.endswith(names.PARQUET):
            name = Name(str(Path(name.name).absolute()))  # the view may be read from anywhere
            if not self.rows("SELECT 1 FROM glob(?)", name.name):
                return None
        elif name.name.lower() not in (n.name.lower() for n in self.table_names(name.schema)):
            return None
        described = self.rows(f"DESCRIBE SELECT * FROM {name.sql}")
        constraints = self.query("constraints", schema=name.schema, table=name.name)
        required = {c for kind, columns in constraints if kind == "NOT NULL" for c in columns}
        columns = [
            Column(c, type_, _category(type_), c not in required) for c, type_, *_ in described
        ]
        keys = [(kind, key) for kind, key in constraints if kind in ("PRIMARY KEY", "UNIQUE")]
        uniques = [Unique(kind, dict.fromkeys(key, "")) for kind, key in keys]
        return Table(name, columns, dict(keys).get("PRIMARY KEY", ()), uniques)

    def objects(self, schema: str | None) -> list[SchemaObject]:
        views = self.query("views", schema=schema)
        return [DuckDBView("view", Name(n, schema), sql, comment=note) for n, sql, note in views]

    def type_of(self, table: Table, node: exp.Expr, *, indexed: bool) -> Column:
        sql = dialects.render(node, "duckdb")
        [(name, type_, *_)] = self.rows(f"DESCRIBE SELECT {sql} FROM {table.name.sql}")
        return Column(name, type_, _category(type_))

    def is_same_view(self, actual: SchemaObject, wanted: SchemaObject) -> bool:
        texts = actual.sql, SQL.split(wanted.sql)[0]
        one, other = (re.split(r" AS\s+(?=WITH\s)", sql, maxsplit=1)[-1] for sql in texts)
        try:
            return self.query("is_same_query", one=one, other=other) == [(True,)]
        except self.errors:
            return False
