"""The commands that write files for another tool to run."""

from pathlib import Path
from typing import Annotated

import wilsonsql
from wilsonsql.cli import options, output, summaries
from wilsonsql.cli.options import Db, Given, RankingName, grouped, option, parameters, switch
from wilsonsql.options import OPTIONS

_RANKING = parameters(field for field in OPTIONS if field != "table")


@grouped(fields=_RANKING)
def migration(
    name: RankingName,
    table: Annotated[str, option("The table to rank.", "T")],
    tool: Annotated[str, option("alembic, django or sql.", "TOOL", None, "--for")],
    out: Annotated[Path, option("The folder of migrations to write into.", "DIR")],
    fields: Given,
    replace: Annotated[
        bool, switch("--replace", "Change a ranking that an earlier migration made.")
    ] = False,
    app_label: Annotated[
        str | None,
        option("For django: the app's label, if not its folder's name.", "LABEL", None, "--app"),
    ] = None,
    depends_on: Annotated[
        list[str] | None,
        option("For django: an app that owns one of the tables. Repeatable.", "APP[.MIGRATION]"),
    ] = None,
    db: Db = None,
    dialect: Annotated[
        str | None,
        option("With no database, the engine; postgresql by default.", "NAME", "Database"),
    ] = None,
) -> None:
    """Write a frozen, reversible migration that makes what create would."""
    how = {k: v for k, v in {"db": db, "dialect": dialect, "sql": True}.items() if v is not None}
    ranking = options.ranking(name, table, fields, how)
    url = options.run_options(how, works_offline=bool(ranking.key))["db"]
    for path in wilsonsql.write_migration(
        ranking,
        tool,
        out,
        db=url,
        dialect=dialect,
        replace=replace,
        app_label=app_label,
        depends_on=depends_on or (),
    ):
        print(path)
    if url is None and dialect is None:
        output.report("It is for PostgreSQL. For another engine, give --dialect or --db.")
    summaries.advice(ranking)


def extension(out: Annotated[Path, option("The folder to write into.", "DIR")]) -> None:
    """Write the function library as a PostgreSQL extension. It is never required."""
    for path in wilsonsql.write_extension(out):
        print(path)
