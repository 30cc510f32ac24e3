"""The scores, priors and half-lives that `compare` tries, from the earlier votes alone."""

import math
from collections.abc import Sequence
from typing import Any

from wilsonsql.analysis import score_sql
from wilsonsql.analysis.comparing.splits import Split
from wilsonsql.analysis.fitting import likelihood
from wilsonsql.analysis.fitting.likelihood import Floats
from wilsonsql.analysis.options import refuse_age
from wilsonsql.errors import NoPrior, UsageError
from wilsonsql.scores import registry
from wilsonsql.syntax import durations

#: Options, such as `{"score": "wilson", "half_life": "7d"}`.
Candidate = dict[str, Any]

_BASELINES = ("wald", "average", "difference")
_SCORES = ("wilson", "bayes", "mean", "shopify", *_BASELINES)
_HALF_LIVES = "10s 1min 5min 15min 1h 3h 12h 1d 3d 7d 14d 30d 90d 180d 1y 2y 5y 10y 30y".split()  # noqa: SIM905
_SHARES_OF_THE_SPAN = (1 / 2, 1 / 8, 1 / 32)


def choose(
    split: Split, names: Sequence[str], priors: Sequence[str], half_lives: Sequence[str]
) -> tuple[list[Candidate], list[str]]:
    """The user's own score, then the others, plainest first. And notes on what was left out."""
    data, notes = split.data, []
    methods = [registry.find(name) for name in names or ("stars",) * data.has_stars + _SCORES]
    for name in names:
        refuse_age("compare", name, "Leave it out of --scores.")
    tried = [_prior(text) for text in priors]
    if any("prior_up" in method.parameters for method in methods):
        try:
            histogram = f"(SELECT *, 1 AS items FROM ({split.counts()}))"
            fitted = likelihood.estimate(data.work, histogram, data.counts).prior
            tried.append(likelihood.as_sides(fitted, data.counts))
        except NoPrior as error:
            notes.append(f"No fitted prior was tried. {error.cause}")
    plain: list[Candidate] = [{"score": method.name} for method in methods]
    with_prior = [
        {"score": method.name, "prior_up": up, "prior_down": down}
        for up, down in tried
        for method in methods
        if "prior_up" in method.parameters
    ]
    # Decay is tried on the user's score, the first one, and those with a prior.
    decaying = [c for c in [data.score, plain[0], *with_prior] if registry.find(c["score"]).decays]
    lives = list(half_lives) or ([] if split.cutoff is None else _half_lives(split.span))
    own = data.score | ({"half_life": data.ranking.half_life} if data.ranking.half_life else {})
    every = [own, data.score, *plain, *with_prior]
    every += [candidate | {"half_life": life} for life in lives for candidate in decaying]
    chosen: list[Candidate] = []
    for candidate in every:
        if candidate in chosen:
            continue
        try:
            _with_score(split, candidate, "SELECT 1")
        except UsageError as error:
            if (candidate not in with_prior and "half_life" not in candidate) or candidate is own:
                raise
            notes.append(f"{score_sql.format_options(candidate)} was not tried. {error.cause}")
        else:
            chosen.append(candidate)
    if len(chosen) < 2:
        raise UsageError("There is only one score to compare.", "Name others in --scores.")
    if all(map(is_baseline, chosen)):
        chosen.append({"score": "wilson"})
    return chosen, notes


def is_baseline(candidate: Candidate) -> bool:
    """Whether it is only there to measure against. A bound at z = 0 is the average."""
    return candidate["score"] in _BASELINES or candidate.get("z") == 0


def _prior(text: str) -> tuple[float, float]:
    try:
        up, down = map(float, text.split(":"))
    except ValueError:
        up = down = math.nan
    if not (0 < up < math.inf and 0 < down < math.inf):
        raise UsageError(f"--priors cannot hold {text!r}.", "Write up:down, such as 4:1,20:5.")
    return up, down


def _half_lives(span: float) -> list[str]:
    def nearest(target: float) -> str:
        return min(_HALF_LIVES, key=lambda t: abs(math.log(durations.seconds(t, "") / target)))

    return [nearest(span * share) for share in _SHARES_OF_THE_SPAN] if span > 0 else []


def _with_score(split: Split, candidate: Candidate, query: str) -> str:
    score = {name: value for name, value in candidate.items() if name != "half_life"}
    return score_sql.with_score(query, split.data.counts, score)


def scores_of(split: Split, candidates: Sequence[Candidate]) -> list[Floats]:
    """For each candidate, the score of each item, in the order of `listed`."""
    work, keys = split.data.work, ", ".join(split.key)
    tables: dict[str | None, str] = {}
    result = []
    for n, candidate in enumerate(candidates):
        work.set_activity(f"scoring, {n + 1} of {len(candidates)}")
        life = candidate.get("half_life")
        if life not in tables:
            tables[life] = f"counts_{n}"
            counts = split.counts(life and durations.seconds(life, "--half-lives"))
            # Ten digits, so that the order in which threads add cannot decide a tie.
            rounded = (f"CAST(printf('%.9e', {c}) AS DOUBLE) AS {c}" for c in split.data.counts)
            work.rows(
                f"CREATE TABLE {tables[life]} AS SELECT place, {', '.join(rounded)} FROM ({counts})"
                f" JOIN (SELECT {keys}, rowid AS place FROM listed) USING ({keys})"
            )
        query = _with_score(split, candidate, f"FROM {tables[life]}")
        result += work.arrays(f"SELECT score FROM ({query}) ORDER BY place")
    return result
