"""What is peculiar to DuckDB, ClickHouse and Spark."""

import itertools

import cases
import pytest
from cases import voted

import wilsonsql
from wilsonsql import DatabaseError, Scoring, reference
from wilsonsql.engines import spark
from wilsonsql.scores.registry import SCORES


@pytest.mark.on("duckdb")
def test_the_macros(sql):
    before = sql.schema()
    assert wilsonsql.install(sql.url).changed
    assert not wilsonsql.install(sql.url).changed
    for score in (score for score in SCORES.values() if not score.ages):
        counts = {"stars": (25, 20, 75, 80, 60)}.get(score.name, (118, 25))
        time = ", TIMESTAMP '1970-01-02'" * (score.name == "hot")
        got = sql.column(f"SELECT wilsonsql.{score.function}({str(counts)[1:-1]}{time})")
        assert got == [pytest.approx(score.reference(*counts, *[86_400] * bool(time)), abs=1e-9)]
    assert sql.run(
        "SELECT wilsonsql.wilson_lower(7, NULL, z := 3), wilsonsql.bayes_mean(0, 0, 3, 1)"
    ) == [(pytest.approx(reference.wilson_lower(7, 0, 3)), 0.75)]
    aged = "wilsonsql.gravity(118, 25, NOW() - INTERVAL 3 HOUR"
    assert sql.run(f"SELECT {aged}), {aged}, gravity := 1)") == [
        pytest.approx((93 / 5**1.8, 93 / 5))
    ]
    sql.run("CREATE VIEW mine AS SELECT wilsonsql.average(1, 2) AS x")
    with pytest.raises(DatabaseError, match="mine"):
        wilsonsql.uninstall(sql.url)
    sql.run("DROP VIEW mine; DROP MACRO wilsonsql.hot")
    assert [str(p) for p in wilsonsql.status(sql.url).library_problems] == [
        "macro wilsonsql.hot is missing"
    ]
    wilsonsql.uninstall(sql.url)
    assert sql.schema() == before


@pytest.mark.on("duckdb")
def test_upgrade_renews_an_earlier_releases_macro(sql):
    wilsonsql.install(sql.url)
    sql.run("""COMMENT ON MACRO wilsonsql.hot IS 'wilsonsql {"format": 1}'""")
    sql.run("DROP MACRO wilsonsql.gravity")  # which that release did not have
    assert [(str(p), p.fix) for p in wilsonsql.status(sql.url).library_problems] == [
        ("macro wilsonsql.hot is out of date", "wilsonsql upgrade"),
        ("macro wilsonsql.gravity is out of date", "wilsonsql upgrade"),
    ]
    assert len(wilsonsql.upgrade(sql.url).steps) == 2
    assert wilsonsql.status(sql.url).sound


@pytest.mark.on("duckdb")
def test_wilsons_macro_at_the_ends_of_its_range(sql):
    wilsonsql.install(sql.url)
    counts = [0.0, 1e-50, 1.0, 118.0, 1e100]
    rows = [(n, u, d) for n, (u, d) in enumerate(itertools.product(counts, counts))]
    sql.table("t", {"id": "int", "u": "double", "d": "double"}, rows)
    for z in (0, 1.96, -1.96, 100):
        got = sql.column(f"SELECT wilsonsql.wilson_lower(u, d, z := {z}) FROM t ORDER BY id")
        wanted = [reference.wilson_lower(u, d, abs(z)) for _, u, d in rows]
        assert got == pytest.approx(wanted, abs=1e-12)
        assert got[: len(counts)] == [0] * len(counts)


