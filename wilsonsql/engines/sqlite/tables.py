"""Reading a table's columns and keys from SQLite's catalog."""

import re
from contextlib import suppress
from dataclasses import dataclass

import sqlglot
from sqlglot import TokenType

from wilsonsql.declaration.tables import Category, Column, Table, Unique
from wilsonsql.engines.common.session import DbApiSession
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


def read(session: DbApiSession, name: Name) -> SQLiteTable | None:
    if not (found := session.query("table", table=name.name)):
        return None
    [(table, unusual, has_rowid)] = found
    key = dict(session.query("primary_key", table=table))
    rowid = [column for column, is_rowid in key.items() if is_rowid]
    uniques = [_unique(session, *index) for index in session.query("unique_indexes", table=table)]
    # The names of a constraint's index depend on the table's history, so they set no order.
    uniques.sort(key=lambda unique: [*unique.columns])
    uniques += [Unique("the primary key", {column: "BINARY"}) for column in rowid]
    columns = []
    for column, type_, nullable, default in session.query("columns", table=table):
        category = _CATEGORIES.get(affinity(type_), "unknown")
        nullable, collation = nullable and column not in rowid, _collation(session, table, column)
        columns.append(Column(column, type_, category, bool(nullable), default, collation))
    return SQLiteTable(Name(table), columns, [*key], uniques, unusual, bool(has_rowid))


def _collation(session: DbApiSession, table: str, column: str) -> str:
    """No pragma gives it, but a union tells its rows apart by that of its first column."""
    source = f"SELECT {names.quote(column)} FROM {names.quote(table)} WHERE 0"
    with suppress(*session.errors):  # a collation of the application's own
        for name, twin in {"NOCASE": "A", "RTRIM": "a "}.items():
            if len(session.rows(f"{source} UNION SELECT 'a' UNION SELECT ?", twin)) == 1:
                return name
    return "BINARY"


def _unique(session: DbApiSession, index: str, sql: str) -> Unique:
    keys = session.query("index_keys", index=index)
    ends = [t.end for t in sqlglot.tokenize(sql, "sqlite") if t.token_type == TokenType.WHERE]
    columns = {name: collation for name, collation in keys if name is not None}
    where = sql[ends[0] + 1 :].strip() if ends else None
    return Unique(index, columns, all(name is not None for name, _ in keys), where)
