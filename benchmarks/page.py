"""Writes a run's figures into docs/benchmarks.md, each table under its `<!-- figures: NAME -->`."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from benchmarks import plan
from benchmarks.engines import TITLES
from benchmarks.inputs import HEAVY
from benchmarks.results import MILLION, THOUSAND, Case, Figure, Result
from benchmarks.suites import bayes, plpython, voting, wilson
from benchmarks.table import cost, number

#: A figure's row and column, or None if the table leaves it out.
Place = tuple[str, str] | None


def _ratio(figure: Figure) -> str:
    return "" if figure.ratio is None else number(figure.ratio, 2)


def _ours(figure: Figure) -> str:
    return cost(figure.ours, figure.unit, 2)


def _both(figure: Figure) -> str:
    return _ours(figure) + f", {_ratio(figure)}×" * (figure.ratio is not None)


@dataclass(frozen=True)
class Pivot:
    corner: str
    suites: tuple[str, ...]
    place: Callable[[Case, Figure], Place]
    #: Figures that share a cell stand in the order in which they were measured.
    cell: Callable[[Figure], str] = _ratio

    def _text(self, figures: list[Figure]) -> str:
        texts = []
        for figure in figures:
            # One cost beside several alternatives is given once.
            again = (
                self.cell is _both and figure is not figures[0] and figure.ours == figures[0].ours
            )
            text = f"{_ratio(figure)}×" if again else self.cell(figure)
            texts.append(f"**{text}**" if figure.met is False else text)
        return " / ".join(texts)

    def render(self, results: Iterable[Result]) -> str:
        cells: dict[tuple[str, str], list[Figure]] = {}
        for result in (result for result in results if result.case.suite in self.suites):
            for figure in result.figures:
                if place := self.place(result.case, figure):
                    cells.setdefault(place, []).append(figure)
        if not cells:
            return "Not measured.\n"
        rows, columns = (list(dict.fromkeys(names)) for names in zip(*cells, strict=True))
        lines = [[self.corner, *columns], ["---", *["--:"] * len(columns)]]
        lines += [[row, *(self._text(cells.get((row, c), [])) for c in columns)] for row in rows]
        return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def _size(rows: int) -> str:
    return f"{rows / 10**6:g}M" if rows >= 10**6 else f"{rows:,}"


def _by_input(case: Case) -> tuple[str, str]:
    size = f", {_size(case.rows)}" if case.input == HEAVY else ""
    return case.input + size, TITLES[case.engine]


def _scans(case: Case, figure: Figure) -> Place:
    shown = figure.job == wilson.SCAN and figure.interface != "view"
    return _by_input(case) if shown else None


def _views(case: Case, figure: Figure) -> Place:
    shown = figure.job in (wilson.SCAN, wilson.BY_INDEX) and figure.interface == "view"
    return _by_input(case) if shown else None


def _scores(case: Case, figure: Figure) -> Place:
    by_query = case.suite == "bayes" and figure.interface == "query"
    if not (by_query or figure.interface in ("expr", "view")) or figure.job == bayes.BY_INDEX:
        return None
    other = f", {case.input}" if case.suite == "bayes" and case.input != HEAVY else ""
    return f"`{figure.job}`{' by `query`' * by_query}{other}", TITLES[case.engine]


def _growth(case: Case, figure: Figure) -> Place:
    if (case.input, case.rows) != (HEAVY, MILLION):
        return None
    shown = figure.alternative in (wilson.FIRST_PAGE, voting.TENTH) or figure.job == bayes.BY_INDEX
    shown |= figure.job.startswith(voting.WITHDRAWAL) and figure.job.endswith(f"{MILLION:,}")
    return (f"{figure.job}, against {figure.alternative}", TITLES[case.engine]) if shown else None


def _per_row(case: Case, figure: Figure) -> Place:
    per_row = figure.job.endswith(plpython.A_ROW)
    return (figure.job.removesuffix(plpython.A_ROW), case.input) if per_row else None


def _price(case: Case, figure: Figure) -> Place:
    return TITLES[case.engine], figure.job


def _voting(case: Case, figure: Figure) -> Place:
    if figure.job.startswith(voting.WITHDRAWAL) or figure.alternative == voting.TENTH:
        return None
    return figure.job, f"{figure.interface}, against {figure.alternative}"


def _against(case: Case, figure: Figure) -> Place:
    return figure.job, f"against {figure.alternative}" if figure.alternative else figure.interface


def _by_interface(case: Case, figure: Figure) -> Place:
    return figure.job, figure.interface


def _decay(case: Case, figure: Figure) -> Place:
    shown = figure.interface == "_top" or figure.goal is not None
    size = f", {_size(case.rows)}" * (case.rows != MILLION)
    return (figure.job, case.input + size) if shown else None


def _tallies(case: Case, figure: Figure) -> Place:
    size = f", {_size(case.rows)}" * (case.suite == "cluster")
    return figure.job + size, TITLES[case.engine]


def _live(case: Case, figure: Figure) -> Place:
    change, _, measure = figure.job.partition(", ")
    return measure, f"`{change}`"


def _commands(case: Case, figure: Figure) -> Place:
    sized = figure.job.startswith(("create", "verify"))
    if (not sized and case.rows != THOUSAND) or figure.job.startswith(("install", "explain")):
        return None
    return figure.job + f", {_size(case.rows)}" * sized, TITLES[case.engine]


def _startup(case: Case, figure: Figure) -> Place:
    return "command line", f"`{figure.job}`"


def _files(case: Case, figure: Figure) -> Place:
    return figure.job, f"{_size(case.rows)} rows"


TABLES = {
    "scans": Pivot("Input", ("wilson",), _scans),
    "views": Pivot("Input", ("wilson",), _views, _both),
    "growth": Pivot("Job", ("wilson", "bayes", "voting"), _growth, _both),
    "scores": Pivot("Score", ("scores", "bayes"), _scores),
    "plpython": Pivot("Call", ("plpython",), _per_row),
    "price": Pivot("Engine", ("price",), _price, _both),
    "voting": Pivot("Write", ("voting",), _voting, _both),
    "contention": Pivot("16 clients", ("contention",), _against, _both),
    "reading": Pivot("Top 20", ("reading",), _against, _both),
    "minutes": Pivot("Cost", ("steady",), _by_interface, _both),
    "decay": Pivot("Top 20", ("decay",), _decay, _both),
    "pages": Pivot(
        "Page", ("threads", "feeds", "gravity", "sorts", "authors"), _by_interface, _both
    ),
    "tallies": Pivot("Job", ("tallies", "cluster"), _tallies, _both),
    "live": Pivot("", ("live", "upgrade"), _live, _both),
    "commands": Pivot("Command, rows", ("commands",), _commands, _ours),
    "startup": Pivot("", ("startup",), _startup, _both),
    "files": Pivot("Job", ("files",), _files, _both),
}


def _machine(results: list[Result]) -> str:
    machines = dict.fromkeys(result.machine for result in results)
    versions = {TITLES[r.case.engine]: r.version for r in results if r.version}
    engines = ", ".join(map(" ".join, versions.items()))
    goals = [f.met for result in results for f in result.figures if f.met is not None]
    return f"{'; '.join(machines)}. {engines}.\nOf {len(goals)} goals, {sum(goals)} are met.\n"


def write(page: Path, kept: Mapping[Case, Result]) -> None:
    """Replaces the lines from each marker to the next empty line."""
    order = {case: n for n, case in enumerate(plan.CASES)}
    results = sorted(kept.values(), key=lambda result: order.get(result.case, len(order)))

    def filled(marker: re.Match[str]) -> str:
        name = marker["name"]
        return marker[1] + (
            _machine(results) if name == "machine" else TABLES[name].render(results)
        )

    text = page.read_text(encoding="utf-8")
    text = re.sub(r"(<!-- figures: (?P<name>\w+) -->\n)(?:.+\n)*", filled, text)
    page.write_text(text, encoding="utf-8")
