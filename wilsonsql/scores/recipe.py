"""A score written out in full for one dialect, over symbols that stand for the user's expressions.

The symbols keep our arithmetic, which is rewritten to run in doubles, apart from theirs, which is
left as it is.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from sqlglot import exp

from wilsonsql.errors import UsageError
from wilsonsql.scores import beta, counts, formulas, inlining
from wilsonsql.scores.beta.patches import SMALLEST_PRIOR, TUNED_RISKS
from wilsonsql.scores.counts import Count, Kind
from wilsonsql.scores.scoring import Scoring
from wilsonsql.syntax import dialects, expressions
from wilsonsql.syntax.dialects import Dialect
from wilsonsql.syntax.expressions import fill, substitute

#: Named values, each over the earlier stages.
Stage = dict[str, exp.Expr]

_closed_form = lru_cache(maxsize=32)(beta.closed_form)


@dataclass(frozen=True)
class Recipe:
    scoring: Scoring
    dialect: Dialect
    #: True where the SQL can name values. The first stage then cleans each count, once.
    staged: bool = False
    #: True for SQL to paste, which leaves out the rules for counts beyond 1e100.
    brief: bool = False

    @cached_property
    def inputs(self) -> dict[str, exp.Expr]:
        """The source's expressions, by symbol."""
        for option, node in self.scoring.source.inputs:
            if node.find(exp.Rand, exp.Uuid):  # the formula reads each count several times
                raise UsageError(f"{option} is volatile.", "Leave random values out of the counts.")
        return {f"input{n}": node for n, (_, node) in enumerate(self.scoring.source.inputs)}

    @cached_property
    def arguments(self) -> dict[str, exp.Expr]:
        """The arguments that differ from row to row, by symbol. A time is in seconds."""
        return {
            name: counts.seconds(node) if name == "at" else node
            for name, node in self.scoring.row_arguments.items()
        }

    def bind(self, node: exp.Expr) -> exp.Expr:
        """The node over the user's row, in place of the symbols."""
        return substitute(node, self.inputs | self.arguments)

    @property
    def _kind(self) -> Kind:
        if self.brief:
            quick = self.dialect.tests_sign_first and self.staged
            return Kind.POSITIVE if quick and self.scoring.method.name == "wilson" else Kind.BRIEF
        return Kind.ANY if self.dialect.checked_doubles else Kind.PORTABLE

    def _finish(self, node: exp.Expr) -> exp.Expr:
        """Our own arithmetic, as the dialect needs it."""
        return node if self._kind is Kind.ANY else in_doubles(node, self.dialect.double_suffix)

    @cached_property
    def _stored(self) -> dict[str, Count]:
        symbols = [exp.column(symbol) for symbol in self.inputs]
        nodes = self.scoring.source.over(symbols).counts(
            votes=lambda node: Count(node, self._kind).clean,
            amount=lambda node: Count(node, self._kind).signed,
        )
        derived = Kind.BRIEF_DERIVED if self.brief else Kind.DERIVED
        return {n: Count(x, self._kind if x in symbols else derived) for n, x in nodes.items()}

    @cached_property
    def _counts(self) -> dict[str, Count]:
        if not self.staged:
            return self._stored
        return {name: Count(exp.column(name), Kind.CLEAN) for name in self._stored}

    def _clean(self, count: Count) -> exp.Expr:
        if not self.dialect.is_integer or count.kind is not Kind.PORTABLE:
            return count.clean
        # Letting 0 through sends nearly every row down one branch, and then a CASE is cheap.
        return fill(
            "CASE WHEN i AND x >= 0 THEN x WHEN p THEN v ELSE 0 END",
            i=dialects.native(self.dialect.is_integer, count.raw),
            x=Count(count.raw, Kind.INTEGER).value,
            p=count.present,
            v=count.value,
        )

    def has_votes(self) -> exp.Expr:
        return self._finish(exp.or_(*(count.present for count in self._counts.values())))

    def shown(self) -> Stage:
        """The view's counts, and the default tiebreak."""
        clean = {name: self._clean(count) for name, count in self._counts.items()}
        # Not a unary minus, which would turn 0 into -0.
        tiebreak = fill("0 - n", n=clean.get("down") or clean["n1"])
        if self.scoring.method.name == "stars":
            clean = {"ratings": expressions.total(clean.values())}
        return {name: self._finish(n) for name, n in (clean | {"tiebreak": tiebreak}).items()}

    def stages(self, free: Sequence[str] = ()) -> list[Stage]:
        """The last stage is `score`. The constants named in `free` stay symbols."""
        first = {name: self._clean(count) for name, count in self._stored.items()}
        values = self._row_values()
        if self.staged and self.brief:  # so that the later stages need nothing else of the row
            first, values = first | values, {name: exp.column(name) for name in values}
        for name, value in self.scoring.arguments.items():
            if name in free:
                values[name] = fill("ABS(z)" if name == "z" else name)
            elif not isinstance(value, exp.Expr):
                values[name] = expressions.number(value)
        is_bayes = self.scoring.method.name == "bayes"
        stages = self._bayes(values) if is_bayes else [{"score": self._formula(values)}]
        stages = [first, *stages] if self.staged else stages
        return [{name: self._finish(node) for name, node in stage.items()} for stage in stages]

    def _row_values(self) -> Stage:
        """What the formula reads of the row, besides the counts."""
        values = {n: Count(exp.column(n), self._kind).as_prior for n in self.arguments if n != "at"}
        if "at" in self.arguments:
            values["seconds"] = exp.column("at")
        if self.scoring.method.ages:
            values["now"] = exp.var(self.dialect.now)
        if formulas.uses(self.scoring.method.function, "net"):
            up, down = self._stored.values()
            exact = counts.net if self.dialect.checked_doubles else counts.portable_net
            stored = up.kind is down.kind is self._kind  # or else they are doubles already
            values["net"] = exact(up, down) if stored else fill("u - d", u=up.clean, d=down.clean)
        return values

    def _formula(self, values: Stage) -> exp.Expr:
        function = self.scoring.method.function
        if self.brief and self.staged and function in formulas.TEXTBOOK:
            return fill(formulas.TEXTBOOK[function], **values)
        if self.dialect.vectorised and not self.brief and function in formulas.UNBRANCHED:
            clean = {name: self._clean(count) for name, count in self._counts.items()}
            return fill(formulas.UNBRANCHED[function], **clean, **values)
        return formulas.expand(function, self._counts, values)

    def _bayes(self, values: Stage) -> list[Stage]:
        parameters, least = {}, []
        for name, (side, count) in zip("ab", self._counts.items(), strict=True):
            prior = self.scoring.arguments[f"prior_{side}"]
            parameter = fill("n + prior", n=count.clean, prior=values[f"prior_{side}"])
            if isinstance(prior, exp.Expr):
                prior = SMALLEST_PRIOR
                parameter = fill(f"GREATEST(x, {prior})", x=parameter)
            parameters[name] = parameter
            least.append(prior)
        try:
            stages = _closed_form(self.scoring.constant("risk"), *least)
        except beta.AccuracyError as error:
            raise UsageError(
                f"There is {str(error).partition('. ')[0].replace(' is ', ' that is ', 1)}.",
                f"On {self.dialect.title}, use priors of at least {SMALLEST_PRIOR} and a risk from "
                "{:g} to {:g}, or --score mean. For any prior and risk, install the functions on "
                "PostgreSQL.".format(*TUNED_RISKS),
            ) from None
        return [parameters, *({name: expressions.template(sql).copy()} for name, sql in stages)]

    def expression(self, free: Sequence[str] = ()) -> exp.Expr:
        """The stages as one expression, with no subquery."""
        *earlier, (_, score) = (item for stage in self.stages(free) for item in stage.items())
        if self.dialect.aliases and earlier:
            return inlining.with_array_map(dict(earlier), score)
        if self.dialect.let:
            return inlining.with_lambdas(dict(earlier), score, self.dialect.let)
        return inlining.repeating(dict(earlier), score)


