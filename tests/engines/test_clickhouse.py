"""A ranking on ClickHouse is exact over each kind of table, whether or not it has merged."""

import random
from collections import Counter

import cases
import pytest
from cases import best, voted

import wilsonsql
from wilsonsql import reference

pytestmark = pytest.mark.on("clickhouse")

#: Each table's key, and its other columns.
TABLES = {
    "comments": ("id", "positive", "negative", "author"),
    "votes": ("id", "comment_id", "value"),
    "authors": ("id", "good"),
}
REPLACING = "ReplacingMergeTree(version, is_deleted)"
PRIORS = {"prior_table": "authors", "prior_table_key": "id", "prior_key": "author"}
RANKINGS = [
    best("counted", where="negative < 3"),
    voted("voted", votes_where="value <> 2"),
    voted("linked", table="authors", via="comments", via_table_key="id", via_key="author"),
    best("primed", score="mean", prior_up="good", **PRIORS),
]


def make(sql, table, columns, kind):
    defined = ", ".join(f"{name} Int32" for name in columns)
    sql.run(
        f"CREATE TABLE {table} ({defined}, version UInt32, is_deleted UInt8, sign Int8)"
        f" ENGINE = {kind} ORDER BY id SETTINGS max_bytes_to_merge_at_max_space_in_pool = 0"
    )


def insert(sql, table, rows):
    if rows:
        sql.run(f"INSERT INTO {table} SETTINGS optimize_on_insert = 0 VALUES {str(rows)[1:-1]}")


