"""Refuses a change that the role may not make, and says which grant it lacks."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from wilsonsql.errors import DatabaseError
from wilsonsql.syntax.names import Name

if TYPE_CHECKING:
    from wilsonsql.engines.postgresql.session import PostgresSession


def require_owner(session: "PostgresSession", owned: Name) -> None:
    [row] = session.query("owner", owned.name, owned.schema)
    if not row.owns:
        raise DatabaseError(
            f"Role {row.role} lacks the privilege: only the owner of {row.name} may do this.",
            f"Connect as {row.owner}, or add --sql and give the script to a DBA.",
        )


def require_create(session: "PostgresSession", schema: str | None, *, schemas: bool) -> None:
    """With `schemas`, the role must be able to make a tally's own schema too."""
    [row] = session.query("rights", schema)
    if not (row.may_use and row.may_create):
        raise DatabaseError(
            f"Role {row.role} lacks the privilege to create objects in schema {row.schema}.",
            f"Have a DBA run: GRANT USAGE, CREATE ON SCHEMA {row.schema} TO {row.role};",
        )
    if schemas and not row.may_create_schema:
        raise DatabaseError(
            f"A tally is kept in a private schema, and role {row.role} may not create one.",
            f"Have a DBA run: GRANT CREATE ON DATABASE {row.database} TO {row.role};",
        )


def require_library(session: "PostgresSession", replaced: Sequence[str], *, create: bool) -> None:
    """`replaced` has the signatures of the functions that are to be renewed."""
    [row] = session.query("rights", "wilsonsql")
    if row.may_use and (owner := session.ask("other_owner", list(replaced))):
        raise DatabaseError(
            f"The function library must be upgraded first, and it belongs to {owner}.",
            f"Run `wilsonsql install` as {owner}.",
        )
    if row.may_use and (not create or (row.may_create if row.exists else row.may_create_schema)):
        return
    grant = f"GRANT USAGE{', CREATE' if create else ''} ON SCHEMA wilsonsql TO {row.role};"
    if not row.exists:
        grant = (
            f"CREATE SCHEMA wilsonsql AUTHORIZATION {row.role}; "
            "GRANT USAGE ON SCHEMA wilsonsql TO PUBLIC;"
        )
    raise DatabaseError(
        f"Role {row.role} lacks the privilege to {'install' if create else 'use'} the function "
        f"library in database {row.database}.",
        f"Have a DBA run {'`wilsonsql install`, or' if create else 'this'}: {grant}",
    )
