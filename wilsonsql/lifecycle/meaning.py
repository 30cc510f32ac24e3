"""Sees that each of a ranking's expressions will mean what it says, for as long as it stands."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from sqlglot import exp

from wilsonsql import options
from wilsonsql.declaration.layout import Layout
from wilsonsql.declaration.ranking import Ranking
from wilsonsql.declaration.tables import Column, Table
from wilsonsql.errors import DatabaseError, UsageError
from wilsonsql.lifecycle.session import Session
from wilsonsql.options import Role, field_of
from wilsonsql.syntax import constructs, evident, expressions, parsing, patterns, spelling
from wilsonsql.syntax.dialects import Dialect

#: PostgreSQL reads these words as a time when a view or an index is made, and keeps that time.
_RELATIVE = re.compile(r"(?i)\b(?:now|today|tomorrow|yesterday)\b")
_RELATIVE_TIME = re.compile(rf"{_RELATIVE.pattern}[\s\d:.+-]*(?:[ap]m)?")
_ORDERINGS = (exp.LT, exp.LTE, exp.GT, exp.GTE, exp.Between, exp.Greatest, exp.Least)
#: The number types that a cast to an integer can overflow.
_WIDE = {"bigint": "bigint", "numeric": "numeric", "real": "float8", "double precision": "float8"}


def require(ranking: Ranking, dialect: Dialect) -> None:
    """What the text alone shows. This is for a new ranking: a stored one must stay readable."""
    for role in ranking.tables:
        for option, node in ranking.expressions(role):
            constructs.require(node, option, dialect)
            if any(map(_is_plainly_a_time, _relative_words(node))):
                raise _frozen(option, node)


def _relative_words(node: exp.Expr) -> list[exp.Expr]:
    return [part for part in node.walk() if _RELATIVE.search(patterns.constant(part) or "")]


def _is_plainly_a_time(word: exp.Expr) -> bool:
    near = [word.parent, *word.parent.iter_expressions()] if word.parent else []
    kinds = set(map(evident.kind, near))
    is_ordered = isinstance(word.parent, _ORDERINGS) and "text" not in kinds
    is_time = is_ordered or not kinds.isdisjoint(evident.TIMES)
    return is_time and _RELATIVE_TIME.fullmatch(word.name.strip()) is not None


def _frozen(option: str, node: exp.Expr) -> UsageError:
    if option != "--columns":
        return expressions.not_immutable(option, constructs.as_typed(node))
    return UsageError(
        f"--columns has a time that would stay as it is today: {constructs.as_typed(node)}",
        "Use now() or current_date, which the view works out each time that it is read.",
    )


def with_types(ranking: Ranking, tables: Mapping[Role, Table]) -> Ranking:
    """Writes a column's type after it wherever a guard depends on that, as in d2::date - d1::date.

    The casts change no value. They let the stored declaration give the same SQL with no database.
    """
    changes: dict[str, Any] = {}
    for role, table in tables.items():
        for option, texts in _texts(ranking, role):
            is_number = options.of(option).is_number
            if (typed := [_typed(text, option, table, is_number) for text in texts]) != texts:
                changes[field_of(option)] = typed if options.of(option).is_list else typed[0]
    return ranking.updated(changes) if changes else ranking


def _texts(ranking: Ranking, role: Role) -> Iterator[tuple[str, list[str]]]:
    """The options over a table that hold more than a column's name, and that the order needs."""
    worked_out = (o for o, node in ranking.indexed(role) if not isinstance(node, exp.Column))
    for option in dict.fromkeys(worked_out):
        value = getattr(ranking, field_of(option), None)
        if isinstance(value, (str, tuple)):
            yield option, [value] if isinstance(value, str) else list(value)


def _typed(text: str, option: str, table: Table, widened: bool, *, every_time: bool = False) -> str:
    casts: dict[int, str] = {}
    for part in parsing.parse(text, option).walk():
        in_doubles = widened and not part.find_ancestor(exp.Extract, exp.Anonymous, exp.Predicate)
        for operand in part.iter_expressions():
            for column in evident.results(operand) if evident.kind(operand) is None else ():
                if isinstance(column, exp.Column):
                    type_ = _type_needed(part, table.column(column.name), in_doubles or every_time)
                    end = column.this.meta_get("end")
                    casts |= {end + 1: type_} if type_ and end is not None else {}
    for end, type_ in sorted(casts.items(), reverse=True):
        text = f"{text[:end]}::{type_}{text[end:]}"
    return text


