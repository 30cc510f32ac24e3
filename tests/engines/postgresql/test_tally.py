"""A tally stays exact through every way of writing, and `verify --repair` mends the rest."""

import csv
import json
import shlex

import pytest
from support import (
    AUTHORS,
    DECAY,
    EVERY_OPTION,
    column,
    faults,
    fetch,
    home,
    reads_index,
    value,
    voted,
)

import wilsonsql
from wilsonsql import DatabaseError, Ranking, reference
from wilsonsql.scores.registry import SCORES

pytestmark = pytest.mark.usefixtures("forum")

STARS = {"rating": "stars", "levels": 5}
KINDS = {
    "plain": voted(),
    "every option": voted(score="bayes", risk=2, column="points", **EVERY_OPTION, **AUTHORS),
    "decay": voted(**DECAY),
    "decay, every option": voted(score="mean", **EVERY_OPTION, **AUTHORS, **DECAY),
    "stars": voted(**STARS),
    "stars that decay": voted(**STARS, **DECAY, weight="weight"),
    "counters": Ranking(
        "best", table="posts", up="likes", down="dislikes", score="bayes", **AUTHORS
    ),
}

WRITES = [
    "INSERT INTO votes VALUES (45, 1, 1, 5)",
    "UPDATE votes SET value = -value, stars = 6 - stars WHERE voter = 2",
    "UPDATE votes SET post_id = 46 WHERE post_id = 3",
    "UPDATE votes SET spam = NOT spam, weight = weight * 3 WHERE post_id < 9",
    "UPDATE votes SET created_at = created_at - interval '3 days' WHERE voter = 3",
    "DELETE FROM votes WHERE post_id IN (5, 6) OR voter = 4",
    """INSERT INTO votes SELECT n, 1, -1, 2 FROM generate_series(1, 50) AS n
       ON CONFLICT (post_id, voter) DO UPDATE SET value = -1, stars = 2""",
    """MERGE INTO votes USING generate_series(30, 50) AS n ON post_id = n AND voter = 2
       WHEN MATCHED AND n % 2 = 0 THEN DELETE WHEN MATCHED THEN UPDATE SET value = 0
       WHEN NOT MATCHED THEN INSERT VALUES (n, 2, 1, 4)""",
    "WITH gone AS (DELETE FROM votes WHERE voter = 5 RETURNING *) INSERT INTO votes SELECT post_id, 500, 1, 3 FROM gone",
    "BEGIN; DELETE FROM votes; ROLLBACK",
    "BEGIN; INSERT INTO votes VALUES (47, 7, 1, 1); SAVEPOINT s; DELETE FROM votes; ROLLBACK TO s; COMMIT",
    "INSERT INTO votes VALUES (NULL, 1, 1, 1), (5000000000, 1, 1, 1), (7, 70, NULL, 9)",
    "INSERT INTO votes (post_id, voter, value, weight) VALUES (8, 80, 1, 'NaN'), (8, 81, 1, -4), (8, 82, 1, NULL)",
    "INSERT INTO posts (id, board, author_id) VALUES (99, 1, 2)",
    "UPDATE posts SET board = board + 1, hidden = NOT hidden, sticky = NOT sticky WHERE id % 4 = 0",
    "UPDATE posts SET author_id = 5, likes = likes + 3, posted_at = NULL WHERE id < 6",
    "UPDATE posts SET id = 98 WHERE id = 11",
    "DELETE FROM posts WHERE id IN (12, 48)",
    "UPDATE authors SET good = good + 10 WHERE id < 3",
    "UPDATE authors SET bad = -1 WHERE id = 4",
    "INSERT INTO authors VALUES (6, 9, 1)",
    "DELETE FROM authors WHERE id = 5",
    "TRUNCATE authors",
    "TRUNCATE posts",
    "INSERT INTO posts (id, board) SELECT n, 1 FROM generate_series(1, 30) AS n",
    "TRUNCATE votes",
]

