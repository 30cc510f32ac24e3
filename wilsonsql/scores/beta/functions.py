"""PL/pgSQL functions for the Bayesian score, each tuned to one risk."""

from functools import lru_cache

from wilsonsql.scores.beta.patches import (
    DEFAULT_RISK,
    SMALLEST_PRIOR,
    TUNED_RISKS,
    VARIABLES,
    AccuracyError,
    Box,
    require_positive,
)
from wilsonsql.syntax import templates

# In the order in which they are tried. The first two only save time: more votes need fewer terms.
# Where a and b are both smaller still, the quantile leaps from near 0 to near 1 and a fit would
# be long, for the sake of unvoted items under an unusual prior.
BOXES = (
    Box(12, 12),
    Box(3, 3),
    Box(1, 1),
    Box(1, SMALLEST_PRIOR, b_high=1),
    Box(SMALLEST_PRIOR, 1, a_high=1),
    Box(0.1, 0.1, a_high=1, b_high=1),
)


def score_function(name: str, risk: float) -> str:
    """CREATE FUNCTION for ``name(up, down, prior_up, prior_down)``; the name comes quoted."""
    require_positive("risk", risk)
    return _function(name, float(risk), takes_risk=False)


def library_function() -> str:
    """CREATE FUNCTION for wilsonsql.bayes_score, freshly fitted."""
    return _function("wilsonsql.bayes_score", DEFAULT_RISK, takes_risk=True)


def _function(name: str, risk: float, *, takes_risk: bool) -> str:
    return templates.render_file(
        "postgresql/bayes_function.sql",
        name=name,
        risk=risk,
        takes_risk=takes_risk,
        smallest=SMALLEST_PRIOR,
        variables=VARIABLES,
        patches=_patches(risk) if TUNED_RISKS[0] <= risk <= TUNED_RISKS[1] else [],
    )


@lru_cache(maxsize=32)
def _patches(risk: float) -> list[tuple[Box, str | None]]:
    from wilsonsql.scores.beta.fitting import cover  # Here, as SciPy is slow to import.

    patches: list[tuple[Box, str | None]] = []
    for box in BOXES:
        try:
            patches += [(patch.box, patch.score()) for patch in cover(risk, box)]
        except AccuracyError:
            # SciPy is wrong at a few scattered points, and one of them should cost only speed.
            patches.append((box, None))
    return patches
