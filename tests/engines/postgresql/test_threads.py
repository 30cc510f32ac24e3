"""`NAME_thread` gives the page that the definition does, on any tree, and reads little else."""

import csv
import itertools
import random

import psycopg
import pytest
from support import column, faults, fetch, states, value
from trees import KEYS, SOURCES, in_order, plant, ranking

import wilsonsql
from wilsonsql import DatabaseError, Ranking, UsageError, reference

THREAD = {"within": "post_id", "reply_to": "parent_id"}
EVERYTHING = {"where": "NOT hidden", "first": "sticky", "tiebreak": "created_at", "columns": "body"}
PAGE = "SELECT id, depth, more FROM best_thread($1, $2, root => $3, after => $4, max_depth => $5)"


def agrees(db, declared, calls=25, posts=6):
    rng = random.Random(1)
    for post in range(posts):
        rows = in_order(db, declared, "id, parent_id", f"post_id = {post}")
        for _ in range(calls):
            root = rng.choice([None, None, rng.choice(rows)[0], rng.choice(rows)[1]])
            siblings = [key for key, parent in rows if parent == root]
            after = rng.choice([None, None, *siblings[:2]])
            n, max_depth = rng.choice([0, 1, 2, 5, 12, 30, 500]), rng.choice([None, None, 0, 1, 4])
            wanted = reference.thread(rows, n, root, after, max_depth)
            assert fetch(db, PAGE, n, post, root, after, max_depth) == wanted


@pytest.mark.parametrize(
    ("source", "key", "options"),
    [
        *((source, "integer", {}) for source in SOURCES),
        *((source, key, EVERYTHING) for source, key in zip(SOURCES, list(KEYS)[1:], strict=True)),
        ("counters", "integer", {"score": "gravity", "at": "created_at", "first": "sticky"}),
        ("votes", "integer", {"half_life": "7d", "at": "cast_at"}),
    ],
)
def test_a_page_is_the_references(db, dump, source, key, options):
    plant(db, key=key)
    before, declared = dump(), ranking(source, **THREAD, **options)
    wilsonsql.create(db, declared)
    with db.transaction():  # which holds the clock still, and leaves these in a tally's backlog
        db.execute("""
            INSERT INTO votes SELECT id, true FROM comments WHERE body LIKE '%7';
            UPDATE comments SET parent_id = NULL, likes = 5 WHERE body LIKE '%33'""")
        agrees(db, declared)
    assert faults(db) == []
    assert not wilsonsql.create(db, declared).changed
    wilsonsql.drop(db, "best")
    wilsonsql.uninstall(db)
    assert dump() == before


@pytest.mark.parametrize("source", SOURCES)
def test_load_more_reaches_every_comment_once(db, source):
    plant(db)
    wilsonsql.create(db, ranking(source, **THREAD))
    for post, (n, max_depth) in zip(range(6), itertools.cycle([(7, None), (3, 1)])):
        parents = dict(fetch(db, "SELECT id, parent_id FROM comments WHERE post_id = $1", post))
        seen, links = [], [(None, None)]
        while links:
            root, after = links.pop()
            page = fetch(db, PAGE, n, post, root, after, max_depth)
            seen += [key for key, _, _ in page]
            last = {parents[key]: key for key, _, _ in page}
            links += [(key, last.get(key)) for key, _, more in page if more]
            links += [(root, last[root])] if page else []
        assert sorted(seen) == sorted(parents)


@pytest.mark.parametrize("source", SOURCES)
def test_row_security_hides_a_row_with_its_replies(db, role, source):
    plant(db)
    name, url = role()
    db.execute(f"""
        GRANT SELECT ON comments, votes TO {name}; ALTER TABLE comments ENABLE ROW LEVEL SECURITY;
        CREATE POLICY shown ON comments USING (NOT hidden)""")
    declared = ranking(source, **THREAD)
    wilsonsql.create(db, declared)
    hidden = fetch(db, "SELECT post_id, id FROM comments WHERE hidden")
    with psycopg.connect(url, options="-c search_path=pg_catalog,public") as reader:
        assert value(reader, "SELECT count(*) FROM best") == 420 - len(hidden)
        agrees(reader, declared, calls=8)
        assert all(fetch(reader, PAGE, 9, post, id_, None, None) == [] for post, id_ in hidden)
    db.execute(f"REVOKE ALL ON comments FROM {name}")
    with psycopg.connect(url) as reader, pytest.raises(psycopg.errors.InsufficientPrivilege):
        fetch(reader, PAGE, 9, 1, None, None, None)


def test_a_stale_tally_gives_the_same_page(db):
    plant(db)
    declared = ranking("votes", **THREAD)
    wilsonsql.create(db, declared)
    db.execute("ALTER TABLE votes DISABLE TRIGGER ALL; UPDATE votes SET liked = NOT liked")
    assert states(db) == ["stale"]
    agrees(db, declared, calls=4)
    db.execute("DROP INDEX votes_comment_id_idx")
    agrees(db, declared, calls=4)


