"""Reads an item's standing from an installed ranking, and what would change it."""

import bisect
import csv
import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import psycopg
from sqlglot import exp

from wilsonsql import reference
from wilsonsql.declaration.ranking import Ranking
from wilsonsql.engines.postgresql.layout import PostgresLayout
from wilsonsql.engines.postgresql.pages import PostgresPages
from wilsonsql.engines.postgresql.session import PostgresSession
from wilsonsql.errors import DatabaseError, UsageError
from wilsonsql.options import Role
from wilsonsql.syntax.expressions import call, fill

_PROBES = 200


@dataclass(frozen=True)
class Standing:
    """One item, as the ranking sees it now."""

    key: str
    #: Its parent, if the ranking has `within`.
    within: dict[str, str | None]
    rank: int
    #: How many items are ranked with it.
    of: int
    score: float
    #: `up` and `down`, or `n1`, `n2`…, after any decay.
    counts: dict[str, float]
    #: With decay, the number of votes behind each count.
    undecayed: dict[str, int] | None
    #: Imagined up and down votes, if the score takes them.
    prior: tuple[float, float] | None
    #: For the share of up votes or, with the score `stars`, for the mean rating.
    interval: tuple[float, float]
    pinned: bool
    tiebreak: str


#: An item's key and `within` columns, as text.
Identity = Sequence[str | None]


