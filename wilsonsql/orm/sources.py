"""The SQL of what a model is joined to: a ranking's view, or one page of it.

An ORM knows its database only when it compiles a query, so a source is described first and written
later. It has a hole for each of the user's values, and is the same whatever they are.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from wilsonsql.declaration.layout import Layout
from wilsonsql.declaration.ranking import Ranking
from wilsonsql.engines import registry
from wilsonsql.lifecycle.pages import Pages
from wilsonsql.syntax import dialects
from wilsonsql.syntax.names import Name

#: A value's number between NULs, which no name can hold.
Hole = str
#: One for each `within` column, or none at all. None stands for NULL.
Parents = tuple[Hole | None, ...]
#: The column that gives a thread's reading order.
POSITION = "ordinality"


def hole(number: int) -> Hole:
    return f"\0{number}\0"


@lru_cache(maxsize=1024)
def written(source: "Source", dialect: str) -> tuple[list[str], list[int]]:
    """Its SQL in pieces, and the number of the value that goes in each gap."""
    layout = Layout(source.ranking, registry.engine(dialect).dialect)
    write = source.on_postgresql if dialect == dialects.POSTGRESQL else source.sql
    pieces = write(layout).split("\0")
    return pieces[::2], [*map(int, pieces[1::2])]


@dataclass(frozen=True)
class Source(ABC):
    ranking: Ranking

    @abstractmethod
    def sql(self, layout: Layout) -> str:
        """What can follow JOIN, and be given an alias."""

    def on_postgresql(self, layout: Layout) -> str:
        return self.sql(layout)

    def call(self, layout: Layout, word: str, *arguments: object) -> str:
        """One of the ranking's functions. Its parameters' names depend on the view's columns."""
        name = Name(self.ranking.functions[word], self.ranking.view_name.schema)
        given = ("NULL" if each is None else str(each) for each in arguments)
        return f"{layout.relation(name)}({', '.join(given)})"


class View(Source):
    def sql(self, layout: Layout) -> str:
        return layout.view


@dataclass(frozen=True)
class After(Source):
    """The rows that now follow the one with this key."""

    sort: str
    key: tuple[Hole, ...]
    within: Parents

    def _of_row(self, layout: Layout, columns: str) -> str:
        tests = _equal(layout, self.ranking.key_columns, self.key)
        tests += _equal(layout, self.ranking.within_columns, self.within)
        return f"(SELECT {columns} FROM {layout.view} WHERE {' AND '.join(tests)})"

    def sql(self, layout: Layout) -> str:
        pages = _Unordered(layout, sort=self.sort)
        return pages.after([], [(name, self._of_row(layout, name)) for name in pages.order])

    def on_postgresql(self, layout: Layout) -> str:
        pages = _Unordered(layout, sort=self.sort)
        order = ", ".join(pages.order)
        return pages.first([f"({order}) < {self._of_row(layout, order)}"])


class _Unordered(Pages):
    """The ORM orders and limits the rows, after its own filters."""

    def first(self, conditions: Sequence[str], limit: int = 0) -> str:
        return f"(SELECT * FROM {self.layout.view}{self.layout.where(*conditions)})"


@dataclass(frozen=True)
class Top(Source):
    n: int
    within: Parents

    def sql(self, layout: Layout) -> str:
        tests = _equal(layout, self.ranking.within_columns, self.within)
        return f"({Pages(layout).first(tests, self.n)})"

    def on_postgresql(self, layout: Layout) -> str:
        is_whole = len(self.within) == len(self.ranking.within_columns) and all(self.within)
        if "top" in self.ranking.functions and is_whole:
            return self.call(layout, "top", self.n, *self.within)
        return self.sql(layout)


@dataclass(frozen=True)
class Thread(Source):
    n: int
    within: tuple[Hole, ...]
    root: Hole | None
    after: Hole | None
    max_depth: int | None

    def sql(self, layout: Layout) -> str:
        depth = None if self.max_depth is None else str(self.max_depth)
        arguments = str(self.n), self.within, self.root, self.after, depth, POSITION
        return f"(\n{_queries(layout).thread_query(*arguments)}\n)"

    def on_postgresql(self, layout: Layout) -> str:
        arguments = self.n, *self.within, self.root, self.after, self.max_depth
        return f"{self.call(layout, 'thread', *arguments)} WITH ORDINALITY"


@dataclass(frozen=True)
class Feed(Source):
    n: int
    parents: tuple[Hole, ...]
    per_parent: int | None
    after: tuple[Hole, ...]

    def sql(self, layout: Layout) -> str:
        cap = None if self.per_parent is None else str(self.per_parent)
        return f"(\n{_queries(layout).feed_query(str(self.n), self.parents, cap, self.after)}\n)"

    def on_postgresql(self, layout: Layout) -> str:
        # A driver may send an enum as text, or a smallint as an integer. This converts to any type.
        [name] = self.ranking.within_columns
        row = f"CAST(NULL AS {layout.view}), json_build_object({layout.literal(name)}, parent)"
        typed = f"(json_populate_record({row})).{layout.quote(name)}"
        given = f"unnest(ARRAY[{', '.join(self.parents)}]) AS given (parent)"
        parents = f"ARRAY(SELECT {typed} FROM {given})" if self.parents else "'{}'"
        return self.call(layout, "feed", self.n, parents, self.per_parent, *self.after)


def _queries(layout: Layout) -> Any:
    """Those of an engine on which a ranking has no functions."""
    engine: Any = registry.engine(layout.dialect.name)
    return engine.pages_class(engine.layout(layout.ranking))


def _equal(layout: Layout, names: Sequence[str], values: Parents) -> list[str]:
    pairs = zip(map(layout.quote, names), values, strict=False)
    return [f"{name} = {value}" if value else f"{name} IS NULL" for name, value in pairs]
