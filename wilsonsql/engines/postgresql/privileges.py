"""Refuses a change that the role may not make, and says which grant it lacks."""

from wilsonsql.engines.postgresql.found import Relation
from wilsonsql.engines.postgresql.session import Session
from wilsonsql.errors import DatabaseError

_OWNER = """
SELECT pg_has_role(relowner, 'USAGE') AS owns, relowner::regrole::text AS owner,
       quote_ident(current_user) AS role
FROM pg_class WHERE oid = $1
"""

_SCHEMA = """
SELECT has_schema_privilege($1, 'CREATE') AND has_schema_privilege($1, 'USAGE') AS may_create,
       quote_ident($1) AS schema, quote_ident(current_user) AS role
"""

_LIBRARY = """
SELECT current_user AS role, current_database() AS database, oid IS NOT NULL AS exists,
       coalesce(has_schema_privilege(oid, 'USAGE'), true) AS may_use,
       coalesce(has_schema_privilege(oid, 'CREATE'),
                has_database_privilege(current_database(), 'CREATE')) AS may_create,
       quote_ident(current_user) AS quoted
FROM (SELECT to_regnamespace('wilsonsql')::oid) AS schema (oid)
"""


def require_owner(session: Session, owned: Relation) -> None:
    [row] = session.rows(_OWNER, owned.oid)
    if not row.owns:
        raise DatabaseError(
            f"Role {row.role} lacks the privilege: only the owner of {owned.short} may do this.",
            f"Connect as {row.owner}, or add --sql and give the script to a DBA.",
        )


def require_create(session: Session, schema: str | None) -> None:
    [row] = session.rows(_SCHEMA, schema)
    if not row.may_create:
        raise DatabaseError(
            f"Role {row.role} lacks the privilege to create objects in schema {row.schema}.",
            f"Have a DBA run: GRANT USAGE, CREATE ON SCHEMA {row.schema} TO {row.role};",
        )


def require_library(session: Session, *, create: bool) -> None:
    [row] = session.rows(_LIBRARY)
    if row.may_use and (row.may_create or not create):
        return
    grant = f"GRANT USAGE{', CREATE' if create else ''} ON SCHEMA wilsonsql TO {row.quoted};"
    if not row.exists:
        grant = (
            f"CREATE SCHEMA wilsonsql AUTHORIZATION {row.quoted}; "
            "GRANT USAGE ON SCHEMA wilsonsql TO PUBLIC;"
        )
    raise DatabaseError(
        f"Role {row.role} lacks the privilege to {'install' if create else 'use'} the function "
        f"library in database {row.database}.",
        f"Have a DBA run {'`wilsonsql install`, or' if create else 'this'}: {grant}",
    )
