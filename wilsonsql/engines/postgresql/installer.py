"""The steps that install, mend and remove the function library."""

from dataclasses import dataclass

from wilsonsql.engines.postgresql import library, text
from wilsonsql.engines.postgresql.library import Function
from wilsonsql.engines.postgresql.session import Session
from wilsonsql.errors import DatabaseError
from wilsonsql.lifecycle.steps import Step

_TAKE_TURN = f"SELECT pg_advisory_xact_lock({0x77696C736F6E0002})"  # "wilson", 2

_KEPT = text.literal(f"{library.MARK}The library's version. It stays until it is uninstalled.")
_RESTORED = f"{library.MARK}Restored after an edit. Its indexes are still to be rebuilt."

_FUNCTIONS = """
SELECT proname || '(' || oidvectortypes(proargtypes) || ')' AS signature, prosrc AS body,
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
  SELECT p.oid, p.proname FROM callers AS c
    JOIN pg_proc AS p ON strpos(p.prosrc, 'wilsonsql.' || c.proname || '(') > 0
)
SELECT DISTINCT objid::regclass::text AS name,
       NOT indisvalid AND relname ~ '_cc(new|old)[0-9]*$' AS abandoned
FROM pg_depend JOIN pg_class AS c ON c.oid = objid JOIN pg_index ON indexrelid = objid
WHERE classid = 'pg_class'::regclass AND relkind = 'i' AND refclassid = 'pg_proc'::regclass
  AND refobjid IN (SELECT oid FROM callers)
ORDER BY abandoned DESC, name
"""


@dataclass(frozen=True)
class Installed:
    """The library as a database has it. Version 0 is none."""

    version: int
    missing: list[Function]
    edited: list[Function]
    as_extension: bool


def inspect(session: Session) -> Installed:
    found = {row.signature: row for row in session.rows(_FUNCTIONS)}
    stamp = found.get("library_version()")
    if stamp:
        version = int(stamp.body.split()[-1])
    else:  # with only the stamp gone, the first version is the one sure to be there
        version = 1 if any(row.comment.startswith(library.MARK) for row in found.values()) else 0
    if version > library.latest():
        raise DatabaseError(
            f"The database has version {version} of the function library, and this wilsonsql "
            f"knows only up to version {library.latest()}.",
            "Upgrade wilsonsql.",
        )
    wanted = library.functions(version)
    return Installed(
        version,
        missing=[f for name, f in wanted.items() if name not in found],
        edited=[
            function
            for name, function in wanted.items()
            if (row := found.get(name)) and (row.body != function.body or row.comment == _RESTORED)
        ],
        as_extension=session.value(
            "SELECT count(*) > 0 FROM pg_extension WHERE extname = 'wilsonsql'"
        ),
    )


def install(installed: Installed | None = None, *, to_keep: bool = False) -> list[Step]:
    """Steps that bring the library up to date: from a known state, or else from any.

    `to_keep` says that no ranking asked for it, so that no migration's undoing may remove it.
    """
    version = installed.version if installed else 0
    damaged = installed.missing + installed.edited if installed else []
    statements = [function.sql(replace=True).removesuffix(";") for function in damaged]
    statements += [f.comment(_RESTORED) for f in installed.edited] if installed else []
    statements += [
        text.block("migrate", version=number, migration=sql)
        for number, sql in enumerate(library.migrations(), 1)
        if number > version
    ]
    if not statements:
        return []
    if to_keep and version == 0:
        statements.append(f"COMMENT ON FUNCTION wilsonsql.library_version() IS {_KEPT}")
    fresh = installed is not None and version == 0
    verb = "Mend" if damaged else "Install" if version == 0 else "Upgrade"
    return [
        Step(
            f"{verb} the function library in schema {library.SCHEMA}",
            (_TAKE_TURN, *statements),
            undo=uninstall() if fresh else None,
        )
    ]


def rebuild(session: Session, edited: list[Function]) -> list[Step]:
    """To follow `install`: an index that took writes under an edited function holds its results.

    A function counts as edited until the last step, so that a second run finishes the job.
    """
    if not edited:
        return []
    steps = []
    for name, abandoned in session.rows(_INDEXES, [function.signature for function in edited]):
        verb, command = ("Drop", "DROP") if abandoned else ("Rebuild", "REINDEX")
        statement = f"{command} INDEX CONCURRENTLY {name}"
        steps.append(Step(f"{verb} index {name}", (statement,), transactional=False))
    comments = tuple(function.comment() for function in edited)
    return [*steps, Step("Mark the functions as mended", comments, quiet=True)]


def uninstall() -> Step:
    return Step(
        "Remove the function library",
        (_TAKE_TURN, text.block("uninstall", mark=text.literal(library.MARK))),
    )


def release() -> Step:
    removal = text.fragment("uninstall", mark=text.literal(library.MARK))
    statement = text.block("release_library", kept=_KEPT, uninstall=text.indent(removal, 4))
    return Step("Remove the function library, if nothing else needs it", (_TAKE_TURN, statement))
