"""Rankings beside SQLAlchemy models: declaring them, and ordering by their index."""

from typing import Any

import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.visitors import InternalTraversal

from wilsonsql import orm
from wilsonsql.declaration.ranking import Ranking
from wilsonsql.engines.postgresql import ordering

_DECLARED = "wilsonsql.rankings"


def declare(metadata: sa.MetaData, ranking: Ranking) -> Ranking:
    """Have Alembic's autogenerate keep this ranking in step. Returns the ranking."""
    metadata.info.setdefault(_DECLARED, {})[str(ranking.view_name)] = ranking
    return ranking


def declared(metadata: sa.MetaData) -> dict[str, Ranking]:
    return dict(metadata.info.get(_DECLARED, {}))


def ranked(ranking: Ranking, model: Any, *within: object) -> sa.Select[Any]:
    """The rows that the ranking lists, best first, each with its score.

    `model` is a mapped class, a table or an alias of either. `within` has a value for each of the
    ranking's `within` columns, or for none.
    """
    ranking, parents = _keyed(ranking, model), orm.parents(ranking, within)
    own = orm.pick(_columns(model), [*ranking.key_columns, *parents])
    types: dict[str, Any] = dict.fromkeys(ranking.order) | {c.name: c.type for c in own}
    types["score"] = sa.Double()
    shown: list[sa.ColumnClause[Any]] = [sa.column(name, types[name]) for name in types]
    view = sa.table(ranking.view_name.name, *shown, schema=ranking.view_name.schema)
    keys = own[: len(ranking.key_columns)]
    return (
        sa.select(model, view.c["score"])
        .join_from(model, view, sa.and_(*(key == view.c[key.name] for key in keys)))
        .where(*(view.c[name] == value for name, value in parents.items()))
        .order_by(*(view.c[name].desc() for name in ranking.order))
    )


def score(ranking: Ranking, model: Any) -> sa.ColumnElement[float]:
    """On PostgreSQL, the score of a row of `model`."""
    return _Filled(ordering.order(ranking)["score"], model, sa.Double())


def order_by(ranking: Ranking, model: Any) -> list[sa.UnaryExpression[Any]]:
    """On PostgreSQL, the whole order, for `select(model).order_by(*order_by(ranking, model))`."""
    order = ordering.order(_keyed(ranking, model))
    return [_Filled(pieces, model, sa.types.NullType()).desc() for pieces in order.values()]


def _keyed(ranking: Ranking, model: Any) -> Ranking:
    return orm.keyed(ranking, (column.name for column in sa.inspect(model).selectable.primary_key))


def _columns(model: Any) -> dict[str, sa.ColumnClause[Any]]:
    return {column.name: column for column in sa.inspect(model).selectable.columns}


class _Filled(sa.ColumnElement[Any]):
    inherit_cache = True
    _traverse_internals = [  # noqa: RUF012
        ("texts", InternalTraversal.dp_string_list),
        ("references", InternalTraversal.dp_clauseelement_list),
    ]

    def __init__(
        self, pieces: ordering.Pieces, model: Any, type_: sa.types.TypeEngine[Any]
    ) -> None:
        self.texts = pieces[::2]
        self.references = orm.pick(_columns(model), pieces[1::2])
        self.type = type_

    @property
    def _from_objects(self) -> list[Any]:
        return [source for column in self.references for source in column._from_objects]


@compiles(_Filled)
def _compile(element: _Filled, compiler: SQLCompiler, **options: Any) -> str:
    options["within_columns_clause"] = False
    options.pop("add_to_result_map", None)
    references = [compiler.process(column, **options) for column in element.references]
    texts = map(compiler.post_process_text, element.texts)
    # `str(query)` compiles for no database.
    dialect = "postgresql" if compiler.dialect.name == "default" else compiler.dialect.name
    return orm.filled(texts, references, dialect)
