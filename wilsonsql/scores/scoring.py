"""A score of a row's votes: what `expr`, `query` and every ranking have in common."""

import dataclasses
import math
import numbers
import reprlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist
from typing import Any, get_args

from sqlglot import exp

from wilsonsql import options
from wilsonsql.errors import UsageError
from wilsonsql.options import Group, Kind, ScoringOptions, field_of, flag
from wilsonsql.scores import registry, sources
from wilsonsql.syntax import expressions, limits, parsing

MAX_Z = 100

#: What a score takes after the counts: a constant, or an expression over the row.
Argument = float | exp.Expr


def items(value: str | Sequence[str], option: str) -> tuple[str, ...]:
    """A list option, given as a sequence, as comma-separated text, or as both."""
    texts = [value] if isinstance(value, str) else value
    limits.require_length(",".join(texts), option)
    found = tuple(item for text in texts for item in parsing.split(text, option))
    if len(found) > limits.ITEMS:
        raise UsageError(f"{option} lists more than {limits.ITEMS} items.", "List fewer.")
    return found


def _fits_a_double(number: Any) -> bool:
    return not isinstance(number, int) or abs(number) < 1e308


def _conformed(value: Any, field: dataclasses.Field[Any]) -> object:
    """The value in its field's type. It may come from Python, or from a damaged declaration."""
    kinds, option = get_args(field.type) or (field.type,), flag(field.name)
    if Sequence[str] in kinds:
        texts = [value] if isinstance(value, str) or not isinstance(value, Iterable) else [*value]
        if all(isinstance(text, str) for text in texts):
            return items(texts, option)
    elif isinstance(value, str) and str in kinds:
        limits.require_length(value, option)
        return value
    elif value is None or isinstance(value, bool):
        if type(value) in kinds:
            return value
        if value is not None and str in kinds:
            return str(value).lower()  # such as down_when=False
    elif isinstance(value, numbers.Real) and _fits_a_double(value):
        number = int(value) if isinstance(value, numbers.Integral) else float(value)
        if float in kinds or type(number) in kinds:
            return number
        if str in kinds:
            return str(number)  # such as down=0
    wanted = "text" if str in kinds else "True or False" if bool in kinds else "a number"
    raise UsageError(
        f"{field.name} cannot be {reprlib.repr(value)}.",
        f"Give {'a whole number' if int in kinds else wanted}, as for {option}.",
    )


