"""Refuses to drop what something of the user's rests on."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from wilsonsql.engines.postgresql.inspection import PostgresRanking
from wilsonsql.engines.postgresql.objects import PostgresObject
from wilsonsql.lifecycle import refusals

if TYPE_CHECKING:
    from wilsonsql.engines.postgresql.session import PostgresSession

# What rests on the objects $1 or on column $2 of one, on their row types, or on what is in such a
# schema; but for the objects $3, and what is only a part of its partitions' parent.
_DEPENDANTS = """
WITH doomed AS (
  SELECT unnest($1::oid[]) AS oid
  UNION SELECT objid FROM pg_depend WHERE refclassid = 'pg_namespace'::regclass AND refobjid = ANY ($1)
)
SELECT DISTINCT replace(pg_describe_object(classid, objid, objsubid), 'rule _RETURN on ', '')
FROM pg_depend
  LEFT JOIN pg_rewrite AS r ON r.oid = objid AND classid = r.tableoid AND rulename = '_RETURN'
  LEFT JOIN pg_attrdef AS a ON a.oid = objid AND classid = a.tableoid
  LEFT JOIN pg_class AS c ON c.oid = coalesce(adrelid, objid) AND classid IN (c.tableoid, a.tableoid)
WHERE refobjid IN (SELECT oid FROM doomed UNION SELECT reltype FROM pg_class JOIN doomed USING (oid) WHERE $2 = 0)
  AND $2 IN (0, refobjsubid) AND deptype IN ('n', 'a') AND c.relispartition IS NOT TRUE
  AND coalesce(ev_class, objid) <> ALL ($3::oid[])
  AND (adrelid, adnum) IS DISTINCT FROM (refobjid, refobjsubid)
  AND NOT coalesce((adrelid, adnum) IN (SELECT * FROM unnest($4::oid[], $5::integer[])), false)
  AND refclassid IN ('pg_class'::regclass, 'pg_proc'::regclass, 'pg_type'::regclass)
"""


def require_unused(
    session: "PostgresSession",
    doomed: Sequence[PostgresObject],
    installed: PostgresRanking,
    reason: str = "",
) -> None:
    everything = [each for each in installed.objects if isinstance(each, PostgresObject)]
    ours = [each.oid for each in everything if not each.attnum]
    columns = [[c.oid for c in everything if c.attnum], [c.attnum for c in everything if c.attnum]]
    # A tally's objects and triggers all have its hash in their names.
    tallies = [each.name.name[-13:] for each in everything if each.kind in ("schema", "table")]
    for each in doomed:
        users = [
            name for (name,) in session.rows(_DEPENDANTS, [each.oid], each.attnum, ours, *columns)
        ]
        users = [name for name in users if not any(tally in name for tally in tallies)]
        what = f"view {installed.name}" if each.kind == "view" else str(each)
        refusals.still_used(
            f"{reason}The {what}{f' of {each.table}' if each.attnum else ''}", users
        )


def require_library_unused(session: "PostgresSession", functions: Sequence[int]) -> None:
    users = [name for (name,) in session.rows(_DEPENDANTS, functions, 0, functions, [], [])]
    # A tally needs `repair`, though PostgreSQL knows of no dependency.
    users += [
        f"view {each.name}" if each.view else str(part)
        for each in session.rankings()
        for part in each.objects
        if part.kind == "schema"
    ]
    plain = [name for name in users if "wilsonsql_" not in name]  # a view stands for its parts
    advice = "`wilsonsql status` lists the rankings, and `wilsonsql drop NAME` removes one."
    refusals.still_used("The function library", plain or users, advice)
