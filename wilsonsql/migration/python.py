"""Migrations as Python modules, for Alembic and for Django."""

import re
import secrets
from collections.abc import Sequence
from pathlib import Path

from wilsonsql.engines.mysql import TRIGGER as MYSQL_TRIGGER
from wilsonsql.lifecycle.steps import Step
from wilsonsql.migration import heads
from wilsonsql.migration.history import Record
from wilsonsql.syntax import dialects

#: Runs `{statements}` in a revision. `op.execute` would read `:` and `%` in them, and offline it
#: would turn tabs into spaces.
_ALEMBIC_LOOP = """\
with op.get_context().autocommit_block():
    for sql in {statements}:
        if context.is_offline_mode():
            context.static_output(sql + ";")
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
    folder: Path, stem: str, record: Record, up: Sequence[Step], down: Sequence[Step], dialect: str
) -> dict[str, str]:
    head, revision = heads.alembic(folder), secrets.token_hex(6)
    loop = alembic_loop([*up, *down], "statements")
    module = _ALEMBIC.format(
        stem=stem,
        revision=revision,
        down_revision=head,
        head=re.sub(r"\W", "_", head or ""),
        comments=comments(record),
        check=_check(dialect),
        loop="\n".join(f"    {line}" for line in loop.splitlines()),
        up=statements(up),
        down=statements(down),
    )
    return {f"{revision}_ranking_{stem}.py": module}


def django(
    folder: Path,
    stem: str,
    record: Record,
    up: Sequence[Step],
    down: Sequence[Step],
    dialect: str,
    app_label: str | None,
) -> dict[str, str]:
    label = app_label or folder.resolve().parent.name
    head, number = heads.django(folder, label)
    module = _DJANGO.format(
        comments=comments(record),
        check=_check(dialect),
        dependencies=[(label, head)] if head else [],
        up=statements(up),
        down=statements(down),
    )
    return {f"{number + 1:04}_ranking_{stem}.py": module}


def alembic_loop(steps: Sequence[Step], source: str) -> str:
    """The code that runs the steps in a revision. `source` is Python for their statements."""
    loop = _ALEMBIC_LOOP
    if any(sql.startswith(MYSQL_TRIGGER) for step in steps for sql in step.statements):
        # MySQL's client would end a trigger at its first semicolon.
        loop = loop.replace('sql + ";"', r'f"DELIMITER //\n{{sql}}//\nDELIMITER ;"')
    return loop.format(statements=source)


def comments(record: Record) -> str:
    return "\n".join(f"# {line}" for line in record.lines())


def statements(steps: Sequence[Step], *, indentable: bool = False) -> str:
    """A list of strings, as source. `indentable` keeps their value if every line is indented."""
    lines = ["["]
    for step in steps:
        lines.append(f"    # {' '.join(step.title.split())}")
        for sql in step.statements:
            if indentable or '"""' in sql or "\r" in sql or sql.endswith(('"', "\\")):
                lines += [f"    {line!r}" for line in sql.splitlines(keepends=True)]
                lines[-1] += ","
            else:
                lines.append(f'    r"""{sql}""",')
    return "\n".join([*lines, "]"])


def _check(dialect: str) -> str:
    # Django, and SQLAlchemy for a mysql:// URL, call MariaDB mysql.
    engines = ["mysql", "mariadb"] if dialect in ("mysql", "mariadb") else [dialect]
    return _CHECK.format(engines=engines, title=dialects.find(dialect).title)
