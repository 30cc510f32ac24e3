"""Search paths under which a key compares as its type does, whatever the session's own path is.

Without its schema on the path, `=` on citext silently means `=` on text.
"""

from collections.abc import Iterable

from wilsonsql.engines.postgresql import text
from wilsonsql.engines.postgresql.session import Session

_USED_BY = """
SELECT string_agg(DISTINCT used.schema, ', ')
FROM pg_rewrite AS r JOIN pg_depend ON classid = 'pg_rewrite'::regclass AND objid = r.oid,
  pg_identify_object(refclassid, refobjid, 0) AS used
WHERE ev_class = ANY ($1::oid[]) AND used.schema <> 'pg_catalog'
  AND refclassid IN ('pg_operator'::regclass, 'pg_proc'::regclass, 'pg_type'::regclass)
"""


def add_types_of(session: Session, tables: Iterable[int]) -> None:
    """Until the transaction ends, find the operators of these tables' types."""
    session.execute(_adding(text.fragment("type_schemas", tables="$1::oid[]")), list(tables))


def add_used_by(session: Session, views: Iterable[int]) -> None:
    """Until the transaction ends, find the operators, functions and types that these views use."""
    session.execute(_adding(_USED_BY), list(views))


def adding_types_of(tables: Iterable[str]) -> str:
    """`add_types_of` as a statement of a step, for tables that are named in SQL."""
    return _adding(_type_schemas(tables))


def of_tally(tally: str, pending: str) -> str:
    """SQL for the path of a tally's functions: its own schema first, and temporary tables last."""
    oid = f"{text.literal(tally)}::regclass"
    home = f"SELECT relnamespace::regnamespace FROM pg_class WHERE oid = {oid}"
    return f"concat_ws(', ', ({home}), (\n{_type_schemas([tally, pending])}), 'pg_temp')"


def _type_schemas(tables: Iterable[str]) -> str:
    return text.fragment("type_schemas", tables=text.array(tables, "regclass"))


def _adding(schemas: str) -> str:
    return (
        "SELECT set_config('search_path', concat_ws(', ', "
        f"nullif(current_setting('search_path'), ''), (\n{schemas})), true)"
    )
