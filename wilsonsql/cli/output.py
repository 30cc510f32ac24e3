"""Printing. Results go to stdout; progress and advice go to stderr."""

import csv
import itertools
import json
import math
import re
import sys
from collections.abc import Mapping, Sequence
from datetime import date, time
from decimal import Decimal
from enum import StrEnum
from typing import Any, TextIO

from wilsonsql import spreadsheets

Row = Mapping[str, Any]

_NUMBERS = (int, float, Decimal)
#: Deeper replies are set in no further, or the table would outgrow the terminal.
_DEEPEST = 20
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


def say(text: str, file: TextIO | None = None) -> None:
    print("\n".join(map(_printable, text.split("\n"))), file=file, flush=True)


def report(text: str) -> None:
    say(text, sys.stderr)


def rows(columns: Sequence[str], data: Sequence[Row], format: Format) -> None:
    {Format.TABLE: _table, Format.CSV: _csv, Format.JSON: _json}[format](columns, data)


def tree(columns: Sequence[str], data: Sequence[Row], format: Format) -> None:
    """A thread. In a table, each row's first cell is set in by its depth."""
    if format == Format.TABLE:
        first = columns[0]
        data = [{**r, first: "  " * min(r["depth"], _DEEPEST) + _text(r[first])} for r in data]
    rows(columns, data, format)


def _printable(text: str) -> str:
    """Keeps stored text from moving the cursor or recolouring the terminal."""
    return _CONTROLS.sub(lambda match: repr(match[0])[1:-1], text)


def _text(value: Any) -> str:
    """A float keeps every digit, so that a printed score works as a page cursor."""
    if isinstance(value, (bool, list, tuple, dict)):
        return json.dumps(value, default=_text, ensure_ascii=False)
    if isinstance(value, bytes):
        return f"\\x{value.hex()}"
    if isinstance(value, (date, time)):
        return value.isoformat()
    return "" if value is None else str(value)


def table(
    headers: Sequence[str], columns: Sequence[Sequence[str]], numeric: Sequence[bool]
) -> None:
    """Padded here because Rich's own table cuts or wraps a score to fit the terminal."""
    padded = itertools.starmap(_column, zip(headers, columns, numeric, strict=True))
    print("\n".join(map(str.rstrip, map("  ".join, zip(*padded, strict=True)))))


def _table(columns: Sequence[str], data: Sequence[Row]) -> None:
    texts = [[_text(row[c]) for row in data] for c in columns]
    table(columns, texts, [any(type(row[c]) in _NUMBERS for row in data) for c in columns])


def _column(header: str, texts: Sequence[str], numeric: bool) -> list[str]:
    """The header, its rule and the cells, all of one width."""
    cells, pad = [header, *texts], str.rjust if numeric else str.ljust
    whole = "".join(cells)
    if not whole.isprintable():
        cells = list(map(_printable, cells))
    if whole.isascii():
        width = max(map(len, cells))
        cells = list(map(pad, cells, itertools.repeat(width)))
    else:
        from rich.cells import cell_len

        sizes = list(map(cell_len, cells))
        width = max(sizes)
        cells = [pad(c, width + len(c) - size) for c, size in zip(cells, sizes, strict=True)]
    cells.insert(1, "-" * width)
    return cells


def _csv(columns: Sequence[str], data: Sequence[Row]) -> None:
    def cell(value: Any) -> str:
        text = _text(value)
        return text if isinstance(value, _NUMBERS) else spreadsheets.defused(text)

    writer = csv.writer(sys.stdout)
    writer.writerow(map(cell, columns))
    writer.writerows([cell(row[c]) for c in columns] for row in data)


def _json(columns: Sequence[str], data: Sequence[Row]) -> None:
    def encode(value: Any) -> str:
        if isinstance(value, Decimal) and value.is_finite():
            return str(value)  # the json module would round it to a double
        if isinstance(value, (float, Decimal)) and not math.isfinite(value):
            value = str(Decimal(value))  # JSON has no NaN or Infinity
        return json.dumps(value, default=_text, ensure_ascii=False)

    objects = (", ".join(f"{encode(c)}: {encode(row[c])}" for c in columns) for row in data)
    print("[" + ",".join(f"\n  {{{fields}}}" for fields in objects) + "\n" * bool(data) + "]")
