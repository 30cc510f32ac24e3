"""Reading a table's columns and keys from the information_schema of MySQL and MariaDB."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast

from wilsonsql.declaration.layout import Layout
from wilsonsql.declaration.tables import Category, Column, Table, Unique
from wilsonsql.errors import UsageError
from wilsonsql.lifecycle.session import Session
from wilsonsql.options import Role
from wilsonsql.syntax.names import Name

NUMBERS = ("tinyint", "smallint", "mediumint", "int", "bigint", "decimal", "float", "double", "bit")
#: Follows the name of a catalog's column for the schema, which is then a parameter.
HERE = "= COALESCE(%s, DATABASE())"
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
    columns: Sequence[str]
    parent: str
    parent_columns: Sequence[str]
    #: Whether it deletes rows; and whether it changes its columns.
    deletes: bool
    updates: bool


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
    its = zip(cascade.columns, cascade.parent_columns, strict=True)
    same = {(a.lower(), b.lower()) for a, b in ours} == {(a.lower(), b.lower()) for a, b in its}
    return same and cascade.parent == layout.table_name().name


def names(session: Session, schema: str | None) -> list[str]:
    query = f"SELECT table_name FROM information_schema.tables WHERE table_schema {HERE}"
    if not schema and session.rows("SELECT DATABASE()") == [(None,)]:
        raise UsageError("No database is selected.", "Name the database in the URL.")
    return [name for (name,) in session.rows(query, schema)]


def describe(session: Session, name: Name) -> MySQLTable | None:
    alike = [n for n in names(session, name.schema) if n.lower() == name.name.lower()]
    if name.name not in alike and len(alike) != 1:
        return None
    name = name if name.name in alike else Name(alike[0], name.schema)

    def read(columns: str, view: str, rest: str = "") -> list[tuple[Any, ...]]:
        where = f"WHERE table_schema {HERE} AND table_name = %s"
        sql = f"SELECT {columns} FROM information_schema.{view} {where} {rest}"
        return session.rows(sql, name.schema, name.name)

    [(storage, rows)] = read("engine, table_rows", "tables")
    columns = [
        Column(column, type_, _CATEGORIES.get(kind, "other"), null == "YES", None, collation or "")
        for column, type_, kind, null, collation in read(
            "column_name, column_type, data_type, is_nullable, collation_name",
            "columns",
            "ORDER BY ordinal_position",
        )
    ]
    keys: dict[str, list[Any]] = {}
    rest = "AND NOT non_unique ORDER BY seq_in_index"
    for index, column in read("index_name, column_name", "statistics", rest):
        keys.setdefault(index, []).append(column)
    uniques = [Unique(i, {c: "" for c in key if c}, all(key)) for i, key in keys.items()]
    references: dict[str, list[Any]] = {}
    for constraint, *pair in read(
        "constraint_name, column_name, referenced_column_name", "key_column_usage"
    ):
        references.setdefault(constraint, []).append(pair)
    cascades = []
    for constraint, parent, on_delete, on_update in session.rows(
        "SELECT constraint_name, referenced_table_name, delete_rule, update_rule FROM"
        f" information_schema.referential_constraints WHERE constraint_schema {HERE}"
        " AND table_name = %s",
        name.schema,
        name.name,
    ):
        own, theirs = zip(*(pair for pair in references[constraint] if pair[1]), strict=True)
        deletes = on_delete == "CASCADE"
        updates = on_update == "CASCADE" or "SET NULL" in (on_delete, on_update)
        if deletes or updates:
            cascades.append(Cascade(constraint, own, parent, theirs, deletes, updates))
    unusual = {"InnoDB": None, None: "a view"}.get(storage, f"a {storage} table")
    primary = keys.get("PRIMARY", ())
    return MySQLTable(name, columns, primary, uniques, unusual, cascades, rows or 0)
