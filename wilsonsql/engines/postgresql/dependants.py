"""Refuses to drop what something of the user's rests on."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from wilsonsql.engines.postgresql.objects import PostgresObject, PostgresRanking
from wilsonsql.lifecycle import refusals

if TYPE_CHECKING:
    from wilsonsql.engines.postgresql.session import PostgresSession


def require_unused(
    session: "PostgresSession", doomed: Iterable[PostgresObject], of: PostgresRanking, why: str = ""
) -> None:
    ours = [each.oid for each in of.objects if not each.attnum]
    columns = [f"{each.oid}.{each.attnum}" for each in of.objects if each.attnum]
    # A tally's objects and triggers all have its hash in their names.
    hashes = [each.name.name[-13:] for each in of.objects if each.kind in ("schema", "table")]
    for each in doomed:
        rows = session.query("dependants", [each.oid], each.attnum, ours, columns)
        users = [name for (name,) in rows if not any(hash_ in name for hash_ in hashes)]
        table = f" of {each.table}" if each.attnum else ""
        refusals.still_used(f"{why}The {each}{table}", users)


def require_library_unused(session: "PostgresSession", functions: Sequence[int]) -> None:
    users = [name for (name,) in session.query("dependants", functions, 0, functions, [])]
    for ranking in session.rankings():  # a tally needs `repair`, though nothing records that
        tallies = [str(each) for each in ranking.objects if each.kind == "schema"]
        users += [f"view {ranking.name}"] if tallies and ranking.view else tallies
    plain = [name for name in users if "wilsonsql_" not in name]  # a view stands for its parts
    advice = "`wilsonsql status` lists the rankings, and `wilsonsql drop NAME` removes one."
    refusals.still_used("The function library", plain or users, advice)
