"""The commands `rank`, `fit`, `compare` and `explain`."""

import os
import sys
from contextlib import nullcontext
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

import wilsonsql
from wilsonsql.analysis.options import OF_A_PRIOR_TABLE, OF_A_RANKING, OF_THE_ORDER
from wilsonsql.cli import findings, options, output
from wilsonsql.cli.options import (
    Db,
    FormatOption,
    Given,
    RankingName,
    grouped,
    option,
    optional,
    parameters,
    switch,
)
from wilsonsql.cli.output import Format
from wilsonsql.errors import UsageError
from wilsonsql.options import Group

_KINDS = "A CSV, TSV, Parquet or JSON file, or - for standard input."
_RANK_ONLY = (*OF_A_PRIOR_TABLE, *OF_THE_ORDER, "gravity")

_DATA = parameters(field for field in OF_A_RANKING if field not in ("table", *_RANK_ONLY)) | {
    "votes": optional(str, "The table or file of votes.", "V", Group.VOTE_ROWS.value),
    "encoding": optional(str, "Such as cp1252; else UTF-8.", "NAME", "Files"),
    "decimal": optional(str, "The decimal mark, if the cells leave it open.", ". or ,", "Files"),
    "dates": optional(
        str, "The order of 01/02/2024, if the cells leave it open.", "dmy or mdy", "Files"
    ),
    "separator": optional(str, "The text between cells, if it is unusual: ::", "TEXT", "Files"),
    "names": optional(list[str], "The columns of a FILE that has no header.", "A,B,…", "Files"),
    "votes_names": optional(list[str], "The same for the file of --votes.", "A,B,…", "Files"),
}
_TABLE = {"table": optional(str, "The table of items.", "T", "Database")}
_FileOrTable = Annotated[
    str | None, typer.Argument(metavar="[FILE]", help=f"{_KINDS} Or give --table or --votes.")
]


@grouped(data=_DATA | parameters(_RANK_ONLY))
def rank(
    data: Given,
    file: Annotated[str | None, typer.Argument(metavar="FILE", help=_KINDS)] = None,
    limit: Annotated[
        int | None, option("How many rows, of each parent; all by default.", "N")
    ] = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """Rank a file: print its rows and their scores, best first. Needs no database."""
    from wilsonsql.analysis.ranked import ranked

    if file is None and sys.stdin.isatty():
        raise UsageError("No file was given.", "Name one, or pipe it in.")
    with ranked(file or "-", limit, data, output.report) as result:
        if format == Format.TABLE:
            for page in result.pages():
                output.table(list(result.columns), page, result.numeric)
        else:
            sys.stdout.buffer.writelines(result.blocks(format))


@grouped(data={f: o for f, o in (_DATA | _TABLE).items() if f not in ("at", "half_life")})
def fit(
    data: Given,
    file: _FileOrTable = None,
    by: Annotated[
        list[str] | None, option("Also fit a prior for each group, such as author_id.", "C,…")
    ] = None,
    write: Annotated[
        str | None, option("Store those priors in this table or, for a file, this file.", "P")
    ] = None,
    replace: Annotated[bool, switch("--replace", "Refill what --write names.")] = False,
    limit: Annotated[int, option("How much of the top to show.", "N")] = 10,
    format: FormatOption = Format.TABLE,
    db: Db = None,
) -> None:
    """Fit a prior to the votes, and show how it would change the top."""
    result = wilsonsql.fit(
        file,
        db=_database(file, db, data),
        by=by or (),
        write=write,
        replace=replace,
        limit=limit,
        report=output.report,
        **data,
    )
    findings.fit(result, format)


_option = partial(optional, panel="Backtest")
_BACKTEST = {
    "scores": _option(list[str], "The scores to try, in place of the usual ones.", "S,…"),
    "priors": _option(list[str], "Priors to try, beside the flat and the fitted one.", "UP:DOWN,…"),
    "half_lives": _option(
        list[str], "Half-lives to try; by default three that suit the votes.", "TIME,…"
    ),
    "split": _option(float, "The share of the votes to rank on; 0.7 by default.", "P"),
    "cutoff": _option(datetime, "Rank on the votes before this time, in UTC.", "TIME"),
    "top": _option(int, "How many items make the top; a tenth by default.", "N"),
    "seed": _option(int, "Of every random choice; 0 by default.", "N"),
}


@grouped(data=_DATA | _TABLE, backtest=_BACKTEST)
def compare(
    data: Given,
    backtest: Given,
    file: _FileOrTable = None,
    order_by: Annotated[
        str | None, option("Your present ORDER BY, to show which rows would move.", "SQL")
    ] = None,
    limit: Annotated[int, option("How much of the top --order-by shows.", "N")] = 20,
    report: Annotated[Path | None, option("Also write a page with plots.", "FILE.html")] = None,
    format: FormatOption = Format.TABLE,
    db: Db = None,
) -> None:
    """Backtest scores, priors and half-lives on your own votes."""
    from wilsonsql.analysis.comparing import html_report
    from wilsonsql.analysis.workspace import atomic_write

    if report and report.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"--report would write a page to {report}.", "End its name in .html.")
    with atomic_write(report) if report else nullcontext() as draft:  # a bad path fails at once
        result = wilsonsql.compare(
            file,
            db=_database(file, db, data),
            order_by=order_by,
            limit=limit,
            report=output.report,
            **backtest,
            **data,
        )
        if draft:
            draft.write_text(html_report.html(result), encoding="utf-8")
    if report:
        output.report(f"Wrote {report}.")
    findings.comparison(result, format)


def explain(
    name: RankingName,
    key: Annotated[
        str, typer.Argument(metavar="KEY", help="An item's key; if composite, with commas.")
    ],
    other: Annotated[str | None, typer.Argument(metavar="[KEY]", help="A second item.")] = None,
    within: Annotated[
        list[str] | None, option("The parent, if the key is unique only inside one.", "VALUE")
    ] = None,
    format: FormatOption = Format.TABLE,
    db: Db = None,
) -> None:
    """Say why an item stands where it does, or why one is ahead of another."""
    result = wilsonsql.explain(options.database(db), name, key, other, within=within or ())
    findings.explanation(result, format)


ALL = (rank, fit, compare, explain)


def _database(file: str | None, db: str | None, data: Given) -> str | None:
    """None if the votes are in a file."""
    named = data.keys() & {"table", "votes"}
    if file is not None or not named:
        return db
    if named == {"votes"} and db is None and os.path.isfile(data["votes"]):
        return None
    return options.database(db)
