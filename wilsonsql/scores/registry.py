"""The scores on offer. Each is a formula file, a reference function and one entry here."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from wilsonsql import reference
from wilsonsql.errors import UsageError, nearest


@dataclass(frozen=True)
class Score:
    name: str
    #: The name of its SQL function and of its file in `sql/formulas/` or `sql/postgresql/`.
    function: str
    #: Takes the counts by position and the parameters by name.
    reference: Callable[..., float]
    #: The arguments after the counts, in order, each with its default. None means it is required.
    parameters: Mapping[str, float | None] = field(default_factory=dict)
    #: How far the database may be from the reference; relative for scores above 1.
    tolerance: float = 1e-12
    #: Whether it can rank votes that decay.
    decays: bool = False
    #: Whether it reads the clock. Its reference then takes `now`, in seconds since 1970.
    ages: bool = False


_FLAT = {"prior_up": 1.0, "prior_down": 1.0}


SCORES = {
    score.name: score
    for score in (
        Score("wilson", "wilson_lower", reference.wilson_lower, {"z": 1.96}, decays=True),
        Score(
            "bayes", "bayes_score", reference.bayes_score, _FLAT | {"risk": 5.0}, 1e-9, decays=True
        ),
        Score("mean", "bayes_mean", reference.bayes_mean, _FLAT, decays=True),
        Score("stars", "stars_lower", reference.stars_lower, {"z": 1.65}, decays=True),
        Score("wilson_upper", "wilson_upper", reference.wilson_upper, {"z": 1.96}),
        Score("difference", "difference", reference.difference),
        Score("average", "average", reference.average),
        Score("wald", "wald_lower", reference.wald_lower, {"z": 1.96}),
        Score("shopify", "shopify", reference.shopify),
        Score("slices", "slices", reference.slices),
        Score("hot", "hot", reference.hot, {"at": None}),
        Score("gravity", "gravity", reference.gravity, {"at": None, "gravity": 1.8}, ages=True),
        Score("controversy", "controversy", reference.controversy),
    )
}


def find(name: str) -> Score:
    """The score with this name, or with this SQL function."""
    wanted = name.strip().lower().replace("-", "_")
    for score in SCORES.values():
        if wanted in (score.name, score.function):
            return score
    guess = nearest(wanted, SCORES)
    raise UsageError(
        f"There is no score called {name!r}.",
        (f"Did you mean {guess}? " if guess else "") + f"The scores are {', '.join(SCORES)}.",
    )
