"""A session on MySQL or MariaDB: running steps, and judging what they made."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import Any, ClassVar, Self

from sqlglot import exp

from wilsonsql.declaration.stamp import Stamp
from wilsonsql.declaration.tables import Category, Column, Table
from wilsonsql.engines.common import naming, stamps
from wilsonsql.engines.common.catalog import SchemaObject
from wilsonsql.engines.common.session import DbApiSession, Outage, driver
from wilsonsql.engines.mysql import catalog, objects, tables
from wilsonsql.engines.mysql.connection import (
    LOCKED,
    LOST,
    SQL_MODE,
    STOPPED,
    borrowed,
    cancel,
    code,
    explained,
    open_url,
)
from wilsonsql.engines.mysql.objects import MySQLObject
from wilsonsql.engines.mysql.steps import Grant, UnderLock
from wilsonsql.engines.mysql.templates import SQL
from wilsonsql.errors import DatabaseError, UsageError
from wilsonsql.lifecycle.objects import DbObject, InstalledRanking
from wilsonsql.lifecycle.results import RunOptions
from wilsonsql.lifecycle.steps import Step
from wilsonsql.syntax import dialects
from wilsonsql.syntax.dialects import Dialect
from wilsonsql.syntax.names import Name

# By the protocol's codes for types.
_RESULTS: dict[int, Category] = {
    **dict.fromkeys((0, 1, 2, 3, 4, 5, 8, 9, 13, 16, 246), "number"),
    **dict.fromkeys((7, 10, 12), "time"),
    6: "unknown",
}


class MySQLSession(DbApiSession):
    templates = SQL
    oldest: ClassVar[tuple[int, ...]] = (8, 0, 29)
    #: Explains a query, and leaves its normal form in a warning.
    explain = "EXPLAIN FORMAT=TRADITIONAL"
    #: False if its steps are only planned, for any account to run on any server.
    writing = False

    def __init__(self, connection: Any, stop: Callable[[], None] | None, dialect: Dialect) -> None:
        super().__init__(connection, stop)
        self.dialect, self.driver = dialect, driver("pymysql", dialect.name)
        self.errors = (self.driver.Error,)
        version = connection.get_server_info().removeprefix("5.5.5-")
        if tuple(map(int, re.findall(r"\d+", version)[:3])) < self.oldest:
            raise DatabaseError(
                f"This server is {dialect.title} {version}; wilsonsql needs "
                f"{'.'.join(map(str, self.oldest))} or later.",
                "Upgrade it, or use `wilsonsql query`, which installs nothing.",
            )

    @classmethod
    @contextmanager
    def connect(cls, db: Any, dialect: Dialect, *, writing: bool) -> Iterator[Self]:
        pymysql, own = driver("pymysql", dialect.name), isinstance(db, str)
        try:
            opened = closing(open_url(db, sql_mode=SQL_MODE)) if own else borrowed(db, writing)
            with opened as connection:
                session = cls(connection, partial(cancel, db, connection) if own else None, dialect)
                session.writing = writing
                yield session
        except (pymysql.Error, Outage) as error:
            raise explained(error, dialect.title) from None

    def is_outage(self, error: Exception) -> bool:
        return code(error) in (*LOCKED, *LOST, *STOPPED)

    @contextmanager
    def cursor(self) -> Iterator[Any]:
        cursor = self.connection.cursor(self.driver.cursors.SSCursor)
        try:
            yield cursor
        except (GeneratorExit, KeyboardInterrupt):
            if self.cancel:  # or closing the cursor would read all the rows that are left
                self.cancel()
            raise
        finally:
            if self.connection.open:
                with suppress(*self.errors):
                    cursor.close()
            if not self.connection.open and cursor._result:
                cursor._result.unbuffered_active = False  # or PyMySQL reads its closed socket

    @contextmanager
    def changing(self, options: RunOptions) -> Iterator[None]:
        if self.query("lock", seconds=min(options.locks.patience, 86_400)) != [(1,)]:
            raise DatabaseError(
                "Another wilsonsql is changing this database.",
                "Try again when it is done, or raise --lock-patience.",
            )
        try:
            yield
        finally:
            with suppress(Outage, *self.errors):
                self.query("unlock")

    def run(self, step: Step, options: RunOptions, leaves_traces: Callable[[], None]) -> None:
        try:
            if isinstance(step, UnderLock):
                self._run_under_lock(step, options)
            elif isinstance(step, Grant):
                self._grant(step, options)
            else:
                self._try_until_done(step.statements, options)
        except BaseException as error:
            # A view that the server refused was not replaced. One that was cut short may have been.
            refused = isinstance(error, self.errors) or code(error) in LOCKED
            if not (step.commit_point and refused):
                leaves_traces()
            raise
        leaves_traces()

    def _try_until_done(self, statements: Sequence[str], options: RunOptions) -> None:
        """Each try is from the first statement, which sets up what the later ones need."""
        deadline = None
        while True:
            try:
                for statement in statements:
                    self.rows(statement)
                return
            except Outage as error:
                first = not deadline
                deadline = deadline or time.monotonic() + options.locks.patience
                if code(error) not in LOCKED or time.monotonic() >= deadline:
                    raise
                if first:
                    options.report("  waiting for another session's lock")
                time.sleep(0.5)  # lets the writes that queued behind us through

    def _run_under_lock(self, step: Step, options: RunOptions) -> None:
        lock, *work, unlock = step.statements
        try:
            self._try_until_done([lock], options)
            try:
                self._try_until_done(work, options)
            except KeyboardInterrupt:
                self._try_until_done(work, options)
                raise
        finally:
            with suppress(Outage, *self.errors):
                self.rows(unlock)

    def _grant(self, step: Grant, options: RunOptions) -> None:
        try:
            self._try_until_done(step.statements, options)
        except self.errors:
            [(grant,)] = self.rows("SELECT CAST(@wilsonsql AS CHAR)")
            options.report(f"Note: this account may not grant. For the ranking's readers: {grant}")
        if not catalog.accounts(self):
            options.report(
                "Note: this account cannot see others' grants. A reader who was granted the old "
                f"tally by name needs: GRANT SELECT ON {step.table} TO READER"
            )

    def lasting_definer(self) -> str | None:
        """An account that a trigger can count on, as SQL. Empty for this one, and None if none."""
        if self.query("is_root") == [(1,)]:
            return ""
        with suppress(*self.errors):
            for (host,) in self.query("root_to_name"):
                return f"'root'@{SQL.text(host)}"
        return None

    def table_names(self, schema: str | None) -> list[Name]:
        if not schema and self.rows("SELECT DATABASE()") == [(None,)]:
            raise UsageError("No database is selected.", "Name the database in the URL.")
        return super().table_names(schema)

    def table(self, name: Name) -> Table | None:
        return tables.describe(self, name)

    def views(self, name: Name) -> Sequence[SchemaObject]:
        return catalog.views(self, name.schema, name.name) or super().views(name)

    def objects(self, schema: str | None) -> list[MySQLObject]:
        return catalog.everything(self, schema)

    def installed(
        self, schema: str | None, view: Name | None = None, ranked: Name | None = None
    ) -> dict[str, InstalledRanking]:
        """What cannot be seen would be taken for missing, and what it rests on would be dropped."""
        everything = self.objects(schema)
        rankings = catalog.installed(everything, ranked)
        wanted = {naming.prefix(view.name), view.name} if view else set(rankings)
        views = [each for each in everything if each.kind == "view"]
        if not view and not any(each.sql for each in views):  # any of them may be a plain ranking
            wanted |= {naming.prefix(each.name.name) for each in views}
        for each in everything:
            owner = naming.prefix(each.name.name) if each.kind == "view" else each.owner
            if owner in wanted and each.kind in ("view", "trigger") and not each.sql:
                privilege = "SHOW VIEW" if each.kind == "view" else "TRIGGER"
                raise DatabaseError(
                    f"This user may not see the definition of {each}.",
                    f"Have {privilege} granted on the database, or connect as a user who has it.",
                )
        return rankings

    def type_of(self, table: Table, node: exp.Expr, *, indexed: bool) -> Column:
        if isinstance(node, exp.Column):
            return table.column(node.name)
        sql = dialects.render(node, self.dialect.name)
        description, _ = self.result(f"SELECT {sql} FROM {SQL.quoted(table.name)} LIMIT 0")
        category = _RESULTS.get(description[0][1], "text")
        return Column(sql, category, category)

    def is_edited(self, actual: DbObject, wanted: DbObject | None, stamp: Stamp) -> bool:
        """A stamp says nothing of the objects that were built beside its own."""
        assert isinstance(actual, MySQLObject)
        described = actual.tag in ("", stamp.more.get("tag"), objects.slot(stamp.generation))
        return described and super().is_edited(actual, wanted, stamp)

    def is_same_view(self, actual: SchemaObject, wanted: SchemaObject) -> bool:
        unstamped = re.sub(rf"{re.escape(stamps.START)}[^']*", "", actual.sql)
        return self._normal(unstamped) == self._normal(objects.query_of(wanted.sql))

    def _normal(self, query: str) -> object:
        """The server's own way of writing a query, if it can be run."""
        query = query.replace("'' <> ''", "TRUE")  # an empty stamp would hide the other conditions
        query = re.sub(r" FORCE INDEX \([^)]*\)", "", query)  # which the server reorders
        try:
            self.rows(f"{self.explain} {query}")
        except self.errors:
            return None
        return [message for _, number, message in self.rows("SHOW WARNINGS") if number == 1003]

    def sorts(self, query: str) -> bool:
        # For a small table, a sort may rightly be thought cheaper.
        description, rows = self.result(f"{self.explain} {query}")
        plan = [{c[0]: value for c, value in zip(description, row, strict=True)} for row in rows]
        return any("filesort" in (s["Extra"] or "") and int(s["rows"] or 0) > 10_000 for s in plan)
