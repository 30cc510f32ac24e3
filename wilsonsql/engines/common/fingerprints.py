"""The hashes in `Stamp.stored`. Each is the same for our SQL and for what the server keeps of it.

Installed rankings hold these, so no release may change how they are worked out.
"""

import re

from wilsonsql.declaration.stamp import digest

_NAME = r'"(?:[^"]|"")*"|`(?:[^`]|``)*`'
#: By whether a backslash escapes.
_STRING = {False: r"'[^']*'", True: r"'(?:[^'\\]|\\.)*'"}
_NUMBER = re.compile(r"(?<![\w.])(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?(?![\w.])", re.ASCII | re.I)


def of(*values: object) -> str:
    return digest(*values, digits=6)


def tokens(sql: str, *, backslashes: bool = False) -> list[str]:
    """The SQL without its layout or its comments, for a server that keeps the text."""
    pattern = rf"(?s)--\s[^\n]*|/\*.*?\*/|({_STRING[backslashes]}|{_NAME}|[\w.]+(?:[-+]\d+)?|\S)"
    return [token for token in re.findall(pattern, sql) if token]


def constants(sql: str) -> list[float]:
    """The coefficients, for a server that rewrites the text. It may add small whole numbers."""
    numbers = {float(number) for number in _NUMBER.findall(sql)}
    return sorted(number for number in numbers if number > 1e15 or not number.is_integer())


def unquoted(sql: str, *, backslashes: bool = False) -> str:
    """The SQL without its strings and its quoted names."""
    return " ".join(t for t in tokens(sql, backslashes=backslashes) if t[0] not in "'\"`")
