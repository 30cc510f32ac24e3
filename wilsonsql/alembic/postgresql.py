"""Autogenerate on PostgreSQL."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import psycopg
from alembic.autogenerate.api import AutogenContext

from wilsonsql.alembic.operation import Changes, Planner, RankingOp
from wilsonsql.declaration.ranking import Ranking
from wilsonsql.engines.postgresql import catalog, engine, tables
from wilsonsql.engines.postgresql.found import relation
from wilsonsql.engines.postgresql.planner import is_same
from wilsonsql.engines.postgresql.session import Session, connect
from wilsonsql.lifecycle.steps import Step
from wilsonsql.syntax.names import Name

_PARTITIONS = "SELECT relid::oid FROM pg_partition_tree($1::oid)"


@contextmanager
def planner(context: AutogenContext) -> Iterator[Planner]:
    assert context.connection
    own = context.connection.connection.driver_connection
    url = context.connection.engine.url.render_as_string(hide_password=False)
    path = context.connection.exec_driver_sql("SHOW search_path").scalar_one()
    with connect(own if isinstance(own, psycopg.Connection) else url) as session, session.reading():
        session.set("search_path", path)
        yield _Planner(context, session)


class _Planner(Planner):
    def __init__(self, context: AutogenContext, session: Session) -> None:
        super().__init__(context)
        self.session = session

    def objects(self) -> tuple[tuple[str, ...], set[tuple[str, str]]]:
        session, prefixes, columns = self.session, [], set()
        for part in (part for found in catalog.rankings(session) for part in found.parts):
            if part.kind == "column":
                oids = [part.oid, *(row[0] for row in session.execute(_PARTITIONS, part.oid))]
                holders = filter(None, (relation(session, oid) for oid in oids))
                columns |= {(table.name.name, part.name.name) for table in holders}
            else:
                prefixes.append(part.name.name)
        return tuple(prefixes), columns

    def find(self, name: str) -> Ranking | None:
        found = catalog.find(self.session, Name.parse(name, "The ranking's name"))
        return found.ranking if found and found.view else None

    def primary_key(self, table: Name, field: str) -> Sequence[str]:
        return tables.primary_key(self.session, tables.require(self.session, table), field)

    def change(self, old: Ranking | None, new: Ranking, others: Changes) -> RankingOp | None:
        if old and self._is_made(new):
            return None
        down = self._making(old, replace=True) if old else engine.unmaking(new.view_name)
        return RankingOp(old, new, self._making(new, replace=bool(old)), down)

    def _is_made(self, ranking: Ranking) -> bool:
        found = catalog.require(self.session, ranking.view_name)
        return is_same(self.session, found, ranking)

    def _making(self, ranking: Ranking, *, replace: bool) -> list[Step]:
        name, tree = ranking.table_name, None
        model = self.model(name)
        if table := relation(self.session, name):
            tree = tables.tree(self.session, table)
        elif model is not None and model.kwargs.get("postgresql_partition_by"):
            tree = tables.Tree(name, partitions=())
        return engine.making(ranking, replace=replace, tree=tree)
