"""`NAME_feed` gives the best rows of many parents, with a cap for each, a page at a time."""

import random

import psycopg
import pytest
from support import column, fetch, states, value
from trees import SOURCES, in_order, plant, ranking

import wilsonsql
from wilsonsql import reference

FEED = {"within": "post_id", "feed": True}
PAGE = "SELECT id FROM best_feed($1, $2, per_parent => $3, after => $4)"


@pytest.mark.parametrize(
    ("source", "key", "options"),
    [
        ("counters", "integer", {"score": "hot", "at": "created_at"}),
        ("counters", "uuid", {"where": "NOT hidden", "first": "sticky", "columns": "body"}),
        ("counters", "integer", {"score": "gravity", "at": "created_at"}),
        ("votes", "integer", {}),
        ("votes", "uuid", {"where": "NOT hidden", "first": "sticky", "tiebreak": "created_at"}),
        ("votes", "integer", {"half_life": "7d", "at": "cast_at"}),
    ],
)
def test_its_pages_make_the_references_list(db, dump, source, key, options):
    plant(db, key=key, posts=12, size=15)
    before, declared, rng = dump(), ranking(source, **FEED, **options), random.Random(2)
    wilsonsql.create(db, declared)
    with db.transaction():  # which holds the clock still, and leaves these in a tally's backlog
        db.execute("INSERT INTO votes SELECT id, true FROM comments WHERE body LIKE '%7'")
        rows = in_order(db, declared, "id, post_id")
        for _ in range(30):
            parents = rng.choices([*range(14), None], k=rng.choice([1, 2, 5, 30]))
            n, cap = rng.choice([1, 4, 9, 25, 1000]), rng.choice([None, None, 0, 1, 2, 7])
            after = None
            for _ in range(4):
                page = column(db, PAGE, n, [99, *parents], cap, after)
                assert page == reference.feed(rows, n, parents, cap, after)
                after = page[-1] if page else after
    assert states(db) == ["sound"]
    wilsonsql.drop(db, "best")
    wilsonsql.uninstall(db)
    assert dump() == before


def test_odd_arguments(db):
    plant(db)
    queries = wilsonsql.create(db, ranking(**FEED)).queries
    for parents in ("'{}'", "NULL", "'{NULL}'", "ARRAY[404]"):
        assert fetch(db, f"SELECT * FROM best_feed(5, {parents})") == []
    assert fetch(db, "SELECT * FROM best_feed(0, '{1}')") == []
    assert value(db, "SELECT count(*) FROM best_feed(9223372036854775807, '{{1,1},{2,1}}')") == 140
    for arguments in ("-1, '{1}'", "NULL, '{1}'", "5, '{1}', -1"):
        with pytest.raises(psycopg.Error, match="must be 0 or more"):
            fetch(db, f"SELECT * FROM best_feed({arguments})")
    with pytest.raises(psycopg.Error, match="after is not the key of one row"):
        fetch(db, "SELECT * FROM best_feed(5, '{1}', after => 404)")
    first, following = queries.others.values()
    page = column(db, first, [1, 2])
    assert len(page) == 4
    assert column(db, following, [1, 2], page[1]) == page[2:]


@pytest.mark.parametrize("source", SOURCES)
def test_a_page_reads_about_its_own_rows(db, source):
    plant(db, posts=0)
    db.execute("""
        INSERT INTO comments (id, post_id, likes)
        SELECT n, CASE WHEN n <= 10000 THEN n % 10 ELSE n END, (n % 7 = 0)::integer * (n % 5)
        FROM generate_series(1, 20000) AS n;
        INSERT INTO votes SELECT id, true FROM comments, generate_series(1, likes);
        CREATE INDEX ON comments (post_id)""")
    wilsonsql.create(db, ranking(source, **FEED))
    read = """SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class
              WHERE relname ~ '^(comments|tally|wilsonsql_best)'"""
    for cap, after in [(None, None), (3, None), (None, 7014), (3, 9989)]:
        with db.transaction():
            before = value(db, read)
            assert len(fetch(db, PAGE, 20, [*range(10)], cap, after)) == 20
            assert value(db, read) - before < 400, (cap, after)
