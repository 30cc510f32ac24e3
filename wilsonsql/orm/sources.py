"""The SQL of what a model is joined to: a ranking's view, or one page of it.

An ORM knows its database only when it compiles a query, so a source is described first and written
later. It has a hole for each of the user's values, and is the same whatever they are.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from wilsonsql.declaration.layout import Layout
from wilsonsql.declaration.ranking import Ranking
from wilsonsql.engines import registry
from wilsonsql.errors import UsageError
from wilsonsql.lifecycle.pages import Pages
from wilsonsql.syntax import dialects
from wilsonsql.syntax.names import Name

#: A value's number between NULs, which no name can hold.
Hole = str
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

    def call(self, layout: Layout, word: str, *arguments: object, **named: object) -> str:
        """One of the ranking's functions."""
        name = Name(self.ranking.functions[word], self.ranking.view_name.schema)
        given = (f"{key} => {value}" for key, value in named.items() if value is not None)
        return f"{layout.relation(name)}({', '.join([*map(str, arguments), *given])})"


class View(Source):
    def sql(self, layout: Layout) -> str:
        return layout.view


@dataclass(frozen=True)
class After(Source):
    """The rows that now follow the one with this key."""

    sort: str
    key: tuple[Hole, ...]

    def _of_row(self, layout: Layout, columns: str) -> str:
        keys = zip(self.ranking.key_columns, self.key, strict=True)
        test = " AND ".join(f"{layout.quote(name)} = {value}" for name, value in keys)
        return f"(SELECT {columns} FROM {layout.view} WHERE {test})"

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
    #: None stands for NULL.
    within: tuple[Hole | None, ...]

    def sql(self, layout: Layout) -> str:
        pages = Pages(layout)
        tests = [
            f"{name} = {value}" if value else f"{name} IS NULL"
            for name, value in zip(pages.parents, self.within, strict=False)
        ]
        return f"({pages.first(tests, self.n)})"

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
        raise UsageError("thread needs PostgreSQL.")

    def on_postgresql(self, layout: Layout) -> str:
        named = {"root": self.root, "after": self.after, "max_depth": self.max_depth}
        return self.call(layout, "thread", self.n, *self.within, **named) + " WITH ORDINALITY"


@dataclass(frozen=True)
class Feed(Source):
    n: int
    parents: tuple[Hole, ...]
    per_parent: int | None
    after: tuple[Hole, ...]

    def sql(self, layout: Layout) -> str:
        raise UsageError("feed needs PostgreSQL.")

    def on_postgresql(self, layout: Layout) -> str:
        parents = f"ARRAY[{', '.join(self.parents)}]" if self.parents else "'{}'"
        after = next(iter(self.after), None)
        return self.call(layout, "feed", self.n, parents, per_parent=self.per_parent, after=after)
