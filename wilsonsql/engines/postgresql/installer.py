"""The steps that install, renew and remove the function library."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from wilsonsql.engines.postgresql import library, privileges, text
from wilsonsql.engines.postgresql.library import Function
from wilsonsql.errors import DatabaseError
from wilsonsql.lifecycle.results import Problem, RunOptions
from wilsonsql.lifecycle.steps import Step

if TYPE_CHECKING:
    from wilsonsql.engines.postgresql.session import PostgresSession

_KEPT = text.literal("wilsonsql: The library's version. It stays until it is uninstalled.")
_RESTORED = "wilsonsql: Restored after an edit. Its indexes are still to be rebuilt."

_FUNCTIONS = """
SELECT proname || '(' || oidvectortypes(proargtypes) || ')' AS signature, oid, prosrc AS text,
       substr(pg_get_function_sqlbody(oid), 8) AS bound,
       coalesce(obj_description(oid, 'pg_proc'), '') AS comment
FROM pg_proc WHERE pronamespace = to_regnamespace('wilsonsql')
"""

# The indexes that call some functions, even by way of others. PostgreSQL records no dependency
# between functions whose bodies are text.
_INDEXES = """
WITH RECURSIVE callers AS (
  SELECT oid, proname FROM pg_proc
  WHERE oid IN (SELECT to_regprocedure('wilsonsql.' || f) FROM unnest($1::text[]) AS f)
  UNION
  SELECT p.oid, p.proname FROM callers AS c JOIN pg_proc AS p
    ON strpos(p.prosrc, 'wilsonsql.' || c.proname || '(') > 0
      OR p.oid IN (SELECT objid FROM pg_depend WHERE refobjid = c.oid AND classid = refclassid)
)
SELECT DISTINCT objid::regclass::text AS name,
       NOT indisvalid AND relname ~ '_cc(new|old)[0-9]*$' AS abandoned
FROM pg_depend JOIN pg_class AS c ON c.oid = objid JOIN pg_index ON indexrelid = objid
WHERE classid = 'pg_class'::regclass AND relkind = 'i' AND refclassid = 'pg_proc'::regclass
  AND refobjid IN (SELECT oid FROM callers)
