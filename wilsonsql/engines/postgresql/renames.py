"""Brings a stored declaration up to date with tables and columns that were renamed since."""

from collections.abc import Iterator
from typing import Any

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from wilsonsql.declaration.ranking import Ranking
from wilsonsql.engines.postgresql.found import Found, Part, Relation, feed_view
from wilsonsql.engines.postgresql.layout import Layout
from wilsonsql.engines.postgresql.session import Session
from wilsonsql.engines.postgresql.tally.shape import Shape
from wilsonsql.options import Role
from wilsonsql.syntax import dialects, expressions, names


def follow(session: Session, found: Found, declared: Ranking) -> None:
    """Sets `found.ranking` and `found.renamed`."""
    ranking = declared
    if found.view and found.table:
        tally, column = found.part("tally"), found.part("column")
        tables = found.sources
        for role, table in tables.items():
            if set(expressions.columns_of(n for _, n in declared.expressions(role))) - set(
                table.columns
            ):
                for query, view in _witnesses(session, declared, role, found.view, tally):
                    renames = _renamed_columns(session, query, view, table)
                    ranking = ranking.with_columns_renamed(renames, role)
        moved = any(t.name.name != declared.tables[role].name for role, t in tables.items())
        found.renamed = moved or ranking != declared
        options: dict[str, Any] = {role: str(table.short) for role, table in tables.items()}
        options |= {"column": names.spell(column.name.name)} if column else {}
        ranking = ranking.updated(options | {"name": str(found.name)})
    found.ranking = ranking


def _witnesses(
    session: Session, ranking: Ranking, role: Role, view: Relation, tally: Part | None
) -> Iterator[tuple[str, Relation]]:
    """Views that read a table, each with the query that it was made from."""
    if not tally:
        yield Layout(ranking).select("t"), view
        return
    shape = Shape(Layout(ranking), tally.name)
    if feed := feed_view(session, tally.name, role):
        yield shape.feeds[role].select("t"), feed
    if role == "table" and ranking.extra_columns:
        yield shape.select("t"), view


def _renamed_columns(
    session: Session, query: str, view: Relation, table: Relation
) -> dict[str, str]:
    """A view follows a renamed column by itself, so its definition tells the new name."""

    def columns(sql: str) -> list[str]:
        tree = sqlglot.parse_one(sql, read=dialects.SOURCE)
        joins = list(tree.find_all(exp.Join, bfs=False))  # a tally's view joins the items last
        return expressions.columns_of([joins[-1].this if joins else tree])

    try:
        old, new = (
            columns(query),
            columns(session.value("SELECT pg_get_viewdef($1::oid)", view.oid)),
        )
        return {a: b for a, b in zip(old, new, strict=True) if a not in table.columns}
    except (SqlglotError, ValueError):
        return {}  # the view was edited too, which `status` reports
