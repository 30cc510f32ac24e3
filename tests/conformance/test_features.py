"""What each engine supports, what it refuses, and what needs no engine at all."""

import subprocess
import sys
import time
from pathlib import Path

import duckdb
import pytest
import sqlglot
from cases import best, voted

import wilsonsql
from wilsonsql import Scoring, UsageError
from wilsonsql.engines import registry
from wilsonsql.lifecycle.features import Feature
from wilsonsql.scores.registry import SCORES
from wilsonsql.syntax import dialects

OTHERS = [name for name in dialects.DIALECTS if name != dialects.POSTGRESQL]
VOTES = ("--up", "u", "--down", "d")


def test_the_table_in_the_docs_is_the_codes():
    engines = [e for e in map(registry.engine, OTHERS) if e.can]
    lines = ["| | " + " | ".join(engine.dialect.title for engine in engines) + " |"]
    lines.append("|---" * (len(engines) + 1) + "|")
    for feature in Feature:
        cells = [f"`{feature.title}`", *(engine.can.get(feature, "no") for engine in engines)]
        lines.append(f"| {' | '.join(cells)} |")
    docs = (Path(__file__).parents[2] / "docs" / "engines.md").read_text(encoding="utf-8")
    assert "\n".join(lines) + "\n\n" in docs


@pytest.mark.parametrize("dialect", OTHERS)
def test_what_an_engine_lacks_is_refused_by_name(dialect, tmp_path):
    engine = registry.engine(dialect)

    def script(ranking):
        return lambda: wilsonsql.create(None, ranking, dialect=dialect, dry_run=True)

    attempts = {Feature.SCRIPT: script(best())}
    attempts[Feature.INSTALL] = lambda: wilsonsql.install(None, dialect=dialect, dry_run=True)
    attempts[Feature.MIGRATION] = lambda: wilsonsql.write_migration(
        best(), "sql", tmp_path, dialect=dialect
    )
    if Feature.SCRIPT in engine.can:
        attempts[Feature.COLUMN] = script(best(column="rating"))
        attempts[Feature.DECAY] = script(voted(at="t", half_life="1d"))
        attempts[Feature.THREAD] = script(best(reply_to="parent_id"))
        attempts[Feature.FEED] = script(best(within="post_id", feed=True))
    for feature, attempt in attempts.items():
        if feature in engine.can:
            assert attempt()
        else:
            with pytest.raises(UsageError, match=f"{feature.title.split()[0]} on .*\n."):
                attempt()


@pytest.mark.parametrize("scheme", ["clickhouse", "spark", "trino"])
def test_an_engine_of_scripts_is_not_connected_to(offline, scheme):
    outcome = offline("status", "--db", f"{scheme}://")
    assert (outcome.status, f"create --sql --dialect {scheme}" in outcome.err) == (2, True)


@pytest.mark.parametrize("dialect", ["bigquery", "snowflake", "sqlserver"])
def test_a_dialect_with_no_server_here_gives_the_scores_when_translated_to_duckdb(dialect):
    """This shows that the arithmetic is whole, and not that the engine itself would take it."""
    rows = [(1, 118, 25), (2, 0, 7), (3, 3, None), (4, 46341, 46341), (5, 0, 0), (6, 9, -2)]
    with duckdb.connect() as db:
        db.execute("SET TimeZone = 'UTC'")
        db.execute("CREATE MACRO SYSUTCDATETIME() AS NOW()::TIMESTAMP")
        db.execute("CREATE TABLE t (id int, u int, d int, t timestamp DEFAULT '2020-01-02')")
        db.executemany("INSERT INTO t (id, u, d) VALUES (?, ?, ?)", rows)
        for name, score in SCORES.items():
            counts = {"stars": "u,d"} if name == "stars" else {"up": "u", "down": "d"}
            timed = {"at": 1577923200} if "at" in score.parameters else {}
            timed |= {"now": time.time()} if score.ages else {}
            scoring = Scoring(**counts, score=name, at="t" if timed else None)
            query = wilsonsql.query("t", scoring, key="id", limit=5, dialect=dialect)
            [translated] = sqlglot.transpile(query, dialects.find(dialect).sqlglot, "duckdb")
            wanted = {n: score.reference(u, d, **timed) for n, u, d in rows if u or d}
            got = db.execute(translated).fetchall()
            slack = {"rel": 1e-6, "abs": 0} if score.ages else {"abs": 1e-9}  # the clock moves on
            assert dict(got) == pytest.approx(wanted, **slack), name
            assert got == sorted(got, key=lambda row: -row[1])


def test_a_prior_beyond_the_closed_form_is_refused(offline):
    outcome = offline(
        "expr", *VOTES, "--score", "bayes", "--prior-up", "1e-5", "--dialect", "trino"
    )
    assert (outcome.status, "accurate to 1e-9" in outcome.err, "On Trino" in outcome.err) == (
        2,
        1,
        1,
    )


def test_urls_that_name_no_database(offline, tmp_path):
    (tmp_path / "notes").write_text("This is not a database, but it is long enough to be one.")
    for scheme in ("sqlite", "duckdb"):
        assert "no database file" in offline("status", "--db", f"{scheme}:///{tmp_path}/typo").err
        assert "says" in offline("status", "--db", f"{scheme}:///{tmp_path}/notes").err
        assert offline("status", "--db", f"{scheme}://").status == 2
        assert "no database file" in offline("status", "--db", f"{scheme}:///{'x' * 300}").err
        assert "hunter2" not in offline("status", "--db", f"{scheme}:///me:hunter2@h/db").err
        assert "not text" in offline("status", "--db", f"{scheme}:///\udcff").err
    assert [path.name for path in tmp_path.iterdir()] == ["notes"]
    assert "sqlite:///" in offline("status", "--db", "oracle://x").err
    mixed = offline("drop", "x", "--db", f"sqlite:///{tmp_path}/notes", "--dialect", "duckdb")
    assert "--dialect is duckdb" in mixed.err


def test_a_missing_driver_gives_the_install_command(offline, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "pymysql", None)
    outcome = offline("status", "--db", f"mysql:///x?unix_socket={tmp_path}/socket")
    assert 'pip install ".[mysql]"' in outcome.err


def test_a_script_for_another_engine_loads_no_driver():
    program = (
        "import sys, wilsonsql as w\n"
        "for d in 'sqlite', 'mysql', 'mariadb', 'duckdb', 'clickhouse', 'spark', 'trino':\n"
        "  w.create(None, w.Ranking('r', table='t', key='k', up='u', down='d'), dialect=d, dry_run=1)\n"
        "print({'psycopg', 'scipy', 'sqlite3', 'pymysql', 'duckdb', 'pyspark'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
