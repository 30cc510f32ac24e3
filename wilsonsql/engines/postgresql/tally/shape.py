"""A tally's names and columns, and how its source tables and its view map to them.

The tally has a row for each item that is ranked or has votes. It holds the item's counts, and a
copy of whatever else the order needs from the item's row or its prior's. Its column names are our
own, so that they neither clash with the user's nor change when those are renamed.
"""

import dataclasses
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from sqlglot import exp

from wilsonsql.declaration.ranking import Ranking
from wilsonsql.engines.postgresql.layout import Layout
from wilsonsql.options import Role
from wilsonsql.scores.sources import Source, UpDown
from wilsonsql.syntax import dialects, expressions
from wilsonsql.syntax.expressions import call, column, fill, total
from wilsonsql.syntax.names import Name, quote

#: The comment on each object that keeps a tally starts with this, and ends in its body's checksum.
MARK = "wilsonsql: Keeps a tally. "
WORDS: dict[Role, str] = {"table": "item", "votes": "vote", "prior_table": "prior"}
NOW = "date_part('epoch', now())"
WALL = "date_part('epoch', clock_timestamp())"


def listed(names: Iterable[str], form: str = "{}") -> str:
    return ", ".join(form.format(name) for name in names)


def numbered(stem: str, values: Iterable[exp.Expr]) -> dict[str, exp.Expr]:
    return {f"{stem}_{n}": value for n, value in enumerate(values, 1)}


@dataclass(frozen=True)
class Feed:
    """What the tally takes from each row of one source table."""

    role: Role
    outputs: Mapping[str, exp.Expr]
    #: The outputs that identify a row of the tally, or a prior. A row with a NULL there is ignored.
    keys: list[str]
    condition: exp.Expr | None = None

    @property
    def word(self) -> str:
        return WORDS[self.role]

    @property
    def reads(self) -> list[str]:
        nodes = [*self.outputs.values(), *filter(None, [self.condition])]
        return expressions.columns_of(nodes)

    def select(self, source: str) -> str:
        tests = [f"{dialects.render(self.outputs[key])} IS NOT NULL" for key in self.keys]
        tests += [f"({dialects.render(self.condition)})"] if self.condition else []
        outputs = (f"{dialects.render(node)} AS {name}" for name, node in self.outputs.items())
        return "SELECT " + ",\n  ".join(outputs) + f"\nFROM {source}\nWHERE {' AND '.join(tests)}"


