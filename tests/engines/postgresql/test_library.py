"""Installing and removing the function library."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import best, column, fetch, value, voted

import wilsonsql
from wilsonsql import DatabaseError
from wilsonsql.engines.postgresql import functions, library

DEFINITIONS = """
SELECT regexp_replace(pg_get_functiondef(oid), '[[:space:]]', '', 'g'), obj_description(oid, 'pg_proc'), proacl FROM pg_proc
WHERE pronamespace = 'wilsonsql'::regnamespace AND proname <> 'library_version' ORDER BY 1
"""


def test_the_migrations_hold_what_sql_renders():
    released = library.functions(library.latest())
    assert {f.signature: f.sql for f in functions.render()}.items() <= {
        signature: function.sql for signature, function in released.items()
    }.items()


def test_replaying_the_migrations_is_the_same_as_installing(db, other_db, psql):
    for migration in library.migrations():
        psql(migration)
    wilsonsql.install(other_db)
    assert fetch(db, DEFINITIONS) == fetch(other_db, DEFINITIONS)
    assert wilsonsql.status(db).sound


def test_every_score_is_immutable_and_parallel_safe(db):
    wilsonsql.install(db)
    assert column(
        db,
        """SELECT proname FROM pg_proc WHERE pronamespace = 'wilsonsql'::regnamespace
           AND (provolatile <> 'i' OR proparallel <> 's') AND proname !~ '^_' ORDER BY 1""",
    ) == ["library_version", "repair", "status"]


SAMPLES = {
    "smallint": "0, 1, 7, -3, 32767",
    "integer": "0, 1, 7, -3, 2147483647",
    "bigint": "0, 1, 7, -3, 9223372036854775807",
    "double precision": "0, 1e-101, 1e-100, 0.1, 0.7, 1, 3, 77.7, -3, 1e101, 'NaN', 'Infinity'",
    "numeric": "0, 1e-400, 1e-100, 0.1, 1, 77.7, -3, 9007199254740993, 1e101, 1e400, 'NaN'",
    "boolean": "true",
    "text": "'a'",
    "uuid": "md5('a')",
    "interval": "'7 days', '-1 hour'",
    "anyarray": "ARRAY[1, 5, NULL], ARRAY[0, -2]",
}


def test_every_function_of_the_first_library_gives_the_same_bits(db, other_db, psql):
    psql(library.migrations()[0])
    wilsonsql.install(other_db)
    for function in library.functions(1).values():
        if function.name.startswith("_"):
            continue
        columns = []
        for n, (name, type_) in enumerate(function.arguments):
            values = SAMPLES.get(type_, "'2024-02-03 04:05', 'infinity'") + ", NULL"
            if name in ("z", "risk", "half_life", "a", "b") or name.startswith("prior"):
                values = "'7 days'" if type_ == "interval" else "1, 5, 0.3"
            elif name == "levels":
                values = SAMPLES[type_]
            elif name in ("x", "p", "n2", "n4"):
                values = "0.3" if type_ != "integer" else "3"
            cast = "integer[]" if type_ == "anyarray" else type_
            listed = ", ".join(f"(({v})::{cast})" for v in re.split(r", (?![^[]*\])", values))
            columns.append(f"(VALUES {listed}) AS t{n} (a{n})")
        call = f"wilsonsql.{function.name}({', '.join(f'a{n}' for n in range(len(columns)))})"
        query = f"SELECT {call}::text FROM {', '.join(columns)}"
        assert sorted(map(str, fetch(db, query))) == sorted(map(str, fetch(other_db, query))), call


def test_create_installs_only_what_the_ranking_calls(db, comments):
    wilsonsql.create(db, best())
    names = "SELECT DISTINCT proname FROM pg_proc WHERE pronamespace = 'wilsonsql'::regnamespace"
    assert sorted(column(db, names)) == ["votes", "wilson_lower"]
    assert not wilsonsql.upgrade(db).changed
    wilsonsql.install(db)
    assert {f.name for f in functions.render()} <= set(column(db, names))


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
    wilsonsql.install(db)
    wilsonsql.create(db, best())
    db.execute("CREATE INDEX mine ON comments (wilsonsql.average(positive, negative))")
    with pytest.raises(DatabaseError, match=r"index mine.*view best"):
        wilsonsql.uninstall(db)


def test_uninstall_leaves_a_tally_its_repair(db, forum):
    wilsonsql.create(db, voted())
    with pytest.raises(DatabaseError, match="view best"):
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
