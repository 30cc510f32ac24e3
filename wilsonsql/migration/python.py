"""Migrations as Python modules, for Alembic and for Django."""

import re
import secrets
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from wilsonsql.lifecycle.engine import Engine, comment
from wilsonsql.lifecycle.steps import Script, Step
from wilsonsql.migration import heads
from wilsonsql.migration.history import Record

#: Runs `{statements}` in a revision. `op.execute` would read `:` and `%` in them, and offline it
#: would turn tabs into spaces.
_ALEMBIC_LOOP = """\
with op.get_context().autocommit_block():
    for sql in {statements}:
        if context.is_offline_mode():
            context.static_output({terminated})
        else:
            op.get_bind().exec_driver_sql(sql, execution_options={{"no_parameters": True}})"""

_ALEMBIC = '''\
"""Ranking {stem}

Revision ID: {revision}
Revises: {head}

The steps run outside a transaction. After a failure, run the migration again.
"""
{comments}

from alembic import context, op

revision = {revision!r}
down_revision = {down_revision!r}
branch_labels = None
depends_on = None


def upgrade() -> None:
    run(UP)


def downgrade() -> None:
    run(DOWN)


def run(statements) -> None:
    engine = op.get_context().dialect.name
{check}
{loop}


UP = {up}

DOWN = {down}
'''

_DJANGO = '''\
"""The steps run outside a transaction. After a failure, run the migration again."""
{comments}

from django.db import migrations

UP = {up}

DOWN = {down}


def check_engine(apps, schema_editor):
    engine = schema_editor.connection.vendor
{check}


class Migration(migrations.Migration):
    atomic = False
    dependencies = {dependencies!r}
    operations = [
        migrations.RunPython(check_engine, migrations.RunPython.noop),
        migrations.RunSQL(UP, DOWN),
    ]
'''

_CHECK = """\
    if engine not in {engines!r}:
        raise RuntimeError(
            f"This migration is for {title}, but the database is {{engine}}. "
            f"Write it again with --dialect {{engine}}."
        )"""


def alembic(
    folder: Path, stem: str, record: Record, up: Script, down: Script, engine: Engine[Any]
) -> dict[str, str]:
    head, revision = heads.alembic(folder), secrets.token_hex(6)
    loop = alembic_loop(engine, [*up.steps, *down.steps], "statements")
    module = _ALEMBIC.format(
        stem=stem,
        revision=revision,
        down_revision=head,
        head=re.sub(r"\W", "_", head or ""),
        comments=comments(record, up),
        check=_check(engine),
        loop="\n".join(f"    {line}" for line in loop.splitlines()),
        up=statements(up.steps),
        down=statements(down.steps),
    )
    return {f"{revision}_ranking_{stem}.py": module}


def django(
    folder: Path,
    stem: str,
    record: Record,
    up: Script,
    down: Script,
    engine: Engine[Any],
    app_label: str | None,
) -> dict[str, str]:
    label = app_label or folder.resolve().parent.name
    head, number = heads.django(folder, label)
    module = _DJANGO.format(
        comments=comments(record, up),
        check=_check(engine),
        dependencies=[(label, head)] if head else [],
        up=statements(up.steps),
        down=statements(down.steps),
    )
    return {f"{number + 1:04}_ranking_{stem}.py": module}


def alembic_loop(engine: Engine[Any], steps: Sequence[Step], source: str) -> str:
    """The code that runs the steps in a revision. `source` is Python for their statements."""
    # A client may need a statement that has others inside it marked off.
    forms = (engine.terminated(sql).replace(sql, "{sql}") for s in steps for sql in s.statements)
    return _ALEMBIC_LOOP.format(statements=source, terminated=f"f{max(forms, key=len)!r}")


def comments(record: Record | None, script: Script) -> str:
    lines = [f"# {line}" for line in record.lines()] if record else []
    return "\n".join([*lines, *["#"] * bool(lines), comment(script.summary, "#")])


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


def _check(engine: Engine[Any]) -> str:
    # Django, and SQLAlchemy for a mysql:// URL, call MariaDB mysql.
    engines = sorted({engine.dialect.name, *engine.family})
    return _CHECK.format(engines=engines, title=engine.dialect.title)
