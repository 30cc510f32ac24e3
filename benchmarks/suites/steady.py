"""Five minutes of votes and reads on PostgreSQL, with and without an old snapshot held open."""

import random
import time
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from statistics import mean

import psycopg

from benchmarks import rivals
from benchmarks.results import Figure
from benchmarks.rivals import BY_HAND, OURS
from benchmarks.timing import timed
from benchmarks.trial import Trial

_NAMES = [BY_HAND, OURS]
_MINUTES = 5
_VOTES_A_SECOND, _VOTES_A_READ = 500, 25

_MEGABYTES = """
SELECT sum(pg_total_relation_size(oid))::float8 / 1e6 FROM pg_class
WHERE relkind = 'r' AND relnamespace::regnamespace::text ~ $1 AND relname NOT IN ('posts', 'votes')
"""
_TALLIES = {BY_HAND: "^hand$", OURS: "^wilsonsql_"}


def run(trial: Trial) -> Iterator[Figure]:
    db = trial.db
    rivals.set_up(db, _NAMES, trial.case.rows // 10, trial.case.rows)
    db.connection.prepare_threshold = 0
    yield from _vote_steadily(trial, "")
    with psycopg.connect(str(db.url)) as reporter:
        reporter.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        yield from _vote_steadily(trial, ", old snapshot")
    rivals.check(db)


def _vote_steadily(trial: Trial, condition: str) -> Iterator[Figure]:
    db, items, draw = trial.db, trial.case.rows // 10, random.Random(condition)
    for minute in range(1, _MINUTES + 1):
        start, times = time.perf_counter(), defaultdict(list)
        for n in range(_VOTES_A_READ if trial.once else 60 * _VOTES_A_SECOND):
            time.sleep(max(start + n / _VOTES_A_SECOND - time.perf_counter(), 0))
            values = [1 + int(draw.random() ** 2 * items), draw.choice([1, 1, -1])]
            for name in draw.sample(_NAMES, len(_NAMES)):  # whichever wakes the server is slower
                vote = partial(db.connection.execute, rivals.vote(name), values)
                times["one vote", name].append(timed(vote)[0])
                if n % _VOTES_A_READ == 0:
                    times["top 20", name].append(timed(db.job(rivals.top(name)))[0])
        when = f"minute {minute}"
        for job in ("one vote", "top 20"):
            ours, theirs = (mean(times[job, name]) for name in (OURS, BY_HAND))
            yield Figure(job + condition, when, ours, BY_HAND, theirs)
        ours, theirs = (db.run(_MEGABYTES, [_TALLIES[name]])[0][0] for name in (OURS, BY_HAND))
        yield Figure(f"size on disk{condition}", when, ours, BY_HAND, theirs, unit="MB")
