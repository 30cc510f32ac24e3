"""Threads and feeds, held to the Python reference on seeded random rows."""

import json
import random
import re

import cases
import pytest
from cases import best, voted

import wilsonsql
from wilsonsql import reference

QUERIED = (*cases.INLINED, "duckdb")
pytestmark = pytest.mark.on(*cases.LIVE)

#: Each ranking, and the type of its key.
KINDS = {
    "counters": (best, {}, "int"),
    "pinned": (best, {"first": "hint = 3", "where": "hidden = 0", "tiebreak": "hint"}, "text"),
    "tally": (voted, {"first": "hint = 3", "where": "hidden = 0", "tiebreak": "hint"}, "int"),
    "gravity": (best, {"score": "gravity", "at": "created_at", "where": "hidden = 0"}, "int"),
}


def table(db, rows, kind="int"):
    columns = {"id": kind, "post_id": "int", "parent_id": kind, "positive": "int"}
    columns |= {"negative": "int", "hint": "int", "hidden": "int", "created_at": "time"}
    if db.name == "sqlite":  # an order that is not that of the bytes, as on MySQL
        db.types = db.types | {"text": "TEXT COLLATE NOCASE"}
    db.table("comments", columns, [(*row, *[None] * (8 - len(row))) for row in rows])


def forum(db, kind, draw, **options):
    """Makes the ranking. Few counts give many ties, and some replies are to no row of their post."""
    make, more, type_ = KINDS[kind]
    keys = [
        f"{draw.choice('kK')}{n}" if type_ == "text" else n for n in draw.sample(range(1000), 240)
    ]
    posts, rows = [[] for _ in range(6)], []
    for key in keys:
        post = draw.choice([0, 0, 0, 1, 1, 1, 2, 3, 4])
        near = posts[post][-draw.choice([2, 99]) :] or [None]
        odd = [None, None, None, None, key, draw.choice(keys)]
        parent = draw.choice(odd if draw.random() < 0.2 else near)
        posts[post].append(key)
        hint, day = draw.choice([None, None, 1, 2, 2, 2, 2, 3]), draw.choice([None, "2024-01-01"])
        counts = draw.choice([0, 0, 1, 2, 9]), draw.choice([0, 0, 1])
        rows.append((key, post, parent, *counts, hint, int(draw.random() < 0.04), day))
    table(db, rows, type_)
    if make is voted:
        votes = [(n, draw.choice(keys), draw.choice([1, 1, -1])) for n in range(400)]
        db.table("votes", {"id": "int", "comment_id": "int", "value": "int"}, votes)
    ranking = make(within="post_id", **more, **options)
    return ranking, db.create(ranking).queries, keys


def ordered(db, ranking, columns, where="TRUE"):
    order = ", ".join(f"{name} DESC" for name in [*ranking.order, *ranking.within_columns])
    if db.name == "postgresql":
        order = order.replace("DESC", "DESC NULLS LAST")
    return db.run(f"SELECT {columns} FROM best WHERE {where} ORDER BY {order}")


def printed(queries, title):
    [query] = [query for each, query in queries.others.items() if each.startswith(title)]
    return query


def prepared(db, query):
    """Runs it with some parameters. On MySQL, every run is of one prepared statement."""
    if db.name not in ("mysql", "mariadb"):
        return lambda *parameters: db.run(query, parameters)
    name, used = (
        f"s{len(query)}",
        ", ".join(re.findall(r"@p\d", query := query.replace(":p", "@p"))),
    )
    db.run(f"PREPARE {name} FROM :p1", [re.sub(r"@p\d", "?", query)])

    def run(*parameters):
        db.run(
            "SET " + ", ".join(f"@p{n + 1} = :p{n + 1}" for n in range(len(parameters))), parameters
        )
        return db.run(f"EXECUTE {name} USING {used}")

    return run


def turns(db, most):
    return most // 3 if db.name == "duckdb" else most  # which is slow to plan a query


def tree(db, n, **arguments):
    rows = wilsonsql.thread(db.connection, "best", n, **arguments)
    return [(row["id"], row["depth"], row["more"]) for row in rows]


def feed(db, n, **arguments):
    return [row["id"] for row in wilsonsql.feed(db.connection, "best", n, **arguments)]


