"""Refuses a change that the role may not make, and says which grant it lacks."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from wilsonsql.errors import DatabaseError
from wilsonsql.syntax.names import Name

if TYPE_CHECKING:
    from wilsonsql.engines.postgresql.session import PostgresSession

_OWNER = """
SELECT pg_has_role(relowner, 'USAGE') AS owns, relowner::regrole::text AS owner,
       quote_ident(current_user) AS role, c.oid::regclass::text AS name
FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace WHERE (relname, nspname) = ($1, $2)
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

_OTHER_OWNER = """
SELECT min(proowner::regrole::text) FROM pg_proc, unnest($1::text[]) AS signature
WHERE oid = to_regprocedure('wilsonsql.' || signature) AND NOT pg_has_role(proowner, 'USAGE')
"""

_DATABASE = """
SELECT has_database_privilege(current_database(), 'CREATE') AS may_create,
       quote_ident(current_database()) AS database, quote_ident(current_user) AS role
"""


def require_owner(session: "PostgresSession", owned: Name) -> None:
    [row] = session.rows(_OWNER, owned.name, owned.schema)
    if not row.owns:
        raise DatabaseError(
            f"Role {row.role} lacks the privilege: only the owner of {row.name} may do this.",
            f"Connect as {row.owner}, or add --sql and give the script to a DBA.",
        )


def require_create(session: "PostgresSession", schema: str | None) -> None:
    [row] = session.rows(_SCHEMA, schema)
    if not row.may_create:
        raise DatabaseError(
            f"Role {row.role} lacks the privilege to create objects in schema {row.schema}.",
            f"Have a DBA run: GRANT USAGE, CREATE ON SCHEMA {row.schema} TO {row.role};",
        )


def require_library(session: "PostgresSession", replaced: Sequence[str], *, create: bool) -> None:
    """`replaced` has the signatures of the functions that are to be renewed."""
    [row] = session.rows(_LIBRARY)
    if row.may_use and (owner := session.value(_OTHER_OWNER, list(replaced))):
        raise DatabaseError(
            f"The function library must be upgraded first, and it belongs to {owner}.",
            f"Run `wilsonsql install` as {owner}.",
        )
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


def require_schema_creation(session: "PostgresSession") -> None:
    [row] = session.rows(_DATABASE)
    if not row.may_create:
        raise DatabaseError(
            f"A tally is kept in a private schema, and role {row.role} may not create one.",
            f"Have a DBA run: GRANT CREATE ON DATABASE {row.database} TO {row.role};",
        )
