"""Whether the objects that keep a tally are all there, switched on and unedited."""

from collections.abc import Iterator

from wilsonsql.engines.postgresql import marks
from wilsonsql.engines.postgresql.found import Part, Relation, relation, top_function
from wilsonsql.engines.postgresql.session import Session
from wilsonsql.engines.postgresql.tally.shape import Shape
from wilsonsql.lifecycle.results import Problem, State
from wilsonsql.syntax.names import Name

_RELATIONS = """
SELECT substr(relname, length($2) + 2) AS suffix, indisvalid IS NOT FALSE AS valid
FROM pg_class AS c LEFT JOIN pg_index ON indexrelid = c.oid
WHERE relnamespace = (SELECT relnamespace FROM pg_class WHERE oid = $1) AND starts_with(relname, $2)
"""

_FUNCTIONS = """
SELECT substr(proname, length($2) + 2) AS suffix, prosrc AS body,
       coalesce(obj_description(oid, 'pg_proc'), '') AS comment,
       NOT prosecdef OR EXISTS (
         SELECT FROM unnest(proconfig) AS setting
         WHERE setting ~ '^search_path=.*, pg_temp$') AS safe
FROM pg_proc
WHERE pronamespace = (SELECT relnamespace FROM pg_class WHERE oid = $1) AND starts_with(proname, $2)
"""

_TRIGGERS = """
SELECT tgname AS name, tgenabled::text AS enabled, tgrelid::regclass::text AS table,
       tgrelid = $1 AS own
FROM pg_trigger
WHERE starts_with(tgname, $2)
  AND (tgrelid = $1 OR tgrelid IN (SELECT relid FROM pg_partition_tree($1)))
"""

_ACCESS = """
SELECT t.relrowsecurity OR NOT bool_or(s.relrowsecurity) AS secured,
       (SELECT count(*) FROM pg_policy WHERE polrelid = t.oid) = 1 AS one_policy
FROM pg_class AS t, pg_class AS s WHERE t.oid = $1 AND s.oid = ANY ($2::oid[])
GROUP BY t.oid, t.relrowsecurity
"""

_SHUT_OUT = """
SELECT count(*) FROM pg_class AS v, aclexplode(v.relacl), pg_class AS r
WHERE v.oid = $1 AND r.oid = $2 AND NOT has_table_privilege(grantee, r.oid, 'SELECT')
"""

_BLIND = """
SELECT owner.oid::regrole::text AS owner,
       NOT has_table_privilege(owner.oid, s.oid, 'SELECT') AS denied,
       s.relrowsecurity AND NOT (rolsuper OR rolbypassrls)
         AND (s.relforcerowsecurity OR NOT pg_has_role(owner.oid, s.relowner, 'USAGE')) AS filtered
FROM pg_class AS t JOIN pg_roles AS owner ON owner.oid = t.relowner, pg_class AS s
WHERE t.oid = $1 AND s.oid = $2
"""


def problems(
    session: Session, tally: Part, shape: Shape, view: Relation | None
) -> Iterator[tuple[str, State]]:
    name, words = tally.name.name, [feed.word for feed in shape.feeds.values()]
    relations = dict(session.execute(_RELATIONS, tally.oid, name).fetchall())
    for suffix in [
        "pending",
        "drift",
        "rows",
        "key",
        *shape.indexes,
        *(f"{word}s" for word in words),
    ]:
        if not relations.get(suffix):
            kind = "index" if suffix in ("key", *shape.indexes) else "relation"
            yield f"{kind} {name}_{suffix}", "invalid" if suffix in relations else "missing"
    functions = {row.suffix: row for row in session.rows(_FUNCTIONS, tally.oid, name)}
    wanted = ["apply", "reconcile", "ignore", *(["sighted"] if shape.sums else []), *words]
    for suffix in [*wanted, *(f"on_{word}" for word in words)]:
        row = functions.get(suffix)
        if not (row and row.safe and row.comment.endswith(marks.body_checksum(row.body))):
            yield f"function {name}_{suffix}", "edited" if row else "missing"
    for access in session.rows(_ACCESS, tally.oid, [table.oid for table in tally.sources.values()]):
        if not (access.secured and access.one_policy):
            yield f"the row security of {name}", "out of date" if access.one_policy else "edited"
    rows = relation(session, Name(f"{name}_rows", tally.name.schema))
    if view and rows and session.value(_SHUT_OUT, view.oid, rows.oid):
        yield f"the grant on {name}_rows", "missing"
    for role, table in tally.sources.items():
        yield from _triggers(session, table, f"{name}_{shape.feeds[role].word}_")


def owner_problems(session: Session, tally: Part) -> Iterator[Problem]:
    """For a TRUNCATE, a repair or a prior, the tally's owner must see every row."""
    for table in tally.sources.values():
        [row] = session.rows(_BLIND, tally.oid, table.oid)
        subject = f"the right of {row.owner}, the tally's owner, to read all of {table.short}"
        if row.denied:
            yield Problem(subject, "missing", f"GRANT SELECT ON {table.short} TO {row.owner};")
        if row.filtered:
            yield Problem(subject, "missing", f"ALTER ROLE {row.owner} BYPASSRLS;")


def _triggers(session: Session, table: Relation, prefix: str) -> Iterator[tuple[str, State]]:
    rows = session.rows(_TRIGGERS, table.oid, prefix)
    present = [row.name for row in rows if row.own]
    for suffix in ["ins", "upd", "del", "tru", *["row"] * (table.kind == "p")]:
        if prefix + suffix not in present:
            yield f"trigger {prefix}{suffix} on {table.short}", "missing"
    for row in rows:
        # ENABLE TRIGGER ALL would make the replica's triggers ordinary ones; they then do nothing.
        if row.enabled not in "OA" and not row.name.endswith(("_sub", "_subt")):
            yield f"trigger {row.name} on {row.table}", "disabled"


def top_problems(session: Session, view: Relation) -> Iterator[tuple[str, State]]:
    if not (top := top_function(session, view)):
        yield f"function {view.name.name}_top", "missing"
    elif top.edited:
        yield f"function {top.name.name}", "edited"
