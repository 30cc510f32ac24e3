"""Holds a change against the live database, and plans it only if it can succeed."""

from contextlib import suppress

from psycopg import errors

from wilsonsql.declaration.ranking import KEYS, Ranking
from wilsonsql.engines.postgresql import (
    catalog,
    dependants,
    installer,
    planner,
    privileges,
    rehearsal,
    removal,
    status,
    tables,
)
from wilsonsql.engines.postgresql.found import Found, Relation, relation
from wilsonsql.engines.postgresql.plan import Plan
from wilsonsql.engines.postgresql.session import Session
from wilsonsql.engines.postgresql.tally import top
from wilsonsql.errors import DatabaseError
from wilsonsql.lifecycle import refusals
from wilsonsql.lifecycle.results import Report
from wilsonsql.lifecycle.steps import Step
from wilsonsql.options import Role, flag
from wilsonsql.syntax import names
from wilsonsql.syntax.names import Name

_FOREIGN_TOP = """
SELECT count(*) FROM pg_proc JOIN pg_namespace AS n ON n.oid = pronamespace
WHERE proname = $1 AND nspname = $2
  AND starts_with(obj_description(pg_proc.oid, 'pg_proc'), $3) IS NOT TRUE
"""


def install(session: Session, *, acting: bool) -> list[Step]:
    """`acting` is false when the steps are for someone else to run, with their own privileges."""
    installed = installer.inspect(session)
    steps = installer.install(installed, to_keep=True)
    if steps and acting:
        privileges.require_library(session, create=True)
    return steps + installer.rebuild(session, installed.edited)


def uninstall(session: Session) -> list[Step]:
    installed = installer.inspect(session)
    if not installed.version:
        return []
    if installed.as_extension:
        raise DatabaseError("The library is an extension here.", "Run: DROP EXTENSION wilsonsql;")
    dependants.require_library_unused(session)
    return [installer.uninstall()]


def drop(session: Session, found: Found, *, acting: bool) -> list[Step]:
    if acting:
        for owned in filter(
            None, [found.view, *(t for p in found.parts for t in (p.table, *p.sources.values()))]
        ):
            privileges.require_owner(session, owned)
    dependants.require_parts_unused(session, found.parts)
    if found.view:
        dependants.require_view_unused(session, found.view)
    return removal.drop(found)


def resolve(session: Session, ranking: Ranking) -> tuple[Ranking, dict[Role, Relation]]:
    """The ranking with its keys filled in, and its tables."""
    sources = {role: tables.require(session, name) for role, name in ranking.tables.items()}
    for field, role in KEYS.items():
        if role in sources and not getattr(ranking, field):
            key = tables.primary_key(session, sources[role], flag(field))
            ranking = ranking.updated({field: [names.spell(name) for name in key]})
    for role, table in sources.items():
        if ranking.tallied:
            tables.require_watchable(session, table)
        tables.require_columns(table, ranking, role)
        tables.require_stored(session, table, ranking, role)
        rehearsal.check_types(session, ranking, table, role)
    if ranking.tallied:
        tables.require_unique(session, sources["table"], ranking.key_columns)
    if ranking.vote_rows:
        tables.require_reference(
            session, sources["votes"], ranking.vote_rows.item, sources["table"]
        )
    if "prior_table" in sources:
        tables.require_unique(session, sources["prior_table"], ranking.prior_table_key_columns)
    return ranking, sources


def create(
    session: Session, ranking: Ranking, *, replace: bool, acting: bool, report: Report
) -> list[Step]:
    """Run this in a transaction that is rolled back."""
    for name in ranking.tables.values() if acting else ():
        privileges.require_owner(session, tables.require(session, name))
    ranking, sources = resolve(session, ranking)
    table = sources["table"]
    library = _library(session, acting=acting)
    namesakes = catalog.namesakes(session, ranking.view_name)
    found = catalog.find(session, ranking.view_name, namesakes)
    live = found.view if found else None
    view = live.name if live else _free_name(session, ranking.view_name)
    health = status.of(session, found) if found and live else None
    if found and health:
        same = planner.is_same(session, found, ranking)
        if same and health.sound:
            return library
        if not replace and (not same or health.edited):
            assert found.ranking
            raise refusals.needs_replace(found.name, found.ranking, edited=same)
    if acting:
        for schema in (view.schema, table.name.schema):
            privileges.require_create(session, schema)
        if live:
            privileges.require_owner(session, live)

    planned = planner.plan(
        session, ranking, view, sources, found, namesakes, edited=bool(health and health.edited)
    )
    dependants.require_parts_unused(session, planned.stale)
    if ranking.tallied:
        _check_tally(session, ranking, view, sources, report)
    else:
        _check_column(session, planned, table)
        if not tables.key_is_constrained(session, table, ranking):
            refusals.check_loose_key(
                ranking, tables.key_fault(session, table, planned.layout), report
            )
    new = rehearse(session, ranking, sources, library, acting=acting)
    if live and new:
        old = rehearsal.columns(session, f"SELECT * FROM {live.name.sql}")
        if old != new[: len(old)]:
            dependants.require_view_unused(
                session, live, "The new options change the view's columns. "
            )
    return planned.steps(library)


def rehearse(
    session: Session,
    ranking: Ranking,
    sources: dict[Role, Relation],
    library: list[Step],
    *,
    acting: bool,
) -> rehearsal.Columns | None:
    """Whoever only prints a script may have no right to rehearse it, and gets None."""
    excused = () if acting else (errors.InsufficientPrivilege, errors.ReadOnlySqlTransaction)
    with suppress(*excused), session.trial():
        return rehearsal.rehearse(session, ranking, sources, library)
    return None


def _check_tally(
    session: Session, ranking: Ranking, view: Name, sources: dict[Role, Relation], report: Report
) -> None:
    if ranking.half_life and session.value(
        _FOREIGN_TOP, ranking.top_function, view.schema, top.MARK
    ):
        raise DatabaseError(
            f"The name {ranking.top_function} is already taken by a function that wilsonsql "
            "did not make.",
            "Choose another name for the ranking.",
        )
    for role, table in sources.items():
        secured = session.value("SELECT relrowsecurity FROM pg_class WHERE oid = $1", table.oid)
        if role != "table" and secured and not ranking.show_totals:
            report(
                f"Note: {table.short} has row security, so roles that are subject to it may not "
                "read the ranking. --show-totals lets them see totals of the rows it hides."
            )


def _library(session: Session, *, acting: bool) -> list[Step]:
    installed = installer.inspect(session)
    if installed.edited:
        raise DatabaseError(
            f"The library's function wilsonsql.{installed.edited[0].signature} has been edited.",
            "`wilsonsql install` restores it.",
        )
    steps = installer.install(installed)
    if acting:
        privileges.require_library(session, create=bool(steps))
    return steps


def _free_name(session: Session, wanted: Name) -> Name:
    view = Name(wanted.name, tables.require_schema(session, wanted.schema))
    holder = relation(session, wanted)
    if holder or session.value("SELECT to_regtype($1)", view.sql):
        what = tables.KINDS.get(holder.kind, "an object") if holder else "a type"
        raise DatabaseError(
            f"The name {wanted} is already taken by {what} that wilsonsql did not make.",
            "Choose another name for the ranking.",
        )
    return view


def _check_column(session: Session, planned: Plan, table: Relation) -> None:
    column = planned.ranking.score_column
    if column is None:
        return
    ours = [part.name.name for part in planned.parts if part.table == table]
    if column in table.columns and column not in ours:
        raise refusals.column_taken(column, table.short)
    tables.require_room_for_column(session, table)