ORDER BY abandoned DESC, name
"""


@dataclass(frozen=True)
class InstalledLibrary:
    #: 0 if there is nothing of it.
    version: int
    #: Whether all of it was installed, and not just what some rankings call.
    is_whole: bool
    missing: list[Function]
    out_of_date: list[Function]
    edited: list[Function]
    oids: list[int]
    as_extension: bool
    #: The latest version from which it has any function.
    newest_mark: int

    @property
    def problems(self) -> list[Problem]:
        fix = "wilsonsql install" if self.is_whole else "wilsonsql upgrade"
        damage: Any = (("missing", self.missing), ("edited", self.edited))
        found = [
            Problem(f"function wilsonsql.{f.signature}", s, fix) for s, fs in damage for f in fs
        ]
        # A migration renews only what its ranking calls. The rest gives the same results as ever.
        is_behind = self.version < library.latest() if self.is_whole else bool(self.out_of_date)
        if is_behind and not (self.is_whole and self.newest_mark >= library.latest()):
            found.append(Problem("the function library", "out of date", "wilsonsql upgrade"))
        return found


def inspect(session: "PostgresSession", only: Sequence[Function] | None = None) -> InstalledLibrary:
    """With `only`, those are the functions that should be there, and no other is looked at."""
    found = {row.signature: row for row in session.rows(_FUNCTIONS)}
    whole, latest = found.get("library_version()"), library.latest()
    marked = (re.search(r"Library (\d+)\.$", row.comment) for row in found.values())
    versions = [int(match[1]) for match in marked if match]
    ours = {s: row for s, row in found.items() if s in library.functions(latest) or row is whole}
    version = int(whole.text.split()[-1]) if whole else max(versions, default=latest * bool(ours))
    if whole and version > latest:
        raise DatabaseError(
            f"The database has version {version} of the function library, and this wilsonsql "
            f"knows only up to version {latest}.",
            "Upgrade wilsonsql.",
        )
    if only is None:
        names = {signature.partition("(")[0] for signature in ours}
        only = library.named(names | {f.name for f in library.functions(version).values() if whole})
    state = {f: _state(session, f, found.get(f.signature)) for f in only}
    return InstalledLibrary(
        version,
        bool(whole),
        *([f for f in only if state[f] == s] for s in ("missing", "out of date", "edited")),
        [row.oid for row in ours.values()],
        session.value("SELECT count(*) > 0 FROM pg_extension WHERE extname = 'wilsonsql'"),
        max(versions, default=0),
    )


def _state(session: "PostgresSession", function: Function, row: Any) -> str:
    if not row:
        return "missing"
    if row.comment == _RESTORED:
        return "edited"
    marked = re.search(r"Library (\d+)\.$", row.comment)
    if marked and int(marked[1]) > library.latest():
        return "sound"  # a later release's ranking brought it, and its results are the same
    for version in range(library.latest(), 0, -1):
        released = library.functions(version).get(function.signature)
        if released and _is_body(session, released, row):
            return "sound" if released.sql == function.sql else "out of date"
    return "edited"


def _is_body(session: "PostgresSession", function: Function, row: Any) -> bool:
    if not (function.is_bound and row.bound):
        return bool(function.body.split() == row.text.split())
    # The server keeps only its own form of such a body, so both are put in that form.
    columns = ", ".join(f"NULL::{type_} AS {name}" for name, type_ in function.arguments)
    source = f"FROM (SELECT {columns} OFFSET 0) AS {function.name}"
    with session.excusing("InsufficientPrivilege"):
        plans = (
            session.rows(f"EXPLAIN (VERBOSE, COSTS OFF) SELECT {body} {source}")
            for body in (function.body, row.bound)
        )
        return len({re.sub(r"[()]|::\w+( precision)?", "", str(plan)) for plan in plans}) == 1
    return True


def _render(
    functions: Sequence[Function], version: int, marked: Sequence[Function], guard: bool
) -> str:
    def comment(function: Function) -> str:
        # The way down of a migration of format 1 gives DROP FUNCTION whatever has the usual mark.
        is_procedure = "PROCEDURE" in function.sql[:30]
        return text.literal(f"wilsonsql{' procedure' * is_procedure}: {function.description}")

    descriptions = {function.name: comment(function) for function in marked}
    values = {"functions": functions, "descriptions": descriptions, "version": version}
    return text.render("install", **values, unless_present=guard)


def marking(functions: Sequence[Function], version: int) -> str:
    return _render([], version, functions, guard=False)


def version_statement(version: int, *, keep: bool) -> str:
    """`keep` says that no ranking asked for the library, so that no migration may remove it."""
    return text.render("library_version", version=version, keep=keep, kept=_KEPT)


def carry(functions: Sequence[Function], *, guard: bool = True, undo: bool = False) -> Step:
    """With `guard` it does nothing to a database that has them."""
    names = sorted({function.name for function in functions if not function.name.startswith("_")})
    what = f"the functions {', '.join(names)}" if 0 < len(names) < 7 else "the function library"
    statement = _render(functions, library.latest(), functions, guard)
    return Step(
        f"Install {what} in schema wilsonsql", (statement,), undo=uninstall() if undo else None
    )


def ensure(
    session: "PostgresSession", functions: Sequence[Function], options: RunOptions
) -> list[Step]:
    """Steps that give a database the functions that a ranking calls."""
    installed = inspect(session, functions)
    if installed.edited:
        raise DatabaseError(
            f"The library's function wilsonsql.{installed.edited[0].signature} has been edited.",
            "`wilsonsql install` restores it.",
        )
    needed = bool(installed.missing or installed.out_of_date)
    _require_rights(session, installed, options, changing=needed)
    return [carry(functions, guard=False, undo=not installed.version)] if needed else []


def renew(session: "PostgresSession", options: RunOptions, *, whole: bool) -> list[Step]:
    """Steps that bring up to date what a database has of the library or, with `whole`, all of it."""
    everything = list(library.functions(library.latest()).values())
    installed = inspect(session)
    keep = (
        whole
        and not installed.as_extension
        and not session.value(
            f"SELECT obj_description(to_regproc('wilsonsql.library_version'), 'pg_proc') = {_KEPT}"
        )
    )
    if whole or installed.is_whole:
        installed = inspect(session, everything)
    names = {f.name for f in installed.missing + installed.out_of_date + installed.edited}
    statements = list(carry(library.named(names), guard=False).statements) if names else []
    statements += [
        f"COMMENT ON ROUTINE wilsonsql.{f.signature} IS '{_RESTORED}'" for f in installed.edited
    ]
    if keep or (installed.is_whole and installed.version < library.latest()):
        statements.append(version_statement(library.latest(), keep=keep))
    if not statements:
        return []
    _require_rights(session, installed, options, changing=True)
    verb = "Mend" if installed.edited else "Upgrade" if installed.version else "Install"
    step = Step(f"{verb} the function library in schema wilsonsql", (*statements,))
    return [step, *_rebuild(session, installed.edited)]


def install_offline() -> list[Step]:
    everything = carry(list(library.functions(library.latest()).values()))
    version = version_statement(library.latest(), keep=True)
    return [everything, Step("Record the library's version", (version,))]


def _require_rights(
    session: "PostgresSession", installed: InstalledLibrary, options: RunOptions, *, changing: bool
) -> None:
    if changing and installed.as_extension:
        raise DatabaseError(
            "The function library is an extension here, and is out of date.",
            "Install the files of `wilsonsql extension`, then: ALTER EXTENSION wilsonsql UPDATE;",
        )
    if not options.dry_run:
        replaced = [f.signature for f in installed.out_of_date + installed.edited]
        privileges.require_library(session, replaced, create=changing)


def _rebuild(session: "PostgresSession", edited: list[Function]) -> list[Step]:
    """An index that took writes under an edited function holds its results.

    A function counts as edited until the last step, so that a second run finishes the job.
    """
    if not edited:
        return []
    steps = []
    for name, abandoned in session.rows(_INDEXES, [function.signature for function in edited]):
        verb, command = ("Drop", "DROP") if abandoned else ("Rebuild", "REINDEX")
        statement = f"{command} INDEX CONCURRENTLY {name}"
        steps.append(Step(f"{verb} index {name}", (statement,), transactional=False))
    mended = marking(edited, library.latest())
    return [*steps, Step("Mark the functions as mended", (mended,), quiet=True)]


def uninstall() -> Step:
    names = {"library_version", *(f.name for f in library.functions(library.latest()).values())}
    return Step("Remove the function library", (text.render("uninstall", names=sorted(names)),))


def release(*, whole: bool) -> Step:
    """Unless `whole`, only what a migration of format 1 would not know to remove."""
    what = "the function library" if whole else "the routines that look after tallies"
    names = () if whole else library.TALLY_ROUTINES
    statement = text.render("release_library", names=names, kept=_KEPT)
    return Step(f"Remove {what}, unless still needed", (statement,))
