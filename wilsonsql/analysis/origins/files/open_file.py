"""Opens a CSV, TSV, Parquet or JSON file as a relation in DuckDB."""

import gzip
import io
import itertools
import re
import shutil
import sys
import zlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import duckdb

from wilsonsql.analysis.options import File
from wilsonsql.analysis.origins.files.data_file import (
    MOST_REJECTS,
    CsvFile,
    DataFile,
    normalized,
    records,
    unique_names,
)
from wilsonsql.analysis.workspace import Workspace, path_literal, read_csv, struct
from wilsonsql.errors import Error, UsageError

_DELIMITERS = ",;\t|"
_LINES_TO_FIND_A_HEADER = 100
_JSON = (".json", ".jsonl", ".ndjson")
_OLD_EXCEL, _ZIP = b"\xd0\xcf\x11\xe0", b"PK\x03\x04"


def open_file(
    work: Workspace, file: File, tag: str, wanted: Collection[str], encoding: str | None
) -> DataFile:
    """`wanted` holds the words of the options: the header is the row that has most of them."""
    title = "standard input" if str(file) == "-" else str(file)
    work.set_activity(f"reading {title}")
    path = _seekable(file, work.folder / f"{tag}.input")
    with path.open("rb") as raw:
        magic = raw.read(4)
    if magic == b"PAR1":
        relation = f"read_parquet({path_literal(path)}, hive_partitioning = false)"
        return DataFile(work, title, relation, list(work.columns(relation)))
    if magic in (_OLD_EXCEL, _ZIP):
        raise Error(f"{title} is a workbook or an archive.", "Save the sheet as CSV in UTF-8.")
    body = work.folder / f"{tag}.text"
    with _text(path, title, encoding) as text, body.open("w", encoding="utf-8", newline="") as copy:
        head = list(itertools.islice(text, _LINES_TO_FIND_A_HEADER))
        start = "".join(line[:1000] for line in head).lstrip()
        if not start.strip(f'{_DELIMITERS}" \n'):
            raise Error(f"{title} is empty.", "Export it again, with a header and its rows.")
        if "\0" in head[0]:
            raise UnicodeError
        is_json = path.suffix.lower() in _JSON or re.match(r'\[\s*[{\]]|\{\s*"', start)
        header = None if is_json else _find_header(head, wanted)
        copy.writelines(head[header.lines if header else 0 :])
        shutil.copyfileobj(text, copy, 2**20)
    return _delimited(work, title, body, header) if header else _json(work, title, body)


def _seekable(file: File, spare: Path) -> Path:
    if str(file) != "-" and Path(file).is_file():
        return Path(file).absolute()
    with spare.open("wb") as copy:
        if str(file) == "-":
            shutil.copyfileobj(sys.stdin.buffer, copy)
        else:
            with open(file, "rb") as pipe:
                shutil.copyfileobj(pipe, copy)
    return spare


@contextmanager
def _text(path: Path, title: str, encoding: str | None) -> Iterator[IO[str]]:
    """Python decodes, since DuckDB knows few encodings and refuses mixed line ends."""
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    plain = encoding is None or normalized(encoding) == "utf8"
    try:
        io.TextIOWrapper(io.BytesIO(), encoding or "utf-8")
    except LookupError:
        raise UsageError(
            f"There is no encoding called {encoding}.", "Try utf-8, cp1252 or utf-16."
        ) from None
    try:
        with opener(path, "rt", encoding="utf-8-sig" if plain else encoding) as text:
            yield text
    except UnicodeError:
        raise Error(
            f"{title} is not text in the encoding {encoding or 'UTF-8'}.",
            "Name its encoding, such as --encoding cp1252 or utf-16, or save it as UTF-8.",
        ) from None
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise Error(f"{title} is cut short or damaged.", "Copy or export it again.") from None


@dataclass(frozen=True)
class _Header:
    cells: list[str]
    delimiter: str
    row: int
    lines: int


def _find_header(head: Sequence[str], wanted: Collection[str]) -> _Header:
    words = {normalized(word) for word in wanted} - {""}
    candidates = []
    for delimiter in _DELIMITERS:
        reader = records(head, delimiter)
        rows = [(cells, reader.line_num) for cells in reader]
        for n, (cells, lines) in enumerate(rows):
            names = [cell.strip() for cell in cells]
            while (
                names and not names[-1] and not any(any(r[len(names) - 1 :]) for r, _ in rows[n:])
            ):
                names.pop()  # a separator at the end of each row
            named = len(words & {normalized(name) for name in names})
            # A row of data may hold one of the words too, but hardly two.
            merit = (named > 1 and named, len(names) > 1 and sum(map(bool, names)) > 1, named, -n)
            candidates.append(((*merit, len(names)), _Header(names, delimiter, n + 1, lines)))
    return max((c for c in candidates if c[1].cells), key=lambda c: c[0])[1]


def _delimited(work: Workspace, title: str, body: Path, header: _Header) -> DataFile:
    relation = read_csv(
        body,
        dict.fromkeys(unique_names(header.cells), "VARCHAR"),
        header.delimiter,
        f"store_rejects = true, rejects_limit = {MOST_REJECTS}, "
        f"rejects_table = '{body.stem}_rejects', rejects_scan = '{body.stem}_scans'",
    )
    return CsvFile(work, title, relation, header.cells, body, header.delimiter, header.row)


def _json(work: Workspace, title: str, body: Path) -> DataFile:
    source = f"{path_literal(body)}, records = true, hive_partitioning = false"
    try:
        found = work.columns(f"read_json({source}, sample_size = -1, map_inference_threshold = -1)")
    except (duckdb.InvalidInputException, duckdb.BinderException) as error:
        said = str(error).splitlines()[0].partition(": ")[2].replace(str(body), title)
        raise Error(
            f"{title} cannot be read as JSON: {said}",
            "Give an array of objects, or one object on each line.",
        ) from error
    # Whatever else was detected, such as a date, stays as it was written.
    kept = ("BIGINT", "UBIGINT", "DOUBLE", "BOOLEAN", "VARCHAR")
    columns = struct({name: type_ if type_ in kept else "JSON" for name, type_ in found.items()})
    return DataFile(work, title, f"read_json({source}, columns = {columns})", list(found))
