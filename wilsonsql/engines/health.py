"""How the objects that a ranking has differ from those that its declaration calls for."""

import dataclasses
import re
from collections.abc import Iterator, Sequence
from typing import Protocol

from wilsonsql.declaration.ranking import Ranking
from wilsonsql.engines import plain, preflight
from wilsonsql.engines.catalog import Found, Part
from wilsonsql.engines.layout import Layout
from wilsonsql.engines.session import Session
from wilsonsql.errors import DatabaseError
from wilsonsql.lifecycle.results import Problem
from wilsonsql.syntax.dialects import Dialect

# With its sign, which MySQL writes as -(1e0).
_NUMBER = r"(?<![\w.])\d+(?:\.\d+(?:e[-+]?\d+)?|e[-+]?\d+)\b"
_CONSTANT = re.compile(rf"-\({_NUMBER}\)|-?{_NUMBER}")


class Maker(Protocol):
    """What is needed of a `LiveEngine`."""

    dialect: Dialect

    def parts(self, layout: Layout) -> list[Part]: ...

    def check(self, session: Session, layout: Layout) -> None: ...

    def outgrown(self, session: Session, layout: Layout) -> list[str]: ...


def layout(session: Session, found: Found, dialect: Dialect) -> Layout:
    if not found.ranking:
        raise DatabaseError(f"The declaration of {found.name} is lost.")
    ranking, tables = preflight.resolve(session, found.ranking)
    return Layout(ranking, dialect, tables, found.tag)


def layout_if_same(session: Session, found: Found, wanted: Layout) -> Layout | None:
    """The layout that the ranking has, if the wanted one is at most another spelling of it."""
    try:
        current = layout(session, found, wanted.dialect)
    except DatabaseError:  # it names a table or a column that is gone
        return None
    essences = {(plain.select(each), each.ranking.score_column) for each in (current, wanted)}
    return current if len(essences) == 1 else None


def problems(engine: Maker, session: Session, found: Found) -> list[Problem]:
    if not found.ranking:
        fix = f"run the same command again, or: wilsonsql drop {found.stem}"
        return [Problem(str(part), "left over", fix) for part in found.parts]
    create = found.ranking.command()
    try:
        current = layout(session, found, engine.dialect)
        engine.check(session, current)
        wanted = engine.parts(current)
    except DatabaseError as error:
        fix = f"{error.fix} `create --replace` takes new options."
        return [Problem(f"the declaration ({error.cause.rstrip('.')})", "invalid", fix)]
    return list(_differences(session, found.ranking, found.parts, wanted)) + [
        Problem(f"the tally's type for {column}", "out of date", create)
        for column in engine.outgrown(session, current)
    ]


def _differences(
    session: Session, ranking: Ranking, actual: Sequence[Part], wanted: Sequence[Part]
) -> Iterator[Problem]:
    create = ranking.command()
    # The digits of a fitted formula differ between machines. `verify` checks what it computes.
    compared = _without_constants if ranking.method.name == "bayes" else lambda part: part
    left = {part.identity: part for part in actual}
    for part in wanted:
        if not (there := left.pop(part.identity, None)):
            yield Problem(str(part), "missing", create)
        elif there.orphaned:
            yield Problem(f"{part} (the account that made it is gone)", "invalid", create)
        elif session.is_edited(compared(there), compared(part)):
            # A trigger is also out of step once its table has other keys.
            yield Problem(str(part), "edited", f"{create} --replace")
    yield from (Problem(str(part), "left over", create) for part in left.values())


def _without_constants(part: Part) -> Part:
    return dataclasses.replace(part, definition=_CONSTANT.sub("1e0", part.definition))


def is_readable(session: Session, found: Found, dialect: Dialect) -> bool:
    errors: tuple[type[Exception], ...] = (DatabaseError, *session.errors)
    try:
        current = layout(session, found, dialect)
        columns = ", ".join(map(current.quote, current.outputs))
        session.rows(f"SELECT {columns} FROM {current.view} LIMIT 0")
    except errors:
        return False
    stored = current.ranking.score_column
    return not stored or stored.lower() in current.tables["table"].columns
