"""DuckDB: views over tables and Parquet files, and the scores as macros."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import ClassVar

from wilsonsql.engines.common.catalog import objects_of
from wilsonsql.engines.common.engine import PortableEngine, require_unused
from wilsonsql.engines.common.pages import PortablePages
from wilsonsql.engines.common.scripts import ViewEngine
from wilsonsql.engines.common.session import DbApiSession
from wilsonsql.engines.duckdb import macros
from wilsonsql.engines.duckdb.layout import DuckDBLayout
from wilsonsql.lifecycle.diff import Diff
from wilsonsql.lifecycle.engine import Database
from wilsonsql.lifecycle.features import Feature
from wilsonsql.lifecycle.objects import InstalledRanking
from wilsonsql.lifecycle.results import RunOptions
from wilsonsql.lifecycle.steps import Locks, Step


class DuckDBPages(PortablePages):
    parameter = "${}"
    fail = "ERROR({0})"
    elements = "SELECT UNNEST({0})", "a list of the parents"
    brackets_recursion = True


class DuckDB(ViewEngine[DuckDBLayout], PortableEngine[DuckDBLayout, DbApiSession]):
    can: ClassVar = ViewEngine.can | {
        Feature.CONNECT: "yes",
        Feature.INSTALL: "macros",
        Feature.THREAD: "query",
        Feature.FEED: "query",
    }
    client = "duckdb -bail DATABASE < FILE"
    effects = "It is one transaction, which locks no table."
    drivers = ("duckdb", "_duckdb")
    layout_class = DuckDBLayout
    pages_class = DuckDBPages
    install = staticmethod(macros.install)
    uninstall = staticmethod(macros.uninstall)
    library = staticmethod(macros.status)
    upgrade_library = staticmethod(macros.upgrade)

    def connect(self, db: Database, *, writing: bool) -> AbstractContextManager[DbApiSession]:
        from wilsonsql.engines.duckdb import session  # here, as a script needs no driver

        return session.connect(db, writing=writing)

    def steps(
        self, session: DbApiSession, layout: DuckDBLayout, diff: Diff, options: RunOptions
    ) -> list[Step]:
        return [self.create_view(layout)]

    def drop(
        self, session: DbApiSession, installed: InstalledRanking, options: RunOptions
    ) -> list[Step]:
        require_unused(session, installed.name, objects_of(installed))
        return [self.drop_view(each.name) for each in installed.objects]

    def standalone(self, steps: Sequence[Step], locks: Locks) -> list[Step]:
        return [Step("Do all of this, or none", ("BEGIN",)), *steps, Step("Keep it", ("COMMIT",))]


ENGINE = DuckDB("duckdb")
