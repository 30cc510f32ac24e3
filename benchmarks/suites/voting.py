"""One client's writes to vote rows on PostgreSQL, against a row trigger with the same index."""

import itertools
import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from benchmarks import rivals
from benchmarks.engines import Database
from benchmarks.results import Figure
from benchmarks.rivals import BARE, BY_DEFINER, BY_HAND, DECAYING, OURS, RELEASED, SCHEMAS
from benchmarks.timing import THRICE, Job, Pace, Race
from benchmarks.trial import Trial

WITHDRAWAL, TENTH = "vote and withdraw", "a tenth as many"
_NAMES = [RELEASED, BY_HAND, BY_DEFINER, OURS, DECAYING, BARE]
#: Only some votes fold the backlog, so single votes are timed in runs and the mean is taken.
_RUN = 160
#: Ten times the work in ten times as long, give or take the noise.
_LINEAR = 0.09


def run(trial: Trial) -> Iterator[Figure]:
    db, items = trial.db, trial.case.rows // 10
    rivals.set_up(db, _NAMES, items)

    def each(job: Callable[[str], Job], pace: Pace) -> Race:
        return trial.race({name: job(name) for name in _NAMES}, pace)

    def figures(job: str, race: Race, goal: float | None) -> Iterator[Figure]:
        yield race.figure(job, OURS, [BY_HAND], goal)
        yield race.figure(job, DECAYING, [BY_HAND])
        for other in (BY_DEFINER, RELEASED, BARE):
            yield race.figure(job, OURS, [other])

    def singles(name: str) -> Job:
        draw, sql = random.Random(0), rivals.vote(name)
        return lambda: [
            db.connection.execute(sql, [draw.randint(1, items), draw.choice([1, 1, -1])])
            for _ in range(_RUN)
        ]

    def bulk(votes: int, spread: int, name: str) -> Job:
        values = f"1 + n * 7 % {spread}, 1 - 2 * (n % 4 = 0)::int"
        rows = f"SELECT {values} FROM generate_series(1, {votes}) AS n"
        return db.job(f"INSERT INTO {SCHEMAS[name]}.votes {rows}")

    def long_transaction(votes: int, name: str) -> Job:
        insert = f"INSERT INTO {SCHEMAS[name]}.votes VALUES (7, 1)"
        return db.job(f"DO $$ BEGIN FOR n IN 1..{votes} LOOP {insert}; END LOOP; END $$")

    def scaled(job: str, write: Callable[[int], Job], votes: int) -> Figure:
        race = trial.race({TENTH: write(votes), OURS: write(10 * votes)}, THRICE)
        return race.figure(job.format(10 * votes), OURS, [TENTH], trial.goal(_LINEAR))

    db.connection.prepare_threshold = 0
    for fsync in ("off", "on"):
        with _fsync(db, fsync):
            race = each(singles, Pace(seconds=10, patience=10))
        means = {name: seconds / _RUN for name, seconds in race.seconds.items()}
        yield from figures(f"one vote, fsync {fsync}", replace(race, seconds=means), 1)
    db.connection.prepare_threshold = None
    for spread in (items // 100, items // 10, items):
        race = each(partial(bulk, items, spread), Pace(patience=12))
        yield from figures(f"{items:,} votes on {spread:,} items", race, trial.goal(10))
    yield scaled("{:,} votes in one statement", lambda n: bulk(n, n // 100, OURS), items)
    job, statements = "{:,} statements on one item", items // 20
    race = each(partial(long_transaction, statements), Pace(patience=12))
    yield from figures(job.format(statements), race, trial.goal(10))
    yield scaled(job, lambda n: long_transaction(n, OURS), statements)
    for name in (OURS, DECAYING):
        rivals.check(db, name)
        yield from _popular(trial, name)


@contextmanager
def _fsync(db: Database, value: str) -> Iterator[None]:
    def alter(change: str) -> None:
        db.run(f"ALTER SYSTEM {change}")
        db.run("SELECT pg_reload_conf()")

    alter(f"SET fsync = {value}")
    try:
        yield
    finally:
        alter("RESET fsync")


def _popular(trial: Trial, name: str) -> Iterator[Figure]:
    """A vote and its withdrawal must cost no more on an item with many votes."""
    db, schema = trial.db, SCHEMAS[name]
    db.run(f"TRUNCATE {schema}.votes; CREATE INDEX ON {schema}.votes (value)")
    marks = itertools.count(2)

    def cast_and_withdraw(item: int) -> None:
        db.run(f"INSERT INTO {schema}.votes VALUES ({item}, {(mark := next(marks))})")
        db.run(f"DELETE FROM {schema}.votes WHERE value = {mark}")

    jobs = {}
    for item, votes in enumerate((10, max(trial.case.rows // 100, 20), trial.case.rows), 1):
        db.run(
            f"INSERT INTO {schema}.votes SELECT {item}, 1, now() - n * interval '1 second' "
            f"FROM generate_series(1, {votes}) AS n"
        )
        jobs[f"an item with {votes:,}"] = partial(cast_and_withdraw, item)
    db.run(f"ANALYZE {schema}.votes")
    race, (few, *others) = trial.race(jobs), jobs
    for many in others:  # the same cost, give or take the noise
        yield race.figure(f"{WITHDRAWAL}, {many}", name, [few], 0.9, ours=many)
