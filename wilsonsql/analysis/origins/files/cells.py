"""Numbers and times as people write them in cells, read in SQL.

Each parser is a DuckDB macro that gives the value, NULL for an empty cell, or an error. At first
it takes only plain numbers, which is fast. Any other cell prompts a scan of the whole column to
settle its decimal mark, and the macro is then defined again.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from wilsonsql.analysis.workspace import literal

#: Starts the text of an error raised in SQL. The check's number and the cell's text follow.
SIGNAL = "wilsonsql check "

_GAPS = " \xa0\u202f\u2009'’"
_OTHER = {".": ",", ",": "."}
_BARE = "translate(trim(x, ' \t\n\xa0'), '−０１２３４５６７８９', '-0123456789')"
_NUMERAL = f"rtrim({_BARE}, '% \xa0\u202f')"
# Dates that cannot be mistaken. With slashes, 01/02/2024 could be.
_DATES = [
    date + clock
    for date in ("%d.%m.%Y", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y")
    for clock in ("", " %H:%M", " %H:%M:%S")
]
_WORDED = (
    rf"CASE WHEN regexp_matches(x, '\d{{4}}') THEN epoch(try_strptime({_BARE}, {_DATES!r})) END"
)
_COMPACT = (
    r"CASE WHEN regexp_full_match(x, '(19|20)\d{6}(\d{4}|\d{6})?')"
    " THEN epoch(try_strptime(rpad(x, 14, '0'), '%Y%m%d%H%M%S')) END"
)
#: Whether x starts with a date that does not sort as text, be it readable or not.
IS_DATE = (
    r"regexp_matches(x, '^(\d\d?[./ -](\d\d?|[A-Za-z]{3,9})[./ -]|[A-Za-z]{3,9} \d\d?, )\d{4}\b')"
)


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


def _fits(mark: str) -> str:
    """Whether x is a number with this decimal mark."""
    point, group = f"[{mark}]", f"[{_OTHER[mark]}]"
    whole = (
        rf"\d+|[1-9]\d{{0,2}}(({group}\d{{3}})+|([{_GAPS}]\d{{3}})+)"
        rf"|[1-9]\d?({group}\d\d)+{group}\d{{3}}"
    )
    pattern = rf"[+-]?(({whole})({point}\d*)?|{point}\d+)([eE][+-]?\d\d?)?"
    return f"regexp_full_match({_NUMERAL}, {literal(pattern)})"


IS_NUMBER = f"({_fits('.')} OR {_fits(',')})"


def count_marks(texts: str) -> str:
    """A query for the `MarkCounts` of a relation's column x."""
    return f"""
        SELECT count(*) FILTER (point AND NOT comma), count(*) FILTER (comma AND NOT point),
               count(*) FILTER (point AND comma AND contains(x, ',')),
               count(*) FILTER (point AND comma AND contains(x, '.')),
               count(*) FILTER (point AND NOT contains(x, ',') AND NOT contains(x, '.'))
        FROM (SELECT x, {_fits(".")} AS point, {_fits(",")} AS comma
              FROM (SELECT DISTINCT x FROM {texts}))"""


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

    def quick(self, check: int) -> str:
        """The macro's body before the decimal mark is known."""
        if self.type is CellType.TIME:
            return self.full(check, None)
        return f"coalesce({self._plain('.')}, CASE WHEN x <> '' THEN {raising(check, 'x')} END)"

    def full(self, check: int, mark: str | None) -> str:
        """The macro's body, given the decimal mark."""
        fail = raising(check, "x")
        if self.type is CellType.TIME:
            return f"""coalesce({_time("x")}, {_time(_BARE)}, {_WORDED}, {_COMPACT},
                                CASE WHEN {_BARE} <> '' THEN {fail} END)"""
        fits = _fits(mark) if mark else f"{_fits('.')} AND NOT regexp_matches(x, '[.,]')"
        noise = literal(f"[{_GAPS}{_OTHER[mark or '.']}]")
        value = f"CAST(replace(regexp_replace({_NUMERAL}, {noise}, '', 'g'), ',', '.') AS DOUBLE)"
        percent = fail if self.hundred is None else f"{value} / {100 / self.hundred!r}"
        return f"""coalesce({self._plain(mark)}, CASE
            WHEN x IS NULL OR {_BARE} = '' THEN NULL
            WHEN NOT ({fits}) THEN {fail}
            WHEN contains(x, '%') THEN {percent}
            ELSE {value} END)"""

    @staticmethod
    def _plain(mark: str | None) -> str:
        """The value of digits that read the same with either mark; else NULL."""
        clear = "x NOT LIKE '%.___' AND right(x, 1) >= '0'" if mark == "." else "false"
        return (
            "CASE WHEN (x >= '0' AND x < ':' OR x >= '-0' AND x < '-:')"
            f" AND (NOT contains(x, '.') OR {clear})"
            " THEN TRY_CAST(x AS DOUBLE) END"
        )


def _time(text: str) -> str:
    """Seconds since 1970, from a date that starts with its year, or from Unix time."""
    return f"""CASE
        WHEN {text} LIKE '____-%' OR {text} LIKE '____/%'
        THEN epoch(TRY_CAST({text} AS TIMESTAMPTZ))
        ELSE {_unix(f"TRY_CAST({text} AS DOUBLE)")} END"""


def _unix(number: str) -> str:
    """Unix time in seconds, from one in seconds or milliseconds; NULL if it is plainly neither.

    The ranges leave out 202401310930 and 20240131093000, which are dates with no separators.
    """
    return (
        f"CASE WHEN {number} BETWEEN 1e8 AND 1e10 THEN {number}"
        f" WHEN {number} BETWEEN 3e11 AND 1e13 THEN {number} / 1000 END"
    )
