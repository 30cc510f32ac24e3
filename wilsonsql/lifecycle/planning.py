"""What `create`, `upgrade`, a repair and a migration decide to do."""

import dataclasses
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from wilsonsql.declaration.layout import Layout
from wilsonsql.declaration.ranking import Ranking
from wilsonsql.declaration.stamp import FORMAT, Stamp
from wilsonsql.declaration.tables import Table
from wilsonsql.errors import DatabaseError, UsageError
from wilsonsql.lifecycle import checks, refusals, status
from wilsonsql.lifecycle.diff import Diff
from wilsonsql.lifecycle.engine import Engine, LiveEngine
from wilsonsql.lifecycle.features import Feature
from wilsonsql.lifecycle.objects import InstalledRanking
from wilsonsql.lifecycle.results import RunOptions
from wilsonsql.lifecycle.session import Session
from wilsonsql.lifecycle.steps import Locks, Migration, Script, Sending, Step
from wilsonsql.options import Role
from wilsonsql.syntax import shell
from wilsonsql.syntax.names import Name

Live = LiveEngine[Any, Any]
#: How a migration waits for locks.
LOCKS = Locks()


def offline_layout(engine: Engine[Any], ranking: Ranking, like: Stamp | None = None) -> Any:
    engine.require(ranking)
    refusals.require_keys(ranking, can_connect=Feature.CONNECT in engine.can)
    return engine.layout(ranking, like=like)


def require_readable(installed: InstalledRanking) -> None:
    if installed.stamp and installed.stamp.fault == "newer":
        raise refusals.newer(installed.name)


def create(
    engine: Live, session: Session, ranking: Ranking, replace: bool, options: RunOptions
) -> tuple[Layout, list[Step]]:
    ranking, tables = checks.resolve(session, ranking)
    installed = session.find(ranking.view_name, tables["table"].name)
    require_readable(installed)
    layout = engine.layout(ranking, tables, installed.stamp)
    states = {problem.state for problem in status.of(engine, session, installed).problems}
    if installed.view and installed.ranking and not installed.detached:
        current = if_same(engine, session, installed, layout)
        if current and not states:
            return current, []
        if current and states == {"out of date"} and not replace:
            upgrade = shell.join("wilsonsql", "upgrade", installed.name)
            options.report(f"Note: an earlier release made this ranking. To renew it: {upgrade}")
            return current, []
        if not replace and (not current or "edited" in states):
            raise refusals.needs_replace(installed.name, installed.ranking, edited=bool(current))
        layout = current or layout  # which keeps the spelling that its objects were made from
    sound = not states & {"edited", "invalid"}
    return _change(engine, session, layout, installed, options, sound=sound)


def upgrade(
    engine: Live, session: Session, installed: InstalledRanking, options: RunOptions
) -> tuple[Layout | None, list[Step]]:
    require_readable(installed)
    problems = status.of(engine, session, installed).problems
    states = {problem.state for problem in problems}
    if states <= {"left over", "missing"} and installed.view and installed.ranking and states:
        states.add("out of date")  # an upgrade was interrupted after the view was replaced
    stamp = installed.stamp
    is_older = installed.view and not (stamp and stamp.format >= FORMAT)  # or it lost its stamp
    if "out of date" not in states and not is_older:
        return None, []
    if "out of date" not in states or "edited" in states:
        problem = next(p for p in problems if p.state != "out of date")
        raise DatabaseError(
            f"{installed.name} was not upgraded, because {problem}.", f"To mend it: {problem.fix}"
        )
    assert installed.ranking
    layout = engine.layout(*checks.resolve(session, installed.ranking), stamp)
    return _change(engine, session, layout, installed, options, sound="invalid" not in states)


def repair(
    engine: Live, session: Session, installed: InstalledRanking, options: RunOptions
) -> list[Step]:
    """This release cannot recount a tally of an earlier format, but an upgrade does."""
    ranking, stamp = installed.ranking, installed.stamp
    if not (installed.view and stamp and ranking and ranking.tallied):
        return []
    if stamp.format < FORMAT:
        return upgrade(engine, session, installed, options)[1]
    states = {problem.state for problem in status.of(engine, session, installed).problems}
    if states & {"missing", "invalid", "edited"}:
        return []  # `verify` goes on to say what mends those
    layout = engine.layout(*checks.resolve(session, ranking), stamp)
    return engine.repair(session, layout, installed, options)


def if_same(engine: Live, session: Session, installed: InstalledRanking, wanted: Layout) -> Any:
    """The installed ranking's layout, if the wanted one is at most another spelling of it."""
    assert installed.ranking
    try:
        current = engine.layout(*checks.resolve(session, installed.ranking), installed.stamp)
    except DatabaseError:  # it names a table or a column that is gone
        return None
    return current if engine.meaning(current) == engine.meaning(wanted) else None


def _change(
    engine: Live,
    session: Session,
    layout: Layout,
    installed: InstalledRanking,
    options: RunOptions,
    *,
    sound: bool,
) -> tuple[Layout, list[Step]]:
    _check(engine, session, layout, installed, options)
    layout = engine.fit(session, layout, installed, sound=sound)
    diff = Diff(session, installed, engine.objects(layout))
    return layout, engine.steps(session, layout, diff, options)


def _check(
    engine: Live, session: Session, layout: Layout, installed: InstalledRanking, options: RunOptions
) -> None:
    checks.check_types(session, layout, indexed=engine.is_indexed(layout))
    engine.check(session, layout, installed, options)
    checks.check_keys(session, layout, options.report)


