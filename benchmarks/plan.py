"""Which suite runs on which engine, input and size.

The whole cross product would take many hours. So every input runs at a million rows, and
heavy-tailed counts run at every size.
"""

import itertools
from collections.abc import Callable, Iterable, Iterator

from benchmarks.engines import EVERY, INDEXED, NONE, SCANNING, TITLES
from benchmarks.inputs import HEAVY, PARENTS, RATED, STEAM, STEAM_ROWS, TYPED, UNTUNED
from benchmarks.results import MILLION, TEN_MILLION, THOUSAND, Case, Figure
from benchmarks.suites import (
    authors,
    bayes,
    cluster,
    commands,
    contention,
    decay,
    demo,
    feeds,
    files,
    gravity,
    live,
    plpython,
    price,
    reading,
    scores,
    sorts,
    startup,
    steady,
    tallies,
    threads,
    upgrade,
    voting,
    wilson,
)
from benchmarks.trial import Trial

SUITES: dict[str, Callable[[Trial], Iterator[Figure]]] = {
    module.__name__.rpartition(".")[2]: module.run
    for module in (
        *(wilson, scores, bayes, plpython, price, tallies, voting, contention, reading, steady),
        *(decay, threads, feeds, gravity, sorts, authors),
        *(cluster, live, upgrade, commands, startup, demo, files),
    )
}

_SIZES = (THOUSAND, MILLION, TEN_MILLION)
_POSTGRESQL = ["postgresql"]
#: These scan on one core, and a score costs them the same for each row at any size.
_ONE_CORE = ["sqlite", "mysql", "mariadb"]


def _cross(
    suite: str,
    engines: Iterable[str],
    inputs: Iterable[str] = (HEAVY,),
    sizes: Iterable[int] = (MILLION,),
) -> list[Case]:
    return [Case(suite, *each) for each in itertools.product(engines, inputs, sizes)]


_USUAL = [
    *_cross("wilson", EVERY, sizes=_SIZES),
    *_cross("wilson", EVERY, [STEAM], [STEAM_ROWS]),
    *_cross("wilson", EVERY, UNTUNED),
    *_cross("wilson", _POSTGRESQL, TYPED),
    *_cross("scores", ["postgresql", *SCANNING], [HEAVY, RATED]),
    *_cross("scores", _ONE_CORE, [HEAVY, RATED], [100_000]),
    *_cross("bayes", ["postgresql", *SCANNING]),
    *_cross("bayes", _ONE_CORE, sizes=[100_000]),
    *_cross("bayes", ["duckdb", "clickhouse"], ["uniform counts"]),
    *_cross("plpython", ["plpython"]),
    *_cross("plpython", ["plpython"], [STEAM], [STEAM_ROWS]),
    *_cross("plpython", ["plpython"], plpython.OTHER_INPUTS, [100_000]),
    *_cross("price", INDEXED),
    *_cross("tallies", EVERY),
    *_cross("voting", _POSTGRESQL),
    *_cross("contention", _POSTGRESQL),
    *_cross("reading", _POSTGRESQL),
    *_cross("steady", _POSTGRESQL),
    *_cross("decay", _POSTGRESQL, [HEAVY, "all zeros", "all ties", "one popular item"]),
    *_cross("decay", _POSTGRESQL, ["uniform counts", "uuid keys", PARENTS], [100_000]),
    *_cross("threads", _POSTGRESQL, threads.SHAPES),
    *_cross("feeds", _POSTGRESQL),
    *_cross("gravity", _POSTGRESQL, gravity.HISTORIES),
    *_cross("sorts", _POSTGRESQL),
    *_cross("authors", _POSTGRESQL),
    *_cross("cluster", ["spark"], sizes=[100_000_000]),
    *_cross("live", _POSTGRESQL, sizes=[TEN_MILLION]),
    *_cross("upgrade", _POSTGRESQL, sizes=[TEN_MILLION]),
    *_cross("commands", [*INDEXED, "duckdb"], sizes=[THOUSAND]),
    *_cross("commands", ["postgresql", "sqlite", "duckdb"]),
    *_cross("startup", [NONE], [NONE], [0]),
    *_cross("demo", [NONE]),
    *_cross("files", [NONE], sizes=_SIZES),
]

#: These run only with `--long`.
LONG = [
    *_cross("commands", ["mysql", "mariadb"]),
    *_cross("commands", [*INDEXED, "duckdb"], sizes=[TEN_MILLION]),
]

#: By engine, so that each is started once.
CASES = sorted(_USUAL + LONG, key=lambda case: [*TITLES, NONE].index(case.engine))
