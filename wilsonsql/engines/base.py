"""An engine that is given scripts, and is never connected to. `wilsonsql.api` has the commands."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar, NoReturn, Protocol

from wilsonsql.declaration.ranking import Ranking
from wilsonsql.engines import marks, reading
from wilsonsql.engines.features import Feature
from wilsonsql.engines.layout import Layout
from wilsonsql.errors import UsageError
from wilsonsql.lifecycle import refusals
from wilsonsql.lifecycle.results import Change, Report, Rows, Status, Verification
from wilsonsql.lifecycle.steps import Locks, Migration, Step
from wilsonsql.syntax import dialects
from wilsonsql.syntax.dialects import Dialect
from wilsonsql.syntax.names import Name

#: A URL, an open connection of the engine's driver, or None.
Database = Any


class Commands(Protocol):
    """What `wilsonsql.api` calls, on an `Engine` or on PostgreSQL's module."""

    def install(self, db: Database, *, dry_run: bool, locks: Locks, report: Report) -> Change: ...

    def uninstall(self, db: Database, *, dry_run: bool, locks: Locks, report: Report) -> Change: ...

    def create(
        self,
        db: Database,
        ranking: Ranking,
        *,
        replace: bool,
        dry_run: bool,
        locks: Locks,
        report: Report,
    ) -> Change: ...

    def drop(
        self,
        db: Database,
        view: Name,
        *,
        if_exists: bool,
        dry_run: bool,
        locks: Locks,
        report: Report,
    ) -> Change: ...

    def top(
        self, db: Database, view: Name, limit: int, *, within: Sequence[object], report: Report
    ) -> Rows: ...

    def status(self, db: Database) -> Status: ...

    def verify(
        self, db: Database, view: Name | None, *, repair: bool, locks: Locks, report: Report
    ) -> list[Verification]: ...

    def resolved(self, db: Database, ranking: Ranking) -> Ranking: ...

    def migration(
        self, db: Database, ranking: Ranking, *, replace: bool, previous: Ranking | None = None
    ) -> Migration: ...

    def script(self, steps: Sequence[Step]) -> str: ...


