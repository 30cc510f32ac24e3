"""Writing a query, with an output or a condition on each line."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from sqlglot import exp

from wilsonsql.syntax import expressions


def over(node: exp.Expr, value: Callable[[str], exp.Expr]) -> exp.Expr:
    """The node with another value in place of each column."""
    return expressions.substitute(node, {n: value(n) for n in expressions.columns_of([node])})


def qualified(table: str | None, node: exp.Expr) -> exp.Expr:
    """The node with its columns qualified, as by NEW or an alias."""
    if table is None:
        return node
    alias = exp.to_identifier(table, quoted=False)
    return over(
        node, lambda name: exp.Column(this=expressions.column(name).this, table=alias.copy())
    )


def aliased(values: Mapping[str, str]) -> list[str]:
    """Outputs, from SQL by name."""
    return [name if sql == name else f"{sql} AS {name}" for name, sql in values.items()]


def select(outputs: Iterable[str], source: str, *conditions: str | None) -> str:
    where = "\n  AND ".join(filter(None, conditions))
    return (
        "SELECT\n  " + ",\n  ".join(outputs) + f"\nFROM {source}" + (where and f"\nWHERE {where}")
    )


def sums(
    key: Sequence[str] | Mapping[str, str], terms: Mapping[str, str], source: str, *conditions: str
) -> str:
    """For each key, the sum of each term under its name. The key is columns, or SQL by name."""
    key = key if isinstance(key, Mapping) else {name: name for name in key}
    outputs = [*aliased(key), *(f"SUM({term}) AS {name}" for name, term in terms.items())]
    return f"{select(outputs, source, *conditions)}\nGROUP BY {', '.join(key.values())}"
