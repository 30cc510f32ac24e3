"""The table that holds each item's votes, for engines that keep one by row triggers.

It has a row for each item, and for each key that has votes but no item. Beside the counts it
holds copies of whatever else the order needs of the item, so that one index serves the order.
The templates read these properties. A `row` is OLD or NEW, or None for the table itself.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

from sqlglot import exp

from wilsonsql.declaration.layout import truth
from wilsonsql.engines.common import catalog, queries
from wilsonsql.engines.common.layout import PortableLayout
from wilsonsql.engines.common.naming import Namespace
from wilsonsql.scores.recipe import Stage, in_doubles
from wilsonsql.syntax import expressions
from wilsonsql.syntax.expressions import column, fill

# A weight's whole part is summed apart from its fraction, so that a huge weight which comes and
# goes rounds no small one away. Counting the votes tells an exact 0 from what rounding leaves.
_WEIGHT_PARTS = {"votes": "SIGN(w)", "whole": "FLOOR(w)", "fraction": "w - FLOOR(w)"}
_WEIGHT = (
    "CASE WHEN votes > 0 AND whole + fraction >= 1e-100"
    " THEN LEAST(whole + fraction, 1e100) ELSE 0 END"
)


@dataclass(frozen=True)
class Tally:
    #: The engine's words for a join that reads its left table first.
    join: ClassVar[str]
    layout: PortableLayout

    def own(self, name: str) -> str:
        """One of our own columns, under a name that none of the user's has."""
        ranking = self.layout.ranking
        assert ranking.vote_rows
        return Namespace([*ranking.identity_columns, *ranking.vote_rows.item]).claim(name)

    @property
    def table(self) -> str:
        return self.layout.relation(self.layout.name("tally"))

    @property
    def items(self) -> str:
        return self.layout.table()

    @property
    def votes(self) -> str:
        return self.layout.table("votes")

    @property
    def key(self) -> list[str]:
        """The item's key. The tally's columns for it have the same names."""
        return [self.layout.quote(name) for name in self.layout.ranking.key_columns]

    @property
    def item(self) -> dict[str, str]:
        """For each column of the key, the column of the votes that holds it."""
        return dict(zip(self.key, self.layout.item, strict=True))

    @property
    def is_ranked(self) -> str:
        """Whether there is an item with the key, and --where keeps it."""
        return self.own("is_ranked")

    @cached_property
    def _shares(self) -> Stage:
        layout = self.layout
        parts: dict[str, exp.Expr | None] = {"votes": None}
        if (weight := layout.weight) is not None:
            parts = {part: fill(sql, w=weight) for part, sql in _WEIGHT_PARTS.items()}
        return {
            self.own(f"{count}_{part}"): share
            for part, value in parts.items()
            for count, share in layout.shares(value).items()
        }

    @property
    def counters(self) -> list[str]:
        """The columns that votes add to."""
        return list(self._shares)

    @property
    def vote_counts(self) -> list[str]:
        """Those of them that count votes, and do not sum weights."""
        return [self.own(f"{count}_votes") for count in self.layout.shares()]

    def of_vote(self, row: str | None, node: exp.Expr) -> str:
        return self.layout.sql(queries.qualified(row, node))

    def shares(self, row: str | None = None) -> dict[str, str]:
        """What a vote adds to each counter."""
        return {name: self.of_vote(row, share) for name, share in self._shares.items()}

    def counted(self, row: str | None = None) -> str:
        return self.of_vote(row, self.layout.counted)

    @property
    def totals(self) -> str:
        return self.layout.totals(self._shares)

    @cached_property
    def copied(self) -> Stage:
        """Each column, other than the key, that is copied from the item's row; and its value."""
        layout, ranking = self.layout, self.layout.ranking
        ranked = exp.true() if layout.condition is None else truth(layout.condition)
        parents = ranking.identity_columns[len(ranking.key_columns) :]
        return (
            {self.is_ranked: ranked}
            | {layout.quote(name): column(name) for name in parents}
            | {self._column(s): node for s, node in (layout.own_order | layout.arguments).items()}
        )

    def copies(self, row: str | None = None) -> dict[str, str]:
        return {n: self.layout.sql(queries.qualified(row, node)) for n, node in self.copied.items()}

    def _column(self, symbol: str) -> str:
        """The column that holds one of the recipe's symbols."""
        inputs = dict(zip(self.layout.recipe.inputs, self.layout.shares(), strict=True))
        return self.own((inputs | {"at": "seconds"}).get(symbol, symbol))

    @cached_property
    def computed(self) -> dict[str, str]:
        """The generated columns, each over the earlier ones."""
        layout = self.layout
        # A count is negative only for a moment in a recount, or if the tally has missed writes.
        form = in_doubles(fill("GREATEST(votes, 0)" if layout.weight is None else _WEIGHT))
        values = {
            count: expressions.substitute(
                form, {p: exp.column(f"{count}_{p}") for p in _WEIGHT_PARTS}
            )
            for count in layout.shares()
        }
        recipe = replace(layout.recipe, staged=True)
        for stage in [*layout.stages(staged=True), recipe.shown()]:
            values |= {s: n for s, n in stage.items() if s not in values | layout.own_order}
        return {
            self._column(symbol): layout.sql(
                queries.over(node, lambda s: exp.column(self._column(s)))
            )
            for symbol, node in values.items()
        }

    @property
    def indexes(self) -> dict[str, list[str]]:
        """The columns of each, by its job."""
        ranking, quote = self.layout.ranking, self.layout.quote
        names = {name: self.own(name) for name in ranking.own_columns}
        return {
            job: [self.is_ranked, *(names.get(name) or quote(name) for name in columns)]
            for job, columns in catalog.indexes(ranking).items()
        }

    @property
    def item_columns(self) -> list[str]:
        """The item's columns that the tally rests on."""
        key = map(column, self.layout.ranking.key_columns)
        return expressions.columns_of([*key, *self.copied.values()])

    @property
    def vote_columns(self) -> list[str]:
        return expressions.columns_of([self.layout.counted, *self._shares.values()])

    def query(self) -> str:
        """The view's. Its join also hides an item that went without firing a trigger."""
        layout, ranking = self.layout, self.layout.ranking
        names = {name: self.own(name) for name in layout.columns}
        names |= {name: name for name in ranking.identity_columns}
        values = {name: queries.qualified("t", column(inner)) for name, inner in names.items()}
        values |= {name: queries.qualified("i", n) for name, n in ranking.extra_columns.items()}
        on = " AND ".join(f"i.{key} = t.{key}" for key in self.key)
        source = f"{self.table} AS t\n{self.join} {self.items} AS i ON {on}"
        return layout.select(values, source, f"t.{layout.quote(self.is_ranked)} = 1")
