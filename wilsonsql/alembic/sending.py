"""Sending SQL through SQLAlchemy as if to the driver itself."""

from typing import Any

import sqlalchemy as sa


def send(
    connection: sa.Connection, sql: str, parameters: Any = ()
) -> tuple[Any, list[tuple[Any, ...]]]:
    """The cursor's description, and the rows. Raises the driver's own errors."""
    try:
        result = connection.exec_driver_sql(
            sql, parameters or None, execution_options={"no_parameters": not parameters}
        )
        if not result.returns_rows:
            return None, []
        return result.cursor.description, [tuple(row) for row in result]
    except sa.exc.DBAPIError as error:
        raise error.orig or error  # noqa: B904  (it keeps its own cause)
