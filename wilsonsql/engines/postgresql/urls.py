"""Opens a connection from a URL, and keeps its password out of every message."""

import re
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from wilsonsql.errors import DatabaseError, UsageError

# Left to the operating system, a server that has gone silent is given up only after two hours.
_DEFAULTS = {
    "connect_timeout": 10,
    "keepalives_idle": 30,
    "keepalives_interval": 10,
    "fallback_application_name": "wilsonsql",
}


def connect(url: str) -> psycopg.Connection[Any]:
    url = re.sub(r"^postgres(?:ql)?(?:\+\w+)?://", "postgresql://", url.strip(), flags=re.I)
    # libpq's messages quote the parts that it misread, and those may be the password.
    malformed = UsageError(
        "The database URL cannot be read.",
        "Write postgresql://user:password@host:5432/database. In a password, write @ as %40, "
        "/ as %2F and % as %25.\nA file's URL is like sqlite:///app.db or duckdb:///app.duckdb.",
    )
    scheme = re.match(r"([\w+]+)://", url)
    if scheme and scheme[1] != "postgresql":
        raise UsageError(f"{scheme[1]}:// is not supported.", "Give a postgresql:// URL.")
    if "\0" in url or (scheme and re.match(r"[^/?]*/[^?]*@", url[scheme.end() :])):
        raise malformed
    try:
        options = conninfo_to_dict(url)
    except (psycopg.Error, UnicodeError):
        raise malformed from None
    host, port = (str(options.get(name, "")) for name in ("host", "port"))
    if "@" in host[1:] or not re.fullmatch(r"[\d,]*", port):
        raise malformed
    settings: dict[str, Any] = _DEFAULTS | options | {"client_encoding": "UTF8"}
    try:
        return psycopg.connect(autocommit=True, **settings)
    except (psycopg.Error, UnicodeError) as error:
        raise DatabaseError(
            f"Cannot connect to the database: {str(error).strip().splitlines()[0]}",
            "Check that the server is running, and the host, port, user and database in the URL.",
        ) from None
