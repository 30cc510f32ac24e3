"""Rankings beside SQLAlchemy models: declaring them, and reading them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.orm import InstanceState
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement
from sqlalchemy.sql.visitors import InternalTraversal

from wilsonsql.declaration.ranking import Ranking
from wilsonsql.engines.postgresql import ordering
from wilsonsql.errors import UsageError
from wilsonsql.orm import sources
from wilsonsql.orm.models import Model, filled, require_postgresql
from wilsonsql.orm.pages import Page, Reader, as_count, sort_keys
from wilsonsql.syntax import dialects
from wilsonsql.syntax.names import Name

_DECLARED = "wilsonsql.rankings"


def declare(metadata: sa.MetaData, ranking: Ranking) -> Ranking:
    """Have Alembic's autogenerate keep this ranking in step. Returns the ranking."""
    metadata.info.setdefault(_DECLARED, {})[str(ranking.view_name)] = ranking
    return ranking


def declared(metadata: sa.MetaData) -> dict[str, Ranking]:
    return dict(metadata.info.get(_DECLARED, {}))


def ranked(
    ranking: Ranking,
    model: Any,
    *within: object,
    by: str | None = None,
    after: object = None,
    counts: bool = False,
) -> sa.Select[Any]:
    """The rows that the ranking lists, best first, each with its `score`.

    `model` is a mapped class, a table or an alias of either. `within` has a value for each of the
    ranking's `within` columns, or for none. `by` names one of its `also` scores. `after` is the
    last object of the page before, or its key. `counts` adds `up` and `down`, or for stars
    `ratings`.
    """
    return _join(model, Reader(ranking, _Model.of(model), counts).ranked(within, by, after))


def top(
    ranking: Ranking, model: Any, n: int, *within: object, counts: bool = False
) -> sa.Select[Any]:
    """The ranking's first n rows, by `NAME_top` if there is one."""
    return _join(model, Reader(ranking, _Model.of(model), counts).top(n, within))


def thread(
    ranking: Ranking,
    model: Any,
    n: int,
    *within: object,
    root: object = None,
    after: object = None,
    max_depth: int | None = None,
    counts: bool = False,
) -> sa.Select[Any]:
    """A page of a tree in reading order, each row with its `score`, `depth` and `more`."""
    reader = Reader(ranking, _Model.of(model), counts)
    return _join(model, reader.thread(n, within, root, after, max_depth))


def feed(
    ranking: Ranking,
    model: Any,
    n: int,
    parents: Iterable[object],
    *,
    per_parent: int | None = None,
    after: object = None,
    counts: bool = False,
) -> sa.Select[Any]:
    """The best n rows of several parents, with at most `per_parent` from each."""
    reader = Reader(ranking, _Model.of(model), counts)
    return _join(model, reader.feed(n, parents, per_parent, after))


def score(ranking: Ranking, model: Any, *, by: str | None = None) -> sa.ColumnElement[float]:
    """On PostgreSQL, the score of a row of `model`."""
    own = _Model.of(model)
    return _Filled(sort_keys(ranking, own, by)["score"], own, sa.Double())


def order_by(
    ranking: Ranking, model: Any, *, by: str | None = None
) -> list[sa.UnaryExpression[Any]]:
    """On PostgreSQL, the whole order, for `select(model).order_by(*order_by(ranking, model))`."""
    own = _Model.of(model)
    order = sort_keys(ranking, own, by)
    return [_Filled(pieces, own, sa.types.NullType()).desc() for pieces in order.values()]


@dataclass(frozen=True)
class _Model(Model[Any]):
    @classmethod
    def of(cls, model: Any) -> "_Model":
        rows = getattr(sa.inspect(model, raiseerr=False), "selectable", None)
        if not isinstance(rows, sa.FromClause):
            raise UsageError(
                f"This takes a mapped class, a table or an alias, not {type(model).__name__}.",
                "Pass that, and add your conditions to the result with .where().",
            )
        bases = (getattr(base, "table", None) for own in rows.c for base in own.base_columns)
        tables = {Name(t.name, t.schema): None for t in bases if isinstance(t, sa.TableClause)}
        columns = {column.name: column for column in rows.c}
        return cls([*tables], columns, [column.name for column in rows.primary_key])

    def read(self, instance: object, columns: Sequence[Any]) -> list[object] | None:
        state = sa.inspect(instance, raiseerr=False)
        if not isinstance(state, InstanceState):
            return None
        attributes = {own: key for key, own in state.mapper.columns.items()}
        keys = [next(filter(None, map(attributes.get, c.base_columns)), None) for c in columns]
        return [key and getattr(instance, key) for key in keys]


