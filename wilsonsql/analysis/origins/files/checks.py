"""Runs SQL over the files, and turns what it raises into the row, the cell and the fix."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import duckdb
from sqlglot import exp

from wilsonsql import resources
from wilsonsql.analysis.origins.files import cells
from wilsonsql.analysis.origins.files.cells import CellParser, CellType, MarkCounts
from wilsonsql.analysis.origins.files.data_file import DataFile, as_typed
from wilsonsql.analysis.workspace import Workspace, literal, named_query
from wilsonsql.errors import Error, UsageError
from wilsonsql.syntax import expressions
from wilsonsql.syntax.names import quote


@dataclass(frozen=True)
class Check:
    """Something that SQL raises an error about."""

    file: DataFile
    option: str
    node: exp.Expr
    #: SQL for the text to show.
    text: str
    #: For a cell, how it is read. Otherwise `fault` finds the row, and `problem` describes it.
    parser: CellParser | None = None
    fault: str = ""
    problem: tuple[str, str] = ("", "")


class Checks:
    def __init__(self, work: Workspace, files: Sequence[DataFile], decimal: str | None) -> None:
        if decimal not in (None, ".", ","):
            raise UsageError(f"--decimal cannot be {decimal!r}.", "Give . or ,")
        self.work = work
        self.files = files
        self.decimal = decimal
        self.checks: list[Check] = []
        #: The decimal mark of each parser that has one settled, by its check's number.
        self._marks: dict[int, str | None] = {}
        work.rows(resources.read_sql(resources.SQL / "analysis" / "cells.sql")[1])

    def add(self, check: Check) -> int:
        if check not in self.checks:
            self.checks.append(check)
            number = len(self.checks) - 1
            if check.parser:
                self._define(number, check.parser.quick(cells.raising(number, "x")))
                if self.decimal:
                    self._settle(number, self.decimal)
        return self.checks.index(check)

    def run(self, statement: str) -> None:
        """Run a statement that reads the files, and raise for any row or cell that is wrong."""
        while raised := self._attempt(statement):
            if not self._settle_marks():
                self._check_shapes()
                raise self._explain(*raised)
        self._check_shapes()

    def holds(self, relation: str, condition: str) -> bool:
        """Whether any row meets a condition."""
        query = f"SELECT 1 AS one FROM {relation} WHERE {condition} LIMIT 1"
        self.run(f"CREATE OR REPLACE TABLE held AS {query}")
        return bool(self.work.rows("FROM held"))

    def _attempt(self, statement: str) -> tuple[int, str] | None:
        try:
            self.work.rows(statement)
        except duckdb.InvalidInputException as error:
            if found := re.search(rf"{cells.SIGNAL}(\d+):(.*)", str(error), re.DOTALL):
                return int(found[1]), found[2]
            raise
        return None

    def _check_shapes(self) -> None:
        for file in self.files:
            file.check_shape()

    def _define(self, number: int, body: str) -> None:
        self.work.rows(f"CREATE OR REPLACE MACRO cell_{number}(x) AS {body}")

    def _settle(self, number: int, mark: str | None) -> None:
        parser = self.checks[number].parser
        assert parser
        self._marks[number] = mark
        self._define(number, parser.full(cells.raising(number, "x"), mark))

    def _settle_marks(self) -> bool:
        """Settle the decimal marks. False if that was done before."""
        counted: dict[int, MarkCounts] = {}
        for number, check in enumerate(self.checks):
            if (
                check.parser
                and check.parser.type is not CellType.TIME
                and number not in self._marks
            ):
                query = named_query("count_marks", text=check.text, file=check.file.relation)
                counted[number] = MarkCounts(*self.work.rows(query)[0])
                self._settle(number, counted[number].mark or ".")  # a later text may read this one
        for number, own in counted.items():
            check = self.checks[number]
            assert check.parser
            file = check.file
            others = [s for n, s in counted.items() if self.checks[n].file is file]
            semicolons = file.delimiter == ";"
            mark = cells.decimal_mark(check.parser.type, own, others, semicolons=semicolons)
            self._settle(number, mark)
        return bool(counted)

    def _explain(self, number: int, text: str) -> Error:
        check = self.checks[number]
        file = check.file
        for other, each in enumerate(self.checks):  # to find the row, pass over other faults
            if each.parser:
                self._define(other, each.parser.full("NULL", self._marks.get(other)))
        fault = check.fault or f"{check.text} = {literal(text)}"
        numbered = f"(SELECT *, row_number() OVER () AS wilsonsql_row FROM {file.relation})"
        names = expressions.columns_of([check.node])
        cell = f"CAST({quote(names[0])} AS VARCHAR)" if len(names) == 1 else check.text
        found = self.work.rows(
            f"SELECT wilsonsql_row, {cell} FROM {numbered}"
            f" WHERE ({file.kept}) AND ({fault}) LIMIT 1"
        )
        ordinal, shown = found[0] if found else (None, text)
        row = "A row" if ordinal is None else f"Row {file.row_number(ordinal)}"
        cause, fix = (
            _misread(check, text, self._marks.get(number)) if check.parser else check.problem
        )
        columns = f"column{'s' * (len(names) != 1)} {' and '.join(names)}"
        shown = repr(shown[:80]) + f" gives {text[:80]!r}, which" * bool(text and text != shown)
        return Error(f"{row} of {file.title}, {columns}: {shown} {cause}.", fix)


def _misread(check: Check, text: str, mark: str | None) -> tuple[str, str]:
    """What is wrong with a cell, and the fix."""
    assert check.parser
    name = as_typed(next(iter(expressions.columns_of([check.node])), "x"))
    if check.parser.type is CellType.TIME:
        return "is not a time that can be read in only one way", (
            "Write 2024-01-31 09:30, or Unix seconds or milliseconds, or give the format with "
            f"\"to_date({name}, 'DD/MM/YYYY')\"."
        )
    if text.strip().endswith("%"):
        return f"is a percentage, where {check.option} needs a plain number", (
            f"Use --percent with --voters, or in place of {name} write "
            f"\"replace({name}, '%', '')::float / 100\"."
        )
    extract = (
        f"An expression can extract the number: in place of {name} write "
        f"\"regexp_extract({name}, '-?[0-9][0-9.,]*')\". No match then means no votes."
    )
    if not re.fullmatch(r"\s*[+-]?[0-9.,]*[0-9][0-9.,]*\s*", text):
        return "is not a number", extract
    if mark:
        return f"is not a number with the decimal mark {mark!r}, as the others are", extract
    return "could be read in two ways, with a decimal mark or with thousands", (
        "Give the decimal mark, --decimal . or --decimal , or let an expression remove the "
        f"thousands mark: \"translate({name}, '.,', '')\"."
    )
