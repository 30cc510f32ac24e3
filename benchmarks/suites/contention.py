"""Sixteen clients that vote at once on PostgreSQL, sent by pgbench."""

import re
import statistics
import subprocess
from collections.abc import Iterator

from benchmarks import rivals
from benchmarks.results import Figure
from benchmarks.rivals import BARE, BY_HAND, OURS, SCHEMAS
from benchmarks.trial import Trial

_NAMES = [BY_HAND, OURS, BARE]
_CLIENTS = 16

_POPULAR = """
BEGIN ISOLATION LEVEL {level};
INSERT INTO {schema}.votes VALUES (7, 1);
\\sleep 2 ms
COMMIT;
"""
_APART = """
\\set item 1 + :client_id + 16 * random(0, {items} / 16 - 1)
BEGIN ISOLATION LEVEL SERIALIZABLE;
INSERT INTO {schema}.votes VALUES (:item, 1);
COMMIT;
"""


def run(trial: Trial) -> Iterator[Figure]:
    items = trial.case.rows // 10
    rivals.set_up(trial.db, _NAMES, items)
    for level, goal in (("READ COMMITTED", 10), ("REPEATABLE READ", None)):
        job = f"one item, {level}"
        seconds, failed = _race(trial, _POPULAR, level=level)
        yield Figure(job, OURS, seconds[OURS], BY_HAND, seconds[BY_HAND], goal)
        yield Figure(job, OURS, seconds[OURS], BARE, seconds[BARE])
        yield Figure(job, "failures", failed[OURS], limit=0, unit="%")
    job = "each on its own items, SERIALIZABLE"
    seconds, failed = _race(trial, _APART, items=items)
    yield from (Figure(job, OURS, seconds[OURS], name, seconds[name]) for name in (BY_HAND, BARE))
    yield Figure(job, "failures", failed[OURS], limit=failed[BARE] + 1, unit="%")
    rivals.check(trial.db)


def _race(trial: Trial, script: str, **values: object) -> list[dict[str, float]]:
    """For each rival, the seconds for each commit, and the percentage of transactions that fail."""
    rounds = [
        {name: pgbench(trial, script.format(schema=SCHEMAS[name], **values)) for name in _NAMES}
        for _ in range(1 if trial.once else 3)
    ]
    return [{n: statistics.median(each[n][i] for each in rounds) for n in _NAMES} for i in (0, 1)]


def pgbench(trial: Trial, script: str) -> tuple[float, float]:
    length = "--transactions=5" if trial.once else "--time=3"
    options = ["--no-vacuum", "--protocol=prepared", f"--client={_CLIENTS}", length, "--file=-"]
    command = [trial.db.driver.server.bin / "pgbench", *options, trial.db.url]
    report = subprocess.run(
        command, input=script, capture_output=True, text=True, check=True
    ).stdout
    [rate], [failed] = (re.findall(each, report) for each in (r"tps = (\S+)", r"failed.*\((.*)%"))
    return 1 / float(rate), float(failed)
