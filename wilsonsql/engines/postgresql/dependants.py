"""Refuses to drop what something of the user's rests on."""

from collections.abc import Sequence
from typing import Any

from wilsonsql.engines.postgresql import library, marks, text
from wilsonsql.engines.postgresql.found import Part, Relation
from wilsonsql.engines.postgresql.session import Session
from wilsonsql.errors import DatabaseError

_LIBRARY = """
SELECT array_agg(objoid) FROM pg_description
WHERE classoid = 'pg_proc'::regclass AND starts_with(description, $1)
"""


def query(catalog: str, objects: str, attribute: str | int = 0) -> str:
    """`objects` is SQL for an array of the catalog's oids, and `attribute` for a column's."""
    return text.fragment(
        "dependants",
        catalog=text.literal(catalog),
        objects=objects,
        attribute=attribute,
        index_name=text.literal(marks.INDEX_NAME),
    )


def require_view_unused(session: Session, view: Relation, reason: str = "") -> None:
    rows = _of(session, "pg_class", [view.oid])
    _refuse(f"{reason}The view {view.short}", [r.name for r in rows if r.is_view or not r.ours])


def require_parts_unused(session: Session, parts: Sequence[Part]) -> None:
    for part in parts:
        if part.kind == "column":  # another ranking's view counts: it would go too
            rows = _of(session, "pg_class", [part.oid], part.attnum)
            users = [row.name for row in rows if row.is_view or not row.ours]
            _refuse(f"The column {part.name} of {part.table.short}", users)
        elif part.kind in ("tally", "function"):
            rows = _of(session, "pg_class" if part.kind == "tally" else "pg_proc", [part.oid])
            users = [row.name for row in rows if not (row.ours or row.automatic)]
            _refuse(f"The {part.kind} {part.name}", users)


def require_library_unused(session: Session) -> None:
    users = [row.name for row in _of(session, "pg_proc", session.value(_LIBRARY, library.MARK))]
    plain = [name for name in users if "wilsonsql_" not in name]  # a view stands for its parts
    _refuse(
        "The function library",
        plain or users,
        "`wilsonsql status` lists the rankings, and `wilsonsql drop NAME` removes one.",
    )


def _of(session: Session, catalog: str, oids: list[int], attribute: int = 0) -> list[Any]:
    return session.rows(query(catalog, "$1::oid[]", attribute), oids)


def _refuse(
    what: str, users: list[str], advice: str = "wilsonsql removes only what it made."
) -> None:
    if users:
        raise DatabaseError(
            f"{what} is still used by {', '.join(sorted(set(users)))}.",
            f"Drop those first. {advice}",
        )