class _Count(sa.TypeDecorator[Any]):
    impl, cache_ok = sa.Double, True

    def process_result_value(self, value: Any, dialect: sa.Dialect) -> Any:
        return as_count(value)


_TYPES: dict[type | None, Any] = {float: sa.Double, int: sa.Integer, bool: sa.Boolean, None: _Count}


def _join(model: Any, page: Page[Any]) -> sa.Select[Any]:
    typed = {own.name: own.type for own in [*page.keys, *(own for own, _ in page.filters)]}
    types = dict.fromkeys(page.order) | typed | {s.column: _TYPES[s.type] for s in page.shown}
    source = _Source(page.source, *(_value(*each) for each in page.values))
    rows = source.table_valued(*(sa.column(name, type_) for name, type_ in types.items()))
    first, *others = page.keys  # the first is never NULL, but a parent may be
    matches = [first == rows.c[first.name], *(_same(key, rows.c[key.name]) for key in others)]
    tests = (
        rows.c[own.name] == (None if value is None else _value(own, value))
        for own, value in page.filters
    )
    return (
        sa.select(model, *(rows.c[each.column].label(each.label) for each in page.shown))
        .join_from(model, rows, sa.and_(*matches))
        .where(*tests)
        .order_by(*(rows.c[name].desc() if page.descends else rows.c[name] for name in page.order))
    )


def _same(own: Any, shown: Any) -> Any:
    is_nullable = getattr(own, "nullable", True)
    return own.is_not_distinct_from(shown) if is_nullable else own == shown


def _value(column: Any, value: object) -> Any:
    """It may be an expression, such as a `bindparam`."""
    return sa.type_coerce(value, column.type)


def _dialect(compiler: SQLCompiler) -> str:
    if getattr(compiler.dialect, "is_mariadb", False):
        return "mariadb"
    # `str(query)` compiles for no database.
    return dialects.POSTGRESQL if compiler.dialect.name == "default" else compiler.dialect.name


class _Source(FunctionElement[Any]):
    """To SQLAlchemy, a function that gives rows."""

    name = "ranking"
    inherit_cache = True
    _traverse_internals = [  # noqa: RUF012
        *FunctionElement._traverse_internals,
        ("source", InternalTraversal.dp_plain_obj),
    ]

    def __init__(self, source: sources.Source, *values: Any) -> None:
        super().__init__(*values)
        self.source = source


@compiles(_Source)
def _compile_source(element: _Source, compiler: SQLCompiler, **options: Any) -> str:
    texts, numbers = sources.written(element.source, _dialect(compiler))
    values = element.clauses.clauses
    references = [compiler.process(values[number], **options) for number in numbers]
    return filled(map(compiler.post_process_text, texts), references)


class _Filled(sa.ColumnElement[Any]):
    inherit_cache = True
    _traverse_internals = [  # noqa: RUF012
        ("texts", InternalTraversal.dp_string_list),
        ("references", InternalTraversal.dp_clauseelement_list),
    ]

    def __init__(
        self, pieces: ordering.Pieces, model: _Model, type_: sa.types.TypeEngine[Any]
    ) -> None:
        self.texts = pieces[::2]
        self.references = model.pick(pieces[1::2])
        self.type = type_

    @property
    def _from_objects(self) -> list[Any]:
        return [source for column in self.references for source in column._from_objects]


@compiles(_Filled)
def _compile(element: _Filled, compiler: SQLCompiler, **options: Any) -> str:
    require_postgresql(_dialect(compiler))
    options["within_columns_clause"] = False
    options.pop("add_to_result_map", None)
    references = [compiler.process(column, **options) for column in element.references]
    return f"({filled(map(compiler.post_process_text, element.texts), references)})"
