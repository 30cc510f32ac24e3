"""How much a user may write. `docs/rankings.md` states the same limits."""

from collections.abc import Callable

from sqlglot import exp

from wilsonsql.errors import UsageError

#: Characters in an option.
LENGTH = 10_000
#: Items in a list option.
ITEMS = 500
#: Brackets and CASEs inside one another.
NESTING = 20
#: The same for brackets after a type's name, as in date(x). sqlglot reads each of these twice.
TYPE_NESTING = 5
#: Operations that each take the last one's result, as in a long sum.
HEIGHT = 100
#: Names, constants and operators in a count or a prior, which formulas repeat.
COUNT_PARTS = 1_000
#: The same, in a score that is written out in full.
PARTS = 500_000

ADVICE = "Put the logic in an IMMUTABLE function or a generated column, and use that."

_CHARACTERS_PER_PART = 20


def require_length(text: str, option: str) -> None:
    if len(text) > LENGTH:
        raise UsageError(f"{option} is longer than {LENGTH:,} characters.", ADVICE)


def require_height(node: exp.Expr, option: str) -> None:
    level = [node]
    for _ in range(HEIGHT):
        level = [child for parent in level for child in parent.iter_expressions()]
    if level:
        raise UsageError(f"{option} chains more than {HEIGHT} operations.", ADVICE)


def parts(node: exp.Expr, repeats: Callable[[exp.Expr], int] = lambda node: 1) -> int:
    """The size of its SQL, if each node writes its operands `repeats(node)` times."""
    total, waiting = 0, [(node, 1)]
    while waiting:
        part, times = waiting.pop()
        text = part.this if isinstance(part.this, str) else ""
        total += times * (1 + len(text) // _CHARACTERS_PER_PART)
        times *= repeats(part)
        waiting += [(child, times) for child in part.iter_expressions()]
    return total


def require_repeatable(node: exp.Expr, option: str) -> None:
    if parts(node) > COUNT_PARTS:
        raise UsageError(
            f"{option} has more than {COUNT_PARTS:,} names, constants and operators.", ADVICE
        )


def require_characters(count: int) -> None:
    require_parts(count // _CHARACTERS_PER_PART)


def require_parts(count: int) -> None:
    if count > PARTS:
        raise UsageError(
            f"Written out in full, the score would have more than {PARTS:,} parts, because its "
            "formula repeats each of your expressions.",
            ADVICE,
        )