def assert_threads(sql, draw, ranking, queries, keys):
    threads = [ordered(sql, ranking, "id, parent_id", f"post_id = {post}") for post in (0, 1)]
    sizes, run = [], sql.name in QUERIED and prepared(sql, printed(queries, "A page"))
    for turn in range(turns(sql, 48)):
        rows, n = threads[turn % 2], draw.choice([0, 1, 2, 3, 5, 8, 13, 30, 200])
        root = draw.choice([None, None, None, draw.choice(keys), *draw.choices(rows, k=2)[0]])
        is_there = root is None or root in dict(rows)
        replies = [key for key, parent in rows if parent == root and key != root and is_there]
        after, depth = draw.choice([None, *replies[:3]]), draw.choice([None, None, None, 0, 1, 3])
        wanted = reference.thread(rows, n, root, after, depth)
        sizes.append(len(wanted))
        if run and turn % 4:
            got = run(n, turn % 2, root, after, depth)
            got = [(row[0], row[-2], bool(row[-1])) for row in got]
        else:
            got = tree(sql, n, within=[turn % 2], root=root, after=after, max_depth=depth)
        assert got == wanted, (turn, n, root, after, depth)
    assert sum(size > 4 for size in sizes) >= len(sizes) / 12


def assert_feeds(sql, draw, ranking, queries):
    rows, sizes = ordered(sql, ranking, "id, post_id"), []
    titles = ["A feed:", "A capped feed"] * (sql.name in QUERIED)
    runs = [prepared(sql, printed(queries, title)) for title in titles]
    for turn in range(turns(sql, 36)):
        n, cap = draw.choice([0, 1, 4, 15, 300]), draw.choice([None, None, None, 0, 1, 3, 9, 500])
        parents = draw.choices([None, *range(6)], k=2 if turn % 4 else draw.randrange(7))
        after = draw.choice([None, *reference.feed(rows, draw.choice([9, 99]), parents)[::7]])
        wanted = reference.feed(rows, n, parents, cap, after)
        sizes.append(len(wanted))
        if runs and turn % 4:
            listed = {"sqlite": [json.dumps(parents)], "duckdb": [parents]}.get(sql.name, parents)
            capped = cap is not None
            got = [row[0] for row in runs[capped](n, *[cap] * capped, after, *listed)]
        else:
            got = feed(sql, n, parents=parents, per_parent=cap, after=after)
        assert got == wanted, (turn, n, parents, cap, after)
    assert sum(size > 3 for size in sizes) >= len(sizes) / 12


def assert_indexes_are_read(sql, queries, keys):
    plan = sql.plan(printed(queries, "A page"), [5, 1, None, None, None])
    assert "_by_reply" in plan and not re.search(r"SCAN (comments|t|i)\b|post_id=\?\)", plan)
    parents = ["[1, 2]"] if sql.name == "sqlite" else [1, 2]
    plan = sql.plan(printed(queries, "A capped feed"), [5, 2, keys[0], *parents])
    assert "_order" in plan and "_by_reply" not in plan * (sql.name == "sqlite")


def assert_pages(sql, kind):
    draw = random.Random(kind)
    ranking, queries, keys = forum(sql, kind, draw, reply_to="parent_id", feed=True)
    assert_threads(sql, random.Random(f"thread {kind}"), ranking, queries, keys)
    assert_feeds(sql, random.Random(f"feed {kind}"), ranking, queries)
    if sql.name in cases.INLINED and kind in ("pinned", "tally"):
        assert_indexes_are_read(sql, queries, keys)


def test_pages_with_pins_filters_and_text_keys_are_the_references(sql):
    assert_pages(sql, "pinned")


@pytest.mark.on(*cases.INDEXED)
@pytest.mark.parametrize("kind", ["counters", "tally", "gravity"])
def test_pages_of_each_kind_of_ranking_are_the_references(sql, kind):
    assert_pages(sql, kind)


@pytest.mark.on(*cases.INDEXED)
def test_loading_more_reaches_every_comment_once(sql):
    draw = random.Random(4)
    rows = [(n, 0, draw.choice([None, *range(n)]), draw.randrange(3), 0) for n in range(30)]
    table(sql, rows)
    sql.create(best(reply_to="parent_id"))
    seen, calls = [], [(None, None)]
    for root, after in calls:
        page = tree(sql, 7, root=root, after=after)
        seen += [key for key, _, _ in page]
        last = {rows[key][2]: key for key, _, _ in page}
        calls += [(key, last.get(key)) for key, _, more in page if more]
        calls += [(root, last[root])] if len(page) == 7 else []
    assert sorted(seen) == list(range(30))


