"""A ranking's objects on PostgreSQL, and the names that they get."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from wilsonsql.declaration.ranking import Ranking
from wilsonsql.declaration.stamp import Stamp, digest
from wilsonsql.lifecycle.objects import DbObject, InstalledRanking
from wilsonsql.syntax.names import Name

#: How each of our names ends: a hash of the ranking's label and one of the object's definition,
#: then for a partition's index one of the partition. An object that has no stamp is known by it.
NAME = r"^wilsonsql_(.*)_([0-9a-f]{4})([0-9a-f]{8}(?:_[0-9a-f]{6})?)$"
#: How the comment starts on each function that gives a page. Its suffix is its `checksum`.
MARKS = {
    "top": "wilsonsql: The first n rows of a ranking, found by index. ",
    "top_query": "wilsonsql: The query that a ranking's _top function runs. ",
    "thread": "wilsonsql: A page of a ranking's tree of replies, in reading order. ",
    "feed": "wilsonsql: The best n rows of a ranking in any of some parents. ",
}
#: The function in a tally's schema that scores its counts, if the library's does not.
TALLY_SCORER = "score_of"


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
    #: What its comment has after the stamp: for a view its query, and otherwise checksums.
    stored: str = ""

    @property
    def identity(self) -> tuple[str, str]:
        return self.kind, self.checksum

    @property
    def gives_pages(self) -> bool:
        """Such a function needs no stamp, as it comes and goes with the view."""
        return self.checksum in MARKS

    def __str__(self) -> str:
        return f"{self.kind} {self.name if self.kind == 'schema' else Name(self.name.name)}"


@dataclass
class PostgresRanking(InstalledRanking):
    objects: list[PostgresObject] = field(default_factory=list)  # type: ignore[assignment]
    #: Of the table that it ranks, or 0 if that is gone.
    table_oid: int = 0
    label_hash: str = ""
    #: The relations that its view reads, and the tally that is among them.
    reads: Sequence[int] = ()
    tally: PostgresObject | None = None
    #: Its view's columns, each with the oid of its type.
    columns: Sequence[Sequence[Any]] = ()
    #: The labels of other rankings of the table.
    other_labels: set[str] = field(default_factory=set)

    @property
    def view(self) -> PostgresObject | None:
        return next((each for each in self.objects if each.kind == "view"), None)

    @property
    def parts(self) -> list[PostgresObject]:
        return [each for each in self.objects if each.kind != "view"]

    @property
    def declared(self) -> Ranking | None:
        """Under the names that its tables and columns had when it was made."""
        return self.stamp.ranking if self.stamp else None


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
