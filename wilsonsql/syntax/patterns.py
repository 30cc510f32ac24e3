"""Constants that have a grammar of their own: LIKE's patterns, arrays and paths into JSON."""

import csv
import re

from sqlglot import exp

_STRINGS = (exp.ByteString, exp.National)


def constant(node: exp.Expr | None) -> str | None:
    """The text of a string in quotes."""
    return node.name if node and (node.is_string or isinstance(node, _STRINGS)) else None


def like(node: exp.Expr) -> list[tuple[str, bool]] | None:
    """Each character of a constant pattern, and whether it is a wildcard."""
    pattern, escape = constant(node.expression), "\\"
    if isinstance(node.parent, exp.Escape):
        escape = node.parent.expression.name
    if pattern is None or len(escape) != 1:
        return None
    parts = re.findall(rf"(?s){re.escape(escape)}.|.", pattern)
    return None if parts[-1:] == [escape] else [(part[-1], part in "%_") for part in parts]


def as_like(parts: list[tuple[str, bool]], special: str = "%_\\") -> str:
    """With a backslash as the escape."""
    return "".join("\\" * (c in special and not wild) + c for c, wild in parts)


def as_glob(parts: list[tuple[str, bool]], *, any_case: bool) -> str:
    def written(character: str, wild: bool) -> str:
        cases = {c for c in (character.lower(), character.upper()) if len(c) == 1}
        if wild:
            return "*" if character == "%" else "?"
        if any_case and len(cases) > 1:
            return f"[{''.join(sorted(cases))}]"
        return f"[{character}]" if character in "*?[" else character

    return "".join(written(*part) for part in parts)


def members(quantifier: exp.Expr) -> list[exp.Expr] | None:
    """Those of the array after ANY or ALL, if it is written out plainly and has some."""
    array = quantifier.this.unnest()
    if isinstance(array, exp.Array):
        return array.expressions or None
    item = r'(?:[^\s{}",\\]+|"[^"\\\n\r]*")'
    if not re.fullmatch(rf"\{{ *{item}(?:, *{item})*\}}", text := constant(array) or ""):
        return None
    [items] = csv.reader([text[1:-1]], skipinitialspace=True)
    if any(each.lower() == "null" for each in items):
        return None
    numeric = all(re.fullmatch(r"[1-9][0-9]*|0", each) for each in items)
    return [exp.Literal(this=each, is_string=not numeric) for each in items]


def path(node: exp.Expr) -> tuple[exp.Expr, list[str]] | None:
    """The JSON and the keys of j -> 'a' ->> 'b', if each is a plain word."""
    keys: list[str] = []
    while not keys or isinstance(node, exp.JSONExtract):
        steps = node.expression.expressions[1:] if isinstance(node.expression, exp.JSONPath) else []
        key = str(steps[0].args.get("this")) if len(steps) == 1 else ""
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", key):
            return None
        keys.insert(0, key)
        node = node.this.unnest()
    return node, keys
