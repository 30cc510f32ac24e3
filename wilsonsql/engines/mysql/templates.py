"""Renders the templates in `sql/mysql/`, which MariaDB shares."""

from collections.abc import Iterable
from functools import partial
from typing import Any

from wilsonsql.engines.common import templates
from wilsonsql.syntax import formatting

text = partial(templates.text, "mysql")
quoted = partial(templates.quoted, "mysql")


def texts(values: Iterable[str]) -> str:
    return ", ".join(map(text, values))


def _as_string(statement: str) -> str:
    """A string to PREPARE, which keeps the statement's lines."""
    wrapped = formatting.wrap(statement.strip(), backslashes=True, width=formatting.WIDTH - 4)
    return "'\n" + wrapped.replace("\\", "\\\\").replace("'", "''") + "\n'"


def render(template: str, **values: Any) -> str:
    path = f"mysql/{template}"
    return templates.render("mysql", path, texts=texts, as_string=_as_string, **values)


def statements(template: str, **values: Any) -> tuple[str, ...]:
    return templates.split("mysql", render(template, **values))
