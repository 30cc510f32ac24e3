"""How good each order of the items is, by their later votes, and which differences are real."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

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
    scores: Sequence[Floats], approval: Floats, top: int, seed: int, progress: Callable[[str], None]
) -> tuple[list[Metric], list[Metric]]:
    """Each candidate's mean approval of its `top` items, and its Spearman correlation with it.

    The items come in a random order, which breaks ties. Every candidate meets the same resamples.
    """
    size = len(approval)
    orders = [np.argsort(-score, kind="stable") for score in scores]
    places = np.column_stack([0.5 - np.argsort(order) / size for order in orders])
    _, value, times = np.unique(approval, return_inverse=True, return_counts=True)
    outcome = (np.cumsum(times) - times / 2)[value] / size - 0.5  # equal ones share a rank
    moments = (
        places,
        places**2,
        places * outcome[:, None],
        outcome[:, None],
        outcome[:, None] ** 2,
    )
    # In any resample, the top is all but surely drawn from this many of the first items.
    heads = [order[: top + 10 * int(top**0.5) + 30] for order in orders]

    def measure(weights: Floats) -> tuple[Floats, Floats]:
        tops = []
        for head in heads:
            taken = np.diff(np.minimum(weights[:, head].cumsum(axis=1), top), axis=1, prepend=0)
            tops.append(taken @ approval[head] / np.maximum(taken.sum(axis=1), 1))
        x, xx, xy, y, yy = (weights @ moment / size for moment in moments)
        spread = np.sqrt(np.maximum((xx - x * x) * (yy - y * y), _TINY))
        return np.column_stack(tops), (xy - x * y) / spread

    random, batch = np.random.default_rng([seed, 1]), max(_CELLS_AT_A_TIME // size, 1)
    measured = [measure(np.ones((1, size)))]
    for done in range(0, RESAMPLES, batch):
        progress(f"resampling, {done} of {RESAMPLES}")
        draws = random.integers(size, size=(min(batch, RESAMPLES - done), size))
        measured.append(measure(np.array([np.bincount(d, minlength=size) for d in draws], float)))
    at_top, overall = (_metrics(np.vstack(each)) for each in zip(*measured, strict=True))
    return at_top, overall


def _metrics(values: Floats) -> list[Metric]:
    """`values` has a column for each candidate, and after the data's own row, one per resample."""
    lead = values[:, [values[0].argmax()]] - values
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
