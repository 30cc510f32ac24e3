"""Opening a connection to MySQL or MariaDB, and putting the server's errors in our words."""

import socket
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from wilsonsql.engines.common.session import driver
from wilsonsql.errors import DatabaseError, UsageError

#: The codes of errors: a lock that was not had, a connection that is gone (PyMySQL gives 0 once it
#: has closed it), and a statement that was stopped.
LOCKED = (1205, 1213)
LOST = (0, 1053, 1927, 2006, 2013, 4031)
STOPPED = (1028, 1317, 1969, 3024)

#: The mode that our SQL is written for. A trigger keeps it, and in it no warning fails a vote.
SQL_MODE = "NO_ENGINE_SUBSTITUTION"

_AGAIN = "Run the command again; it finishes whatever this one began."
_ADVICE = {
    **dict.fromkeys(LOCKED, "Another session holds a lock. Try later, or raise --lock-patience."),
    **dict.fromkeys(STOPPED, f"If a timeout stopped it, raise that. {_AGAIN}"),
    **dict.fromkeys(
        (1044, 1142, 1143, 1227, 1345),
        "Connect as a user who has this privilege, or have it granted.",
    ),
    **dict.fromkeys((1290, 1792, 1836), "Connect to the primary, as a user who may write."),
    **dict.fromkeys(
        (1845, 1846),
        "It cannot be done while writes go on. Use `wilsonsql query`, or change the table first.",
    ),
    **dict.fromkeys((1901, 3109), "Leave the AUTO_INCREMENT column and odd functions out of it."),
    1045: "Check the user and the password in the URL.",
    1049: "Check the name of the database in the URL.",
    **dict.fromkeys(
        (1071, 1170), "Give --key, --within and --tiebreak columns that are short enough to index."
    ),
    1193: "Upgrade the server to the latest release of its series.",
    1356: "`wilsonsql status` says how to mend the ranking.",
    1419: "Have a DBA set log_bin_trust_function_creators = 1, or run the script from --sql.",
    1665: "Set binlog_format to ROW or MIXED.",
    1969: f"Raise max_statement_time for this user. {_AGAIN}",
    2003: "Check that the server is running, and the host and port or socket in the URL.",
    3024: f"Raise the server's max_execution_time. {_AGAIN}",
}
_OPTIONS = ("unix_socket", "charset", "ssl_ca", "ssl_cert", "ssl_key")
_SWITCHES = ("ssl_verify_cert", "ssl_verify_identity")


def flavour(connection: Any) -> str:
    return "mariadb" if "mariadb" in connection.get_server_info().lower() else "mysql"


def open_url(url: str, **settings: object) -> Any:
    """`settings` are more of PyMySQL's arguments."""
    pymysql = driver("pymysql", "mysql")
    try:
        parts = urlsplit(url)
        port, options = parts.port, dict[str, Any](parse_qsl(parts.query))
        # After a stray / ? or # in a password, the rest of it would be quoted as another part.
        if "@" in parts.path + parts.query + parts.fragment:
            raise ValueError
    except ValueError:
        raise UsageError(
            "The URL cannot be read.",
            "Write mysql://user:password@host:3306/database, with any of @ / ? # in the password "
            "percent-encoded.",
        ) from None
    if unknown := options.keys() - {*_OPTIONS, *_SWITCHES}:
        raise UsageError(
            f"The URL has an option that is not known: {min(unknown)}.",
            f"The options are {', '.join(_OPTIONS + _SWITCHES)}.",
        )
    for switch in options.keys() & set(_SWITCHES):
        options[switch] = options[switch].lower() not in ("0", "false", "no", "off")
    # As in the server's own client, to name an authority is to check the certificate by it.
    checked = options.setdefault("ssl_verify_cert", "ssl_ca" in options)
    if options.get("ssl_verify_identity") and not (checked and "ssl_ca" in options):
        raise UsageError(
            "ssl_verify_identity checks nothing unless the certificate is checked too.",
            "Add ssl_ca=FILE to the URL, and leave ssl_verify_cert out.",
        )
    try:
        return pymysql.connect(
            host=parts.hostname,
            port=port or 0,
            user=parts.username and unquote(parts.username),
            password=unquote(parts.password or "").encode(),
            database=unquote(parts.path[1:]) or None,
            autocommit=True,
            **options | settings | {"charset": "utf8mb4"},
        )
    except pymysql.Error as error:
        raise explained(error, "The connection failed. The driver") from None
    except OSError as error:
        raise UsageError(f"A TLS file cannot be read: {error}.", "Check the URL.") from None


@contextmanager
def borrowed(connection: Any, writing: bool) -> Iterator[Any]:
    """A caller's connection, which meanwhile commits each statement and is in our mode."""
    connection.ping(reconnect=False)  # which refreshes the status
    in_transaction, autocommit = connection.server_status & 1, connection.get_autocommit()
    if in_transaction and writing:
        raise UsageError(
            "The connection is in a transaction, which DDL would commit.", "Commit it first."
        )
    connection.query(f"SET @wilsonsql_callers_mode = @@sql_mode, sql_mode = '{SQL_MODE}'")
    try:
        connection.autocommit(autocommit or not in_transaction)
        yield connection
    finally:
        if connection.open:
            connection.query("SET sql_mode = @wilsonsql_callers_mode")
            connection.autocommit(autocommit)


def cancel(url: str, connection: Any) -> None:
    """Stop the connection's statement, from another. Any user may do that to their own."""
    try:
        with closing(open_url(url, read_timeout=10)) as other:
            other.query(f"KILL QUERY {connection.thread_id():d}")
    except (DatabaseError, connection.Error):  # so stop waiting for a server that does not answer
        with suppress(AttributeError, OSError):
            connection._sock.shutdown(socket.SHUT_RDWR)


def code(error: BaseException) -> int | None:
    return error.args[0] if error.args and isinstance(error.args[0], int) else None


def explained(error: Exception, speaker: str) -> DatabaseError:
    if (number := code(error)) in LOST:
        return DatabaseError("The connection to the server was lost.", _AGAIN)
    message = str(error.args[-1]).rstrip(".")
    return DatabaseError(f"{speaker} says: {message}.", _ADVICE.get(number or 0, ""))