PARTITION = """
    ALTER TABLE votes RENAME TO old_votes; ALTER TABLE posts RENAME TO old_posts;
    CREATE TABLE posts (LIKE old_posts INCLUDING ALL) PARTITION BY HASH (id);
    CREATE TABLE posts_0 PARTITION OF posts FOR VALUES WITH (MODULUS 2, REMAINDER 0);
    CREATE TABLE posts_1 PARTITION OF posts FOR VALUES WITH (MODULUS 2, REMAINDER 1);
    CREATE TABLE votes (LIKE old_votes INCLUDING ALL) PARTITION BY RANGE (voter);
    CREATE TABLE early PARTITION OF votes FOR VALUES FROM (0) TO (10);
    CREATE TABLE late PARTITION OF votes FOR VALUES FROM (10) TO (1000);
    INSERT INTO posts TABLE old_posts; INSERT INTO votes TABLE old_votes
"""


def counts(db, post):
    return fetch(db, "SELECT up, down FROM best WHERE id = $1", post)[0]


@pytest.mark.parametrize("partitioned", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_exact_through_every_write(db, dump, kind, partitioned):
    if partitioned:
        db.execute(PARTITION)
    before = dump()
    wilsonsql.create(db, KINDS[kind])
    assert faults(db) == []
    for n, write in enumerate(WRITES):
        db.execute(write)
        if n % 3 == 0 or n > 20:
            assert faults(db) == [], write
    assert not wilsonsql.create(db, KINDS[kind]).changed
    wilsonsql.drop(db, "best")
    wilsonsql.uninstall(db)
    assert dump() == before


@pytest.mark.parametrize("score", [name for name, score in SCORES.items() if not score.ages])
def test_every_score_ranks_every_item_from_an_index(db, score):
    options = STARS if score == "stars" else {"at": "posted_at"} if score == "hot" else {}
    queries = wilsonsql.create(db, voted(score=score, within="board", **options)).queries
    db.execute(
        "INSERT INTO posts (id, board) SELECT n, 1 FROM generate_series(100, 3000) AS n; ANALYZE"
    )
    assert reads_index(db, queries.first_page, 1)
    last = wilsonsql.top(db, "best", 5, within=[1])[-1]
    assert reads_index(db, queries.next_page, 1, last["score"], last["tiebreak"], last["id"])
    assert value(db, "SELECT count(*) FROM best") == value(db, "SELECT count(*) FROM posts")
    assert faults(db) == []


@pytest.mark.parametrize("within", [(), "board"])
def test_a_page_anywhere_reads_only_its_own_rows(db, within):
    """The planner takes a cursor among many ties to have few rows after it."""
    db.execute("""
        INSERT INTO posts (id, board) SELECT n, n % 2 FROM generate_series(100, 20000) AS n;
        INSERT INTO votes SELECT n, v, 1 FROM generate_series(100, 900) n, generate_series(1, n % 30) v""")
    queries = wilsonsql.create(db, voted(within=within)).queries
    read = (
        "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables WHERE relname = 'tally'"
    )
    for score in column(db, "SELECT DISTINCT score FROM best"):
        with db.transaction():
            before = value(db, read)
            fetch(db, queries.next_page, *[1] * bool(within), score, 0, 15000)
            assert value(db, read) - before < 100, score


def test_counts_by_hand(db):
    wilsonsql.create(db, voted())
    wilsonsql.create(db, voted("shares", score="wilson", **STARS))
    assert counts(db, 45) == (0, 0)
    with db.cursor().copy("COPY votes (post_id, voter, value, stars) FROM STDIN") as copy:
        copy.write("45\t1\t1\t5\n45\t2\t1\t4\n45\t3\t-1\t1\n77\t1\t1\t5\n")
    assert counts(db, 45) == (2, 1)
    assert fetch(db, "SELECT up, down FROM shares WHERE id = 45") == [(1.75, 1.25)]
    assert value(db, "SELECT score FROM best WHERE id = 45") == pytest.approx(
        reference.wilson_lower(2, 1)
    )
    db.execute("INSERT INTO posts (id) VALUES (77)")
    assert counts(db, 77) == (1, 0)
    db.execute("TRUNCATE votes")
    assert fetch(db, "SELECT sum(up + down), count(*) FROM best") == [(0, 51)]


def test_cascades(db):
    db.execute("""
        DELETE FROM votes WHERE post_id = 99; UPDATE posts SET author_id = NULL WHERE author_id IN (0, 6);
        ALTER TABLE votes ADD FOREIGN KEY (post_id) REFERENCES posts ON DELETE CASCADE ON UPDATE CASCADE;
        ALTER TABLE posts ADD FOREIGN KEY (author_id) REFERENCES authors ON DELETE CASCADE,
          ADD parent int REFERENCES posts ON DELETE CASCADE;
        UPDATE posts SET parent = id - 1 WHERE id BETWEEN 31 AND 35""")
    wilsonsql.create(db, voted(score="mean", **AUTHORS))
    for write in [
        "DELETE FROM posts WHERE id = 30",
        "UPDATE posts SET id = 70 WHERE id = 1",
        "DELETE FROM authors WHERE id = 2",
        "TRUNCATE authors CASCADE",
    ]:
        db.execute(write)
        assert faults(db) == [], write
    assert value(db, f"SELECT count(*) FROM {home(db)}.tally") == 0


@pytest.mark.parametrize("kind", KINDS)
def test_writes_in_a_replicas_role_are_counted(db, kind):
    wilsonsql.create(db, KINDS[kind])
    db.execute("SET session_replication_role = replica")
    for write in WRITES:
        db.execute(write)
        assert faults(db) == [], write


@pytest.mark.parametrize(
    ("damage", "state"),
    [
        ("ALTER TABLE votes DISABLE TRIGGER USER; DELETE FROM votes WHERE voter = 1", "stale"),
        ("DROP TRIGGER wilsonsql{hash}_items_update ON posts", "stale"),
        ("DROP INDEX {home}.tally_decay_key_id_idx", "missing"),
        ("DROP FUNCTION best_top", "missing"),
        ("DROP FUNCTION {home}.fold", "missing"),
        ("DROP PROCEDURE wilsonsql.repair", "missing"),
        ("DROP VIEW best CASCADE", "missing"),
        (
            "UPDATE pg_proc SET prosrc = 'BEGIN RETURN NULL; END' WHERE proname = 'note_votes'",
            "edited",
        ),
        ("ALTER FUNCTION {home}.note_votes RESET search_path", "edited"),
        (
            "CREATE OR REPLACE FUNCTION best_top(n bigint) RETURNS SETOF best LANGUAGE sql AS 'TABLE best'",
            "edited",
        ),
        (
            "CREATE OR REPLACE VIEW best WITH (security_invoker) AS TABLE {home}.wilsonsql_rows LIMIT 9",
            "edited",
        ),
    ],
)
def test_status_finds_damage_and_its_fix_mends_it(db, cli, damage, state):
    wilsonsql.create(db, voted(**DECAY))
    db.execute(damage.format(home=home(db), hash=home(db)[-13:]))
    [entry] = json.loads(cli("status", "--format", "json").out)
    assert entry["state"] == state
    assert cli(*shlex.split(entry["fixes"][0])[1:]).status == 0
    assert faults(db) == []
    assert len(column(db, "SELECT 1 FROM pg_namespace WHERE nspname ^@ 'wilsonsql_'")) == 1


def test_renaming_and_altering_the_tables_fails_no_vote(db):
    wilsonsql.create(db, KINDS["decay, every option"])
    db.execute("INSERT INTO votes VALUES (45, 1, 1)")
    db.execute("""
        ALTER TABLE votes RENAME value TO direction; ALTER TABLE votes RENAME post_id TO post;
        ALTER TABLE votes DROP stars, ADD wall text; ALTER TABLE votes RENAME TO ballots;
        ALTER TABLE posts RENAME id TO n; ALTER TABLE posts RENAME title TO heading;
        ALTER TABLE posts RENAME TO entries; ALTER TABLE authors RENAME good TO fine;
        INSERT INTO ballots VALUES (45, 2, 1); UPDATE entries SET board = 2; UPDATE authors SET fine = 2""")
    assert counts(db, 45) == pytest.approx((2, 0), rel=1e-3)  # they decay meanwhile
    [found] = wilsonsql.status(db).rankings
    assert (found.ranking.votes, found.ranking.up_when, found.ranking.prior_up) == (
        "ballots",
        '"direction" > 0',
        "fine",
    )
    assert faults(db) == []
    assert len(wilsonsql.top(db, "best", within=[2])) == 20


def test_top_follows_a_renamed_view(db, dump):
    before = dump()
    wilsonsql.create(db, voted(**DECAY))
    first = column(db, "SELECT id FROM best_top(5)")
    db.execute("ALTER VIEW best RENAME TO finest; ALTER VIEW finest RENAME id TO post")
    assert column(db, "SELECT post FROM best_top(5)") == first
    assert [row["post"] for row in wilsonsql.top(db, "finest", 5)] == first
    assert faults(db) == []
    wilsonsql.drop(db, "finest")
    wilsonsql.uninstall(db)
    assert dump() == before


def test_a_renamed_schema_fails_no_write_even_if_another_takes_its_name(db):
    ranking = voted(score="mean", **AUTHORS)
    wilsonsql.create(db, ranking)
    db.execute("""
        ALTER SCHEMA public RENAME TO "Old, one"; CREATE SCHEMA public;
        CREATE TABLE posts (LIKE "Old, one".posts INCLUDING ALL);
        CREATE TABLE votes (LIKE "Old, one".votes); CREATE TABLE authors (LIKE "Old, one".authors INCLUDING ALL)""")
    wilsonsql.create(db, ranking)
    db.execute('SET search_path = "Old, one"')
    for write in WRITES[:8] + WRITES[13:23]:
        db.execute(write)
    db.execute("RESET search_path")
    old, new = wilsonsql.verify(db)
    assert (old.rows, new.rows, old.faults, new.faults) == (49, 0, [], [])


@pytest.mark.parametrize("through", ["api", "psql"])
def test_odd_names_and_a_composite_key(db, psql, dump, through):
    db.execute("""
        CREATE SCHEMA "A b"; CREATE DOMAIN "A b".tag AS text NOT NULL;
        CREATE TABLE "A b"."it's 100%" ("Key" uuid, "order" text, "größe" "A b".tag, PRIMARY KEY ("order", "Key"));
        CREATE TABLE "A b"."v$$ :x" ("a""b" varchar, key uuid, "select" text, at date);
        INSERT INTO "A b"."it's 100%" SELECT md5(id::text)::uuid, title, board FROM posts""")
    before = dump()
    for half_life in (None, "1d", "2d"):
        ranking = Ranking(
            '"A b"."R $top$ @x\\"', table='"A b"."it\'s 100%"', key='"order","Key"', within='größe,"order"',
            votes='"A b"."v$$ :x"', item='"a""b",key', up_when='"select" = \'$body$ \\\'', down_when="false",
            at=half_life and "at", half_life=half_life,
        )  # fmt: skip
        if through == "api":
            wilsonsql.create(db, ranking, replace=True)
        else:
            psql(wilsonsql.create(None, ranking, replace=True, dry_run=True).sql)
        db.execute("""INSERT INTO "A b"."v$$ :x" SELECT 'post ' || n, md5(n::text)::uuid, '$body$ \\', 'infinity'
                      FROM generate_series(1, 60) AS n""")
        assert faults(db) == []
    assert wilsonsql.top(db, ranking.name, within=["1", "post 1"])[0]["up"] == 3
    psql(wilsonsql.drop(None if through == "psql" else db, ranking.name, dry_run=True).sql)
    wilsonsql.uninstall(db)
    assert dump() == before


def test_replace_keeps_views_on_the_view_and_on_top(db):
    wilsonsql.create(db, voted(**DECAY))
    db.execute("CREATE VIEW mine AS SELECT id FROM best_top(3) JOIN best USING (id)")
    wilsonsql.create(db, voted(score="bayes", at="created_at", half_life="30d"), replace=True)
    assert set(column(db, "TABLE mine")) == {row["id"] for row in wilsonsql.top(db, "best", 3)}
    with pytest.raises(DatabaseError, match="view mine"):
        wilsonsql.drop(db, "best")
    assert faults(db) == []


VOTES = ("create", "best", "--table", "posts", "--votes", "votes", "--item", "post_id")
DIRECTED = (*VOTES, "--up-when", "value > 0", "--down-when", "value < 0")


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (
            VOTES,
            2,
            [
                "value: -1 (",
                "--up-when 'value > 0' --down-when 'value < 0'",
                "--rating stars --levels 5",
            ],
        ),
        ([*VOTES, "--up-when", "value > 0"], 2, ["--down-when false"]),
        ([*VOTES, "--rating", "stars"], 2, ["--levels 5"]),
        ([*VOTES, "--rating", "stars", "--levels", "12"], 2, ["2 to 11"]),
        ([*DIRECTED, "--up", "value", "--down", "0"], 2, ["one or the other"]),
        ([*DIRECTED, "--up-when", "value"], 1, ["must be a condition"]),
        (
            [*DIRECTED, "--up-when", "valeu > 0"],
            1,
            ["table votes has no column", "Did you mean value?"],
        ),
        ([*DIRECTED, "--item", "spam"], 1, ["--item", "type"]),
        ([*DIRECTED, "--item", "voter"], 2, ["does not match the key"]),
        ([*DIRECTED, "--key", "likes"], 1, ["CREATE UNIQUE INDEX CONCURRENTLY"]),
        ([*DIRECTED, "--votes-where", "created_at < now()"], 2, ["not immutable"]),
        ([*DIRECTED, "--half-life", "7d"], 2, ["--at created_at"]),
        ([*DIRECTED, "--at", "created_at"], 2, ["--half-life"]),
        *(
            ([*DIRECTED, "--at", "created_at", "--half-life", h], 2, ["positive length"])
            for h in ("0d", "-7d", "7", "soon")
        ),
        (
            [*DIRECTED, "--at", "voter", "--half-life", "7d"],
            1,
            ["a timestamp or a date", "to_timestamp(voter)"],
        ),
        (
            [*DIRECTED, "--at", "created_at", "--half-life", "7d", "--score", "average"],
            2,
            ["wilson, bayes"],
        ),
        ([*DIRECTED, "--score", "bayes", "--prior-table", "authors"], 2, ["--prior-key"]),
    ],
)
def test_refusals(cli, dump, arguments, status, words):
    before = dump()
    if arguments[-2:] == ["--item", "spam"]:
        arguments = [a for a in arguments if a not in ("--item", "post_id", "spam")] + arguments[
            -2:
        ]
    outcome = cli(*arguments)
    assert outcome.status == status, outcome
    assert [word for word in words if word not in outcome.err] == [], outcome.err
    assert dump() == before


