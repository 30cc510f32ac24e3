"""`query` and `expr` as a person meets them: their text, their size, and what an edit does."""

import os
import re
from pathlib import Path

import pytest
from support import column, fetch

import wilsonsql
from wilsonsql import Scoring, reference
from wilsonsql.scores.registry import SCORES
from wilsonsql.syntax.dialects import DIALECTS

GOLDEN = Path(__file__).parents[1] / "golden" / "standalone"
VOTES = {"up": "positive", "down": "negative"}
WILSON = Scoring(**VOTES)
STARS = Scoring(stars="n1,n2,n3,n4,n5")
ROWS = [(n, n % 3, n * 37 % 101 // 4, n * 53 % 23 // 3 - 1) for n in range(300)]
COLUMNS = dict.fromkeys(["id", "post_id", "positive", "negative"], "int")
TIMED = {name for name, score in SCORES.items() if "at" in score.parameters}


def scoring_of(name):
    if name == "stars":
        return STARS
    return Scoring(**VOTES, score=name, at="created_at" if name in TIMED else None)


def common_cases(dialect):
    def query(scoring, **options):
        return wilsonsql.query("comments", scoring, limit=20, dialect=dialect, **options)

    return {
        "query --key id": query(WILSON, key="id"),
        "query --key id --columns body,user --where 'post_id = 1'": query(
            WILSON, key="id", columns="body,user", where="post_id = 1"
        ),
        "query --where 'post_id = 1'": query(WILSON, where="post_id = 1"),
        "query --key id --total votes": query(Scoring(up="positive", total="votes"), key="id"),
        **{
            f"query --key id --score {name}": query(scoring_of(name), key="id")
            for name in ("mean", "stars", "hot", "bayes")
        },
        "expr": wilsonsql.expr(WILSON, dialect=dialect),
        "expr --score mean": wilsonsql.expr(scoring_of("mean"), dialect=dialect),
    }


@pytest.mark.parametrize("dialect", DIALECTS)
def test_the_exact_text(dialect):
    """After a change that you mean, run this with WILSONSQL_UPDATE_GOLDEN=1 and read the diff."""
    text = "\n".join(f"-- {title}\n{sql}\n" for title, sql in common_cases(dialect).items())
    path = GOLDEN / f"{dialect}.sql"
    if os.environ.get("WILSONSQL_UPDATE_GOLDEN") == "1":
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    assert text == path.read_text(encoding="utf-8")


def test_the_manual_shows_the_query_as_it_is():
    page = (Path(__file__).parents[2] / "docs" / "rankings.md").read_text(encoding="utf-8")
    assert wilsonsql.query("comments", WILSON, key="id", limit=20) in page


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("key", ["id", ()])
@pytest.mark.parametrize("where", [None, "post_id = 1 AND deleted = 0"])
def test_a_query_has_at_most_12_lines(dialect, key, where):
    query = wilsonsql.query("comments", WILSON, key=key, where=where, limit=20, dialect=dialect)
    # To sort a `*` by the right column, SQLite needs the score again.
    assert len(query.splitlines()) <= (19 if dialect == "sqlite" and not key else 12)


def test_long_names_and_constants_fit_in_12_lines():
    for scoring in (
        Scoring(up="number_of_helpful_votes", down="number_of_unhelpful_votes"),
        Scoring(**VOTES, confidence=0.95),
        Scoring(up="positive", total="votes"),
    ):
        query = wilsonsql.query("shop.reviews", scoring, key="id", where="shown", limit=20)
        assert len(query.splitlines()) <= 12, query


@pytest.mark.parametrize("dialect", DIALECTS)
def test_no_line_is_over_100_columns(dialect):
    sources = [Scoring(net="net", down="negative"), Scoring(percent="liked", voters="voters")]
    for scoring in (*map(scoring_of, SCORES), *sources):
        texts = [wilsonsql.expr(scoring, dialect=dialect)]
        texts += [wilsonsql.query("comments", scoring, key=k, dialect=dialect) for k in ("id", ())]
        assert [line for text in texts for line in text.splitlines() if len(line) > 100] == []


def assert_edits_hold(run, dialect):
    for score, key in ("wilson", "id"), ("wilson", ()), ("bayes", "id"), ("bayes", ()):
        printed = wilsonsql.query(
            "t", scoring_of(score), key=key, where="post_id = 1", limit=3, dialect=dialect
        )
        edited = printed.replace("post_id = 1", "post_id <> 1 AND id > 9")
        got = run(edited.replace("LIMIT 3", "LIMIT 150"))
        wanted = {
            id_: SCORES[score].reference(up, down)
            for id_, post, up, down in ROWS
            if post != 1 and id_ > 9 and max(up, down) > 0
        }
        best = pytest.approx(sorted(wanted.values(), reverse=True)[:150], abs=1e-9)
        assert [row[-1] for row in got] == best
        assert [wanted[row[0]] for row in got] == best
    printed = wilsonsql.query("t", WILSON, key="id", dialect=dialect)
    unfiltered = run(printed.replace("WHERE up > 0 OR down > 0\n", ""))
    wanted = {id_: reference.wilson_lower(up, down) for id_, _, up, down in ROWS}
    assert dict(unfiltered) == pytest.approx(wanted, abs=1e-12)


@pytest.fixture
def t(db):
    db.execute(f"CREATE TABLE t ({' int, '.join(COLUMNS)} int)")
    db.execute(f"INSERT INTO t VALUES {', '.join(map(str, ROWS))}")


def test_an_edited_query_gives_the_right_rows_on_postgresql(db, t):
    assert_edits_hold(lambda query: fetch(db, query), "postgresql")


def test_an_edited_query_gives_the_right_rows(sql):
    sql.table("t", COLUMNS, ROWS)
    assert_edits_hold(sql.run, sql.name)


def test_postgresql_cleans_each_count_once_and_in_parallel(db, t):
    for setting in ("parallel_setup_cost", "parallel_tuple_cost", "min_parallel_table_scan_size"):
        db.execute(f"SET {setting} = 0")
    query = wilsonsql.query("t", WILSON, key="id", limit=20)
    plan = "\n".join(column(db, f"EXPLAIN {query}"))
    assert "Subquery Scan on counts" in plan and "Parallel Seq Scan" in plan


@pytest.mark.parametrize("key", ["id", ()])
def test_on_postgresql_what_is_not_a_count_is_no_vote(db, key):
    odd = ["NULL", "-1", "0", "NaN", "Infinity", "-Infinity", "1e200"]
    db.execute(f"""
        CREATE TABLE t AS SELECT row_number() OVER () AS id, positive, negative
        FROM unnest('{{3,{",".join(odd)}}}'::float8[]) AS positive,
             unnest('{{{",".join(odd)}}}'::float8[]) AS negative""")
    for name in SCORES.keys() - {"stars", *TIMED}:
        scores = [row[-1] for row in fetch(db, wilsonsql.query("t", scoring_of(name), key=key))]
        assert scores == pytest.approx([SCORES[name].reference(3, 0)] * len(odd), abs=1e-9)


def test_on_postgresql_tiny_counts_fail_no_query(db):
    db.execute("CREATE TABLE t AS SELECT 1 AS id, 1e-200::float8 positive, 1e-200::float8 negative")
    assert fetch(db, wilsonsql.query("t", WILSON, key="id")) == [(1, pytest.approx(0, abs=1e-12))]
    for name in SCORES.keys() - {"wilson", "stars", *TIMED}:
        assert fetch(db, wilsonsql.query("t", scoring_of(name), key="id")) == []


@pytest.mark.parametrize("score", ["wilson", "hot", "bayes"])
def test_the_outputs_are_those_asked_for_whatever_they_are_called(db, score):
    names = ["up", "down", "up_", "a", "v", "seconds", "counts", "user", "Odd, name"]
    listed = ", ".join(f'{n} AS "{name}"' for n, name in enumerate(names, 1))
    db.execute(f"CREATE TABLE counts AS SELECT {listed}, to_timestamp(0) AS t")
    scoring = Scoring(up="down", down="up", score=score, at="t" if score == "hot" else None)
    wanted = pytest.approx(SCORES[score].reference(2, 1, *[0] * (score == "hot")), abs=1e-9)
    quoted = [f'"{name}"' for name in names]
    cursor = db.execute(wilsonsql.query("counts", scoring, key="up", columns=[*quoted, "a AS v"]))
    assert [c.name for c in cursor.description] == ["up", *names, "v", "ci_lower_bound"]
    assert cursor.fetchall() == [(1, *range(1, 10), 4, wanted)]
    cursor = db.execute(wilsonsql.query("counts", scoring, where="up = 1 OR down = 1"))
    assert [c.name for c in cursor.description] == [*names, "t", "ci_lower_bound"]
    assert [row[-1] for row in cursor] == [wanted]


def test_a_long_line_never_breaks_inside_a_name_or_a_string():
    words = "a + b, c AND d " * 4
    for dialect in DIALECTS:
        where = f"\"{words}\" = 'it''s \\ {words * 2}'"
        query = wilsonsql.query(
            "t", Scoring(up=f'"{words}"', down="d"), where=where, dialect=dialect
        )
        assert query.count(words) == query.count("a + b") / 4


#: SQLite and Trino cannot list their keywords, so they get PostgreSQL's.
KEYWORDS = {
    "mysql": "SELECT word FROM information_schema.keywords",
    "mariadb": "SELECT word FROM information_schema.keywords",
    "duckdb": "SELECT keyword_name FROM duckdb_keywords()",
    "clickhouse": "SELECT keyword FROM system.keywords UNION ALL SELECT 'inf nan'",
    "spark": "SELECT keyword FROM sql_keywords()",
}


def assert_keywords_are_names(run, make_table, dialect, keywords):
    words = sorted(set(re.findall(r"[a-z]\w*", " ".join(keywords).lower())))
    assert len(words) > 200
    for chunk in (words[start : start + 80] for start in range(0, len(words), 80)):
        make_table(table := f"t_{chunk[0]}", dict.fromkeys(chunk, "int"), [range(len(chunk))])
        names = [f'"{word}"' for word in chunk]
        where = " AND ".join(f"{name} = {n}" for n, name in enumerate(names))
        query = wilsonsql.query(
            table, Scoring(up="1", down="0"), columns=names, where=where, dialect=dialect
        )
        assert [row[:-1] for row in run(query)] == [tuple(range(len(chunk)))], chunk


def test_any_keyword_may_be_a_name_on_postgresql(db):
    def make_table(table, columns, rows):
        listed = ", ".join(f'{n} AS "{name}"' for n, name in zip(*rows, columns, strict=True))
        db.execute(f"CREATE TABLE {table} AS SELECT {listed}")

    keywords = column(db, "SELECT word FROM pg_get_keywords()")
    assert_keywords_are_names(lambda query: fetch(db, query), make_table, "postgresql", keywords)


def test_any_keyword_may_be_a_name(sql, module_db):
    keywords = column(module_db, "SELECT word FROM pg_get_keywords()")
    keywords += sql.column(KEYWORDS[sql.name]) if sql.name in KEYWORDS else []
    assert_keywords_are_names(sql.run, sql.table, sql.name, keywords)
