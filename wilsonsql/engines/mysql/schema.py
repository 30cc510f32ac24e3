"""The schemas on which a ranking could go wrong in MySQL and MariaDB, and their refusal.

`check` looks at a live database. `guards` does the same from inside a script.
"""

from collections.abc import Iterator, Sequence

from sqlglot import exp

from wilsonsql import options
from wilsonsql.engines.base import needs_database
from wilsonsql.engines.catalog import Cascade
from wilsonsql.engines.layout import Layout
from wilsonsql.engines.mysql.statements import fail_if, in_catalog, rows_about, text
from wilsonsql.engines.session import Session
from wilsonsql.engines.tally import Tally
from wilsonsql.errors import DatabaseError
from wilsonsql.options import Role
from wilsonsql.syntax import expressions
from wilsonsql.syntax.names import Name, spell

NUMBERS = ("tinyint", "smallint", "mediumint", "int", "bigint", "decimal", "float", "double", "bit")
#: The types that make no cursor for a page. A FLOAT is sent rounded and a BIT as bytes, and the
#: others sort by their place in the list but compare as text.
_UNPAGEABLE = ("float", "bit", "enum", "set")
_NUMERIC = (
    *(exp.EQ, exp.NEQ, exp.LT, exp.LTE, exp.GT, exp.GTE, exp.In, exp.Between),
    *(exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Mod),
)


def check(session: Session, layout: Layout) -> None:
    _check_database(session, layout)
    _check_columns(layout)
    _check_order(session, layout)
    _check_cascades(layout)


def _check_database(session: Session, layout: Layout) -> None:
    ranking = layout.ranking
    [(current,)] = session.rows("SELECT DATABASE()")
    for table in layout.tables.values():
        home = table.name.schema or current
        if home != (ranking.view_name.schema or current):
            raise DatabaseError(
                f"The ranking and {table.name} are in different databases.",
                f"Keep them in one: name the ranking {Name(ranking.view_name.name, home)}.",
            )


def _check_columns(layout: Layout) -> None:
    ranking = layout.ranking
    for role, option, name in _zoned(layout, known=True):
        if layout.tables[role].column(name).category == "instant":
            raise DatabaseError(
                f"{option} reads the TIMESTAMP {spell(name)}, whose value depends on each "
                "session's time zone, so the ranking would too.",
                "Use a DATETIME column that holds UTC, or `wilsonsql expr` in a query.",
            )
    for option, node in () if ranking.tallied else ranking.indexed():
        for name in _beside_numbers(node):
            if layout.tables["table"].column(name).category == "text":
                raise DatabaseError(
                    f"{option} takes the text {spell(name)} as a number, so writing any other "
                    "text to it would fail.",
                    "Compare it with a quoted string, or name a numeric column.",
                )


def _check_order(session: Session, layout: Layout) -> None:
    for option, name in _cursor(layout):
        if (type_ := layout.tables["table"].column(name).type).startswith(_UNPAGEABLE):
            raise DatabaseError(
                f"{option} {spell(name)} is {type_}, whose values do not compare as they sort, so "
                "pages would skip or repeat rows.",
                "Name another column, or for --tiebreak make a number of it with CAST or CASE.",
            )
    tiebreak = _computed_tiebreak(layout)
    if tiebreak and session.category(layout.tables["table"], tiebreak, indexed=True) != "number":
        raise DatabaseError(
            f"On {layout.dialect.title}, --tiebreak must be a column or a number.",
            "Put the expression in a generated column of your own, and name that.",
        )


def _check_cascades(layout: Layout) -> None:
    ranking = layout.ranking
    for cascade in layout.tables["table"].cascades:
        if cascade.updates and {c.lower() for c in cascade.columns} & _computed_from(layout):
            raise DatabaseError(
                f"The foreign key {cascade.name} changes a column that the ranking computes with, "
                "and a cascade can leave the index of a virtual column out of date.",
                "Make it RESTRICT in place of SET NULL or ON UPDATE CASCADE, or show the column "
                "with --columns and filter by it when you read the view.",
            )
    if ranking.votes and not layout.is_plain:
        tally = Tally(layout)
        read: dict[Role, list[str]] = {"table": tally.item_columns, "votes": tally.vote_columns}
        for role, columns in read.items():
            for cascade in layout.tables[role].cascades:
                touches = {c.lower() for c in cascade.columns} & {c.lower() for c in columns}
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


def vote_key(layout: Layout) -> Sequence[str]:
    """The columns that identify a vote's row."""
    if not layout.tables:
        raise needs_database("the primary key by which a trigger finds a vote's row is")
    votes = layout.tables["votes"]
    keys = ([*unique.columns] for unique in votes.uniques if unique.plain)
    required = [key for key in keys if not any(votes.column(name).nullable for name in key)]
    if not required:
        raise DatabaseError(
            f"{layout.ranking.votes} has no primary key, so a trigger cannot tell whether "
            "UPDATE IGNORE changed a row.",
            "Give it one.",
        )
    return votes.primary_key or min(required)