@dataclass(frozen=True)
class Items:
    session: PostgresSession
    pages: PostgresPages

    @property
    def ranking(self) -> Ranking:
        return self.pages.layout.ranking

    @property
    def identity(self) -> list[str]:
        return self.ranking.identity_columns

    def _match(self, columns: Sequence[str], first: int = 1) -> str:
        keys = len(self.ranking.key_columns)
        return " AND ".join(
            f"{name} {'=' if n < keys else 'IS NOT DISTINCT FROM'} ${first + n}"
            for n, name in enumerate(columns)
        )

    def _in_view(self, first: int = 1) -> str:
        match = self._match(self.pages.names(self.identity), first)
        return f"(SELECT * FROM {self.pages.layout.view} WHERE {match})"

    def identify(self, key: object, parents: Sequence[object]) -> Identity:
        pages, ranking = self.pages, self.ranking
        keys, within = pages.names(ranking.key_columns), pages.names(ranking.within_columns)
        values = list(map(str, key if isinstance(key, (tuple, list)) else [key]))
        if len(keys) > 1 and isinstance(key, str):
            values = next(csv.reader([key], skipinitialspace=True), [])
        if len(values) != len(keys) or len(parents) not in (0, len(within)):
            raise UsageError(
                f"{ranking.view_name} has the key {', '.join(keys)}, and ranks within "
                f"{', '.join(within) or 'no parent'}.",
                "Give a key's values with commas between, and --within once for each parent.",
            )
        tests = (f"{name} = ${n}" for n, name in enumerate(keys + within[: len(parents)], 1))
        outputs = ", ".join(f"{name}::text" for name in pages.names(self.identity))
        query = f"SELECT {outputs} FROM {pages.layout.view} WHERE {' AND '.join(tests)} LIMIT 2"
        try:
            rows: list[Identity] = self.session.execute(
                query, *values, *map(str, parents)
            ).fetchall()
        except psycopg.DataError as error:
            cause = error.diag.message_primary or error
            raise UsageError(f"{key}: {cause}.", f"Give a value of {', '.join(keys)}.") from error
        if not rows:
            hidden = f" It ranks only the rows where {ranking.where}." if ranking.where else ""
            raise DatabaseError(
                f"{ranking.view_name} has no item whose {', '.join(keys)} is {key}.",
                f"Check the key.{hidden}",
            )
        if len(rows) > 1:
            raise UsageError(f"Several items have the key {key}.", "Name the parent with --within.")
        return rows[0]

    @cached_property
    def _row(self) -> str:
        """A query for one item's clean counts, its own arguments, and its numbers of votes."""
        layout, ranking, votes = self.pages.layout, self.ranking, self.ranking.vote_rows
        match = self._match([*map(layout.quote, self.identity)])
        given = {
            n: layout.epoch(a, "table") if n == "at" else a
            for n, a in ranking.row_arguments.items()
        }
        own = {} if ranking.prior_table else given
        if not votes:
            counts = ranking.source.counts(lambda n: call("votes", n), lambda n: call("amount", n))
            own |= {n: fill("CAST(x AS float8)", x=call("votes", x)) for n, x in counts.items()}
        item = layout.table() + layout.where(match, layout.condition)
        parts = [_select(layout, own, item)]
        if ranking.prior_table:
            self._require_readable("prior_table")
            refers = self._refers(ranking.prior_table_key_columns, ranking.prior_key_columns, item)
            parts.append(_select(layout, given, f"{layout.table('prior_table')} WHERE {refers}"))
        if votes and ranking.method.name != "stars":
            up, down = self.pages.names(["up", "down"])
            parts.append(
                f"SELECT {up}::float8 AS up, {down}::float8 AS down FROM {self._in_view()} AS v"
            )
        if votes and (
            ranking.method.name == "stars" or (votes.half_life and self._can_read("votes"))
        ):
            self._require_readable("votes")
            parts.append(self._votes(item))
        joins = "".join(f" LEFT JOIN ({part}) AS part_{n} ON true" for n, part in enumerate(parts))
        return f"(SELECT * FROM (SELECT) AS one{joins}) AS item"

    def _votes(self, item: str) -> str:
        """The view shows neither the number of ratings at each level, nor any before they decay."""
        layout, votes = self.pages.layout, self.ranking.vote_rows
        assert votes
        sums, weight = {}, votes.clauses.get("--weight")
        worth = fill("1") if weight is None else call("votes", weight)
        if votes.half_life:
            sums = {
                f"{n}_rows": fill("COALESCE(SUM(x), 0)", x=x) for n, x in layout.shares().items()
            }
            age = exp.var(f"coalesce({layout.age}, 'Infinity')")
            worth = fill("w * f", w=worth, f=call("_fade", age, fill(repr(votes.half_life))))
        if self.ranking.method.name == "stars":
            total = "CAST(COALESCE(SUM(x), 0) AS float8)"
            sums |= {n: call("votes", fill(total, x=x)) for n, x in layout.shares(worth).items()}
        refers = self._refers(votes.item, self.ranking.key_columns, item)
        return _select(layout, sums, layout.table("votes") + layout.where(refers, layout.counted))

    def _refers(self, theirs: Sequence[str], ours: Sequence[str], item: str) -> str:
        """Whether these columns of another table equal those of the item."""
        left, right = (", ".join(map(self.pages.layout.quote, side)) for side in (theirs, ours))
        return f"({left}) = (SELECT {right} FROM {item})"

    def _can_read(self, role: Role) -> bool:
        query = "SELECT has_any_column_privilege($1::oid, 'SELECT') AND NOT row_security_active($1)"
        return bool(self.session.value(query, self.pages.layout.sources[role].oid))

    def _require_readable(self, role: Role) -> None:
        if not self._can_read(role):
            raise DatabaseError(
                f"The explanation needs rows of {self.ranking.tables[role]} that are hidden.",
                "Connect as a role that can read them all.",
            )

    @property
    def _z(self) -> float:
        return self.ranking.constant("z") if "z" in self.ranking.arguments else 1.96

    @property
    def interval_kind(self) -> str:
        if self.ranking.method.name == "stars":
            return f"mean rating, at z = {self._z:.3g}"
        if "prior_up" in self.ranking.arguments:
            return "share of up votes, 95% credible"
        return f"share of up votes, Wilson at z = {self._z:.3g}"

    def _interval(self, counts: Sequence[float], prior: Sequence[float]) -> tuple[float, float]:
        if self.ranking.method.name == "stars":
            low, mirrored = (
                self.ranking.method.reference(*c, z=self._z) for c in (counts, counts[::-1])
            )
            return low, len(counts) + 1 - mirrored
        up, down = counts
        if prior:
            # A risk of 39 gives the 1 / 40 quantile.
            low, high = (
                reference.bayes_score(up, down, prior[0], prior[1], risk) for risk in (39, 1 / 39)
            )
            return low, high
        return reference.wilson_lower(up, down, self._z), reference.wilson_upper(up, down, self._z)

    def _inputs(
        self, identity: Identity
    ) -> tuple[dict[str, float], dict[str, Any], dict[str, int]]:
        """An item's counts, the arguments of its score, and any numbers of votes before decay."""
        row = self.session.value(f"SELECT to_jsonb(item) FROM {self._row}", *identity)
        row = {name: value and float(value) for name, value in row.items()}
        return (
            {name: row[name] or 0.0 for name in self.ranking.source.uncleaned},
            {name: row.get(name, value) for name, value in self.ranking.arguments.items()},
            {n.removesuffix("_rows"): int(v or 0) for n, v in row.items() if n.endswith("_rows")},
        )

    def standing(self, identity: Identity) -> Standing:
        pages, ranking = self.pages, self.ranking
        order, parents = pages.names(ranking.order), pages.names(ranking.within_columns)
        score, tiebreak = pages.names(["score", "tiebreak"])
        named = dict(zip(self.identity, identity, strict=True))
        within = {name: named[name] for name in ranking.within_columns}
        siblings = "".join(
            f" AND v.{p} IS NULL" if value is None else f" AND v.{p} = me.{p}"
            for p, value in zip(parents, within.values(), strict=True)
        )
        not_behind = f"{_tuple('v', order)} >= {_tuple('me', order)}"
        rows = self.session.rows(
            f"""SELECT me.{score} AS score, me.{tiebreak}::text AS tiebreak, rank, size,
                       {f"me.{order[0]}" if ranking.first else "false"} AS pinned
                FROM {self._in_view()} AS me,
                  LATERAL (SELECT count(*) FILTER (WHERE {not_behind}) AS rank, count(*) AS size
                           FROM {pages.layout.view} AS v WHERE true{siblings}) AS place""",
            *identity,
        )
        if not rows:
            raise DatabaseError("The item was removed just now.", "Check the key.")
        me: Any = rows[0]
        counts, arguments, undecayed = self._inputs(identity)
        prior = [reference.prior(a) for name, a in arguments.items() if name.startswith("prior_")]
        return Standing(
            ",".join(str(named[name]) for name in ranking.key_columns),
            within,
            me.rank,
            me.size,
            me.score,
            counts,
            undecayed or None,
            (prior[0], prior[1]) if prior else None,
            self._interval([*counts.values()], prior),
            me.pinned,
            me.tiebreak,
        )

    def upvotes(self, chaser: Identity, leader: Identity) -> int | None:
        """Searches with the reference. A tie in score goes as the rest of the order says."""
        rest = self.pages.names(self.ranking.order[self.ranking.order.index("tiebreak") :])
        wins_ties = self.session.value(
            f"SELECT {_tuple('me', rest)} > {_tuple('other', rest)} "
            f"FROM {self._in_view()} AS me, {self._in_view(len(chaser) + 1)} AS other",
            *chaser,
            *leader,
        )
        (counts, arguments, _), (to_beat, theirs, _) = self._inputs(chaser), self._inputs(leader)
        favoured, score = "up" if "up" in counts else [*counts][-1], self.ranking.method.reference
        bar = score(*to_beat.values(), **theirs)

        def suffices(extra: int) -> bool:
            mine = score(*(counts | {favoured: counts[favoured] + extra}).values(), **arguments)
            return bool(mine > bar or (mine == bar and wins_ties))

        # Each small number is tried, since a few scores fall again as upvotes are added.
        probes = [0, *range(1, _PROBES), *(round(_PROBES * 1.2**n) for n in range(161))]
        for below, least in itertools.pairwise(probes):
            if suffices(least):
                return below + 1 + bisect.bisect_left(range(below + 1, least), True, key=suffices)
        return None


def _tuple(table: str, columns: Sequence[str]) -> str:
    return "(" + ", ".join(f"{table}.{name}" for name in columns) + ")"


def _select(layout: PostgresLayout, outputs: Mapping[str, exp.Expr], source: str) -> str:
    values = (f"{layout.sql(node)} AS {layout.quote(name)}" for name, node in outputs.items())
    return f"SELECT {', '.join(values)} FROM {source}"
