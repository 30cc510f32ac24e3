"""A generated table of comments, and the commonly pasted query to time against."""

import statistics
import time
from typing import Any

import psycopg

from wilsonsql.syntax import templates

SQL = templates.named("demo")
TEXTBOOK = SQL["textbook"]


def create_comments(connection: psycopg.Connection[Any], rows: int) -> None:
    connection.execute("CREATE TABLE comments (id integer, positive integer, negative integer)")
    connection.execute("SELECT setseed(0.1927)")
    connection.execute(SQL["comments"], [rows])
    connection.execute("ALTER TABLE comments ADD PRIMARY KEY (id)")
    connection.execute("VACUUM ANALYZE comments")


def seconds(connection: psycopg.Connection[Any], query: str, runs: int) -> float:
    """The median time to send a query, plan it and fetch its rows."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        connection.execute(query, prepare=False).fetchall()
        times.append(time.perf_counter() - start)
    return statistics.median(times)
