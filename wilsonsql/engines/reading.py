"""Reading a ranking: its best rows, and the queries that an application should send."""

from collections.abc import Sequence

from wilsonsql.engines.layout import Layout
from wilsonsql.engines.session import Session
from wilsonsql.errors import UsageError
from wilsonsql.lifecycle import refusals
from wilsonsql.lifecycle.results import Queries, Report, Rows


def _order(layout: Layout) -> list[str]:
    return [layout.quote(name) for name in layout.ranking.order]


def _descending(keys: Sequence[str]) -> str:
    # On every engine here, a NULL comes last in a descending order.
    return "ORDER BY " + ", ".join(f"{key} DESC" for key in keys)


def ordered(layout: Layout, conditions: Sequence[str], leading: Sequence[str] = ()) -> str:
    order = _descending([*leading, *_order(layout)])
    return f"SELECT * FROM {layout.view}{layout.where(*conditions)}\n{order}"


def page(layout: Layout, conditions: Sequence[str], limit: int) -> str:
    return f"{ordered(layout, conditions)} LIMIT {limit:d}"


def queries(layout: Layout, parameter: str, raw: str | None) -> Queries:
    """`parameter` is how the engine writes the parameter with the number {}."""
    within, order = layout.ranking.within_columns, _order(layout)
    parent = [f"{layout.quote(c)} = {parameter.format(n)}" for n, c in enumerate(within, 1)]
    if layout.ranking.half_life:  # scores move between pages, so they make no cursor
        return Queries(page(layout, parent, 20), f"{page(layout, parent, 20)} OFFSET 20", None)
    cursor = [(key, parameter.format(n)) for n, key in enumerate(order, len(within) + 1)]
    seek = _by_seeks if layout.dialect.name == "sqlite" else _by_range
    return Queries(page(layout, parent, 20), seek(layout, parent, cursor), raw)


def _by_range(layout: Layout, parent: list[str], cursor: list[tuple[str, str]]) -> str:
    # Written out, as MySQL finds no range of an index in a row comparison.
    after = "{} < {}".format(*cursor[-1])
    for key, value in reversed(cursor[:-1]):
        below, level = f"{key} < {value}", f"{key} = {value}"
        if "tiebreak" in layout.own_order and key == layout.quote("tiebreak"):
            below += f" OR {key} IS NULL AND {value} IS NOT NULL"
            level = f"({level} OR {key} IS NULL AND {value} IS NULL)"
        after = f"({below} OR {level} AND {after})"
    return page(layout, [*parent, "{} <= {}".format(*cursor[0]), after], 20)


def _by_seeks(layout: Layout, parent: list[str], cursor: list[tuple[str, str]]) -> str:
    """In one condition, SQLite would seek by the first column alone, and walk through its ties."""
    order, seeks = _order(layout), []
    for n, (key, value) in enumerate(cursor):
        level = (f"{earlier} = {its}" for earlier, its in cursor[:n])
        tests = " AND ".join([*parent, *level, f"{key} < {value}"])
        rows = f"SELECT * FROM {layout.view} WHERE {tests}"
        seeks.append(f"SELECT * FROM ({rows}\n  {_descending(order[n:])} LIMIT 20)")
    return "\nUNION ALL ".join(reversed(seeks)) + f"\n{_descending(order)} LIMIT 20"


def top(
    session: Session, layout: Layout, limit: int, within: Sequence[object], report: Report
) -> Rows:
    parents = layout.ranking.within_columns
    refusals.check_parents(layout.ranking.view_name, parents, within, report)
    view = session.table(layout.ranking.view_name) if within else None
    for parent, value in zip(parents, within, strict=False):
        # MySQL would compare the text as 0.
        if view and view.column(parent).category == "number" and not _is_number(value):
            raise UsageError(f"--within {value} is not a number.", f"Give a value of {parent}.")
    sql = page(layout, [f"{layout.quote(parent)} = \0" for parent in parents[: len(within)]], limit)
    if within and session.placeholder == "%s":
        sql = sql.replace("%", "%%")
    return session.named_rows(list(layout.outputs), sql.replace("\0", session.placeholder), *within)


def _is_number(value: object) -> bool:
    try:
        float(value if isinstance(value, int) else str(value))
    except ValueError:
        return False
    return True
