"""Joining a queryset to something that has no model.

The join is an entry in the query's own list, like that of a nullable foreign key. So Django renames
it in a subquery, makes it an outer join for `|`, and moves it into a subquery for `update`.
"""

from dataclasses import dataclass
from typing import Any

from django.db import models
from django.db.models.expressions import Col
from django.db.models.sql import datastructures
from django.db.models.sql.constants import LOUTER

from wilsonsql.orm import sources
from wilsonsql.orm.models import filled

#: The first key is never NULL, but a parent may be.
_SAME = "({0}.{2} = {1}.{2} OR {0}.{2} IS NULL AND {1}.{2} IS NULL)"


@dataclass(frozen=True)
class Link:
    """Stands where a join has its foreign key."""

    source: sources.Source
    #: Expressions for the source's holes.
    values: tuple[Any, ...]
    #: The model's fields, which have the same columns in the source.
    keys: tuple[Any, ...]

    @property
    def related_model(self) -> Any:
        """Django asks only whether the join's alias is that model's table."""
        return self.keys[0].model

    def get_joining_fields(self) -> tuple[tuple[Any, Any], ...]:
        return tuple((key, key) for key in self.keys)

    def join(self, query: Any) -> str:
        """Adds the join unless the query has it, and gives its alias."""
        path = query.setup_joins([self.keys[0].name], query.get_meta(), query.get_initial_alias())
        # A key that is a foreign key leads on to another table, which is not wanted.
        owner = self.keys[0].model._meta.db_table
        parent = next(alias for alias in path.joins if query.alias_map[alias].table_name == owner)
        for alias in path.joins[path.joins.index(parent) + 1 :]:
            query.unref_alias(alias)
        return str(query.join(_Join("wilsonsql_ranking", parent, None, LOUTER, self, True)))


class _Join(datastructures.Join):  # type: ignore[misc]
    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        link = self.join_field
        # From 6.1, Django quotes every alias.
        quote = getattr(compiler, "quote_name", None) or compiler.quote_name_unless_alias
        dialect = "mariadb" if getattr(connection, "mysql_is_mariadb", False) else connection.vendor
        texts, numbers = sources.written(link.source, dialect)
        values = [compiler.compile(link.values[number]) for number in numbers]
        source = filled((text.replace("%", "%%") for text in texts), (sql for sql, _ in values))
        alias, parent = quote(self.table_alias), quote(self.parent_alias)
        tests = (
            (_SAME if n and key.null else "{0}.{2} = {1}.{2}").format(
                parent, alias, connection.ops.quote_name(key.column)
            )
            for n, key in enumerate(link.keys)
        )
        parameters = [parameter for _, several in values for parameter in several]
        return f"{self.join_type} {source} {alias} ON ({' AND '.join(tests)})", parameters


class Joined(models.Expression):  # type: ignore[misc]
    """A column of the source, as `F` is of the model."""

    def __init__(self, link: Link, name: str, output_field: Any) -> None:
        super().__init__(output_field)
        self.link, self.name = link, name

    def resolve_expression(self, query: Any = None, *arguments: Any, **options: Any) -> Any:
        target = models.Field()
        target.column = self.name
        return _Column(self.link.join(query), target, self.output_field)


class _Column(Col):  # type: ignore[misc]
    @property
    def identity(self) -> tuple[object, ...]:
        """Django tells fields that have no model apart only by their types."""
        return type(self), self.alias, self.target.column

    def __repr__(self) -> str:
        return f"Col({self.alias}, {self.target.column})"


class InOrder(models.OrderBy):  # type: ignore[misc]
    """After `|`, the rows that the ranking does not list come last."""

    def as_sql(self, compiler: Any, connection: Any, **context: Any) -> Any:
        ordering = self.copy()
        column = getattr(self.expression, "source", self.expression)  # it may be a selected one
        if (
            isinstance(column, _Column)
            and compiler.query.alias_map[column.alias].join_type == LOUTER
        ):
            ordering.nulls_last = True
        return models.OrderBy.as_sql(ordering, compiler, connection, **context)
