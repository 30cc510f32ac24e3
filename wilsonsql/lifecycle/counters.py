"""Stored counters: how many votes they hold, and whether the options would misread them."""

from collections.abc import Iterator, Sequence
from typing import Any

from sqlglot import exp

from wilsonsql.declaration.layout import Layout
from wilsonsql.lifecycle.session import Session
from wilsonsql.lifecycle.suggestions import scale_for
from wilsonsql.options import Role, field_of
from wilsonsql.scores.sources import Limit, Percent, Rating, Source
from wilsonsql.syntax import expressions, shell
from wilsonsql.syntax.expressions import fill

#: Fewer odd rows than this, beside sound ones, say nothing of the options.
MANY = 5
ONE_IF = "CASE WHEN c THEN 1 ELSE 0 END"


def survey(
    session: Session, layout: Layout, source: Source, role: Role
) -> tuple[float, int, list[tuple[str, str]]]:
    """The votes, the counts that are out of range, and each fault with its fix.

    A few odd rows are usual. If most rows that have votes are odd, the options are at fault.
    """
    symbols = [f"x{n}" for n, _ in enumerate(source.inputs)]
    values = (layout.as_double(layout.sql(node)) for _, node in source.inputs)
    inputs = ", ".join(
        f"{value} AS {symbol}" for value, symbol in zip(values, symbols, strict=True)
    )
    kept = layout.where(layout.counted if role == "votes" else layout.condition)
    counts = source.over([*map(exp.column, symbols)]).counts(votes=_clean, amount=_signed)
    total = layout.sql(expressions.total(map(_clean, counts.values())))
    limits = list(source.limits())
    outputs = [f"SUM({total})", "MIN(x0)", "MAX(x0)"]
    for concerned, wrong, *_ in limits:
        tests = wrong.format(*symbols), " OR ".join(f"{symbols[n]} <> 0" for n in concerned)
        outputs += [f"SUM(CASE WHEN {test} THEN 1 ELSE 0 END)" for test in tests]
    listed = ", ".join(f"{output} AS c{n}" for n, output in enumerate(outputs))
    rows = f"(SELECT {inputs} FROM {layout.table(role)}{kept}) AS r"
    [(votes, least, most, *sums)] = session.rows(f"SELECT {listed} FROM {rows}")
    odd, voted = ([int(n or 0) for n in sums[start::2]] for start in (0, 1))
    faults = [
        _fault(layout, source, limit, n, least, most)
        for limit, n, of in zip(limits, odd, voted, strict=True)
        if n > of / 2 and n >= min(MANY, max(of, 2))
    ]
    return float(votes or 0), sum(odd), [*faults, *_fractions(layout, source, least, most)]


def _clean(node: exp.Expr) -> exp.Expr:
    return fill("CASE WHEN x > 0 AND x < 1e100 THEN x ELSE 0 END", x=node)


def _signed(node: exp.Expr) -> exp.Expr:
    return fill("CASE WHEN ABS(x) < 1e100 THEN x ELSE 0 END", x=node)


def _typed(layout: Layout, source: Source) -> Sequence[str]:
    """Each input as the user gave it."""
    options = dict.fromkeys(option for option, _ in source.inputs)
    given = (getattr(layout.ranking, field_of(option)) for option in options)
    return [text for each in given for text in ([each] if isinstance(each, str) else each)]


def _fault(
    layout: Layout, source: Source, limit: Limit, n: int, least: Any, most: Any
) -> tuple[str, str]:
    concerned, _, what, _ = limit
    option, text = source.inputs[concerned[0]][0], _typed(layout, source)[concerned[0]]
    rows = f"In {n:,} row{'s' * (n != 1)}"
    if concerned[1:]:
        options = " and ".join(source.inputs[n][0] for n in concerned)
        return f"{rows} the item {what}.", f"Check {options}: they may be the other way round."
    if isinstance(source, Rating) and concerned == [0]:
        scale = scale_for(least or most, most, of_means=True)
        fitting = shell.join("--mean-rating", text, "--scale", scale)
        return f"{rows} {option} {text} {what}.", f"It runs from {least:g} to {most:g}: {fitting}"
    fix = f"If the votes are stored below zero: {shell.join(option, f'abs({text})')}"
    return f"{rows} {option} {text} {what}.", "Check the column." if option == "--stars" else fix


def _fractions(layout: Layout, source: Source, least: Any, most: Any) -> Iterator[tuple[str, str]]:
    if isinstance(source, Percent) and most is not None and least >= 0 and 0 < most <= 1:
        text = _typed(layout, source)[0]
        yield (
            f"--percent {text} is never above 1, so it seems to be a fraction.",
            f"In its place: {shell.join('--mean-rating', text, '--scale', '0:1')}",
        )
