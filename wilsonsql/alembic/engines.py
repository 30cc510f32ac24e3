"""Autogenerate on SQLite, MySQL and MariaDB."""

import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import sqlalchemy as sa
from alembic.autogenerate.api import AutogenContext
from alembic.operations import ops

from wilsonsql import api
from wilsonsql.alembic.operation import Changes, Planner, RankingOp, table_of, touching
from wilsonsql.declaration.ranking import Ranking
from wilsonsql.engines import marks, registry
from wilsonsql.errors import UsageError
from wilsonsql.syntax.names import Name

# Under Alembic's own logger, which its default configuration shows.
_log = logging.getLogger("alembic.wilsonsql")


@contextmanager
def planner(context: AutogenContext) -> Iterator[Planner]:
    # SQLAlchemy warns of an expression index on SQLite before any filter of names is asked.
    warnings.filterwarnings("ignore", "Skipped unsupported reflection .* index wilsonsql_")
    yield _Planner(context)


class _Planner(Planner):
    def __init__(self, context: AutogenContext) -> None:
        super().__init__(context)
        assert context.connection
        self.connection = context.connection
        self.db: object = self.connection.engine.url.render_as_string(hide_password=False)
        if self.connection.dialect.driver in ("pysqlite", "pymysql"):
            self.db = self.connection.connection.driver_connection
        self.dialect = registry.dialect_of(self.db)
        self.engine = registry.engine(self.dialect)
        self.rankings = {r.name: r.ranking for r in api.status(self.db).rankings if r.ranking}

    def objects(self) -> tuple[tuple[str, ...], set[tuple[str, str]]]:
        rankings = self.rankings.values()
        columns = {(r.table_name.name, r.score_column) for r in rankings if r.score_column}
        return tuple(marks.stem(r.view_name.name) for r in rankings), columns

    def find(self, name: str) -> Ranking | None:
        return self.rankings.get(name)

    def primary_key(self, table: Name, field: str) -> Sequence[str]:
        inspector = sa.inspect(self.connection)
        return inspector.get_pk_constraint(table.name, table.schema)["constrained_columns"]

    def is_in_the_way(self, ranking: Ranking, others: Changes) -> bool:
        tables = [table.name for table in ranking.tables.values()]
        rebuilt = any(table_of(op) in tables and _may_rebuild(op) for op in others)
        return _is_unsettled(ranking, others) or (self.dialect == "sqlite" and rebuilt)

    def change(self, old: Ranking | None, new: Ranking, others: Changes) -> RankingOp | None:
        if not _is_unsettled(new, others):
            if old and self.engine.resolved(self.db, new) == old:
                return None
            steps = self.engine.migration(self.db, new, replace=bool(old), previous=old)
            return RankingOp(old, new, *steps[:2])
        try:
            steps = self.engine.migration(None, new, replace=bool(old), previous=old)
        except UsageError:  # it cannot be written blind
            _log.warning(
                "This revision leaves out the ranking %s, which is written from the keys and "
                "types that the revision changes. Upgrade, then autogenerate again to make it.",
                new.name,
            )
            return None
        return RankingOp(old, new, *steps[:2])


def _is_unsettled(ranking: Ranking, changes: Changes) -> bool:
    """Whether the database does not yet show the ranking's tables as the revision leaves them."""

    def matters(op: ops.MigrateOperation) -> bool:
        if isinstance(op, (ops.CreateIndexOp, ops.DropIndexOp)):
            return ranking.tallied and op.to_index().unique
        if isinstance(op, (ops.AddConstraintOp, ops.DropConstraintOp)):
            return ranking.tallied
        if isinstance(op, ops.AlterColumnOp):
            return op.modify_type is not None
        return not isinstance(op, (ops.CreateTableCommentOp, ops.DropTableCommentOp))

    return any(map(matters, touching(ranking, changes)))


def _may_rebuild(op: ops.MigrateOperation) -> bool:
    """Whether batch mode may copy a SQLite table for this, and drop the old one."""
    if isinstance(op, ops.AddColumnOp):
        return op.column.server_default is not None
    return not isinstance(op, (ops.CreateIndexOp, ops.DropIndexOp))
