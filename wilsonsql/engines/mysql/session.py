"""A session on MySQL or MariaDB: running steps, undoing them, and judging what they made."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import Any

from sqlglot import exp

from wilsonsql.engines.catalog import Category, Part, Table
from wilsonsql.engines.mysql import catalog
from wilsonsql.engines.mysql.connection import (
    LOCKED,
    LOST,
    SQL_MODE,
    STOPPED,
    borrowed,
    cancel,
    code,
    explained,
    flavour,
    open_url,
)
from wilsonsql.engines.mysql.statements import quoted
from wilsonsql.engines.session import Outage, Session, driver
from wilsonsql.errors import DatabaseError, UsageError
from wilsonsql.lifecycle.results import Report
from wilsonsql.lifecycle.steps import Locks, Step
from wilsonsql.syntax import dialects
from wilsonsql.syntax.dialects import Dialect
from wilsonsql.syntax.names import Name

# By the protocol's codes for types.
_RESULTS: dict[int, Category] = {
    **dict.fromkeys((0, 1, 2, 3, 4, 5, 8, 9, 13, 16, 246), "number"),
    **dict.fromkeys((7, 10, 12), "time"),
    6: "unknown",
}


@contextmanager
def connect(
    db: Any, dialect: Dialect, oldest: tuple[int, ...], explain: str, *, writing: bool
) -> Iterator[Session]:
    pymysql = driver("pymysql", dialect.name)
    try:
        own = isinstance(db, str)
        opened = closing(open_url(db, sql_mode=SQL_MODE)) if own else borrowed(db, writing)
        with opened as connection:
            version = connection.get_server_info().removeprefix("5.5.5-")
            if flavour(connection) != dialect.name:
                raise UsageError(
                    f"This server is not {dialect.title}: its version is {version}.",
                    f"Use --dialect {flavour(connection)}.",
                )
            if tuple(map(int, re.findall(r"\d+", version)[:3])) < oldest:
                raise DatabaseError(
                    f"This server is {dialect.title} {version}; wilsonsql needs "
                    f"{'.'.join(map(str, oldest))} or later.",
                    "Upgrade it, or use `wilsonsql query`, which installs nothing.",
                )
            stop = partial(cancel, db, connection) if own else None
            yield _Session(connection, stop, dialect, explain)
    except (pymysql.Error, Outage) as error:
        raise explained(error, dialect.title) from None


class _Session(Session):
    placeholder = "%s"

    def __init__(
        self, connection: Any, cancel: Callable[[], None] | None, dialect: Dialect, explain: str
    ) -> None:
        self.connection, self.cancel = connection, cancel
        self.dialect, self.explain = dialect, explain
        self.driver = driver("pymysql", dialect.name)
        self.errors = (self.driver.Error,)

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
    def turn(self, locks: Locks) -> Iterator[None]:
        lock = "CONCAT('wilsonsql ', LEFT(COALESCE(DATABASE(), ''), 50))"
        if self.rows(f"SELECT GET_LOCK({lock}, %s)", min(locks.patience, 86_400)) != [(1,)]:
            raise DatabaseError(
                "Another wilsonsql is changing this database.",
                "Try again when it is done, or raise --lock-patience.",
            )
        try:
            yield
        finally:
            with suppress(Outage, *self.errors):
                self.rows(f"DO RELEASE_LOCK({lock})")

    def run(self, steps: Sequence[Step], locks: Locks, report: Report) -> None:
        undo: list[Step] = []
        earlier = undo
        try:
            for step in steps:
                if not step.quiet:
                    report(step.title)
                undo += [step.undo] if step.undo else []
                earlier = undo
                if step.decisive:  # if it is cut short, it may yet have taken effect
                    undo = [step for step in undo if step.quiet]
                self._step(step, locks, report)
        except BaseException as error:
            refused = isinstance(error, self.errors) or code(error) in LOCKED
            self._undo(earlier if refused else undo, locks, report)
            raise

    def _undo(self, steps: Sequence[Step], locks: Locks, report: Report) -> None:
        """The quiet steps tidy the session. Once another fails, what it rests on must stay."""
        errors: tuple[type[Exception], ...] = (Outage, *self.errors)
        stuck = False
        for step in reversed(steps):
            if step.quiet:
                with suppress(*errors):
                    self._step(step, locks, report)
            elif self.connection.open and not stuck:
                report(f"Undoing: {step.title}")
                try:
                    self._step(step, locks, report)
                except errors:
                    report("Could not undo that. `wilsonsql status` shows if anything is left.")
                    stuck = True

    def _step(self, step: Step, locks: Locks, report: Report) -> None:
        """A step is tried again from its start, where it sets up what its later statements need."""
        deadline = None
        while True:
            try:
                for statement in step.statements:
                    self.rows(statement)
                return
            except Outage as error:
                first, deadline = not deadline, deadline or time.monotonic() + locks.patience
                if code(error) not in LOCKED or time.monotonic() >= deadline:
                    raise
                if first:
                    report("  waiting for another session's lock")
                time.sleep(0.5)  # lets the writes that queued behind us through

    def table_names(self, schema: str | None) -> list[str]:
        return catalog.table_names(self, schema)

    def table(self, name: Name) -> Table | None:
        return catalog.table(self, name)

    def views(self, name: Name) -> list[Part]:
        return catalog.views(self, name.schema, name.name) or super().views(name)

    def objects(self, schema: str | None) -> list[Part]:
        return catalog.objects(self, schema)

    def category(self, table: Table, node: exp.Expr, *, indexed: bool) -> Category:
        if isinstance(node, exp.Column):
            return table.column(node.name).category
        sql = dialects.render(node, self.dialect.name)
        description, _ = self.result(f"SELECT {sql} FROM {quoted(table.name)} LIMIT 0")
        return _RESULTS.get(description[0][1], "text")

    def is_edited(self, actual: Part, wanted: Part) -> bool:
        if actual.kind == "trigger":
            return _body(actual) != _body(wanted)
        if actual.kind == "index":
            keys = actual.definition.partition("`) ")[0].lower().replace("`", "") + ")"
            return keys not in wanted.definition.lower().replace("`", "")
        if actual.kind == "view":
            return self._normal(actual.definition) != self._normal(wanted.definition)
        return actual.kind == "column" and not actual.definition

    def _normal(self, query: str) -> object:
        """The server's own way of writing a query."""
        try:
            self.rows(f"{self.explain} {query}")
        except self.errors:
            return query
        return [message for _, number, message in self.rows("SHOW WARNINGS") if number == 1003]

    def sorts(self, query: str) -> bool:
        # For a small table, a sort may rightly be thought cheaper.
        description, rows = self.result(f"{self.explain} {query}")
        plan = [{c[0]: value for c, value in zip(description, row, strict=True)} for row in rows]
        return any("filesort" in (s["Extra"] or "") and int(s["rows"] or 0) > 10_000 for s in plan)


def _body(trigger: Part) -> str:
    """Its plain characters: a dump may respace it, and the server cannot show every character."""
    return re.sub(r"[^!-~]|\?", "", trigger.definition.partition(" FOR EACH ROW")[2])