def in_doubles(node: exp.Expr, suffix: str = "e0") -> exp.Expr:
    """Our own arithmetic, with its constants worked out and written as doubles.

    Most engines read 1.96 as a decimal, and round a quotient of decimals to a few places.
    `suffix` is the dialect's `double_suffix`.
    """

    def rewrite(child: exp.Expr) -> exp.Expr:
        if isinstance(child, (exp.Greatest, exp.Least)):
            child.set("ignore_nulls", False)  # ours see no NULL that matters
        if not isinstance(child, (exp.Literal, exp.Add, exp.Sub, exp.Mul, exp.Div)):
            return child
        # A whole number beside a double becomes one; beside a stored count, it must not.
        if child.is_int and isinstance(child.parent, (exp.Binary, exp.Between)):
            return child
        if math.isnan(value := expressions.evaluate(child)):
            return child
        short = float(f"{value:.12g}")  # 1.96 * 1.96 is 3.8416, and not 3.8415999999999997
        if isinstance(child, exp.Binary) and math.isclose(short, value, rel_tol=5e-16):
            value = short
        text = repr(abs(value)).removesuffix(".0").replace("e+", "e")
        is_double = "e" in text or ("." in text and suffix == ".0")
        literal = exp.Literal(this=text if is_double else text + suffix, is_string=False)
        return exp.paren(exp.Neg(this=literal)) if value < 0 else literal

    return node.transform(rewrite)