def test_cycles_strays_and_bad_cursors(sql, offline):
    replies = {1: None, 2: 1, 3: 3, 4: 5, 5: 4, 6: 99, 7: 3}
    table(sql, [*((n, 1, parent, n, 0) for n, parent in replies.items()), (8, 2, 1, 8, 0)])
    sql.create(best(within="post_id", reply_to="parent_id", feed=True))
    assert tree(sql, 9, within=[1]) == [(1, 0, False), (2, 1, False)]
    assert tree(sql, 9, within=[1], root=3) == [(7, 0, False)]
    assert tree(sql, 9, within=["1"], root="4") == [(5, 0, False)]
    assert tree(sql, 9, within=[1], root=99) == tree(sql, 9, within=[2], root=1) == []
    assert tree(sql, 9, within=[1], root=1, after=2) == []
    for arguments in {"after": 2}, {"after": 99}, {"root": 1, "after": 8}:
        with pytest.raises(wilsonsql.Error, match=r"(?i)after"):
            tree(sql, 9, within=[1], **arguments)
    with pytest.raises(wilsonsql.Error, match="one"):
        tree(sql, 9, within=[1], root="one")
    assert feed(sql, 9, parents=[]) == feed(sql, 9, parents=[None]) == []
    assert feed(sql, 9, parents=[2, "2", None, 1], per_parent=1) == [8, 7]
    with pytest.raises(wilsonsql.Error, match=r"(?i)after"):
        feed(sql, 9, parents=[1], after=99)
    shown = offline("top", "best", "--db", sql.url, "--thread", "--within", "1", "--format", "json")
    assert [(row["id"], row["depth"]) for row in json.loads(shown.out)] == [(1, 0), (2, 1)]


@pytest.mark.on(*QUERIED)
def test_a_long_chain_is_whole_or_refused(sql):
    table(sql, [(n, 0, n - 1 if n else None, n * 7 % 13, 0) for n in range(10_000)])
    sql.create(best(reply_to="parent_id"))
    assert tree(sql, 250) == [(n, n, n == 249) for n in range(250)]
    assert tree(sql, 20_000, root=9_989) == [(9_990 + n, n, False) for n in range(10)]
    if sql.name == "sqlite":
        assert tree(sql, 20_000) == [(n, n, False) for n in range(10_000)]
    else:
        with pytest.raises(wilsonsql.Error, match=r"(?s)levels deep.*max.depth"):
            tree(sql, 20_000)


@pytest.mark.parametrize("key", ['"n %s"', 'post, "n %s"'])
def test_a_key_that_is_unique_only_within_its_parent(sql, key):
    n = sql.q("n %s")
    sql.run(f"CREATE TABLE t (post INT, {n} INT, parent INT, up INT, PRIMARY KEY (post, {n}))")
    sql.run("INSERT INTO t VALUES (1, 1, NULL, 5), (1, 2, 1, 3), (2, 1, NULL, 5), (2, 2, NULL, 9)")
    options = {"within": "post", "reply_to": "parent", "feed": True}
    sql.create(best(table="t", key=key, up="up", down="0 * up", **options))
    page = wilsonsql.thread(sql.url, "best", within=[1])
    assert [(row["n %s"], row["depth"]) for row in page] == [(1, 0), (2, 1)]
    if "post" not in key:
        with pytest.raises(wilsonsql.Error, match="not the key of one row"):
            wilsonsql.feed(sql.url, "best", parents=[1, 2], after=1)
        return
    after, seen = None, []
    while page := wilsonsql.feed(sql.url, "best", 1, parents=[1, 2], after=after):
        after = list(page[0].values())[:2]
        seen.append((page[0]["post"], page[0]["n %s"]))
    assert seen == [(2, 2), (2, 1), (1, 1), (1, 2)]


@pytest.mark.on("mysql", "mariadb")
def test_a_binary_key_with_a_foreign_key_on_its_replies(sql):
    sql.run(
        "CREATE TABLE comments (id BINARY(2) PRIMARY KEY, parent_id BINARY(2), positive INT, "
        "negative INT, FOREIGN KEY (parent_id) REFERENCES comments (id) ON DELETE SET NULL)"
    )
    sql.run("INSERT INTO comments VALUES (0xFF00, NULL, 1, 0), (0x0025, 0xFF00, 2, 0)")
    before = sql.schema()
    sql.create(best(reply_to="parent_id"))
    assert tree(sql, 9) == [(b"\xff\0", 0, False), (b"\0%", 1, False)]
    assert tree(sql, 9, root=b"\xff\0") == [(b"\0%", 0, False)]
    sql.run("DELETE FROM comments WHERE id = 0xFF00")
    assert tree(sql, 9) == [(b"\0%", 0, False)]
    sql.drop("best")
    assert sql.schema() == before
