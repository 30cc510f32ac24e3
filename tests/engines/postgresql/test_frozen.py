"""What a release stored stays sound. The files in `frozen/` are never written again."""

from pathlib import Path

import pytest
from support import faults

import wilsonsql


@pytest.mark.parametrize(
    "path",
    sorted((Path(__file__).parents[2] / "frozen").glob("*.postgresql.sql")),
    ids=lambda p: p.stem,
)
def test_rankings_of_each_format_work_and_can_be_dropped(db, comments, forum, psql, dump, path):
    before = dump()
    wilsonsql.install(db)
    psql(path.read_text(encoding="utf-8"))
    db.execute("UPDATE votes SET value = -value; UPDATE comments SET positive = positive + 1")
    assert faults(db) == []
    for found in wilsonsql.status(db).rankings:
        assert not wilsonsql.create(db, found.ranking).changed
        wilsonsql.drop(db, found.name)
    wilsonsql.uninstall(db)
    assert dump() == before
