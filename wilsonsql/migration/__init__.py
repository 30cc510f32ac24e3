"""Writes a ranking as a migration of literal SQL, which runs where wilsonsql is not installed."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from wilsonsql.declaration.ranking import Ranking
from wilsonsql.engines import registry
from wilsonsql.errors import UsageError
from wilsonsql.lifecycle import planning
from wilsonsql.lifecycle.engine import Database, LiveEngine
from wilsonsql.migration import files, history, python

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
    depends_on: Sequence[str] = (),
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
    engine = registry.of(db, dialect)
    earlier = history.latest(folder).get(str(ranking.view_name))
    previous = earlier.stamp if earlier and earlier.stamp.ranking else None
    if previous and not replace:
        raise UsageError(
            f"{folder} already has a migration that makes {ranking.view_name}.",
            "Add --replace to write one that changes it, or delete that one if it has never run.",
        )
    original = (
        earlier.original_steps(".sql" if tool == "sql" else ".py") if earlier and previous else []
    )
    with ExitStack() as stack:
        session = None
        if db is not None and isinstance(engine, LiveEngine):
            session = stack.enter_context(engine.connect(db, writing=False))
        up, down, stamp = planning.migration(engine, session, ranking, replace, previous, original)
    record = history.Record(stamp, 1)
    if earlier:
        record = history.Record(stamp, earlier.number + 1, bool(previous) and earlier.declared)
    stem = files.slug(ranking.view_name.name)
    if tool != "sql":
        module = python.Module(folder, stem, record, up, down, engine)
        return files.write(
            folder, module.django(app_label, depends_on) if tool == "django" else module.alembic()
        )
    stem += f"_{record.number}" * (record.number > 1)
    header = "".join(f"-- {line}\n" for line in record.lines())
    scripts = {
        f"{stem}.up.sql": f"{header}--\n{engine.script(up)}",
        f"{stem}.down.sql": engine.script(down),
    }
    return files.write(folder, scripts)


def write_extension(out: str | Path) -> list[Path]:
    """Write the function library as the files that `CREATE EXTENSION wilsonsql` reads."""
    from wilsonsql.engines.postgresql import library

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
