"""A change to a ranking as an operation of Alembic's, and what an engine must do to plan one."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sa
from alembic.autogenerate import renderers
from alembic.autogenerate.api import AutogenContext
from alembic.operations import ops

from wilsonsql.declaration.ranking import KEYS, Ranking
from wilsonsql.lifecycle.steps import Step
from wilsonsql.migration import history, python
from wilsonsql.syntax import expressions, names
from wilsonsql.syntax.names import Name

#: The revision's other operations.
Changes = Sequence[ops.MigrateOperation]


@dataclass
class RankingOp(ops.MigrateOperation):
    """Takes a ranking from one declaration to another. None is no ranking."""

    old: Ranking | None
    new: Ranking | None
    up: list[Step]
    down: list[Step]
    #: What the revision records, on the way up.
    record: history.Record | None = None

    def reverse(self) -> "RankingOp":
        return RankingOp(self.new, self.old, self.down, self.up)

    def to_diff_tuple(self) -> tuple[str, str]:
        ranking = self.new or self.old
        assert ranking
        verb = "remove" if not self.new else "modify" if self.old else "add"
        return f"{verb}_ranking", ranking.command()


@renderers.dispatch_for(RankingOp)
def _render(context: AutogenContext, op: RankingOp) -> list[str]:
    context.imports.add("from alembic import context")
    listing = python.statements(op.up, indentable=True).replace("\n", "\n    ")
    loop = python.alembic_loop(op.up, listing)
    # Alembic would indent whatever follows a text that starts with `with`.
    heading = python.comments(op.record) if op.record else f"# {op.to_diff_tuple()[0]}"
    return [f"{heading}\n{loop}"]


class Planner(ABC):
    def __init__(self, context: AutogenContext) -> None:
        self.context = context

    @abstractmethod
    def objects(self) -> tuple[tuple[str, ...], set[tuple[str, str]]]:
        """How the names of all rankings' objects start; and their columns, each after its table."""

    @abstractmethod
    def find(self, name: str) -> Ranking | None:
        """The ranking as the database has it."""

    @abstractmethod
    def primary_key(self, table: Name, field: str) -> Sequence[str]:
        """As the database has it."""

    @abstractmethod
    def change(self, old: Ranking | None, new: Ranking, others: Changes) -> RankingOp | None:
        """What makes the ranking after the `others` have run, if anything is to be done."""

    def removal(self, old: Ranking) -> RankingOp:
        making = self.change(None, old, ())
        assert making
        return making.reverse()

    def is_in_the_way(self, ranking: Ranking, others: Changes) -> bool:
        """Whether the revision drops or retypes something that the ranking reads."""
        return any(
            isinstance(op, (ops.DropTableOp, ops.DropColumnOp))
            or (isinstance(op, ops.AlterColumnOp) and op.modify_type is not None)
            for op in touching(ranking, others)
        )

    def model(self, name: Name) -> sa.Table | None:
        tables = self.context.sorted_tables
        return next(
            (t for t in tables if t.name == name.name and name.schema in (None, t.schema)), None
        )

    def with_keys(self, ranking: Ranking) -> Ranking:
        """From the models first, since this same revision may be the one that makes the table."""
        for field, role in KEYS.items():
            if role in ranking.tables and not getattr(ranking, field):
                model = self.model(ranking.tables[role])
                mapped = [column.name for column in model.primary_key] if model is not None else []
                key = mapped or self.primary_key(ranking.tables[role], field)
                ranking = ranking.updated({field: [names.spell(name) for name in key]})
        return ranking


def table_of(op: ops.MigrateOperation) -> str | None:
    return getattr(op, "table_name", None) or getattr(op, "source_table", None)


def touching(ranking: Ranking, changes: Changes) -> Changes:
    """The changes to one of the ranking's tables as a whole, or to a column that it reads."""
    read = {
        (table.name, column)
        for role, table in ranking.tables.items()
        for column in [None, *expressions.columns_of(n for _, n in ranking.expressions(role))]
    }

    def column_of(op: ops.MigrateOperation) -> str | None:
        if isinstance(op, ops.AddColumnOp):
            return op.column.name
        return getattr(op, "column_name", None)

    return [op for op in changes if (table_of(op), column_of(op)) in read]
