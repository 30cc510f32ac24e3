"""A ranking's objects on PostgreSQL, and the names that they get."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from wilsonsql.declaration.stamp import Stamp, digest
from wilsonsql.lifecycle.objects import DbObject
from wilsonsql.lifecycle.results import State
from wilsonsql.syntax.names import Name

#: How each of our names ends: a hash of the ranking's label and one of the object's definition,
#: then for a partition's index one of the partition. An object that has no stamp is known by it.
NAME = r"^wilsonsql_(.*)_([0-9a-f]{4})([0-9a-f]{8}(?:_[0-9a-f]{6})?)$"
#: How the comment on a ranking's `_top` function starts.
TOP_MARK = "wilsonsql: The first n rows of a ranking, found by index. "
#: The `checksum` of that function.
TOP = "top"
#: The function in a tally's schema that scores its counts, if the library's does not.
TALLY_SCORER = "score_of"
SCORER_ARGUMENTS = "(float8, float8, float8, float8)"


@dataclass(frozen=True)
class PostgresObject(DbObject):
    """A tally is one object: a schema or, in format 1, a table."""

    #: Of its definition. An object with another definition is built beside it.
    checksum: str = ""
    #: For a column, its table's.
    oid: int = 0
    attnum: int = 0
    stamp: Stamp | None = field(default=None, compare=False)
    is_partitioned: bool = False
    #: For a tally: what is missing from it or edited in it.
    damage: Mapping[str, State] = field(default_factory=dict, compare=False)

    @property
    def identity(self) -> tuple[str, str]:
        return self.kind, self.checksum

    def __str__(self) -> str:
        return f"{self.kind} {self.name if self.kind == 'schema' else Name(self.name.name)}"


def part_name(label: str, checksum: str) -> str:
    readable = label.rpartition(".")[2].replace('"', "").encode()[:28].decode(errors="ignore")
    return f"wilsonsql_{readable}_{label_hash(label)}{checksum}"


def label_hash(label: str) -> str:
    return digest(label)[:4]


def partition_index_name(parent_index: str, partition: str) -> str:
    return f"{parent_index}_{digest(partition)[:6]}"


def schema_stem(label: str) -> str:
    """A tally's schema has a name that needs no quotes."""
    return f"wilsonsql_{re.sub('[^a-z0-9_]', '', label.rpartition('.')[2].lower())[:28]}_"


def schema_name(label: str, checksum: str, view_schema: str) -> str:
    """Each schema that has a ranking of this name gets a tally of its own."""
    return schema_stem(label) + text_hash(view_schema + checksum, 12)


def text_hash(text: str, digits: int = 8) -> str:
    """The same as the templates work out in SQL."""
    return hashlib.sha256(text.encode()).hexdigest()[:digits]
