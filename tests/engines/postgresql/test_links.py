"""Votes that reach their items through other rows keep every promise that a tally makes."""

import random
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from support import DECAY, column, faults, fetch, home, states, value, voted

import wilsonsql
from wilsonsql import DatabaseError, Ranking

VIA = {"table": "authors", "via": "posts", "via_key": "author_id"}
TAGS = {"table": "taggings", "item_key": "post_id", "within": "tag"}
SUMS = {"table": "authors", "votes": "posts", "item": "author_id"}
KINDS = {
    "via": voted(**VIA),
    "via, with priors, ratings and decay": voted(
        **VIA,
        **DECAY,
        rating="stars",
        levels=5,
        weight="weight",
        score="mean",
        where="bad > 1",
        prior_table="posts",
        prior_key="id",
        prior_up="likes",
    ),
    "item key": voted(**TAGS, also="controversy", feed=True),
    "many to many": voted(
        table="tags", via="taggings", via_key="tag", via_table_key="post_id", votes_where="NOT spam"
    ),
    "counters": Ranking("best", **SUMS, up="likes", down="dislikes", votes_where="NOT hidden"),
    "counters by tag": Ranking(
        "best", **TAGS, votes="posts", item="id", stars="dislikes,board,likes", weight="id / 4.0"
    ),
}
WRITES = [
    "INSERT INTO votes VALUES (45, 1, 1, 5), (NULL, 1, 1, 1), (5000000000, 1, 1, 1)",
    "UPDATE posts SET author_id = 2 WHERE id IN (1, 45)",
    "UPDATE votes SET value = -value, stars = 6 - stars, spam = NOT spam WHERE voter = 2",
    "UPDATE posts SET author_id = NULL, likes = -1, hidden = true WHERE id % 9 = 0",
    "INSERT INTO posts (id, author_id, likes) VALUES (99, 3, 7); INSERT INTO taggings VALUES (99, 'a')",
    "UPDATE votes SET post_id = 46 WHERE post_id = 3; UPDATE posts SET author_id = 4 WHERE id = 46",
    "UPDATE taggings SET tag = 'd' WHERE tag = 'a' AND post_id < 20",
    "INSERT INTO tags VALUES ('d'); INSERT INTO authors VALUES (6, 9, 2)",
    "UPDATE taggings SET post_id = post_id + 100 WHERE tag = 'b' AND post_id < 9",
    "SAVEPOINT s; DELETE FROM posts; DELETE FROM taggings; ROLLBACK TO s",
    "UPDATE posts SET id = 98 WHERE id = 11; UPDATE posts SET author_id = 6 - author_id",
    "DELETE FROM posts WHERE id IN (12, 15); DELETE FROM taggings WHERE post_id IN (12, 16)",
    "DELETE FROM votes WHERE post_id IN (12, 5) OR voter = 4",
    "DELETE FROM authors WHERE id = 5; UPDATE authors SET id = 5 WHERE id = 1",
    "TRUNCATE taggings, posts",
    "INSERT INTO posts (id, author_id) VALUES (2, 2); INSERT INTO taggings VALUES (2, 'c')",
]
DIFFERENCE = """
WITH shown AS (SELECT id, up, down FROM best), counted AS (
  SELECT a.id, count(*) FILTER (WHERE value > 0), count(*) FILTER (WHERE value < 0)
  FROM authors AS a LEFT JOIN posts AS p ON author_id = a.id LEFT JOIN votes ON post_id = p.id
  GROUP BY a.id)
(TABLE shown EXCEPT ALL TABLE counted) UNION ALL (TABLE counted EXCEPT ALL TABLE shown)"""


@pytest.fixture(autouse=True)
def _tagged(db, forum):
    db.execute("""
        CREATE TABLE tags (name text PRIMARY KEY); INSERT INTO tags VALUES ('a'), ('b'), ('c');
        INSERT INTO authors VALUES (0, 1, 1);
        CREATE TABLE taggings (post_id integer, tag text, PRIMARY KEY (post_id, tag));
        INSERT INTO taggings SELECT id, name FROM posts, tags WHERE id % (ascii(name) - 95) = 0""")


@pytest.mark.parametrize("kind", KINDS)
def test_exact_through_every_write_before_and_after_it_is_folded(db, dump, kind):
    before = dump()
    wilsonsql.create(db, KINDS[kind])
    rows, schema = "SELECT * FROM best ORDER BY 1, 2", home(db)
    for n, write in enumerate(WRITES):
        with db.transaction():
            db.execute(write)
            pending = fetch(db, rows)
            if "TRUNCATE" not in write:
                db.execute(f"SET LOCAL search_path = {schema}; SELECT fold({1 + n % 3 * 500})")
                db.execute("RESET search_path")
            for now, then in zip(fetch(db, rows), pending, strict=True):
                assert now == pytest.approx(then), write
        if n % 3 == 1 or n > 13:
            assert faults(db) == [], write
    assert not wilsonsql.create(db, KINDS[kind]).changed
    wilsonsql.drop(db, "best")
    wilsonsql.uninstall(db)
    assert dump() == before


