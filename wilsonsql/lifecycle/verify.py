"""Recomputes a ranking from its source rows with the Python reference."""

import itertools
import math
from collections.abc import Generator, Iterable, Mapping, Sequence
from contextlib import closing
from operator import itemgetter
from typing import Any

from wilsonsql.declaration.layout import Layout, truth
from wilsonsql.lifecycle import checks
from wilsonsql.lifecycle.audit import Audit, Item
from wilsonsql.lifecycle.pages import Pages
from wilsonsql.lifecycle.results import Report
from wilsonsql.lifecycle.session import Session
from wilsonsql.options import Role

# No engine merges a subquery that has a limit into the join, so each is read once, and then hashed
# or indexed.
_APART = f"LIMIT {2**62}"


def audit(session: Session, pages: Pages, report: Report, *, has_tally: bool = False) -> Audit:
    result = Audit(pages.layout.ranking, session.clock_lag())
    with closing(_items(session, pages, has_tally)) as items:
        result.check(items, report)
    return result


def source_rows(layout: Layout) -> tuple[str, str, dict[str, list[str]]]:
    """A subquery of the ranked rows, the join to their priors, and the columns by their use."""
    ranking, sql = layout.ranking, layout.sql

    def arguments(role: Role) -> list[str]:
        nodes = ranking.arguments_over(role).items()
        return [sql(layout.epoch(node, role) if name == "at" else node) for name, node in nodes]

    own = {
        "key": [*map(layout.quote, checks.row_identity(layout))],
        "copy": [*map(layout.quote, _copied(layout)), *map(sql, layout.own_order.values())],
        "input": [] if ranking.votes else [sql(node) for _, node in ranking.source.inputs],
        "parent": [*map(layout.quote, ranking.prior_key_columns)],
        "argument": arguments("table"),
    }
    if ranking.score_column and not ranking.tallied:
        own["stored"] = [layout.quote(ranking.score_column)]
    keyed = (f"{layout.quote(key)} IS NOT NULL" for key in ranking.key_columns)
    source, columns = _subquery("s", own, layout.table() + layout.where(layout.condition, *keyed))
    join = ""
    if ranking.prior_table:
        priors = {
            "id": [*map(layout.quote, ranking.prior_table_key_columns)],
            "argument": arguments("prior_table"),
        }
        query, theirs = _subquery("p", priors, layout.table("prior_table"))
        join = f" LEFT JOIN {query} ON {_equal(theirs['id'], columns['parent'])}"
        columns |= theirs | {"argument": columns["argument"] + theirs["argument"]}
    return source, join, columns


def _copied(layout: Layout) -> list[str]:
    return layout.ranking.identity_columns[len(layout.ranking.key_columns) :]


def _subquery(
    alias: str, outputs: Mapping[str, Sequence[str]], source: str, limit: str = _APART
) -> tuple[str, dict[str, list[str]]]:
    named = (f"{v} AS _{stem}{n}" for stem, values in outputs.items() for n, v in enumerate(values))
    columns = {s: [f"{alias}._{s}{n}" for n in range(len(values))] for s, values in outputs.items()}
    return f"(SELECT {', '.join(named)} FROM {source} {limit}) AS {alias}", columns


def _equal(left: Iterable[str], right: Iterable[str], *, or_null: bool = False) -> str:
    form = "({0} = {1} OR {0} IS NULL AND {1} IS NULL)" if or_null else "{0} = {1}"
    return " AND ".join(itertools.starmap(form.format, zip(left, right, strict=True)))


