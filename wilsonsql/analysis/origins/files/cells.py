"""Chooses how to read a column's cells. The reading itself is in `sql/analysis/cells.sql`.

Each parser is a DuckDB macro that gives the value, NULL for an empty cell, or an error. At first
it takes only plain numbers, which is fast. Any other cell prompts a scan of the whole column to
settle its decimal mark or the order of its dates, and the macro is then defined again.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

#: Starts the text of an error raised in SQL. The check's number and the cell's text follow.
SIGNAL = "wilsonsql check "
_OTHER = {".": ",", ",": "."}


class CellType(Enum):
    #: A number of votes, and so most likely whole.
    COUNT = auto()
    #: A percentage or a mean rating, and so not in the thousands.
    RATING = auto()
    #: Any other number.
    TERM = auto()
    TIME = auto()


class MarkCounts(NamedTuple):
    """How many of a column's cells can be read in each way."""

    point_only: int
    comma_only: int
    either_with_comma: int
    either_with_point: int
    unmarked: int

    @property
    def mark(self) -> str | None:
        if not self.point_only + self.comma_only:
            return None
        return "." if self.point_only >= self.comma_only else ","


def raising(check: int, text: str = "''") -> str:
    return f"error('{SIGNAL}{check}:' || {text})"


def decimal_mark(
    cell_type: CellType, own: MarkCounts, others: Sequence[MarkCounts], *, semicolons: bool
) -> str | None:
    """A column's decimal mark, or None if a cell such as 1.234 could be read in two ways."""
    if own.mark or not own.either_with_comma + own.either_with_point:
        return own.mark or "."
    marks = {other.mark for other in others} - {None}
    elsewhere = marks.pop() if len(marks) == 1 else None
    if own.either_with_comma and own.either_with_point:
        return elsewhere
    seen = "," if own.either_with_comma else "."
    if cell_type is CellType.RATING:
        return seen
    if elsewhere:
        # Among commas, a count of 1,234 is not made a fraction on another column's word.
        doubtful = cell_type is CellType.COUNT and seen == elsewhere == "," and not semicolons
        return None if doubtful else elsewhere
    if not semicolons:
        return None if cell_type is CellType.COUNT and seen == "." else "."
    # Whole numbers, beside several that have just three digits after the mark: those are thousands.
    grouped = own.unmarked and own.either_with_comma + own.either_with_point >= 3
    return _OTHER[seen] if cell_type is CellType.COUNT and grouped else None


@dataclass(frozen=True)
class CellParser:
    """One way to read text."""

    type: CellType
    #: What 100% stands for, if a cell may end in a per cent sign.
    hundred: float | None = None
    #: Whether NaN, which data frames write for an unknown mean, is an empty cell.
    takes_nan: bool = False

    def quick(self, fail: str) -> str:
        """The macro's body before the decimal mark is known. `fail` is SQL for a wrong cell."""
        if self.type is CellType.TIME:
            return self.full(fail, None)
        return f"coalesce(cell_plain(x, '.'), CASE WHEN x <> '' THEN {fail} END)"

    def full(self, fail: str, mark: str | None) -> str:
        """The macro's body, given the decimal mark or the order of dates."""
        if self.type is CellType.TIME:
            return f"cell_time(x, '{mark or ''}', {fail})"
        if self.takes_nan:
            fail = f"CASE WHEN lower(cell_bare(x)) <> 'nan' THEN {fail} END"
        divisor = "NULL" if self.hundred is None else 100 / self.hundred
        return f"cell_number(x, '{mark or ''}', {divisor}, {fail})"
