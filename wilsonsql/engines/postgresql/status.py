"""Whether the library and each ranking are as wilsonsql left them. Needs only read access."""

import json
import re
from collections.abc import Iterator
from typing import Any

import psycopg
from psycopg import errors

from wilsonsql.engines.postgresql import catalog, installer, library, search_path
from wilsonsql.engines.postgresql.found import Found, Part, feed_view, relation
from wilsonsql.engines.postgresql.session import Session
from wilsonsql.engines.postgresql.tally import health
from wilsonsql.lifecycle.results import Problem, RankingStatus, State, Status
from wilsonsql.syntax import expressions, shell

_CASTS = re.compile(r"[()]|::(?:smallint|integer|bigint|numeric|double precision)")

_IS_INVOKER = """
SELECT option_value::boolean FROM pg_class, pg_options_to_table(reloptions)
WHERE oid = $1 AND option_name = 'security_invoker'
"""

_GENERATED_AS = """
SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef
  JOIN pg_attribute ON attrelid = adrelid AND attnum = adnum
WHERE adrelid = $1 AND adnum = $2 AND attgenerated = 's'
"""


def status(session: Session) -> Status:
    installed = installer.inspect(session)
    fix = "wilsonsql install"
    problems = [
        *(Problem(f"function wilsonsql.{f.signature}", "missing", fix) for f in installed.missing),
        *(Problem(f"function wilsonsql.{f.signature}", "edited", fix) for f in installed.edited),
    ]
    if 0 < installed.version < library.latest():
        problems.append(Problem("the function library", "out of date", fix))
    return Status(installed.version, problems, [of(session, f) for f in catalog.rankings(session)])


def of(session: Session, found: Found) -> RankingStatus:
    with session.trial():
        adopt_settings(session, found)
        return RankingStatus(str(found.name), found.ranking, list(_problems(session, found)))


def adopt_settings(session: Session, found: Found) -> None:
    """Until the transaction ends, read the ranking's literals and operators as `create` did."""
    settings = found.mark.settings if found.mark else {}
    for setting in settings.keys() & {"TimeZone", "DateStyle"}:
        session.set(setting, settings[setting])
    views = [found.view]
    if tally := found.part("tally"):
        views += [feed_view(session, tally.name, role) for role in tally.sources]
        search_path.add_types_of(session, (table.oid for table in tally.sources.values()))
    search_path.add_used_by(session, (view.oid for view in views if view))


def _problems(session: Session, found: Found) -> Iterator[Problem]:
    drop = shell.join("wilsonsql", "drop", found.name)
    if not (found.ranking and found.mark):
        fix = f"run the same `create` again, or: {drop}"
        yield from (Problem(_subject(part), "left over", fix) for part in found.parts)
        return
    create = found.ranking.command()
    replace = f"{create} --replace"
    if gone := _dropped_columns(session, found):
        yield Problem(f"column {', '.join(gone)}", "missing", drop)
        return
    if tally := found.part("tally"):
        yield from health.owner_problems(session, tally)
    if not found.view:
        yield Problem(f"view {found.name}", "missing", create)
        return
    try:
        with session.trial():
            for subject in _edits(session, found):
                yield Problem(subject, "edited", replace)
    except errors.InsufficientPrivilege:
        fix = "run status as a role that may read the view and its table, and use schema wilsonsql"
        yield Problem(f"view {found.name}", "unchecked", fix)
    for role in found.mark.parts:
        part = found.part(role)
        if not part:
            yield Problem(f"the {role}", "missing", create)
        elif not part.valid:
            yield Problem(
                _subject(part),
                "edited" if role == "function" else "invalid",
                replace if role == "function" else create,
            )
    upkeep = tally_problems(session, found)
    if found.ranking.half_life:
        upkeep += health.top_problems(session, found.view)
    yield from (Problem(s, state, replace if state == "edited" else create) for s, state in upkeep)
    yield from (Problem(_subject(part), "left over", create) for part in found.leftovers)


def _dropped_columns(session: Session, found: Found) -> list[str]:
    """What a DROP COLUMN … CASCADE took, and the view with it."""
    assert found.ranking
    gone = []
    for role, name in () if found.view else found.ranking.tables.items():
        table = relation(session, name)
        read = expressions.columns_of(node for _, node in found.ranking.expressions(role))
        gone += [f"{name}.{column}" for column in read if not table or column not in table.columns]
    return gone


def tally_problems(session: Session, found: Found) -> list[tuple[str, State]]:
    tally, shape = found.part("tally"), found.shape
    return list(health.problems(session, tally, shape, found.view)) if tally and shape else []


def _subject(part: Part) -> str:
    return f"{part.kind} {part.name}"


def _edits(session: Session, found: Found) -> Iterator[str]:
    assert found.view
    layout = found.layout()
    table = found.table.name.sql if found.table else None
    if not (
        table
        and session.value(_IS_INVOKER, found.view.oid)
        and _plan_alike(
            session, f"SELECT * FROM {found.view.name.sql}", (found.shape or layout).select(table)
        )
    ):
        yield f"view {found.name}"
    if column := found.part("column"):
        stored = session.value(_GENERATED_AS, column.table.oid, column.attnum)
        queries = (f"SELECT {value} FROM {table}" for value in (stored, layout.score))
        if not (stored and _plan_alike(session, *queries)):
            yield _subject(column)


def _plan_alike(session: Session, actual: str, wanted: str) -> bool:
    """Compares plans, as a definition's text differs between server versions and search paths."""

    def plan(query: str) -> Any:
        sql = f"EXPLAIN (VERBOSE, COSTS OFF, FORMAT JSON) SELECT * FROM ({query}) AS q"
        # A cast that was implicit when a definition was made is explicit once it has been dumped.
        return _CASTS.sub("", json.dumps(session.value(sql)[0]["Plan"]))

    try:
        with session.trial():
            return bool(plan(actual) == plan(wanted))
    except errors.InsufficientPrivilege:
        raise
    except psycopg.ProgrammingError:  # the declaration names something that is gone
        return False
