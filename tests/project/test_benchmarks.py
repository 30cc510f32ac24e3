"""The benchmark command at a tiny size. Its table's shape is tested, and never a timing."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from wilsonsql.scores.registry import SCORES

ROOT = Path(__file__).parents[2]
HEADING = "engine job interface input rows ours alternative theirs ratio goal met"
ENGINES = ("postgresql", "sqlite", "duckdb")
TINY = ("--cap", "1000", "--once", "--input", "heavy-tailed", "stars and times")
CHOSEN = ("--engine", *ENGINES, "plpython", "--suite", "wilson", "price", "tallies", "plpython")

pytestmark = pytest.mark.xdist_group("benchmarks")


def python(*arguments):
    return subprocess.run(
        [sys.executable, *arguments], cwd=ROOT, capture_output=True, encoding="utf-8"
    )


def benchmark(*arguments):
    done = python("-m", "benchmarks", *arguments)
    assert done.returncode == 0, done.stderr
    return done


def rows_of(done):
    heading, *rows = (re.split(r" {2,}", line) for line in done.stdout.splitlines())
    assert " ".join(heading) == HEADING
    return [dict(zip(heading, row, strict=True)) for row in rows]


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    results = tmp_path_factory.mktemp("benchmarks") / "results.jsonl"
    return benchmark(*TINY, *CHOSEN, "--results", results), results


def test_one_table_has_each_engine_and_interface_beside_an_alternative(first):
    rows = rows_of(first[0])
    against = {(r["engine"], r["interface"]) for r in rows if r["alternative"] == "textbook query"}
    assert against >= {(e, i) for e in ENGINES for i in ("expr", "query", "view")}
    assert against >= {("postgresql", "function"), ("duckdb", "function"), ("sqlite", "Python")}
    for row in rows:
        assert row["rows"] == "1,000"
        assert re.fullmatch(r"[\d,.]+ (s|ms|µs|MB)", row["ours"])
        assert (row["alternative"] == "-") == (row["theirs"] == "-") == (row["ratio"] == "-")
        assert (row["goal"] == "-") == (row["met"] == "-")
    assert "Skipped plpython: give --bin" in first[0].stderr


def test_a_second_run_resumes_from_the_results(first):
    done, results = first
    before = results.read_text()
    assert benchmark(*TINY, *CHOSEN, "--results", results).stdout == done.stdout
    assert results.read_text() == before


def test_the_page_is_written_from_the_results(first, tmp_path):
    page = Path(shutil.copy(ROOT / "docs" / "benchmarks.md", tmp_path))
    benchmark("--results", first[1], "--page", page)
    text = page.read_text(encoding="utf-8")
    assert "<!-- figures: views -->\n| Input | PostgreSQL | SQLite | DuckDB |\n" in text
    assert "<!-- figures: files -->\nNot measured.\n" in text
    assert "\n## Files\n" in text


def test_every_score_has_a_pasted_formula():
    rows = rows_of(benchmark(*TINY, "--engine", "sqlite", "--suite", "scores", "bayes"))
    assert {row["job"] for row in rows} == SCORES.keys() - {"wilson", "gravity"}


def test_every_kind_of_page_is_checked_and_timed_from_counters_and_vote_rows():
    inputs = ("--input", "heavy-tailed", "a deep thread", "all negative")
    suites = ("--suite", "threads", "feeds", "gravity", "sorts", "authors")
    rows = rows_of(benchmark(*TINY[:3], *inputs, *suites))
    assert {row["interface"] for row in rows} == {"counters", "vote rows"}
    assert len({row["job"] for row in rows}) == 8


def test_a_job_that_returns_the_wrong_rows_fails_the_run():
    worst_first = (
        "import sys; from benchmarks import __main__, queries;"
        "queries.ORDER = 'ORDER BY score'; sys.exit(__main__.main())"
    )
    done = python("-c", worst_first, *TINY, "--engine", "sqlite", "--suite", "wilson")
    assert done.returncode == 1
    assert "view gave the scores" in done.stderr
    assert not rows_of(done)
