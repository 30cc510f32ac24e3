"""Recomputes a ranking from its source rows with the Python reference."""

import itertools
import math
import operator
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from typing import Any

from wilsonsql.engines import plain, preflight, reading
from wilsonsql.engines.layout import Layout, truth
from wilsonsql.engines.session import Session
from wilsonsql.lifecycle.audit import Audit, Item
from wilsonsql.lifecycle.results import Report, Verification


def verify(
    session: Session, layout: Layout, faults: list[str], report: Report, *, indexed: bool
) -> Verification:
    """`faults` are those that are known already."""
    audit = Audit(layout.ranking)
    if fault := preflight.key_fault(session, layout):
        faults.append(f"the key {fault}, so pages can skip or repeat rows")
    else:
        with closing(_items(session, layout)) as items:
            audit.check(items, report)
        faults += audit.faults
    if audit.faults and layout.ranking.votes and indexed:
        faults.append("the tally has drifted; to mend it: wilsonsql verify --repair")
    parents = [layout.quote(name) for name in layout.ranking.within_columns]
    if indexed and session.sorts(reading.ordered(layout, [], parents) + " LIMIT 1"):
        faults.append("no index serves the order, so every page sorts the table")
    name = str(layout.ranking.view_name)
    return Verification(name, audit.rows, audit.worst_error, faults, audit.notes, indexed)


def _items(session: Session, layout: Layout) -> Generator[Item, None, None]:
    """Each item's source row, its row of the view and its votes, all from one snapshot."""
    ranking, keys = layout.ranking, [f"_{key}" for key in layout.keys]
    double = "CAST({} AS DOUBLE)".format
    # The source's query has no use for totals, which the reference makes from the votes.
    unsummed = None
    if ranking.vote_rows:
        nothing = ", ".join(f"NULL AS _{symbol}" for symbol in layout.recipe.inputs)
        unsummed = f"SELECT {plain.listed(layout, layout.keys)}, {nothing} FROM {layout.table()}"
        unsummed += " LIMIT 0"
    tables, tables["wilsonsql_rows"] = plain.sources(layout, unsummed)
    inputs = [] if ranking.vote_rows else [f"_{symbol}" for symbol in layout.recipe.inputs]
    arguments = [double(f"_{symbol}") for symbol in layout.arguments]
    copied = [*ranking.within_columns, *layout.own_order]
    shown = [layout.quote(name) for name in ("score", *ranking.counts_shown)]
    sides = [
        (
            keys,
            [*inputs, *map(double, inputs), *arguments, *(f"_{layout.outputs[c]}" for c in copied)],
            "wilsonsql_rows",
        ),
        (
            [layout.quote(name) for name in ranking.key_columns],
            [*shown, *map(layout.quote, copied)],
            layout.view,
        ),
        _votes(layout) if ranking.vote_rows else _stored(layout),
    ]
    n, m = len(inputs), len(shown)
    copies = 2 * n + len(arguments)
    for key, (sources, views, rest) in _by_key(session, tables, sides):
        if not (sources or views):  # votes for no item, or a row that --where leaves out
            continue
        source, view = sources[0] if sources else (), views[0] if views else ()
        yield Item(
            key,
            _counts(source[:n], source[n : 2 * n]) if sources else None,
            source[2 * n : copies],
            tuple([math.nan if x is None else float(x) for x in view[:m]]) if views else None,
            rest[0][0] if ranking.column and rest else None,
            source[copies:] == view[m:] or _alike(source[copies:], view[m:]),
            rest if ranking.vote_rows else (),
        )


def _counts(stored: Sequence[Any], doubles: Sequence[Any]) -> tuple[Any, ...]:
    """Only a whole number is more exact as it is stored than as a double."""
    return tuple([a if type(a) is int else b for a, b in zip(stored, doubles, strict=True)])


#: The SQL of a key, of some values, and of what follows FROM.
_Side = tuple[Sequence[str], Sequence[str], str]


def _votes(layout: Layout) -> _Side:
    votes = layout.ranking.vote_rows
    assert votes
    weight = votes.clauses.get("--weight")
    facts = [
        "1" if weight is None else f"CAST({layout.sql(weight)} AS DOUBLE)",
        layout.sql(layout.age) if votes.half_life else "NULL",
        *(layout.sql(truth(condition)) for condition in votes.conditions.values()),
    ]
    names = [f"_fact{n}" for n in range(len(facts))]
    keys = [f"_{key}" for key in layout.keys]
    named = ", ".join(f"{fact} AS {name}" for fact, name in zip(facts, names, strict=True))
    rows = (
        f"SELECT {plain.listed(layout, layout.item)}, {named}"
        f" FROM {layout.table('votes')}{layout.where(layout.counted)}"
    )
    return keys, ["COUNT(*)", *names], f"({rows}) AS v GROUP BY {', '.join(keys + names)}"


def _stored(layout: Layout) -> _Side:
    keys = [layout.sql(node) for node in layout.keys.values()]
    if column := layout.ranking.score_column:
        return keys, [layout.quote(column)], layout.table()
    return keys, [], f"{layout.table()} WHERE FALSE"


def _by_key(
    session: Session, tables: dict[str, str], sides: Sequence[_Side]
) -> Iterator[tuple[str, list[list[tuple[Any, ...]]]]]:
    """For each key, the rows of each side. The engine says which keys are equal."""
    keys = [f"_k{n}" for n in range(len(sides[0][0]))]
    ends = [0, *itertools.accumulate(len(values) for _, values, _ in sides)]
    selects = []
    for side, (key, values, source) in enumerate(sides):
        padded = ["NULL"] * ends[side] + [*values] + ["NULL"] * (ends[-1] - ends[side + 1])
        outputs = [f"{sql} AS {name}" for sql, name in zip(key, keys, strict=True)]
        outputs += [f"{sql} AS _v{n}" for n, sql in enumerate(padded)]
        selects.append(f"SELECT {side} AS _side, {', '.join(outputs)} FROM {source}")
    query = (
        f"{plain.common_tables(tables)}SELECT DENSE_RANK() OVER (ORDER BY {', '.join(keys)}), u.*"
        f" FROM ({' UNION ALL '.join(selects)}) AS u ORDER BY 1"
    )
    start = 2 + len(keys)
    spans = [slice(start + a, start + b) for a, b in itertools.pairwise(ends)]
    for _, group in itertools.groupby(session.stream(query), key=operator.itemgetter(0)):
        rows: list[list[tuple[Any, ...]]] = [[] for _ in sides]
        for row in group:
            rows[row[1]].append(row[spans[row[1]]])
        yield ",".join(map(str, row[2:start])), rows


def _alike(source: Sequence[Any], view: Sequence[Any]) -> bool:
    return all(a == b or (a != a and b != b) for a, b in zip(source, view, strict=False))
