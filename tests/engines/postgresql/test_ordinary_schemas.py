"""Schemas that are common in applications are ranked rightly, and by index."""

import os
from pathlib import Path

import psycopg
import pytest
from support import column, faults, fetch, reads_index, states, voted
from trees import SOURCES, plant, ranking

import wilsonsql
from wilsonsql.demo.server import embedded

SIGNS = ["--up-when", "value > 0", "--down-when", "value < 0"]


@pytest.mark.parametrize(
    ("type_", "keys", "others"),
    [
        ("bigint", [7, -9223372036854775808], ["07", " 7", "7.0", "9223372036854775808", "x", ""]),
        ("uuid", [f"{n}bcdef12-0000-0000-0000-00000000000a" for n in "ab"], ["7", "-" * 36]),
    ],
)
def test_a_text_column_is_matched_by_the_keys_text(db, type_, keys, others):
    db.execute(f"""CREATE TABLE posts (id {type_} PRIMARY KEY, board int DEFAULT 1);
                   CREATE TABLE votes (object_pk varchar(255), value int); CREATE INDEX ON votes (object_pk)""")
    db.cursor().executemany("INSERT INTO posts VALUES (%s)", [(key,) for key in keys])

    def vote(texts):
        db.cursor().executemany("INSERT INTO votes VALUES (%s, 1)", [(str(t),) for t in texts])

    vote([*keys * 3, others[-1]])
    wilsonsql.create(db, declared := voted(item="object_pk", within="board"))
    vote([keys[0], *others])
    assert dict(fetch(db, "SELECT id::text, up FROM best")) == {str(keys[0]): 4, str(keys[1]): 3}
    assert faults(db) == []
    assert not wilsonsql.create(db, declared).changed
    db.execute(
        "ALTER TABLE votes RENAME object_pk TO target; ALTER TABLE votes DISABLE TRIGGER ALL"
    )
    assert (column(db, "SELECT sum(up) FROM best WHERE board = 1"), states(db)) == ([7], ["stale"])


def test_a_number_is_matched_to_a_text_key_and_through_a_relation(db):
    db.execute("""
        CREATE TABLE authors (id int PRIMARY KEY); CREATE TABLE posts (id text PRIMARY KEY, author_id int);
        CREATE TABLE votes (post_id int, value int); INSERT INTO authors VALUES (1);
        INSERT INTO posts VALUES ('7', 1), ('07', 1), ('x', 1); INSERT INTO votes VALUES (7, 1)""")
    wilsonsql.create(db, voted())
    wilsonsql.create(db, voted("writers", table="authors", via="posts", via_key="author_id"))
    db.execute("INSERT INTO votes VALUES (7, 1)")
    assert fetch(db, "SELECT id, up FROM best WHERE up > 0") == [("7", 2)]
    assert (fetch(db, "SELECT up FROM writers"), faults(db)) == ([(2,)], [])


def test_djangos_content_types_are_looked_up(db, cli):
    db.execute("""
        CREATE TABLE blog_post (id int PRIMARY KEY); INSERT INTO blog_post VALUES (1);
        CREATE TABLE django_content_type (id int, app_label text, model text);
        INSERT INTO django_content_type VALUES (7, 'blog', 'comment'), (8, 'blog', 'post');
        CREATE TABLE votes (content_type_id int, object_pk text, value int);
        INSERT INTO votes VALUES (7, '1', -1), (8, '1', 1)""")
    create = ["create", "best", "--table", "blog_post", "--votes", "votes", "--item", "object_pk"]
    assert "--votes-where 'content_type_id = 8'" in cli(*create, *SIGNS).err
    assert cli(*create, *SIGNS, "--votes-where", "content_type_id = 8").status == 0
    assert fetch(db, "SELECT up, down FROM best") == [(1, 0)]


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize(
    ("tiebreak", "values"), [("sticky", [True, False, None]), ("body", ["a", "", None])]
)
def test_a_null_tiebreak_comes_last(db, source, tiebreak, values):
    plant(db, posts=0)
    rows = [*enumerate(values, 1)]
    db.cursor().executemany(f"INSERT INTO comments (id, {tiebreak}) VALUES (%s, %s)", rows)
    queries = wilsonsql.create(db, ranking(source, tiebreak=tiebreak)).queries
    best = wilsonsql.top(db, "best")
    assert [row["id"] for row in best] == [1, 2, 3]
    assert column(db, queries.next_page, 0, best[1]["tiebreak"], 2) == [3]


@pytest.mark.parametrize("source", SOURCES)
def test_the_rows_whose_last_parent_is_null_are_read_by_index(db, cli, source):
    plant(db, posts=0)
    db.execute("""INSERT INTO comments (id, post_id, parent_id, likes)
                  SELECT n, n % 2, nullif(n % 3, 0), n % 11 FROM generate_series(1, 6000) AS n""")
    wilsonsql.create(db, ranking(source, within="post_id,parent_id"))
    query = """SELECT id FROM best WHERE post_id = 1 AND parent_id IS NULL
               ORDER BY score DESC, tiebreak DESC, id DESC LIMIT 20"""
    assert reads_index(db, query)
    lines = cli("top", "best", "--within", "1", "--within", "NULL", "--format", "csv").out
    assert [int(line.split(",")[0]) for line in lines.split()[1:]] == column(db, query)
    assert faults(db) == []


def test_verify_finds_scores_that_another_libm_works_out_otherwise(monkeypatch):
    """Without FMA, glibc takes other paths. A machine that has none gives the same scores twice."""
    binaries = os.environ.get("WILSONSQL_TEST_BIN")
    scores = "SELECT score, controversy FROM best ORDER BY id"
    with embedded(Path(binaries) if binaries else None) as server:
        with psycopg.connect(server.url(), autocommit=True) as db:
            plant(db, posts=0)
            db.execute("""INSERT INTO comments (id, post_id, likes, dislikes)
                          SELECT n, n % 3, n / 80, n % 80 FROM generate_series(1, 8000) AS n""")
            wilsonsql.create(db, ranking(score="bayes", also="controversy", within="post_id"))
            before = fetch(db, scores)
            assert faults(db) == []
        server.stop()
        monkeypatch.setenv("GLIBC_TUNABLES", "glibc.cpu.hwcaps=-FMA,-AVX2,-FMA4")
        server.start()
        with psycopg.connect(server.url(), autocommit=True) as db:
            found = faults(db)
            assert bool(found) == (fetch(db, scores) != before)
            for fault in found[:1]:
                db.execute(fault.partition("to mend it: ")[2])
            assert faults(db) == []
