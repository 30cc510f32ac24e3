"""A ranking's objects on MySQL and MariaDB, whether wanted or installed: names and fingerprints.

DDL is not transactional here, so new objects are built beside the old ones. A name is the ranking's
prefix, a tag, and the object's job. The tag of a table, a column or an index is `Layout.tag`. A
script cannot look up the triggers that it must drop, so theirs is one of two slots, in turn.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from wilsonsql.engines.common import fingerprints, naming
from wilsonsql.engines.common.catalog import SchemaObject
from wilsonsql.lifecycle.results import State
from wilsonsql.syntax.names import Name

SLOTS = ("a", "b")
#: The jobs of a tally's triggers, in the order of their template.
TRIGGERS = [
    f"{row}_{event}" for row in ("item", "vote") for event in ("insert", "update", "delete")
]


def slot(generation: int) -> str:
    return SLOTS[generation % 2]


@dataclass(frozen=True)
class MySQLObject(SchemaObject):
    tag: str = ""
    #: The table that it was made on. RENAME TABLE and CREATE TABLE LIKE take it to others.
    origin: str | None = None

    def __str__(self) -> str:
        return super().__str__() + " (the account that made it is gone)" * bool(self.state)


def _parse(name: str) -> tuple[str, str]:
    """The tag and the job."""
    named = naming.OBJECT.fullmatch(name)
    tag, _, job = named[2].partition("_") if named else ("", "", "")
    return tag, job


def query_of(view: str) -> str:
    """The catalog has only the query."""
    return re.sub(r"\ACREATE [A-Z ]*VIEW (`[^`]*`|[\w.])+\s+AS\s", "", view)


def view(name: Name, sql: str) -> MySQLObject:
    return MySQLObject("view", name, sql, job="view", fingerprint=view_fingerprint(sql))


def view_fingerprint(sql: str) -> str:
    """The server rewrites a query, but keeps its constants and the names that it reads and shows.

    It qualifies those names, and quotes our aliases too.
    """
    query = query_of(sql)
    tokens = ["", *fingerprints.tokens(query, backslashes=True), ""]
    names = {
        token.lower()
        for before, token, after in zip(tokens, tokens[1:], tokens[2:], strict=False)
        if token[0] == "`" and after[:1] not in (".", "(") and before.upper() != "COLLATE"
    }
    users = sorted(name for name in names if not re.fullmatch("`(.|wilsonsql_.*)`", name))
    constants = fingerprints.constants(fingerprints.unquoted(query, backslashes=True))
    return fingerprints.of(constants, users)


def table(name: Name, sql: str, generated: Iterable[str]) -> MySQLObject:
    """`generated` are the expressions of its generated columns."""
    tag, job = _parse(name.name)
    fingerprint = fingerprints.of(fingerprints.constants(" ".join(generated)))
    return MySQLObject("table", name, sql, job=job, fingerprint=fingerprint, tag=tag)


def column(name: Name, on: Name, sql: str, value: str, comment: str) -> MySQLObject:
    """The comment is the name of the ranking's score, then ` of ` and the name of the table."""
    score, _, origin = comment.partition(" of ")
    tag, job = _parse(name.name)
    if not job:
        tag, job = _parse(score)[0], "score_column"
    fingerprint = fingerprints.of(fingerprints.constants(value), bool(comment))
    return MySQLObject("column", name, sql, on, None, job, fingerprint, score, tag, origin)


def index(name: Name, on: Name, sql: str, keys: Iterable[str], origin: str | None) -> MySQLObject:
    tag, job = _parse(name.name)
    fingerprint = fingerprints.of([key.strip("`").lower() for key in keys])
    return MySQLObject("index", name, sql, on, None, job, fingerprint, "", tag, origin)


def trigger(name: Name, on: Name, sql: str, *, orphaned: bool = False) -> MySQLObject:
    """A client may strip its comments, and the server cannot show every character."""
    tag, job = _parse(name.name)
    body = fingerprints.tokens(sql.partition("FOR EACH ROW")[2], backslashes=True)
    fingerprint = fingerprints.of(re.sub(r"[^!-~]|\?", "", "".join(body)))
    state: State | None = "invalid" if orphaned else None
    return MySQLObject("trigger", name, sql, on, state, job, fingerprint, "", tag)
