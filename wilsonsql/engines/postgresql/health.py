"""What keeps a ranking of this release from being trusted, beyond its objects' being there."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from wilsonsql.engines.postgresql import installer, plan
from wilsonsql.engines.postgresql.inspection import PostgresRanking
from wilsonsql.engines.postgresql.layout import PostgresLayout
from wilsonsql.engines.postgresql.objects import PostgresObject
from wilsonsql.lifecycle.results import Problem
from wilsonsql.syntax import shell

if TYPE_CHECKING:
    from wilsonsql.engines.postgresql.session import PostgresSession

_OWNERS_SIGHT = """
SELECT owner.oid::regrole::text AS owner, s.oid::regclass::text AS source,
  NOT has_table_privilege(owner.oid, s.oid, 'SELECT') AS is_denied,
  s.relrowsecurity AND NOT (rolsuper OR rolbypassrls)
    AND (s.relforcerowsecurity OR NOT pg_has_role(owner.oid, s.relowner, 'USAGE')) AS is_filtered
FROM pg_class AS v JOIN pg_roles AS owner ON owner.oid = v.relowner, pg_class AS s
WHERE v.relnamespace = $1 AND v.relname ~ '_columns$' AND s.oid <> v.oid AND s.oid IN (
  SELECT refobjid FROM pg_rewrite AS r JOIN pg_depend ON objid = r.oid WHERE ev_class = v.oid)
"""


def problems(
    session: "PostgresSession", layout: PostgresLayout, installed: PostgresRanking
) -> Iterator[Problem]:
    tally, view = installed.tally, installed.view
    if not (tally and isinstance(view, PostgresObject) and installed.ranking):
        return
    if missing := installer.inspect(session, plan.functions(layout)).missing:
        yield Problem(
            f"function wilsonsql.{missing[0].signature}", "missing", installed.ranking.command()
        )
    # To count the votes afresh, the tally's owner must see every row.
    for row in session.rows(_OWNERS_SIGHT, tally.oid):
        subject = f"the right of {row.owner}, the tally's owner, to read all of {row.source}"
        if row.is_denied:
            yield Problem(subject, "missing", f"GRANT SELECT ON {row.source} TO {row.owner};")
        if row.is_filtered:
            yield Problem(subject, "missing", f"ALTER ROLE {row.owner} BYPASSRLS;")
    state, reason = "unchecked", ""
    if not missing and session.value("SELECT has_schema_privilege('wilsonsql', 'USAGE')"):
        [(state, reason)] = session.rows(
            "SELECT state, problem FROM wilsonsql.status($1::oid)", view.oid
        )
    if state == "unchecked":
        note = f"this role may not use {tally}, so it cannot tell whether the tally is stale"
        installed.notes += [note] * (note not in installed.notes and not missing)
    elif state == "stale":
        repair = shell.join("wilsonsql", "verify", installed.name, "--repair")
        yield Problem("the tally", "stale", repair, reason[0].lower() + reason[1:].rstrip("."))
