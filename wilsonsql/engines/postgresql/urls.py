"""Opens a connection from a URL, and keeps its password out of every message."""

import re
from typing import Any
from urllib.parse import unquote

import psycopg
from psycopg.conninfo import conninfo_to_dict

from wilsonsql.errors import DatabaseError, UsageError
from wilsonsql.syntax import names

# Left to the operating system, a server that has gone silent is given up only after two hours.
_DEFAULTS = {
    "connect_timeout": 10,
    "keepalives_idle": 30,
    "keepalives_interval": 10,
    "fallback_application_name": "wilsonsql",
}
#: Parameters that Prisma's projects have in DATABASE_URL. They say nothing of how to connect.
_PRISMAS = ("schema", "connection_limit", "pool_timeout", "socket_timeout", "pgbouncer")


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
    url, search_path = _without_prismas(url) if scheme else (url, "")
    try:
        options = conninfo_to_dict(url)
    except (psycopg.Error, UnicodeError) as error:
        unknown = re.search(r'invalid URI query parameter: "(\w+)"', str(error))
        if unknown and "@" not in url.partition("?")[2]:
            raise UsageError(
                f"PostgreSQL does not know the URL's parameter {unknown[1]}.",
                "Give --db the same URL without it.",
            ) from None
        raise malformed from None
    if search_path:
        options["options"] = f"{options.get('options', '')} -c search_path={search_path}".strip()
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


def _without_prismas(url: str) -> tuple[str, str]:
    """The URL as libpq takes it, and the search path for its `schema`, unless that is public."""
    address, _, query = url.partition("?")
    given = [part.partition("=") for part in query.split("&") if part]
    schema = next((unquote(value) for name, _, value in given if name == "schema"), "public")
    kept = "&".join("".join(part) for part in given if part[0] not in _PRISMAS)
    path = "" if schema == "public" else re.sub(r"[\s\\]", r"\\\g<0>", names.quote(schema))
    return f"{address}?{kept}" if kept else address, path
