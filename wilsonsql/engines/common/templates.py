"""Renders an engine's templates, each of which may hold several statements."""

from functools import cache, partial
from typing import Any

from sqlglot import exp

from wilsonsql.engines.common import naming
from wilsonsql.syntax import dialects, formatting, templates
from wilsonsql.syntax.names import Name


def text(dialect: str, value: str) -> str:
    return dialects.render(exp.Literal.string(value), dialect)


def quoted(dialect: str, name: Name | str) -> str:
    """The names that we make need no quotes."""
    parts = [name] if isinstance(name, str) else filter(None, (name.schema, name.name))
    return ".".join(
        dialects.render(exp.to_identifier(part, quoted=not naming.OBJECT.fullmatch(part)), dialect)
        for part in parts
    )


@cache
def has_backslash_escapes(dialect: str) -> bool:
    return text(dialect, "\\") != "'\\'"


def render(dialect: str, path: str, /, **values: Any) -> str:
    """Every template may call `text` for a string and `quoted` for a name."""
    helpers = {"text": partial(text, dialect), "quoted": partial(quoted, dialect)}
    return templates.render(path, backslashes=has_backslash_escapes(dialect), **helpers, **values)


def split(dialect: str, sql: str) -> tuple[str, ...]:
    """A semicolon ends a statement, unless the next line is indented or ends a trigger's body."""
    statements = [""]
    for line in formatting.lines(sql, backslashes=has_backslash_escapes(dialect)):
        if statements[-1].rstrip().endswith(";") and line and not line.startswith((" ", "END")):
            statements.append("")
        statements[-1] += f"{line}\n"
    return tuple(statement.strip().removesuffix(";") for statement in statements)


def statements(dialect: str, path: str, /, **values: Any) -> tuple[str, ...]:
    return split(dialect, render(dialect, path, **values))