class Engine:
    #: What the engine can do, and how. `docs/engines.md` shows the same table.
    can: ClassVar[Mapping[Feature, str]] = {}
    #: How to run a script.
    client = ""
    #: How a query's parameter with the number {} is written.
    parameter = ":p{}"

    def __init__(self, dialect: str) -> None:
        self.dialect: Dialect = dialects.find(dialect)

    def create_blind(self, layout: Layout, *, replace: bool) -> list[Step]:
        """Steps that need no knowledge of the database, and check for themselves what they can."""
        self.refuse(Feature.SCRIPT)

    def drop_blind(self, view: Name) -> list[Step]:
        self.refuse(Feature.SCRIPT)

    def script(self, steps: Iterable[Step]) -> str:
        """The steps as a script for the engine's own client."""
        if not (steps := list(steps)):
            return "-- Nothing to do.\n"
        parts = [
            "\n".join(
                [f"-- {' '.join(step.title.split())}", *map(self.terminated, step.statements)]
            )
            for step in self.enclosed(steps)
        ]
        header = f"-- Run this so that it stops at the first error:\n--   {self.client}"
        return "\n\n".join([header, *parts]) + "\n"

    def terminated(self, statement: str) -> str:
        return f"{statement};"

    def enclosed(self, steps: list[Step]) -> list[Step]:
        """The steps in a transaction, where DDL can be in one."""
        return steps

    def refuse(self, feature: Feature, what: str | None = None) -> NoReturn:
        raise UsageError(
            f"wilsonsql does not support {what or feature.title} on {self.dialect.title}.",
            feature.nearest.format(dialect=self.dialect.name),
        )

    def require(self, ranking: Ranking) -> None:
        """Refuse the options that the engine does not have."""
        wanted = {
            Feature.SCRIPT: ranking.name,
            Feature.VOTES: ranking.votes,
            Feature.DECAY: ranking.half_life,
            Feature.PRIOR_TABLE: ranking.prior_table,
            Feature.COLUMN: ranking.column,
        }
        for feature, value in wanted.items():
            if value and feature not in self.can:
                self.refuse(feature)
        if ranking.column and ranking.tallied:
            raise UsageError(
                f"On {self.dialect.title}, --column cannot hold a score from another table.",
                Feature.COLUMN.nearest,
            )

    def blind_layout(self, ranking: Ranking) -> Layout:
        self.require(ranking)
        refusals.require_keys(ranking, can_connect=Feature.CONNECT in self.can)
        return Layout(ranking, self.dialect, tag=self.tag(ranking))

    def tag(self, ranking: Ranking, generation: int = 0) -> str:
        return marks.checksum(ranking.options(), generation)

    def raw_query(self, layout: Layout) -> str | None:
        """A query on the table itself that reads the ranking's index."""
        return None

    def described(self, steps: Sequence[Step], layout: Layout | None = None) -> Change:
        """With a layout, it says how to read the ranking too."""
        if layout is None:
            return Change(steps, self.script(steps))
        queries = reading.queries(layout, self.parameter, self.raw_query(layout))
        return Change(steps, self.script(steps), queries)

    def _require_script(self, what: str, dry_run: bool) -> None:
        if Feature.SCRIPT not in self.can:
            self.refuse(Feature.SCRIPT, what)
        if not dry_run:
            self.refuse(Feature.CONNECT, f"{what} without --sql")

    def _unconnected(self, what: str) -> NoReturn:
        self.refuse(Feature.CONNECT if Feature.SCRIPT in self.can else Feature.SCRIPT, what)

    def create(
        self,
        db: Database,
        ranking: Ranking,
        *,
        replace: bool,
        dry_run: bool,
        locks: Locks,
        report: Report,
    ) -> Change:
        self._require_script("create", dry_run)
        return self.described(self.create_blind(self.blind_layout(ranking), replace=replace))

    def drop(
        self,
        db: Database,
        view: Name,
        *,
        if_exists: bool,
        dry_run: bool,
        locks: Locks,
        report: Report,
    ) -> Change:
        self._require_script("drop", dry_run)
        return self.described(self.drop_blind(view))

    def install(self, db: Database, *, dry_run: bool, locks: Locks, report: Report) -> Change:
        self.refuse(Feature.INSTALL)

    def uninstall(self, db: Database, *, dry_run: bool, locks: Locks, report: Report) -> Change:
        self.refuse(Feature.INSTALL, "uninstall")

    def resolved(self, db: Database, ranking: Ranking) -> Ranking:
        """The ranking with the keys that the database knows."""
        self.refuse(Feature.MIGRATION)

    def migration(
        self, db: Database, ranking: Ranking, *, replace: bool, previous: Ranking | None = None
    ) -> Migration:
        """The steps up, and the steps back down: to the `previous` ranking, if there is one."""
        self.refuse(Feature.MIGRATION)

    def top(
        self, db: Database, view: Name, limit: int, *, within: Sequence[object], report: Report
    ) -> Rows:
        self._unconnected("top")

    def status(self, db: Database) -> Status:
        self._unconnected("status")

    def verify(
        self, db: Database, view: Name | None, *, repair: bool, locks: Locks, report: Report
    ) -> list[Verification]:
        self._unconnected("verify")


def needs_database(what: str) -> UsageError:
    return UsageError(
        f"Without a database, {what} not known.", "Give --db. With --sql it is only read."
    )


def name_taken(view: Name, *, replace: bool) -> str:
    """What a script's check says. It has no comma, at which MySQL would cut it short."""
    other = "that wilsonsql did not make" if replace else "other than this ranking (see --replace)"
    return f"The name {view} is taken by something {other}."
