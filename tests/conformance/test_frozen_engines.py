"""What a release stored stays sound. The files in `frozen/` are never written again."""

from pathlib import Path

import cases
import pytest

import wilsonsql


@pytest.mark.on(*cases.LIVE)
def test_rankings_of_each_format_work_and_can_be_dropped(sql):
    cases.comments(sql, 60)
    cases.votes(sql, 90)
    before = sql.schema()
    paths = sorted((Path(__file__).parents[1] / "frozen").glob(f"*.{sql.name}.sql"))
    assert paths
    for path in paths:
        sql.script(path.read_text(encoding="utf-8"))
        sql.run("UPDATE votes SET value = -value")
        sql.run("UPDATE comments SET positive = positive + 1")
        cases.assert_sound(sql)
        found = wilsonsql.status(sql.url).rankings
        assert len(found) == 3
        for each in found:
            assert not wilsonsql.create(sql.url, each.ranking).changed
            wilsonsql.drop(sql.url, each.name)
        assert sql.schema() == before
