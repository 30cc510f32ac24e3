"""Votes that are kept one to a row, in a table of their own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlglot import exp

from wilsonsql.errors import NoDirection, UsageError
from wilsonsql.scores import sources
from wilsonsql.syntax import expressions
from wilsonsql.syntax.names import Name


@dataclass(frozen=True)
class Votes:
    table: Name
    #: The columns that hold the item's key.
    item: Sequence[str]
    #: Expressions over a vote's row, by option: `--up-when` and `--down-when`, or `--rating`;
    #: perhaps `--weight` and `--votes-where`; and with a half-life, `--at`.
    clauses: Mapping[str, exp.Expr]
    levels: int | None
    #: In seconds.
    half_life: float | None

    def __post_init__(self) -> None:
        if not self.item:
            raise UsageError(
                "--votes needs --item.",
                f"Name the column of {self.table} that holds the item's key: --item post_id.",
            )
        given = [
            option for option in ("--up-when", "--down-when", "--rating") if option in self.clauses
        ]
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
        if self.half_life and "--at" not in self.clauses:
            raise UsageError(
                "--half-life needs the time of each vote.",
                f"Name its column in {self.table}, such as --at created_at.",
            )

    @property
    def conditions(self) -> dict[str, exp.Expr]:
        """For each count that is kept, by name, whether a vote adds to it."""
        if self.levels is None:
            return {"up": self.clauses["--up-when"], "down": self.clauses["--down-when"]}
        rating = self.clauses["--rating"]
        return {f"n{k}": expressions.fill(f"x = {k}", x=rating) for k in range(1, self.levels + 1)}

    @property
    def expressions(self) -> list[tuple[str, exp.Expr]]:
        """Every expression over the votes' table, with its option."""
        return [*(("--item", expressions.column(c)) for c in self.item), *self.clauses.items()]

    def source(self, *, as_shares: bool) -> sources.Source:
        """The source that reads the counts from columns named as in `conditions`."""
        inputs = [("--votes", expressions.column(name)) for name in self.conditions]
        return sources.UpDown(inputs) if self.levels is None else sources.Stars(inputs, as_shares)
