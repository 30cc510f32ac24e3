"""A table that a ranking reads, in the same terms on every engine."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from wilsonsql.syntax.names import Name

#: A type, as far as an option cares. An `instant` is a time that reads differently in each zone.
#: `sortable` is any other type that may break a tie.
Category = Literal["number", "text", "time", "instant", "boolean", "sortable", "other", "unknown"]


@dataclass(frozen=True)
class Column:
    name: str
    #: As the engine writes it.
    type: str
    category: Category
    nullable: bool = True
    default: str | None = None
    collation: str = "BINARY"


@dataclass(frozen=True)
class Unique:
    name: str
    #: Its plain columns, each with its collation.
    columns: Mapping[str, str]
    #: False if it has expressions too.
    plain: bool = True
    #: The condition of a partial index.
    where: str | None = None


@dataclass(frozen=True)
class Table:
    """An engine's subclass adds what only that engine needs to know."""

    name: Name
    columns: Sequence[Column]
    primary_key: Sequence[str] = ()
    uniques: Sequence[Unique] = ()
    #: What it is, if not a table that can have indexes and triggers: "a view", say.
    unusual: str | None = None

    def fold(self, name: str) -> str:
        """Equal for two names just if they mean the same column."""
        return name.lower()

    def has(self, name: str) -> bool:
        return any(self.fold(column.name) == self.fold(name) for column in self.columns)

    def column(self, name: str) -> Column:
        return next(c for c in self.columns if self.fold(c.name) == self.fold(name))

    def is_unique(self, columns: Sequence[str], *, not_null: bool = False) -> bool:
        """Whether a constraint keeps these columns, or some of them, from repeating."""
        wanted = set(map(self.fold, columns))
        return any(
            unique.plain
            and not unique.where
            and set(map(self.fold, unique.columns)) <= wanted
            and not (not_null and any(self.column(name).nullable for name in unique.columns))
            for unique in self.uniques
        )
