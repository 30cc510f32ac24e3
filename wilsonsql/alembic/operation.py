"""A change to a ranking, as an operation of Alembic's."""

from dataclasses import dataclass

from alembic.autogenerate import renderers
from alembic.autogenerate.api import AutogenContext
from alembic.operations import ops

from wilsonsql.declaration.ranking import Ranking
from wilsonsql.declaration.stamp import Stamp
from wilsonsql.engines import registry
from wilsonsql.lifecycle.steps import Script
from wilsonsql.migration import history, python


@dataclass
class RankingOp(ops.MigrateOperation):
    """Takes a ranking from one declaration to another. None is no ranking."""

    old: Ranking | None
    new: Ranking | None
    up: Script
    down: Script
    #: What `up` makes.
    stamp: Stamp | None = None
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
    assert context.dialect
    context.imports.update(["from textwrap import dedent", "from alembic import context"])
    listing = python.statements(op.up.steps, indentable=True)
    loop = python.alembic_loop(registry.engine(context.dialect.name), op.up.steps, listing)
    # Alembic would indent whatever follows a text that starts with `with`.
    return [f"{python.comments(op.record, op.up)}\n{loop}"]
