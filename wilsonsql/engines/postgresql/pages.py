"""The queries of a ranking's view."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from wilsonsql.engines.postgresql import objects, readers
from wilsonsql.engines.postgresql.layout import PostgresLayout
from wilsonsql.errors import DatabaseError
from wilsonsql.lifecycle.pages import Cursor, FeedPage, Pages, ThreadPage
from wilsonsql.syntax.names import Name, spell

if TYPE_CHECKING:
    from wilsonsql.engines.postgresql.session import PostgresSession


@dataclass(frozen=True)
class PostgresPages(Pages):
    layout: PostgresLayout
    #: The view's own names for its columns.
    columns: Sequence[str] = ()
    #: Those of `Ranking.functions` that are there, by their suffixes.
    functions: Mapping[str, Name] = dataclasses.field(default_factory=dict)
    parameter: ClassVar[str] = "${}"

    @classmethod
    def of(cls, session: "PostgresSession", layout: PostgresLayout) -> "PostgresPages":
        view = layout.ranking.view_name
        [(oid, columns)] = session.query("view_columns", view.sql) or [(0, [])]
        if len(columns) < len(layout.columns):
            raise DatabaseError(f"The view {view} has been edited.", "See `wilsonsql status`.")
        if layout.has_own_scorer and (found := session.query("scorer", oid, objects.NAME)):
            scorer = objects.PostgresObject("function", Name(*found[0]))
            layout = dataclasses.replace(layout, kept={"function": scorer})
        if layout.ranking.tiebreak and (stamp := session.stamp_of(view)):
            layout = dataclasses.replace(layout, format=stamp.format)
        wanted = layout.ranking.functions
        functions = {
            row.suffix: Name(row.name, None if row.is_visible else row.schema)
            for row in (readers.installed(session, oid, wanted) if wanted else ())
        }
        return cls(layout, columns, functions)

    def actual(self, columns: Sequence[str]) -> list[str]:
        actual = dict(zip(self.layout.columns, self.columns, strict=False))
        return [actual[column] for column in columns]

    def first(self, conditions: Sequence[str], limit: int = 20) -> str:
        if (
            "top" in self.functions
            and self.sort == "score"
            and len(conditions) == len(self.parents)
        ):
            return self._call("top", limit, len(conditions))
        return super().first(conditions, limit)

    def _call(self, suffix: str, limit: int, parameters: int, *more: str) -> str:
        if suffix not in self.functions:
            name = self.layout.ranking.functions[suffix]
            raise DatabaseError(f"The function {name} is missing.", "See `wilsonsql status`.")
        arguments = [f"{limit:d}", *(f"${n}" for n in range(1, parameters + 1)), *more]
        return (
            f"SELECT * FROM {self.layout.relation(self.functions[suffix])}({', '.join(arguments)})"
        )

    def thread_queries(self) -> dict[str, str]:
        count, own = len(self.parents), readers.namer(self.layout, self.columns)
        more = f"{own('root')} => ${count + 1}", f"{own('after')} => ${count + 2}"
        return {
            "A thread": self._call("thread", 50, count),
            "More of it: the replies to one row, or to NULL, that come after another": self._call(
                "thread", 50, count, *more
            ),
        }

    def feed_queries(self) -> dict[str, str]:
        own = readers.namer(self.layout, self.columns)
        cap, keys = f"{own('per_parent')} => 2", self.layout.ranking.key_columns
        afters = [f"after_{n}" for n, _ in enumerate(keys, 1)] if keys[1:] else ["after"]
        cursor = (f"{own(name)} => ${n}" for n, name in enumerate(afters, 2))
        return {
            "A feed: pass an array of parents": self._call("feed", 20, 1, cap),
            "Its next page: pass the last row's key too": self._call("feed", 20, 1, cap, *cursor),
        }

    def fetch_thread(self, session: Any, page: ThreadPage) -> list[Any]:
        values = [*page.within, page.root, page.after]
        depth = "NULL" if page.max_depth is None else f"{page.max_depth:d}"
        query = self._call("thread", page.limit, len(values), depth)
        rows: list[Any] = session.page(
            query, [*map(_as_text, values)], "--within, --root or --after"
        )
        return rows

    def fetch_feed(self, session: Any, page: FeedPage) -> list[Any]:
        cap = "NULL" if page.per_parent is None else f"{page.per_parent:d}"
        cursor = (f"${n}" for n, _ in enumerate(page.key, 2))
        values = [[*map(_as_text, page.parents)], *map(_as_text, page.key)]
        rows: list[Any] = session.page(
            self._call("feed", page.limit, 1, cap, *cursor), values, "parents or after"
        )
        return rows

    def second(self, parent: Sequence[str]) -> str:
        return f"{self.first(parent, 40)} OFFSET 20"

    def after(self, parent: Sequence[str], cursor: Cursor) -> str:
        keys, values = (", ".join(side) for side in zip(*cursor, strict=True))
        return self.first([*parent, f"({keys}) < ({values})"])

    def raw(self) -> str | None:
        layout, ranking = self.layout, self.layout.ranking
        if ranking.tallied:
            return None
        parent = self.equalities([layout.quote(name) for name in ranking.within_columns])
        order = ", ".join(f"{layout.values[name]} DESC" for name in ranking.order)
        where = layout.where(*parent, layout.condition)
        return (
            f"SELECT * FROM {layout.relation(ranking.table_name)}{where}\nORDER BY {order} LIMIT 20"
        )

    def fetch(self, session: Any, limit: int, within: Sequence[object]) -> list[Any]:
        given = {
            p: value for p, value in zip(self.parents, within, strict=False) if value is not None
        }
        query = self.first(self.equalities(list(given)), limit)
        if nulls := [parent for parent in self.parents[: len(within)] if parent not in given]:
            conditions = [*self.equalities(list(given)), *(f"{p} IS NULL" for p in nulls)]
            query = self.select(self.layout.view, conditions, self.order, limit)
            query = query.replace("\nORDER BY ", f"\nORDER BY {', '.join(nulls)}, ")
        parents = ", ".join(map(spell, self.actual(self.layout.ranking.within_columns)))
        rows: list[Any] = session.page(
            query, [*given.values()], "--within", f"Give a value of {parents}."
        )
        return rows


def _as_text(value: object) -> object:
    """The server then reads it as the parameter's type, whatever that is."""
    return value if value is None or isinstance(value, bytes) else str(value)
