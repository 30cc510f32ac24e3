"""The folder `sql/mysql/`, which MariaDB shares."""

from wilsonsql.engines.common.templates import Templates
from wilsonsql.syntax import formatting


def _as_string(statement: str) -> str:
    """A string to PREPARE, which keeps the statement's lines."""
    wrapped = formatting.wrap(statement.strip(), backslashes=True, width=formatting.WIDTH - 4)
    return "'\n" + wrapped.replace("\\", "\\\\").replace("'", "''") + "\n'"


SQL = Templates("mysql", as_string=_as_string)
