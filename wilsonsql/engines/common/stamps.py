"""A stamp as text that a string or a comment of any engine can hold with no escapes."""

import re
from urllib.parse import quote, unquote

from wilsonsql.declaration.stamp import PREFIX, Stamp

#: How the text starts.
START = f'{PREFIX}"'
_WIDTH = 84


def write(stamp: Stamp) -> str:
    """Percent-encoded where it must be, and broken into lines between the JSON's values."""
    lines = [""]
    for piece in re.findall(r'(?:"(?:[^"\\]|\\.)*"|[^,])+,?', stamp.text()):
        text = quote(piece, safe=' {}[]:,"=<>()+!')
        if lines[-1] and len(lines[-1] + text) > _WIDTH:
            lines.append("   ")
        lines[-1] += text
    return "\n".join(lines)


def read(definition: str) -> Stamp | None:
    """The stamp in an object's definition, if it has one."""
    _, found, rest = definition.partition(START)
    # MySQL shows a line break as an escape. The stamp's own backslashes are encoded.
    return Stamp.read(START + unquote(re.sub(r"\\+[nr]", " ", rest))) if found else None
