"""Each command, on PostgreSQL. `wilsonsql.api` says what they do."""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from wilsonsql.declaration.ranking import Ranking
from wilsonsql.engines.postgresql import (
    catalog,
    installer,
    plan,
    preflight,
    reading,
    removal,
    survey,
    tables,
    text,
)
from wilsonsql.engines.postgresql import status as _status
from wilsonsql.engines.postgresql import verify as _verify
from wilsonsql.engines.postgresql.reading import Reader
from wilsonsql.engines.postgresql.runner import Runner
from wilsonsql.engines.postgresql.session import Database, Session, connect
from wilsonsql.errors import UsageError
from wilsonsql.lifecycle import refusals
from wilsonsql.lifecycle.results import Change, Report, Rows, Status, Verification
from wilsonsql.lifecycle.steps import Locks, Migration, Step
from wilsonsql.syntax.names import Name


def install(db: Database | None, *, dry_run: bool, locks: Locks, report: Report) -> Change:
    return _change(
        db,
        lambda session: preflight.install(session, acting=not dry_run),
        lambda: installer.install(to_keep=True),
        _Manner(dry_run, locks, report),
    )


def uninstall(db: Database | None, *, dry_run: bool, locks: Locks, report: Report) -> Change:
    manner = _Manner(dry_run, locks, report)
    return _change(db, preflight.uninstall, lambda: [installer.uninstall()], manner)


def create(
    db: Database | None,
    ranking: Ranking,
    *,
    replace: bool,
    dry_run: bool,
    locks: Locks,
    report: Report,
) -> Change:
    def live(session: Session) -> list[Step]:
        return preflight.create(
            session, ranking, replace=replace, acting=not dry_run, report=report
        )

    def blind() -> list[Step]:
        return _blind_plan(ranking, replace).steps(installer.install())

    manner = _Manner(dry_run, locks, report, ranking.table_name.sql)
    if db is None or dry_run:
        return _change(db, live, blind, manner)
    with connect(db) as session:
        change = _change(session.connection, live, blind, manner)
        reader = Reader.of(session, catalog.require(session, ranking.view_name))
        return dataclasses.replace(change, queries=reader.queries())


def migration(
    db: Database | None, ranking: Ranking, *, replace: bool, previous: Ranking | None = None
) -> Migration:
    """The steps up and back down, for any database that has the tables.

    `db` supplies keys and partitions and checks the options. With `replace`, the way down leads to
    `previous`, or else to the ranking that `db` has.
    """
    partitions: dict[Name, tables.Tree] = {}
    if db is not None:
        with connect(db) as session, session.trial():
            ranking, sources = preflight.resolve(session, ranking)
            library = installer.install(installer.inspect(session))
            preflight.rehearse(session, ranking, sources, library, acting=False)
            partitions[ranking.table_name] = tables.tree(session, sources["table"])
            if replace and not previous and (found := catalog.find(session, ranking.view_name)):
                previous = found.ranking
    if replace and not previous:
        raise UsageError(
            f"--replace must know the ranking {ranking.view_name} as it is now, to be reversible.",
            "Give --db of a database that has it, or an --out that holds its earlier migration.",
        )
    up = making(ranking, replace=replace, tree=partitions.get(ranking.table_name))
    if replace and previous:
        down = making(previous, replace=True, tree=partitions.get(previous.table_name))
    else:
        down = unmaking(ranking.view_name)
    return Migration(up, down, ranking)


def resolved(db: Database, ranking: Ranking) -> Ranking:
    """The ranking with the keys that it leaves to the database."""
    with connect(db) as session, session.reading():
        return preflight.resolve(session, ranking)[0]


def making(ranking: Ranking, *, replace: bool, tree: tables.Tree | None = None) -> list[Step]:
    """A migration's statements that make a ranking. `tree` has its table's partitions."""
    planned = _blind_plan(ranking, replace)
    if tree and tree.partitions is not None:
        planned = dataclasses.replace(planned, table=tree)
    return [text.self_contained(step, Locks()) for step in planned.steps(installer.install())]


def unmaking(view: Name) -> list[Step]:
    steps = [*removal.drop_without_database(view), installer.release()]
    return [text.self_contained(step, Locks()) for step in steps]


def script(steps: Sequence[Step]) -> str:
    return text.script(steps, Locks())


def _blind_plan(ranking: Ranking, replace: bool) -> plan.Plan:
    refusals.require_keys(ranking)
    return plan.Plan.without_database(ranking, replace=replace)


def drop(
    db: Database | None,
    view: Name,
    *,
    if_exists: bool,
    dry_run: bool,
    locks: Locks,
    report: Report,
) -> Change:

    def live(session: Session) -> list[Step]:
        found = (catalog.find if if_exists else catalog.require)(session, view)
        return preflight.drop(session, found, acting=not dry_run) if found else []

    manner = _Manner(dry_run, locks, report)
    return _change(db, live, lambda: removal.drop_without_database(view), manner)


def directions(db: Database, votes: Name, item: Sequence[str]) -> str:
    with connect(db) as session, session.reading():
        return survey.directions(session, tables.require(session, votes), item)


def top(
    db: Database,
    view: Name,
    limit: int,
    *,
    within: Sequence[object],
    report: Report,
) -> Rows:
    with connect(db) as session, session.reading():
        return reading.top(session, view, limit, within, report)


def status(db: Database) -> Status:
    with connect(db) as session, session.reading():
        return _status.status(session)


def verify(
    db: Database, view: Name | None, *, repair: bool, locks: Locks, report: Report
) -> list[Verification]:
    results = []
    with connect(db) as session:
        with session.reading():
            wanted = [catalog.require(session, view)] if view else catalog.rankings(session)
        for found in wanted:
            if repair:
                runner = Runner(session, locks, report)
                with runner.turn():
                    runner.run(_verify.repair(session, found))
            with session.reading():
                results.append(_verify.verify(session, found, report))
    return results


@dataclass(frozen=True)
class _Manner:
    dry_run: bool
    locks: Locks
    report: Report
    relation: str | None = None


def _change(
    db: Database | None,
    live: Callable[[Session], list[Step]],
    blind: Callable[[], list[Step]],
    manner: _Manner,
) -> Change:
    if db is None:
        steps = blind()
    else:
        with connect(db) as session:
            runner = Runner(session, manner.locks, manner.report)
            if manner.dry_run:
                steps = runner.attempt(lambda: live(session), manner.relation, keep=False)
            else:
                with runner.turn():
                    steps = runner.attempt(lambda: live(session), manner.relation, keep=False)
                    runner.run(steps)
    return Change(steps, text.script(steps, manner.locks))
