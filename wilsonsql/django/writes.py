"""Writing through a queryset that reads a tally, on MySQL and MariaDB.

They refuse a statement whose triggers write to a table that it reads. So the keys are read first,
as Django itself does where MySQL cannot update from a subquery.
"""

from functools import cache
from typing import Any

from django.db import connections


def by_keys_on_mysql(queryset: Any) -> Any:
    if connections[queryset.db].vendor == "mysql" and not isinstance(queryset, _ByKeys):
        queryset.__class__ = _subclass(queryset.__class__)
    return queryset


class _ByKeys:
    _plain: type

    def _same_rows(self: Any) -> Any:
        keys = self.order_by().values_list("pk", flat=True)
        keys._for_write = True  # so that a router picks the primary
        return self._plain(self.model, using=self._db, hints=self._hints).filter(pk__in=[*keys])

    def update(self, **values: Any) -> Any:
        self._result_cache = None
        return self._same_rows().update(**values)

    update.alters_data = True  # type: ignore[attr-defined]

    def _raw_delete(self, using: str) -> Any:
        return self._same_rows()._raw_delete(using)

    def __reduce__(self) -> tuple[Any, ...]:
        return _blank, (self._plain,), self.__getstate__()


@cache
def _subclass(plain: type) -> type:
    return type(plain.__name__, (_ByKeys, plain), {"_plain": plain})


def _blank(plain: type) -> object:
    return object.__new__(_subclass(plain))
