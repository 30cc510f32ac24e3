"""The body of the trigger function on each of a tally's source tables."""

from collections.abc import Callable

from wilsonsql.engines.postgresql.tally import statements
from wilsonsql.engines.postgresql.tally.shape import Feed, Shape, listed


def on_change(shape: Shape, feed: Feed) -> str:
    function = shape.bare(feed.word)

    def of_statement(age: str) -> str:
        return f"{age}_rows AS wilsonsql_row, {function}(wilsonsql_row.*) AS d"

    def of_row(age: str) -> str:
        return f"{function}({age.upper()}) AS d"

    def by_event(
        statement: Callable[[str], str], source: Callable[[str], str], margin: str = "\n    "
    ) -> str:
        added = _signed(shape, feed, source("new"), "")
        removed = _signed(shape, feed, source("old"), "-")
        both = f"{added}\n        UNION ALL {removed}"
        lines = [
            "IF TG_OP = 'INSERT' THEN",
            f"  {statement(added)};",
            "ELSIF TG_OP = 'DELETE' THEN",
            f"  {statement(removed)};",
            "ELSE",
            f"  {statement(both)};",
            "END IF;",
        ]
        return margin.join(lines)

    def note(changes: str) -> str:
        return _note(shape, feed, changes)

    direct = lone_vote = variables = ""
    if feed.role == "votes":
        variables = "\n  one record;" + statements.variables(shape)
        lone = _signed(shape, feed, of_statement("new"), "")
        lone_vote = "\n  " + statements.body(
            "lone_vote",
            shape,
            lone=lone,
            change=statements.assign(shape, _lone_updates(shape)),
            same_key=statements.same_key(shape, "t", "one")
            + " AND t.ahead IS NULL AND one.at <= wall" * bool(shape.half_life),
        )
        upserts = by_event(
            lambda c: statements.upsert(shape, f"({c}) AS c"), of_statement, "\n      "
        )
        direct = f"\n    IF queued = '' THEN\n      {upserts}\n      RETURN NULL;\n    END IF;"
    return statements.body(
        "on_change",
        shape,
        variables=variables,
        direct=direct,
        lone_vote=lone_vote,
        statement=by_event(note, of_statement),
        row=by_event(note, of_row),
    )


def _signed(shape: Shape, feed: Feed, source: str, sign: str) -> str:
    if feed.role != "votes":
        return f"SELECT d.*, {sign}1 AS sign FROM {source}"
    outputs = (f"-d.{c} AS {c}" if sign and c in shape.sums else f"d.{c}" for c in feed.outputs)
    return f"SELECT {listed(outputs)} FROM {source}"


def _note(shape: Shape, feed: Feed, changes: str) -> str:
    """Notes changes under the transaction's number, to be applied before the statement ends."""
    keys, into = listed(feed.keys), f"INSERT INTO {shape.bare('pending')}"
    if feed.role == "votes":
        columns = listed(feed.outputs)
        return (
            f"{into} (batch, {columns})\n"
            f"      SELECT txid_current(), {columns}\n      FROM ({changes}) AS c"
        )
    outputs, columns = keys, keys
    if feed.role == "table" and shape.prior_keys:
        # An item names its prior only if it is new to it.
        pairs = listed(shape.keys + shape.prior_keys)
        taken_up = f"CASE WHEN sum(sum(sign)) OVER (PARTITION BY {pairs}) > 0 THEN {{}} END"
        outputs, columns = f"{keys}, {listed(shape.prior_keys, taken_up)}", pairs
    elif feed.role == "table":
        outputs = listed([*feed.keys, *shape.copies, "sum(sign)"])
        columns = listed([*feed.keys, *shape.copies, "sign"])
    return (
        f"{into} (batch, stale, {columns})\n"
        f"      SELECT txid_current(), {str(feed.role == 'table').lower()}, {outputs}\n"
        f"      FROM ({changes}) AS c\n"
        f"      GROUP BY {listed(feed.outputs)} HAVING sum(sign) <> 0"
    )


def _lone_updates(shape: Shape) -> dict[str, str]:
    updates = {name: f"t.{name} + one.{name}" for name in shape.sums}
    if not shape.half_life:
        return updates
    for name in (f"{level}_weight" for level in shape.levels):
        updates[name] = (
            f"wilsonsql._faded(t.{name}, t.clock, one.{name}, one.at, {shape.half_life}, NULL, 0)"
        )
    return updates | {"clock": "greatest(t.clock, one.at)"}
