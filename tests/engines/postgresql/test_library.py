"""Installing and removing the function library."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from support import best, column, fetch, value

import wilsonsql
from wilsonsql import DatabaseError
from wilsonsql.engines.postgresql import functions, library

DEFINITIONS = """
SELECT pg_get_functiondef(oid), obj_description(oid, 'pg_proc'), proacl FROM pg_proc
WHERE pronamespace = 'wilsonsql'::regnamespace AND proname <> 'library_version' ORDER BY 1
"""


def test_replaying_the_migrations_gives_what_sql_renders(db, other_db, psql):
    for migration in library.migrations():
        psql(migration)
    other_db.execute("CREATE SCHEMA wilsonsql")
    for function in functions.render():
        other_db.execute(function.sql())
    assert fetch(db, DEFINITIONS) == fetch(other_db, DEFINITIONS)
    assert not wilsonsql.install(db).changed


def test_every_score_is_immutable_and_parallel_safe(db):
    wilsonsql.install(db)
    assert column(
        db,
        """SELECT proname FROM pg_proc WHERE pronamespace = 'wilsonsql'::regnamespace
           AND (provolatile <> 'i' OR proparallel <> 's') ORDER BY 1""",
    ) == ["_enqueue", "_may_probe", "_may_read", "_subscribed", "_was_granted", "library_version"]


def test_wilson_is_inlined(db, comments):
    wilsonsql.install(db)
    sql = "EXPLAIN VERBOSE SELECT wilsonsql.wilson_lower(positive, negative) FROM comments"
    assert "wilson_lower" not in "".join(column(db, sql))


def test_simultaneous_installs_succeed(db, url, psql):
    script = wilsonsql.install(None, dry_run=True, locks=wilsonsql.Locks(timeout=30)).sql
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: psql(script) if n % 2 else wilsonsql.install(url), range(8)))
    assert value(db, "SELECT wilsonsql.library_version()") == library.latest()
    assert wilsonsql.status(db).sound


def test_uninstall_names_what_uses_the_library(db, comments):
    wilsonsql.create(db, best())
    db.execute("CREATE INDEX mine ON comments (wilsonsql.average(positive, negative))")
    with pytest.raises(DatabaseError, match=r"index mine.*view best"):
        wilsonsql.uninstall(db)


def test_uninstall_leaves_what_the_user_put_in_the_schema(db):
    wilsonsql.install(db)
    db.execute("CREATE FUNCTION wilsonsql.mine() RETURNS int RETURN 7")
    with pytest.raises(DatabaseError, match="mine"):
        wilsonsql.uninstall(db)
    assert value(db, "SELECT wilsonsql.mine()") == 7


def test_a_newer_library_is_refused(db):
    wilsonsql.install(db)
    db.execute(
        "CREATE OR REPLACE FUNCTION wilsonsql.library_version() RETURNS int "
        "LANGUAGE sql AS ' SELECT 99 '"
    )
    for command in (wilsonsql.install, wilsonsql.uninstall, wilsonsql.status):
        with pytest.raises(DatabaseError, match=r"version 99.*\nUpgrade wilsonsql"):
            command(db)
