"""What a migration may leave out, because the ranking that it replaces has it."""

from wilsonsql.declaration.stamp import FORMAT, Stamp
from wilsonsql.engines.postgresql import plan
from wilsonsql.engines.postgresql.layout import PostgresLayout
from wilsonsql.engines.postgresql.library import Function


def _known(layout: PostgresLayout, previous: Stamp | None) -> PostgresLayout | None:
    """The previous ranking, if this release would make the same objects for it.

    A migration with the same options is an upgrade, and renews everything.
    """
    if not (previous and previous.format == FORMAT and previous.ranking):
        return None
    old = PostgresLayout.of(previous.ranking, previous)
    is_known = old.ranking != layout.ranking and plan.generated(old) == previous.generated
    return old if is_known else None


def roles(layout: PostgresLayout, previous: Stamp | None) -> set[str]:
    """Of the parts that stay."""
    old = _known(layout, previous)
    return {
        role
        for role, checksum in layout.checksums.items()
        if old and old.checksums.get(role) == checksum and old.name(role) == layout.name(role)
    }


def in_full(layout: PostgresLayout, previous: Stamp | None) -> set[str]:
    """Of those, the score's function, and the tally if its functions and views stay too."""
    old, same = _known(layout, previous), roles(layout, previous) & {"function", "tally"}
    is_renewed = old and "tally" in same and old.tally.schema("") != layout.tally.schema("")
    return set() if is_renewed else same


def functions(layout: PostgresLayout, previous: Stamp | None) -> list[Function]:
    old = _known(layout, previous)
    return plan.functions(old) if old else []
