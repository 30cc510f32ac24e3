"""Writes a ranking as a migration of literal SQL, which runs where wilsonsql is not installed."""

from pathlib import Path

from wilsonsql import api
from wilsonsql.declaration.ranking import Ranking
from wilsonsql.engines import registry
from wilsonsql.engines.base import Commands, Database
from wilsonsql.engines.postgresql import library
from wilsonsql.errors import Error, UsageError
from wilsonsql.migration import files, history, python
from wilsonsql.syntax.names import Name

TOOLS = ("alembic", "django", "sql")


def write_migration(
    ranking: Ranking,
    tool: str,
    out: str | Path,
    *,
    db: Database | None = None,
    dialect: str | None = None,
    replace: bool = False,
    app_label: str | None = None,
) -> list[Path]:
    """Write the migration for `tool` into the folder `out`, and return the files' paths.

    `db` is only read: it supplies the keys and partitions, and checks the options.
    """
    folder, tool = Path(out), tool.lower()
    if tool not in TOOLS:
        raise UsageError(
            f"--for {tool} is not known.",
            "Choose alembic, django or sql. Rails, Flyway and dbmate run what sql writes.",
        )
    dialect = registry.dialect_of(db, dialect)
    engine = api.engine_for(None, dialect)
    earlier = history.latest(folder).get(str(ranking.view_name))
    previous = earlier.ranking if earlier else None
    if previous and not replace:
        raise UsageError(
            f"{folder} already has a migration that makes {ranking.view_name}.",
            "Add --replace to write one that changes it, or delete that one if it has never run.",
        )
    if previous and db is not None:
        previous = _after_renames(engine, db, previous)
    up, down, ranking = engine.migration(db, ranking, replace=replace, previous=previous)
    number = earlier.number + 1 if earlier else 1
    record = history.Record(str(ranking.view_name), number, ranking)
    stem = files.slug(ranking.view_name.name)
    if tool == "alembic":
        return files.write(folder, python.alembic(folder, stem, record, up, down, dialect))
    if tool == "django":
        module = python.django(folder, stem, record, up, down, dialect, app_label)
        return files.write(folder, module)
    stem += f"_{number}" * (number > 1)
    header = "".join(f"-- {line}\n" for line in record.lines())
    scripts = {
        f"{stem}.up.sql": header + engine.script(up),
        f"{stem}.down.sql": engine.script(down),
    }
    return files.write(folder, scripts)


def _after_renames(engine: Commands, db: Database, recorded: Ranking) -> Ranking:
    """A later migration may have renamed what the record names. The live ranking has followed."""
    view = recorded.view_name
    try:
        engine.resolved(db, recorded)
    except Error:
        for status in engine.status(db).rankings:
            if status.ranking and status.name in (str(view), str(Name(view.name))):
                return status.ranking
    return recorded


def write_extension(out: str | Path) -> list[Path]:
    """Write the function library as the files that `CREATE EXTENSION wilsonsql` reads."""
    control = (
        "comment = 'Rank rows by their votes'\n"
        f"default_version = '{library.latest()}'\n"
        "schema = wilsonsql\nrelocatable = false\nsuperuser = false\nencoding = UTF8\n"
    )
    contents = {"wilsonsql.control": control}
    for version, sql in enumerate(library.migrations(), 1):
        name = f"wilsonsql--{version - 1}--{version}.sql" if version > 1 else "wilsonsql--1.sql"
        grant = "GRANT USAGE ON SCHEMA wilsonsql TO PUBLIC;\n" * (version == 1)
        contents[name] = f"{sql}\n{grant}"
    return files.write(Path(out), contents, overwrite=True)
