"""The queries of a ranking's view."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from wilsonsql.engines.postgresql import objects
from wilsonsql.engines.postgresql.layout import PostgresLayout
from wilsonsql.errors import DatabaseError
from wilsonsql.lifecycle.pages import Cursor, Pages
from wilsonsql.syntax.names import Name, spell

if TYPE_CHECKING:
    from wilsonsql.engines.postgresql.session import PostgresSession


@dataclass(frozen=True)
class PostgresPages(Pages):
    layout: PostgresLayout
    #: The view's own names for its columns.
    columns: Sequence[str] = ()
    #: The function that gives the first rows of a ranking that decays.
    top_function: Name | None = None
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
        if layout.ranking.half_life:
            for top in session.query("top_function", oid, objects.TOP_MARK, True):
                return cls(layout, columns, Name(top.name, None if top.is_visible else top.schema))
        return cls(layout, columns)

    def actual(self, columns: Sequence[str]) -> list[str]:
        actual = dict(zip(self.layout.columns, self.columns, strict=False))
        return [actual[column] for column in columns]

    def first(self, conditions: Sequence[str], limit: int = 20) -> str:
        if not (self.top_function and len(conditions) == len(self.parents)):
            return super().first(conditions, limit)
        arguments = [f"{limit:d}", *(f"${n}" for n in range(1, len(conditions) + 1))]
        return f"SELECT * FROM {self.layout.relation(self.top_function)}({', '.join(arguments)})"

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
        query = self.first(self.equalities(self.parents[: len(within)]), limit)
        parents = [spell(name) for name in self.actual(self.layout.ranking.within_columns)]
        rows: list[Any] = session.page(query, within, parents)
        return rows
