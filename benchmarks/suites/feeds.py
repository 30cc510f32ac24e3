"""The best rows of 100 parents, against a window function and a plain sort of their rows."""

from collections.abc import Iterator

from benchmarks import checks, sites
from benchmarks.queries import ORDER
from benchmarks.results import Figure
from benchmarks.trial import Trial
from wilsonsql import reference

WINDOW, SORT = "a window function", "a sort of their rows"
_PARENTS = list(range(0, 1000, 10))


def run(trial: Trial) -> Iterator[Figure]:
    db, parents = trial.db, f"ARRAY{_PARENTS}"
    sites.load(db, trial.case.rows, {"board": "floor(random() * 1000)::int"})
    db.run("CREATE INDEX ON posts (board)")
    sites.rank(db, within="board", feed=True)
    for source, view in sites.VIEWS.items():
        theirs = f"FROM {view} WHERE board = ANY ({parents})"
        rows = db.run(f"SELECT id, board {theirs} {ORDER}")
        numbered = f"SELECT *, row_number() OVER (PARTITION BY board {ORDER}) AS place {theirs}"
        window = f"FROM ({numbered}) AS r WHERE place <= 2"
        for job, n, cap, name, rival, goal in (
            ("a feed of 200, two from each", 200, 2, WINDOW, window, trial.goal(50)),
            ("a feed of 20, with no cap", 20, None, SORT, theirs, None),
        ):
            jobs = {
                name: f"SELECT id, score {rival} {ORDER} LIMIT {n}",
                source: f"SELECT id, score FROM {view}_feed({n}, {parents}, {cap or 'NULL'})",
            }
            race = trial.race({name: sites.prepared(db, sql) for name, sql in jobs.items()})
            for each, found in race.outputs.items():
                wanted = reference.feed(rows, n, _PARENTS, cap)
                checks.require(
                    [row[0] for row in found] == wanted, f"{each} is not the reference's"
                )
            yield race.figure(job, source, [name], goal)
