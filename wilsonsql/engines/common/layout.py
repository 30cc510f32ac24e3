"""A ranking whose score is written out in full: its values, its objects and its stamp."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

from sqlglot import exp

from wilsonsql.declaration.layout import Layout
from wilsonsql.declaration.ranking import Ranking
from wilsonsql.declaration.stamp import Stamp, digest
from wilsonsql.engines.common import fingerprints, naming, queries, stamps
from wilsonsql.engines.common.catalog import SchemaObject, indexes, is_indexable
from wilsonsql.engines.common.plain_view import PlainView
from wilsonsql.engines.common.templates import Templates
from wilsonsql.scores.beta.expression import DEFAULTS, closed_form
from wilsonsql.scores.counts import Count, Kind
from wilsonsql.scores.recipe import Recipe, Stage, in_doubles
from wilsonsql.scores.sources import Source
from wilsonsql.syntax import expressions
from wilsonsql.syntax.expressions import column, fill
from wilsonsql.syntax.names import Name


class _Unfitted(Recipe):
    """The digits of a fitted formula differ between machines. Those that are committed do not."""

    def stages(self, free: Sequence[str] = ()) -> list[Stage]:
        stand_in = exp.Literal.string(digest(closed_form(*DEFAULTS)))
        return [*super().stages(free)[:-1], {"score": stand_in}]


@dataclass(frozen=True)
class PortableLayout(Layout):
    templates: ClassVar[Templates]
    object_class: ClassVar[type[SchemaObject]] = SchemaObject
    #: Whether the engine can read an order from an index.
    has_indexes: ClassVar[bool] = False
    #: True for the copy that is only hashed. It has no fitted digits, and no tag in its names.
    draft: bool = False

    def render(self, template: str, **values: Any) -> str:
        """The template may read the layout."""
        return self.templates.render(template, layout=self, **values)

    def statements(self, template: str, **values: Any) -> tuple[str, ...]:
        return self.templates.split(self.render(template, **values))

    def relation(self, name: Name) -> str:
        return self.templates.quoted(name)

    @property
    def prefix(self) -> str:
        return naming.prefix(self.ranking.view_name.name)

    def name(self, job: str) -> Name:
        """The name of another of the ranking's objects."""
        return Name(f"{self.prefix}_{job}", self.ranking.view_name.schema)

    @property
    def is_indexed(self) -> bool:
        return self.has_indexes and is_indexable(self.ranking)

    @property
    def has_tally(self) -> bool:
        return self.is_indexed and bool(self.ranking.votes)

    @property
    def filter(self) -> str | None:
        return None if self.condition is None else self.sql(self.condition)

    @property
    def indexes_counters(self) -> bool:
        """Whether the ranked table itself has the indexes."""
        return self.is_indexed and not self.has_tally

    @property
    def orders(self) -> str:
        """For a summary: what an index serves."""
        return "each of its orders" if len(indexes(self.ranking)) > 1 else "its order"

    def _recipe(self, ranking: Ranking) -> Recipe:
        unfitted = self.draft and ranking.method.name == "bayes"
        return (_Unfitted if unfitted else Recipe)(ranking, self.dialect)

    @cached_property
    def recipe(self) -> Recipe:
        return self._recipe(self.ranking)

    @cached_property
    def recipes(self) -> dict[str, Recipe]:
        """For each of the ranking's `sorts`. All read the symbols of `recipe`."""
        others = list(self.ranking.sorts.items())[1:]
        return {"score": self.recipe} | {sort: self._recipe(each) for sort, each in others}

    def stages(self, *, staged: bool) -> list[Stage]:
        """Those of every recipe, as one. They share the counts, and the last has each score."""
        counts: Stage = {}
        terms: list[Stage] = []
        scores: Stage = {}
        for sort, recipe in self.recipes.items():
            *own, last = dataclasses.replace(recipe, staged=staged).stages()
            counts |= own.pop(0) if staged else {}
            terms += own  # only the Bayesian score has any, so their names cannot clash
            scores[sort] = last["score"]
        return [*[counts] * staged, *terms, scores]

    @cached_property
    def arguments(self) -> Stage:
        """The score's arguments that differ from row to row."""
        arguments = dict(self.recipe.arguments)
        if "at" in arguments:
            time = self.epoch(self.ranking.row_arguments["at"], "table")
            arguments["at"] = fill("LEAST(COALESCE(t, -1e13), 1e13)", t=time)
            arguments["at"].set("ignore_nulls", False)
        return arguments

    @cached_property
    def weight(self) -> exp.Expr | None:
        """What a vote counts for, unless every vote counts 1."""
        assert self.ranking.vote_rows
        given = self.ranking.vote_rows.clauses.get("--weight")
        clean = in_doubles(Count(exp.column("w"), Kind.PORTABLE).clean)
        return None if given is None else expressions.substitute(clean, {"w": given})

    def row_counts(self, counters: Source) -> Stage:
        inputs = {f"input{n}": node for n, (_, node) in enumerate(counters.inputs)}
        symbols = [exp.column(symbol) for symbol in inputs]
        counts = counters.over(symbols).counts(
            votes=lambda node: Count(node, Kind.PORTABLE).clean,
            amount=lambda node: Count(node, Kind.PORTABLE).signed,
        )
        kinds = {
            name: Kind.PORTABLE if n in symbols else Kind.DERIVED for name, n in counts.items()
        }
        return {
            name: expressions.substitute(in_doubles(Count(node, kinds[name]).clean), inputs)
            for name, node in counts.items()
        }

    @property
    def item(self) -> list[str]:
        """The votes' columns that hold the item's key."""
        assert self.ranking.vote_rows
        return [self.quote(name) for name in self.ranking.vote_rows.item]

    def totals(self, shares: Mapping[str, exp.Expr]) -> str:
        """A query of each item's key, and the sums of what its votes add. Those are by SQL name."""
        sums = {name: self.sql(share) for name, share in shares.items()}
        return queries.sums(self.item, sums, self.table("votes"), self.sql(self.counted))

    def select(self, values: Stage, source: str, *conditions: str | None) -> str:
        """The view's query, given the value of each column that is not the user's own."""
        ranking = self.ranking
        values = {n: column(n) for n in ranking.identity_columns} | ranking.extra_columns | values
        outputs = (f"{self.sql(values[name])} AS {self.quote(name)}" for name in self.columns)
        return queries.select(outputs, source, *conditions)

    def query(self) -> str:
        """The view's."""
        return PlainView(self).query()

    @cached_property
    def storage(self) -> list[SchemaObject]:
        """The tables, columns and indexes, which take time to build."""
        return []

    @cached_property
    def triggers(self) -> list[SchemaObject]:
        return []

    @cached_property
    def objects(self) -> list[SchemaObject]:
        view = self.object_class("view", self.ranking.view_name, self.render("view", stamp=""))
        return [*self.storage, *self.triggers, view]

    @cached_property
    def _draft(self) -> Self:
        return dataclasses.replace(self, draft=True)

    @cached_property
    def tag(self) -> str:
        """A hash of the storage and of what it holds. While it is the same, nothing is rebuilt."""
        if self.draft or not self.is_indexed:
            return ""
        held = [self.counted, *self.shares(self.weight).values()] if self.has_tally else []
        held += [*self.own_order.values(), *self.arguments.values()]
        texts = [*(each.sql for each in self._draft.storage), *map(self.sql, held)]
        words = [fingerprints.tokens(text.lower()) for text in texts]
        return fingerprints.of(self.ranking.options(), self.generation, words)

    @cached_property
    def generated(self) -> str:
        # In lower case, since a script cannot know how the catalog spells a table's name.
        texts = [each.sql.lower() for each in self._draft.objects]
        return digest(self.ranking.options(), self.tag, texts)

    @property
    def keys(self) -> str:
        """A hash of the keys of the user's tables for which the triggers are written, if any."""
        return ""

    @property
    def stamp(self) -> str:
        stored = {each.job: each.fingerprint for each in self.objects if each.fingerprint}
        more = {"tag": self.tag, "keys": self.keys}
        stamp = Stamp(self.ranking, self.label, self.generation, self.generated, stored, more=more)
        return stamps.write(stamp)

    @property
    def declaration(self) -> str:
        """A stamp for the index, which lets `status` say how to mend a lost view."""
        return stamps.write(Stamp(self.ranking))

    def create_view(self) -> tuple[str, ...]:
        return self.statements("view", stamp=self.stamp)
