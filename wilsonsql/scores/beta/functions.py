"""PL/pgSQL functions for the Bayesian score, each tuned to one risk."""

from functools import lru_cache
from textwrap import indent

from wilsonsql.scores.beta.patches import (
    DEFAULT_RISK,
    SMALLEST_PRIOR,
    TUNED_RISKS,
    VARIABLES,
    AccuracyError,
    Box,
    require_positive,
)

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

_FUNCTION = """\
-- {description}
CREATE OR REPLACE FUNCTION {name}(up double precision, down double precision, \
prior_up double precision DEFAULT 1, prior_down double precision DEFAULT 1{risk_argument})
RETURNS double precision
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE
AS $$
DECLARE
    a double precision := prior_up + {up};
    b double precision := prior_down + {down};
{variables}BEGIN
{tuned}    RETURN wilsonsql._bayes_exact(a, b, prior_up, prior_down, {risk});
END
$$;
"""

_COUNT = """\
CASE WHEN {0} BETWEEN 1e-100 AND 1e100 THEN {0}
        WHEN {0} > 1e100 AND {0} < 'Infinity' THEN 1e100 ELSE 0 END"""

_TUNED = """\
    IF {guard}prior_up > 0 AND prior_down > 0
        AND a BETWEEN {smallest} AND 1e101 AND b BETWEEN {smallest} AND 1e101
    THEN
        -- With no downvotes and a flat prior, the distribution function is x^a.
        IF b = 1 THEN
            RETURN {level!r} ^ (1/a);
        END IF;
        -- Rational functions fitted to the exact quantile at risk {risk:g}, to within 1e-9.
{assignments}        {branches}        END IF;
    END IF;
"""


def score_function(name: str, risk: float) -> str:
    """CREATE FUNCTION for ``name(up, down, prior_up, prior_down)``; the name comes quoted."""
    require_positive("risk", risk)
    return _function(name, float(risk), takes_risk=False)


def library_function() -> str:
    """CREATE FUNCTION for wilsonsql.bayes_score, freshly fitted."""
    return _function("wilsonsql.bayes_score", DEFAULT_RISK, takes_risk=True)


def _function(name: str, risk: float, *, takes_risk: bool) -> str:
    variables = tuned = ""
    if TUNED_RISKS[0] <= risk <= TUNED_RISKS[1]:
        variables = "".join(f"    {variable} double precision;\n" for variable, _ in VARIABLES)
        tuned = _TUNED.format(
            risk=risk,
            level=1 / (1 + risk),
            guard=f"risk = {risk!r} AND " if takes_risk else "",
            smallest=SMALLEST_PRIOR,
            assignments="".join(f"        {variable} := {sql};\n" for variable, sql in VARIABLES),
            branches=_branches(risk),
        )
    risk_sql = "risk" if takes_risk else repr(risk)
    return _FUNCTION.format(
        description=f"The Bayesian score: the 1 / (1 + {risk_sql}) quantile of the beta posterior.",
        name=name,
        risk_argument=f", risk double precision DEFAULT {risk!r}" if takes_risk else "",
        up=_COUNT.format("up"),
        down=_COUNT.format("down"),
        variables=variables,
        tuned=tuned,
        risk=risk_sql,
    )


@lru_cache(maxsize=32)
def _branches(risk: float) -> str:
    """A statement for each patch, not one CASE: a transaction sets up only those that it runs."""
    from wilsonsql.scores.beta.fitting import cover  # Here, as SciPy is slow to import.

    branches: list[tuple[Box, str]] = []
    for box in BOXES:
        try:
            branches += [(patch.box, f"RETURN {patch.score()};") for patch in cover(risk, box)]
        except AccuracyError:
            # SciPy is wrong at a few scattered points, and one of them should cost only speed.
            branches.append(
                (box, "NULL;  -- No fit passed its check, so the iteration takes over.")
            )
    return "        ELS".join(
        f"IF {box.condition()} THEN\n{indent(statement, ' ' * 12)}\n" for box, statement in branches
    )
