"""Holds a declaration against the live database."""

from sqlglot import exp

from wilsonsql import options
from wilsonsql.declaration.ranking import KEYS, Ranking
from wilsonsql.engines.catalog import Found, Table
from wilsonsql.engines.layout import Layout
from wilsonsql.engines.session import Session
from wilsonsql.errors import DatabaseError, nearest
from wilsonsql.lifecycle import refusals
from wilsonsql.lifecycle.results import Report
from wilsonsql.options import Role, flag
from wilsonsql.syntax import dialects, expressions, names
from wilsonsql.syntax.names import Name

_WANTED = {
    **dict.fromkeys(
        (r.flag for r in options.OPTIONS.values() if r.is_number), ("a number", {"number"})
    ),
    **dict.fromkeys(
        (r.flag for r in options.OPTIONS.values() if r.kind is options.Kind.CONDITION),
        ("a condition", {"boolean", "number"}),
    ),
    "--at": ("a timestamp or a date", {"time", "instant"}),
}


def resolve(session: Session, ranking: Ranking) -> tuple[Ranking, dict[Role, Table]]:
    """The ranking with its key, and its tables, once each name in it is known to exist."""
    tables = {role: _table(session, name) for role, name in ranking.tables.items()}
    for role, table in tables.items():
        if table.name.name.endswith(names.PARQUET):  # by its full path
            ranking = ranking.updated({role: table.name.sql})
    for field, role in KEYS.items():
        if role in tables and not getattr(ranking, field):
            if not (key := tables[role].primary_key):
                raise DatabaseError(
                    f"{ranking.tables[role]} has no primary key.",
                    f"Name the columns that identify a row: {flag(field)} id.",
                )
            ranking = ranking.updated({field: [names.spell(name) for name in key]})
    for role, table in tables.items():
        for option, node in ranking.expressions(role):
            for name in expressions.columns_of([node]):
                if name.lower() not in table.columns:
                    known = [column.name for column in table.columns.values()]
                    raise refusals.no_column(option, ranking.tables[role], name, known)
    return ranking, tables


def _table(session: Session, name: Name) -> Table:
    if table := session.table(name):
        return table
    guess = nearest(name.name, session.table_names(name.schema))
    raise DatabaseError(
        f"There is no table {name}.",
        f"Did you mean {names.spell(guess)}?" if guess else "Check the name and the database.",
    )


def check_room(session: Session, layout: Layout, found: Found, *, indexed: bool) -> None:
    """Refuse names that are taken, and tables that cannot bear the ranking's objects."""
    ranking, view = layout.ranking, layout.ranking.view_name
    if not found.view and view.name.lower() in map(str.lower, session.table_names(view.schema)):
        raise DatabaseError(
            f"The name {view} is already taken by something that wilsonsql did not make.",
            "Choose another name for the ranking.",
        )
    column, table = (ranking.score_column or "").lower(), layout.tables["table"]
    ours = {p.identity for p in found.parts if p.table and p.table.name == table.name.name}
    if column in table.columns and ("column", column) not in ours:
        raise refusals.column_taken(column, ranking.table_name)
    for table in layout.tables.values():
        if indexed and table.unusual:
            raise DatabaseError(
                f"{table.name} is {table.unusual}, which cannot have the ranking's "
                "index or triggers.",
                "Rank an ordinary table, or use `wilsonsql query`, which installs nothing.",
            )


def check_types(session: Session, layout: Layout, *, indexed: bool) -> None:
    ranking = layout.ranking
    for role, table in layout.tables.items():
        for option, node in ranking.expressions(role):
            shown = (
                names.spell(node.name) if isinstance(node, exp.Column) else dialects.render(node)
            )
            try:
                category = session.category(table, node, indexed=indexed and option != "--columns")
            except session.errors as error:
                raise DatabaseError(
                    f"{option} cannot be {shown}: {str(error.args[-1]).splitlines()[0]}.",
                    f"Use only functions that {layout.dialect.title} itself has, and none that "
                    "reads the clock.",
                ) from error
            wanted, allowed = _WANTED.get(option, ("", {category}))
            if option == "--at" and layout.dialect.name == "sqlite":
                continue  # it keeps times as text or as numbers
            if category not in (*allowed, "unknown"):
                raise DatabaseError(
                    f"{option} must be {wanted}, but {shown} is of another type ({category}).",
                    "Name another column, or convert it with CAST.",
                )
    if ranking.vote_rows:
        for key, item in zip(ranking.key_columns, ranking.vote_rows.item, strict=True):
            pair = layout.tables["table"].column(key), layout.tables["votes"].column(item)
            if {column.category for column in pair} == {"number", "text"}:
                raise DatabaseError(
                    f"--item {item} is {pair[1].type}, but the key {key} is {pair[0].type}.",
                    "Name the column that holds the item's key, or give the two one type.",
                )


def key_is_constrained(layout: Layout) -> bool:
    table = layout.tables["table"]
    identity = {name.lower() for name in layout.ranking.key_columns}
    if any(table.column(name).nullable for name in identity):
        return False
    return any(
        unique.plain and not unique.where and {c.lower() for c in unique.columns} <= identity
        for unique in table.uniques
    )


def key_fault(session: Session, layout: Layout) -> str | None:
    """What keeps the key from identifying each row, if anything does."""
    if key_is_constrained(layout):
        return None
    keys = [layout.sql(node) for node in layout.keys.values()]
    missing = " OR ".join(f"{key} IS NULL" for key in keys)
    rows = f"SELECT 1 FROM {layout.table()}"
    if session.rows(f"{rows}{layout.where(layout.condition, f'({missing})')} LIMIT 1"):
        return "is NULL in some rows"
    # A tally has one row for a key, whether --where lists it or not.
    rows += layout.where(None if layout.ranking.votes else layout.condition)
    if session.rows(f"{rows} GROUP BY {', '.join(keys)} HAVING COUNT(*) > 1 LIMIT 1"):
        return "is the same in several rows"
    return None


def check_key(session: Session, layout: Layout, report: Report) -> None:
    if not key_is_constrained(layout):
        refusals.check_loose_key(layout.ranking, key_fault(session, layout), report)
    if columns := ", ".join(map(layout.quote, layout.ranking.prior_table_key_columns)):
        known = (f"{layout.quote(c)} IS NOT NULL" for c in layout.ranking.prior_table_key_columns)
        rows = f"SELECT 1 FROM {layout.table('prior_table')}{layout.where(*known)}"
        if session.rows(f"{rows} GROUP BY {columns} HAVING COUNT(*) > 1 LIMIT 1"):
            raise DatabaseError(
                "--prior-table-key is the same in several rows, so an item would be ranked twice.",
                "Name columns that identify each row of that table.",
            )
