"""The steps that remove a ranking's objects on MySQL and MariaDB, whichever release made them."""

import itertools
from collections.abc import Iterable, Sequence

from wilsonsql.declaration.stamp import Stamp, digest
from wilsonsql.engines.common import naming, stamps
from wilsonsql.engines.common.catalog import is_indexable
from wilsonsql.engines.mysql.layout import MySQLLayout
from wilsonsql.engines.mysql.objects import SLOTS, TRIGGERS, MySQLObject, slot
from wilsonsql.engines.mysql.templates import SQL
from wilsonsql.lifecycle.steps import Step
from wilsonsql.syntax.names import Name

_ORDER = ("trigger", "index", "column", "table")


def by_name(objects: Sequence[MySQLObject]) -> list[Step]:
    """Not for the view."""
    tables = {each.name.name for each in objects if each.kind == "table"}
    rest = [each for each in objects if not (each.table and each.table.name in tables)]
    rest.sort(key=lambda each: (_ORDER.index(each.kind), str(each.table)))
    steps = []
    for (kind, table), run in itertools.groupby(rest, lambda each: (each.kind, each.table)):
        group = list(run)
        chosen = f"{kind}_name IN ({SQL.texts(each.name.name for each in group)})"
        if kind == "index":
            keyed = any(o.is_on_users_table and not naming.OBJECT.match(o.parts[0]) for o in group)
            statements = SQL.statements("drop_indexes", table=table, chosen=chosen, keyed=keyed)
        elif kind == "column":
            statements = SQL.statements("drop_columns", table=table, chosen=chosen)
        else:
            statements = tuple(f"DROP {kind.upper()} IF EXISTS {SQL.quoted(o.name)}" for o in group)
        plural = {"index": "indexes"}.get(kind, f"{kind}s")
        what = f"{len(group)} {plural}{f' of {table}' if table else ''}" if group[1:] else group[0]
        steps.append(Step(f"Drop {what}", statements, transactional=False))
    return steps


def by_prefix(view: Name, previous: Stamp, kept: MySQLLayout | None) -> list[Step]:
    """For a script: whatever the previous ranking has beside its view, other than `kept`'s."""
    ranking, prefix = previous.ranking, naming.prefix(view.name)
    if not (ranking and is_indexable(ranking)):
        return []

    def chosen(name: str) -> str:
        others = f" AND {name} NOT LIKE '{prefix}_{kept.tag}_%'" if kept and kept.tag else ""
        return f"{name} LIKE '{prefix}_%'{others}"

    steps = []
    if ranking.votes or previous.format > 1:
        tags = [s for s in SLOTS if not (kept and kept.is_indexed and s == slot(kept.generation))]
        if previous.format == 1:  # whose triggers had the tally's tag, a hash of the options
            first = digest(ranking.options(), 0, digits=6)
            tags += [first, str(previous.more.get("tag", first))]
        tables = SQL.statements("drop_tallies", schema=view.schema, chosen=chosen("table_name"))
        dropped = triggers(view, dict.fromkeys(tags), votes=bool(ranking.votes))
        steps = [dropped, Step("Drop the old tally", tables, False)]
        if not ranking.column:
            return steps
    # In format 1, counters had invisible virtual columns and an index in place of a tally.
    table, keyed = ranking.table_name, bool(ranking.within)
    indexes = SQL.statements("drop_indexes", table=table, chosen=chosen("index_name"), keyed=keyed)
    columns = SQL.statements("drop_columns", table=table, chosen=chosen("column_comment"))
    return [
        *steps,
        Step(f"Drop the old indexes of {table}", indexes, False),
        Step(f"Drop the old virtual columns of {table}", columns, False),
    ]


def triggers(view: Name, tags: Iterable[str], *, votes: bool) -> Step:
    prefix = naming.prefix(view.name)
    jobs = [job for job, role in TRIGGERS.items() if votes or role == "table"]
    names = (Name(f"{prefix}_{tag}_{job}", view.schema) for tag in tags for job in jobs)
    drops = (f"DROP TRIGGER IF EXISTS {SQL.quoted(name)}" for name in names)
    return Step("Drop any triggers that have these names", (*drops,), False)


def with_view(view: Name, stamp: Stamp | None, steps: Sequence[Step]) -> list[Step]:
    """The view is emptied first and dropped last, so that it marks a removal that is under way."""
    drop = Step(f"Drop view {view}", (f"DROP VIEW IF EXISTS {SQL.quoted(view)}",), False)
    if not (steps and stamp and stamp.ranking):
        return [*steps, drop]
    mark = Stamp(label=str(view), more={"dropping": stamp.ranking.table_name.name})
    statements = SQL.statements("mark_dropping", view=view, stamp=stamps.write(mark))
    return [Step(f"Mark {view} as being dropped", statements, False), *steps, drop]
