"""An engine that wilsonsql connects to: each command, written once."""

import dataclasses
import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext

from wilsonsql.declaration.ranking import Ranking
from wilsonsql.engines import health, lookup, preflight, reading, verify
from wilsonsql.engines.base import Database, Engine
from wilsonsql.engines.catalog import Found, Part
from wilsonsql.engines.features import Feature
from wilsonsql.engines.layout import Layout
from wilsonsql.engines.session import Session
from wilsonsql.errors import DatabaseError, UsageError
from wilsonsql.lifecycle import refusals
from wilsonsql.lifecycle.results import (
    Change,
    Problem,
    RankingStatus,
    Report,
    Rows,
    Status,
    Verification,
    silent,
)
from wilsonsql.lifecycle.steps import Locks, Migration, Step
from wilsonsql.syntax.names import Name


class LiveEngine(Engine, ABC):
    #: Whether a ranking can have an index.
    indexes = True

    @abstractmethod
    def connect(self, db: Database, *, writing: bool) -> AbstractContextManager[Session]:
        """A session that raises our errors. A caller's connection is left open."""

    @abstractmethod
    def parts(self, layout: Layout) -> list[Part]:
        """The ranking's objects, in the order in which they are made."""

    @abstractmethod
    def change(self, old: Sequence[Part], new: Layout | None) -> list[Step]:
        """The steps that remove the old objects, and make the ranking."""

    def check(self, session: Session, layout: Layout) -> None:
        """Refuse a schema on which the ranking could go wrong."""

    def outgrown(self, session: Session, layout: Layout) -> list[str]:
        """The user's columns that have become too wide for the ranking's copies of them."""
        return []

    def repair(self, layout: Layout) -> list[Step]:
        """The steps that make a tally exact."""
        return []

    def finish(self, layout: Layout, found: Found, problems: Sequence[Problem]) -> list[Step]:
        """The last steps of a change that was cut short, if they mend all the problems."""
        return []

    def library(self, session: Session) -> tuple[int | None, list[Problem]]:
        """The version of the function library, if the engine has one, and what is wrong with it."""
        return None, []

    def is_indexed(self, layout: Layout) -> bool:
        return self.indexes and not layout.is_plain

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
        if db is None:
            return self.described(self.create_blind(self.blind_layout(ranking), replace=replace))
        self.require(ranking)
        layouts = []

        def plan(session: Session) -> list[Step]:
            layout, found = self._prepare(session, ranking)
            layouts.append(layout)
            if found.view and found.ranking:
                current = health.layout_if_same(session, found, layout)
                problems = health.problems(self, session, found) if current else []
                rest = self.finish(current, found, problems) if current and problems else []
                if current and (rest or not problems):
                    layouts.append(current)
                    return rest
                if not replace and (not current or any(p.state == "edited" for p in problems)):
                    raise refusals.needs_replace(found.name, found.ranking, edited=bool(current))
            self._check(session, layout, found, report)
            if not self.is_indexed(layout) and self.indexes:
                report("Note: no index can hold this score, so each read scores every row.")
            return self.change(found.parts, layout)

        steps = self.apply(db, plan, dry_run, locks, report)
        return self.described(steps, None if dry_run else layouts[-1])

    def resolved(self, db: Database, ranking: Ranking) -> Ranking:
        with self.connect(db, writing=False) as session:
            return preflight.resolve(session, ranking)[0]

    def migration(
        self, db: Database, ranking: Ranking, *, replace: bool, previous: Ranking | None = None
    ) -> Migration:
        if Feature.MIGRATION not in self.can:
            self.refuse(Feature.MIGRATION)
        if db is None:
            new, old = self.blind_layout(ranking), previous and self.blind_layout(previous)
        else:
            self.require(ranking)
            with self.connect(db, writing=False) as session:
                new, found = self._prepare(session, ranking)
                self._check(session, new, found, silent)
                # It is for other databases too, so it rests on nothing that this one has of ours.
                new = dataclasses.replace(new, tag=self.tag(new.ranking))
                if replace and not previous and found.ranking != new.ranking:
                    previous = found.ranking
                old = previous and health.layout(
                    session, Found("", [], previous, self.tag(previous)), self.dialect
                )
        if old and old.ranking == new.ranking:
            raise UsageError(
                f"{ranking.view_name} has these options already, so there is nothing to replace.",
                "To mend it, run `wilsonsql create` with them.",
            )
        if replace and old:
            up, down = self.change(self.parts(old), new), self.change(self.parts(new), old)
        else:
            up, down = self.create_blind(new, replace=False), self.change(self.parts(new), None)
        return Migration(up, down, new.ranking)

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
        if db is None:
            return self.described(self.drop_blind(view))

        def plan(session: Session) -> list[Step]:
            found = (lookup.find if if_exists else lookup.require)(session, view)
            if found.candidates:
                raise DatabaseError(
                    f"The table of {view} is gone, and each of {', '.join(found.candidates)} may "
                    "be that table renamed, or a copy of it.",
                    "Say which, with `create --replace --table NAME`, and then drop the ranking.",
                )
            lookup.require_unused(session, view, found, found.parts)
            return self.change(found.parts, None) if found.parts else []

        return self.described(self.apply(db, plan, dry_run, locks, report))

    def top(
        self, db: Database, view: Name, limit: int, *, within: Sequence[object], report: Report
    ) -> Rows:
        with self.connect(db, writing=False) as session:
            # Only the view is read, so that it still serves after a table's column is renamed.
            layout = Layout(lookup.declaration(session, view), self.dialect)
            return reading.top(session, layout, limit, within, report)

    def status(self, db: Database) -> Status:
        with self.connect(db, writing=False) as session:
            rankings = [
                RankingStatus(found.name, found.ranking, health.problems(self, session, found))
                for found in lookup.everything(session)
            ]
            return Status(*self.library(session), rankings)

    def verify(
        self, db: Database, view: Name | None, *, repair: bool, locks: Locks, report: Report
    ) -> list[Verification]:
        with self.connect(db, writing=repair and self.indexes) as session:
            results = []
            for found in [lookup.require(session, view)] if view else lookup.everything(session):
                problems = health.problems(self, session, found)
                faults = [f"{problem}; to mend it: {problem.fix}" for problem in problems]
                if faults and not health.is_readable(session, found, self.dialect):
                    results.append(Verification(found.name, 0, 0.0, faults, []))
                    continue
                layout = health.layout(session, found, self.dialect)
                if repair and not faults and (steps := self.repair(layout)):
                    with session.turn(locks):
                        session.run(steps, locks, report)
                indexed = self.is_indexed(layout)
                results.append(verify.verify(session, layout, faults, report, indexed=indexed))
            return results

    def apply(
        self,
        db: Database,
        plan: Callable[[Session], list[Step]],
        dry_run: bool,
        locks: Locks,
        report: Report,
    ) -> list[Step]:
        with (
            self.connect(db, writing=not dry_run) as session,
            nullcontext() if dry_run else session.turn(locks),
        ):
            steps = plan(session)
            if not dry_run:
                session.run(steps, locks, report)
        return steps

    def _prepare(self, session: Session, ranking: Ranking) -> tuple[Layout, Found]:
        ranking, tables = preflight.resolve(session, ranking)
        found = lookup.find(session, ranking.view_name, tables["table"].name)
        tags = (self.tag(ranking, generation) for generation in itertools.count())
        tag = next(tag for tag in tags if not (tag and found.view) or tag != found.tag)
        return Layout(ranking, self.dialect, tables, tag), found

    def _check(self, session: Session, layout: Layout, found: Found, report: Report) -> None:
        indexed = self.is_indexed(layout)
        preflight.check_room(session, layout, found, indexed=indexed)
        preflight.check_types(session, layout, indexed=indexed)
        self.check(session, layout)
        preflight.check_key(session, layout, report)
        going = [part for part in found.parts if part.kind == "column"]
        if found.view and found.ranking:
            before = Layout(found.ranking, self.dialect).outputs
            going += [found.view] * (not before.keys() <= layout.outputs.keys())
        lookup.require_unused(session, layout.ranking.view_name, found, going)
