"""Importing this package in `env.py` teaches Alembic's autogenerate about rankings.

It then follows the rankings that were declared with `wilsonsql.sqlalchemy.declare`, and leaves the
objects of every other ranking alone.
"""

import warnings
from collections.abc import Sequence
from functools import cache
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
    """The database is asked only about an object that may be ours."""
    # SQLAlchemy warns of an expression index on SQLite before any filter of names is asked.
    warnings.filterwarnings("ignore", "Skipped unsupported reflection .* index wilsonsql_")

    @cache
    def ours() -> tuple[tuple[str, ...], set[tuple[str, str]]]:
        with _planner(context) as planner:
            return planner.objects()

    def include_name(name: str | None, kind: str, parents: Any) -> bool:
        if kind == "schema" or not (name and name.startswith("wilsonsql_")):
            return True
        return not name.startswith(ours()[0])

    def include_object(item: Any, name: Any, kind: str, reflected: bool, model: Any) -> bool:
        # A generated column that a model maps is compared like any other.
        if kind != "column" or not reflected or model is not None or item.computed is None:
            return True
        return (item.table.name, name) not in ours()[1]

    context._name_filters.append(include_name)
    context._object_filters.append(include_object)
    return PriorityDispatchResult.CONTINUE


def _compare(context: AutogenContext, upgrade: ops.UpgradeOps) -> PriorityDispatchResult:
    metadata = context.metadata if isinstance(context.metadata, Sequence) else [context.metadata]
    wanted = {name: r for m in metadata if m for name, r in declared(m).items()}
    script = context.migration_context.script
    revisions = script.walk_revisions() if script else ()
    records = history.latest(*{Path(revision.path).parent for revision in revisions})
    # Only a ranking that a declaration made is dropped when it is no longer declared.
    ours = [name for name, record in records.items() if record.declared and record.stamp.ranking]
    if not (wanted or ours):
        return PriorityDispatchResult.CONTINUE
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
