"""Importing this package in `env.py` teaches Alembic's autogenerate about rankings.

It then follows the rankings that were declared with `wilsonsql.sqlalchemy.declare`, and leaves the
objects of every other ranking alone.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from alembic.autogenerate import comparators
from alembic.autogenerate.api import AutogenContext
from alembic.operations import ops
from alembic.util import DispatchPriority, PriorityDispatchResult

from wilsonsql.alembic.planner import planner as _planner
from wilsonsql.declaration.stamp import Stamp
from wilsonsql.engines import registry
from wilsonsql.lifecycle.features import Feature
from wilsonsql.migration import history
from wilsonsql.sqlalchemy import declared


def _hide_our_objects(context: AutogenContext, _: ops.UpgradeOps) -> PriorityDispatchResult:
    with _planner(context) as planner:
        prefixes, columns = planner.objects()
    # A generated column that a model maps is compared like any other.
    columns -= {(t.name, column.name) for t in context.sorted_tables for column in t.columns}

    def include(name: str | None, kind: str, parents: dict[str, Any]) -> bool:
        if kind == "column" and (parents["table_name"], name) in columns:
            return False
        return kind == "schema" or not (name or "").startswith(prefixes)

    context._name_filters.append(include)
    return PriorityDispatchResult.CONTINUE


def _compare(context: AutogenContext, upgrade: ops.UpgradeOps) -> PriorityDispatchResult:
    metadata = context.metadata if isinstance(context.metadata, Sequence) else [context.metadata]
    wanted = {name: r for m in metadata if m for name, r in declared(m).items()}
    script = context.migration_context.script
    revisions = script.walk_revisions() if script else ()
    records = history.latest(*{Path(revision.path).parent for revision in revisions})
    # Only a ranking that a declaration made is dropped when it is no longer declared.
    ours = [name for name, record in records.items() if record.declared and record.stamp.ranking]
    others = [
        op
        for change in upgrade.ops
        for op in (change.ops if isinstance(change, ops.ModifyTableOps) else [change])
    ]
    with _planner(context) as planner:
        for name in sorted({*wanted, *ours}):
            old, new = planner.find(name), wanted.get(name)
            new = new and planner.with_keys(new)
            removal = None
            if old and (not new or planner.is_in_the_way(old.ranking or new, others)):
                removal, old = planner.removal(old), None
                upgrade.ops.insert(0, removal)
            change = planner.change(old, new, others, records.get(name)) if new else None
            if change:
                upgrade.ops.append(change)
            if last := change or removal:
                number = records[name].number + 1 if name in records else 1
                last.record = history.Record(last.stamp or Stamp(label=name), number, declared=True)
    return PriorityDispatchResult.CONTINUE


for _dialect in (e.dialect.name for e in registry.everything() if Feature.MIGRATION in e.can):
    for _function, _priority in (
        (_hide_our_objects, DispatchPriority.FIRST),
        (_compare, DispatchPriority.LAST),
    ):
        comparators.dispatch_for("autogenerate", qualifier=_dialect, priority=_priority)(_function)
