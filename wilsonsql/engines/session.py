"""What the shared commands need of a connection."""

import importlib
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import unquote

from sqlglot import exp

from wilsonsql.engines.catalog import Category, Part, Table
from wilsonsql.errors import DatabaseError, Error, UsageError
from wilsonsql.lifecycle.results import Report, Rows
from wilsonsql.lifecycle.steps import Locks, Step
from wilsonsql.syntax.names import Name

T = TypeVar("T")


class Outage(Exception):
    """A driver's error that says nothing about the statement, such as a lost connection or a
    timeout. It is not among `Session.errors`, so it is never taken for a fault of a ranking.
    """


class Session(ABC):
    #: Stands for a parameter in SQL.
    placeholder = "?"
    #: What the driver raises.
    errors: tuple[type[Exception], ...]
    #: Stops the running statement, from another thread. None for a caller's connection.
    cancel: Callable[[], None] | None = None

    @abstractmethod
    def cursor(self) -> AbstractContextManager[Any]:
        """A DB-API cursor that gives tuples, and fetches them as they are asked for."""

    @abstractmethod
    def table(self, name: Name) -> Table | None:
        """A table or a view, found whatever the case of its letters if only one fits."""

    @abstractmethod
    def table_names(self, schema: str | None) -> list[str]: ...

    @abstractmethod
    def objects(self, schema: str | None) -> list[Part]:
        """The objects that may be ours, or may rest on ours."""

    @abstractmethod
    def category(self, table: Table, node: exp.Expr, *, indexed: bool) -> Category:
        """The type of an expression over the table. Raises the driver's error if it is unusable."""

    @abstractmethod
    def is_edited(self, actual: Part, wanted: Part) -> bool: ...

    @abstractmethod
    def turn(self, locks: Locks) -> AbstractContextManager[object]:
        """Keeps other changes out. Where DDL is transactional, it is the transaction."""

    def is_outage(self, error: Exception) -> bool:
        return False

    def views(self, name: Name) -> list[Part]:
        """Those of `objects` that are views with this name."""
        return [p for p in self.objects(name.schema) if p.identity == ("view", name.name.lower())]

    def schemas(self) -> list[str | None]:
        """Those whose rankings `status` lists. None is the current one."""
        return [None]

    def sorts(self, query: str) -> bool:
        """Whether the engine must sort to answer the query."""
        return True

    def run(self, steps: Sequence[Step], locks: Locks, report: Report) -> None:
        for step in steps:
            if not step.quiet:
                report(step.title)
            for statement in step.statements:
                self.rows(statement)

    def stream(self, sql: str) -> Iterator[tuple[Any, ...]]:
        with self.cursor() as cursor:
            self._call(lambda: cursor.execute(sql))
            while batch := self._call(lambda: cursor.fetchmany(10_000)):
                yield from batch

    def result(self, sql: str, *parameters: object) -> tuple[Any, list[tuple[Any, ...]]]:
        """The cursor's description, and the rows."""

        def fetch() -> tuple[Any, list[tuple[Any, ...]]]:
            with self.cursor() as cursor:
                cursor.execute(*((sql, parameters) if parameters else (sql,)))
                return cursor.description, list(cursor.fetchall()) if cursor.description else []

        return self._call(fetch)

    def rows(self, sql: str, *parameters: object) -> list[tuple[Any, ...]]:
        return self.result(sql, *parameters)[1]

    @cached_property
    def _worker(self) -> ThreadPoolExecutor:
        worker = ThreadPoolExecutor(1)
        worker.submit(bool).result()  # Ctrl-C in the middle of its start would leave two threads
        return worker

    def _call(self, work: Callable[[], T]) -> T:
        """On Ctrl-C, sqlite3 and duckdb would finish the statement, and PyMySQL would drop the
        connection and leave it running. So the driver runs in a thread, and this one cancels it.
        """
        try:
            if not self.cancel:
                return work()
            running = self._worker.submit(work)
            while not running.done():  # an endless wait can miss a signal
                wait([running], timeout=0.2)
            return running.result()
        except KeyboardInterrupt:
            if self.cancel:
                idle = self._worker.submit(bool)
                while not idle.done():  # to close a connection that is in use can crash Python
                    with suppress(KeyboardInterrupt):
                        if wait([idle], timeout=0.1).not_done:
                            self.cancel()
            raise
        except self.errors as error:
            if self.is_outage(error):
                raise Outage(*error.args) from error
            raise

    def named_rows(self, columns: Sequence[str], sql: str, *parameters: object) -> Rows:
        rows = Rows(dict(zip(columns, row, strict=True)) for row in self.rows(sql, *parameters))
        rows.columns = list(columns)
        return rows


def driver(module: str, extra: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError:
        raise Error(
            f"This needs the package {module.partition('.')[0]}, which is not installed.",
            f'In a clone of wilsonsql, run: pip install ".[{extra}]"',
        ) from None


def database_file(url: str) -> Path:
    """The file that a URL names, as SQLAlchemy reads it. It must exist, so a typo makes none."""
    scheme, _, rest = url.partition("://")
    advice = f"Write {scheme}:///relative/path.db or {scheme}:////absolute/path.db."
    if not rest.startswith("/") or rest in ("/", "/:memory:"):
        raise UsageError("The URL does not name a database file.", advice)
    paths = [Path(rest[1:]), Path(unquote(rest[1:].partition("?")[0]))]
    for path in paths:
        if os.path.isfile(path):
            return path.resolve()
    shown = re.sub(r":.*@", ":***@", str(paths[1].absolute()))  # meant as a password
    raise DatabaseError(f"There is no database file at {shown}.", advice)