def history(table, kind):
    """Batches that insert, change and delete rows as the engine wants; and the rows that remain."""
    draw, live, batches = random.Random(table), {}, []
    for version in range(1, 4):
        batches.append(batch := [])
        size = 60 if table == "votes" else 10
        for key in draw.sample(range(1, size), size * 2 // 3):
            row, old = (key, *(draw.randrange(-1, 7) for _ in TABLES[table][1:])), live.get(key)
            if old and "Collapsing" in kind:
                batch.append((*old, 0, -1))
            if old and draw.random() < 0.3:
                del live[key]
                batch += [(*old[:-1], version, 1, 1)] * ("Replacing" in kind)
            else:
                live[key] = (*row, version)
                batch.append((*row, version, 0, 1))
    rows = [row[:-1] for row in live.values()]
    return [[(*row, 1, 0, 1) for row in rows]] if kind == "MergeTree" else batches, rows


def assert_exact(sql, comments, votes, authors, settings=""):
    def check(view, scores):
        got = dict(rows := sql.run(f"SELECT id, score FROM {view} {settings}"))
        assert len(rows) == len(scores) > 0
        assert got == pytest.approx(scores, abs=1e-12), view

    def by_votes(items, cast):
        n = Counter((item, value > 0) for item, value in cast if value)
        return {k: reference.wilson_lower(n[k, True], n[k, False]) for k, *_ in items}

    author, good = {row[0]: row[3] for row in comments}, dict(authors)
    check("counted", {k: reference.wilson_lower(u, d) for k, u, d, _ in comments if d < 3})
    check("voted", by_votes(comments, [(k, value) for _, k, value in votes if value != 2]))
    check("linked", by_votes(authors, [(author.get(k), value) for _, k, value in votes]))
    check(
        "primed",
        {k: reference.bayes_mean(u, d, max(good.get(a, 1), 1), 1) for k, u, d, a in comments},
    )


def filled(sql, kind):
    live = []
    for table, columns in TABLES.items():
        make(sql, table, columns, kind)
        batches, rows = history(table, kind)
        for batch in batches:
            insert(sql, table, batch)
        live.append(rows)
    return live


def rank(sql):
    for ranking in RANKINGS:
        sql.create(ranking)


@pytest.mark.parametrize(
    "kind",
    [REPLACING, "CollapsingMergeTree(sign)", "VersionedCollapsingMergeTree(sign, version)"],
)
def test_rows_that_are_replaced_or_cancelled_do_not_count(sql, kind):
    live = filled(sql, kind)
    rank(sql)
    for table, rows in zip(TABLES, live, strict=True):
        assert sql.column(f"SELECT count() FROM {table}")[0] > len(rows)
    assert_exact(sql, *live)


@pytest.mark.parametrize("kind", ["MergeTree", REPLACING])
def test_replicated_tables(sql, kind):
    live = filled(sql, kind)
    for table in TABLES:  # chdb's replicas can be read, but not written
        sql.run(f"DETACH TABLE {table} SYNC")
        sql.run(f"ATTACH TABLE {table} AS REPLICATED")
    assert all("ENGINE = Replicated" in definition for (definition,) in sql.schema())
    rank(sql)
    assert_exact(sql, *live)


@pytest.mark.parametrize(
    ("kind", "cluster"), [("MergeTree", "one"), (REPLACING, "one"), (REPLACING, "two")]
)
def test_distributed_tables(sql, kind, cluster):
    live = filled(sql, kind)
    for table in TABLES:
        local = f"{table}_local"
        sql.run(f"RENAME TABLE {table} TO {local}")
        if cluster == "two":  # a vote and its item are often on different shards
            half = f"SELECT * FROM {local} WHERE id % 2 = shardNum() - 1"
            local = f"{table}_half"
            sql.run(f"CREATE VIEW {local} AS {half}")
        sql.run(
            f"CREATE TABLE {table} AS {table}_local"
            f" ENGINE = Distributed({cluster}, {sql.database}, {local})"
        )
    rank(sql)
    assert_exact(sql, *live)


def counts(sql):
    return sql.run("SELECT id, up, down FROM best ORDER BY id")


def test_a_new_version_wins_from_another_partition_and_through_a_view(sql):
    make(sql, "posts", TABLES["comments"], "ReplacingMergeTree(version) PARTITION BY version")
    sql.run("CREATE VIEW comments AS SELECT * FROM posts")
    sql.create(best(where="author = 1"))
    insert(sql, "posts", [(1, 5, 0, 1, 2, 0, 1), (2, 7, 0, 2, 2, 0, 1)])
    insert(sql, "posts", [(1, 9, 9, 1, 1, 0, 1), (2, 9, 9, 1, 1, 0, 1)])
    assert counts(sql) == [(1, 5, 0)]
    assert sql.run("SELECT id FROM best WHERE up = 9") == []


def test_a_filter_on_the_sign_hides_a_cancel_row_that_came_before_its_state(sql):
    make(sql, "comments", TABLES["comments"], "VersionedCollapsingMergeTree(sign, version)")
    sql.create(best(where="sign = 1"))
    for batch in [(1, 9, 9, 1, 1, 0, -1), (1, 5, 0, 1, 2, 0, 1)], [(1, 9, 9, 1, 1, 0, 1)]:
        insert(sql, "comments", batch)
        assert counts(sql) == [(1, 5, 0)]


def test_counters_that_are_summed_by_a_materialised_view_of_the_users(sql):
    cases.comments(sql, 2)
    cases.votes(sql, 0)
    sql.run(
        "CREATE TABLE totals (id Int32, positive UInt64, negative UInt64)"
        " ENGINE = SummingMergeTree ORDER BY id"
    )
    sql.run(
        "CREATE MATERIALIZED VIEW feed TO totals AS"
        " SELECT assumeNotNull(comment_id) AS id, countIf(value > 0) AS positive,"
        " countIf(value < 0) AS negative FROM votes GROUP BY id"
    )
    sql.run("SYSTEM STOP MERGES totals")
    for _ in range(2):
        sql.run("INSERT INTO votes (comment_id, value) VALUES (1, 1), (1, 1), (1, -1)")
    sql.create(best(table="totals"))
    assert counts(sql) == [(1, 4, 2)]
    sql.create(best(votes="totals", item="id"), replace=True)
    assert counts(sql) == [(1, 4, 2), (2, 0, 0)]


def test_votes_that_leave_with_no_insert(sql):
    cases.comments(sql, 1)
    sql.run(
        "CREATE TABLE votes (n Int32, comment_id Int32, value Int8, day Date)"
        " ENGINE = MergeTree PARTITION BY n % 2 ORDER BY n TTL day + INTERVAL 1 YEAR"
    )
    sql.create(voted())
    sql.run("INSERT INTO votes SELECT number, 1, 1, today() - number * 10 FROM numbers(10)")
    for change, up, down in [
        ("ALTER TABLE votes MODIFY TTL day + INTERVAL 85 DAY SETTINGS mutations_sync = 1", 9, 0),
        ("INSERT INTO votes VALUES (10, 1, 1, '2001-01-01'); OPTIMIZE TABLE votes FINAL", 9, 0),
        ("DELETE FROM votes WHERE n = 0", 8, 0),
        ("ALTER TABLE votes DELETE WHERE n = 1 SETTINGS mutations_sync = 1", 7, 0),
        ("ALTER TABLE votes UPDATE value = -1 WHERE n = 2 SETTINGS mutations_sync = 1", 6, 1),
        ("ALTER TABLE votes DETACH PARTITION 0", 3, 0),
        ("ALTER TABLE votes ATTACH PARTITION 0", 6, 1),
        ("ALTER TABLE votes DROP PARTITION 1", 3, 1),
        ("TRUNCATE TABLE votes", 0, 0),
    ]:
        sql.run(change)
        assert counts(sql) == [(1, up, down)], change


def test_a_reader_who_may_not_change_settings_never_gets_stale_rows(sql):
    live = filled(sql, "MergeTree")
    rank(sql)
    assert_exact(sql, *live, "SETTINGS readonly = 1")
    make(sql, "edited", TABLES["comments"], REPLACING)
    sql.create(best(table="edited"))
    insert(sql, "edited", [(1, 9, 9, 1, 1, 0, 1), (1, 5, 0, 1, 2, 0, 1)])
    sql.run("USE default")
    read = f"SELECT id, up FROM {sql.database}.best SETTINGS"
    with pytest.raises(Exception, match="Give its reader readonly = 2, or final = 1"):
        sql.run(f"{read} readonly = 1")
    for advised in ("readonly = 2", "final = 1, readonly = 1"):
        assert sql.run(f"{read} {advised}") == [(1, 5)]


def test_replacing_a_tally_of_the_first_release_never_breaks_the_view(sql):
    cases.comments(sql, 3)
    cases.votes(sql, 50, 4)
    sql.session.query((cases.FROZEN / "format_1.clickhouse.sql").read_text())
    before, scores = sql.schema(), cases.scores(sql, "plain")
    with pytest.raises(Exception, match="nowhere"):
        sql.create(voted("plain", item="nowhere"), replace=True)
    assert sql.schema() == before
    change = wilsonsql.create(
        None, voted("plain"), dialect="clickhouse", dry_run=True, replace=True
    )
    for statement in (statement for step in change.steps for statement in step.statements):
        sql.run(statement)
        assert cases.scores(sql, "plain") == [pytest.approx(row) for row in scores]
    assert sql.column("SHOW TABLES") == ["comments", "plain", "votes"]


@pytest.mark.parametrize("kind", ["MergeTree", REPLACING])
@pytest.mark.parametrize("key", ["id", ()])
def test_a_query_reads_the_same_rows_as_a_ranking(sql, kind, key):
    comments, _, _ = filled(sql, kind)
    scoring = wilsonsql.Scoring(up="positive", down="negative")
    rows = sql.run(wilsonsql.query("comments", scoring, key=key, limit=99, dialect="clickhouse"))
    assert len(rows) == len({row[0] for row in rows})
    assert {row[0]: row[-1] for row in rows} == pytest.approx(
        {k: reference.wilson_lower(u, d) for k, u, d, _ in comments if max(u, d) > 0}
    )
