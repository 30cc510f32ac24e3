"""Looks at a table of votes, to help a user who has not said which are up and which are down."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from sqlglot import exp

from wilsonsql.declaration.tables import Category
from wilsonsql.lifecycle import checks, commands
from wilsonsql.lifecycle.engine import Database, Engine
from wilsonsql.syntax import dialects, expressions, names, shell
from wilsonsql.syntax.names import Name

_SAMPLE = 10_000


def of(engine: Engine[Any], db: Database, votes: Name, item: Sequence[str]) -> str:
    """The values of each column that has only a few, and options that would read them."""
    lines, dialect = [], engine.dialect.name
    with commands.live(engine, "create").connect(db, writing=False) as session, session.reading():
        table = checks.require_table(session, votes)
        source = dialects.render(
            exp.table_(table.name.name, table.name.schema, quoted=True), dialect
        )
        keys = {name for unique in table.uniques for name in unique.columns}
        for column in table.columns:
            name = names.spell(column.name)
            if (
                name in item
                or column.name in keys
                or column.category in ("time", "instant", "sortable")
            ):
                continue
            value = dialects.render(expressions.column(column.name), dialect)
            with suppress(*session.errors), session.reading():  # some types have no order
                found = session.rows(
                    f"SELECT v, COUNT(*) FROM (SELECT {value} AS v FROM {source} LIMIT {_SAMPLE}) "
                    "AS s WHERE v IS NOT NULL GROUP BY v ORDER BY v LIMIT 11"
                )
                counts = {str(v).lower() if type(v) is bool else str(v): n for v, n in found}
                if 0 < len(counts) <= 10 and max(map(len, counts)) <= 40:
                    lines.append(
                        f"  {name}: " + ", ".join(f"{v} ({n:,})" for v, n in counts.items())
                    )
                    lines += [
                        f"    {shell.join(*o)}" for o in _options(name, column.category, [*counts])
                    ]
    intro = f"Its first {_SAMPLE:,} rows hold these values. If they mean what they seem to, add:"
    return "\n".join([intro, *lines]) if lines else ""


def _options(name: str, category: Category, values: list[str]) -> list[list[str]]:
    if category == "boolean":
        return [["--up-when", name, "--down-when", f"NOT {name}"]]
    if category == "number" and values[0].startswith("-"):
        return [["--up-when", f"{name} > 0", "--down-when", f"{name} < 0"]]
    low, high = (
        v if category == "number" else dialects.render(exp.Literal.string(v))
        for v in (values[0], values[-1])
    )
    down = "false" if low == high else f"{name} = {low}"
    options = [["--up-when", f"{name} = {high}", "--down-when", down]]
    if len(values) > 2 and set(values) <= {str(n) for n in range(1, 11)}:
        options.append(["--rating", name, "--levels", high])
    return options
