"""The comment that says an object is ours, and the names that our indexes get."""

import hashlib
import json
import re
from dataclasses import dataclass, field
from typing import Any

from wilsonsql.declaration import declarations
from wilsonsql.declaration.ranking import Ranking
from wilsonsql.syntax.names import Name

PREFIX = "wilsonsql {"
#: A concurrent build cannot set a comment, so until it has one an index is known by its name.
INDEX_NAME = r"^(wilsonsql_.*_[0-9a-f]{4})([0-9a-f]{8})(_[0-9a-f]{6})?$"

#: The fields of a mark that are written only if they hold something.
_OPTIONAL = {"options": dict, "parts": dict, "generation": int, "settings": dict, "body": str}


@dataclass(frozen=True)
class Mark:
    #: Ties a ranking's objects together. It is the name that the ranking had when it was made.
    label: str
    #: Of the definition of the object that bears the mark.
    checksum: str
    options: dict[str, Any]
    #: On the view: the checksum of each part that the ranking needs, by role.
    parts: dict[str, str] = field(default_factory=dict)
    #: Goes into each checksum, so that a part can be rebuilt beside one with the same definition.
    generation: int = 0
    #: Session settings that gave the ranking's date literals their meaning.
    settings: dict[str, str] = field(default_factory=dict)
    #: On a function: the checksum of its body.
    body: str = ""

    @property
    def prefix(self) -> str:
        """How the comment starts; SQL recognises an object by this."""
        return self.text().partition(', "format": ')[0]

    @property
    def family(self) -> str:
        """How the comment on each of the ranking's objects starts."""
        return self.text().partition('"checksum": ')[0]

    def text(self) -> str:
        rest = {name: value for name in _OPTIONAL if (value := getattr(self, name))}
        return declarations.write(
            ranking=self.label, checksum=self.checksum, format=declarations.FORMAT, **rest
        )

    def declaration(self, bearer: Name) -> Ranking:
        return declarations.ranking(self.options, str(bearer))

    @classmethod
    def read(cls, comment: str, bearer: str) -> "Mark":
        fields = declarations.read(comment, bearer, ranking=str, checksum=str, options=dict)
        rest = {name: fields[name] for name in _OPTIONAL if name in fields}
        if any(type(value) is not _OPTIONAL[name] for name, value in rest.items()):
            raise declarations.damaged(bearer)
        mark = cls(fields["ranking"], fields["checksum"], **rest)
        texts = [mark.label, mark.checksum, *mark.parts.values(), *mark.settings.values()]
        if not all(isinstance(text, str) and "\0" not in text for text in texts):
            raise declarations.damaged(bearer)
        return mark


def checksum(*values: object) -> str:
    return declarations.checksum(*values, digits=8)


def body_checksum(body: str) -> str:
    return hashlib.sha256(body.encode()).hexdigest()[:8]


def naming(name: Name) -> str:
    """A pattern, to be matched in either case, for the marks that hold this name in any schema."""
    written = json.dumps(name.name.replace('"', '""'))[1:-1]
    return rf"""[."]\s*{re.escape(written)}\s*['"\\]"""


def name_stem(label: str) -> str:
    readable = label.rpartition(".")[2].replace('"', "").encode()[:28].decode(errors="ignore")
    return f"wilsonsql_{readable}_"


def name_prefix(label: str) -> str:
    return name_stem(label) + checksum(label)[:4]


def partition_index_name(parent_index: str, partition: str) -> str:
    return f"{parent_index}_{checksum(partition)[:6]}"
