"""PostgreSQL's answers to what the commands ask of an engine."""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, ClassVar

from wilsonsql.declaration.ranking import Ranking
from wilsonsql.declaration.stamp import Stamp
from wilsonsql.declaration.tables import Table
from wilsonsql.engines.postgresql import (
    dependants,
    fitting,
    health,
    indexes,
    installer,
    objects,
    plan,
    preflight,
    privileges,
    removal,
    summary,
    text,
    trial_run,
    verify,
)
from wilsonsql.engines.postgresql.layout import PostgresLayout
from wilsonsql.engines.postgresql.pages import PostgresPages
from wilsonsql.engines.postgresql.tables import PostgresTable
from wilsonsql.errors import DatabaseError
from wilsonsql.lifecycle import planning
from wilsonsql.lifecycle.diff import Diff
from wilsonsql.lifecycle.engine import Database, LiveEngine
from wilsonsql.lifecycle.features import Feature
from wilsonsql.lifecycle.objects import DbObject
from wilsonsql.lifecycle.results import Problem, RunOptions
from wilsonsql.lifecycle.steps import Locks, Step
from wilsonsql.options import Role
from wilsonsql.syntax.names import Name

if TYPE_CHECKING:
    from wilsonsql.engines.postgresql.session import PostgresSession

_SIZE = """
SELECT pg_size_pretty(coalesce((SELECT sum(pg_table_size(relid)) FROM pg_partition_tree($1::oid)),
                               pg_table_size($1::oid)))
"""