@pytest.mark.on("duckdb")
def test_a_ranking_over_parquet_files(sql, tmp_path, monkeypatch):
    cases.comments(sql, 60)
    cases.votes(sql)
    wilsonsql.create(sql.url, voted("tables"))
    monkeypatch.chdir(tmp_path)
    sql.run("COPY comments TO 'Items.parquet'")
    sql.run("COPY votes TO 'votes' (FORMAT parquet, PARTITION_BY value)")
    wilsonsql.create(sql.url, voted(table="Items.parquet", votes=f"{tmp_path}/votes/*/*.parquet"))
    cases.assert_sound(sql)
    monkeypatch.chdir("/")
    assert wilsonsql.top(sql.url, "best", 99) == wilsonsql.top(sql.url, "tables", 99)
    cases.assert_sound(sql)


@pytest.mark.on("spark")
def test_the_cluster_ranks_votes_with_no_python_and_no_collecting(sql):
    sql.run("CREATE VIEW comments AS SELECT id FROM range(0, 100, 1, 4)")
    sql.run(
        "CREATE VIEW votes AS SELECT id % 100 AS comment_id, SIGN(id % 100 * 100 - id) AS value FROM range(0, 10000, 1, 4)"
    )
    sql.create(voted(score="bayes"))
    query = "SELECT id, up FROM best ORDER BY score DESC, tiebreak DESC, id DESC LIMIT 2"
    assert sql.run(query) == [(99, 99), (98, 98)]
    [plan] = sql.column(f"EXPLAIN {query}")
    assert "TakeOrderedAndProject" in plan and "partial_sum" in plan and "Python" not in plan
    tracker = sql.session.sparkContext._jsc.sc().statusTracker()
    assert len({executor.port() for executor in tracker.getExecutorInfos()}) == 3  # with the driver


@pytest.mark.on("spark")
def test_the_column_for_dataframes(sql):
    frame = sql.session.range(3).selectExpr("id * 59 AS positive", "25 AS negative")
    for name in ("wilson", "bayes"):
        score = spark.column(Scoring(up="positive", down="negative", score=name))
        got = [row.score for row in frame.withColumn("score", score).collect()]
        assert got == pytest.approx([SCORES[name].reference(n, 25) for n in (0, 59, 118)], abs=1e-9)


@pytest.mark.on("duckdb", "clickhouse", "spark", "trino")
def test_a_time_means_the_same_in_any_sessions_zone(sql):
    zoned = {
        "duckdb": "TIMESTAMPTZ '1970-01-02 02:00:00+02'",
        "clickhouse": "toDateTime('1970-01-02 09:00:00', 'Asia/Tokyo')",
        "spark": "TIMESTAMP '1970-01-02 02:00:00+02:00'",
        "trino": "TIMESTAMP '1970-01-02 02:00:00 +02:00'",
    }[sql.name]
    scores = (
        wilsonsql.expr(Scoring(up="n", down="n", score="hot", at=at), dialect=sql.name)
        for at in "zd"
    )
    row = f"SELECT 1 AS n, {zoned} AS z, CAST('1970-01-02' AS DATE) AS d"
    [got] = sql.run(f"SELECT {', '.join(scores)} FROM ({row}) AS t")
    assert got == pytest.approx([reference.hot(1, 1, 86_400)] * 2, abs=1e-9)


@pytest.mark.on("clickhouse")
@pytest.mark.parametrize("score", ["wilson", "bayes"])
def test_an_expression_can_be_a_sorting_key(sql, score):
    key = wilsonsql.expr(Scoring(up="u", down="d", score=score), dialect="clickhouse")
    sql.run(f"CREATE TABLE t (u Int32, d Int32) ENGINE = MergeTree ORDER BY ({key})")
    sql.run("INSERT INTO t VALUES (9, 1), (1, 9), (5, 5)")
    assert sql.column("SELECT u FROM t") == [1, 5, 9]


@pytest.mark.on("clickhouse")
def test_text_for_a_number_is_refused_before_anything_is_made(sql):
    cases.comments(sql, 5)
    sql.table("votes", {"id": "int", "comment_id": "int", "value": "int", "note": "text"})
    before = sql.schema()
    for ranking in (cases.best(up="body"), cases.voted(weight="note")):
        with pytest.raises(Exception, match="must be a number"):
            sql.create(ranking)
    assert sql.schema() == before