@pytest.fixture
def odd(db):
    """1 and 2 reply to each other, 4 to itself and 5 to nothing that exists. Post 2 is a chain."""
    plant(db, posts=0)
    db.execute("""
        INSERT INTO comments (id, post_id, parent_id) VALUES
          (1, 1, 2), (2, 1, 1), (3, 1, 2), (4, 1, 4), (5, 1, 404), (6, 1, NULL), (7, 1, 100);
        INSERT INTO comments (id, post_id, parent_id)
        SELECT n, 2, nullif(n - 1, 99) FROM generate_series(100, 10099) AS n""")
    wilsonsql.create(db, ranking(**THREAD))


@pytest.mark.usefixtures("odd")
def test_cycles_orphans_chains_and_bad_arguments(db):
    def page(n, post, root=None, after=None, max_depth=None):
        return fetch(db, PAGE, n, post, root, after, max_depth)

    assert page(50, 1) == [(6, 0, False)]
    assert page(50, 1, root=1) == [(2, 0, False), (3, 1, False)]
    assert page(2, 1, root=1) == [(2, 0, False), (3, 1, False)]
    assert page(50, 1, root=4) == page(50, 1, root=404) == page(50, 1, root=100) == []
    assert page(50, None) == page(0, 2) == []
    assert page(200, 2) == [(100 + n, n, n == 199) for n in range(200)]
    assert page(2**62, 2, max_depth=1000)[-1] == (1100, 1000, True)
    assert len(page(2**62, 2, root=9500)) == 599
    with pytest.raises(psycopg.Error, match="at most 1000 levels deep"):
        page(20_000, 2)
    for arguments in [(-1, 1), (None, 1), (5, 1, None, None, -1)]:
        with pytest.raises(psycopg.Error, match="must be 0 or more"):
            page(*arguments)
    for root, after in [(None, 3), (None, 100), (None, 404), (4, 4)]:
        with pytest.raises(psycopg.Error, match=f"after is {after}, which is not among"):
            page(5, 1, root, after)


@pytest.mark.usefixtures("odd")
def test_the_command_line_prints_the_tree(cli):
    lines = cli("top", "best", "--thread", "--within", "2", "--limit", "3").out.splitlines()
    assert lines[0].split()[-2:] == ["depth", "more"]
    assert [line[:7].rstrip() for line in lines[2:]] == ["100", "  101", "    102"]
    rows = cli("top", "best", "--within", "1", "--root", "1", "--format", "csv").out.splitlines()
    assert [(row["id"], row["depth"]) for row in csv.DictReader(rows)] == [("2", "0"), ("3", "1")]
    for arguments, said in {
        ("--thread",): "Give --within",
        ("--within", "1", "--root", "x"): "--root",
        ("--within", "1", "--after", "3"): "not among",
        ("--within", "1", "--max-depth", "-1"): "--max-depth cannot be -1",
        ("--within", "2", "--thread", "--limit", "5000"): "1000 levels",
    }.items():
        outcome = cli("top", "best", *arguments)
        assert outcome.status == 2
        assert said in outcome.err


@pytest.mark.parametrize("source", SOURCES)
def test_a_page_reads_about_its_own_rows(db, source):
    """The planner sees that most posts are small, and that most comments have one reply or none."""
    plant(db, posts=0)
    db.execute("""
        INSERT INTO comments (id, post_id, parent_id, likes)
        SELECT n, CASE WHEN n <= 12000 THEN 0 ELSE n / 4 END,
          CASE WHEN n > 12000 OR n <= 4000 THEN NULL WHEN n <= 8000 THEN 29 ELSE n - 4000 END,
          (n = 29)::integer * 9 + (n % 50 = 0)::integer
        FROM generate_series(1, 20000) AS n;
        INSERT INTO votes SELECT id, true FROM comments, generate_series(1, likes);
        CREATE INDEX ON comments (parent_id); CREATE INDEX ON comments (post_id)""")
    wilsonsql.create(db, ranking(source, **THREAD))
    read = """SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class
              WHERE relname ~ '^(comments|tally|wilsonsql_best)'"""
    for root, after in [(None, None), (None, 2001), (29, None), (29, 7950)]:
        with db.transaction():
            before = value(db, read)
            assert len(fetch(db, PAGE, 20, 0, root, after, None)) == 20
            assert value(db, read) - before < 300 + 4000 * (after == 2001), (root, after)


