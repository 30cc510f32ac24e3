"""The schemas on which a ranking could go wrong in MySQL and MariaDB, and their refusal.

`check` looks at a live database. `check_in_script` does the same as the script runs.
"""

from collections.abc import Iterator
from typing import Any

from sqlglot import exp

from wilsonsql import options
from wilsonsql.engines.common.scripts import name_check
from wilsonsql.engines.mysql.layout import MySQLLayout
from wilsonsql.engines.mysql.tables import NUMBERS, cascades_of, follows_item
from wilsonsql.engines.mysql.templates import SQL
from wilsonsql.errors import DatabaseError
from wilsonsql.lifecycle import refusals
from wilsonsql.lifecycle.session import Session
from wilsonsql.lifecycle.steps import Step
from wilsonsql.options import Role
from wilsonsql.syntax import expressions
from wilsonsql.syntax.names import Name, spell

#: The types that make no cursor for a page. A FLOAT is sent rounded and a BIT as bytes, and the
#: others sort by their place in the list but compare as text.
_UNPAGEABLE = ("float", "bit", "enum", "set")
_NUMERIC = (
    *(exp.EQ, exp.NEQ, exp.LT, exp.LTE, exp.GT, exp.GTE, exp.In, exp.Between),
    *(exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Mod),
)


def check(session: Session, layout: MySQLLayout) -> None:
    _check_database(session, layout)
    _check_columns(layout)
    _check_order(session, layout)
    _check_cascades(layout)


def _check_database(session: Session, layout: MySQLLayout) -> None:
    ranking = layout.ranking
    [(current,)] = session.rows("SELECT DATABASE()")
    for table in layout.tables.values():
        home = table.name.schema or current
        if home != (ranking.view_name.schema or current):
            raise DatabaseError(
                f"The ranking and {table.name} are in different databases.",
                f"Keep them in one: name the ranking {Name(ranking.view_name.name, home)}.",
            )


def _check_columns(layout: MySQLLayout) -> None:
    ranking = layout.ranking
    for role, option, name in _zoned(layout, known=True):
        if layout.tables[role].column(name).category == "instant":
            raise DatabaseError(
                f"{option} reads the TIMESTAMP {spell(name)}, whose value depends on each "
                "session's time zone, so the ranking would too.",
                "Use a DATETIME column that holds UTC, or `wilsonsql expr` in a query.",
            )
    for option, node in ranking.indexed() if layout.indexes_counters else ():
        for name in _beside_numbers(node):
            if layout.tables["table"].column(name).category == "text":
                raise DatabaseError(
                    f"{option} takes the text {spell(name)} as a number, so writing any other "
                    "text to it would fail.",
                    "Compare it with a quoted string, or name a numeric column.",
                )


def _check_order(session: Session, layout: MySQLLayout) -> None:
    for option, name in _cursor(layout):
        if (type_ := layout.tables["table"].column(name).type).startswith(_UNPAGEABLE):
            raise DatabaseError(
                f"{option} {spell(name)} is {type_}, whose values do not compare as they sort, so "
                "pages would skip or repeat rows.",
                "Name another column, or for --tiebreak make a number of it with CAST or CASE.",
            )
    tiebreak = _computed_tiebreak(layout)
    table = layout.tables["table"]
    if tiebreak and session.type_of(table, tiebreak, indexed=True).category != "number":
        raise DatabaseError(
            f"On {layout.dialect.title}, --tiebreak must be a column or a number.",
            "Put the expression in a generated column of your own, and name that.",
        )


def _check_cascades(layout: MySQLLayout) -> None:
    ranking = layout.ranking
    for cascade in cascades_of(layout, "table"):
        if cascade.updates and cascade.columns.keys() & _computed_from(layout):
            raise DatabaseError(
                f"The foreign key {cascade.name} changes a column that the ranking computes with, "
                "and a cascade can leave the index of a virtual column out of date.",
                "Make it RESTRICT in place of SET NULL or ON UPDATE CASCADE, or show the column "
                "with --columns and filter by it when you read the view.",
            )
    if layout.has_tally:
        tally = layout.tally
        read: dict[Role, list[str]] = {"table": tally.item_columns, "votes": tally.vote_columns}
        for role, columns in read.items():
            for cascade in cascades_of(layout, role):
                touches = cascade.columns.keys() & {c.lower() for c in columns}
                unseen = (cascade.updates and touches) or (cascade.deletes and role == "votes")
                if unseen and not (role == "votes" and follows_item(layout, cascade)):
                    raise DatabaseError(
                        f"The foreign key {cascade.name} changes rows of {ranking.tables[role]} by "
                        f"cascade, for which {layout.dialect.title} fires no trigger, so the "
                        "tally would drift.",
                        "Make it ON DELETE RESTRICT ON UPDATE RESTRICT and let the application "
                        "change those rows, or rank counters with --up and --down.",
                    )