def _votes(layout: Layout) -> tuple[str, dict[str, list[str]]]:
    """Groups of an item's like votes, as `Item.votes` has them."""
    votes = layout.ranking.vote_rows
    assert votes
    weight = votes.clauses.get("--weight")
    numbers = [node for _, node in votes.counters.inputs] if votes.counters else []
    numbers += [votes.clauses["--rating"]] if "--rating" in votes.clauses else []
    facts = [
        "1" if weight is None else layout.as_number(layout.sql(weight)),
        layout.age if votes.half_life else "0",
        *(layout.sql(truth(condition)) for condition in votes.conditions.values()),
        *(layout.as_number(layout.sql(node)) for node in numbers),
    ]
    outputs = {"key": [*map(layout.sql, layout.item_keys)], "fact": facts}
    rows, each = _subquery("e", outputs, layout.table("votes") + layout.where(layout.counted), "")
    if link := layout.ranking.link:
        ends = {"on": [*map(layout.quote, link.voted_on)], "key": [*map(layout.quote, link.key)]}
        links, theirs = _subquery("l", ends, layout.table(link.role))
        rows += f" JOIN {links} ON {_equal(theirs['on'], each['key'])}"
        each["key"] = theirs["key"]
    grouped = f"{rows} GROUP BY {', '.join(each['key'] + each['fact'])}"
    return _subquery("g", {"key": each["key"], "fact": ["COUNT(*)", *each["fact"]]}, grouped)


def _items(session: Session, pages: Pages, has_tally: bool) -> Generator[Item, None, None]:
    """Each item's source row, its row of the view and its votes, all from one snapshot."""
    layout, ranking = pages.layout, pages.layout.ranking
    source, priors, ours = source_rows(layout)
    identity = checks.row_identity(layout)
    outputs = {
        "key": pages.names(identity),
        "copy": pages.names([*_copied(layout), *layout.own_order]),
        "shown": pages.names([*ranking.sorts, *ranking.counts_shown]),
    }
    view, seen = _subquery("v", outputs, layout.view)
    table = layout.tables["table"]
    same = " AND ".join(
        _equal([a], [b], or_null=name not in ranking.key_columns and table.column(name).nullable)
        for name, a, b in zip(identity, ours["key"], seen["key"], strict=True)
    )
    joined, votes = f"{source}{priors} LEFT JOIN {view} ON {same}", []
    if ranking.vote_rows:
        groups, cast = _votes(layout)
        joined += f" LEFT JOIN {groups} ON {_equal(ours['key'], cast['key'])}"
        joined, votes = f"{joined} ORDER BY {', '.join(ours['key'])}", cast["fact"]
    current = (
        _equal(ours["copy"], seen["copy"], or_null=True) if has_tally or ranking.tallied else ""
    )
    parts = [
        [*map(layout.as_text, ours["key"])],
        [f"{seen['key'][0]} IS NOT NULL", current or "TRUE", *ours.get("stored", ["NULL"])],
        [*map(layout.as_double, seen["shown"])],
        [*map(layout.as_number, ours["input"])],
        [*map(layout.as_number, ours["argument"]), *[layout.now] * ranking.method.ages],
        votes,
    ]
    ends = [0, *itertools.accumulate(map(len, parts))]
    key, facts, shown, inputs, arguments, vote = itertools.starmap(slice, itertools.pairwise(ends))
    rows = session.stream(f"SELECT {', '.join(itertools.chain(*parts))} FROM {joined}")
    for name, (row, *more) in itertools.groupby(rows, itemgetter(key)):
        in_view, is_current, stored = row[facts]
        yield Item(
            name,
            row[inputs],
            row[arguments],
            _doubles(row[shown]) if in_view else None,
            stored,
            bool(is_current),
            [each[vote] for each in (row, *more) if each[vote][0]] if votes else (),
        )
    keys = ", ".join(map(layout.as_text, seen["key"]))
    extra = f"SELECT {keys} FROM {view} LEFT JOIN {source} ON {same}"
    for row in session.stream(f"{extra} WHERE {ours['key'][0]} IS NULL"):
        yield Item(row, None, (), None)


def _doubles(values: tuple[Any, ...]) -> tuple[float, ...]:
    return tuple([math.nan if x is None else x for x in values]) if None in values else values
