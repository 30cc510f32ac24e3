"""How good each order of the items is, by their later votes, and which differences are real."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wilsonsql.analysis.fitting.likelihood import Floats

RESAMPLES = 1000
_CELLS_AT_A_TIME = 2_000_000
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
    measure = _Measures(scores, approval, top, np.asarray(kinds if len(kinds) else [0] * size))
    random, batch = np.random.default_rng([seed, 1]), max(_CELLS_AT_A_TIME // size, 1)
    measured = [measure(np.ones((1, size)))]
    for done in range(0, RESAMPLES, batch):
        progress(f"resampling, {done} of {RESAMPLES}")
        draws = random.integers(size, size=(min(batch, RESAMPLES - done), size))
        measured.append(measure(np.array([np.bincount(d, minlength=size) for d in draws], float)))
    at_top, overall = (_metrics(np.vstack(each), baselines) for each in zip(*measured, strict=True))
    return at_top, overall


class _Measures:
    """Both measures of every candidate, given how often each item is in each of some resamples.

    An item is *judged* if it has later votes. Any other takes the means of its kind's judged items,
    which differ from resample to resample. So the items are sorted by kind, and summed by kind.
    """

    def __init__(
        self, scores: Sequence[Floats], approval: Floats, top: int, kinds: NDArray[np.intp]
    ) -> None:
        size, by_kind = len(approval), np.argsort(kinds, kind="stable")
        _, starts, self.kinds = np.unique(kinds[by_kind], return_index=True, return_inverse=True)
        self.blocks = [*map(slice, starts, [*starts[1:], size])]
        orders = [np.argsort(-score, kind="stable") for score in scores]
        # In any resample, the top is all but surely drawn from this many of the first items.
        position, self.top = np.argsort(by_kind), top
        self.heads = [position[order[: top + 10 * int(top**0.5) + 30]] for order in orders]
        self.judged = ~np.isnan(approval[by_kind])
        self.approval = np.nan_to_num(approval[by_kind])
        own, rank = self.approval[self.judged], np.zeros(size)
        _, value, times = np.unique(own, return_inverse=True, return_counts=True)
        rank[self.judged] = (np.cumsum(times) - times / 2)[value] / len(own) - 0.5  # ties share one
        self.outcomes = np.column_stack([self.judged, self.approval, rank, rank**2])
        # Where nothing of an item's kind is judged, the correlation has no evidence about it.
        counted = np.isin(self.kinds, self.kinds[self.judged])[:, None]
        places = np.column_stack([0.5 - np.argsort(order)[by_kind] / size for order in orders])
        x = np.hstack([counted, places * counted])  # a 1 before the places, to give plain sums too
        self.moments = np.hstack([x, x**2, x * rank[:, None], x * ~self.judged[:, None]])

    def __call__(self, weights: Floats) -> tuple[Floats, Floats]:
        sums = self._by_kind(weights, self.outcomes)
        total = sums.sum(axis=0)
        # One imagined item at the overall mean steadies a kind that has few judged ones, or none.
        means = (sums + total / np.maximum(total[:, :1], 1)) / (sums[..., :1] + 1)
        xs, squares, products, unjudged = np.split(self._by_kind(weights, self.moments), 4, axis=2)
        n = np.maximum(xs[..., :1].sum(axis=0), 1)
        x, xx, xy = (
            e.sum(axis=0) / n for e in (xs, squares, products + unjudged * means[..., 2:3])
        )
        y, yy = xy[:, :1], (sums[..., 3:] + unjudged[..., :1] * means[..., 3:]).sum(axis=0) / n
        spread = np.sqrt(np.maximum((xx - x * x) * (yy - y * y), _TINY))
        tops = [self._top(weights, head, means[..., 1].T) for head in self.heads]
        return np.column_stack(tops), ((xy - x * y) / spread)[:, 1:]

    def _top(self, weights: Floats, head: NDArray[np.intp], means: Floats) -> Floats:
        reached = np.minimum(weights.take(head, axis=1).cumsum(axis=1), self.top)
        taken, rest = np.diff(reached, axis=1, prepend=0), np.flatnonzero(~self.judged[head])
        borrowed = taken.take(rest, axis=1) * means.take(self.kinds[head[rest]], axis=1)
        total = taken @ self.approval[head] + borrowed.sum(axis=1)
        return np.asarray(total / np.maximum(reached[:, -1], 1))

    def _by_kind(self, weights: Floats, columns: Floats) -> Floats:
        """Weighted sums, by kind, resample and column."""
        return np.array([weights[:, block] @ columns[block] for block in self.blocks])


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
