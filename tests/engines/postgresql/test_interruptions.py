"""A command that is cut short says why, leaves nothing running, and finishes on a second run."""

import signal
import subprocess
import sys
from contextlib import contextmanager

import psycopg
import pytest
from support import CREATE, best, column, faults, value, voted, wait_until

import wilsonsql
from wilsonsql import DatabaseError

pytestmark = pytest.mark.usefixtures("comments", "forum")

OURS = """SELECT pid FROM pg_stat_activity
          WHERE application_name = 'wilsonsql' AND datname = current_database()"""
WAITING = f"{OURS} AND $1 = ANY (pg_blocking_pids(pid))"
PATIENT = ("--lock-timeout", "600")
VOTES = ("create", "top_posts", "--table", "posts", "--votes", "votes", "--item", "post_id")
VOTES += ("--up-when", "value > 0", "--down-when", "value < 0")
TAMPER = """CREATE OR REPLACE FUNCTION wilsonsql.wilson_lower(up int, down int, z float8 = 1.96)
            RETURNS float8 LANGUAGE sql IMMUTABLE AS 'SELECT up::float8'; REINDEX TABLE comments"""
WRITE = "UPDATE comments SET body = '' WHERE id = 1"


@contextmanager
def held_up(db, url, lock, arguments):
    """Gives the command's process and backend once it waits for the lock, which outlasts both."""
    command = [sys.executable, "-m", "wilsonsql", *arguments, "--db", url]
    default = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with psycopg.connect(url) as holder:
        holder.execute(lock)
        with subprocess.Popen(
            command, stderr=subprocess.PIPE, text=True, preexec_fn=default
        ) as process:
            try:
                yield process, wait_until(lambda: column(db, WAITING, holder.info.backend_pid))[0]
                wait_until(lambda: not column(db, OURS))
            finally:
                process.kill()
        holder.rollback()


@pytest.mark.parametrize(
    ("arguments", "lock", "blow"),
    [
        ((*CREATE, "--column", "ci", "--replace", *PATIENT), WRITE, "Ctrl-C"),
        ((*CREATE, "--z", "1", "--replace"), WRITE, "kill"),
        ((*VOTES, *PATIENT), "DELETE FROM votes", "terminate"),
        (("drop", "best"), WRITE, "cancel"),
        (("verify", "best"), "LOCK comments", "Ctrl-C"),
    ],
)
def test_a_command_that_is_cut_short_while_it_waits(db, url, cli, dump, arguments, lock, blow):
    wilsonsql.install(db)
    wilsonsql.create(db, best())
    before = dump()
    assert cli(*arguments).status == 0
    finished = dump()
    wilsonsql.drop(db, "top_posts", if_exists=True)
    wilsonsql.create(db, best(), replace=True)
    assert dump() == before
    with held_up(db, url, lock, arguments) as (process, pid):
        if blow in ("terminate", "cancel"):  # statement_timeout cancels in the same way
            db.execute(f"SELECT pg_{blow}_backend({pid})")
        else:
            process.send_signal(signal.SIGINT if blow == "Ctrl-C" else signal.SIGKILL)
        said = process.stderr.read()
        assert process.wait() == {"Ctrl-C": 130, "kill": -9}.get(blow, 1)
    assert "Traceback" not in said
    assert "Run the command again" in said or blow in ("Ctrl-C", "kill")
    assert cli(*arguments).status == 0
    assert (dump(), wilsonsql.status(db).sound) == (finished, True)


def test_an_install_that_is_cut_short_still_rebuilds_a_spoiled_index(db, url, dump):
    wilsonsql.install(db)
    wilsonsql.create(db, best())
    sound = dump()
    db.execute(TAMPER)
    with held_up(db, url, WRITE, ["install"]) as (_, pid):
        db.execute(f"SELECT pg_terminate_backend({pid})")
    assert not wilsonsql.status(db).sound
    wilsonsql.install(db)
    assert (faults(db), dump()) == ([], sound)
    assert value(db, "SELECT count(*) FROM pg_index WHERE NOT indisvalid") == 0


def test_install_rebuilds_an_index_that_reaches_an_edited_function_through_another(db):
    wilsonsql.create(db, best(score="bayes"))
    db.execute("UPDATE pg_proc SET prosrc = prosrc || '-- edited' WHERE proname = '_beta_solve'")
    assert "REINDEX" in wilsonsql.install(db).sql


def test_a_read_only_server_is_read_but_not_changed(db, url, dump):
    wilsonsql.create(db, voted())
    before = dump()
    with psycopg.connect(url, options="-c default_transaction_read_only=on") as reader:
        for change in (
            lambda: wilsonsql.create(reader, best("other")),
            lambda: wilsonsql.drop(reader, "best"),
            lambda: wilsonsql.verify(reader, repair=True),
        ):
            with pytest.raises(DatabaseError, match="Connect to the primary"):
                change()
        assert (faults(reader), len(wilsonsql.top(reader, "best"))) == ([], 20)
        assert value(reader, "SHOW client_connection_check_interval") == "0"
    assert dump() == before