def _beside_numbers(node: exp.Expr) -> Iterator[str]:
    """The columns that are compared or combined with a number."""
    for column in node.find_all(exp.Column):
        parent = column.parent
        if isinstance(parent, _NUMERIC) and any(x.is_number for x in parent.iter_expressions()):
            yield column.name


def _zoned(layout: MySQLLayout, *, known: bool) -> Iterator[tuple[Role, str, str]]:
    """The columns that must not be TIMESTAMPs, each with its table and its option."""
    ranking = layout.ranking
    for role in ranking.tables:
        for option, node in ranking.indexed(role):
            if option == "--at":  # a trigger or a view may call UNIX_TIMESTAMP; a column may not
                safe = known and not layout.indexes_counters and isinstance(node, exp.Column)
            else:
                safe = not layout.is_indexed or isinstance(node, exp.Column)
            for column in () if safe else node.find_all(exp.Column):
                if not isinstance(column.parent, exp.Is):
                    yield role, option, column.name


def _cursor(layout: MySQLLayout) -> Iterator[tuple[str, str]]:
    """The user's own columns that the query for a next page compares, each with its option."""
    ranking = layout.ranking
    for option, node in ranking.indexed():
        bare = option in ("--key", "--tiebreak") and isinstance(node, exp.Column)
        if bare and node.name not in ranking.within_columns:
            yield option, node.name


def _computed_tiebreak(layout: MySQLLayout) -> exp.Expr | None:
    """A tiebreak that needs a virtual column, and so a type."""
    node = layout.ranking.clauses.get("--tiebreak")
    return node if layout.indexes_counters and not isinstance(node, exp.Column) else None


def _computed_from(layout: MySQLLayout) -> set[str]:
    """The columns that the virtual ones read."""
    if not layout.indexes_counters:
        return set()
    bare = ("--key", "--within", "--reply-to", "--tiebreak")
    nodes = (
        node
        for option, node in layout.ranking.indexed()
        if not (option in bare and isinstance(node, exp.Column))
    )
    return {name.lower() for name in expressions.columns_of(nodes)}


def check_in_script(layout: MySQLLayout, *, replace: bool) -> Step:
    """If the script is written from a database, `check` has seen its tables."""
    ranking = layout.ranking
    if not layout.tables and _computed_tiebreak(layout) is not None:
        raise refusals.needs_database("the type of the --tiebreak is")
    statements = SQL.statements(
        "check",
        **name_check(ranking.view_name, None if replace else layout),
        ranking=ranking,
        indexed=layout.is_indexed,
        tables=[] if layout.tables else [_demands(layout, role) for role in ranking.tables],
        computed_from=sorted(_computed_from(layout)),
        numbers=NUMBERS,
        unpageable=_UNPAGEABLE,
    )
    return Step("Check that the ranking can be made", statements, False, quiet=True)


def check_name_in_script(view: Name) -> Step:
    statements = SQL.statements("check", **name_check(view, None), ranking=None, tables=[])
    return Step("Stop if something else has the name", statements, False, quiet=True)


def _demands(layout: MySQLLayout, role: Role) -> dict[str, Any]:
    """The columns that one of the tables must have, and those whose types matter."""
    ranking = layout.ranking
    bare = (
        (option, n.name) for option, n in ranking.expressions(role) if isinstance(n, exp.Column)
    )
    zoned = (name for its, _, name in _zoned(layout, known=False) if its == role)
    return {
        "name": ranking.tables[role],
        "read": [*map(layout.quote, ranking.columns_read(role))],
        "numbers": {name: option for option, name in bare if options.of(option).is_number},
        "cursor": [name for _, name in _cursor(layout) if role == "table"],
        "unzoned": [*dict.fromkeys(zoned)],
    }
