"""The comment by which a migration records the ranking that it leaves behind.

From it, a later migration knows what to go back to, and autogenerate which rankings are its own.
"""

import re
from dataclasses import dataclass
from pathlib import Path

from wilsonsql.declaration import declarations
from wilsonsql.declaration.ranking import Ranking
from wilsonsql.errors import DatabaseError, UsageError
from wilsonsql.syntax import shell

_LINE = re.compile(r"^[ \t]*(?:#|--) (wilsonsql \{\"ranking\".*)$", re.MULTILINE)


@dataclass(frozen=True)
class Record:
    name: str
    #: Counts the migrations of this ranking.
    number: int
    #: None if the migration drops it.
    ranking: Ranking | None
    #: Whether it comes from a declaration beside the models.
    declared: bool = False

    def lines(self) -> list[str]:
        """For people, then for wilsonsql. Neither holds a line break."""
        record = declarations.write(
            ranking=self.name,
            format=declarations.FORMAT,
            migration=self.number,
            declared=self.declared,
            options=self.ranking.options() if self.ranking else {},
        )
        command = (
            self.ranking.command() if self.ranking else shell.join("wilsonsql", "drop", self.name)
        )
        return [f"Does the work of: {command}", record]


def latest(*folders: Path) -> dict[str, Record]:
    """The last record of each ranking in these folders' migrations."""
    paths = (p for f in folders for pattern in ("*.py", "*.sql") for p in f.rglob(pattern))
    records = [record for path in paths if path.is_file() for record in _records(path)]
    return {record.name: record for record in sorted(records, key=lambda record: record.number)}


def _records(path: Path) -> list[Record]:
    try:
        lines = _LINE.findall(path.read_text(encoding="utf-8", errors="replace"))
        return [_record(line, str(path)) for line in lines]
    except (OSError, DatabaseError):
        raise UsageError(
            f"The wilsonsql comment in {path} cannot be read.",
            "Restore that line, or upgrade wilsonsql if a newer one wrote it.",
        ) from None


def _record(line: str, bearer: str) -> Record:
    fields = declarations.read(
        line, bearer, ranking=str, migration=int, declared=bool, options=dict
    )
    ranking = declarations.ranking(fields["options"], bearer) if fields["options"] else None
    return Record(fields["ranking"], fields["migration"], ranking, fields["declared"])
