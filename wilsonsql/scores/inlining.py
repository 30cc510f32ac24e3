"""Ways to write named values, each over the earlier ones, into one expression."""

from collections.abc import Mapping

from sqlglot import exp

from wilsonsql.syntax import dialects
from wilsonsql.syntax.expressions import substitute

Values = Mapping[str, exp.Expr]


def repeating(values: Values, body: exp.Expr) -> exp.Expr:
    """Each value in full, wherever it is mentioned."""
    full: dict[str, exp.Expr] = {}
    for name, node in values.items():
        full[name] = substitute(node, full)
    return substitute(body, full)


def with_lambdas(values: Values, body: exp.Expr, let: str) -> exp.Expr:
    """A lambda for each value. `let` is the dialect's way of writing one."""
    variables: Values = {name: exp.var(f"wilsonsql_{name}") for name in values}
    body = substitute(body, variables)
    for name, value in reversed(list(values.items())):
        template = let.format(name=variables[name].name, value="{0}", body="{1}")
        body = dialects.native(template, substitute(value, variables), body)
    return body


def with_array_map(values: Values, body: exp.Expr) -> exp.Expr:
    """One lambda for all the values. ClickHouse compiles its body, as it does not with aliases."""
    arrays = ", ".join(f"[{{{n}}}]" for n in range(1, len(values) + 1))
    full = (repeating(values, exp.column(name)) for name in values)
    return dialects.native(f"arrayMap(({', '.join(values)}) -> {{0}}, {arrays})[1]", body, *full)
