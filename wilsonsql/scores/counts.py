"""How a stored value becomes a number of votes.

NULL, negative and non-finite values count as 0. PostgreSQL raises an error on floating-point
overflow and on underflow, so values below 1e-100 count as 0 too, and values above 1e100 as 1e100.
Within that range no formula leaves the range of a double.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

from sqlglot import exp

from wilsonsql.syntax.expressions import fill, number, total

#: The sums of a rating's powers 0, 1 and 2.
MOMENTS = ("ratings", "stars", "squares")

_LARGEST_DOUBLE = "1.7976931348623157e308"
_IN_RANGE = f"x BETWEEN 1e-100 AND {_LARGEST_DOUBLE}"
# Integer bounds compare cheaply with every type; the others make PostgreSQL convert an integer.
_ORDINARY = "x BETWEEN 1 AND 9223372036854775807"
_DOUBLE = "CAST(x AS DOUBLE PRECISION)"


class Kind(Enum):
    """What is known of a value: the test that it holds votes, and their number if it does."""

    INTEGER = ("x > 0", _DOUBLE)
    DOUBLE = (_IN_RANGE, "LEAST(x, 1e100)")
    NUMERIC = (_IN_RANGE, f"LEAST({_DOUBLE}, 1e100)")
    ANY = (f"({_ORDINARY} OR x > 0 AND {_IN_RANGE})", f"LEAST({_DOUBLE}, 1e100)")
    #: A double worked out from values that were already cleaned.
    DERIVED = ("x >= 1e-100", "LEAST(x, 1e100)")
    #: Any type, on an engine where converting to a double cannot fail.
    PORTABLE = (f"{_DOUBLE} BETWEEN 1e-100 AND {_LARGEST_DOUBLE}", f"LEAST({_DOUBLE}, 1e100)")
    #: Any type, in SQL to paste. A count above 1e100 counts as 0, which is shorter to say.
    BRIEF = (f"{_DOUBLE} BETWEEN 1e-100 AND 1e100", _DOUBLE)
    #: The same, but a count below 1e-100 is kept. Few formulas can take one on PostgreSQL.
    POSITIVE = (f"x > 0 AND {_DOUBLE} <= 1e100", _DOUBLE)
    #: A double worked out from such values.
    BRIEF_DERIVED = ("x >= 1e-100", "x")
    #: A value that `Count.clean` gave.
    CLEAN = ("x > 0", "x")


@dataclass(frozen=True)
class Count:
    raw: exp.Expr
    kind: Kind

    @property
    def present(self) -> exp.Expr:
        """True if there are any votes."""
        return fill(self.kind.value[0], x=self.raw)

    @property
    def value(self) -> exp.Expr:
        """The votes as a double; right only where `present` holds."""
        return fill(self.kind.value[1], x=self.raw)

    @property
    def clean(self) -> exp.Expr:
        """The votes as a double, whatever is stored."""
        if self.kind is Kind.BRIEF_DERIVED:
            return fill("GREATEST(x, 0)", x=self.raw)
        return self.value if self.kind is Kind.CLEAN else self.or_else("0")

    def or_else(self, default: str) -> exp.Expr:
        """The votes as a double or, where there are none, this number."""
        return fill(f"CASE WHEN p THEN v ELSE {default} END", p=self.present, v=self.value)

    @property
    def exact(self) -> exp.Expr:
        """The votes in the value's own type. Not for `Kind.ANY`: 1e100 does not fit a `real`."""
        value = self.raw if self.kind is Kind.INTEGER else fill("LEAST(x, 1e100)", x=self.raw)
        return fill("CASE WHEN p THEN v ELSE 0 END", p=self.present, v=value)

    @property
    def as_prior(self) -> exp.Expr:
        """Like `clean`, but where there are no votes, the flat prior."""
        return self.or_else("1")

    @property
    def signed(self) -> exp.Expr:
        """Like `clean`, for a value that may rightly be negative, such as a net score."""
        if self.kind in (Kind.BRIEF, Kind.POSITIVE):
            return fill("CASE WHEN ABS(v) BETWEEN 1e-100 AND 1e100 THEN v ELSE 0 END", v=self.value)
        return fill(
            f"CASE WHEN p THEN v WHEN x < 0 AND x BETWEEN -{_LARGEST_DOUBLE} AND -1e-100"
            f" THEN GREATEST({_DOUBLE}, -1e100) ELSE 0 END",
            p=self.present,
            v=self.value,
            x=fill(_DOUBLE, x=self.raw) if self.kind is Kind.PORTABLE else self.raw,
        )


def net(up: Count, down: Count) -> exp.Expr:
    """Up less down. It subtracts before it converts, so 64-bit counts lose nothing."""
    if up.kind is down.kind is Kind.INTEGER:
        # Short, since PostgreSQL prepares an index's expression anew for each write.
        return fill(
            "CAST(GREATEST(u, 0) - GREATEST(d, 0) AS DOUBLE PRECISION)", u=up.raw, d=down.raw
        )
    # Adding 0 widens a `real` to a double, and leaves exact types exact.
    return fill(
        "CASE WHEN u_fits AND d_fits THEN CAST(u + 0 - d AS DOUBLE PRECISION) ELSE up - down END",
        u_fits=fill(_ORDINARY, x=up.raw),
        d_fits=fill(_ORDINARY, x=down.raw),
        u=up.raw,
        d=down.raw,
        up=up.clean,
        down=down.clean,
    )


def portable_net(up: Count, down: Count) -> exp.Expr:
    """Doubles lose votes only from 2^52 on. From there to 2^63, any type fits a signed integer."""
    # The upper test subtracts first, because 2^63 - 1 is 2^63 as a double.
    return fill(
        f"CASE WHEN big_u BETWEEN {2**52} AND 9.224e18 AND big_d BETWEEN {2**52} AND 9.224e18"
        " THEN CASE"
        f" WHEN u - {2**52} < {2**63 - 2**52} AND d - {2**52} < {2**63 - 2**52}"
        " THEN CAST(CAST(u AS BIGINT) - CAST(d AS BIGINT) AS DOUBLE PRECISION)"
        " ELSE big_u - big_d END ELSE up - down END",
        big_u=fill(_DOUBLE, x=up.raw),
        big_d=fill(_DOUBLE, x=down.raw),
        u=up.raw,
        d=down.raw,
        up=up.clean,
        down=down.clean,
    )


def moments(levels: Sequence[exp.Expr]) -> dict[str, exp.Expr]:
    """The sums that `stars_lower` takes, from a clean count for each level."""
    stars = list(enumerate(levels, 1))
    return {
        name: total(
            [
                *(fill(f"{k**power} * n" if k**power > 1 else "n", n=n) for k, n in stars),
                number(sum(k**power for k, _ in stars)),
            ]
        )
        for power, name in enumerate(MOMENTS)
    }


def seconds(time: exp.Expr) -> exp.Expr:
    """Seconds since 1970, always finite. No time is older than any time."""
    # date_part gives a double where EXTRACT would give a slower numeric.
    epoch = exp.Anonymous(this="DATE_PART", expressions=[exp.Literal.string("epoch"), time.copy()])
    return fill("LEAST(GREATEST(COALESCE(t, -1e13), -1e13), 1e13)", t=epoch)
