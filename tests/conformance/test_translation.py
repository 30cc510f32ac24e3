"""Users' expressions mean on each engine what they mean in PostgreSQL."""

import pytest

from wilsonsql import UsageError
from wilsonsql.syntax import dialects, parsing

pytestmark = pytest.mark.on("sqlite", "mysql", "mariadb", "duckdb")


def values(sql, texts):
    listed = ", ".join(dialects.render(parsing.parse(t, "--columns"), sql.name) for t in texts)
    return dict(zip(texts, map(float, sql.run(f"SELECT {listed} FROM t")[0]), strict=True))


def test_what_sqlglot_alone_would_change(sql):
    columns = {"a": "int", "x": "double", "s": "text", "yes": "text"}
    sql.table("t", columns, [(7, 1.23456, "a_b", "true")])
    wanted = {
        "x::numeric": 1.23456,
        "yes::boolean": 1,
        "(a - 7)::boolean": 0,
        "a | 3 & 8": 0,
        "length(s || a + 100)": 6,
        r"s LIKE 'a\_b'": 1,
        r"s NOT LIKE 'a\_b'": 0,
        r"length(E'\\\n')": 2,
        "log10(a + 93)": 2,
        "greatest(NULL, a)": 7,
    }
    assert values(sql, wanted) == wanted


@pytest.mark.on("mysql", "mariadb", "duckdb", "clickhouse")
def test_a_difference_of_unsigned_columns_may_be_negative(sql):
    sql.table("t", {"a": "unsigned", "b": "unsigned"}, [(2, 5)])
    wanted = {"a - b": -3, "1 - b": -4, "-b": -5, "(a + a) - b - 1": -2}
    assert values(sql, wanted) == wanted


@pytest.mark.on("duckdb")
def test_times_still_subtract(sql):
    sql.table("t", {"a": "time", "b": "time"}, [("2024-01-01 00:01:00", "2024-01-01 00:00:00")])
    assert list(values(sql, ["extract(epoch FROM a - b)"]).values()) == [60]


@pytest.mark.parametrize(
    "text", ["date_trunc('month', t)", "ltrim(s, 'ab')", "substring(s FROM 'a.')", "U&'\\0041'"]
)
def test_what_has_no_faithful_translation_is_refused(text):
    with pytest.raises(UsageError, match="cannot be written for MySQL"):
        dialects.render(parsing.parse(text, "--where"), "mysql")
