"""Reading a ranking: its best rows, and the queries that an application should send."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import psycopg
from psycopg.abc import Buffer
from psycopg.types import datetime as loaders

from wilsonsql.declaration.ranking import Ranking
from wilsonsql.engines.postgresql import catalog, marks
from wilsonsql.engines.postgresql.found import Found, Relation, Top, top_function
from wilsonsql.engines.postgresql.layout import Layout
from wilsonsql.engines.postgresql.session import Session
from wilsonsql.errors import DatabaseError, UsageError
from wilsonsql.lifecycle import refusals
from wilsonsql.lifecycle.results import Queries, Report, Rows
from wilsonsql.syntax.names import Name, spell

_KEYWORDS = "SELECT array_agg(word) FROM pg_get_keywords() WHERE catcode <> 'U'"


_SEE_STATUS = "`wilsonsql status` says how to mend it."

_VIEW = """
SELECT c.oid, relname AS name, nspname AS schema, description AS comment,
       ARRAY(SELECT attname::text FROM pg_attribute
             WHERE attrelid = c.oid AND attnum > 0 ORDER BY attnum) AS columns
FROM pg_class AS c, pg_namespace AS n, pg_description
WHERE c.oid = to_regclass($1) AND relkind = 'v' AND n.oid = relnamespace
  AND (objoid, classoid, objsubid) = (c.oid, 'pg_class'::regclass, 0)
"""


@dataclass(frozen=True)
class Pages:
    """The queries of a ranking's view. They need none of its other objects."""

    layout: Layout
    view: Relation
    top: Top | None

    def __post_init__(self) -> None:
        if len(self.view.columns) < len(self.layout.columns):
            raise DatabaseError(f"The view {self.view.short} has been edited.", _SEE_STATUS)

    @property
    def ranking(self) -> Ranking:
        return self.layout.ranking

    def actual(self, columns: Sequence[str]) -> list[str]:
        """The view's own names, which stay as they were when the table's columns are renamed."""
        actual = dict(zip(self.layout.columns, self.view.columns, strict=False))
        return [actual[column] for column in columns]

    def names(self, columns: Sequence[str]) -> list[str]:
        """The same, as SQL."""
        return [self.layout.quote(name) for name in self.actual(columns)]

    def page(self, conditions: Sequence[str], limit: int) -> str:
        source = self.layout.relation(self.view.short)
        return _select("*", source, conditions, self.names(self.ranking.order), limit)

    def first(self, limit: int, parents: int) -> str:
        """The query for the first rows, whose parameters are so many parents."""
        within = self.ranking.within_columns
        if not (self.top and parents == len(within)):
            return self.page(_equalities(self.names(within[:parents])), limit)
        function = self.layout.relation(
            Name(self.top.name.name) if self.top.visible else self.top.name
        )
        return (
            f"SELECT * FROM {function}({limit:d}{''.join(f', ${n + 1}' for n in range(parents))})"
        )


@dataclass(frozen=True)
class Reader(Pages):
    """A ranking that has its view, under the names that its table and columns have now."""

    table: Relation

    @classmethod
    def of(cls, session: Session, found: Found) -> "Reader":
        if not (found.view and found.table and found.ranking):
            raise refusals.no_view(found.name)
        layout = found.layout(frozenset(session.value(_KEYWORDS)))
        top = top_function(session, found.view) if found.ranking.half_life else None
        return cls(layout, found.view, top, found.table)

    def queries(self) -> Queries:
        layout, within = self.layout, self.ranking.within_columns
        if self.ranking.half_life:  # scores move between pages, so they make no cursor
            return Queries(
                self.first(20, len(within)), f"{self.first(40, len(within))} OFFSET 20", None
            )
        parent = _equalities(self.names(within))
        order = self.names(layout.ranking.order)
        cursor = ", ".join(f"${len(within) + n}" for n in range(1, len(order) + 1))
        raw_parent = _equalities([layout.quote(name) for name in within])
        condition = [f"({layout.condition})" if within else layout.condition]
        return Queries(
            self.page(parent, 20),
            self.page([*parent, f"({', '.join(order)}) < ({cursor})"], 20),
            None
            if self.ranking.tallied
            else _select(
                "*",
                layout.relation(self.table.short),
                raw_parent + [c for c in condition if c and layout.condition],
                [layout.columns[name] for name in layout.ranking.order],
                20,
            ),
        )


def _equalities(columns: Sequence[str]) -> list[str]:
    return [f"{column} = ${n}" for n, column in enumerate(columns, 1)]


def _select(
    outputs: str, source: str, conditions: Sequence[str], order: Sequence[str], limit: int
) -> str:
    where = f"\nWHERE {' AND '.join(conditions)}" if conditions else ""
    keys = ", ".join(f"{key} DESC" for key in order)
    return f"SELECT {outputs} FROM {source}{where}\nORDER BY {keys} LIMIT {limit:d}"


def _pages(session: Session, name: Name) -> Pages:
    """From the view alone, since an application may ask for this on every request."""
    for row in session.rows(_VIEW, name.sql):
        if row.comment.startswith(marks.PREFIX):
            view = Relation(row.oid, Name(row.name, row.schema), "v", not name.schema, row.columns)
            layout = _declared_layout(row.comment, name)
            top = top_function(session, view) if layout.ranking.half_life else None
            return Pages(layout, view, top)
    return Reader.of(session, catalog.require(session, name))  # which says what is wrong


@lru_cache(maxsize=256)
def _declared_layout(comment: str, view: Name) -> Layout:
    return Layout(marks.Mark.read(comment, f"view {view}").declaration(view))


def top(session: Session, view: Name, limit: int, within: Sequence[object], report: Report) -> Rows:
    reader = _pages(session, view)
    parents = [spell(name) for name in reader.actual(reader.ranking.within_columns)]
    refusals.check_parents(view, parents, within, report)
    # Below 1, a score is rounded and is no page cursor. psycopg reads only ISO times with a zone.
    session.execute("SET LOCAL extra_float_digits = 1; SET LOCAL DateStyle = ISO")
    try:
        cursor = session.execute(reader.first(limit, len(within)), *within, loaders=_LENIENT)
    except psycopg.DataError as error:
        if not within:
            raise
        raise UsageError(
            f"--within: {error.diag.message_primary}.", f"Give a value of {', '.join(parents)}."
        ) from error
    columns = [column.name for column in cursor.description or ()]
    rows = Rows(dict(zip(columns, row, strict=True)) for row in cursor)
    rows.columns = columns
    return rows


def _lenient(base: Any) -> Any:
    class Loader(base):  # type: ignore[misc]
        def load(self, data: Buffer) -> Any:
            try:
                return super().load(data)
            except psycopg.DataError:  # such as infinity, which Python's dates lack
                return bytes(data).decode()

    return Loader


_LENIENT = {
    "date": _lenient(loaders.DateLoader),
    "timestamp": _lenient(loaders.TimestampLoader),
    "timestamptz": _lenient(loaders.TimestamptzLoader),
}
