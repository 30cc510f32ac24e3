"""A prior for mean ratings.

Ratings vary less than up and down votes with the same mean, by an amount that only the data can
tell. So a mean of n ratings is taken to be normal, with the variance `between + within / n`. The
best guess of an item's quality then adds `within / between` imagined ratings at the overall mean.
"""

from collections.abc import Sequence

import numpy as np
from scipy import optimize

from wilsonsql.analysis.fitting.groups import Spread
from wilsonsql.analysis.fitting.likelihood import (
    ALL_ALIKE,
    BY_CHANCE,
    KEEP,
    Estimate,
    require_enough,
)
from wilsonsql.analysis.workspace import Workspace
from wilsonsql.errors import NoPrior

_LOG_WEAKEST, _LOG_STRONGEST = -12.0, 25.0


def estimate(work: Workspace, histogram: str) -> tuple[Estimate, Spread]:
    """`histogram` has `up` and `down`, and in `items`, how many items have them."""
    work.set_activity("fitting the prior")
    voters, items, sums, squares = work.arrays(f"""
        SELECT CAST(printf('%.3e', n) AS DOUBLE), CAST(sum(items) AS DOUBLE),
               sum(items * up / n), sum(items * pow(up / n, 2))
        FROM (SELECT *, up + down AS n FROM {histogram}) WHERE n > 0 GROUP BY 1 ORDER BY 1""")
    require_enough(int(items[voters > 1].sum()))
    size = items.sum()
    if squares.sum() / size - (sums.sum() / size) ** 2 < 1e-12:
        raise NoPrior(ALL_ALIKE, KEEP)

    def best_for(log_strength: float) -> tuple[float, float, float]:
        """The log-likelihood, the mean and `between`."""
        weights = 1 / (1 + np.exp(log_strength) / voters)
        mean = weights @ sums / (weights @ items)
        between = max(weights @ (squares - 2 * mean * sums + mean**2 * items) / size, 1e-300)
        twice = items @ np.log(weights) - size * np.log(2 * np.pi * np.e * between)
        return twice / 2, mean, between

    def loss(log_strength: float) -> float:
        return -2 * best_for(log_strength)[0]

    start = min(np.arange(_LOG_WEAKEST, _LOG_STRONGEST), key=loss)
    best = optimize.minimize_scalar(loss, bounds=(start - 1, start + 1))
    if loss(_LOG_WEAKEST) - best.fun < BY_CHANCE:
        raise NoPrior(
            "There is too little data to fit a prior: the mean ratings of items with few voters "
            "vary no more than those of items with many.",
            f"Give the counts of --stars, if you have them. {KEEP}",
        )
    if loss(_LOG_STRONGEST) - best.fun < BY_CHANCE:
        raise NoPrior(ALL_ALIKE, KEEP)

    def beyond(log_strength: float) -> float:
        return float(loss(log_strength) - best.fun - 1.96**2)

    ends = np.exp(
        [
            optimize.brentq(beyond, best.x, limit) if beyond(limit) > 0 else limit
            for limit in (_LOG_WEAKEST, _LOG_STRONGEST)
        ]
    ).tolist()
    log_likelihood, mean, between = map(float, best_for(best.x))
    strength, shares = float(np.exp(best.x)), (mean, 1 - mean)
    prior = tuple(share * strength for share in shares)
    intervals = tuple((share * ends[0], share * ends[1]) for share in shares)
    return Estimate(prior, intervals, log_likelihood), Spread(mean, between, between * strength)


def spread_of_stars(work: Workspace, histogram: str, counts: Sequence[str]) -> Spread:
    """Measured directly, since a Dirichlet does not know that 4 stars are close to 5."""
    worths = np.linspace(0, 1, len(counts))
    m1, m2 = (
        " + ".join(f"{w**power}::DOUBLE * {c}" for w, c in zip(worths, counts, strict=True))
        for power in (1, 2)
    )
    [(mean, square, noise)] = work.rows(f"""
        SELECT weighted_avg(m1, items), weighted_avg(m2, items),
               weighted_avg((m2 - m1 * m1) * n / (n - 1), items)
        FROM (SELECT items, {" + ".join(counts)} AS n, ({m1}) / n AS m1, ({m2}) / n AS m2
              FROM {histogram}) WHERE n > 1""")
    noise = max(noise, 1e-9)
    return Spread(mean, max(square - mean**2 - noise, noise * 1e-6), noise)
