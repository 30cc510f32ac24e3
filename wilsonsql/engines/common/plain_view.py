"""A ranking as a plain view, which scores the rows each time that it is read."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from sqlglot import exp

from wilsonsql.declaration.votes import Link
from wilsonsql.engines.common import queries
from wilsonsql.engines.common.naming import Namespace
from wilsonsql.options import Role
from wilsonsql.scores.recipe import Stage, in_doubles
from wilsonsql.syntax import formatting
from wilsonsql.syntax.expressions import column, fill, number, substitute

if TYPE_CHECKING:
    from wilsonsql.engines.common.layout import PortableLayout

#: What n votes count for at an age in seconds. One with no time counts for nothing.
_FADED = (
    "CASE WHEN n = 0 THEN 0 WHEN age > 0 THEN n * POWER(0.5, age / h)"
    " WHEN age <= 0 THEN n ELSE 0 END"
)


@dataclass(frozen=True)
class PlainView:
    """A chain of named queries: the items, what is joined to them, and the score's stages."""

    layout: "PortableLayout"

    @cached_property
    def _stages(self) -> list[Stage]:
        return self.layout.stages(staged=True)

    @cached_property
    def _names(self) -> tuple[dict[str, str], dict[str, str]]:
        """What the chain calls the user's own values; and each of the recipe's symbols.

        No name is that of a column which the same query reads, as in ClickHouse the alias wins.
        """
        layout, ranking = self.layout, self.layout.ranking
        read = [name for role in ranking.tables for name in ranking.columns_read(role)]
        space = Namespace([*ranking.identity_columns, *ranking.extra_columns])
        own = {name: space.claim(name, read) for name in layout.own_order}
        for name, node in ranking.extra_columns.items():
            clashes = node != column(name) and name.lower() in map(str.lower, read)
            own[name] = space.claim(name, read) if clashes else name
        wanted = dict(zip(layout.recipe.inputs, self._inputs(), strict=True))
        wanted |= {symbol: "seconds" if symbol == "at" else symbol for symbol in layout.arguments}
        wanted |= {"age": "age"} if ranking.half_life else {}
        symbols = {symbol: space.claim(name, read) for symbol, name in wanted.items()}
        return own, symbols | {s: space.claim(s) for stage in self._stages for s in stage}

    def _inputs(self) -> list[str]:
        ranking = self.layout.ranking
        if ranking.vote_rows:
            return [f"{count}_votes" for count in ranking.vote_rows.counts]
        return self.layout.raw_names

    def _named(self, values: Stage) -> dict[str, exp.Expr]:
        return {self._names[1][symbol]: node for symbol, node in values.items()}

    def _bound(self, values: Stage) -> Stage:
        names = self._names[1]
        return {s: queries.over(node, lambda s: column(names[s])) for s, node in values.items()}

    def _outputs(self, values: dict[str, exp.Expr]) -> list[str]:
        layout = self.layout
        return queries.aliased({layout.quote(n): layout.sql(node) for n, node in values.items()})

    @property
    def shares(self) -> dict[str, exp.Expr]:
        """What a vote adds to each of the sums, by the sum's name in SQL."""
        layout = self.layout
        shares = zip(layout.recipe.inputs, layout.shares(layout.weight).values(), strict=True)
        return {layout.quote(name): node for name, node in self._named(dict(shares)).items()}

    def _decayed(self) -> tuple[str, str]:
        """A query of each vote's shares and its age; and the query of that which sums them."""
        layout, votes = self.layout, self.layout.ranking.vote_rows
        assert votes and votes.half_life
        age = layout.quote(self._names[1]["age"])
        values = layout.keys_by_item | {age: layout.age}
        values |= {name: layout.sql(share) for name, share in self.shares.items()}
        ages = queries.select(
            queries.aliased(values), layout.table("votes"), layout.sql(layout.counted)
        )
        faded = in_doubles(fill(_FADED, h=number(votes.half_life)))
        each = {s: substitute(faded, {"n": exp.column(s)}) for s in layout.recipe.inputs}
        terms = {
            layout.quote(name): layout.sql(queries.qualified("v", node))
            for name, node in self._named(self._bound(each)).items()
        }
        return ages, queries.sums(layout.item, terms, "wilsonsql_ages AS v")

    def _linked(self, link: Link) -> str:
        """A query of each item's key, and the sums over all that it is linked to."""
        layout = self.layout
        key = {name: f"l.{name}" for name in map(layout.quote, link.key)}
        ends = zip(map(layout.quote, link.voted_on), layout.item, strict=True)
        on = " AND ".join(f"l.{theirs} = v.{item}" for theirs, item in ends)
        outputs = queries.aliased(key | {name: f"SUM(v.{name})" for name in self.shares})
        source = f"{layout.table(link.role)} AS l\nJOIN wilsonsql_linked AS v ON {on}"
        return f"{queries.select(outputs, source)}\nGROUP BY {', '.join(key.values())}"

    def _arguments(self, role: Role) -> dict[str, exp.Expr]:
        """The score's arguments that one table has, by their names in the chain."""
        symbols = self.layout.ranking.arguments_over(role)
        return self._named({symbol: self.layout.arguments[symbol] for symbol in symbols})

    def _sources(self) -> dict[str, str]:
        """The queries that read the user's tables. The last has a row for each item."""
        layout, ranking, quote = self.layout, self.layout.ranking, self.layout.quote
        item = {name: column(name) for name in ranking.identity_columns}
        own = layout.own_order | ranking.extra_columns
        item |= {self._names[0][name]: node for name, node in own.items()}
        item |= {} if ranking.votes else self._named(layout.recipe.inputs)
        item |= self._arguments("table")
        outputs = [f"i.{quote(name)} AS {quote(name)}" for name in item]
        item |= {name: column(name) for name in ranking.prior_key_columns}
        tables = {
            "wilsonsql_items": queries.select(self._outputs(item), layout.table(), layout.filter)
        }
        source = "wilsonsql_items AS i"

        def join(name: str, query: str, keys: dict[str, str], values: list[str]) -> str:
            tables[f"wilsonsql_{name}"], alias = query, name[0]
            outputs.extend(f"{alias}.{value} AS {value}" for value in values)
            on = " AND ".join(f"{alias}.{quote(a)} = i.{quote(b)}" for b, a in keys.items())
            return f"\nLEFT JOIN wilsonsql_{name} AS {alias} ON {on}"

        if ranking.vote_rows:
            ours, theirs, link = ranking.key_columns, ranking.vote_rows.item, ranking.link
            if ranking.half_life:
                tables["wilsonsql_ages"], totals = self._decayed()
            else:
                totals = layout.totals(self.shares)
            if link and link.role == "table":  # each item is its own link
                ours = [*link.voted_on]
            elif link:
                tables["wilsonsql_linked"], totals, theirs = totals, self._linked(link), link.key
            source += join("votes", totals, dict(zip(ours, theirs, strict=True)), [*self.shares])
        if ranking.prior_table:
            key, priors = ranking.prior_table_key_columns, self._arguments("prior_table")
            listed = self._outputs({name: column(name) for name in key} | priors)
            keys = dict(zip(ranking.prior_key_columns, key, strict=True))
            query = queries.select(listed, layout.table("prior_table"))
            source += join("priors", query, keys, [*map(quote, priors)])
        if ranking.tallied:
            tables["wilsonsql_rows"] = queries.select(outputs, source)
        return tables

    def query(self) -> str:
        layout, tables = self.layout, self._sources()
        *stages, last = map(self._bound, self._stages)
        if layout.dialect.aliases:  # one query is quicker to plan than one for each stage
            stages = [{symbol: node for stage in stages for symbol, node in stage.items()}]
        for n, stage in enumerate(stages):
            query = queries.select(
                ["s.*", *self._outputs(self._named(stage))], f"{[*tables][-1]} AS s"
            )
            tables[f"wilsonsql_terms{n}" if n else "wilsonsql_counts"] = query
        values = self._bound(replace(layout.recipe, staged=True).shown()) | last
        values |= {name: column(inner) for name, inner in self._names[0].items()}
        escapes = layout.templates.has_backslash_escapes
        named = (
            f"{n} AS (\n{formatting.indent(q, backslashes=escapes)}\n)" for n, q in tables.items()
        )
        return f"WITH {', '.join(named)}\n{layout.select(values, [*tables][-1])}"