@dataclass(frozen=True)
class Shape:
    layout: Layout
    name: Name

    @property
    def ranking(self) -> Ranking:
        return self.layout.ranking

    def bare(self, suffix: str = "") -> str:
        """One of the tally's objects, as a function's body names it."""
        return quote(self.name.name + (suffix and f"_{suffix}"))

    def full(self, suffix: str = "") -> str:
        return Name(self.name.name + (suffix and f"_{suffix}"), self.name.schema).sql

    @cached_property
    def local(self) -> "Shape":
        """For a function's body, which has its own search path and names no schema."""
        scorer = self.layout.scorer
        return Shape(Layout(self.ranking, scorer=Name(scorer.name) if scorer else None), self.name)

    @cached_property
    def half_life(self) -> float | None:
        return self.ranking.vote_rows.half_life if self.ranking.vote_rows else None

    @cached_property
    def keys(self) -> list[str]:
        return list(numbered("key", map(column, self.ranking.key_columns)))

    @cached_property
    def prior_keys(self) -> list[str]:
        return list(numbered("prior_key", map(column, self.ranking.prior_key_columns)))

    @cached_property
    def identity(self) -> dict[str, str]:
        """The tally's column for each of the item's key and `--within` columns."""
        within = {c: f"within_{n}" for n, c in enumerate(self.ranking.within_columns, 1)}
        keys = dict(zip(self.ranking.key_columns, self.keys, strict=True))
        return keys | {c: name for c, name in within.items() if c not in keys}

    @property
    def parents(self) -> list[str]:
        return [self.identity[name] for name in self.ranking.within_columns]

    @cached_property
    def levels(self) -> list[str]:
        """The counts that votes add to."""
        return list(self.ranking.vote_rows.conditions) if self.ranking.vote_rows else []

    @cached_property
    def sums(self) -> dict[str, str]:
        """The columns that a change adds to, and their types.

        A decaying count has its weight as of the row's `clock`, and its number of rows, which says
        when it is exactly 0.
        """
        if self.half_life:
            weights = {f"{level}_weight": "double precision" for level in self.levels}
            return weights | {f"{level}_rows": "bigint" for level in self.levels}
        return dict.fromkeys(self.levels, "numeric" if self.ranking.weight else "bigint")

    @property
    def deltas(self) -> list[str]:
        """The columns of a change to the counts."""
        return [*(["at"] if self.half_life else []), *self.sums]

    @property
    def counted(self) -> list[str]:
        """The sums that are exact, and all 0 just when no vote counts."""
        return [name for name in self.sums if not name.endswith("_weight")]

    @cached_property
    def feeds(self) -> dict[Role, Feed]:
        ranking = self.ranking
        arguments = ranking.row_arguments
        outputs = {name: column(c) for c, name in self.identity.items()} | self.layout.own_order
        if not ranking.vote_rows:
            outputs |= numbered("input", (node for _, node in ranking.source.inputs))
        outputs |= numbered("prior_key", map(column, ranking.prior_key_columns))
        outputs |= {} if ranking.prior_table else arguments
        feeds = [Feed("table", outputs, self.keys, ranking.clauses.get("--where"))]
        if ranking.vote_rows:
            where = ranking.vote_rows.clauses.get("--votes-where")
            feeds.append(Feed("votes", self._vote(), self.keys, where))
        if ranking.prior_table:
            keys = numbered("prior_key", map(column, ranking.prior_table_key_columns))
            feeds.append(Feed("prior_table", keys | arguments, list(keys)))
        return {feed.role: feed for feed in feeds}

    def _vote(self) -> dict[str, exp.Expr]:
        votes = self.ranking.vote_rows
        assert votes
        outputs = numbered("key", map(column, votes.item))
        weight = call("votes", votes.clauses["--weight"]) if "--weight" in votes.clauses else None
        if votes.half_life:
            epoch = exp.Anonymous(
                this="DATE_PART", expressions=[fill("'epoch'"), votes.clauses["--at"].copy()]
            )
            outputs["at"] = fill("COALESCE(t, '-Infinity')", t=epoch)
        for name, type_ in self.sums.items():
            worth = fill("1") if weight is None or name.endswith("_rows") else weight
            outputs[name] = fill(
                f"CAST(CASE WHEN met THEN worth ELSE 0 END AS {type_})",
                met=votes.conditions[name.partition("_")[0]],
                worth=worth,
            )
        return outputs

    @cached_property
    def copies(self) -> list[str]:
        """The columns that are copied from the item's row or its prior's."""
        feeds = [feed for role, feed in self.feeds.items() if role != "votes"]
        outputs = [name for feed in feeds for name in feed.outputs]
        return [name for name in outputs if name not in self.keys + self.prior_keys]

    def described(self, refer: Callable[[str], str]) -> str:
        """Each ranked item's keys and copies, as they should be. `refer` is `bare` or `full`."""
        # Not USING: a dump cannot name the schema of its operator.
        same = " AND ".join(f"item.{key} = prior.{key}" for key in self.prior_keys)
        return (
            f"SELECT {listed(self.keys + self.copies)}, true AS listed "
            f"FROM {refer('items')} AS item"
            + f" LEFT JOIN {refer('priors')} AS prior ON {same}"
            * bool(same)
        )

    @cached_property
    def source(self) -> Source:
        """The ranking's source, over the tally's columns."""
        source = self.ranking.source
        if self.ranking.vote_rows:
            return source
        inputs = [(option, column(f"input_{n}")) for n, (option, _) in enumerate(source.inputs, 1)]
        return dataclasses.replace(source, inputs=inputs)

    def scored(self, source: Source | None = None) -> dict[str, str]:
        arguments = {name: column(name) for name in self.ranking.row_arguments}
        nodes = self.layout.scored(source or self.source, arguments)
        nodes |= {name: column(name) for name in self.layout.own_order}
        return {name: dialects.render(node) for name, node in nodes.items()}

    @cached_property
    def derived(self) -> dict[str, str]:
        """The columns that are worked out from the others, by each statement that changes those.

        Under row security only a plain column can be an index condition, and a generated column
        would have its formula parsed and inlined again for every vote.
        """
        if not self.half_life:
            scored = self.scored()
            return {n: scored[n] for n in ("score", "tiebreak") if n not in self.layout.own_order}
        derived = {"reach": self._reach()}
        if self.ranking.row_arguments:
            derived["ceiling"] = self.best("1")
        return derived

    def _reach(self) -> str:
        # A vote that is dated ahead is taken at more than its weight, so reach stays a bound.
        ahead = " + ".join(
            f"abs(wilsonsql._ahead_sum(ahead, {n}, 0, 1, 'Infinity'))"
            for n in range(1, len(self.levels) + 1)
        )
        weights = [column(f"{level}_weight") for level in self.levels]
        if self.ranking.method.name == "stars":
            upper = weights[(len(weights) + 1) // 2 :]
        else:
            upper = weights[:1] if self.ranking.levels is None else weights[1:]
        favourable = dialects.render(total(fill("ABS(w)", w=w) for w in upper))
        return (
            f"CASE WHEN ahead IS NOT NULL THEN ln({favourable} + {ahead} + 1e-100) / ln(2)\n"
            f"      + greatest(clock, ahead[array_length(ahead, 1)][1]) / {self.half_life}\n"
            f"    WHEN {' AND '.join(f'{name} = 0' for name in self.counted)} THEN '-Infinity'\n"
            f"    WHEN {favourable} = 0 THEN -1e300\n"
            f"    ELSE ln({favourable}) / ln(2) + clock / {self.half_life} END"
        )

    def best(self, favourable: str) -> str:
        """The highest score that a row with so many favourable votes can have."""
        votes = f"CAST({favourable} AS DOUBLE PRECISION)"
        if self.ranking.method.name == "stars":
            top = len(self.levels)
            return f"({top} * {votes} + {top * (top + 1) // 2}) / ({votes} + {top})"
        inputs = [("", fill(votes)), ("", fill("CAST(0 AS DOUBLE PRECISION)"))]
        return self.scored(UpDown(inputs))["score"]

    @cached_property
    def indexes(self) -> dict[str, str]:
        """What follows `CREATE INDEX … ON tally`, by suffix."""
        own = self.layout.own_order
        pinned = ["pinned"] if "pinned" in own else []
        orders = {"order": ["score", "tiebreak", *self.keys]}
        if self.half_life:
            orders = {"order": ["reach", *(["tiebreak"] if "tiebreak" in own else []), *self.keys]}
            orders |= {"ceiling": ["ceiling"]} if "ceiling" in self.derived else {}
        return {
            suffix: f"({listed([*self.parents, listed(pinned + order, '{} DESC')])}) WHERE listed"
            for suffix, order in orders.items()
        }

    @property
    def live(self) -> str:
        """Joins the tally's row to its counts as they are now. OFFSET 0 works each out once."""
        now = f"(SELECT {NOW})"  # as a subquery it is worked out once
        counts = (
            f"CASE WHEN {level}_rows = 0 THEN 0 ELSE {level}_weight * "
            f"wilsonsql._fade({now} - clock, {self.half_life}) + CASE WHEN ahead IS NULL THEN 0\n"
            f"    ELSE wilsonsql._ahead_sum(ahead, {n}, greatest({now}, clock), {self.half_life}, "
            f"'Infinity') END END AS {level}"
            for n, level in enumerate(self.levels, 1)
        )
        return "CROSS JOIN LATERAL (SELECT\n  " + ",\n  ".join(counts) + "\n  OFFSET 0) AS live"

    @cached_property
    def columns(self) -> dict[str, str]:
        """The view's columns, and the value of each."""
        columns = self.identity | self.scored()
        if not self.half_life:
            columns |= {name: name for name in self.derived}
        columns |= {c: f"column_{n}" for n, c in enumerate(self.ranking.extra_columns, 1)}
        return columns | dict.fromkeys(filter(None, [self.ranking.score_column]), "score")

    def select(self, items: str) -> str:
        """The view's query."""
        outputs = ",\n  ".join(f"{value} AS {quote(name)}" for name, value in self.columns.items())
        joins = [self.live] if self.half_life else []
        if self.ranking.extra_columns:
            extra = numbered("item_key", map(column, self.ranking.key_columns))
            extra |= numbered("column", self.ranking.extra_columns.values())
            shown = listed(f"{dialects.render(node)} AS {name}" for name, node in extra.items())
            on = " AND ".join(f"item_{key} = {key}" for key in self.keys)
            joins.append(f"LEFT JOIN (SELECT {shown} FROM {items}) AS item ON {on}")
        return "\n".join([f"SELECT\n  {outputs}", f"FROM {self.full('rows')} AS tally", *joins])

    @property
    def essence(self) -> list[object]:
        """All that decides what the tally holds, whatever the tables are called."""
        feeds = [feed.select("") for feed in self.feeds.values()]
        return [feeds, self.scored(), self.half_life, self.indexes, self.ranking.show_totals]
