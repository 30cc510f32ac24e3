"""Roots, logarithms and powers by plain arithmetic, as generated columns of a tally.

Every client that writes computes these columns. Some have no math functions, and others let no
table call them. Each result is within 1e-13 of the true one.
"""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from sqlglot import exp

from wilsonsql.engines.common.arithmetic import with_products
from wilsonsql.engines.common.layout import PortableLayout
from wilsonsql.scores.recipe import Stage
from wilsonsql.syntax import dialects, templates

_FUNCTIONS: dict[type[exp.Expr], str] = {exp.Sqrt: "sqrt", exp.Ln: "ln", exp.Exp: "exp"}
_INLINE: dict[type[exp.Expr], str] = {
    exp.Sign: "(({0} > 0) - ({0} < 0))",
    # Nothing negative is floored, and a double past 2^53 is whole already.
    exp.Floor: "CASE WHEN {0} < 1e16 THEN CAST({0} AS INTEGER) + 0.0 ELSE {0} END",
}


def plainly(node: exp.Expr) -> exp.Expr:
    """Our own arithmetic, with no call of a function that a client may lack or replace."""

    def rewrite(child: exp.Expr) -> exp.Expr:
        form = _INLINE.get(type(child))
        return dialects.native(form, exp.paren(plainly(child.this))) if form else child

    return node.transform(rewrite)


@dataclass
class Columns:
    """Generated columns, each over the earlier ones."""

    layout: PortableLayout
    #: Gives a name that none of the user's columns has.
    own: Callable[[str], str]
    values: dict[str, str] = field(default_factory=dict)
    #: The steps on the way to a function's result, which need not be stored.
    steps: set[str] = field(default_factory=set)
    _calls: Counter[str] = field(default_factory=Counter)

    def add(self, formulas: Stage) -> None:
        for name, node in formulas.items():
            self.values[name] = self._sql(plainly(with_products(node)))

    @property
    def definitions(self) -> list[str]:
        return [
            f"{name} REAL AS ({sql}) {'VIRTUAL' if name in self.steps else 'STORED'}"
            for name, sql in self.values.items()
        ]

    def _sql(self, node: exp.Expr) -> str:
        return self.layout.sql(node.transform(self._without_call))

    def _without_call(self, node: exp.Expr) -> exp.Expr:
        if isinstance(node, exp.Pow):
            logarithm = self._call("ln", self._sql(node.this))
            power = self._call("exp", f"{logarithm} * ({self._sql(node.expression)})")
            # Rounded, so that the root of 36 ties with 6.
            return exp.var(f"CAST(PRINTF('%.13e', {power}) AS REAL)")
        if isinstance(node, exp.Ln) and node.this.is_number:
            return exp.Literal.number(math.log(float(node.this.name)))
        if function := _FUNCTIONS.get(type(node)):
            return exp.var(self._call(function, self._sql(node.this)))
        return node

    def _call(self, function: str, argument: str) -> str:
        """Adds the function's columns, and gives the name of the last."""
        self._calls[function] += 1
        stem = f"{function}{self._calls[function] if self._calls[function] > 1 else ''}"
        lines = templates.named("sqlite/arithmetic")[function].splitlines()
        steps = dict(line.split(" = ", 1) for line in lines)
        names = {step: self.own(f"{stem}_{step}") for step in ("of", *steps)}
        names[function] = self.own(f"{stem}_result")
        self.values[names["of"]] = argument
        for step, sql in steps.items():
            self.values[names[step]] = sql.format(**names)
        self.steps |= {*names.values()} - {names[function]}
        return names[function]