def test_counts_by_hand(db):
    db.execute("""
        TRUNCATE votes, taggings; INSERT INTO taggings VALUES (1, 'a'), (1, 'b'), (8, 'a');
        INSERT INTO votes VALUES (1, 1, 1), (1, 2, 1), (8, 1, -1), (2, 1, 1)""")
    for name in ("via", "item key", "many to many", "counters"):
        wilsonsql.create(db, KINDS[name].updated({"name": name.split()[0]}))
    authors = "SELECT id, up, down FROM via WHERE up + down > 0 ORDER BY id"
    assert fetch(db, authors) == [(1, 2, 1), (2, 1, 0)]
    tagged = fetch(db, "SELECT tag, post_id, up, down FROM item ORDER BY 1, 2")
    assert tagged == [("a", 1, 2, 0), ("a", 8, 0, 1), ("b", 1, 2, 0)]
    assert fetch(db, "SELECT up, down FROM many ORDER BY name") == [(2, 1), (2, 0), (0, 0)]
    assert fetch(db, "SELECT up, down FROM counters WHERE id = 1") == [(28, 10)]
    db.execute("UPDATE posts SET author_id = 2 WHERE id = 1")
    assert fetch(db, authors) == [(1, 0, 1), (2, 3, 0)]


@pytest.mark.parametrize("level", ["READ_COMMITTED", "REPEATABLE_READ"])
def test_votes_and_moves_at_once_all_commit_and_every_snapshot_is_exact(db, url, level):
    """Each client moves its own post, while all vote on it. Without a ranking none would wait."""
    wilsonsql.create(db, KINDS["via"])
    wilsonsql.create(db, voted("fresh", **VIA, **DECAY))

    def work(client):
        draw = random.Random(client)
        with psycopg.connect(url, options="-c lock_timeout=20s") as connection:
            connection.isolation_level = psycopg.IsolationLevel[level]
            for n in range(70):
                voter = 100 * client + draw.randrange(5)
                statements = [
                    f"""INSERT INTO votes VALUES ({draw.randint(1, 5)}, {voter}, 1)
                        ON CONFLICT (post_id, voter) DO UPDATE SET value = -votes.value""",
                    f"INSERT INTO votes SELECT n, {voter}, -1 FROM generate_series(1, 30) n ON CONFLICT DO NOTHING",
                    f"DELETE FROM votes WHERE voter = {voter}",
                    f"UPDATE posts SET author_id = {draw.randint(1, 3)} WHERE id = {client}",
                    f"DELETE FROM posts WHERE id = {client}",
                    f"INSERT INTO posts (id, author_id) VALUES ({client}, 1) ON CONFLICT DO NOTHING",
                ]
                for statement in draw.sample(statements, 2):
                    connection.execute(statement)
                if n % 4 == 0:
                    assert fetch(connection, DIFFERENCE) == []
                connection.rollback() if draw.random() < 0.1 else connection.commit()

    with ThreadPoolExecutor(5) as pool:
        list(pool.map(work, range(1, 6)))
    assert faults(db) == []


def test_a_vote_and_a_move_that_cannot_see_each_other_both_count(db, url):
    wilsonsql.create(db, KINDS["via"])
    with (
        psycopg.connect(url) as voter,
        psycopg.connect(url, options="-c lock_timeout=20s") as mover,
    ):
        for connection in (voter, mover):
            connection.isolation_level = psycopg.IsolationLevel.SERIALIZABLE
        voter.execute("INSERT INTO votes SELECT 1, n, 1 FROM generate_series(100, 150) AS n")
        mover.execute("UPDATE posts SET author_id = 2 WHERE id = 1")
        voter.commit()
    assert fetch(db, DIFFERENCE) == []


@pytest.mark.parametrize(
    "write",
    [
        "INSERT INTO posts (id, author_id) VALUES (1000 + n, 1); INSERT INTO votes VALUES (1000 + n, 1, 1)",
        "INSERT INTO votes VALUES (1, 1000 + n, 1); UPDATE posts SET author_id = n % 5 WHERE id = 1",
    ],
)
def test_the_work_of_a_long_transaction_grows_in_line_with_it(db, write):
    wilsonsql.create(db, KINDS["via"])
    work = f"""SELECT sum(pg_stat_get_xact_blocks_fetched(oid)) FROM pg_class
               WHERE relnamespace = '{home(db)}'::regnamespace"""

    def blocks(count):
        with db.transaction(force_rollback=True):
            before = value(db, work)
            db.execute(f"DO $$ BEGIN FOR n IN 1 .. {count} LOOP {write}; END LOOP; END $$")
            db.execute("SET CONSTRAINTS ALL IMMEDIATE")
            assert value(db, f"SELECT count(*) FROM {home(db)}.link_backlog") == 0
            return value(db, work) - before

    assert blocks(200) * 20 > blocks(2000)


