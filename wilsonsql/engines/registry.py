"""Which engine a URL, a connection or a dialect means. An engine is imported when it is wanted."""

import importlib
import pkgutil
import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from wilsonsql import engines
from wilsonsql.errors import UsageError
from wilsonsql.lifecycle.engine import Database, Engine
from wilsonsql.syntax import dialects, names


def engine(dialect: str) -> Engine[Any]:
    """One with no module has `expr` and `query` only."""
    known = dialects.lookup(dialect)
    return _load(known.name if known else dialect.lower()) or Engine(dialect)


@cache
def _modules() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(engines.__path__)]


def _load(name: str) -> Engine[Any] | None:
    module = name in _modules() and importlib.import_module(f"{engines.__name__}.{name}")
    return getattr(module, "ENGINE", None)


def everything() -> Iterator[Engine[Any]]:
    return filter(None, map(_load, _modules()))


def named_by(url: str) -> Engine[Any]:
    """Anything without a scheme is a libpq connection string."""
    names.require_text(url, "The URL")
    match = re.match(r"\s*([A-Za-z][\w-]*)(\+\w+)?://", url)
    scheme = match[1].lower() if match else dialects.POSTGRESQL
    try:
        return _load(scheme) or engine(scheme.removesuffix("2"))  # Rails writes mysql2://
    except UsageError:
        raise UsageError(
            f"The URL's scheme {match and match[1]}:// is not supported.",
            "Use postgresql://, mysql://, mariadb://, sqlite:/// or duckdb:///.",
        ) from None


@cache
def _driven_by(kind: type) -> Engine[Any]:
    packages = {base.__module__.partition(".")[0] for base in kind.__mro__}
    for each in everything():
        if packages.intersection(each.drivers):
            return each
    drivers = sorted({driver for each in everything() for driver in each.drivers[:1]})
    raise UsageError(
        f"A {kind.__name__} is not a connection that wilsonsql can use.",
        f"Pass a URL, or a connection of one of {', '.join(drivers)}.",
    )


def may_be(actual: Engine[Any], dialect: str) -> bool:
    return engine(dialect).dialect.name in (actual.dialect.name, *actual.family)


def of(db: Database | None, dialect: str | None = None) -> Engine[Any]:
    """The database's engine, which must agree with the dialect; with none, the dialect's."""
    if db is None:
        return engine(dialects.POSTGRESQL if dialect is None else dialect)
    kind: type = type(db)
    actual = named_by(db) if isinstance(db, str) else _driven_by(kind)
    if dialect is not None and not may_be(actual, dialect):
        raise UsageError(
            f"--dialect is {engine(dialect).dialect.name}, but the database is "
            f"{actual.dialect.title}.",
            "Leave out one of --dialect and --db.",
        )
    return engine(actual.identify(db))
