"""The step that arms a tally's triggers and counts its rows."""

from wilsonsql.engines.postgresql import summary, text
from wilsonsql.engines.postgresql.layout import PostgresLayout
from wilsonsql.lifecycle.steps import Step


def fill(layout: PostgresLayout, *, only_if_stale: bool) -> Step:
    options = f"{'only_if_stale => true, ' * only_if_stale}timeout => '250ms', patience => '60s'"
    statement = f"CALL wilsonsql.repair({layout.tally.home},\n  {options})"
    title = "Put the triggers in place, then count the rows; reads and writes go on"
    busiest = layout.table_name("votes" if layout.ranking.votes else "table")
    locking = summary.trigger_locking(layout)
    at_once = _at_once(layout)
    return Step(title, (statement,), False, locks=busiest.sql, locking=locking, blocking=at_once)


def _at_once(layout: PostgresLayout) -> Step:
    """The work of `wilsonsql.repair`, without its commits."""
    tables = summary.sources(layout)
    return Step(
        "Put the triggers in place, then count the rows",
        (text.render("fill", home=layout.tally.home),),
        locking=f"SHARE ROW EXCLUSIVE on {tables}, to add triggers. Reads go on, and writes wait.",
    )
