"""A tally of 0.1.0 is upgraded while four clients vote."""

import random
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import psycopg

import wilsonsql
from benchmarks import checks, rivals
from benchmarks.results import Figure
from benchmarks.rivals import RELEASED
from benchmarks.timing import timed
from benchmarks.trial import Trial

_CLIENTS = 4


def run(trial: Trial) -> Iterator[Figure]:
    db, votes, items = trial.db, trial.case.rows, trial.case.rows // 10
    rivals.set_up(db, [RELEASED], items, votes)
    done, waits = threading.Event(), []

    def voter(seed: int) -> None:
        draw = random.Random(seed)
        with psycopg.connect(str(db.url), autocommit=True) as connection:
            while not done.wait(0.005):
                values = [1 + int(draw.random() ** 2 * items), draw.choice([1, 1, -1])]
                waits.append(timed(partial(connection.execute, rivals.vote(RELEASED), values))[0])

    with ThreadPoolExecutor() as pool:
        voters = [pool.submit(voter, seed) for seed in range(_CLIENTS)]
        try:
            seconds, _ = timed(lambda: wilsonsql.upgrade(db.connection))
        finally:
            done.set()
        for each in voters:
            each.result()
    checks.require(wilsonsql.status(db.connection).sound, "the ranking was not upgraded")
    counted = db.value("SELECT sum(up + down) FROM best")
    checks.require(counted == votes + len(waits), "a vote was lost")
    rivals.check(db, RELEASED)
    yield Figure("upgrade, time taken", "Python", seconds)
    yield Figure("upgrade, longest write", "Python", max(waits), limit=1)
