"""Recomputes a ranking from its source rows with the Python reference, and checks its index."""

from collections.abc import Iterator
from typing import Any

from wilsonsql.engines.postgresql import privileges, search_path, status, tables
from wilsonsql.engines.postgresql.found import Found
from wilsonsql.engines.postgresql.reading import Reader
from wilsonsql.engines.postgresql.session import Session
from wilsonsql.engines.postgresql.tally import ddl, recount
from wilsonsql.lifecycle.audit import Audit, Item
from wilsonsql.lifecycle.results import Report, Verification
from wilsonsql.lifecycle.steps import Step
from wilsonsql.syntax import shell
from wilsonsql.syntax.names import Name


def verify(session: Session, found: Found, report: Report) -> Verification:
    """Run this in a transaction."""
    problems = status.of(session, found).problems
    faults = [f"{problem}; to mend it: {problem.fix}" for problem in problems]
    if not found.view or (found.ranking and found.ranking.tallied and not found.shape):
        return Verification(str(found.name), 0, 0.0, faults, [])
    reader = Reader.of(session, found)
    ranking = reader.ranking
    status.adopt_settings(session, found)
    session.set("jit", "off")  # compiling these long expressions takes longer than running them
    audit = Audit(ranking)
    if (tally := found.part("tally")) and (shape := found.shape):
        audit.check(recount.items(session, reader, shape, tally.sources), report)
        drifted = [*audit.faults, *recount.faults(session, shape)]
        mend = f"; to mend it: {shell.join('wilsonsql', 'verify', found.name, '--repair')}"
        faults += [fault + mend for fault in drifted]
    elif not tables.key_is_constrained(session, reader.table, ranking) and (
        fault := tables.key_fault(session, reader.table, reader.layout)
    ):
        faults.append(f"the key {fault}, so pages can skip or repeat rows")
        return Verification(str(found.name), 0, 0.0, faults, [])
    else:
        stored = ranking.score_column if found.part("column") else None
        audit.check(_items(session, reader, stored), report)
        faults += audit.faults
    search_path.add_types_of(session, [reader.view.oid])
    if not ranking.half_life:
        faults += _index_faults(session, reader)
    elif reader.top and not reader.top.edited:
        faults += _top_faults(session, reader, reader.top.name)
    notes = audit.notes
    if session.value("SELECT row_security_active($1::oid)", reader.table.oid):
        notes.append("row security applies, so only the rows that this role sees were checked")
    return Verification(str(found.name), audit.rows, audit.worst_error, faults, notes)


def repair(session: Session, found: Found) -> list[Step]:
    """The steps that make a ranking's tally exact again. There are none if it has no tally."""
    tally, shape = found.part("tally"), found.shape
    if not (found.view and tally and shape):
        return []
    for table in tally.sources.values():
        privileges.require_owner(session, table)
        tables.require_watchable(session, table)
    return ddl.fill(shape, {role: table.name for role, table in tally.sources.items()})


def _top_faults(session: Session, reader: Reader, function: Name) -> Iterator[str]:
    """Holds `_top` against the view, in one statement, for the parents that have most rows."""
    view, parents = reader.view.name, reader.names(reader.ranking.within_columns)
    order = ", ".join(f"{name} DESC" for name in reader.names(reader.ranking.order))
    key = f"ROW({', '.join(reader.names(reader.ranking.key_columns))})::text"
    listing = ", ".join(parents)
    scopes = f"SELECT {listing} FROM {view.sql} GROUP BY {listing} ORDER BY count(*) DESC LIMIT 3"
    if session.value(f"""
        SELECT bool_or(
          ARRAY(SELECT {key} FROM {function.sql}(100{"".join(f", scope.{p}" for p in parents)}))
          <> ARRAY(SELECT {key} FROM {view.sql} AS v
                   WHERE true{"".join(f" AND v.{p} = scope.{p}" for p in parents)}
                   ORDER BY {order} LIMIT 100))
        FROM ({scopes if parents else "SELECT"}) AS scope
    """):
        yield f"{function.name} does not give the view's first rows"


def _items(session: Session, reader: Reader, stored: str | None) -> Iterator[Item]:
    layout, ranking = reader.layout, reader.ranking
    inputs = [layout.sql(node) for _, node in ranking.source.inputs]
    values = inputs + list(layout.stored_arguments.values())
    identity = list(dict.fromkeys(ranking.key_columns + ranking.within_columns))
    if len(identity) == 1:  # the usual case joins on the key itself, which is quicker
        [source_key], [view_key] = map(layout.quote, identity), reader.names(identity)
    else:
        source_key = f"ROW({', '.join(map(layout.quote, identity))})::text"
        view_key = f"ROW({', '.join(reader.names(identity))})::text"
    aliases = [f"input_{n}" for n in range(len(values))]
    shown = reader.names(["score", *ranking.counts_shown])
    query = f"""
        SELECT coalesce(s.key, v.key)::text, s.key IS NOT NULL, s.stored,
               {", ".join(f"v.shown_{n}" for n in range(len(shown)))}, {", ".join(aliases)}
        FROM (
          SELECT {source_key}, {layout.quote(stored) if stored else "NULL"}, {", ".join(values)}
          FROM {reader.table.name.sql} WHERE {layout.condition or "true"}
        ) AS s (key, stored, {", ".join(aliases)})
        FULL JOIN (
          SELECT {view_key}, {", ".join(f"{name}::float8" for name in shown)}
          FROM {reader.view.name.sql}
        ) AS v (key, {", ".join(f"shown_{n}" for n in range(len(shown)))}) USING (key)
    """
    a, b = 3 + len(shown), 3 + len(shown) + len(inputs)
    for row in session.stream(query):
        shown_now = None if row[3] is None else row[3:a]
        yield Item(row[0], row[a:b] if row[1] else None, row[b:], shown_now, row[2])


def _index_faults(session: Session, reader: Reader) -> Iterator[str]:
    """Reads the whole index, and checks that its rows come in order."""
    view = reader.view.name.sql
    parents, order = reader.names(reader.ranking.within_columns), reader.names(reader.ranking.order)
    keys = ", ".join([*parents, *(f"{name} DESC" for name in order)])
    scan = f"SELECT * FROM {view} ORDER BY {keys}"
    for setting in ("enable_sort", "enable_incremental_sort"):
        session.set(setting, "off")
    plan = session.value(f"EXPLAIN (FORMAT JSON) {scan}")[0]["Plan"]
    if any("Sort" in kind for kind in _node_types(plan)):
        yield "no index serves the order, so every page sorts the table"
        return
    same_parent = "".join(f"{p} IS NOT DISTINCT FROM lag({p}) OVER () AND " for p in parents)
    previous = ", ".join(f"lag({name}) OVER ()" for name in order)
    [result] = session.rows(f"""
        SELECT count(*) FILTER (WHERE misplaced) AS misplaced
        FROM (SELECT {same_parent}({", ".join(order)}) >= ({previous}) AS misplaced
              FROM ({scan}) AS in_order) AS compared
    """)
    if result.misplaced:
        yield (
            f"the index is out of order in {result.misplaced:,} places; "
            f"to mend it: REINDEX TABLE CONCURRENTLY {reader.table.short};"
        )


def _node_types(plan: dict[str, Any]) -> Iterator[str]:
    yield plan["Node Type"]
    for child in plan.get("Plans", ()):
        yield from _node_types(child)
