"""The exact SQL of the common cases, so that every change to it shows in a diff.

To write the files again, run this with WILSONSQL_UPDATE_GOLDEN=1, and read what changed.
"""

import os
import re
from pathlib import Path

import cases
import pytest
from cases import best, voted

import wilsonsql
from wilsonsql.engines import registry
from wilsonsql.lifecycle.features import Feature

GOLDEN = Path(__file__).parents[1] / "golden"
RANKINGS = {
    "counters": best(),
    "counters_within": best(within="post_id", where="deleted = 0", first="rank_hint = 3"),
    "tally": voted(),
    "decay": voted(at="cast_at", half_life="7d"),
}
MOST_LINES = {"counters": 200, "counters_within": 200, "tally": 600, "decay": 900}
PAGES = {
    "thread_and_feed": best(within="post_id", reply_to="parent_id", feed=True),
    "gravity": best(score="gravity", at="created_at"),
    "via": voted(table="authors", via="comments", via_key="author_id", via_table_key="id"),
}
MOST_LINES |= {"thread_and_feed": 400, "gravity": 350, "via": 800}


@pytest.fixture
def url(engine, request):
    """Of a database with the tables, if the engine writes migrations, as some tallies need one."""
    if Feature.MIGRATION not in registry.engine(engine).can:
        return None
    db = request.getfixturevalue("sql")
    cases.comments(db, 0)
    cases.votes(db, 0)
    return db.url


def scripts(engine, url, ranking, folder):
    if url:
        db = url if ranking.votes else None
        paths = wilsonsql.write_migration(ranking, "sql", folder, db=db, dialect=engine)
        return [path.read_text(encoding="utf-8") for path in paths]
    offline = {"dialect": engine, "dry_run": True}
    return wilsonsql.create(None, ranking, **offline).sql, wilsonsql.drop(
        None, "best", **offline
    ).sql


@pytest.mark.parametrize("case", RANKINGS)
def test_the_scripts_are_the_golden_ones(engine, url, case, tmp_path):
    assert_golden(engine, case, *scripts(engine, url, RANKINGS[case], tmp_path))


@pytest.mark.on("postgresql")
@pytest.mark.parametrize("case", PAGES)
def test_the_scripts_for_pages_are_the_golden_ones(engine, case, tmp_path):
    paths = wilsonsql.write_migration(PAGES[case], "sql", tmp_path)
    assert_golden(engine, case, *(path.read_text(encoding="utf-8") for path in paths))


def assert_golden(engine, case, up, down):
    for way, text in {"up": up, "down": down}.items():
        path = GOLDEN / engine / f"{case}.{way}.sql"
        if os.environ.get("WILSONSQL_UPDATE_GOLDEN") == "1":
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
        assert text == path.read_text(encoding="utf-8")
        # On these engines, counters have a tally too.
        longer = 250 * (engine in cases.INLINED and case.startswith("counters"))
        assert len(text.splitlines()) <= MOST_LINES[case] + longer
        # A migration's record is one line, and no string can be broken.
        long = re.findall(r"(?m)^(?!-- (?:wilsonsql \{|Does the work)).{101,}$", text)
        assert [line for line in long if not re.fullmatch(r" *'[^']*',?", line)] == []
