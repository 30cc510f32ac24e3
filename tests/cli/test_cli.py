"""What the commands print."""

import csv
import io
import json
import re
import subprocess
import sys
from decimal import Decimal

import pytest
from support import CREATE, fetch

from wilsonsql.cli import analysis, commands, output
from wilsonsql.scores.registry import SCORES

VOTES = ("--up", "positive", "--down", "negative")


def test_query_needs_no_install_and_is_safe_on_integers(db, offline):
    db.execute("""
        CREATE TABLE t (id int, positive int, negative int);
        INSERT INTO t VALUES (1, 1, 1), (2, 2, 0), (3, 3, 1), (4, 46341, 46341), (5, 0, 0),
                             (6, 1, NULL), (7, 2147483647, 2147483647), (8, 0, 4), (9, NULL, -1)""")
    cursor = db.execute(offline("query", "t", "--key", "id", *VOTES).out)
    assert [column.name for column in cursor.description] == ["id", "ci_lower_bound"]
    scores = dict(cursor.fetchall())
    assert list(scores) == [7, 4, 2, 3, 6, 1, 8]
    assert [scores[n] for n in (1, 4, 6)] == pytest.approx(
        [0.0945286548, 0.4967810119, 0.2065432915]
    )
    narrowed = offline("query", "t", *VOTES, "--where", "id = 5 OR id < 4", "--limit", "2").out
    assert [row[:3] for row in fetch(db, narrowed)] == [(2, 2, 0), (3, 3, 1)]


def test_expr_works_in_a_join_and_in_an_index(db, offline, comments):
    expr = offline("expr", "--up", "c.positive", "--down", "c.negative").out
    assert fetch(
        db, f"SELECT c.positive FROM comments c JOIN comments USING (id) ORDER BY {expr} DESC"
    )[0] == (25,)
    db.execute(f"CREATE INDEX ON comments (({offline('expr', *VOTES).out}))")


def test_stored_text_stays_text(db, cli, comments):
    bodies = ["=1+1", "@x", "-2+3", "+cmd", "[bold]x[/bold]\x1b[2J", 'a,"b"\nc']
    db.execute(
        "TRUNCATE comments; ALTER TABLE comments ADD price numeric DEFAULT 0.1234567890123456789012"
    )
    for n, body in enumerate(bodies):
        db.execute(
            "INSERT INTO comments (id, positive, negative, body, created_at) "
            "VALUES (%s, 1, %s, %s, 'infinity')",
            [n, n, body],
        )
    cli(*CREATE, "--columns", "body,price,created_at")
    rows = list(csv.DictReader(io.StringIO(cli("top", "best", "--format", "csv").out)))
    assert [row["body"] for row in rows] == [f"'{b}" for b in bodies[:4]] + bodies[4:]
    assert rows[1]["tiebreak"] == "-1"
    rows = json.loads(cli("top", "best", "--format", "JSON").out, parse_float=Decimal)
    assert [row["body"] for row in rows] == bodies
    assert (rows[0]["price"], rows[0]["created_at"]) == (
        Decimal("0.1234567890123456789012"),
        "infinity",
    )
    assert "[bold]x[/bold]\\x1b[2J" in cli("top", "best").out


def test_no_rows(cli, comments):
    cli(*CREATE, "--within", "post_id")
    assert json.loads(cli("top", "best", "--within", "99", "--format", "json").out) == []
    assert cli("top", "best", "--limit", "0", "--format", "csv").out.split() == [
        "id,post_id,up,down,score,tiebreak"
    ]
    assert "Give a value of post_id" in cli("top", "best", "--within", "x").err
    assert "Did you mean best?" in cli("top", "bset").err


def test_help_lists_every_score(offline):
    assert [name for name in SCORES if name not in offline("expr", "--help").out] == []


@pytest.mark.parametrize("command", [None, *commands.ALL, *analysis.ALL])
def test_help_shows_no_value_for_a_flag(offline, command):
    done = offline(*[command.__name__] if command else [], "--help")
    assert done.status == 0
    assert done.out.count("Show this message and exit.") == 1
    assert "bool" not in done.out


def test_no_arguments_print_the_help(offline):
    assert offline().out.strip() == offline("--help").out.strip()


def libraries(*arguments, program=("-m", "wilsonsql")):
    """The slow libraries that a command loads."""
    command = [sys.executable, "-X", "importtime", *program, *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.split("|")[-1].strip().split(".")[0] for line in log.splitlines()}
    slow = "duckdb numpy pandas psycopg pyarrow pydantic pymysql rich scipy sqlglot"
    return loaded.intersection(slow.split())


def test_a_command_loads_only_the_libraries_that_it_uses(url, comments, tmp_path):
    assert libraries("--help") == libraries("rank", "--help") == {"rich"}
    # Newer versions of Typer load Pydantic to read any option that takes a value.
    bare = "import typer\ndef main(text: str = ''): pass\ntyper.run(main)"
    always = {"sqlglot"} | (libraries(program=("-c", bare)) & {"pydantic"})
    assert libraries("expr", *VOTES, "--z", "2") == always
    for command in (CREATE, ("top", "best", "--limit", "3"), ("status", "--format", "csv")):
        assert libraries(*command, "--db", url) == always | {"psycopg"}
    path = tmp_path / "items.csv"
    path.write_text("id,positive,negative\n1,2,3\n")
    assert libraries("rank", path, *VOTES) == always | {"duckdb"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["exp"], "No such command"),
        (["query", *VOTES], "Missing argument"),
        (["expr", *VOTES, "--z", "high"], "Invalid value for '--z'"),
        (["top", "best", "--limit", "1.5"], "Invalid value for '--limit'"),
        (["top", "best", "--format", "xml"], "Invalid value for '--format'"),
    ],
)
def test_wrong_usage_is_named(offline, arguments, message):
    done = offline(*arguments)
    assert done.status == 2
    said = re.sub(r"\x1b\[[\d;]*m", "", done.err)
    assert message in said
    assert "--help' for help" in said


def test_a_table_lines_up_wide_characters(capsys):
    data = [{"name": "日本", "n": 1.5}, {"name": "a\tb", "n": None}, {"name": None, "n": 10}]
    output.rows(["name", "n"], data, output.Format.TABLE)
    assert capsys.readouterr().out == "name    n\n----  ---\n日本  1.5\na\\tb\n       10\n"
