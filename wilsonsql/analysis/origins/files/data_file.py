"""An opened file: its columns by header, its rows by number, and rows of the wrong shape."""

import csv
import itertools
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sqlglot import Tokenizer

from wilsonsql.analysis.workspace import Workspace
from wilsonsql.errors import Error, nearest
from wilsonsql.syntax.names import is_word, quote

_LONGEST_LINE = 2**24
MOST_REJECTS = 100_000
_TOTALS = re.compile(r"(grand |sub)?totals?:?|sum:?", re.IGNORECASE)


def _folded(name: str) -> str:
    """A header, letter case and stray spaces aside."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def normalized(name: str) -> str:
    """A header with its words run together, so that `Up Votes` is `up_votes`."""
    return re.sub(r"[\s_-]", "", _folded(name))


def as_typed(name: str) -> str:
    """A column as it is written in an expression, inside a shell's double quotes."""
    plain = is_word(name) and name.upper() not in Tokenizer.KEYWORDS
    return name if plain else quote(name).replace('"', '\\"')


@dataclass(eq=False)
class DataFile:
    """A file that DuckDB can read."""

    work: Workspace
    #: What messages call it.
    title: str
    #: SQL for a `FROM`.
    relation: str
    #: As written. A header that is empty or repeated has a made-up name in `types`.
    headers: list[str]
    types: dict[str, str] = field(init=False)
    #: SQL for whether a row is read at all.
    kept: str = field(init=False)

    def __post_init__(self) -> None:
        self.types = self.work.columns(self.relation)
        self.kept = self.has_content

    def find(self, name: str, *, loosely: bool = True) -> str | None:
        """The column with this header."""
        for form in (str, _folded, normalized)[: 3 if loosely else 2]:
            pairs = zip(self.types, self.headers, strict=True)
            found = [column for column, header in pairs if form(header) == form(name)]
            if len(found) > 1:
                raise Error(
                    f"{self.title} has {len(found)} columns called {name}.",
                    "Give them different headers.",
                )
            if found:
                return found[0]
        return name if name in self.types else None

    def require(self, name: str, option: str) -> str:
        if column := self.find(name):
            return column
        guess = nearest(name, self.types)
        raise Error(
            f"{option} reads the column {name}, which {self.title} does not have.",
            f"Did you mean {guess}? " * bool(guess)
            + f"Its columns are: {', '.join(self.types)[:600]}.",
        )

    @property
    def has_content(self) -> str:
        """SQL that is false for an empty row."""
        return "true"

    def row_number(self, ordinal: int) -> int:
        """Where the user finds the relation's nth row."""
        return ordinal

    def check_shape(self) -> None:
        """After a scan, raise if it passed over any row."""


@dataclass(eq=False)
class CsvFile(DataFile):
    #: The text below the header, in UTF-8.
    body: Path
    delimiter: str
    header_row: int

    @property
    def has_content(self) -> str:
        # The comparison is cheap and settles nearly every row; the trim settles the others.
        columns = [quote(name) for name in self.types]
        rest = f"trim(concat({', '.join(columns)})) <> ''"
        return f"CASE WHEN {columns[0]} BETWEEN '!' AND '~' THEN true ELSE {rest} END"

    def row_number(self, ordinal: int) -> int:
        with self.body.open(encoding="utf-8") as text:
            rows = enumerate(records(text, self.delimiter), self.header_row + 1)
            width = len(self.headers)
            read = (n for n, row in rows if len(row) >= width and not any(row[width:]))
            return next(itertools.islice(read, ordinal - 1, None), self.header_row + ordinal)

    def check_shape(self) -> None:
        table = f"{self.body.stem}_rejects"
        if not self.work.value("SELECT 1 FROM duckdb_tables() WHERE table_name = ?", table):
            return
        for line, kind, text in self.work.rows(
            f"SELECT line, error_type, csv_line FROM {table} WHERE trim(csv_line, ?) <> ''"
            f" OR (SELECT count(*) FROM {table}) >= {MOST_REJECTS} ORDER BY line LIMIT 1",
            f' \t\n"`\xa0{self.delimiter}',
        ):
            problem = {
                "MISSING COLUMNS": f"has fewer cells than the header's {len(self.headers)}",
                "TOO MANY COLUMNS": f"has more cells than the header's {len(self.headers)}",
                "UNQUOTED VALUE": "has a quote that does not close at the end of its cell",
            }.get(kind, f"cannot be read ({kind.lower()})")
            raise Error(
                f"Row {self.header_row + line} of {self.title} {problem}: {text.strip()[:120]!r}.",
                f"Mend or remove the row. A cell that holds {self.delimiter!r} needs double "
                "quotes around it, and a quote inside it is written twice.",
            )

    def totals(self) -> tuple[str, str] | None:
        """The column and label by which the last row calls itself a total, if it does."""
        with self.body.open("rb") as body:
            body.seek(max(self.body.stat().st_size - 2**16, 0))
            lines = body.read().decode(errors="ignore").split("\n")
        last = next((line for line in reversed(lines) if line.strip(f' "{self.delimiter}')), "")
        cells = zip(self.types, next(records([last], self.delimiter), []), strict=False)
        column, label = next(((c, text.strip()) for c, text in cells if text.strip()), ("", ""))
        return (column, label) if _TOTALS.fullmatch(label) else None


def records(lines: Iterable[str], delimiter: str, *, trim: bool = True) -> Any:
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_LINE))
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=trim)


def unique_names(names: Iterable[str]) -> list[str]:
    """The names, with a number added to any that is empty or, letter case aside, repeated."""
    taken: dict[str, str] = {}
    for position, name in enumerate(names, 1):
        name = name or f"column{position}"
        while name.casefold() in taken:
            name += f"_{position}"
        taken[name.casefold()] = name
    return list(taken.values())
