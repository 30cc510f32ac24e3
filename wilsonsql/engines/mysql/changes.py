"""The order of the steps that change a ranking on MySQL and MariaDB.

DDL is not transactional here. New objects are built beside the old ones, and replacing the view is
what makes them the ranking. Only then do the old ones go.
"""

from collections.abc import Sequence
from typing import cast

from wilsonsql.declaration.stamp import Stamp
from wilsonsql.engines.common.catalog import SchemaObject, dependants, objects_of
from wilsonsql.engines.common.engine import refuse_for, require_unused
from wilsonsql.engines.mysql import removal, schema, steps
from wilsonsql.engines.mysql.layout import MySQLLayout
from wilsonsql.engines.mysql.objects import MySQLObject, slot
from wilsonsql.engines.mysql.session import MySQLSession
from wilsonsql.errors import DatabaseError
from wilsonsql.lifecycle.objects import InstalledRanking
from wilsonsql.lifecycle.results import RunOptions
from wilsonsql.lifecycle.steps import Step
from wilsonsql.syntax.names import Name


def serves(installed: InstalledRanking) -> bool:
    """Whether there is a ranking that must go on working while another is built."""
    return bool(installed.view and installed.ranking and not installed.detached)


def live(
    session: MySQLSession,
    layout: MySQLLayout,
    installed: InstalledRanking,
    options: RunOptions,
    *,
    in_place: bool,
) -> list[Step]:
    """With `in_place`, the tally or the columns stay, and only what differs is replaced."""
    actual, wanted = _beside_view(installed), {o.identity: o for o in layout.objects[:-1]}
    kept = {o.identity: o for o in actual if in_place and layout.owns(o) and o.identity in wanted}
    old = [each for each in actual if each not in kept.values()]
    _require_unused(session, layout, old)
    # What an earlier try left under the new names may lack votes, so it is made anew.
    first = [o for o in old if not serves(installed) or (layout.owns(o) and not in_place)]
    old = [each for each in old if each not in first]
    old_jobs = {each.job for each in old}
    missing = [each for identity, each in wanted.items() if identity not in kept]
    early, late = _early_and_late(missing, had_column="score_column" in old_jobs)
    made = [*removal.by_name(first), *steps.create(layout, early)]
    for identity, each in kept.items():
        if each.fingerprint != wanted[identity].fingerprint:
            made.append(steps.replace_trigger(layout, wanted[identity]))
    if layout.has_tally and not in_place:
        made += steps.recount(layout, printed=options.dry_run)
        made += [steps.copy_grants(layout)] if "tally" in old_jobs else []
    made.append(steps.create_view(layout))
    return steps.in_session([*made, *removal.by_name(old), *steps.create(layout, late)])


def offline(layout: MySQLLayout, previous: Stamp | None) -> list[Step]:
    view, before = layout.ranking.view_name, previous.ranking if previous else None
    check = schema.check_in_script(layout, replace=bool(previous))
    early, late = _early_and_late(layout.objects[:-1], had_column=bool(before and before.column))
    made = steps.create(layout, early)
    if layout.has_tally:
        if not layout.has_conditional_ddl:
            made.insert(0, removal.triggers(view, [slot(layout.generation)]))
        made += steps.recount(layout, printed=True)
        made += [steps.copy_grants(layout)] if before and before.votes else []
    made.append(steps.create_view(layout))
    made += removal.by_prefix(view, previous, layout) if previous else []
    return [check, *steps.in_session([*made, *steps.create(layout, late)])]


def drop(session: MySQLSession, installed: InstalledRanking) -> list[Step]:
    for problem in installed.problems:
        raise DatabaseError(f"{problem}.", f"{problem.fix} Then drop the ranking.")
    require_unused(session, installed.name, objects_of(installed))
    removing = removal.by_name(_beside_view(installed))
    if view := installed.view:
        removing = removal.with_view(view.name, installed.stamp, removing)
    return steps.in_session(removing)


def drop_offline(view: Name, previous: Stamp) -> list[Step]:
    removing = removal.with_view(view, previous, removal.by_prefix(view, previous, None))
    return [schema.check_name_in_script(view), *steps.in_session(removing)]


def _beside_view(installed: InstalledRanking) -> list[MySQLObject]:
    return [cast(MySQLObject, each) for each in installed.objects if each.kind != "view"]


def _early_and_late(
    wanted: Sequence[SchemaObject], *, had_column: bool
) -> tuple[list[SchemaObject], list[SchemaObject]]:
    """Those to make before the view, and after. A --column waits for the old one's name."""
    late = [each for each in wanted if had_column and each.job in ("score_column", "column")]
    return [each for each in wanted if each not in late], late


def _require_unused(
    session: MySQLSession, layout: MySQLLayout, going: Sequence[SchemaObject]
) -> None:
    """A view finds a table or a column again by its name. An index or a trigger would suffer."""
    view, returning = layout.ranking.view_name, {each.identity for each in layout.storage}
    everything = session.objects(view.schema) if going else []
    users = dependants(everything, [each for each in going if each.identity not in returning])
    remade = dependants(everything, [each for each in going if each.identity in returning])
    refuse_for(view, [*users, *(each for each in remade if each.kind != "view")])
