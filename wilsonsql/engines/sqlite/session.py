"""A connection to SQLite: opening it, and reading its catalog."""

import re
import sqlite3
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from typing import Any

import sqlglot
from sqlglot import TokenType, exp

from wilsonsql.engines import marks
from wilsonsql.engines.catalog import Category, Column, Part, Table, Unique
from wilsonsql.engines.session import Outage, Session, database_file
from wilsonsql.errors import DatabaseError
from wilsonsql.lifecycle.steps import Locks
from wilsonsql.syntax import dialects, names
from wilsonsql.syntax.names import Name

_AFFINITIES = {
    "INTEGER": "INT",
    "TEXT": "CHAR|CLOB|TEXT",
    "BLOB": "BLOB|^$",
    "REAL": "REAL|FLOA|DOUB",
}
_WRITE = "Nothing was changed. Use a copy, or a user who may write the file and its folder."
_ADVICE = {
    sqlite3.SQLITE_BUSY: "Another connection holds the database. Try again when it is done.",
    sqlite3.SQLITE_READONLY: _WRITE,
    sqlite3.SQLITE_CANTOPEN: _WRITE,
    sqlite3.SQLITE_FULL: "Nothing was changed. Make room, and run the command again.",
    sqlite3.SQLITE_NOTADB: "Check the path in the URL.",
}


@contextmanager
def connect(db: str | sqlite3.Connection, *, writing: bool) -> Iterator[Session]:
    try:
        if isinstance(db, str):
            uri = f"{database_file(db).as_uri()}?mode=rw"
            with closing(
                sqlite3.connect(uri, uri=True, isolation_level=None, check_same_thread=False)
            ) as connection:
                connection.execute(f"PRAGMA query_only = {not writing}")
                yield _Session(connection, own=True)
        else:
            yield _Session(db, own=False)
    except (sqlite3.Error, Outage) as error:
        advice = _ADVICE.get(_code(error), "Nothing was changed.")
        raise DatabaseError(f"SQLite says: {error}.", advice) from error


def _code(error: Exception) -> int:
    """The primary result code, which is the low byte of the extended one."""
    cause = error.__cause__ if isinstance(error, Outage) else error
    return getattr(cause, "sqlite_errorcode", sqlite3.SQLITE_ERROR) & 0xFF


def affinity(type_: str) -> str:
    found = (name for name, words in _AFFINITIES.items() if re.search(words, type_.upper()))
    return next(found, "NUMERIC")