def follows_item(layout: Layout, cascade: Cascade) -> bool:
    """Whether it is the votes' own reference to their item, which the item's triggers can see."""
    assert layout.ranking.vote_rows
    ours = zip(layout.ranking.vote_rows.item, layout.ranking.key_columns, strict=True)
    its = zip(cascade.columns, cascade.parent_columns, strict=True)
    same = {(a.lower(), b.lower()) for a, b in ours} == {(a.lower(), b.lower()) for a, b in its}
    return same and cascade.parent == layout.table_name().name


def _zoned(layout: Layout, *, known: bool) -> Iterator[tuple[Role, str, str]]:
    """The columns that must not be TIMESTAMPs, each with its table and its option."""
    ranking = layout.ranking
    for role in ranking.tables:
        for option, node in ranking.indexed(role):
            if option == "--at":  # a trigger or a view may call UNIX_TIMESTAMP; a column may not
                safe = known and ranking.tallied and isinstance(node, exp.Column)
            else:
                safe = layout.is_plain or isinstance(node, exp.Column)
            for column in () if safe else node.find_all(exp.Column):
                if not isinstance(column.parent, exp.Is):
                    yield role, option, column.name


def _cursor(layout: Layout) -> Iterator[tuple[str, str]]:
    """The user's own columns that the query for a next page compares, each with its option."""
    ranking = layout.ranking
    for option, node in ranking.indexed():
        bare = option in ("--key", "--tiebreak") and isinstance(node, exp.Column)
        if bare and node.name not in ranking.within_columns:
            yield option, node.name


def _computed_tiebreak(layout: Layout) -> exp.Expr | None:
    """A tiebreak that needs a virtual column, and so a type."""
    node = layout.ranking.clauses.get("--tiebreak")
    return None if layout.ranking.tallied or isinstance(node, exp.Column) else node


def _computed_from(layout: Layout) -> set[str]:
    """The columns that the virtual ones read."""
    if layout.ranking.tallied:
        return set()
    bare = ("--key", "--within", "--tiebreak")
    nodes = (
        node
        for option, node in layout.ranking.indexed()
        if not (option in bare and isinstance(node, exp.Column))
    )
    return {name.lower() for name in expressions.columns_of(nodes)}


def guards(layout: Layout) -> Iterator[str]:
    if layout.tables:
        return
    ranking = layout.ranking
    if _computed_tiebreak(layout) is not None:
        raise needs_database("the type of the --tiebreak is")
    for role, table in ranking.tables.items():
        for name in expressions.columns_of(node for _, node in ranking.expressions(role)):
            there = in_catalog("columns", table, f"column_name = {text(name)}")
            yield fail_if(f"NOT {there}", f"There is no column {table}.{spell(name)}.")
        for option, node in ranking.expressions(role):
            if options.of(option).is_number and isinstance(node, exp.Column):
                test = f"column_name = {text(node.name)} AND data_type NOT IN {NUMBERS}"
                yield fail_if(in_catalog("columns", table, test), f"{option} must be a number.")
        if not layout.is_plain:
            innodb = in_catalog("tables", table, "engine = 'InnoDB'")
            yield fail_if(f"NOT {innodb}", f"{table} must be an InnoDB table.")
        if ranking.votes and not layout.is_plain:
            acts = (
                "delete_rule IN ('CASCADE', 'SET NULL') OR update_rule IN ('CASCADE', 'SET NULL')"
            )
            yield fail_if(
                in_catalog("referential_constraints", table, f"({acts})", "constraint_schema"),
                f"{table} has a foreign key that cascades. Write this script with --db.",
            )
    if computed := ", ".join(map(text, sorted(_computed_from(layout)))):
        table = ranking.table_name
        keys = rows_about("referential_constraints", table, "constraint_schema")
        changing = (
            f"SELECT constraint_name FROM {keys}"
            " AND (delete_rule = 'SET NULL' OR update_rule IN ('CASCADE', 'SET NULL'))"
        )
        test = f"column_name IN ({computed}) AND constraint_name IN ({changing})"
        message = f"{table} has a foreign key that cascades. Write this script with --db."
        yield fail_if(in_catalog("key_column_usage", table, test), message)
    for option, name in _cursor(layout):
        test = f"column_name = {text(name)} AND data_type IN {_UNPAGEABLE}"
        message = f"{option} has a type that cannot be paged by. Write this script with --db."
        yield fail_if(in_catalog("columns", ranking.table_name, test), message)
    for role, name in dict.fromkeys((role, name) for role, _, name in _zoned(layout, known=False)):
        test = f"column_name = {text(name)} AND data_type = 'timestamp'"
        message = f"{spell(name)} is a TIMESTAMP. Write this script with --db."
        yield fail_if(in_catalog("columns", ranking.tables[role], test), message)
