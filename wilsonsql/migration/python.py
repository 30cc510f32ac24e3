"""Migrations as Python modules, for Alembic and for Django."""

import re
import secrets
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wilsonsql.lifecycle.engine import Engine, comment
from wilsonsql.lifecycle.steps import Script, Step
from wilsonsql.migration import django_project, heads
from wilsonsql.migration.history import Record
from wilsonsql.syntax import dialects, templates

#: Runs `{statements}` in a revision. `op.execute` would read `:` and `%` in them, and offline it
#: would turn tabs into spaces.
_ALEMBIC_LOOP = """\
for sql in {statements}:
    if context.is_offline_mode():
        context.static_output({terminated})
    else:
        op.get_bind().exec_driver_sql(sql, execution_options={{"no_parameters": True}})"""
_AUTOCOMMIT = "with op.get_context().autocommit_block():\n"
_PG8000 = """\
    if not context.is_offline_mode():
        op.get_bind().connection.commit()  # pg8000 begins a transaction as the block is entered
"""


@dataclass(frozen=True)
class Module:
    """Each tool's method gives the file's text, by its name."""

    folder: Path
    stem: str
    record: Record
    up: Script
    down: Script
    engine: Engine[Any]

    def alembic(self) -> dict[str, str]:
        head, revision = heads.alembic(self.folder), secrets.token_hex(6)
        loop = alembic_loop(self.engine, [*self.up.steps, *self.down.steps], "statements")
        revises = re.sub(r"\W", "_", head or "")
        return self._file("alembic", revision, head=head, revises=revises, loop=loop)

    def django(self, app_label: str | None, depends_on: Sequence[str] = ()) -> dict[str, str]:
        """Each of `depends_on` is `APP` or `APP.MIGRATION`."""
        ranking = self.record.stamp.ranking
        tables = [*ranking.tables.values()] if ranking else []
        number, dependencies = django_project.place(self.folder, app_label, tables, depends_on)
        return self._file("django", f"{number:04}", dependencies=dependencies)

    def _file(self, tool: str, revision: str, **values: object) -> dict[str, str]:
        text = templates.render_file(
            f"migration/{tool}.py.jinja",
            stem=self.stem,
            revision=revision,
            engine=self.engine,
            comments=comments(self.record, self.up),
            up=statements(self.up.steps),
            down=statements(self.down.steps),
            **values,
        )
        return {f"{revision}_ranking_{self.stem}.py": text}


def alembic_loop(engine: Engine[Any], steps: Sequence[Step], source: str) -> str:
    """The code that runs the steps in a revision. `source` is Python for their statements."""
    # A client may need a statement that has others inside it marked off.
    forms = (engine.terminated(sql).replace(sql, "{sql}") for s in steps for sql in s.statements)
    loop = _ALEMBIC_LOOP.format(statements=source, terminated=f"f{max(forms, key=len)!r}")
    if engine.joins_transactions:
        return loop
    opening = _AUTOCOMMIT + _PG8000 * (engine.dialect.name == dialects.POSTGRESQL)
    return opening + textwrap.indent(loop, "    ")


def comments(record: Record | None, script: Script) -> str:
    lines = [f"# {line}" for line in record.lines()] if record else []
    return "\n".join([*lines, *["#"] * bool(lines), comment(script.header, "#")])


def statements(steps: Sequence[Step], *, indentable: bool = False) -> str:
    """A list of strings, as source. `indentable` keeps their value if every line is indented."""
    lines = ["["]
    for step in steps:
        lines.append(comment([step.title], "    #"))
        lines += (f"    {_string(sql, indentable)}," for sql in step.statements)
    return "\n".join([*lines, "]"])


def _string(sql: str, indentable: bool) -> str:
    """A plain multi-line string, unless the user's own text would not survive in one."""
    if "\n" not in sql:
        return repr(sql)
    if '"""' in sql or "\r" in sql or (indentable and re.search(r"(?m)^[^\S\n]+$", sql)):
        return "\n    ".join(map(repr, sql.splitlines(keepends=True)))
    if indentable:
        indented = re.sub(r"(?m)^(?=.)", " " * 8, sql)
        return f'dedent(r"""\n{indented}\n    """)'
    return f'r"""\n{sql}\n"""'