class _Session(Session):
    errors = (sqlite3.Error,)

    def __init__(self, connection: sqlite3.Connection, *, own: bool) -> None:
        self.connection = connection
        self.cancel = connection.interrupt if own else None

    def is_outage(self, error: Exception) -> bool:
        return _code(error) != sqlite3.SQLITE_ERROR

    def cursor(self) -> AbstractContextManager[Any]:
        cursor = self.connection.cursor()
        cursor.row_factory = None
        return closing(cursor)

    @contextmanager
    def turn(self, locks: Locks) -> Iterator[None]:
        if self.connection.in_transaction:
            begin, end = "SAVEPOINT wilsonsql", "RELEASE wilsonsql"
            undo = ["ROLLBACK TO wilsonsql", end]
        else:
            begin, end, undo = "BEGIN IMMEDIATE", "COMMIT", ["ROLLBACK"]
        self._insist(begin, locks)
        try:
            yield
            self._insist(end, locks)
        except BaseException:
            with suppress(sqlite3.Error, Outage):  # some errors roll back by themselves
                for statement in undo:
                    self.rows(statement)
            raise

    def _insist(self, statement: str, locks: Locks) -> None:
        """Wait for a lock in short tries, as nothing interrupts SQLite's own wait."""
        [(timeout,)] = self.rows("PRAGMA busy_timeout")
        deadline = time.monotonic() + locks.patience
        self.rows("PRAGMA busy_timeout = 100")
        try:
            while True:
                try:
                    self.rows(statement)
                    return
                except Outage as error:
                    if _code(error) != sqlite3.SQLITE_BUSY:
                        raise
                    if time.monotonic() >= deadline:
                        raise DatabaseError(
                            f"Gave up after {locks.patience:g} s of waiting for another "
                            "connection to release the database.",
                            "Nothing was changed. Try again later, or raise --lock-patience.",
                        ) from error
        finally:
            self.rows(f"PRAGMA busy_timeout = {timeout}")

    def table_names(self, schema: str | None) -> list[str]:
        return [
            name for (name,) in self.rows("SELECT name FROM sqlite_master WHERE type <> 'trigger'")
        ]

    def table(self, name: Name) -> Table | None:
        found = self.rows(
            "SELECT name, type, rootpage FROM sqlite_master"
            " WHERE name = ? COLLATE NOCASE AND type IN ('table', 'view')",
            name.name,
        )
        if not found:
            return None
        [(actual, kind, page)] = found
        described = self.rows("SELECT * FROM pragma_table_xinfo(?)", actual)
        key = [row[1] for row in sorted(described, key=lambda row: row[5]) if row[5]]
        indexes = self.rows('SELECT name, origin FROM pragma_index_list(?) WHERE "unique"', actual)
        # The names of a constraint's index depend on the table's history, so they set no order.
        uniques = sorted((self._unique(index) for index, _ in indexes), key=lambda u: [*u.columns])
        is_rowid = bool(key) and all(origin != "pk" for _, origin in indexes)
        columns = {}
        for _, column, type_, required, default, place, _ in described:
            category: Category = "unknown"
            if affinity(type_) in ("TEXT", "INTEGER", "REAL"):
                category = "text" if affinity(type_) == "TEXT" else "number"
            nullable = not (required or (is_rowid and place))
            columns[column.lower()] = Column(
                column, type_, category, nullable, default, self._collation(actual, column)
            )
        if is_rowid:
            uniques.append(Unique("the primary key", {key[0]: "BINARY"}))
        unusual = "a view" if kind == "view" else None if page else "a virtual table"
        # A WITHOUT ROWID table is its own index.
        rowid = not self.rows("SELECT 1 FROM pragma_index_info(?)", actual)
        return Table(Name(actual), columns, key, uniques, unusual=unusual, rowid=rowid)

    def _collation(self, table: str, column: str) -> str:
        """No pragma gives it, but a union tells its rows apart by that of its first column."""
        source = f"SELECT {names.quote(column)} FROM {names.quote(table)} WHERE 0"
        with suppress(sqlite3.OperationalError):  # a collation of the application's own
            for name, twin in {"NOCASE": "A", "RTRIM": "a "}.items():
                if len(self.rows(f"{source} UNION SELECT 'a' UNION SELECT ?", twin)) == 1:
                    return name
        return "BINARY"

    def _unique(self, index: str) -> Unique:
        keys = self.rows("SELECT name, coll FROM pragma_index_xinfo(?) WHERE key", index)
        found = self.rows("SELECT sql FROM sqlite_master WHERE name = ?", index)
        sql = (found and found[0][0]) or ""
        ends = [t.end for t in sqlglot.tokenize(sql, "sqlite") if t.token_type == TokenType.WHERE]
        columns = {name: collation for name, collation in keys if name is not None}
        where = sql[ends[0] + 1 :].strip() if ends else None
        return Unique(index, columns, all(name is not None for name, _ in keys), where)

    def objects(self, schema: str | None) -> list[Part]:
        parts = []
        for kind, name, table, sql in self.rows(
            "SELECT type, name, tbl_name, sql FROM sqlite_master WHERE sql IS NOT NULL"
        ):
            parts.append(Part(kind, Name(name), Name(table), sql))
            if kind == "table":
                for match in re.finditer(
                    rf"`((?:[^`]|``)+)` REAL /\* {re.escape(marks.PREFIX)}", sql
                ):
                    column = Name(match[1].replace("``", "`"))
                    parts.append(Part("column", column, Name(table), sql[match.start() :]))
        return parts

    def category(self, table: Table, node: exp.Expr, *, indexed: bool) -> Category:
        # On a connection of its own, which has no function that another client would lack.
        with closing(sqlite3.connect(":memory:")) as bare:
            sql = dialects.render(node, "sqlite")
            bare.execute(f"CREATE TABLE t ({', '.join(map(names.quote, table.columns))})")
            bare.execute(
                f"CREATE INDEX i ON t (({sql}) + 0)" if indexed else f"SELECT {sql} FROM t"
            )
            if indexed:  # a reading of the clock is refused only when a row is written
                bare.execute(f"INSERT INTO t VALUES ({', '.join('1' * len(table.columns))})")
        return table.column(node.name).category if isinstance(node, exp.Column) else "unknown"

    def is_edited(self, actual: Part, wanted: Part) -> bool:
        if actual.kind == "column":
            return not actual.definition.startswith(wanted.definition)
        return actual.definition != wanted.definition

    def sorts(self, query: str) -> bool:
        return any("TEMP B-TREE" in row[-1] for row in self.rows(f"EXPLAIN QUERY PLAN {query}"))