def migration(
    engine: Engine[Any],
    session: Session | None,
    ranking: Ranking,
    replace: bool,
    previous: Stamp | None,
    original: Sequence[Step] = (),
    known: Mapping[Role, Table] = {},
    sending: Sending = Sending.ONLINE,
) -> Migration:
    """The steps up and back down, for any database that has the tables.

    `session` supplies what the engine must know of the tables, and checks the options; without
    one, `known` does. With `replace`, the way down leads to `previous`, or else to the ranking that
    the database has: by its `original` steps, if there are any.
    """
    if Feature.MIGRATION not in engine.can:
        engine.refuse(Feature.MIGRATION)
    if session and isinstance(engine, LiveEngine):
        engine.require(ranking)
        options = RunOptions(dry_run=True)
        consult = partial(_consult, engine, session, ranking, replace, previous, options)
        new, old, previous = session.planning(consult, options)
    else:
        new = dataclasses.replace(offline_layout(engine, ranking), tables=known)
        earlier = previous.ranking if previous else None
        old = offline_layout(engine, earlier, previous) if earlier else None
    if replace and not old:
        raise _unknown("--replace", ranking.view_name)
    new = engine.successor(new, previous) if previous else new
    made, view = engine.record(new), ranking.view_name
    up = _sent(engine, _making(engine, new, previous), previous, sending)
    if not (original and old):
        down = _making(engine, old, made) if old else _removing(engine, view, made)
        return Migration(up, _sent(engine, down, made, sending), made)
    if sending is not Sending.ONLINE:
        raise UsageError(
            f"An earlier release wrote the last migration of {view}, and the way back to it cannot "
            "run inside a transaction.",
            "Leave out --transaction, or give --db and another --out.",
        )
    return Migration(up, _back(engine, new, old, original), made)


def _back(engine: Engine[Any], new: Layout, old: Layout, original: Sequence[Step]) -> Script:
    """The way down to what an earlier release's `original` steps made."""
    view = new.ranking.view_name
    if steps := engine.downgrade(new, old, original):
        summary = f"Puts the ranking {view} back as the earlier release made it."
        return Script(engine.standalone(steps, LOCKS), [summary])
    dropping = engine.standalone(engine.drop_offline(view, engine.record(new)), LOCKS)
    summary = (
        f"Removes the ranking {view} with its grants, and makes the earlier one again, under the "
        "locks of that migration. Reads fail meanwhile."
    )
    return Script([*dropping, *original], [summary])


def removal(
    engine: Engine[Any],
    session: Session | None,
    view: Name,
    previous: Stamp | None,
    sending: Sending = Sending.ONLINE,
) -> Migration:
    """A migration that drops `previous`, or else the database's ranking. Going down makes it."""
    if Feature.MIGRATION not in engine.can:
        engine.refuse(Feature.MIGRATION)
    old = None
    if session and isinstance(engine, LiveEngine):
        old, previous = session.planning(
            lambda: _earlier(engine, session, session.find(view), previous),
            RunOptions(dry_run=True),
        )
    elif previous and previous.ranking:
        old = offline_layout(engine, previous.ranking, previous)
    if not (old and previous):
        raise _unknown("--drop", view)
    # If it is not as this release would make it, a script that can must find its objects itself.
    is_as_made = engine.record(old).generated in ("", previous.generated)
    removing = _removing(engine, view, previous if is_as_made else None)
    up = _sent(engine, removing, previous, sending)
    return Migration(
        up, _sent(engine, _making(engine, old, None), None, sending), Stamp(label=previous.label)
    )


def _making(engine: Engine[Any], layout: Layout, previous: Stamp | None) -> Script:
    steps = engine.create_offline(layout, replace=bool(previous), previous=previous)
    return Script(steps, engine.summary(layout), layout)


def _removing(engine: Engine[Any], view: Name, stamp: Stamp | None) -> Script:
    steps = engine.drop_offline(view, stamp) + engine.release_library()
    return Script(steps, [f"Removes the ranking {view}."])


def _sent(engine: Engine[Any], script: Script, previous: Stamp | None, sending: Sending) -> Script:
    if sending is Sending.ONLINE:
        return script._replace(steps=engine.standalone(script.steps, LOCKS))
    return engine.in_transaction(script, previous, may_block=sending is Sending.BLOCKING)


def _unknown(option: str, view: Name) -> UsageError:
    return UsageError(
        f"{option} must know the ranking {view} as it is now, to be reversible.",
        "Give --db of a database that has it, or an --out that holds its earlier migration.",
    )


def _consult(
    engine: Live,
    session: Session,
    ranking: Ranking,
    replace: bool,
    previous: Stamp | None,
    options: RunOptions,
) -> tuple[Layout, Layout | None, Stamp | None]:
    """The new layout, and the one that it replaces with its stamp."""
    ranking, tables = checks.resolve(session, ranking)
    installed = session.find(ranking.view_name, tables["table"].name)
    new = engine.layout(ranking, tables)
    _check(engine, session, new, installed, options)
    return new, *(_earlier(engine, session, installed, previous) if replace else (None, previous))


def _earlier(
    engine: Live, session: Session, installed: InstalledRanking, previous: Stamp | None
) -> tuple[Layout | None, Stamp | None]:
    # A later migration may have renamed what the record names. The live ranking has followed.
    live = installed.stamp and dataclasses.replace(installed.stamp, ranking=installed.ranking)
    for stamp in (previous, live):
        with suppress(DatabaseError):
            if stamp and stamp.ranking:
                layout = engine.layout(*checks.resolve(session, stamp.ranking), stamp)
                stamp = previous or stamp
                names = {each.name.name for each in installed.objects}
                is_live = installed.stamp and installed.stamp.generated == stamp.generated
                if is_live and any(o.name.name not in names for o in engine.footprint(layout)):
                    stamp = dataclasses.replace(stamp, generated="")  # it kept older objects
                return layout, stamp
    return None, previous