class PostgreSQL(LiveEngine[PostgresLayout, "PostgresSession"]):
    can: ClassVar[Mapping[Feature, str]] = {
        Feature.SCRIPT: "yes",
        Feature.CONNECT: "yes",
        Feature.INSTALL: "yes",
        Feature.MIGRATION: "yes",
        Feature.VOTES: "triggers",
        Feature.DECAY: "yes",
        Feature.PRIOR_TABLE: "yes",
        Feature.COLUMN: "yes",
    }
    client = "psql -v ON_ERROR_STOP=1 -f FILE    (each step by itself, outside a transaction)"
    drivers = ("psycopg",)
    layout_class = PostgresLayout
    follows_schema = True

    def connect(self, db: Database, *, writing: bool) -> AbstractContextManager["PostgresSession"]:
        from wilsonsql.engines.postgresql import session

        return session.connect(db)

    # Scripts

    def summary(self, layout: PostgresLayout) -> list[str]:
        return summary.of(layout)

    def heading(self, step: Step) -> str:
        return f"step: {step.title}"

    def standalone(self, steps: Sequence[Step], locks: Locks) -> list[Step]:
        """One statement to a step, as a migration tool may split a script at the headings."""
        return [
            Step(step.title, (text.with_locks(sql, locks),), transactional=False)
            for step in steps
            for sql in step.statements
        ]

    def create_offline(
        self, layout: PostgresLayout, *, replace: bool, previous: Stamp | None
    ) -> list[Step]:
        table = layout.sources.get("table")
        offline = layout.offline
        if table and table.kind == "p":  # its partitions are named with their schemas
            offline = dataclasses.replace(
                offline, tables={} if layout.ranking.tallied else layout.tables
            )
        if layout.ranking.tallied:
            offline.tally.require_free_names()
        renews = replace and layout.has_own_scorer and plan.is_of_format_1(previous)
        root = table.root if table and table.kind == "p" else None
        return plan.Plan(offline, root, replace, renews_function=renews).steps(
            [installer.carry(plan.functions(offline))]
        )

    def drop_offline(self, view: Name, previous: Stamp | None) -> list[Step]:
        layout = previous and previous.ranking and self.layout(previous.ranking, like=previous)
        label = previous.label if previous else str(view)
        if layout and list(layout.checksums) == ["index"]:
            return [
                removal.drop_view(view, label, None, plain=True),
                indexes.drop(layout.name("index"), layout.table_name()),
            ]
        steps = [removal.drop_view(view, label, None), removal.sweep(label)]
        return steps + [installer.release(whole=False)] * bool(layout and layout.ranking.tallied)

    def release_library(self) -> list[Step]:
        return [installer.release(whole=True)]

    def foresee(
        self, session: "PostgresSession", ranking: Ranking, model: Mapping[str, Any]
    ) -> dict[Role, Table]:
        if table := session.table(ranking.table_name):
            return {"table": table}
        is_partitioned = model.get("postgresql_partition_by")
        return {"table": PostgresTable(ranking.table_name, (), kind="p")} if is_partitioned else {}

    # The function library

    def install(self, session: "PostgresSession | None", options: RunOptions) -> list[Step]:
        return (
            installer.renew(session, options, whole=True)
            if session
            else installer.install_offline()
        )

    def uninstall(self, session: "PostgresSession | None") -> list[Step]:
        if session:
            installed = installer.inspect(session)
            if not installed.oids:
                return []
            if installed.as_extension:
                raise DatabaseError(
                    "The library is an extension here.", "Run: DROP EXTENSION wilsonsql;"
                )
            dependants.require_library_unused(session, installed.oids)
        return [installer.uninstall()]

    def library(self, session: "PostgresSession") -> tuple[int | None, list[Problem]]:
        installed = installer.inspect(session)
        return installed.version, installed.problems

    def upgrade_library(self, session: "PostgresSession", options: RunOptions) -> list[Step]:
        return installer.renew(session, options, whole=False)

    # Installed rankings

    def objects(self, layout: PostgresLayout) -> list[DbObject]:
        return list(plan.wanted(layout))

    def generated(self, layout: PostgresLayout) -> str:
        return plan.generated(layout)

    def declared(self, session: "PostgresSession", installed: Any) -> PostgresLayout:
        return self.layout(installed.stamp.ranking, like=installed.stamp)

    def check(
        self,
        session: "PostgresSession",
        layout: PostgresLayout,
        installed: Any,
        options: RunOptions,
    ) -> None:
        preflight.check(session, layout, installed, options)
        if layout.ranking.tallied and not options.dry_run:
            privileges.require_schema_creation(session)
        new, old = trial_run.columns(session, layout, options), installed.columns
        if new and old and not self._is_same(session, layout, installed) and old != new[: len(old)]:
            dependants.require_unused(
                session, [installed.view], installed, "The new options change the view's columns. "
            )

    def _is_same(self, session: "PostgresSession", layout: PostgresLayout, installed: Any) -> bool:
        return bool(
            installed.view
            and installed.ranking
            and planning.if_same(self, session, installed, layout)
        )

    def fit(
        self, session: "PostgresSession", layout: PostgresLayout, installed: Any, *, sound: bool
    ) -> PostgresLayout:
        return fitting.fit(
            session, layout, installed, is_same=self._is_same(session, layout, installed)
        )

    def steps(
        self, session: "PostgresSession", layout: PostgresLayout, diff: Diff, options: RunOptions
    ) -> list[Step]:
        installed: Any = diff.installed
        table = layout.sources["table"]
        rebuilt = tuple(layout.name(role).name for role in layout.index_roles)
        left_over = [
            part
            for part in installed.parts
            if part not in layout.kept.values()
            and not (part.checksum == objects.TOP and layout.ranking.half_life)
            and not (part.kind == "index" and part.name.name.startswith(rebuilt))
        ]
        dependants.require_unused(session, left_over, installed)
        if layout.ranking.tallied and "tally" not in layout.kept:
            options.report(summary.backup_note(layout))
        kept = layout.kept.get("function")
        steps = plan.Plan(
            layout,
            table.root,
            bool(installed.view),
            left_over,
            renews_function=bool(kept)
            and plan.is_of_format_1(installed.stamp if installed.view else kept and kept.stamp),
            adopts=bool(installed.view and not installed.stamp),
            table_size=session.value(_SIZE, table.oid) if "column" in layout.checksums else None,
        ).steps(installer.ensure(session, plan.functions(layout), options))
        return list(_under_settings(session, layout.settings, steps))

    def drop(self, session: "PostgresSession", installed: Any, options: RunOptions) -> list[Step]:
        view, parts = installed.view, installed.parts
        if not options.dry_run:
            for owned in filter(None, [view and view.name, *(part.table for part in parts)]):
                privileges.require_owner(session, owned)
        dependants.require_unused(session, installed.objects, installed)
        label = (
            installed.stamp.label
            if installed.stamp and installed.stamp.label
            else str(installed.name)
        )
        first = Step(
            "Mark what is to go",
            tuple(removal.retiring(parts, label)),
            commit_point=True,
            quiet=True,
        )
        return [
            removal.drop_view(view.name, label, parts) if view else first,
            *removal.drop_parts(parts, label),
        ]

    def problems(
        self, session: "PostgresSession", layout: PostgresLayout, installed: Any
    ) -> Iterable[Problem]:
        return health.problems(session, layout, installed)

    def repair(
        self,
        session: "PostgresSession",
        layout: PostgresLayout,
        installed: Any,
        options: RunOptions,
    ) -> list[Step]:
        for table in () if options.dry_run else layout.sources.values():
            privileges.require_owner(session, table.name)
            preflight.require_countable(session, table)
        layout = dataclasses.replace(
            layout, schema=installed.view.name.schema, kept={"tally": installed.tally}
        )
        return [plan.fill(layout, only_if_stale=False)]

    def pages(self, session: "PostgresSession", layout: PostgresLayout) -> PostgresPages:
        return PostgresPages.of(session, layout)

    def faults(
        self, session: "PostgresSession", layout: PostgresLayout, installed: Any
    ) -> Iterable[str]:
        pages, tally = self.pages(session, layout), installed.tally
        if layout.ranking.half_life:
            return verify.top_faults(session, pages)
        if not tally:
            return verify.index_faults(session, pages, str(layout.ranking.table_name))
        return verify.index_faults(
            session, pages, str(tally.name) + ".tally" * (tally.kind == "schema")
        )


def _under_settings(
    session: "PostgresSession", settings: Mapping[str, str], steps: list[Step]
) -> Iterator[Step]:
    """The steps, under the time zone and date style that gave the ranking's literals their meaning."""
    now = {
        name: session.value(f"SHOW {name}")
        for name in ("TimeZone", "DateStyle")
        if name in settings
    }
    if now == settings:
        yield from steps
        return
    change, restore = (
        tuple(f"SET {name} = {text.literal(values[name])}" for name in now)
        for values in (settings, now)
    )
    undo = Step("Restore the session's settings", restore, transactional=False, quiet=True)
    yield Step("Read dates as the ranking did", change, transactional=False, undo=undo, quiet=True)
    yield from steps
    yield undo
