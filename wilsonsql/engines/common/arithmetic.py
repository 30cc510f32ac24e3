"""Which arithmetic gives the same bits on every machine.

IEEE 754 fixes the results of the four operations and of a square root. It leaves logarithms and
powers to each machine's math library, so an index that computes one can be corrupt on another.
"""

from sqlglot import exp

from wilsonsql.syntax.expressions import fill

_INEXACT = (exp.Ln, exp.Log, exp.Exp, exp.Pow, exp.Cbrt)


def is_exact(*nodes: exp.Expr) -> bool:
    return not any(node.find(*_INEXACT) for node in nodes)


def with_products(node: exp.Expr) -> exp.Expr:
    """Our own arithmetic, with each square as a product."""

    def rewrite(child: exp.Expr) -> exp.Expr:
        if isinstance(child, exp.Pow) and child.expression.name in ("2", "2.0", "2e0"):
            return fill("(x * x)", x=with_products(child.this))
        return child

    return node.transform(rewrite)
