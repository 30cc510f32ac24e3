"""Reads an item's standing from an installed ranking, and what would change it."""

import bisect
import csv
import itertools
import math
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
class Siblings:
    """An item's place among the replies to one row, or among the rows that reply to none."""

    reply_to: str | None
    rank: int
    of: int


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
    undecayed: dict[str, float] | None
    #: Imagined up and down votes, if the score takes them.
    prior: tuple[float, float] | None
    #: For the share of up votes or, with the score `stars`, for the mean rating.
    interval: tuple[float, float]
    pinned: bool
    tiebreak: str
    #: The other scores of `also`, by name.
    also: dict[str, float]
    #: For `gravity`, its age. None if it has no time.
    hours: float | None
    #: With `reply_to`, its place in a thread.
    thread: Siblings | None


#: An item's `identity_columns`, as text.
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
        if parents and len(values) == len(ranking.row_key):  # the parent is the rest of the key
            keys = pages.names(ranking.row_key)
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
        own, priors = self._arguments("table"), self._arguments("prior_table")
        if not votes:
            counts = ranking.source.counts(lambda n: call("votes", n), lambda n: call("amount", n))
            own |= {n: fill("CAST(x AS float8)", x=call("votes", x)) for n, x in counts.items()}
        item = layout.table() + layout.where(match, layout.condition)
        parts = [_select(layout, own, item)]
        if priors:
            self._require_readable("prior_table")
            refers = self._refers(ranking.prior_table_key_columns, ranking.prior_key_columns, item)
            parts.append(_select(layout, priors, f"{layout.table('prior_table')} WHERE {refers}"))
        if votes and ranking.method.name != "stars":
            up, down = self.pages.names(["up", "down"])
            parts.append(
                f"SELECT {up}::float8 AS up, {down}::float8 AS down FROM {self._in_view()} AS v"
            )
        roles: list[Role] = ["votes", "via"] if ranking.via else ["votes"]
        if votes and (
            ranking.method.name == "stars" or (votes.half_life and all(map(self._can_read, roles)))
        ):
            for role in roles:
                self._require_readable(role)
            parts.append(self._votes(item))
        joins = "".join(f" LEFT JOIN ({part}) AS part_{n} ON true" for n, part in enumerate(parts))
        return f"(SELECT * FROM (SELECT) AS one{joins}) AS item"

    def _arguments(self, role: Role) -> dict[str, exp.Expr]:
        """Those of the ranking's own score that read one table. A time is in seconds."""
        return {
            name: self.pages.layout.epoch(node, role) if name == "at" else node
            for name, node in self.ranking.arguments_over(role).items()
            if name in self.ranking.arguments
        }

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
        source, key = layout.table("votes"), self.ranking.key_columns
        if link := self.ranking.link:  # a vote counts once for each row that leads to the item
            names = ", ".join(f"wilsonsql_{n}" for n in range(len(link.voted_on)))
            source += (
                f", (SELECT {self._listed(link.voted_on)} FROM {layout.table(link.role)}"
                f" WHERE {self._refers(link.key, key, item)}) AS wilsonsql_link ({names})"
            )
        else:
            names = f"SELECT {self._listed(key)} FROM {item}"
        refers = f"({', '.join(map(layout.sql, layout.item_keys))}) = ({names})"
        return _select(layout, sums, source + layout.where(refers, layout.counted))

    def _listed(self, columns: Sequence[str]) -> str:
        return ", ".join(map(self.pages.layout.quote, columns))

    def _refers(self, theirs: Sequence[str], ours: Sequence[str], item: str) -> str:
        """Whether these columns of another table equal those of the item."""
        return f"({self._listed(theirs)}) = (SELECT {self._listed(ours)} FROM {item})"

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
    ) -> tuple[dict[str, float], dict[str, Any], dict[str, float]]:
        """An item's counts, the arguments of its score, and any numbers of votes before decay."""
        row = self.session.value(f"SELECT to_jsonb(item) FROM {self._row}", *identity)
        undecayed = {n.removesuffix("_rows"): v or 0 for n, v in row.items() if n.endswith("_rows")}
        row = {name: value and float(value) for name, value in row.items()}
        clock = {"now": self._now} if self.ranking.method.ages else {}
        return (
            {name: row[name] or 0.0 for name in self.ranking.source.uncleaned},
            {name: row.get(name, value) for name, value in self.ranking.arguments.items()} | clock,
            undecayed,
        )

    @cached_property
    def _now(self) -> float:
        return float(self.session.value(f"SELECT {self.pages.layout.now}"))

    def _place(self, identity: Identity, shared: Sequence[str]) -> tuple[int, int]:
        """An item's rank among those that have its values in some columns, and their number."""
        pages, named = self.pages, dict(zip(self.identity, identity, strict=True))
        order = pages.names(self.ranking.order)
        siblings = "".join(
            f" AND v.{p} IS NULL" if named[name] is None else f" AND v.{p} = me.{p}"
            for p, name in zip(pages.names(shared), shared, strict=True)
        )
        not_behind = f"{_tuple('v', order)} >= {_tuple('me', order)}"
        [place] = self.session.rows(
            f"""SELECT count(*) FILTER (WHERE {not_behind}) AS rank, count(*) AS size
                FROM {self._in_view()} AS me, {pages.layout.view} AS v WHERE true{siblings}""",
            *identity,
        )
        return place.rank, place.size

    def standing(self, identity: Identity) -> Standing:
        ranking, named = self.ranking, dict(zip(self.identity, identity, strict=True))
        [tiebreak] = self.pages.names(["tiebreak"])
        [pinned] = self.pages.names(["pinned"]) if ranking.first else ["false"]
        row = self.session.execute(
            f"SELECT {tiebreak}::text, {pinned}, {', '.join(self.pages.names([*ranking.sorts]))}"
            f" FROM {self._in_view()} AS me",
            *identity,
        ).fetchone()
        if not row:
            raise DatabaseError("The item was removed just now.", "Check the key.")
        scores = dict(zip(ranking.sorts, row[2:], strict=True))
        counts, arguments, undecayed = self._inputs(identity)
        prior = [reference.prior(a) for name, a in arguments.items() if name.startswith("prior_")]
        parents, thread, hours = ranking.within_columns, None, None
        if reply := ranking.reply_column:
            thread = Siblings(named[reply], *self._place(identity, [*parents, reply]))
        if ranking.method.ages and arguments["at"] not in (None, -math.inf):
            hours = max(self._now - arguments["at"], 0) / 3600
        rank, size = self._place(identity, parents)
        return Standing(
            key=",".join(str(named[name]) for name in ranking.key_columns),
            within={name: named[name] for name in parents},
            rank=rank,
            of=size,
            score=scores.pop("score"),
            counts=counts,
            undecayed=undecayed or None,
            prior=(prior[0], prior[1]) if prior else None,
            interval=self._interval([*counts.values()], prior),
            pinned=row[1],
            tiebreak=row[0],
            also=scores,
            hours=hours,
            thread=thread,
        )

    def upvotes(self, chaser: Identity, leader: Identity) -> int | None:
        """Searches with the reference. A tie in score goes as the rest of the order says."""
        if (link := self.ranking.link) and link.role == "table":
            places = [*map(self.identity.index, link.voted_on)]
            if all(chaser[n] in (None, leader[n]) for n in places):  # no vote is the chaser's alone
                return None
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
