"""Which rows move between the user's present `ORDER BY` and a ranking."""

import re
import time

from wilsonsql.analysis import score_sql
from wilsonsql.analysis.dataset import Dataset
from wilsonsql.errors import UsageError
from wilsonsql.lifecycle.results import Rows
from wilsonsql.syntax import dialects, expressions, parsing

_OPTION = "--order-by"
_TERM = re.compile(r"(.*?)(?:\s+(ASC|DESC))?(?:\s+(NULLS\s+(?:FIRST|LAST)))?", re.I | re.S)


def rank_changes(data: Dataset, order_by: str, limit: int) -> Rows:
    """The rows in the first `limit` of either order, with their `rank` and where each `was`."""
    data.work.set_activity("comparing with the present order")
    values, order = {}, []
    terms = parsing.split(re.sub(r"^\s*ORDER\s+BY\s", "", order_by, flags=re.I), _OPTION)
    for n, term in enumerate(terms):
        match = _TERM.fullmatch(term)
        assert match
        text, direction, nulls = match.groups("")
        descends = direction.upper() == "DESC"
        values[f"s{n}"] = _value(data, text)
        order.append(f"s{n} {direction} {nulls or data.origin.nulls_descending * descends}")
    if data.has_items:
        totals = data.item_counts(values, now=time.time())
    else:
        outputs = ", ".join(f"{sql} AS {name}" for name, sql in values.items())
        totals = f"SELECT *, {outputs} FROM ({data.item_counts(now=time.time())}) AS counted"
    counts = ", ".join(data.counts)
    data.pull(
        "present",
        f"SELECT {data.label} AS item, {counts}, row_number() OVER"
        f" (ORDER BY {', '.join([*order, *data.key_names])}) AS was FROM ({totals}) AS totals",
        item="VARCHAR",
        was="BIGINT",
    )
    query = score_sql.with_score("FROM present", data.counts, data.score)
    fewer = score_sql.tiebreak_count(data.counts)
    # Rows that the ranking cannot tell apart keep their order, so that no move is by chance.
    return data.work.table(f"""
        SELECT row_number() OVER (ORDER BY score DESC, {fewer}, was) AS rank,
               was, item, {counts}, score
        FROM ({query}) QUALIFY least(rank, was) <= {limit} ORDER BY rank""")


def _value(data: Dataset, text: str) -> str:
    node = parsing.parse(text, _OPTION)
    read = expressions.columns_of([node])
    if not read:
        raise UsageError(f"{_OPTION} reads no column: {text}", "Write it out, as in 'score DESC'.")
    if data.has_items:
        return data.items.sortable(_OPTION, node)
    if not set(read) <= set(data.counts):
        raise UsageError(
            f"With only vote rows, {_OPTION} can read {', '.join(data.counts)} and nothing else.",
            "To order by the items' own columns, give the items as FILE or --table.",
        )
    return dialects.render(node, data.origin.dialect)
