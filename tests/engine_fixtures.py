import os
from contextlib import ExitStack, closing

import databases
import pytest
import servers

pytest.register_assert_rewrite("cases")

ENGINES = ("postgresql", "sqlite", "mysql", "mariadb", "duckdb", "clickhouse", "spark", "trino")
#: These run without `--all`.
EMBEDDED = ("postgresql", "sqlite", "duckdb")


def _on(name):
    # In parallel, each engine's tests go to one worker, so that it is started once.
    marks = [pytest.mark.xdist_group(name), pytest.mark.needs_all]
    return pytest.param(name, marks=() if name in EMBEDDED else marks)


def pytest_generate_tests(metafunc):
    """A test runs on each engine, or on those that its closest `on` mark names."""
    if "engine" in metafunc.fixturenames:
        mark = metafunc.definition.get_closest_marker("on")
        metafunc.parametrize("engine", [_on(name) for name in (mark.args if mark else ENGINES)])


@pytest.fixture(scope="session")
def started(request, tmp_path_factory):
    """Starts an engine when it is first wanted. It runs until the tests are done."""
    makers = {"postgresql": lambda: databases.PostgreSQL(request.getfixturevalue("server"))}
    with ExitStack() as stack, pytest.MonkeyPatch.context() as patch:
        # Spark and Trino do not run long enough here to repay the optimising compiler.
        patch.setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1")
        # For each connection PyMySQL reads the system's authorities, which signed nothing here.
        patch.setenv("SSL_CERT_FILE", os.devnull)

        def start(name):
            if name not in makers:
                folder = tmp_path_factory.mktemp(name)
                makers[name] = stack.enter_context(databases.engine(name, folder))
            return makers[name]

        yield start


@pytest.fixture
def fresh(engine, started):
    """Makes an empty database."""
    with ExitStack() as stack:

        def make():
            try:
                return stack.enter_context(closing(started(engine)()))
            except servers.Missing as reason:
                pytest.skip(str(reason))

        yield make


@pytest.fixture
def sql(fresh):
    """An empty database on the engine."""
    return fresh()
