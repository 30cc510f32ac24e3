"""Migrations on SQLite, MySQL and MariaDB, run by each tool."""

import io
import shutil
import subprocess
import sys

import cases
import pytest
import sqlalchemy
from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.operations import Operations
from cases import INLINED, assert_sound, best, voted

import wilsonsql

pytestmark = pytest.mark.on(*INLINED)

AWKWARD = "body <> '100% :sure; \\'"
ENV = """
from alembic import context
from sqlalchemy import NullPool, create_engine

url = context.config.attributes["url"]
if context.is_offline_mode():
    context.configure(url=url, literal_binds=True)
    context.run_migrations()
else:
    with create_engine(url, poolclass=NullPool).connect() as connection:
        context.configure(connection=connection)
        with context.begin_transaction():
            context.run_migrations()
"""
DJANGO = """
import sys, django, pymysql
from django.conf import settings
from django.core.management import call_command

pymysql.version_info = (2, 2, 1)
pymysql.install_as_MySQLdb()
settings.configure(DATABASES={{"default": {database}}}, INSTALLED_APPS=["shop"])
django.setup()
call_command("migrate", *sys.argv[1:], verbosity=0)
"""


@pytest.fixture
def filled(sql):
    cases.comments(sql, 80)
    cases.votes(sql)
    return sql


def declared(db):
    return [status.ranking for status in wilsonsql.status(db.url).rankings]


def test_sql_files_go_up_and_down_with_no_database(filled, offline, tmp_path):
    before = filled.schema()
    words = ["migration", "best", "--table", "comments", "--up", "positive", "--down", "negative"]
    words += ["--key", "id", "--for", "sql", "--out", str(tmp_path), "--dialect", filled.name]
    assert offline(*words).status == offline(*words, "--z", "3", "--replace").status == 0
    for name, ranking in [
        *[("best.up", best())] * 2,
        *[("best_2.up", best(z=3))] * 2,
        ("best_2.down", best()),
    ]:
        filled.script((tmp_path / f"{name}.sql").read_text())
        assert declared(filled) == [ranking]
        assert_sound(filled)
    filled.script((tmp_path / "best.down.sql").read_text())
    assert filled.schema() == before


@pytest.fixture
def config(filled, tmp_path):
    (tmp_path / "versions").mkdir()
    (tmp_path / "env.py").write_text(ENV)
    config = Config(output_buffer=io.StringIO())
    config.set_main_option("script_location", str(tmp_path))
    config.attributes["url"] = filled.url.replace(
        "://", "+pymysql://" if filled.name != "sqlite" else "://"
    )
    command.upgrade(config, "head")
    return config


def test_an_alembic_revision_of_format_1_replays_before_a_new_one(filled, config, tmp_path):
    before, versions = filled.schema(), tmp_path / "versions"
    shutil.copy(cases.FROZEN / "migrations_1" / filled.name / "alembic.py.txt", versions / "old.py")
    wilsonsql.write_migration(voted("tallied"), "alembic", versions, db=filled.url, replace=True)
    command.upgrade(config, "head")
    assert cases.states(filled) == {"tallied": "sound"}
    command.downgrade(config, "-1")
    assert cases.states(filled) == {"tallied": "out of date"}
    assert_sound(filled)
    command.downgrade(config, "base")
    assert filled.schema() == before


def test_alembic_online_and_offline(filled, config, tmp_path):
    before = filled.schema()
    for z in (1.0, 2.0):
        ranking = voted(where=AWKWARD, z=z)
        wilsonsql.write_migration(
            ranking, "alembic", tmp_path / "versions", db=filled.url, replace=z > 1
        )
    command.upgrade(config, "head")
    filled.run("INSERT INTO votes (id, comment_id, value) VALUES (9999, 1, 1)")
    assert_sound(filled)
    command.downgrade(config, "-1")
    assert declared(filled) == [voted(where=AWKWARD, z=1)]
    command.downgrade(config, "base")
    assert filled.schema() == before
    filled.run("DROP TABLE alembic_version")
    command.upgrade(config, "head", sql=True)
    filled.script(config.output_buffer.getvalue())
    assert declared(filled) == [ranking]
    assert_sound(filled)


def test_django(filled, tmp_path):
    folder = tmp_path / "shop" / "migrations"
    folder.mkdir(parents=True)
    (folder / "__init__.py").touch()
    if filled.name == "sqlite":
        database = {"ENGINE": "django.db.backends.sqlite3", "NAME": str(filled.path)}
    else:
        database = {"ENGINE": "django.db.backends.mysql", "NAME": filled.database, "USER": "root"}
        database["HOST"] = str(filled.server.socket)
    wilsonsql.write_migration(voted(where=AWKWARD), "django", folder, db=filled.url)
    migrate = [sys.executable, "-c", DJANGO.format(database=database), "shop"]
    subprocess.run(migrate, cwd=tmp_path, check=True)
    assert_sound(filled)
    subprocess.run([*migrate, "zero"], cwd=tmp_path, check=True)
    assert "wilsonsql" not in str(filled.schema())


@pytest.mark.on("sqlite")
@pytest.mark.filterwarnings("ignore:Skipped unsupported reflection")
@pytest.mark.parametrize("ranking", [best(), voted()], ids=["counters", "votes"])
def test_a_table_rebuild(filled, ranking, tmp_path):
    def rebuild(column, *first):
        with sqlalchemy.create_engine(
            filled.url, poolclass=sqlalchemy.NullPool
        ).begin() as connection:
            for statement in first:
                connection.exec_driver_sql(statement)
            operations = Operations(MigrationContext.configure(connection))
            with operations.batch_alter_table("comments", recreate="always") as batch:
                batch.add_column(sqlalchemy.Column(column, sqlalchemy.Integer))

    up, down = (
        p.read_text() for p in wilsonsql.write_migration(ranking, "sql", tmp_path, db=filled.url)
    )
    filled.script(up)
    with pytest.raises(sqlalchemy.exc.OperationalError, match="error in"):
        rebuild("one", "BEGIN")
    assert_sound(filled)
    filled.script(down)
    rebuild("one")
    filled.script(up)
    assert_sound(filled)
    assert len(filled.run("SELECT * FROM best")) == 80