def test_it_follows_renames_or_says_that_it_cannot(db, cli):
    plant(db)
    declared = ranking(**THREAD)
    wilsonsql.create(db, declared)
    page = fetch(db, PAGE, 9, 1, None, None, None)
    db.execute("""
        ALTER TABLE comments RENAME parent_id TO answers; ALTER TABLE comments RENAME TO notes;
        ALTER TABLE notes ADD flag boolean DEFAULT false""")
    assert (fetch(db, PAGE, 9, 1, None, None, None), states(db)) == (page, ["sound"])
    for change in [
        "ALTER VIEW best RENAME score TO points",
        "ALTER VIEW best RENAME TO finest",
        "ALTER FUNCTION best_thread RESET search_path",
        "DROP FUNCTION best_thread",
    ]:
        db.execute(change)
        [status] = wilsonsql.status(db).rankings
        assert status.state == ("missing" if "DROP" in change else "edited")
        assert cli(*status.problems[0].fix.split()[1:]).status == 0
        assert states(db) == ["sound"]
        query = PAGE.replace("best", "finest") if "DROP" in change else PAGE
        assert fetch(db, query, 9, 1, None, None, None) == page


def test_replace_adds_changes_and_removes_it_and_keeps_its_grants(db, role, psql):
    plant(db)
    name, _ = role()
    functions = "SELECT proname FROM pg_proc WHERE proname ^@ 'best_' ORDER BY 1"
    wilsonsql.create(db, ranking(within="post_id"))
    wilsonsql.create(db, ranking(**THREAD, feed=True), replace=True)
    db.execute(f"""REVOKE ALL ON FUNCTION best_thread FROM PUBLIC;
                   GRANT EXECUTE ON FUNCTION best_thread TO {name}""")
    grants = value(db, "SELECT proacl::text FROM pg_proc WHERE proname = 'best_thread'")
    for options in [
        {"columns": "body"},
        {"columns": "body, id AS n"},
        {"first": "sticky"},
        {"score": "average"},
    ]:
        declared = ranking(**THREAD, key="id", **options)
        psql(wilsonsql.create(None, declared, replace=True, dry_run=True).sql)
        assert value(db, "SELECT proacl::text FROM pg_proc WHERE proname = 'best_thread'") == grants
        assert (column(db, functions), states(db)) == (["best_thread"], ["sound"])
        agrees(db, declared, calls=2)
    wilsonsql.create(db, ranking(within="post_id"), replace=True)
    assert (column(db, functions), states(db)) == ([], ["sound"])


def test_dropping_the_table_takes_the_functions_along(db):
    plant(db)
    wilsonsql.create(db, ranking(**THREAD, feed=True))
    db.execute("CREATE VIEW mine AS SELECT id FROM best_thread(5, 1)")
    with pytest.raises(DatabaseError, match="still used by view mine"):
        wilsonsql.drop(db, "best")
    db.execute("DROP TABLE comments CASCADE")
    assert column(db, "SELECT proname FROM pg_proc WHERE proname ^@ 'best_'") == []


def test_names_that_the_function_uses_itself_and_types_of_the_users(db):
    db.execute("""
        CREATE SCHEMA types; CREATE DOMAIN types.key AS bigint NOT NULL; CREATE SCHEMA "o'dd";
        CREATE TABLE page (root text, n types.key, after int, last int, v int, item int, path int,
          PRIMARY KEY (root, n));
        INSERT INTO page VALUES ('a', 1, NULL, 0), ('a', 2, 1, 5), ('a', 3, NULL, 1), ('b', 2, 1, 0)""")
    options = {"within": "root", "reply_to": "after", "columns": "last, v, item, path"}
    name = '"o\'dd".reached'
    wilsonsql.create(db, Ranking(name, table="page", up="last", down="0", feed=True, **options))
    rows = wilsonsql.thread(db, name, within=["a"])
    assert [(row["n"], row["depth"]) for row in rows] == [(3, 0), (1, 0), (2, 1)]
    assert [row["n"] for row in wilsonsql.thread(db, name, within=["a"], after=3)] == [1, 2]
    rows = wilsonsql.feed(db, name, parents=["a", "b"], after=("a", 3))
    assert [(row["root"], row["n"]) for row in rows] == [("b", 2), ("a", 1)]
    assert states(db) == ["sound"]


def test_a_thread_needs_no_parent(db):
    plant(db)
    declared = ranking("votes", reply_to="parent_id")
    wilsonsql.create(db, declared)
    page = fetch(db, "SELECT id, depth, more FROM best_thread(60)")
    assert page == reference.thread(in_order(db, declared, "id, parent_id"), 60)


def test_a_column_that_cannot_hold_the_key_is_refused(db, psql):
    plant(db, key="uuid")
    with pytest.raises(DatabaseError, match="--reply-to is not of its key's type"):
        wilsonsql.create(db, ranking(reply_to="likes"))
    with pytest.raises(RuntimeError, match="operator does not exist"):
        psql(wilsonsql.create(None, ranking(reply_to="likes", key="id"), dry_run=True).sql)
    db.execute("CREATE FUNCTION mine_thread() RETURNS int RETURN 1")
    with pytest.raises(DatabaseError, match="mine_thread is already taken"):
        wilsonsql.create(db, ranking(name="mine", **THREAD))
    wilsonsql.create(db, ranking(name="flat"))
    with pytest.raises(UsageError, match="has no threads"):
        wilsonsql.thread(db, "flat")
