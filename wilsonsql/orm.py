"""What the adapters for Django and SQLAlchemy share: matching a ranking to a model."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

from wilsonsql.declaration.ranking import Ranking
from wilsonsql.errors import UsageError, require_each_parent
from wilsonsql.syntax import dialects, names

T = TypeVar("T")


def keyed(ranking: Ranking, primary_key: Iterable[str]) -> Ranking:
    """The ranking, with the model's primary key unless it has a key of its own."""
    return ranking if ranking.key else ranking.updated({"key": [*map(names.spell, primary_key)]})


def pick(columns: Mapping[str, T], wanted: Sequence[str]) -> list[T]:
    if missing := [name for name in wanted if name not in columns]:
        raise UsageError(f"The model has no column {missing[0]}.", "Pass the ranked table's model.")
    return [columns[name] for name in wanted]


def parents(ranking: Ranking, values: Sequence[object]) -> dict[str, object]:
    """The value of each `within` column, if any were given."""
    require_each_parent(ranking.view_name, ranking.within_columns, values)
    return dict(zip(ranking.within_columns, values, strict=False))


def filled(texts: Iterable[str], references: Iterable[str], dialect: str) -> str:
    """A sort key from `postgresql.ordering`, with the ORM's references in its holes."""
    if dialect != dialects.POSTGRESQL:
        raise UsageError(
            f"order_by and score write SQL for PostgreSQL, and this database is {dialect}.",
            "Use ranked, from the same module, which reads the ranking's view on any engine.",
        )
    return "(" + "".join(t + r for t, r in zip(texts, [*references, ""], strict=True)) + ")"
