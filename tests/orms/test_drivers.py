"""Autogenerate works on the connection that Alembic has, whatever its driver."""

import asyncio
from contextlib import closing

import pytest
import sqlalchemy as sa
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext
from engine_fixtures import _on
from sqlalchemy.ext.asyncio import create_async_engine
from test_autogenerate import EXAMPLE, LIKED, VOTED, models

import wilsonsql
import wilsonsql.alembic
from wilsonsql.alembic import sessions
from wilsonsql.sqlalchemy import feed, ranked, thread

ENVIRONMENT = """
from alembic import context
given = context.config.attributes
context.configure(given["connection"], target_metadata=given["models"], render_as_batch=True)
with context.begin_transaction():
    context.run_migrations()
"""
DRIVERS = {
    "postgresql": ["psycopg2 creator", "asyncpg", "pg8000", "psycopg_async autocommit"],
    "sqlite": ["aiosqlite"],
    "mysql": ["aiomysql"],
    "mariadb": ["pymysql creator"],
}


def run(sql, driver, work):
    """Gives `work` a connection that its engine's URL would not open again."""
    name, _, how = driver.partition(" ")
    url = f"{sql.name.replace('mariadb', 'mysql')}+{name}://"
    options = {"isolation_level": "AUTOCOMMIT"} if how == "autocommit" else {}
    if name == "psycopg2":
        options["creator"] = lambda: __import__("psycopg2").connect(sql.url)
    elif name == "pymysql":
        options["creator"] = sql.connect
    elif sql.name == "postgresql":
        info = sql.connection.info
        login = {"user": info.user, "password": info.password, "database": info.dbname}
        options["connect_args"] = {
            "asyncpg": login | {"host": info.host, "port": info.port},
            "pg8000": login | {"unix_sock": f"{info.host}/.s.PGSQL.{info.port}"},
            "psycopg_async": {"user": info.user, "password": info.password, "dbname": info.dbname}
            | {"host": info.host, "port": info.port},
        }[name]
        url += "?ssl=disable" * (name == "asyncpg")
    elif name == "aiomysql":
        url += sql.url.partition("://")[2]

    async def in_a_loop():
        engine = create_async_engine(url, **options)
        try:
            async with engine.connect() as connection:
                await connection.run_sync(work)
        finally:
            await engine.dispose()

    if "aio" in name or "async" in name:
        return asyncio.run(in_a_loop())
    with sa.create_engine(url, poolclass=sa.NullPool, **options).connect() as connection:
        work(connection)


def on_each_driver(test):
    cases = [
        pytest.param(name, driver, marks=_on(name).marks)
        for name, drivers in DRIVERS.items()
        for driver in drivers
    ]
    return pytest.mark.parametrize(("name", "driver"), cases)(test)


@pytest.fixture
def database(name, started):
    with closing(started(name)()) as sql:
        yield sql


@pytest.fixture
def config(tmp_path):
    (tmp_path / "versions").mkdir()
    (tmp_path / "env.py").write_text(ENVIRONMENT)
    (tmp_path / "script.py.mako").write_text((EXAMPLE / "script.py.mako").read_text())
    config = Config()
    config.set_main_option("script_location", str(tmp_path))
    return config


@on_each_driver
def test_rankings_are_made_changed_and_dropped(database, driver, config):
    def work(connection):
        config.attributes["connection"] = connection

        def alembic(name, *arguments, **options):
            getattr(command, name)(config, *arguments, **options)
            connection.commit()

        def revise(*rankings):
            config.attributes["models"] = models(*rankings)
            alembic("revision", autogenerate=True)
            alembic("upgrade", "head")
            return config.attributes["models"].tables["posts"]

        revise()
        with pytest.raises(wilsonsql.DatabaseError, match=r"--up cannot be .*(?i:nosuch)"):
            revise(LIKED.updated({"up": "nosuch(likes)"}))
        assert connection.scalar(sa.text("SELECT 1")) == 1
        connection.execute(
            sa.text("INSERT INTO posts VALUES (1, 1, 2, 0, NULL, ''), (2, 1, 89, 11, 1, '')")
        )
        connection.commit()
        posts = revise(
            LIKED, paged := VOTED.updated({"within": "board", "reply_to": "parent", "feed": True})
        )
        alembic("check")
        connection.execute(sa.text("INSERT INTO votes VALUES (1, 1, 1), (2, 1, 0)"))
        assert connection.scalars(ranked(LIKED, posts, 1)).all() == [2, 1]
        assert connection.scalars(thread(paged, posts, 5, 1, root=1)).all() == [2]
        assert connection.scalars(feed(paged, posts, 5, [1, 2], after=1)).all() == [2]
        connection.commit()
        revise(LIKED.updated({"z": 0.1}))
        assert connection.scalars(ranked(LIKED, posts, 1)).all() == [1, 2]
        assert sa.inspect(connection).get_view_names() == ["liked"]

    run(database, driver, work)


@on_each_driver
def test_a_project_with_no_ranking_is_sent_nothing_more(database, driver):
    def work(connection):
        models().create_all(connection)
        connection.execute(sa.text("ALTER TABLE posts ADD stray INTEGER"))
        sent = []
        sa.event.listen(connection, "before_cursor_execute", lambda *call: sent.append(call[2]))
        [(action, _, _, column)] = compare_metadata(
            MigrationContext.configure(connection), models()
        )
        assert (action, column.name) == ("remove_column", "stray")
        assert sent and not [statement for statement in sent if "wilsonsql" in statement]

    with pytest.MonkeyPatch.context() as patch:
        patch.delattr(sessions, "borrow")
        run(database, driver, work)


@pytest.mark.on("postgresql", "sqlite", "mariadb")
def test_a_generated_column_of_the_users_own_is_still_compared(sql):
    def work(connection):
        connection.execute(
            sa.text("""CREATE TABLE posts (id INTEGER PRIMARY KEY, board INT, likes INT,
            dislikes INT, net INT GENERATED ALWAYS AS (likes - dislikes) STORED)""")
        )
        connection.commit()
        sql.create(LIKED)
        changes = compare_metadata(MigrationContext.configure(connection), models())
        assert [c[3].name for c in changes if c[0] == "remove_column"] == ["net"]

    url = sql.url.replace("postgresql:", "postgresql+psycopg:").replace(
        "mariadb:", "mysql+pymysql:"
    )
    with sa.create_engine(url, poolclass=sa.NullPool).connect() as connection:
        work(connection)


@pytest.mark.on("sqlite")
def test_on_sqlite_a_revision_runs_in_the_callers_transaction(sql, config):
    config.attributes["models"] = models(LIKED)
    with sa.create_engine(sql.url, poolclass=sa.NullPool).begin() as connection:
        config.attributes["connection"] = connection
        command.revision(config, autogenerate=True)
        command.upgrade(config, "head")
    assert [(result.name, result.faults) for result in wilsonsql.verify(sql.url)] == [("liked", [])]
