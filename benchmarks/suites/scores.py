"""The top 20 by each other score, against its formula as people paste it."""

from collections.abc import Iterator

import wilsonsql
from benchmarks import checks, inputs, pasted, queries
from benchmarks.engines import INDEXED, WARM_UP
from benchmarks.pasted import FORMULA
from benchmarks.results import Figure
from benchmarks.timing import Pace
from benchmarks.trial import Trial
from wilsonsql.scores.registry import SCORES

#: These read more than two counts.
_RATED = ("stars", "hot")
#: These have suites of their own.
_ELSEWHERE = ("wilson", "bayes", "gravity")


def run(trial: Trial) -> Iterator[Figure]:
    db = trial.db
    shape = inputs.load(db, trial.case.input, trial.case.rows)
    ranked = "comments"
    if db.name in INDEXED:  # a copy, so that the scans do not find its index
        inputs.load(db, trial.case.input, trial.case.rows, ranked := "ranked")
    if db.name in queries.FUNCTIONS:
        wilsonsql.install(db.connection)
    pace = Pace(seconds=0.5, warm_up=WARM_UP.get(db.name, 0))
    for score in SCORES:
        if score in _ELSEWHERE or (score in _RATED) != (trial.case.input == inputs.RATED):
            continue
        db.create(queries.ranking(shape, score).updated({"table": ranked}))
        ours = queries.scans(shape, score, db.name) | {"view": queries.view(shape)}
        jobs = {FORMULA: pasted.top(score, shape, db.name)} | ours
        race = trial.race({name: db.job(sql) for name, sql in jobs.items()}, pace)
        checks.top_rows(db, trial.case, score, race.outputs)
        for name in ours:
            yield race.figure(score, name, [FORMULA])
        db.drop("best")
