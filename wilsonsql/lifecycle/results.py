"""What the API returns, on any engine."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from wilsonsql.declaration.ranking import Ranking
from wilsonsql.lifecycle.steps import Step

#: Receives one line of progress or advice at a time.
Report = Callable[[str], None]

State = Literal["missing", "invalid", "disabled", "edited", "left over", "out of date", "unchecked"]


def silent(line: str) -> None:
    """Report nothing."""


@dataclass(frozen=True)
class Queries:
    """Queries that read the index. Their parameters are the parent's, then the last row's."""

    first_page: str
    next_page: str
    #: The same order, from the table itself. None if the table does not hold the counts.
    raw: str | None


class Rows(list[dict[str, Any]]):
    """Rows by column name. `columns` has the names even if there are no rows."""

    columns: list[str]


@dataclass(frozen=True)
class Change:
    """What was done or, with `dry_run`, what would be."""

    steps: Sequence[Step]
    #: The steps as a script for `psql`.
    sql: str
    #: After `create`, how to read the ranking.
    queries: Queries | None = None

    @property
    def changed(self) -> bool:
        return bool(self.steps)


@dataclass(frozen=True)
class Problem:
    subject: str
    state: State
    fix: str

    def __str__(self) -> str:
        return f"{self.subject} is {self.state}"


@dataclass(frozen=True)
class RankingStatus:
    name: str
    #: None if all that exists is an index from an unfinished `create`.
    ranking: Ranking | None
    problems: list[Problem]

    @property
    def sound(self) -> bool:
        return not self.problems

    @property
    def edited(self) -> bool:
        return any(problem.state == "edited" for problem in self.problems)


@dataclass(frozen=True)
class Status:
    #: 0 if the library is not installed, and None on an engine that has none.
    library_version: int | None
    library_problems: list[Problem]
    rankings: list[RankingStatus]

    @property
    def sound(self) -> bool:
        return not self.library_problems and all(ranking.sound for ranking in self.rankings)


@dataclass(frozen=True)
class Verification:
    name: str
    rows: int
    #: The largest difference from the reference; relative for scores above 1.
    worst_error: float
    #: What is wrong with the ranking.
    faults: list[str]
    #: What is odd about the data. The ranking handles it as documented.
    notes: list[str]
    #: False for a plain view, which has no index to check.
    indexed: bool = True

    @property
    def ok(self) -> bool:
        return not self.faults
