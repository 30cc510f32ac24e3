"""Reads an item's standing from an installed ranking, and what would change it."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import psycopg
from sqlglot import exp

from wilsonsql.engines.postgresql.found import Found
from wilsonsql.engines.postgresql.reading import Reader
from wilsonsql.engines.postgresql.session import Session
from wilsonsql.errors import DatabaseError, UsageError
from wilsonsql.scores import sources
from wilsonsql.syntax import dialects
from wilsonsql.syntax.expressions import call, column, fill, number
from wilsonsql.syntax.names import quote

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
    session: Session
    found: Found
    reader: Reader

    @cached_property
    def identity(self) -> list[str]:
        ranking = self.reader.ranking
        return list(dict.fromkeys(ranking.key_columns + ranking.within_columns))

    def _match(self, columns: Sequence[str], first: int = 1) -> str:
        keys = len(self.reader.ranking.key_columns)
        return " AND ".join(
            f"{name} {'=' if n < keys else 'IS NOT DISTINCT FROM'} ${first + n}"
            for n, name in enumerate(columns)
        )

    def _in_view(self, first: int = 1) -> str:
        match = self._match(self.reader.names(self.identity), first)
        return f"(SELECT * FROM {self.reader.view.name.sql} WHERE {match})"

    def identify(self, key: object, parents: Sequence[object]) -> Identity:
        reader, ranking = self.reader, self.reader.ranking
        keys, within = reader.names(ranking.key_columns), reader.names(ranking.within_columns)
        values = list(map(str, key if isinstance(key, (tuple, list)) else [key]))
        if len(keys) > 1 and isinstance(key, str):
            values = next(csv.reader([key], skipinitialspace=True), [])
        if len(values) != len(keys) or len(parents) not in (0, len(within)):
            raise UsageError(
                f"{self.found.name} has the key {', '.join(keys)}, and ranks within "
                f"{', '.join(within) or 'no parent'}.",
                "Give a key's values with commas between, and --within once for each parent.",
            )
        tests = (f"{name} = ${n}" for n, name in enumerate(keys + within[: len(parents)], 1))
        outputs = ", ".join(f"{name}::text" for name in reader.names(self.identity))
        query = f"SELECT {outputs} FROM {reader.view.name.sql} WHERE {' AND '.join(tests)} LIMIT 2"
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
                f"{self.found.name} has no item whose {', '.join(keys)} is {key}.",
                f"Check the key.{hidden}",
            )
        if len(rows) > 1:
            raise UsageError(f"Several items have the key {key}.", "Name the parent with --within.")
        return rows[0]

    @cached_property
    def _row(self) -> tuple[str, list[str]]:
        """A query for one item's clean counts and the arguments that it has itself; their names."""
        ranking, shape = self.reader.ranking, self.found.shape
        if ranking.tallied and not shape:
            raise DatabaseError(
                f"The ranking {self.found.name} has no tally.",
                "`wilsonsql status` says how to mend it.",
            )
        counts = (shape.source if shape else ranking.source).counts(
            votes=lambda node: call("votes", node), amount=lambda node: call("amount", node)
        )
        values = {n: fill("CAST(x AS float8)", x=call("votes", x)) for n, x in counts.items()}
        values |= {n: column(n) if shape else x for n, x in ranking.row_arguments.items()}
        if shape:
            source = f"{shape.full('rows')} {shape.live if shape.half_life else ''}"
            match = self._match([shape.identity[name] for name in self.identity])
            values |= {n: column(n) for n in shape.counted if shape.half_life}
        else:
            source, match = self.reader.table.name.sql, self._match([*map(quote, self.identity)])
            match += f" AND ({self.reader.layout.condition or 'true'})"
        outputs = ", ".join(f"{dialects.render(x)} AS {quote(n)}" for n, x in values.items())
        return f"(SELECT {outputs} FROM {source} WHERE {match}) AS item", list(counts)

    def _score(self, counts: Sequence[exp.Expr]) -> exp.Expr:
        """The ranking's own score of other counts."""
        ranking, inputs = self.reader.ranking, [("", count) for count in counts]
        of_stars = ranking.method.name == "stars"
        source = sources.Stars(inputs, as_shares=False) if of_stars else sources.UpDown(inputs)
        own = {name: column(name) for name in ranking.row_arguments}
        return self.reader.layout.scored(source, own)["score"]

    @cached_property
    def _prior(self) -> list[exp.Expr]:
        arguments = self.reader.ranking.arguments
        return [
            call("prior", column(name)) if isinstance(value, exp.Expr) else number(value)
            for name, value in arguments.items()
            if name.startswith("prior_")
        ]

    @cached_property
    def interval(self) -> tuple[str, list[exp.Expr]]:
        ranking, counts = self.reader.ranking, [column(name) for name in self._row[1]]
        z = ranking.constant("z") if "z" in ranking.arguments else 1.96
        if ranking.method.name == "stars":
            mirrored = fill(f"{len(counts) + 1} - x", x=self._score(counts[::-1]))
            return f"mean rating, at z = {z:.3g}", [self._score(counts), mirrored]
        if self._prior:
            a, b = (fill("n + p", n=n, p=p) for n, p in zip(counts, self._prior, strict=True))
            ends = [call("beta_quantile", number(level), a, b) for level in (0.025, 0.975)]
            return "share of up votes, 95% credible", ends
        ends = [call(bound, *counts, number(z)) for bound in ("wilson_lower", "wilson_upper")]
        return f"share of up votes, Wilson at z = {z:.3g}", ends

    def standing(self, identity: Identity) -> Standing:
        reader, ranking, (row, counts) = self.reader, self.reader.ranking, self._row
        order, parents = reader.names(reader.ranking.order), reader.names(ranking.within_columns)
        score, tiebreak = reader.names(["score", "tiebreak"])
        named = dict(zip(self.identity, identity, strict=True))
        within = {name: named[name] for name in ranking.within_columns}
        siblings = "".join(
            f" AND v.{p} IS NULL" if value is None else f" AND v.{p} = me.{p}"
            for p, value in zip(parents, within.values(), strict=True)
        )
        computed = ", ".join(
            f"({dialects.render(x)})::float8" for x in self.interval[1] + self._prior
        )
        not_behind = f"{_tuple('v', order)} >= {_tuple('me', order)}"
        rows = self.session.rows(
            f"""SELECT me.{score} AS score, me.{tiebreak}::text AS tiebreak, rank, size,
                       {f"me.{order[0]}" if ranking.first else "false"} AS pinned, detail.*
                FROM {self._in_view()} AS me,
                  (SELECT to_jsonb(item) AS stored, ARRAY[{computed}] AS computed FROM {row})
                    AS detail,
                  LATERAL (SELECT count(*) FILTER (WHERE {not_behind}) AS rank, count(*) AS size
                           FROM {reader.view.name.sql} AS v WHERE true{siblings}) AS place""",
            *identity,
        )
        if not rows:
            raise DatabaseError("The item was removed just now.", "Check the key.")
        me: Any = rows[0]
        low, high, *prior = me.computed
        undecayed = {
            n.removesuffix("_rows"): v for n, v in me.stored.items() if n.endswith("_rows")
        }
        return Standing(
            ",".join(str(named[name]) for name in ranking.key_columns),
            within,
            me.rank,
            me.size,
            me.score,
            {name: float(me.stored[name]) for name in counts},
            undecayed or None,
            (prior[0], prior[1]) if prior else None,
            (low, high),
            me.pinned,
            me.tiebreak,
        )

    def upvotes(self, chaser: Identity, leader: Identity) -> int | None:
        """Searches with the installed score. A tie in score goes as the rest of the order says."""
        (row, names), size = self._row, len(chaser)
        favoured = "up" if "up" in names else names[-1]
        counts = [fill("n + extra", n=column(n)) if n == favoured else column(n) for n in names]
        order = self.reader.names(self.reader.ranking.order)[bool(self.reader.ranking.first) :]
        query = f"""
            SELECT min(trial.extra) FROM
              (SELECT extra, {dialects.render(self._score(counts))} AS score
               FROM {row}, unnest(${2 * size + 1}::bigint[]) AS extra) AS trial,
              {self._in_view()} AS me, {self._in_view(size + 1)} AS rival
            WHERE (trial.score, {", ".join(f"me.{name}" for name in order[1:])})
                  > {_tuple("rival", order)}"""
        # Each small number is tried, since a few scores fall again as upvotes are added.
        probes = [*range(1, _PROBES), *(round(_PROBES * 1.2**n) for n in range(161))]
        while least := self.session.value(query, *chaser, *leader, probes):
            below = max((n for n in probes if n < least), default=least - 1)
            if least - below == 1:
                return int(least)
            probes = [*range(below, least, (least - below) // _PROBES + 1), least]
        return None


def _tuple(table: str, columns: Sequence[str]) -> str:
    return "(" + ", ".join(f"{table}.{name}" for name in columns) + ")"
