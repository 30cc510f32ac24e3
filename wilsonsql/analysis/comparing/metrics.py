"""How good each order of the items is, by their later votes, and which differences are real."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wilsonsql.analysis.fitting.likelihood import Floats

RESAMPLES = 1000
_CELLS_AT_A_TIME = 1_000_000
_TINY = 1e-12


@dataclass(frozen=True)
class Interval:
    """A value and its 95% bootstrap interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.4f} ({self.low:.4f} to {self.high:.4f})"


@dataclass(frozen=True)
class Metric:
    """One measure of one candidate."""

    level: Interval
    #: Less that of the first candidate, on the same resamples.
    gain: Interval
    #: Whether the leader is ahead of it beyond chance, allowing for the number of candidates.
    beaten: bool


def evaluate(
    scores: Sequence[Floats],
    approval: Floats,
    top: int,
    seed: int,
    progress: Callable[[str], None],
    kinds: Sequence[int] = (),
    baselines: Sequence[int] = (),
) -> tuple[list[Metric], list[Metric]]:
    """Each candidate's mean approval of its `top` items, and its Spearman correlation with it.

    The items come in a random order, which breaks ties. Every candidate meets the same resamples.
    An item whose approval is NaN keeps its place, and is judged by the others of its kind. The
    candidates at the positions `baselines` cannot lead.
    """
    size = len(approval)
    orders = [np.argsort(-score, kind="stable") for score in scores]
    places = np.column_stack([0.5 - np.argsort(order) / size for order in orders])
    # In any resample, the top is all but surely drawn from this many of the first items.
    heads = [order[: top + 10 * int(top**0.5) + 30] for order in orders]
    later = _Later(approval, np.asarray(kinds if len(kinds) else [0] * size))
    # Where nothing like an item has later votes, the correlation has no evidence about it.
    counted = later.has_evidence[:, None]
    moments = np.hstack([counted, places * counted, places**2 * counted])

    def measure(weights: Floats) -> tuple[Floats, Floats]:
        approved, rank, square = later.figures(weights)
        tops = []
        for head in heads:
            taken = np.diff(np.minimum(weights[:, head].cumsum(axis=1), top), axis=1, prepend=0)
            total = (taken * approved[:, later.column[head]]).sum(axis=1)
            tops.append(total / np.maximum(taken.sum(axis=1), 1))
        n, x, xx = np.split(weights @ moments, [1, 1 + len(scores)], axis=1)
        y, xy = np.split(later.weighted(rank, weights) @ moments[:, : 1 + len(scores)], [1], axis=1)
        yy = later.weighted(square, weights) @ moments[:, :1]
        x, xx, xy, y, yy = (each / np.maximum(n, 1) for each in (x, xx, xy, y, yy))
        spread = np.sqrt(np.maximum((xx - x * x) * (yy - y * y), _TINY))
        return np.column_stack(tops), (xy - x * y) / spread

    random, batch = np.random.default_rng([seed, 1]), max(_CELLS_AT_A_TIME // size, 1)
    measured = [measure(np.ones((1, size)))]
    for done in range(0, RESAMPLES, batch):
        progress(f"resampling, {done} of {RESAMPLES}")
        draws = random.integers(size, size=(min(batch, RESAMPLES - done), size))
        measured.append(measure(np.array([np.bincount(d, minlength=size) for d in draws], float)))
    at_top, overall = (_metrics(np.vstack(each), baselines) for each in zip(*measured, strict=True))
    return at_top, overall


class _Later:
    """What the later votes say of each item: its own or, if it has none, those of its kind."""

    def __init__(self, approval: Floats, kinds: NDArray[np.intp]) -> None:
        self.judged = np.flatnonzero(~np.isnan(approval))
        own = approval[self.judged]
        _, value, times = np.unique(own, return_inverse=True, return_counts=True)
        rank = (np.cumsum(times) - times / 2)[value] / len(own) - 0.5  # equal ones share a rank
        self.own = (own, rank, rank**2)
        self.kinds, self.count = kinds[self.judged], kinds.max() + 1
        self.has_evidence = np.isin(kinds, self.kinds)
        #: Where each item is in a figure, which has the judged items and then the kinds.
        self.column = len(own) + kinds
        self.column[self.judged] = range(len(own))

    def figures(self, weights: Floats) -> Iterator[Floats]:
        """Approval, its rank, and that squared. A kind's mean is unsure, so it is resampled too."""
        if len(self.judged) == len(self.column):
            yield from (own[None] for own in self.own)
            return
        rows = weights[:, self.judged]
        peers = self._by_kind(rows)
        for own in self.own:
            sums = self._by_kind(rows * own)
            overall = sums.sum(axis=1) / np.maximum(peers.sum(axis=1), 1)
            # One imagined item at the overall mean steadies a kind that has few others, or none.
            means = (sums + overall[:, None]) / (peers + 1)
            yield np.hstack([np.broadcast_to(own, rows.shape), means])

    def weighted(self, figure: Floats, weights: Floats) -> Floats:
        return figure.take(self.column, axis=1) * weights

    def _by_kind(self, rows: Floats) -> Floats:
        return np.array([np.bincount(self.kinds, row, self.count) for row in rows])


def _metrics(values: Floats, baselines: Sequence[int]) -> list[Metric]:
    """`values` has a column for each candidate, and after the data's own row, one per resample."""
    leader = max((n for n in range(values.shape[1]) if n not in baselines), key=values[0].item)
    lead = values[:, [leader]] - values
    error = np.maximum(lead[1:].std(axis=0), _TINY)
    # The leader was picked by looking, so the bar is the largest of all the chance differences.
    bar = np.quantile((np.abs(lead[1:] - lead[1:].mean(axis=0)) / error).max(axis=1), 0.95)
    beaten = lead[0] > np.maximum(bar * error, _TINY)
    return [
        Metric(_interval(column), _interval(column - values[:, 0]), bool(lost))
        for column, lost in zip(values.T, beaten, strict=True)
    ]


def _interval(column: Floats) -> Interval:
    low, high = np.quantile(column[1:], [0.025, 0.975])
    return Interval(float(column[0]), float(low), float(high))