def test_a_write_and_a_page_read_only_their_own_rows_whatever_plans_were_cached(db):
    db.execute("TRUNCATE posts, votes")
    wilsonsql.create(db, KINDS["via"])
    read = """SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class
              WHERE relname ~ '^(tally|folded|posts|votes)'"""

    def write(n):
        db.execute(f"""
            INSERT INTO posts (id, author_id) VALUES ({n}, 1); INSERT INTO votes VALUES ({n}, 1, 1);
            UPDATE posts SET author_id = 2 WHERE id = {n}; SELECT * FROM best ORDER BY score DESC LIMIT 1;
            SET search_path = {home(db)}; SELECT fold(99); RESET search_path""")

    for n in range(10, 20):
        write(n)
    db.execute("""INSERT INTO posts (id, author_id) SELECT generate_series(100, 5000), 1;
                  INSERT INTO votes SELECT generate_series(100, 5000), 1, 1""")
    with db.transaction():
        before = value(db, read)
        write(20)
        assert value(db, read) - before < 100


@pytest.mark.parametrize("kind", ["via", "item key"])
def test_missed_writes_renames_and_a_restore(db, other_db, server, url, client, psql, kind):
    wilsonsql.create(db, KINDS[kind])
    moves = (
        "UPDATE posts SET author_id = 6 - author_id; DELETE FROM taggings WHERE post_id % 5 = {}"
    )
    db.execute(f"SET session_replication_role = replica; {moves.format(0)}; RESET ALL")
    assert faults(db) == []
    db.execute(
        f"ALTER TABLE posts DISABLE TRIGGER ALL; ALTER TABLE taggings DISABLE TRIGGER ALL; {moves.format(1)}"
    )
    stale = fetch(db, "SELECT * FROM best ORDER BY 1, 2")
    assert states(db) == ["stale"]
    wilsonsql.repair(db)
    assert (fetch(db, "SELECT * FROM best ORDER BY 1, 2"), faults(db)) == (stale, [])
    db.execute("""
        ALTER TABLE posts RENAME author_id TO writer; ALTER TABLE taggings RENAME post_id TO post;
        ALTER TABLE posts ADD flag boolean DEFAULT false; ALTER TABLE posts RENAME TO notes""")
    psql(client("pg_dump", url), to=server.url(other_db.info.dbname))
    for each in (db, other_db):
        each.execute(
            "UPDATE notes SET writer = 1 WHERE id < 9; INSERT INTO taggings VALUES (1, 'z')"
        )
        assert faults(each) == []


def test_a_reader_sees_no_total_of_rows_that_are_hidden_from_it(db, role):
    name, url = role()
    db.execute(f"""
        GRANT SELECT ON authors, posts, votes, taggings TO {name};
        ALTER TABLE posts ENABLE ROW LEVEL SECURITY; ALTER TABLE taggings ENABLE ROW LEVEL SECURITY;
        CREATE POLICY shown ON taggings USING (tag = 'a')""")
    wilsonsql.create(db, KINDS["via"])
    wilsonsql.create(db, voted("open", **VIA, show_totals=True))
    wilsonsql.create(db, voted("tagged", **TAGS))
    with psycopg.connect(url, autocommit=True) as reader:
        assert fetch(reader, "TABLE open ORDER BY id") == fetch(db, "TABLE best ORDER BY id")
        assert column(reader, "SELECT DISTINCT tag FROM tagged") == ["a"]
        with pytest.raises(psycopg.errors.InsufficientPrivilege, match="sums up posts"):
            fetch(reader, "TABLE best")


def test_a_link_of_the_wrong_type_or_table_is_refused(db):
    db.execute("""
        DELETE FROM posts WHERE author_id NOT IN (SELECT id FROM authors); CREATE TABLE boards (id int PRIMARY KEY);
        INSERT INTO boards VALUES (0), (1), (2);
        ALTER TABLE posts ADD FOREIGN KEY (author_id) REFERENCES authors, ADD FOREIGN KEY (board) REFERENCES boards""")
    for via_key, said in {
        "title": "--via-key title is text",
        "posted_at": "--via-key is not of its key's type",
        "board": "Did you mean --via-key author_id",
    }.items():
        with pytest.raises(DatabaseError, match=said):
            wilsonsql.create(db, voted(**VIA | {"via_key": via_key}))
