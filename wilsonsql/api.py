"""The Python API for a database. Each function is the command of the same name.

`db` is a URL, or an open connection of psycopg, sqlite3, PyMySQL or duckdb. With `dry_run` nothing
changes, and `db` may be None; `dialect` then says which engine the script is for.
`report` receives lines of progress and advice.
"""

from collections.abc import Sequence

from wilsonsql.declaration.ranking import Ranking
from wilsonsql.engines import registry
from wilsonsql.engines.base import Commands, Database
from wilsonsql.errors import UsageError
from wilsonsql.lifecycle.results import Change, Queries, Report, Rows, Status, Verification, silent
from wilsonsql.lifecycle.steps import Locks
from wilsonsql.syntax import dialects
from wilsonsql.syntax.names import Name

__all__ = ["Change", "Locks", "Queries", "Status", "Verification"]
__all__ += ["create", "drop", "install", "status", "top", "uninstall", "verify"]

_LOCKS = Locks()


def install(
    db: Database | None,
    *,
    dialect: str | None = None,
    dry_run: bool = False,
    locks: Locks = _LOCKS,
    report: Report = silent,
) -> Change:
    """Install, upgrade or mend the function library."""
    engine = _changer(db, dialect, dry_run)
    return engine.install(db, dry_run=dry_run, locks=locks, report=report)


def uninstall(
    db: Database | None,
    *,
    dialect: str | None = None,
    dry_run: bool = False,
    locks: Locks = _LOCKS,
    report: Report = silent,
) -> Change:
    """Remove the function library, unless something uses it."""
    engine = _changer(db, dialect, dry_run)
    return engine.uninstall(db, dry_run=dry_run, locks=locks, report=report)


def create(
    db: Database | None,
    ranking: Ranking,
    *,
    replace: bool = False,
    dialect: str | None = None,
    dry_run: bool = False,
    locks: Locks = _LOCKS,
    report: Report = silent,
) -> Change:
    """Make a ranking, or mend it. A ranking with other options is changed only with `replace`."""
    engine = _changer(db, dialect, dry_run)
    return engine.create(db, ranking, replace=replace, dry_run=dry_run, locks=locks, report=report)


def drop(
    db: Database | None,
    name: str,
    *,
    if_exists: bool = False,
    dialect: str | None = None,
    dry_run: bool = False,
    locks: Locks = _LOCKS,
    report: Report = silent,
) -> Change:
    """Remove what `create` made for this ranking, and nothing else. The library stays."""
    engine = _changer(db, dialect, dry_run)
    view = _name(name)
    return engine.drop(db, view, if_exists=if_exists, dry_run=dry_run, locks=locks, report=report)


def top(
    db: Database,
    name: str,
    limit: int = 20,
    *,
    within: Sequence[object] = (),
    report: Report = silent,
) -> Rows:
    """The best rows. `within` has one value for each of the ranking's `within` columns."""
    if not 0 <= limit < 2**31:
        raise UsageError(f"--limit cannot be {limit}.", "Give a number of rows, such as 20.")
    values = [within] if isinstance(within, str) else within
    return engine_for(db).top(db, _name(name), limit, within=values, report=report)


def status(db: Database) -> Status:
    """The library's and each ranking's soundness."""
    return engine_for(db).status(db)


def verify(
    db: Database,
    name: str | None = None,
    *,
    repair: bool = False,
    locks: Locks = _LOCKS,
    report: Report = silent,
) -> list[Verification]:
    """Recompute one ranking, or all, with the Python reference. `repair` first mends a tally."""
    view = None if name is None else _name(name)
    return engine_for(db).verify(db, view, repair=repair, locks=locks, report=report)


def _name(name: str) -> Name:
    return Name.parse(name, "The ranking's name")


def engine_for(db: Database | None, dialect: str | None = None) -> Commands:
    """The engine of the database, or with none, of the dialect."""
    name = registry.dialect_of(db, dialect)
    if name != dialects.POSTGRESQL:
        return registry.engine(name)
    from wilsonsql.engines.postgresql import engine  # here, as it loads psycopg

    return engine


def _changer(db: Database | None, dialect: str | None, dry_run: bool) -> Commands:
    if db is None and not dry_run:
        raise UsageError("No database was given.", "Pass a URL or a connection.")
    return engine_for(db, dialect)