def test_replaying_polis(db, shared_data):
    """A superseded vote is cast, and is withdrawn by the time its successor could be."""
    db.execute(
        "CREATE TABLE statements AS SELECT generate_series(0, 250) AS id; ALTER TABLE statements ADD PRIMARY KEY (id)"
    )
    db.execute("CREATE TABLE polis (comment_id int, vote int, ts_ms bigint, superseded int)")
    options = {
        "table": "statements",
        "votes": "polis",
        "item": "comment_id",
        "up_when": "vote = 1",
        "down_when": "vote = -1",
    }
    wilsonsql.create(db, Ranking("best", **options))
    wilsonsql.create(
        db, Ranking("fresh", at="to_timestamp(ts_ms / 1000.0)", half_life="2y", **options)
    )
    _, *lines = (
        (shared_data / "votes" / "polis_uberx_votes.csv").read_text().splitlines(keepends=True)
    )
    for start in range(0, len(lines), 1000):
        db.execute("DELETE FROM polis WHERE superseded = 1")
        with db.cursor().copy("COPY polis FROM STDIN (FORMAT csv)") as copy:
            copy.write("".join(lines[start : start + 1000]))
    db.execute("DELETE FROM polis WHERE superseded = 1")
    current = [vote for _, vote, _, superseded in csv.reader(lines) if superseded == "0"]
    assert fetch(db, "SELECT sum(up), sum(down) FROM best") == [
        (current.count("1"), current.count("-1"))
    ]
    assert faults(db) == []


