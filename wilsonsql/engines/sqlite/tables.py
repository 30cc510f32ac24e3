"""Reading a table's columns and keys from SQLite's catalog."""

import re
from contextlib import suppress
from dataclasses import dataclass

import sqlglot
from sqlglot import TokenType

from wilsonsql.declaration.tables import Category, Column, Table, Unique
from wilsonsql.lifecycle.session import Session
from wilsonsql.syntax import names
from wilsonsql.syntax.names import Name

_AFFINITIES = {
    "INTEGER": "INT",
    "TEXT": "CHAR|CLOB|TEXT",
    "BLOB": "BLOB|^$",
    "REAL": "REAL|FLOA|DOUB",
}
_CATEGORIES: dict[str, Category] = {"TEXT": "text", "INTEGER": "number", "REAL": "number"}


@dataclass(frozen=True)
class SQLiteTable(Table):
    #: False for a WITHOUT ROWID table.
    rowid: bool = True


def affinity(type_: str) -> str:
    found = (name for name, words in _AFFINITIES.items() if re.search(words, type_.upper()))
    return next(found, "NUMERIC")


def read(session: Session, name: Name) -> SQLiteTable | None:
    found = session.rows(
        "SELECT name, type, rootpage FROM sqlite_master"
        " WHERE name = ? COLLATE NOCASE AND type IN ('table', 'view')",
        name.name,
    )
    if not found:
        return None
    [(actual, kind, page)] = found
    described = session.rows("SELECT * FROM pragma_table_xinfo(?)", actual)
    key = [row[1] for row in sorted(described, key=lambda row: row[5]) if row[5]]
    indexes = session.rows('SELECT name, origin FROM pragma_index_list(?) WHERE "unique"', actual)
    # The names of a constraint's index depend on the table's history, so they set no order.
    uniques = sorted((_unique(session, index) for index, _ in indexes), key=lambda u: [*u.columns])
    is_rowid = bool(key) and all(origin != "pk" for _, origin in indexes)
    if is_rowid:
        uniques.append(Unique("the primary key", {key[0]: "BINARY"}))
    columns = [
        Column(
            column,
            type_,
            _CATEGORIES.get(affinity(type_), "unknown"),
            not (required or (is_rowid and place)),
            default,
            _collation(session, actual, column),
        )
        for _, column, type_, required, default, place, _ in described
    ]
    unusual = "a view" if kind == "view" else None if page else "a virtual table"
    # A WITHOUT ROWID table is its own index.
    rowid = not session.rows("SELECT 1 FROM pragma_index_info(?)", actual)
    return SQLiteTable(Name(actual), columns, key, uniques, unusual, rowid)


def _collation(session: Session, table: str, column: str) -> str:
    """No pragma gives it, but a union tells its rows apart by that of its first column."""
    source = f"SELECT {names.quote(column)} FROM {names.quote(table)} WHERE 0"
    with suppress(*session.errors):  # a collation of the application's own
        for name, twin in {"NOCASE": "A", "RTRIM": "a "}.items():
            if len(session.rows(f"{source} UNION SELECT 'a' UNION SELECT ?", twin)) == 1:
                return name
    return "BINARY"


def _unique(session: Session, index: str) -> Unique:
    keys = session.rows("SELECT name, coll FROM pragma_index_xinfo(?) WHERE key", index)
    found = session.rows("SELECT sql FROM sqlite_master WHERE name = ?", index)
    sql = (found and found[0][0]) or ""
    ends = [t.end for t in sqlglot.tokenize(sql, "sqlite") if t.token_type == TokenType.WHERE]
    columns = {name: collation for name, collation in keys if name is not None}
    where = sql[ends[0] + 1 :].strip() if ends else None
    return Unique(index, columns, all(name is not None for name, _ in keys), where)
