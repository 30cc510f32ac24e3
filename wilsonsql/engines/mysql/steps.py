"""The steps that build a ranking's objects on MySQL and MariaDB. Each can be run again."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

from wilsonsql.engines.common.catalog import SchemaObject
from wilsonsql.engines.mysql import removal
from wilsonsql.engines.mysql.connection import SQL_MODE
from wilsonsql.engines.mysql.layout import MySQLLayout
from wilsonsql.engines.mysql.objects import MySQLObject
from wilsonsql.engines.mysql.tables import MySQLTable
from wilsonsql.engines.mysql.templates import SQL
from wilsonsql.lifecycle.steps import Step
from wilsonsql.syntax.names import Name

#: A temporary table.
_DRIFT = "wilsonsql_drift"
#: The rows of the tally that one statement of a recount locks, unless that takes too many batches.
_BATCH = 10_000
_MOST_BATCHES = 1_000
_MOST_PRINTED_BATCHES = 40


class UnderLock(Step):
    """It starts with LOCK TABLES and ends with UNLOCK TABLES. Even Ctrl-C waits for its end."""


@dataclass(frozen=True)
class Grant(Step):
    """If the account may not run it, the change goes on, and says what to grant on the table."""

    table: str = ""


def in_session(steps: Sequence[Step]) -> list[Step]:
    """The steps under the settings that they are written for."""
    set_up, restore = (
        SQL.statements("session", sql_mode=SQL_MODE, restore=back) for back in (False, True)
    )
    last = Step("Restore the session", restore, False, quiet=True)
    first = Step("Wait for no lock longer than a second", set_up, False, last, quiet=True)
    return [first, *steps, last] if steps else []


def create(
    layout: MySQLLayout, objects: Sequence[SchemaObject], *, had_column: bool
) -> tuple[list[Step], list[Step]]:
    """Those to run before the view is made, and after. A --column waits for the old one's name."""
    late = [each for each in objects if had_column and each.job in ("score_column", "column")]
    return _create(layout, [each for each in objects if each not in late]), _create(layout, late)


def _create(layout: MySQLLayout, objects: Sequence[SchemaObject]) -> list[Step]:
    """One statement adds a run of columns."""
    steps = []
    for _, run in itertools.groupby(objects, lambda each: each.kind == "column" or each):
        first, *others = group = list(run)
        if first.kind == "column":
            statements = layout.statements("add_columns", table=first.table, columns=group)
        elif first.kind == "index":
            replies = [layout.ranking.reply_column] * (first.job == "by_reply")
            parents = [*layout.ranking.within_columns, *replies]
            parent = first.is_on_users_table and next(iter(parents), None)
            statements = layout.statements("add_index", index=first, parent=parent)
        else:
            statements = SQL.split(first.sql)
        what = f"{len(group)} virtual columns of {first.table}" if others else first
        [undo] = removal.by_name(cast(list[MySQLObject], group))
        steps.append(Step(f"Create {what}", statements, False, undo))
    return steps


def replace_trigger(layout: MySQLLayout, trigger: SchemaObject) -> Step:
    """No write comes between the old one and the new."""
    title = f"Replace {trigger}"
    if layout.has_conditional_ddl:
        return Step(title, (trigger.sql,), False)
    event = trigger.job.rpartition("_")[2].upper()
    return UnderLock(title, layout.statements("swap_trigger", trigger=trigger, event=event), False)


def recount(layout: MySQLLayout, *, printed: bool) -> list[Step]:
    tally, drift = layout.tally, layout.relation(Name(_DRIFT, layout.ranking.view_name.schema))
    rows = cast(MySQLTable, layout.tables["table"]).rows if layout.tables else 0
    size = max(_BATCH, rows // (_MOST_PRINTED_BATCHES if printed else _MOST_BATCHES))
    values = {"tally": tally, "drift": drift, "position": tally.own("seq"), "size": size}
    values["batches"] = max(rows - 1, 0) // size
    discard = f"DROP TEMPORARY TABLE IF EXISTS {drift}"
    undo = Step("Drop the working table", (discard,), False, quiet=True)
    return [
        Step("Count the votes", layout.statements("count_votes", **values), False, undo),
        Step("List the items", layout.statements("copy_items", **values), False, undo),
        Step("Gather statistics", (f"ANALYZE TABLE {tally.table}",), False, quiet=True),
    ]


def copy_grants(layout: MySQLLayout) -> Step:
    statements = layout.statements("copy_grants", tally=layout.name("tally"))
    return Grant("Let the old tally's readers read the new", statements, table=layout.tally.table)


def create_view(layout: MySQLLayout) -> Step:
    """This is what makes the new objects the ranking."""
    title = f"Create view {layout.ranking.view_name}"
    return Step(title, layout.create_view(), False, commit_point=True)
