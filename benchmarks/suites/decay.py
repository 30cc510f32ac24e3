"""The top 20 from vote rows on PostgreSQL: the view against GROUP BY, and `_top` against a scan."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import wilsonsql
from benchmarks import checks, forum
from benchmarks.forum import GROUP_BY
from benchmarks.inputs import HEAVY, PARENTS
from benchmarks.queries import ORDER
from benchmarks.results import Figure
from benchmarks.timing import timed
from benchmarks.trial import Trial

LEAN = "a lean scan"
_GOALS = {"7d": 200, "10y": 50}


@dataclass(frozen=True)
class History:
    """How the posts were voted on. Each field is SQL, over a post's number n."""

    votes: str
    quality: str = "random() ^ 0.35"
    #: In days. By default a vote is cast in the weeks after its post's birth.
    age: str = "greatest(born + 10 * ln(1 - random()), born * random() / 100)"
    key: str = "n"


HISTORIES = {
    # Pareto-distributed votes, five an item on average.
    HEAVY: History("least(floor(0.62 * (1 - random()) ^ -1), 3000)"),
    "all zeros": History("0"),
    "all ties": History("1", quality="2", age="1"),
    "uniform counts": History("floor(random() * 4)", quality="0.5", age="random() * 30"),
    "one popular item": History("CASE n WHEN 7 THEN {rows} ELSE (n % 10 = 0)::int END"),
    "uuid keys": History("floor(random() * 3)", key="md5(n::text)::uuid"),
    PARENTS: History("floor(random() * 3)"),
}

_TABLES = """
SELECT setseed(0.4);
CREATE TABLE posts AS SELECT {key} AS id{parent} FROM generate_series(1, {rows}) AS n;
ALTER TABLE posts ADD PRIMARY KEY (id);
CREATE TABLE votes AS
SELECT id AS post_id, CASE WHEN random() < quality THEN 1 ELSE -1 END AS value,
       now() - {age} * interval '1 day' AS created_at
FROM (SELECT {key} AS id, {quality} AS quality, random() * 1095 AS born, {votes} AS votes
      FROM generate_series(1, {rows}) AS n OFFSET 0) AS p,
     generate_series(1, votes::integer);
"""

_GROUPED = """
SELECT post_id, wilsonsql.wilson_lower(count(*) FILTER (WHERE value > 0),
                                       count(*) FILTER (WHERE value < 0)) AS score
FROM votes GROUP BY post_id ORDER BY score DESC LIMIT 20
"""

# The scan that someone would write over the same tally, with no care for odd dates.
_LEAN_SCAN = """
SELECT id, wilsonsql.{function}(up, down) AS score
FROM (SELECT id, up_weight * fade AS up, down_weight * fade AS down
      FROM (SELECT id, up_weight, down_weight,
                   exp((floor(clock) - {now} / {half_life}) * ln(2)) AS fade
            FROM {schema}.tally OFFSET 0) AS t OFFSET 0) AS t
ORDER BY score DESC LIMIT 20
"""


def run(trial: Trial) -> Iterator[Figure]:
    db, input, rows = trial.db, trial.case.input, trial.case.rows
    parent = f", n % {rows // 10} AS parent" * (input == PARENTS)
    db.run(_TABLES.format(**vars(HISTORIES[input]), parent=parent, rows=rows).format(rows=rows))
    db.analyze("posts, votes")
    wilsonsql.install(db.connection)
    if input != HEAVY:
        yield from _decayed(trial, "wilson", "7d")
        return
    db.create(forum.ranking())
    jobs = {
        GROUP_BY: db.job(_GROUPED),
        "view": db.job(f"SELECT id, score FROM best {ORDER} LIMIT 20"),
    }
    race = trial.race(jobs)
    found, right = ([row[-1] for row in race.outputs[name]] for name in ("view", GROUP_BY))
    checks.same_scores("the view", found, right, 1e-12)
    yield race.figure("wilson from votes", "view", [GROUP_BY], trial.goal(1000))
    db.drop("best")
    for score, half_life in itertools.product(("wilson", "bayes"), _GOALS):
        yield from _decayed(trial, score, half_life)


def _decayed(trial: Trial, score: str, half_life: str) -> Iterator[Figure]:
    db, within = trial.db, trial.case.input == PARENTS
    ranking = forum.ranking(
        score=score, at="created_at", half_life=half_life, within=["parent"] * within
    )
    assert ranking.vote_rows
    title = f"{score}, half-life {half_life}"
    yield Figure(f"create {title}", "Python", timed(lambda: db.create(ranking))[0])
    with db.connection.transaction():  # so that every job reads the same now()
        jobs = {
            "view": f"SELECT id, score FROM best {'WHERE parent = 1' * within} {ORDER} LIMIT 20",
            "_top": f"SELECT id, score FROM best_top(20{', 1' * within})",
        }
        if not within:
            jobs[LEAN] = _LEAN_SCAN.format(
                function=ranking.method.function,
                now=f"{db.value('SELECT extract(epoch FROM now())')}::float8",
                half_life=ranking.vote_rows.half_life,
                schema=db.value("SELECT tally_schema::text FROM wilsonsql.status()"),
            )
        race = trial.race({name: db.job(sql) for name, sql in jobs.items()})
    checks.require(race.outputs["_top"] == race.outputs["view"], "_top is not the view's top")
    if not within:
        found, right = ([row[-1] for row in race.outputs[name]] for name in ("_top", LEAN))
        checks.same_scores("_top", found, right, 1e-6)
    goal = None if within else trial.goal(_GOALS[half_life])
    yield race.figure(title, "_top", jobs.keys() - {"_top"}, goal)
    if not within:
        yield race.figure(title, "view", [LEAN])
    db.drop("best")
