"""Odd characters in names and literals reach the database unchanged, by every path."""

import html
import io
import subprocess

import odd
import pytest
import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from projects import Project
from psycopg.sql import quote as literal
from support import faults, fetch

import wilsonsql
import wilsonsql.alembic
from wilsonsql.sqlalchemy import declare
from wilsonsql.syntax.names import quote

ITEMS, VOTES, KEY, WORDS = map(quote, (odd.ITEMS, odd.VOTES, odd.KEY, odd.WORDS))
RANKINGS = odd.rankings(at="at", half_life="7d")
ENV = """
from alembic import context
given = context.config.attributes
if context.is_offline_mode():
    context.configure(dialect_name="postgresql")
    with context.begin_transaction(): context.run_migrations()
else:
    with given["engine"].connect() as connection:
        context.configure(
            connection=connection, target_metadata=given["metadata"],
            include_name=lambda name, kind, parents: kind != "table")
        with context.begin_transaction(): context.run_migrations()
"""
TEMPLATE = """
from alembic import op
${imports or ""}
revision = ${repr(up_revision)}
down_revision = None
def upgrade():
    ${upgrades}
"""


@pytest.fixture(autouse=True)
def tables(db):
    text = literal(odd.TEXT)
    db.execute(f"""
        CREATE TABLE {ITEMS} ({KEY} int PRIMARY KEY, {WORDS} text, n int);
        CREATE TABLE {VOTES} ({KEY} int, {WORDS} text, at timestamptz);
        INSERT INTO {ITEMS} VALUES (1, {text}, 3), (2, 'other', 4)""")


def assert_ranked(db):
    text = literal(odd.TEXT)
    db.execute(f"INSERT INTO {VOTES} VALUES (1, {text}, 'infinity'), (1, 'other', 'infinity')")
    for ranking, up in zip(RANKINGS, (3, 1), strict=True):
        rows = fetch(db, f"SELECT {KEY}, up, {WORDS} FROM {ranking.name}")
        assert rows == [(1, up, odd.TEXT)]
    [row] = wilsonsql.top(db, RANKINGS[1].name)
    assert (row[odd.WORDS], faults(db)) == (odd.TEXT, [])
    assert [status.ranking for status in wilsonsql.status(db).rankings] == RANKINGS


def test_directly_and_again_by_the_commands_that_status_prints(db, cli):
    for ranking in RANKINGS:
        wilsonsql.create(db, ranking)
    commands = [line for line in cli("status").out.split("\n") if "wilsonsql create" in line]
    for ranking, line in zip(RANKINGS, commands, strict=True):
        wilsonsql.drop(db, ranking.name)
        script = r"""wilsonsql() { printf '%s\0' "$@"; }; """ + line
        words = subprocess.run(["bash", "-c", script], capture_output=True, check=True).stdout
        assert cli(*words.decode().split("\0")[:-1]).status == 0
    assert_ranked(db)


def test_scripts_through_psql(db, psql, dump, tmp_path):
    before = dump()
    psql(wilsonsql.create(db, RANKINGS[0], dry_run=True).sql)
    up, down = wilsonsql.write_migration(RANKINGS[1], "sql", tmp_path)
    psql(up.read_bytes().decode())
    assert_ranked(db)
    psql(wilsonsql.drop(None, RANKINGS[0].name, dry_run=True).sql)
    psql(down.read_bytes().decode())
    assert dump() == before


@pytest.mark.parametrize("way", ["online", "offline", "autogenerate"])
def test_alembic(db, url, psql, tmp_path, way):
    (tmp_path / "versions").mkdir()
    (tmp_path / "env.py").write_text(ENV)
    (tmp_path / "script.py.mako").write_text(TEMPLATE)
    config = Config(output_buffer=io.StringIO(newline=""))
    config.set_main_option("script_location", str(tmp_path))
    engine = sa.create_engine(url.replace("://", "+psycopg://", 1), poolclass=sa.NullPool)
    config.attributes.update(engine=engine, metadata=sa.MetaData())
    for ranking in RANKINGS:
        if way == "autogenerate":
            declare(config.attributes["metadata"], ranking)
        else:
            wilsonsql.write_migration(ranking, "alembic", tmp_path / "versions")
    if way == "autogenerate":
        command.revision(config, autogenerate=True)
    command.upgrade(config, "head", sql=way == "offline")
    psql(config.output_buffer.getvalue())
    assert_ranked(db)


def test_django(db, url, psql, tmp_path):
    project = Project("django", tmp_path, url, psql)
    project.up([project.write(ranking) for ranking in RANKINGS][-1])
    assert_ranked(db)


def test_the_report_of_compare(db, cli, tmp_path):
    name = quote("<b>" + odd.NAME)
    db.execute(f"""
        CREATE TABLE counted AS
        SELECT '<b>' || {literal(odd.NAME)} || n AS {name}, n % 50 + 5 AS up, n % 17 + 2 AS down
        FROM generate_series(1, 400) AS n""")
    options = ["--table", "counted", "--key", name, "--up", "up", "--down", "down"]
    options += ["--scores", "wilson,average", "--order-by", "down DESC"]
    outcome = cli("compare", *options, "--report", str(tmp_path / "page.html"))
    assert outcome.status == 0, outcome.err
    page = (tmp_path / "page.html").read_bytes().decode()
    assert "<b>" not in page
    assert f"<td><b>{odd.NAME}" in html.unescape(page)