def test_replaying_stack_exchange_gives_the_published_scores(db, shared_data):
    db.execute("""
        CREATE TABLE se_posts (id int PRIMARY KEY, parent_id int, type int, score int, created timestamp);
        CREATE TABLE se_votes (post_id int, type int, date date)""")
    options = {
        "table": "se_posts",
        "votes": "se_votes",
        "item": "post_id",
        "up_when": "type = 2",
        "down_when": "type = 3",
    }
    wilsonsql.create(db, Ranking("best", columns="score AS published", **options))
    for name in ("votes", "posts"):
        _, *lines = (
            (shared_data / "votes" / f"se_travel_{name}.csv").read_text().splitlines(keepends=True)
        )
        for start in range(0, len(lines), 50_000):
            with db.cursor().copy(f"COPY se_{name} FROM STDIN (FORMAT csv)") as copy:
                copy.write("".join(lines[start : start + 50_000]))
    assert value(db, "SELECT count(*) FROM best WHERE up - down = published") == 68_193
    assert faults(db) == []


@pytest.mark.parametrize("kind", KINDS)
def test_a_write_reads_only_its_own_rows_whatever_plans_were_cached(db, kind):
    db.execute("TRUNCATE posts, votes; CREATE INDEX ON posts (author_id)")
    wilsonsql.create(db, KINDS[kind])
    read = """SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class
              WHERE relname ~ '^(tally|backlog|prior_rows|posts)'"""

    def write(n):
        db.execute(f"""
            INSERT INTO posts (id, author_id) VALUES ({n}, {n}); INSERT INTO authors VALUES ({n}, 2);
            INSERT INTO votes VALUES ({n}, 1, 1, 5); UPDATE votes SET value = -1 WHERE post_id = {n};
            DELETE FROM votes WHERE post_id = {n}; DELETE FROM posts WHERE id = {n}""")

    for n in range(10, 20):
        write(n)
    db.execute("INSERT INTO posts (id) SELECT generate_series(100, 5000)")
    with db.transaction():
        before = value(db, read)
        write(20)
        assert value(db, read) - before < 100


