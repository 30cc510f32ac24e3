"""Matching a ranking to an ORM's model."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Generic, TypeVar

from wilsonsql.declaration.ranking import Ranking
from wilsonsql.errors import UsageError
from wilsonsql.syntax import dialects, names
from wilsonsql.syntax.names import Name

C = TypeVar("C")


@dataclass(frozen=True)
class Model(ABC, Generic[C]):
    #: Those that hold its rows: several, if it inherits.
    tables: Sequence[Name]
    #: The ORM's own object for each, by its name in the database.
    columns: Mapping[str, C]
    primary_key: Sequence[str]

    @abstractmethod
    def read(self, instance: object, columns: Sequence[C]) -> list[object] | None:
        """What one of the model's objects has in these columns. None for any other value."""

    def match(self, ranking: Ranking) -> Ranking:
        """The ranking, with the model's primary key unless it has a key of its own."""
        wanted = ranking.table_name
        if not any(map(wanted.may_be, self.tables)):
            own = " and ".join(map(str, self.tables)) or "no table"
            raise UsageError(
                f"The ranking {ranking.view_name} ranks {wanted}, and this model reads {own}.",
                f"Pass the model of {wanted}. If the table was renamed, give the Ranking its "
                "new name.",
            )
        if not (ranking.key or self.primary_key):
            raise UsageError("The model has no primary key.", "Give the Ranking its key.")
        return ranking if ranking.key else _with_key(ranking, tuple(self.primary_key))

    def pick(self, wanted: Iterable[str]) -> list[C]:
        try:
            return [self.columns[name] for name in wanted]
        except KeyError as error:
            raise UsageError(
                f"The model has no column {error.args[0]}.", "Add it to the model."
            ) from None

    def identity(self, ranking: Ranking) -> list[C]:
        """A key other than the primary one may be unique only within its parent."""
        is_unique = self.primary_key and set(self.primary_key) <= set(ranking.key_columns)
        parents = [] if is_unique else [n for n in ranking.within_columns if n in self.columns]
        return self.pick(dict.fromkeys([*ranking.key_columns, *parents]))

    def key(self, given: object, columns: Sequence[str], argument: str) -> list[object]:
        """From an object, a value, or a tuple with a value for each column."""
        values = self.read(given, self.pick(columns))
        if values is None:
            values = list(given) if isinstance(given, (tuple, list)) else [given]
        if len(values) != len(columns) or None in values:
            raise UsageError(
                f"{argument}= takes a row's {' and '.join(columns)}, and was given {given!r}.",
                f"Pass {'a tuple of them' if columns[1:] else 'that'}, or the model's object.",
            )
        return values


@lru_cache(maxsize=256)
def _with_key(ranking: Ranking, key: tuple[str, ...]) -> Ranking:
    return ranking.updated({"key": [*map(names.spell, key)]})


def filled(texts: Iterable[str], references: Iterable[str]) -> str:
    """SQL in pieces, with the ORM's references between them."""
    return "".join(t + r for t, r in zip(texts, [*references, ""], strict=True))


def require_postgresql(dialect: str) -> None:
    if dialect != dialects.POSTGRESQL:
        raise UsageError(
            f"order_by and score write SQL for PostgreSQL, and this database is {dialect}.",
            "Use ranked, from the same module, which reads the ranking's view on any engine.",
        )