@dataclass(frozen=True, kw_only=True)
class Scoring(ScoringOptions):
    """Where a row's votes are and how to score them. Each field is the option of the same name.

    Raises `UsageError` if the fields do not fit together.
    """

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            object.__setattr__(self, field.name, _conformed(getattr(self, field.name), field))
        _ = self.source, self.arguments
        if self.method.name == "stars" and not isinstance(self.source, sources.Stars):
            raise UsageError(
                "The score stars needs a count for each level.",
                "Give --stars n1,n2,n3,n4,n5, or for vote rows, --rating and --levels.",
            )

    def parse(self, text: str, option: str) -> exp.Expr:
        node, row = parsing.parse(text, option), options.of(option)
        if row.is_number:
            limits.require_repeatable(node, option)
        return expressions.guard_arithmetic(
            node, widen=row.is_number, counts=row.kind is Kind.COUNT
        )

    def given(self, *flags: str) -> dict[str, exp.Expr]:
        """Those of these options that were given, parsed."""
        texts = {option: getattr(self, field_of(option)) for option in flags}
        return {o: self.parse(text, o) for o, text in texts.items() if text is not None}

    @cached_property
    def method(self) -> registry.Score:
        default = "stars" if self.stars else "wilson"
        return registry.find(default if self.score is None else self.score)

    @cached_property
    def source(self) -> sources.Source:
        return sources.choose(self.values_in(Group.COUNTERS), self.parse, self.method.name)

    def values_in(self, group: Group) -> dict[str, Any]:
        """The options of a group that were given, by flag."""
        rows = (row for row in options.OPTIONS.values() if row.group is group)
        values = {row.flag: getattr(self, row.name, None) for row in rows}
        return {o: v for o, v in values.items() if v not in (None, ()) and v is not False}

    @property
    def _row_time(self) -> exp.Expr | None:
        return self.given("--at").get("--at")

    @property
    def methods(self) -> list[registry.Score]:
        """The score, then any others of the same votes."""
        return [self.method]

    @cached_property
    def _given_arguments(self) -> dict[str, Argument]:
        values: dict[str, Argument | None] = {
            "z": self._z(),
            "at": self._row_time,
            "gravity": self._gravity(),
            "prior_up": self._prior(self.prior_up, "--prior-up"),
            "prior_down": self._prior(self.prior_down, "--prior-down"),
            "risk": None if self.risk is None else _positive(self.risk, "--risk", "5"),
        }
        given = {name: value for name, value in values.items() if value is not None}
        for name in given:
            if not any(name in method.parameters for method in self.methods):
                option = "--confidence" if name == "z" and self.z is None else flag(name)
                takers = [s.name for s in registry.SCORES.values() if name in s.parameters]
                raise UsageError(
                    f"The score {self.method.name} does not take {option}.",
                    f"Leave it out, or choose a score that does: {', '.join(takers)}."
                    + " For votes that decay, add --half-life." * (name == "at"),
                )
        return given

    @cached_property
    def arguments(self) -> dict[str, Argument]:
        """Each of the score's parameters, in order."""
        arguments, given = {}, self._given_arguments
        for name, default in self.method.parameters.items():
            if (value := given.get(name, default)) is None:
                raise UsageError(
                    f"The score {self.method.name} needs the time of each row.",
                    f"Name its column, such as {flag(name)} created_at.",
                )
            arguments[name] = value
        return arguments

    @property
    def row_arguments(self) -> dict[str, exp.Expr]:
        """The arguments that differ from row to row, of any of the `methods`."""
        return {name: a for name, a in self._given_arguments.items() if isinstance(a, exp.Expr)}

    def constant(self, name: str) -> float:
        """An argument that can only be a constant, such as `z` or `risk`."""
        value = self.arguments[name]
        assert isinstance(value, float)
        return value

    def _z(self) -> float | None:
        if self.confidence is not None:
            if self.z is not None:
                raise UsageError("--z and --confidence say the same thing.", "Give only one.")
            if not 0.001 <= self.confidence < 1:
                raise UsageError(
                    f"--confidence must be at least 0.001 and below 1, not {self.confidence:g}.",
                    "For 95%, write 0.95.",
                )
            return -NormalDist().inv_cdf((1 - self.confidence) / 2)
        if self.z is not None and not (self.z == 0 or 1e-10 <= self.z <= MAX_Z):
            raise UsageError(
                f"--z must be 0, or from 1e-10 to {MAX_Z}, not {self.z:g}.",
                "1.96 gives 95% confidence.",
            )
        return None if self.z is None else abs(float(self.z))

    def _gravity(self) -> float | None:
        if self.gravity is not None and not 0.1 <= self.gravity <= 10:
            raise UsageError(
                f"--gravity must be from 0.1 to 10, not {self.gravity:g}.", "The default is 1.8."
            )
        return None if self.gravity is None else float(self.gravity)

    def _prior(self, value: str | float | None, option: str) -> Argument | None:
        if value is None:
            return None
        try:
            constant = float(value)
        except ValueError:
            node = self.parse(str(value), option)
            if expressions.columns_of([node]):
                return node
            constant = expressions.evaluate(node)
        return _positive(constant, option, "1", shown=str(value))


def _positive(value: float, option: str, default: str, shown: str = "") -> float:
    if math.isfinite(value) and 1e-100 <= value <= 1e100:
        return float(value)
    raise UsageError(
        f"{option} must be a positive, finite number, not {shown or value}.",
        f"Give one from 1e-100 to 1e100. The default is {default}.",
    )
