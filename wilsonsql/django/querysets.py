"""Ordering a Django queryset by a ranking's index."""

from typing import Any

from django.db import connections, models
from django.db.models.lookups import Exact, IsNull

from wilsonsql import orm
from wilsonsql.declaration.ranking import Ranking
from wilsonsql.engines.postgresql import ordering


def ranked(ranking: Ranking, queryset: Any, *within: object) -> Any:
    """Those of the queryset's rows that the ranking lists, best first, each with `ranking_score`.

    `within` has a value for each of the ranking's `within` columns, or for none.
    """
    ranking, fields = _keyed(ranking, queryset.model), _fields(queryset.model)
    # Django's own quoting neither doubles a quote nor knows of schemas.
    mark = connections[queryset.db].ops.quote_name("x")[0]

    def quote(*parts: str | None) -> str:
        quoted = (mark + part.replace(mark, mark * 2) + mark for part in parts if part)
        return ".".join(quoted).replace("%", "%%")

    view = quote(ranking.view_name.schema, ranking.view_name.name)

    def shown(name: str, field: Any) -> Any:
        return _Shown(f"{view}.{quote(name)}", field)

    keys, parents = orm.pick(fields, ranking.key_columns), orm.parents(ranking, within)
    tests = [Exact(models.F(key.attname), shown(key.column, key)) for key in keys]
    for field, value in zip(orm.pick(fields, [*parents]), parents.values(), strict=True):
        parent = shown(field.column, field)
        value = value.pk if isinstance(value, models.Model) else value
        tests.append(IsNull(parent, True) if value is None else Exact(parent, value))
    return (
        queryset.extra(tables=[view])  # the only public way to join what has no model
        .filter(*tests)
        .annotate(ranking_score=shown("score", models.FloatField()))
        .order_by(*(shown(name, models.Field()).desc() for name in ranking.order))
    )


def score(ranking: Ranking, model: Any) -> Any:
    """On PostgreSQL, the score of a row of `model`, for `annotate` or `order_by`."""
    return _Filled(ordering.order(ranking)["score"], model, models.FloatField())


def order_by(ranking: Ranking, model: Any) -> list[Any]:
    """On PostgreSQL, the whole order, for `model.objects.order_by(*order_by(ranking, model))`."""
    order = ordering.order(_keyed(ranking, model))
    return [_Filled(pieces, model, models.Field()).desc() for pieces in order.values()]


def _keyed(ranking: Ranking, model: Any) -> Ranking:
    return orm.keyed(ranking, (field.column for field in model._meta.pk_fields))


def _fields(model: Any) -> dict[str, Any]:
    return {field.column: field for field in model._meta.concrete_fields}


class _Shown(models.Expression):  # type: ignore[misc]
    """A column of the ranking's view."""

    def __init__(self, sql: str, output_field: Any) -> None:
        super().__init__(output_field)
        self.sql = sql

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, tuple[()]]:
        return self.sql, ()


class _Filled(models.Func):  # type: ignore[misc]
    def __init__(self, pieces: ordering.Pieces, model: Any, output_field: Any) -> None:
        fields = orm.pick(_fields(model), pieces[1::2])
        super().__init__(*(models.F(field.attname) for field in fields), output_field=output_field)
        self.texts = [text.replace("%", "%%") for text in pieces[::2]]

    def as_sql(self, compiler: Any, connection: Any, **context: Any) -> tuple[str, tuple[()]]:
        references = [compiler.compile(column)[0] for column in self.get_source_expressions()]
        return orm.filled(self.texts, references, connection.vendor), ()
