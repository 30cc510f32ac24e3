"""Odd characters in names and literals reach each engine unchanged, directly and in scripts."""

import odd
import pytest

import wilsonsql

pytestmark = pytest.mark.on("postgresql", "sqlite", "mysql", "mariadb", "duckdb")


@pytest.mark.parametrize("way", ["directly", "script"])
def test_names_and_literals(sql, way):
    items = {odd.KEY: "int", odd.WORDS: "long", "n": "int"}
    votes = {"id": "int", odd.KEY: "int", odd.WORDS: "long"}
    sql.types = sql.types | {"long": "VARCHAR(200)" + " CHARSET utf8mb4" * sql.name.startswith("m")}
    sql.table(odd.ITEMS, items, [(1, odd.TEXT, 3), (2, "other", 4)])
    sql.table(odd.VOTES, votes)
    rankings = odd.rankings()
    for ranking in rankings:
        change = wilsonsql.create(sql.url, ranking, dry_run=way == "script")
        if way == "script":
            sql.script(change.sql)
    sql.insert(odd.VOTES, votes, [(1, 1, odd.TEXT), (2, 1, "other")])
    for ranking, up in zip(rankings, (3, 1), strict=True):
        [row] = wilsonsql.top(sql.url, ranking.name)
        assert (row[odd.KEY], row["up"], row[odd.WORDS]) == (1, up, odd.TEXT)
    statuses = wilsonsql.status(sql.url).rankings
    assert [status.ranking for status in statuses] == rankings
    assert [status.problems for status in statuses] == [[], []]
