"""Tries a ranking on an empty copy of its table, so that the server itself judges each option.

The caller rolls everything back. Nothing here takes a lock that a reader or a writer would wait on.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

import psycopg
from psycopg import errors

from wilsonsql import options
from wilsonsql.declaration.ranking import Ranking
from wilsonsql.engines.postgresql.found import Relation
from wilsonsql.engines.postgresql.layout import Layout
from wilsonsql.engines.postgresql.marks import Mark
from wilsonsql.engines.postgresql.session import Session
from wilsonsql.engines.postgresql.tally import ddl
from wilsonsql.engines.postgresql.tally.shape import Shape
from wilsonsql.errors import DatabaseError, Error
from wilsonsql.lifecycle.steps import Step
from wilsonsql.options import Role
from wilsonsql.syntax import dialects, expressions
from wilsonsql.syntax.names import Name

#: A view's columns: the name and type of each.
Columns = list[tuple[str, int]]

_NUMBERS = {"smallint", "integer", "bigint", "numeric", "real", "double precision"}
_TIMES = {"date", "timestamp without time zone", "timestamp with time zone"}
_SORTABLE = {"boolean", "uuid", "interval", "text", "character varying", "character"}

_WANTED = {
    **dict.fromkeys(
        (r.flag for r in options.OPTIONS.values() if r.is_number), (_NUMBERS, "a number")
    ),
    "--at": (_TIMES, "a timestamp or a date"),
    **dict.fromkeys(
        (r.flag for r in options.OPTIONS.values() if r.kind is options.Kind.CONDITION),
        ({"boolean"}, "a condition"),
    ),
    "--tiebreak": (_NUMBERS | _TIMES | _SORTABLE, "a number, time, text, uuid or boolean"),
}

_AS_SORT_KEY = "{0}::text, or for an enum, CASE {0} WHEN 'gold' THEN 2 ELSE 1 END"
_CONVERSIONS = {
    ("a number", "text"): "CASE WHEN {0} ~ '^[0-9]{{1,18}}$' THEN {0}::bigint END",
    ("a number", "character varying"): "CASE WHEN {0} ~ '^[0-9]{{1,18}}$' THEN {0}::bigint END",
    ("a number", "boolean"): "({0})::integer",
    ("a timestamp or a date", "bigint"): "to_timestamp({0})",
    ("a timestamp or a date", "integer"): "to_timestamp({0})",
    ("a condition", "integer"): "{0} <> 0",
    ("a condition", "smallint"): "{0} <> 0",
}


def columns(session: Session, query: str) -> Columns:
    description = session.execute(f"SELECT * FROM ({query}) AS q LIMIT 0").description or []
    return [(column.name, column.type_code) for column in description]


def check_types(session: Session, ranking: Ranking, table: Relation, role: Role) -> None:
    for option, node in ranking.expressions(role):
        node = expressions.unwidened(node)
        sql, shown = dialects.render(node), Layout(ranking, keywords=()).sql(node)
        with _blaming(option, shown):
            [(_, oid)] = columns(session, f"SELECT {sql} FROM {table.name.sql}")
        type_ = session.value("SELECT format_type($1::oid, NULL)", oid)
        allowed, wanted = _WANTED.get(option, ({type_}, ""))
        if type_ not in allowed:
            example = _CONVERSIONS.get(
                (wanted, type_), _AS_SORT_KEY * (option == "--tiebreak")
            ).format(shown)
            raise DatabaseError(
                f"{option} must be {wanted}, but {shown} is of type {type_}.",
                f"Name another column, or convert it{': ' + example if example else '.'}",
            )


def rehearse(
    session: Session, ranking: Ranking, tables: Mapping[Role, Relation], library: list[Step]
) -> Columns:
    """Returns the columns that the view will have."""
    _run(session, (statement for step in library for statement in step.statements))
    stem, schema = (
        f"wilsonsql_rehearsal_{session.connection.info.backend_pid}",
        tables["table"].name.schema,
    )
    copies = {role: Name(f"{stem}_of_{role}", schema) for role in tables}
    for role, table in tables.items():
        session.execute(f"CREATE TABLE {copies[role].sql} (LIKE {table.name.sql})")
        for option, node in ranking.indexed(role):
            with _blaming(option, Layout(ranking, keywords=()).sql(node)):
                session.execute(f"CREATE INDEX ON {copies[role].sql} (({dialects.render(node)}))")
    layout, items = Layout(ranking), copies["table"].sql
    if not ranking.tallied:
        session.execute(f"CREATE INDEX ON {items} {layout.index()}")
        return columns(session, layout.select(items))
    shape = Shape(layout, Name(f"{stem}_tally", schema))
    links = ["--item"] * bool(ranking.votes) + ["--prior-key"] * bool(ranking.prior_table)
    try:
        _run(session, ddl.objects(shape, copies, Mark("", "", {})))
    except (errors.DatatypeMismatch, errors.UndefinedFunction) as error:
        raise DatabaseError(
            f"{' or '.join(links)} is not of its key's type: "
            f"{str(error.diag.message_primary).removeprefix('UNION ')}.",
            "Name the column that refers to the other table's key.",
        ) from error
    return columns(session, shape.select(items))


def _run(session: Session, statements: Iterable[str]) -> None:
    for statement in statements:
        session.execute(statement)


@contextmanager
def _blaming(option: str, shown: str) -> Iterator[None]:
    try:
        yield
    except errors.InvalidObjectDefinition as error:
        raise expressions.not_immutable(option, shown) from error
    except (errors.InsufficientPrivilege, psycopg.OperationalError, psycopg.InternalError):
        raise
    except psycopg.Error as error:
        raise _unusable(option, shown, error) from error


def _unusable(option: str, shown: str, error: psycopg.Error) -> Error:
    return DatabaseError(
        f"{option} cannot be {shown}: {error.diag.message_primary}.",
        error.diag.message_hint or "Correct the expression.",
    )
