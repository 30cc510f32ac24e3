"""A ranking's objects on MySQL and MariaDB, whether wanted or installed: names and fingerprints.

DDL is not transactional here, so new objects are built beside the old ones. A name is the ranking's
prefix, a tag, and the object's job. The tag of a table, a column or an index is `Layout.tag`. A
script cannot look up the triggers that it must drop, so theirs is one of two slots, in turn.
"""

import re
from dataclasses import dataclass
from functools import cached_property

from wilsonsql.engines.common import fingerprints, naming
from wilsonsql.engines.common.catalog import SchemaObject
from wilsonsql.options import Role

SLOTS = ("a", "b")
#: What MariaDB keeps of a comment that it runs.
_UNHIDDEN = "SETSTATEMENTinnodb_snapshot_isolation=OFFFOR"
#: The jobs of a tally's triggers, in the order of their template, and the table of each.
TRIGGERS: dict[str, Role] = {
    **dict.fromkeys(("item_insert", "item_update", "item_delete"), "table"),
    **dict.fromkeys(("vote_insert", "vote_update", "vote_delete"), "votes"),
}


def slot(generation: int) -> str:
    return SLOTS[generation % 2]


@dataclass(frozen=True)
class MySQLObject(SchemaObject):
    """A column's comment is the name of the ranking's score, and its origin follows that."""

    #: An index's columns; or the expressions of a generated column, or of all those of a table.
    parts: tuple[str, ...] = ()
    #: The table that it was made on. RENAME TABLE and CREATE TABLE LIKE take it to others.
    origin: str | None = None

    @property
    def tag(self) -> str:
        named = self.kind == "column" and naming.OBJECT.fullmatch(self.comment)
        return (self.suffix or (named[2] if named else "")).partition("_")[0]

    @property
    def job(self) -> str:
        return self.suffix.partition("_")[2] if self.suffix else super().job

    @cached_property
    def fingerprint(self) -> str:
        if self.kind == "view":
            return _view_fingerprint(query_of(self.sql))
        if self.kind == "index":
            return fingerprints.of([key.strip("`").lower() for key in self.parts])
        if self.kind == "trigger":
            # A client may strip its comments, and the server cannot show every character.
            body = fingerprints.tokens(self.sql.partition("FOR EACH ROW")[2], backslashes=True)
            text = re.sub(r"[^!-~]|\?", "", "".join(body))
            return fingerprints.of(text.replace(_UNHIDDEN, ""))
        constants = fingerprints.constants(" ".join(self.parts))
        if self.kind == "column":
            return fingerprints.of(constants, bool(self.comment))
        return fingerprints.of(constants)

    def __str__(self) -> str:
        return super().__str__() + " (the account that made it is gone)" * bool(self.state)


def query_of(view: str) -> str:
    """The catalog has only the query."""
    return re.sub(r"\ACREATE [A-Z ]*VIEW (`[^`]*`|[\w.])+\s+AS\s", "", view)


def _view_fingerprint(query: str) -> str:
    """The server rewrites a query, but keeps its constants and the names that it reads and shows.

    It qualifies those names, and quotes our aliases too.
    """
    tokens = ["", *fingerprints.tokens(query, backslashes=True), ""]
    names = {
        token.lower()
        for before, token, after in zip(tokens, tokens[1:], tokens[2:], strict=False)
        if token[0] == "`" and after[:1] not in (".", "(") and before.upper() != "COLLATE"
    }
    users = sorted(name for name in names if not re.fullmatch("`(.|wilsonsql_.*)`", name))
    constants = fingerprints.constants(fingerprints.unquoted(query, backslashes=True))
    return fingerprints.of(constants, users)
