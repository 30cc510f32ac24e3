"""Brings a stored declaration up to date with tables and columns that were renamed since.

A view follows a rename by itself, so its query tells the new names.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from wilsonsql.declaration.ranking import Ranking
from wilsonsql.engines.postgresql import tables, viewdefs
from wilsonsql.engines.postgresql.layout import PostgresLayout
from wilsonsql.engines.postgresql.objects import PostgresObject
from wilsonsql.engines.postgresql.tally import WORDS
from wilsonsql.lifecycle.results import Problem
from wilsonsql.options import Role
from wilsonsql.syntax import dialects, expressions, names
from wilsonsql.syntax.names import Name

if TYPE_CHECKING:
    from wilsonsql.engines.postgresql.inspection import PostgresRanking
    from wilsonsql.engines.postgresql.session import PostgresSession

_VIEW = """
SELECT pg_get_viewdef(v.oid) AS query,
  EXISTS (SELECT FROM pg_options_to_table(reloptions)
          WHERE option_name = 'security_invoker' AND option_value::boolean) AS is_invoker,
  (SELECT json_agg(json_build_array(attname, atttypid::bigint) ORDER BY attnum)
   FROM pg_attribute WHERE attrelid = v.oid) AS columns,
  (SELECT json_agg(json_build_array(attrelid::bigint, attname))
   FROM pg_rewrite AS r JOIN pg_depend ON objid = r.oid AND classid = r.tableoid
     JOIN pg_attribute ON (attrelid, attnum) = (refobjid, refobjsubid)
   WHERE ev_class = v.oid AND refclassid = v.tableoid) AS reads
FROM pg_class AS v WHERE v.oid = $1
"""


class ViewFacts(NamedTuple):
    query: str = ""
    is_invoker: bool = False
    columns: Sequence[tuple[str, int]] = ()
    #: By the oid of each table that it reads, those columns.
    reads: Mapping[int, set[str]] = {}


def read_view(session: "PostgresSession", oid: int) -> ViewFacts:
    for query, is_invoker, columns, read in session.rows(_VIEW, oid):
        reads: dict[int, set[str]] = {}
        for table, name in read or ():
            reads.setdefault(table, set()).add(name)
        return ViewFacts(query or "", is_invoker, [(n, t) for n, t in columns or ()], reads)
    return ViewFacts()


def follow(session: "PostgresSession", found: "PostgresRanking", view: ViewFacts) -> None:
    """Sets `found.ranking`. It is a problem if something else has taken a name that was given up."""
    assert found.stamp and found.stamp.ranking and found.view
    declared = followed = intended = found.stamp.ranking
    swapped = []
    for role, name in declared.tables.items():
        oid, renamed = 0, {}
        for oid, before, now in _witnesses(session, found, role, view):  # noqa: B007
            if len(before) == len(now):
                renamed |= {a: b for a, b in zip(before, now, strict=True) if a != b}
        if not (table := tables.read(session, oid)):
            continue
        usurper = _usurper(session, declared, name, table, found.view.name)
        resolved = tables.read(session, name)
        moved = {} if resolved and resolved.oid == table.oid else {role: str(table.short)}
        followed = followed.with_columns_renamed(renamed, role).updated(moved)
        if usurper:
            swapped.append(f"table {name} was renamed to {table.short}")
            intended = intended.updated({role: str(usurper.short)})
            continue
        swapped += [
            f"column {a} of {table.short} was renamed to {b}"
            for a, b in renamed.items()
            if table.has(a)
        ]
        plain = {a: b for a, b in renamed.items() if not table.has(a)}
        intended = intended.with_columns_renamed(plain, role).updated(moved)
    changes = (
        {} if declared.view_name in (found.name, found.view.name) else {"name": str(found.name)}
    )
    for part in found.parts:
        if (
            part.kind == "column"
            and part.stamp
            and part.stamp.ranking == declared
            and not part.name.name.startswith("wilsonsql_")
            and part.name.name != declared.score_column
        ):
            changes["column"] = names.spell(part.name.name)
    found.ranking = followed.updated(changes)
    if swapped:
        reason = f"{'; '.join(swapped)}, and it reads that, not what now has the old name"
        fix = f"{intended.updated(changes).command()} --replace"
        found.problems.append(Problem(f"ranking {found.name}", "edited", fix, reason))


def _usurper(
    session: "PostgresSession",
    declared: Ranking,
    name: Name,
    table: tables.PostgresTable,
    view: Name,
) -> tables.PostgresTable | None:
    """Another table that now has the declared name, wherever the search path of `create` looked."""
    schemas = [table.name.schema, *[view.schema] * (not declared.view_name.schema)]
    for schema in [name.schema] if name.schema else dict.fromkeys(schemas):
        other = tables.read(session, Name(name.name, schema))
        if other and other.oid != table.oid and other.kind in "rp":
            return other
    return None


def _witnesses(
    session: "PostgresSession", found: "PostgresRanking", role: Role, view: ViewFacts
) -> Iterator[tuple[int, list[str], list[str]]]:
    """For each view of the role's table: its oid, the columns that were read, and their names now."""
    assert found.stamp and found.stamp.ranking and isinstance(found.view, PostgresObject)
    declared, tally = found.stamp.ranking, found.tally
    layout = PostgresLayout(declared, dialects.find(dialects.POSTGRESQL))
    if role == "table" and (declared.extra_columns or not declared.tallied):
        before, now, known = found.view.sql or layout.select(), view.query, declared.columns_read()
        if declared.tallied:
            before, now = (query.partition("LEFT JOIN")[2] for query in (before, now))
            known = [
                *declared.key_columns,
                *expressions.columns_of(declared.extra_columns.values()),
            ]
        read = view.reads.get(found.table_oid, set())
        yield found.table_oid, viewdefs.in_order(known, before), viewdefs.in_order(read, now)
    if not tally:
        return
    name = Name(f"{WORDS[role]}_columns", tally.name.name)
    if tally.kind == "table":
        name = Name(f"{tally.name.name}_{WORDS[role]}s", tally.name.schema)
    if source := tables.read(session, name):
        facts = read_view(session, source.oid)
        first = [name for name, _ in facts.columns]
        if tally.kind == "table":
            reads = " ".join(layout.tally.sources[role].reads)
            first = viewdefs.in_order(layout.columns_indexed(role), reads)
        for oid, read in facts.reads.items():
            yield oid, first, viewdefs.in_order(read, facts.query)
