"""What `wilsonsql demo` shows. Every number in it comes from the running server."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import psycopg
from rich import box
from rich.console import Console
from rich.table import Table

from wilsonsql import api
from wilsonsql.declaration.ranking import Ranking
from wilsonsql.demo import sample, server
from wilsonsql.engines.postgresql.session import connect

Connection = psycopg.Connection[Any]

console = Console(highlight=False, markup=False, soft_wrap=True)

_SEVEN = [(32, 68), (890, 110), (2, 0), (1530, 1470), (524, 235), (118, 472), (25, 75)]

_POSTS = """
CREATE TABLE posts (id text PRIMARY KEY);
CREATE TABLE post_votes (post_id text, value integer, created_at timestamptz);
INSERT INTO posts VALUES ('stale'), ('newer');
"""


def run(rows: int, *, keep: bool, report: Callable[[str], None]) -> None:
    report("Starting an embedded PostgreSQL")
    with server.embedded() as running:
        with connect(running.url()) as session:
            db = session.connection
            api.install(db)
            _wrong_orders(db)
            _main_job(db, rows, report)
            _overtaking(db)
            _thread(db)
        if keep:
            console.print(f"\nThe server stays up until Ctrl-C. Its URL:\n{running.url()}")
            with suppress(KeyboardInterrupt):
                while True:
                    time.sleep(3600)
    report("The server is stopped and its files are deleted.")


def _heading(text: str) -> None:
    console.print(f"\n{text}", style="bold")


def _table(columns: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False)
    for row in rows:
        table.add_row(*(f"{v:.4f}" if isinstance(v, float) else str(v) for v in row))
    console.print(table, soft_wrap=False)


def _wrong_orders(db: Connection) -> None:
    _heading("1. Up minus down puts a 55% item above a 60% one; Wilson does not")
    _side_by_side(db, "difference", [(5500, 4500), (600, 400)])
    _heading("2. The average puts two lucky votes above 890 of 1,000; Wilson does not")
    _side_by_side(db, "average", _SEVEN)


def _side_by_side(db: Connection, function: str, votes: Sequence[tuple[int, int]]) -> None:
    sides = [list(side) for side in zip(*votes, strict=True)]
    queries = (sample.SQL["side_by_side"].format(function=f) for f in (function, "wilson_lower"))
    pairs = zip(*(db.execute(query, sides).fetchall() for query in queries), strict=True)
    rows = [(wrong, f"{score:.4g}", *right) for (wrong, score), right in pairs]
    _table([f"by {function}", "score", "by Wilson", "score"], rows)


def _main_job(db: Connection, rows: int, report: Callable[[str], None]) -> None:
    _heading(f"3. Rank {rows:,} comments")
    report("Generating the table")
    sample.create_comments(db, rows)
    ranking = Ranking("best_comments", table="comments", up="positive", down="negative")
    console.print(f"$ {ranking.command()}")
    queries = api.create(db, ranking, report=report).queries
    assert queries
    best = api.top(db, ranking.name, 5)
    _table(best.columns, [list(row.values()) for row in best])

    _heading("4. The top 20, timed")
    raw = "SELECT * FROM comments ORDER BY wilsonsql.wilson_lower(positive, negative) DESC LIMIT 20"
    textbook = sample.seconds(db, f"{sample.TEXTBOOK} LIMIT 20", runs=3)
    times = {
        "the textbook query": textbook,
        "the view best_comments": sample.seconds(db, queries.first_page, runs=101),
        "ORDER BY wilsonsql.wilson_lower(…)": sample.seconds(db, raw, runs=101),
    }
    timings = [(name, f"{t * 1000:,.2f} ms", f"{textbook / t:,.1f}×") for name, t in times.items()]
    _table(["query", "median time", "speed"], timings)
    console.print(f"\n{queries.first_page}")
    for [line] in db.execute(f"EXPLAIN (COSTS OFF) {queries.first_page}"):
        console.print(f"  {line}")


def _overtaking(db: Connection) -> None:
    _heading("5. With a row for each vote and a half-life, a newer post overtakes a stale one")
    db.execute(_POSTS)
    ranking = Ranking(
        "trending",
        table="posts",
        votes="post_votes",
        item="post_id",
        up_when="value > 0",
        down_when="value < 0",
        at="created_at",
        half_life="7d",
    )
    console.print(f"$ {ranking.command()}")
    api.create(db, ranking)
    rows = []
    for post, days_ago, votes in [("stale", 35, 500), ("newer", 1, 10), ("newer", 0, 20)]:
        db.execute(sample.SQL["cast_votes"], [post, days_ago, votes])
        order = [f"{row['id']} {row['score']:.3f}" for row in api.top(db, ranking.name)]
        rows.append([f"{post}: {votes} votes, {days_ago} days old", *order])
    _table(["cast, 90% up", "first", "second"], rows)


def _thread(db: Connection) -> None:
    _heading("6. The best six comments of a thread, each under the one that it replies to")
    db.execute(sample.SQL["replies"])
    ranking = Ranking(
        "discussion", table="replies", up="up", down="down", reply_to="parent_id", columns="body"
    )
    console.print(f"$ {ranking.command()}")
    api.create(db, ranking)
    console.print("SELECT * FROM discussion_thread(6)")
    rows = [
        ["· " * row["depth"] + row["body"], row["up"], row["down"], row["score"], "…" * row["more"]]
        for row in api.thread(db, ranking.name, 6)
    ]
    _table(["comment", "up", "down", "score", "more"], rows)