@pytest.mark.parametrize("dropped", ["votes DROP value", "posts DROP sticky", "authors DROP good"])
def test_a_cascade_that_takes_a_column_takes_the_ranking_and_fails_no_write(db, cli, dropped):
    wilsonsql.create(db, KINDS["every option"])
    db.execute(f"ALTER TABLE {dropped} CASCADE")
    db.execute(
        "INSERT INTO posts VALUES (60); INSERT INTO votes VALUES (60, 1); DELETE FROM authors"
    )
    assert value(db, "SELECT to_regclass('best')") is None
    assert "to mend it: wilsonsql drop best" in cli("status").out
    assert [cli(*command).status for command in (["drop", "best"], ["uninstall"])] == [0, 0]


def test_a_column_that_refers_elsewhere_is_not_the_item(db):
    db.execute("""ALTER TABLE votes ADD FOREIGN KEY (post_id) REFERENCES posts NOT VALID,
                                    ADD FOREIGN KEY (voter) REFERENCES authors NOT VALID""")
    with pytest.raises(DatabaseError, match="Did you mean --item post_id"):
        wilsonsql.create(db, voted(item="voter"))


@pytest.mark.parametrize("path", ["public", "public, extensions"])
@pytest.mark.needs_all
def test_citext_from_another_schema(db, other_db, server, url, client, psql, path):
    if not fetch(db, "SELECT FROM pg_available_extensions WHERE name = 'citext'"):
        pytest.skip("this server has no citext; set WILSONSQL_TEST_BIN to one that has")
    db.execute(f"""
        CREATE SCHEMA extensions; CREATE EXTENSION citext SCHEMA extensions; CREATE SCHEMA shop;
        SET search_path = public, extensions;
        CREATE TABLE shop.makers (name citext PRIMARY KEY, good float8);
        CREATE TABLE shop.items (sku citext PRIMARY KEY, shelf citext, maker citext, likes int);
        CREATE TABLE shop.votes (LIKE votes INCLUDING DEFAULTS); ALTER TABLE shop.votes ALTER post_id TYPE citext;
        INSERT INTO shop.votes VALUES ('AB', 1, 1); INSERT INTO shop.makers VALUES ('ACME', 9);
        INSERT INTO shop.items VALUES ('Ab', 'Books', 'Acme'), ('aa', 'Toys', NULL), ('Zz', 'junk', NULL);
        SET search_path = {path}""")
    shop = {"table": "shop.items", "where": "shelf <> 'JUNK'", "columns": "maker"}
    makers = {"prior_table": "shop.makers", "prior_key": "maker", "prior_up": "good"}
    options = {"votes": "shop.votes", "within": "shelf", "score": "mean"} | shop | makers | DECAY
    wilsonsql.create(db, voted("shop.best", **options))
    wilsonsql.create(db, Ranking("shop.liked", up="likes", down="likes", **shop))
    psql(client("pg_dump", url), to=server.url(other_db.info.dbname))
    for each in (db, other_db):
        each.execute("""INSERT INTO shop.votes VALUES ('CD', 1, -1);
                        INSERT INTO shop.items VALUES ('Cd', 'books', 'acme')""")
        rows = wilsonsql.top(each, "shop.best", within=["BOOKS"])
        assert [row["sku"] for row in rows] == ["Ab", "Cd"]
        assert faults(each) == []


