"""Expands the formulas in `sql/formulas/`.

A formula is one expression over `up` and `down` (clean counts, as doubles), `net` (their exact
difference) and its own parameters. Inside `WHEN up > 0 THEN …` the count is known to be sound, so
it is converted without being tested again. That is most of what makes a scan fast.
"""

from collections.abc import Mapping
from functools import cache

from sqlglot import exp

from wilsonsql import resources
from wilsonsql.scores import counts
from wilsonsql.scores.counts import Count
from wilsonsql.syntax import expressions

#: The forms that readers know. Wilson's subtracts, so it cannot tell apart scores below 1e-16.
#: It divides before it multiplies, or two tiny counts would underflow.
TEXTBOOK = {
    "wilson_lower": "CASE WHEN up > 0"
    " THEN (up + z * z / 2 - z * SQRT(up / (up + down) * down + z * z / 4)) / (up + down + z * z)"
    " ELSE 0 END"
}
#: Forms with no CASE. 1e-300 keeps a divisor from 0, and beside any count it is lost in rounding.
UNBRANCHED = {
    "wilson_lower": "up * up / (up + down + 1e-300)"
    " / (z * z / 2 + 1e-300 + up + z * SQRT(z * z / 4 + up * down / (up + down + 1e-300)))"
}


@cache
def load(name: str) -> tuple[str, str]:
    """A formula's description and SQL."""
    return resources.read_sql(resources.SQL / "formulas" / f"{name}.sql")


def uses(name: str, symbol: str) -> bool:
    return symbol in expressions.columns_of([expressions.template(load(name)[1])])


def expand(name: str, votes: Mapping[str, Count], values: Mapping[str, exp.Expr]) -> exp.Expr:
    if uses(name, "net") and "net" not in values:
        values = {**values, "net": counts.net(votes["up"], votes["down"])}
    if uses(name, "stars") and votes:
        values = {**values, **counts.moments([count.clean for count in votes.values()])}

    def replace(node: exp.Expr) -> exp.Expr:
        if (tested := _tested(node)) in votes:
            return expressions.in_place_of(node, votes[tested].present)
        if not isinstance(node, exp.Column):
            return node
        if node.name not in votes:
            return expressions.in_place_of(node, values[node.name])
        count = votes[node.name]
        return expressions.in_place_of(node, count.value if node.meta["sound"] else count.clean)

    formula = expressions.template(load(name)[1]).copy()
    for column in formula.find_all(exp.Column):
        column.meta["sound"] = _is_guarded(column)
    return formula.transform(replace, copy=False)


def _tested(node: exp.Expr) -> str:
    """The name x, if the node is `x > 0`."""
    if isinstance(node, exp.GT) and isinstance(node.this, exp.Column) and node.right.name == "0":
        return node.this.name
    return ""


def _is_guarded(column: exp.Column) -> bool:
    node: exp.Expr = column
    while node.parent is not None:
        if isinstance(node.parent, exp.If) and node.arg_key == "true":
            condition = node.parent.this
            tests = condition.flatten() if isinstance(condition, exp.And) else [condition]
            if column.name in map(_tested, tests):
                return True
        node = node.parent
    return False
