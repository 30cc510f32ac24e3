"""A table `posts` with counters, the same votes as rows, and a ranking from each. PostgreSQL."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import wilsonsql
from benchmarks import forum
from benchmarks.engines import Database
from benchmarks.timing import Job

#: Each view, by what it reads.
VIEWS = {"counters": "counted", "vote rows": "tallied"}
#: Pareto-distributed, about three a row.
VOTES = "least(floor((1 - random()) ^ (-1 / 1.2)) - 1, 3000)"


def load(db: Database, rows: int, columns: Mapping[str, str], votes: str = VOTES) -> None:
    """Each column is SQL over a row's number, n. `quality` is the chance that a vote is up."""
    values = {"quality": "random() ^ 0.25", **columns}
    listed = ", ".join(f"{sql} AS {name}" for name, sql in values.items())
    db.run(f"""
        DROP TABLE IF EXISTS posts, votes; SELECT setseed(0.4);
        CREATE TABLE posts AS
        SELECT *, round(votes * quality)::int AS up, votes - round(votes * quality)::int AS down
        FROM (SELECT n AS id, ({votes})::int AS votes, {listed}
              FROM generate_series(1, {rows}) AS n OFFSET 0) AS drawn;
        ALTER TABLE posts ADD PRIMARY KEY (id);
        CREATE TABLE votes AS SELECT id AS post_id, CASE WHEN n <= up THEN 1 ELSE -1 END AS value
        FROM posts, generate_series(1, votes) AS n""")


def rank(db: Database, **options: Any) -> None:
    db.create(wilsonsql.Ranking("counted", table="posts", up="up", down="down", **options))
    db.create(forum.ranking("tallied", **options))
    db.run("VACUUM ANALYZE")
    # A site is never at rest, so the tally has a backlog. These votes cancel out.
    db.run("INSERT INTO votes SELECT generate_series(1, 5), 2")
    db.run("DELETE FROM votes WHERE value = 2")
    db.connection.prepare_threshold = 1_000_000  # only what asks for it is prepared


def prepared(db: Database, sql: str) -> Job:
    """As a driver sends a query that an application repeats."""
    return partial(_fetch, db, sql)


def _fetch(db: Database, sql: str) -> list[tuple[Any, ...]]:
    rows: list[tuple[Any, ...]] = db.connection.execute(sql, prepare=True).fetchall()
    return rows
