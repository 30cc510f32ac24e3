"""What keeps a ranking of this release from being trusted, beyond its objects' being there."""

import dataclasses
from collections.abc import Iterator
from typing import TYPE_CHECKING

from wilsonsql.engines.postgresql import installer, plan, readers
from wilsonsql.engines.postgresql.layout import PostgresLayout
from wilsonsql.engines.postgresql.objects import PostgresRanking
from wilsonsql.lifecycle.results import Problem
from wilsonsql.syntax import shell
from wilsonsql.syntax.names import Name

if TYPE_CHECKING:
    from wilsonsql.engines.postgresql.session import PostgresSession


def problems(
    session: "PostgresSession", layout: PostgresLayout, found: PostgresRanking
) -> Iterator[Problem]:
    yield from _edited_readers(session, layout, found)
    yield from _tally_problems(session, layout, found)


def _edited_readers(
    session: "PostgresSession", layout: PostgresLayout, found: PostgresRanking
) -> Iterator[Problem]:
    if not (found.view and found.ranking and layout.functions) or found.view.state:
        return
    aliases, kept = [name for name, _ in found.columns], {p.checksum: p for p in found.parts}
    now = dataclasses.replace(layout, ranking=found.ranking, aliases=aliases, kept=kept)
    for row in readers.installed(session, found.view.oid, layout.functions):
        if row.suffix in layout.functions and readers.is_edited(now, row):
            renamed = "it was changed, or its view was renamed" * (row.suffix != "top")
            fix = f"{found.ranking.command()} --replace"
            yield Problem(f"function {Name(row.name)}", "edited", fix, renamed)


def _tally_problems(
    session: "PostgresSession", layout: PostgresLayout, found: PostgresRanking
) -> Iterator[Problem]:
    if not (found.tally and found.view and found.ranking):
        return
    for function in installer.inspect(session, plan.functions(layout)).having("missing"):
        yield Problem(
            f"function wilsonsql.{function.signature}", "missing", found.ranking.command()
        )
        return
    # To count the votes afresh, the tally's owner must see every row.
    for row in session.query("owners_sight", found.tally.oid):
        subject = f"the right of {row.owner}, the tally's owner, to read all of {row.source}"
        if row.is_denied:
            yield Problem(subject, "missing", f"GRANT SELECT ON {row.source} TO {row.owner};")
        if row.is_filtered:
            yield Problem(subject, "missing", f"ALTER ROLE {row.owner} BYPASSRLS;")
    state, reason = "unchecked", ""
    with session.excusing("InsufficientPrivilege"):
        [(_, state, reason, _)] = session.rows(
            "SELECT * FROM wilsonsql.status($1::oid)", found.view.oid
        )
    note = f"this role may not use {found.tally}, so it cannot tell whether the tally is stale"
    found.notes += [note] * (state == "unchecked" and note not in found.notes)
    if state == "stale":
        repair = shell.join("wilsonsql", "verify", found.name, "--repair")
        yield Problem("the tally", "stale", repair, reason[0].lower() + reason[1:].rstrip("."))
