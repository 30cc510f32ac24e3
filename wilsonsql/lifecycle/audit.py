"""Holds a view's rows, from any engine, against the Python reference, in bounded memory."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from wilsonsql import reference
from wilsonsql.declaration.ranking import Ranking
from wilsonsql.lifecycle.results import Report
from wilsonsql.reference import Stored

_EXAMPLES = 5
_REPORT_EVERY = 500_000
# A decayed count is a running sum of doubles, which each vote rounds once more.
_DECAY_TOLERANCE = 1e-8

_WRONG = "the view's score or counts differ from the reference"
_WRONG_COLUMN = "the generated column differs from the reference"
_STALE = "the view's parent, pin or tiebreak differs from the table's"
_ABSENT = "missing from the view"
_EXTRA = "in the view, but not among the source rows"
_NULL = "a NULL count, which counts as 0"
_ODD = "a count that is negative, not finite or out of range, which counts as the nearest sound one"
_BAD_PRIOR = "a prior that is not positive and finite, for which the default stands in"
_NO_PRIOR = "a NULL or absent prior, for which the default stands in"
_UNCOUNTED = "a vote that is neither up nor down, or has no rating, which is not counted"
_OFF_SCALE = "a rating that is off the scale, which is not counted; --scale takes a wider one"


class Item(NamedTuple):
    """A source row beside the view's row for it. Either may be absent."""

    key: Sequence[object]
    #: The source's inputs, in order; for vote rows, empty. None if there is no source row.
    inputs: Sequence[Stored] | None
    #: The score's row arguments, in order. A time is in seconds since 1970. For a score that
    #: ages, the last is the time now.
    arguments: Sequence[Stored]
    #: The view's `sorts`, then its `counts_shown`. None if the view has no such row.
    shown: tuple[float, ...] | None
    #: The generated column, if there is one.
    stored: float | None = None
    #: Whether the view's copies of the row's other values are right.
    current: bool = True
    #: Groups of like votes: how many, their weight, their age in seconds, then whether they meet
    #: each of `Votes.conditions`, or else their rating, or the inputs of `Votes.counters`.
    votes: Iterable[Sequence[Any]] = ()


@dataclass
class Audit:
    """Keeps a count and a few keys for each kind of finding."""

    ranking: Ranking
    #: A tally shows an item that was written after `now` as of that write: so many seconds later.
    clock_lag: float = 0.0
    rows: int = 0
    #: The largest difference from the reference; relative for scores above 1.
    worst_error: float = 0.0
    _counts: dict[str, int] = field(default_factory=dict)
    _keys: dict[str, list[str]] = field(default_factory=dict)

    @property
    def faults(self) -> list[str]:
        return self._lines(_WRONG, _WRONG_COLUMN, _STALE, _ABSENT, _EXTRA)

    @property
    def notes(self) -> list[str]:
        return self._lines(_NULL, _ODD, _BAD_PRIOR, _NO_PRIOR, _UNCOUNTED, _OFF_SCALE)

    def check(self, items: Iterable[Item], report: Report) -> None:
        ranking = self.ranking
        tolerance = max(method.tolerance for method in ranking.methods)
        sorts = len(ranking.sorts)
        if ranking.vote_rows and (half_life := ranking.vote_rows.half_life):
            tolerance = _DECAY_TOLERANCE + max(self.clock_lag, 0) / half_life
        expect = lru_cache(maxsize=65_536)(
            self._expect
        )  # most rows have small counts, which repeat
        for key, inputs, arguments, shown, stored, current, votes in items:
            self.rows += 1
            if self.rows % _REPORT_EVERY == 0:
                report(f"  {self.rows:,} rows checked")
            if inputs is None or shown is None:
                self._add(_EXTRA if inputs is None else _ABSENT, key)
                continue
            wanted, notes = expect(self._count(key, votes) if ranking.votes else inputs, arguments)
            for note in notes:
                self._add(note, key)
            if shown != wanted:
                error = max(map(_error, shown[:sorts], wanted))
                self.worst_error = max(self.worst_error, error)
                if error > tolerance or _counts_differ(shown[sorts:], wanted[sorts:], tolerance):
                    self._add(_WRONG, key)
            if stored is not None and _error(stored, wanted[0]) > tolerance:
                self._add(_WRONG_COLUMN, key)
            if not current:
                self._add(_STALE, key)

    def _count(self, key: Sequence[object], groups: Iterable[Sequence[Any]]) -> tuple[float, ...]:
        votes = self.ranking.vote_rows
        assert votes
        sums, findings = [0.0] * len(votes.counts), set()
        for number, weight, age, *facts in groups:
            worth, shares = float(reference.count(weight)), facts
            if votes.half_life:
                worth = reference.decay(worth, age, votes.half_life)
            if votes.counters:
                shares = list(votes.counters.reference(*facts))
            elif votes.stars:
                shares = reference.shared(facts[0], *votes.rating_range, votes.stars)
            for level, share in enumerate(shares):
                if share:
                    sums[level] += number * worth * float(share)
            if not (votes.counters or any(shares)):
                findings.add(_OFF_SCALE if votes.stars and facts[0] is not None else _UNCOUNTED)
        for finding in sorted(findings):
            self._add(finding, key)
        return tuple(sums)

    def _expect(
        self, inputs: Sequence[Stored], row_arguments: Sequence[Stored]
    ) -> tuple[tuple[float, ...], list[str]]:
        """The score and counts that the view should show, and what is odd about the row."""
        ranking = self.ranking
        by_row = dict(zip([*ranking.row_arguments, "now"], row_arguments, strict=False))
        scores = [_score(each, inputs, by_row) for each in ranking.sorts.values()]
        shown = [float(count) for count in ranking.source.reference(*inputs)]
        values = [float(value or 0) for value in inputs]
        notes = [_NULL] if None in inputs else []
        if not notes and not (all(map(math.isfinite, values)) and ranking.source.in_range(*values)):
            notes.append(_ODD)
        priors = [value for name, value in by_row.items() if name.startswith("prior")]
        if not all(map(reference.count, priors)):
            notes.append(_NO_PRIOR if None in priors else _BAD_PRIOR)
        return (*scores, *([sum(shown)] if len(ranking.counts_shown) == 1 else shown)), notes

    def _add(self, what: str, key: Sequence[object]) -> None:
        self._counts[what] = self._counts.get(what, 0) + 1
        if self._counts[what] <= _EXAMPLES:
            self._keys.setdefault(what, []).append(",".join(map(str, key)))

    def _lines(self, *kinds: str) -> list[str]:
        return [
            f"{n:,} row{'s' * (n > 1)}: {what} (key {'; '.join(self._keys[what])}"
            f"{'; …' * (n > _EXAMPLES)})"
            for what, n in self._counts.items()
            if what in kinds
        ]


def _score(ranking: Ranking, inputs: Sequence[Stored], by_row: Mapping[str, Stored]) -> float:
    arguments = {name: by_row.get(name, value) for name, value in ranking.arguments.items()}
    now = {"now": float(by_row["now"] or 0)} if ranking.method.ages else {}
    return ranking.method.reference(*ranking.source.reference(*inputs), **arguments, **now)


def _error(actual: float, wanted: float) -> float:
    error = abs(actual - wanted) / max(abs(wanted), 1)
    return math.inf if math.isnan(error) else error


def _counts_differ(
    shown: Sequence[float | None], wanted: Sequence[float], tolerance: float
) -> bool:
    slack = tolerance * max(sum(wanted), 1)
    return any(a is None or not abs(a - b) <= slack for a, b in zip(shown, wanted, strict=True))
