"""Votes that are kept one to a row, in a table of their own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlglot import exp

from wilsonsql.errors import NoDirection, UsageError
from wilsonsql.options import Role
from wilsonsql.scores import sources
from wilsonsql.syntax import expressions
from wilsonsql.syntax.names import Name


@dataclass(frozen=True)
class Link:
    """Rows that lead from what is voted on to the items: a post to its author, or to its tags.

    An item has a vote once for each such row.
    """

    #: The table that has those rows.
    role: Role
    #: Its columns that a vote's `item` refers to.
    voted_on: Sequence[str]
    #: Its columns that hold the item's key.
    key: Sequence[str]


@dataclass(frozen=True)
class Votes:
    table: Name
    #: The columns that hold the item's key or, if the ranking has a `Link`, what that leads from.
    item: Sequence[str]
    #: Expressions over a vote's row, by option: `--up-when` and `--down-when`, or `--rating`;
    #: perhaps `--weight` and `--votes-where`; and with a half-life, `--at`.
    clauses: Mapping[str, exp.Expr]
    levels: int | None
    #: In seconds.
    half_life: float | None
    #: In place of a direction: the counts that each row adds.
    counters: sources.Source | None = None

    def __post_init__(self) -> None:
        if not self.item:
            raise UsageError(
                "--votes needs --item.",
                f"Name the column of {self.table} that holds the item's key: --item post_id.",
            )
        if self.half_life and "--at" not in self.clauses:
            raise UsageError(
                "--half-life needs the time of each vote.",
                f"Name its column in {self.table}, such as --at created_at.",
            )
        given = [
            option for option in ("--up-when", "--down-when", "--rating") if option in self.clauses
        ]
        if self.counters:
            if stray := next(iter(given), self.levels is not None and "--levels"):
                raise UsageError(
                    f"{self.counters.inputs[0][0]} reads a counter, and {stray} is for rows that "
                    "are each one vote.",
                    "Give one or the other.",
                )
            return
        if not given:
            raise NoDirection(
                f"Nothing says which rows of {self.table} are up votes and which are down.",
                'Add conditions such as --up-when "value > 0" --down-when "value < 0", or for '
                "stars, --rating stars --levels 5.",
            )
        if given not in (["--up-when", "--down-when"], ["--rating"]):
            raise UsageError(
                f"A vote's direction cannot be told from {' and '.join(given)}.",
                "Give both --up-when and --down-when, or --rating alone. If there are no down "
                "votes, write --down-when false.",
            )
        if (given == ["--rating"]) != (self.levels is not None):
            raise UsageError(
                "--rating and --levels go together.", "For 1 to 5 stars: --rating stars --levels 5."
            )
        if self.levels is not None:
            sources.require_levels(self.levels, "--levels")

    @property
    def stars(self) -> int | None:
        """How many levels a rating has, if the votes are ratings."""
        return (
            len(self.counters.inputs) if isinstance(self.counters, sources.Stars) else self.levels
        )

    @property
    def counts(self) -> list[str]:
        """The names of the counts that are kept for each item."""
        return [f"n{k}" for k in range(1, self.stars + 1)] if self.stars else ["up", "down"]

    @property
    def conditions(self) -> dict[str, exp.Expr]:
        """For each of the `counts`, whether a vote adds to it. Rows of `counters` have none."""
        if self.counters:
            return {}
        if self.levels is None:
            return {"up": self.clauses["--up-when"], "down": self.clauses["--down-when"]}
        rating = self.clauses["--rating"]
        return {n: expressions.fill(f"x = {k}", x=rating) for k, n in enumerate(self.counts, 1)}

    @property
    def is_weighted(self) -> bool:
        """Whether a row can add something other than 1 to a count."""
        return bool(self.counters) or "--weight" in self.clauses

    @property
    def expressions(self) -> list[tuple[str, exp.Expr]]:
        """Every expression over the votes' table, with its option."""
        item = (("--item", expressions.column(c)) for c in self.item)
        return [*item, *(self.counters.inputs if self.counters else ()), *self.clauses.items()]

    def source(self, *, as_shares: bool) -> sources.Source:
        """The source that reads the `counts` from columns of those names."""
        inputs = [("--votes", expressions.column(name)) for name in self.counts]
        return sources.Stars(inputs, as_shares) if self.stars else sources.UpDown(inputs)
