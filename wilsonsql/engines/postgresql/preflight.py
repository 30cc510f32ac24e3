"""Refuses a schema on which a ranking could go wrong."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from wilsonsql.engines.postgresql import privileges, tables
from wilsonsql.engines.postgresql.layout import PostgresLayout
from wilsonsql.engines.postgresql.objects import PostgresRanking
from wilsonsql.engines.postgresql.tables import PostgresTable
from wilsonsql.errors import DatabaseError, nearest
from wilsonsql.lifecycle import refusals
from wilsonsql.lifecycle.results import Report, RunOptions
from wilsonsql.options import Role
from wilsonsql.syntax import expressions, names
from wilsonsql.syntax.names import Name

if TYPE_CHECKING:
    from wilsonsql.engines.postgresql.session import PostgresSession


def view_schema(session: "PostgresSession", view: Name, installed: PostgresRanking) -> str:
    """The schema in which the view is, or would be made."""
    if installed.view:
        return installed.view.name.schema or ""
    schema = view.schema or session.value("SELECT current_schema()")
    if schema is None:
        raise DatabaseError(
            "The search path has no schema to create the ranking in.",
            "Name one, as in public.best_comments.",
        )
    known = session.value("SELECT array_agg(nspname::text) FROM pg_namespace")
    if schema not in known:
        guess, spelled = nearest(schema, known), names.spell(schema)
        fix = (
            f"Did you mean {names.spell(guess)}?"
            if guess
            else f"Create it: CREATE SCHEMA {spelled};"
        )
        raise DatabaseError(f"There is no schema {spelled}.", fix)
    return str(schema)


def check(
    session: "PostgresSession",
    layout: PostgresLayout,
    installed: PostgresRanking,
    options: RunOptions,
) -> None:
    ranking, sources = layout.ranking, layout.sources
    view = Name(ranking.view_name.name, view_schema(session, ranking.view_name, installed))
    if not options.dry_run:
        for owned in [*(table.name for table in sources.values()), *[view] * bool(installed.view)]:
            privileges.require_owner(session, owned)
        for schema in (view.schema, sources["table"].name.schema):
            privileges.require_create(session, schema, schemas=ranking.tallied)
    if not installed.view:
        holder = session.table(ranking.view_name)
        if holder or session.ask("type_named", view.name, view.schema):
            what = tables.KINDS.get(holder.kind, "an object") if holder else "a type"
            raise refusals.name_taken(ranking.view_name, what)
    for role, table in sources.items():
        _require_stored(layout, role, table)
        if remote := next((each.name for each in table.root.tree() if each.kind == "f"), None):
            raise DatabaseError(
                f"The partition {remote} is a foreign table, which can have no index or triggers.",
                "Rank the local partitions one by one, or use `wilsonsql query`.",
            )
    ours = [part.oid for part in installed.parts]
    for name in layout.functions.values():
        if any(oid not in ours for (oid,) in session.query("functions_named", name, view.schema)):
            raise refusals.name_taken(name, "a function")
    for option, (role, columns), (target, _) in ranking.references:
        _require_reference(session, option, sources[role], columns, sources[target])
    if ranking.tallied:
        _check_tally(session, layout, options.report)
    elif ranking.score_column:
        _check_column(session, ranking.score_column, sources["table"], installed)


def _require_stored(layout: PostgresLayout, role: Role, table: PostgresTable) -> None:
    for option, node in layout.ranking.indexed(role):
        for column in table.virtual.keys() & expressions.columns_of([node]):
            raise DatabaseError(
                f"{option}: {names.spell(column)} is a virtual generated column, which neither "
                "an index nor a trigger can read.",
                f"Write its expression in its place: {table.virtual[column]}",
            )


def _check_column(
    session: "PostgresSession", column: str, table: PostgresTable, installed: PostgresRanking
) -> None:
    if table.has(column) and (table.oid, column) not in [
        (p.oid, p.name.name) for p in installed.parts
    ]:
        raise refusals.column_taken(column, table.short)
    if table.kind == "m":
        raise DatabaseError(
            f"{table.short} is a materialized view, which cannot have a generated column.",
            "Leave out --column: the index serves the order without it.",
        )
    if publication := session.ask("published_in_full", table.oid):
        raise DatabaseError(
            f"Publication {publication} sends {table.short} with REPLICA IDENTITY FULL. With a "
            "generated column, PostgreSQL would refuse every update of the table.",
            "Leave out --column, or first run: ALTER PUBLICATION "
            f"{names.spell(publication)} SET (publish_generated_columns = stored);",
        )


def _check_tally(session: "PostgresSession", layout: PostgresLayout, report: Report) -> None:
    ranking, sources = layout.ranking, layout.sources
    # Before these, PL/pgSQL ends a statement at the first semicolon inside BEGIN ATOMIC.
    if (version := session.connection.info.server_version) < 150006 or version in (160000, 160001):
        raise DatabaseError("A tally needs PostgreSQL 15.6, 16.2 or later.", "Update the server.")
    for role, table in sources.items():
        require_countable(session, table)
        if role != "table" and table.has_row_security and not ranking.show_totals:
            report(
                f"Note: {table.short} has row security, so roles that are subject to it may not "
                "read the ranking. --show-totals lets them see totals of the rows it hides."
            )
    _require_unique(sources["table"], ranking.key_columns)
    if ranking.prior_table:
        _require_unique(sources["prior_table"], ranking.prior_table_key_columns)


def require_countable(session: "PostgresSession", table: PostgresTable) -> None:
    """Triggers must see every write, and the owner every row."""
    if table.kind == "m" or table.inherits:
        what = "inherits from another table" if table.inherits else "is a materialized view"
        raise DatabaseError(
            f"{table.short} {what}, so triggers would miss its changes.",
            "Name an ordinary table, or a partitioned one whose rows are all local.",
        )
    if session.value("SELECT row_security_active($1::oid)", table.oid):
        raise DatabaseError(
            f"Row security hides rows of {table.short} from this role, so a tally would be wrong.",
            "Connect as a role that sees every row, such as one with BYPASSRLS.",
        )


def _require_unique(table: PostgresTable, key: Sequence[str]) -> None:
    if not table.is_unique(key):
        columns = ", ".join(map(names.spell, key))
        raise DatabaseError(
            f"Nothing keeps ({columns}) unique in {table.short}, and a tally needs that.",
            f"First run: CREATE UNIQUE INDEX CONCURRENTLY ON {table.short} ({columns});",
        )


def _require_reference(
    session: "PostgresSession",
    option: str,
    table: PostgresTable,
    columns: Sequence[str],
    target: PostgresTable,
) -> None:
    """Catches an option that the table's own foreign keys show to name the wrong column."""
    keys = session.query("foreign_keys", table.oid)
    right = [key.columns for key in keys if key.target == target.oid]
    is_right = any(set(columns) <= set(each) for each in right)
    if right and not is_right and any(key.columns == list(columns) for key in keys):
        raise DatabaseError(
            f"{option} {','.join(columns)} refers to another table than {target.short}.",
            f"Did you mean {option} {','.join(map(names.spell, right[0]))}?",
        )
