"""Reading a ranking through a Django queryset."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from django.db import models
from django.db.models.lookups import Exact, IsNull

from wilsonsql.declaration.ranking import Ranking
from wilsonsql.django.joins import InOrder, Joined, Link
from wilsonsql.django.writes import by_keys_on_mysql
from wilsonsql.engines.postgresql import ordering
from wilsonsql.errors import UsageError
from wilsonsql.migration.django_project import table_name
from wilsonsql.orm.models import Model, filled, require_postgresql
from wilsonsql.orm.pages import Page, Reader, as_count, sort_keys


def ranked(
    ranking: Ranking,
    queryset: Any,
    *within: object,
    by: str | None = None,
    after: object = None,
    counts: bool = False,
) -> Any:
    """Those of the queryset's rows that the ranking lists, best first, each with `ranking_score`.

    `within` has a value for each of the ranking's `within` columns, or for none. `by` names one of
    its `also` scores. `after` is the last row of the page before, or its key. `counts` adds
    `ranking_up` and `ranking_down`, or for stars `ranking_ratings`.
    """
    return _join(queryset, _reader(ranking, queryset, counts).ranked(within, by, after))


def top(ranking: Ranking, queryset: Any, n: int, *within: object, counts: bool = False) -> Any:
    """Those of the ranking's first n rows that the queryset has, by `NAME_top` if there is one."""
    return _join(queryset, _reader(ranking, queryset, counts).top(n, within))


def thread(
    ranking: Ranking,
    queryset: Any,
    n: int,
    *within: object,
    root: object = None,
    after: object = None,
    max_depth: int | None = None,
    counts: bool = False,
) -> Any:
    """A page of a tree in reading order, each row with `ranking_depth` and `ranking_more` too."""
    reader = _reader(ranking, queryset, counts)
    return _join(queryset, reader.thread(n, within, root, after, max_depth))


def feed(
    ranking: Ranking,
    queryset: Any,
    n: int,
    parents: Iterable[object],
    *,
    per_parent: int | None = None,
    after: object = None,
    counts: bool = False,
) -> Any:
    """The best n rows of several parents, with at most `per_parent` from each."""
    return _join(queryset, _reader(ranking, queryset, counts).feed(n, parents, per_parent, after))


def score(ranking: Ranking, model: Any, *, by: str | None = None) -> Any:
    """On PostgreSQL, the score of a row of `model`, for `annotate` or `order_by`."""
    own = _Model.of(model)
    return _Filled.of(sort_keys(ranking, own, by)["score"], own, models.FloatField())


def order_by(ranking: Ranking, model: Any, *, by: str | None = None) -> list[Any]:
    """On PostgreSQL, the whole order, for `model.objects.order_by(*order_by(ranking, model))`."""
    own = _Model.of(model)
    order = sort_keys(ranking, own, by)
    return [_Filled.of(pieces, own, models.Field()).desc() for pieces in order.values()]


@dataclass(frozen=True)
class _Model(Model[Any]):
    concrete: Any

    @classmethod
    def of(cls, model: Any) -> "_Model":
        if not isinstance(model, models.base.ModelBase):
            raise UsageError(f"A {type(model).__name__} is not a model.", "Pass the model's class.")
        meta = model._meta
        tables = {field.model._meta.db_table: None for field in meta.concrete_fields}
        columns = {field.column: field for field in meta.concrete_fields}
        key = [field.column for field in meta.pk_fields]
        return cls([*map(table_name, tables)], columns, key, meta.concrete_model)

    def read(self, instance: object, columns: Sequence[Any]) -> list[object] | None:
        is_one = isinstance(instance, self.concrete)
        return [getattr(instance, field.attname) for field in columns] if is_one else None


def _reader(ranking: Ranking, queryset: Any, counts: bool) -> Reader[Any]:
    if not isinstance(queryset, (models.QuerySet, models.Manager)):
        name = getattr(queryset, "__name__", "Model")
        given = f"the class {name}" if isinstance(queryset, type) else type(queryset).__name__
        raise UsageError(f"This takes a queryset, not {given}.", f"Pass {name}.objects.all().")
    # A model that inherits the ranked table has a primary key of its own.
    lineage = [queryset.model, *queryset.model._meta.get_parent_list()]
    owners = (m for m in lineage if ranking.table_name.may_be(table_name(m._meta.db_table)))
    return Reader(ranking, _Model.of(next(owners, queryset.model)), counts)


class _Count(models.FloatField):  # type: ignore[misc]
    def from_db_value(self, value: Any, expression: Any, connection: Any) -> Any:
        return as_count(value)


_FIELDS: dict[type | None, Any] = {
    float: models.FloatField,
    int: models.IntegerField,
    bool: models.BooleanField,
    None: _Count,
}


def _join(queryset: Any, page: Page[Any]) -> Any:
    keys = tuple(page.keys)
    link = Link(page.source, tuple(_value(*each) for each in page.values), keys)
    tests = [IsNull(Joined(link, keys[0].column, models.Field()), False)]
    for field, value in page.filters:
        column = Joined(link, field.column, field)
        tests.append(IsNull(column, True) if value is None else Exact(column, _value(field, value)))
    shown = {
        f"ranking_{each.label}": Joined(link, each.column, _FIELDS[each.type]())
        for each in page.shown
    }
    order = (InOrder(Joined(link, name, models.Field()), page.descends) for name in page.order)
    queryset = queryset.filter(*tests).annotate(**shown).order_by(*order)
    queryset.query.demote_joins([link.join(queryset.query)])
    return by_keys_on_mysql(queryset)


def _value(field: Any, value: object) -> Any:
    if isinstance(value, models.Model):
        model = field.related_model or (field.model if field.primary_key else None)
        if model and not isinstance(value, model._meta.concrete_model):
            raise UsageError(
                f"{field.column} refers to a {model.__name__}, not to {value!r}.",
                "Pass that object, or its key.",
            )
        value = getattr(value, field.target_field.attname) if field.is_relation else value.pk
    if hasattr(value, "resolve_expression"):  # such as an OuterRef
        return value
    field.get_prep_value(value)  # which refuses a value of the wrong type now, as `filter` does
    return models.Value(value, field)


class _Filled(models.Func):  # type: ignore[misc]
    def __init__(self, texts: Sequence[str], *columns: Any, output_field: Any) -> None:
        super().__init__(*columns, output_field=output_field)
        self.texts = [text.replace("%", "%%") for text in texts]

    @classmethod
    def of(cls, pieces: ordering.Pieces, model: _Model, output_field: Any) -> "_Filled":
        columns = (models.F(field.attname) for field in model.pick(pieces[1::2]))
        return cls(pieces[::2], *columns, output_field=output_field)

    def as_sql(self, compiler: Any, connection: Any, **context: Any) -> tuple[str, tuple[()]]:
        require_postgresql(connection.vendor)
        references = [compiler.compile(column)[0] for column in self.get_source_expressions()]
        return f"({filled(self.texts, references)})", ()
