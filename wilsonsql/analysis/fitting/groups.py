"""A prior for each author, shrunk towards the whole.

An item's quality is its author's level plus its own deviation. The overall fit gives the variance
of quality, and the likeness of one author's items tells how much of that is the author's. Each
author's level is then a precision-weighted mean of the overall level and of that author's items, so
one item with a million votes counts as one well-known item and no more.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from wilsonsql.analysis.workspace import Workspace
from wilsonsql.errors import NoPrior

_FEWEST_GROUPS = 2
# However alike an author's items seem, some of their variance stays their own.
_MOST_EXPLAINED = 0.95


class Spread(NamedTuple):
    """How items and their votes vary, in shares of the scale."""

    mean: float
    #: The variance of quality between items.
    quality: float
    #: The variance of the votes on one item.
    noise: float

    @classmethod
    def of_beta(cls, up: float, down: float) -> "Spread":
        mean = up / (up + down)
        quality = mean * (1 - mean) / (up + down + 1)
        return cls(mean, quality, quality * (up + down))


def shrink(work: Workspace, sides: str, key: Sequence[str], spread: Spread) -> float:
    """Makes the table `priors`. Gives the share of the variance of quality that is the authors'.

    `sides` has the key, `up`, `down` and `items`.
    """
    work.set_activity("fitting each group's prior")
    keys = ", ".join(key)
    mean, quality, noise = spread
    one_vote = quality + noise
    rows = f"""(
        SELECT {keys}, items, up + down AS n,
               CASE WHEN n > 0 THEN up / n - {mean!r} ELSE 0 END AS gap,
               CASE WHEN n > 0 THEN {noise!r}::DOUBLE / n END AS noise
        FROM {sides} WHERE {" AND ".join(f"{name} IS NOT NULL" for name in key)})"""
    # Over pairs of different items of one author, the product of the gaps estimates the variance.
    [(groups, products, chance, weights)] = work.rows(f"""
        SELECT count(*), sum(products), sum(2 * pairs / weight), sum(pairs) FROM (
          SELECT (pow(sum(items * w * gap), 2) - sum(items * pow(w * gap, 2))) / sum(items * w)
                   AS products,
                 (pow(sum(items * w), 2) - sum(items * w * w)) / sum(items * w) AS pairs,
                 sum(items * w) AS weight
          FROM (SELECT *, 1 / ({quality!r} + noise) AS w FROM {rows} WHERE n > 0)
          GROUP BY {keys} HAVING sum(items) > 1)""")
    if groups < _FEWEST_GROUPS:
        raise NoPrior(
            f"There is too little data for --by: {groups} group(s) have more than one item with "
            f"votes, and it takes {_FEWEST_GROUPS}.",
            "Leave out --by, and use one prior for all.",
        )
    beyond_chance = products > 2.33 * math.sqrt(chance)  # which chance does one time in 100
    between = min(products / weights, _MOST_EXPLAINED * quality) if beyond_chance else 0.0
    within = quality - between
    work.rows(f"""
        CREATE TABLE priors AS
        SELECT {keys}, items, votes, level * strength AS prior_up,
               (1 - level) * strength AS prior_down
        FROM (
          SELECT *, {between!r}::DOUBLE / (1 + {between!r} * precision) AS doubt,
                 {mean!r} + doubt * pull AS level,
                 {one_vote!r}::DOUBLE / ({within!r} + doubt) - 1 AS strength
          FROM (
            SELECT {keys}, CAST(sum(items) AS BIGINT) AS items, sum(items * n) AS votes,
                   coalesce(sum(items / ({within!r} + noise)), 0) AS precision,
                   coalesce(sum(items * gap / ({within!r} + noise)), 0) AS pull
            FROM {rows} GROUP BY {keys}))
        ORDER BY prior_up / (prior_up + prior_down) DESC, {keys}""")
    return between / quality