def _type_needed(operation: exp.Expr, column: Column, of_times: bool) -> str | None:
    type_ = column.type.lower()
    if isinstance(operation, (exp.Add, exp.Sub)):
        if not of_times or isinstance(operation.right, exp.Interval):
            return None
        if re.search(r"\bdate(32)?\b", type_):
            return "date"
        is_time = column.category == "time" or re.search("datetime|timestamp", type_)
        return "timestamptz" if column.category == "instant" else "timestamp" if is_time else None
    if isinstance(operation, exp.Mod):
        return "text" if column.category == "text" and evident.is_of_numbers(operation) else None
    if type(operation) is not exp.Cast or evident.kind(operation) not in (
        "boolean",
        *evident.NUMBERS,
    ):
        return None
    if column.category == "text" or type_ == "jsonb":
        return "jsonb" if type_ == "jsonb" else "text"
    bits = spelling.BITS.get(operation.to.this)
    return _WIDE.get(type_) if bits and (type_, bits) != ("bigint", 64) else None


def check(session: Session, layout: Layout, *, reads_rows: bool) -> None:
    """What takes the database to tell."""
    ranking = layout.ranking
    for role, table in layout.tables.items():
        for option, node in ranking.expressions(role):
            if _has_a_relative_time(session, table, node):
                refusal = _frozen(option, node)
                raise DatabaseError(refusal.cause, refusal.fix)
            if reads_rows:
                _require_some_cast(session, layout, role, option, node)
        if not layout.dialect.subtracts_times:
            for option, texts in _texts(ranking, role):
                for text in texts:
                    _require_typed_times(layout.dialect, table, option, text)


def _has_a_relative_time(session: Session, table: Table, node: exp.Expr) -> bool:
    """If such a word is read as a time, the engine refuses another word in its place."""
    probe = expressions.unguarded(node)
    if not (words := _relative_words(probe)):
        return False
    for word in words:
        word.set("this", _RELATIVE.sub("someday", word.name))
    try:
        session.type_of(table, probe, indexed=False)
    except session.errors as error:
        return getattr(error, "sqlstate", None) == "22007"  # invalid_datetime_format
    return False


def _require_some_cast(
    session: Session, layout: Layout, role: Role, option: str, node: exp.Expr
) -> None:
    """A row that cannot be cast gives NULL. But if none can be, the expression is wrong."""
    for cast in node.find_all(exp.Cast):
        if evident.kind(cast.this) != "text" or not spelling.guarded_cast(cast):
            continue
        if cast.find_ancestor(exp.Case):  # the user has chosen the rows
            continue
        value, rows = layout.sql(cast.this), f"FROM {layout.table(role)} WHERE"
        if session.rows(f"SELECT 1 {rows} ({layout.sql(cast)}) IS NOT NULL LIMIT 1"):
            continue
        if len(found := session.rows(f"SELECT {value} {rows} ({value}) <> '' LIMIT 2")) > 1:
            raise DatabaseError(
                f"{option} finds invalid input syntax in every row for "
                f"{constructs.as_typed(cast)}, such as {str(found[0][0])[:60]!r}.",
                "Name another column, or cast to a type that can read its text.",
            )


def _require_typed_times(dialect: Dialect, table: Table, option: str, text: str) -> None:
    """These engines subtract two dates as numbers, unless they are told that they are dates."""
    typed = _typed(text, option, table, False, every_time=True)
    sums = parsing.parse(typed, option).find_all(exp.Add, exp.Sub)
    for node in (n for n in sums if not evident.is_of_numbers(n) and not n.find(exp.Interval)):
        try:
            constructs.require(node, option, dialect)
        except UsageError as error:
            raise DatabaseError(error.cause, error.fix) from None
    if typed != text:
        raise DatabaseError(
            f"{option} has arithmetic of dates, which {dialect.title} would take for numbers.",
            f"Write: {typed}",
        )
