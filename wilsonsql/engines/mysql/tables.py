"""Reading a table's columns and keys from the information_schema of MySQL and MariaDB."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import cast

from wilsonsql.declaration.layout import Layout
from wilsonsql.declaration.tables import Category, Column, Table, Unique
from wilsonsql.engines.common.session import DbApiSession
from wilsonsql.options import Role
from wilsonsql.syntax.names import Name

NUMBERS = ("tinyint", "smallint", "mediumint", "int", "bigint", "decimal", "float", "double", "bit")
_CATEGORIES: dict[str, Category] = {
    **dict.fromkeys(NUMBERS, "number"),
    **dict.fromkeys(("char", "varchar", "tinytext", "text", "mediumtext", "longtext"), "text"),
    **dict.fromkeys(("date", "datetime"), "time"),
    "timestamp": "instant",
}


@dataclass(frozen=True)
class Cascade:
    """A foreign key through which the engine changes rows by itself."""

    name: str
    parent: str
    #: Whether it deletes rows; and whether it changes its columns.
    deletes: bool
    updates: bool
    #: For each of its columns, the parent's. All are in lower case.
    columns: Mapping[str, str]


@dataclass(frozen=True)
class MySQLTable(Table):
    cascades: Sequence[Cascade] = ()
    #: An estimate.
    rows: int = 0


def cascades_of(layout: Layout, role: Role) -> Sequence[Cascade]:
    """None, if no database was consulted."""
    return cast(MySQLTable, layout.tables[role]).cascades if layout.tables else ()


def follows_item(layout: Layout, cascade: Cascade) -> bool:
    """Whether it is the votes' own reference to their item, which the item's triggers can see."""
    assert layout.ranking.vote_rows
    ours = zip(layout.ranking.vote_rows.item, layout.ranking.key_columns, strict=True)
    same = {a.lower(): b.lower() for a, b in ours} == cascade.columns
    return same and cascade.parent == layout.table_name().name


def describe(session: DbApiSession, name: Name) -> MySQLTable | None:
    alike = [n for n in session.table_names(name.schema) if n.name.lower() == name.name.lower()]
    if name not in alike and len(alike) != 1:
        return None
    name = name if name in alike else alike[0]
    query = partial(session.query, schema=name.schema, table=name.name)
    [(unusual, rows)] = query("table")
    columns = [
        Column(column, type_, _CATEGORIES.get(kind, "other"), bool(nullable), None, collation)
        for column, type_, kind, nullable, collation in query("columns")
    ]
    keys: dict[str, list[str]] = {}
    for index, column in query("unique_keys"):
        keys.setdefault(index, []).append(column)
    uniques = [Unique(i, {c: "" for c in key if c}, all(key)) for i, key in keys.items()]
    cascades = []
    for key, parent, deletes, updates in query("cascades"):
        pairs = {own.lower(): its.lower() for own, its in query("foreign_key", key=key)}
        cascades.append(Cascade(key, parent, deletes, updates, pairs))
    return MySQLTable(name, columns, keys.get("PRIMARY", ()), uniques, unusual, cascades, int(rows))