def test_a_generated_column_is_counted_if_it_is_stored_and_refused_if_not(db, psql):
    virtual = db.info.server_version >= 180_000
    db.execute(
        f"ALTER TABLE votes ADD liked boolean GENERATED ALWAYS AS (value > 0) {'VIRTUAL' if virtual else 'STORED'}"
    )
    ranking = voted(up_when="liked", key="id")
    if virtual:
        with pytest.raises(DatabaseError, match=r"in its place: \(value > 0\)"):
            wilsonsql.create(db, ranking)
        with pytest.raises(RuntimeError, match="virtual generated column"):
            psql(wilsonsql.create(None, ranking, dry_run=True).sql)
        ranking = voted()
    wilsonsql.create(db, ranking)
    db.execute(
        "INSERT INTO votes VALUES (45, 1, 1); UPDATE votes SET value = -value WHERE voter = 2"
    )
    assert (counts(db, 45), faults(db)) == ((1, 0), [])


def test_votes_that_another_server_holds_are_refused(db):
    db.execute("""CREATE FOREIGN DATA WRAPPER none_; CREATE SERVER far FOREIGN DATA WRAPPER none_;
        CREATE TABLE spread (LIKE votes) PARTITION BY LIST (voter);
        CREATE FOREIGN TABLE away PARTITION OF spread DEFAULT SERVER far""")
    with pytest.raises(DatabaseError, match="no index or triggers"):
        wilsonsql.create(db, voted(votes="spread"))
