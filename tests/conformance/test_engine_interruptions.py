"""A command that is cut short says why and loses nothing, and running it again finishes it."""

import shlex
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import cases
import pytest
from cases import assert_sound, best, voted

import wilsonsql
from wilsonsql import DatabaseError, Locks

pytestmark = pytest.mark.on("mysql", "mariadb")

CREATE = ("create", "best", "--table", "comments", "--up", "positive", "--down", "negative")
#: The command line, which sends itself SIGINT once a query has run for a million instructions.
SELF_INTERRUPTING = """
import functools, os, signal, sqlite3
from wilsonsql.cli import main

class Watched(sqlite3.Connection):
    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.set_progress_handler(functools.cache(lambda: os.kill(os.getpid(), signal.SIGINT)), 10**6)

sqlite3.connect = functools.partial(sqlite3.connect, factory=Watched)
signal.signal(signal.SIGINT, signal.default_int_handler)
main()
"""


def sessions(db, test):
    """The ids of the other sessions on the database that meet the test."""
    return db.column(
        "SELECT id FROM information_schema.processlist"
        f" WHERE db = DATABASE() AND id <> CONNECTION_ID() AND {test}"
    )


@pytest.mark.on("mysql")
@pytest.mark.parametrize(
    ("old", "new"),
    [(best(column="rating"), best(column="rating", z=3)), (None, voted())],
    ids=["replace", "votes"],
)
def test_after_a_lost_connection_at_any_step_a_second_run_makes_the_same_schema(sql, old, new):
    cases.comments(sql, 5)
    cases.votes(sql, 5, items=5)

    def reset():
        wilsonsql.drop(sql.url, "best", if_exists=True)
        if old:
            wilsonsql.create(sql.url, old)

    reset()
    steps = wilsonsql.create(sql.url, new, replace=True).steps
    wanted = sql.schema()
    # One trigger stands for the six.
    titles = (step.title for step in steps if not step.quiet)
    for title in {"trigger" in title or title: title for title in titles}.values():
        reset()

        def kill(line, title=title):
            if line == title:
                [(holder,)] = sql.run("SELECT IS_USED_LOCK(CONCAT('wilsonsql ', DATABASE()))")
                sql.run(f"KILL {holder}")
                while sessions(sql, f"id = {holder}"):
                    time.sleep(0.01)

        with pytest.raises(DatabaseError, match="Run the command again"):
            wilsonsql.create(sql.url, new, replace=True, report=kill)
        sql.run("UPDATE votes SET value = -value")
        if old:
            assert len(sql.run("SELECT * FROM best")) == 5
        wilsonsql.create(sql.url, new, replace=True)
        assert sql.schema() == wanted, title
    assert_sound(sql)


def test_ctrl_c_stops_the_statement_on_the_server(sql):
    cases.comments(sql, 5)
    before = sql.schema()
    with closing(sql.connect()) as other:
        other.query("DO GET_LOCK(CONCAT('wilsonsql ', DATABASE()), 0)")
        with subprocess.Popen(
            [
                sys.executable,
                "-m",
                "wilsonsql",
                *CREATE,
                "--db",
                sql.url,
                "--lock-patience",
                "9999",
            ],
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process:
            while not sessions(sql, "info LIKE 'SELECT GET_LOCK%'"):
                assert process.poll() is None
                time.sleep(0.02)
            process.send_signal(signal.SIGINT)
            errors = process.communicate()[1]
    assert (process.returncode, "Traceback" in errors) == (130, False), errors
    assert sql.schema() == before


def test_a_view_that_may_have_been_replaced_keeps_what_it_reads(sql, monkeypatch):
    cases.comments(sql, 5)
    wilsonsql.create(sql.url, best())
    query = sql.connection.query

    def interrupted(statement, **options):
        result = query(statement, **options)
        if statement.startswith("CREATE OR REPLACE SQL SECURITY"):
            raise KeyboardInterrupt
        return result

    monkeypatch.setattr(sql.connection, "query", interrupted)
    with pytest.raises(KeyboardInterrupt):
        wilsonsql.create(sql.connection, best(z=3), replace=True)
    assert len(sql.run("SELECT * FROM best")) == 5
    assert wilsonsql.create(sql.url, best(z=3)).changed
    assert_sound(sql)


def test_an_outage_is_not_taken_for_a_fault_of_the_ranking(sql):
    cases.comments(sql, 5)
    wilsonsql.create(sql.url, best())
    with closing(sql.connect()) as reader:
        reader.query("SET lock_wait_timeout = 1")
        sql.run("LOCK TABLES comments WRITE")
        with pytest.raises(DatabaseError, match="holds a lock"):
            wilsonsql.status(reader)
        sql.run("UNLOCK TABLES")
        reader.query("SET SESSION TRANSACTION READ ONLY")
        assert wilsonsql.verify(reader)[0].ok
        settings = "SELECT @@sql_mode, @@innodb_lock_wait_timeout"
        with pytest.raises(DatabaseError, match="primary"):
            wilsonsql.create(reader, best(z=3), replace=True)
        with reader.cursor() as cursor:
            cursor.execute(settings)
            assert list(cursor) == sql.run(settings)
    assert_sound(sql)


@pytest.mark.on("sqlite")
def test_ctrl_c_stops_a_query_that_would_never_end(sql):
    cases.comments(sql, 5)
    sql.run(
        "CREATE VIEW endless AS WITH RECURSIVE t (id) AS (VALUES (1) UNION ALL SELECT 1 FROM t)"
        " SELECT id, 1 AS positive, 1 AS negative, 1 AS post_id FROM t"
    )
    before = sql.schema()
    prior = {"prior_table": "comments", "prior_key": "post_id", "prior_up": "rank_hint"}
    ranking = best(table="endless", score="bayes", **prior)
    done = subprocess.run(
        [
            sys.executable,
            "-c",
            SELF_INTERRUPTING,
            *shlex.split(ranking.command())[1:],
            "--db",
            sql.url,
        ],
        capture_output=True,
        text=True,
    )
    assert (done.returncode, "Traceback" in done.stderr) == (130, False), done.stderr
    assert sql.schema() == before


@pytest.mark.on("sqlite")
@pytest.mark.parametrize("holder", ["BEGIN IMMEDIATE", "BEGIN"], ids=["a writer", "a reader"])
def test_a_busy_or_read_only_file(sql, holder):
    cases.comments(sql, 5)
    before = sql.schema()
    sql.run(holder)
    sql.run("SELECT * FROM comments")
    with pytest.raises(DatabaseError, match="--lock-patience"):
        wilsonsql.create(sql.url, best(), locks=Locks(patience=0))
    sql.run("COMMIT")
    with closing(sqlite3.connect(f"{sql.path.as_uri()}?mode=ro", uri=True)) as reader:
        with pytest.raises(DatabaseError, match="may write the file"):
            wilsonsql.create(reader, best())
        assert (sql.schema(), reader.in_transaction) == (before, False)
        wilsonsql.create(sql.url, best())
        assert wilsonsql.verify(reader)[0].ok
