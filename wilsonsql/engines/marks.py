"""The text that says an object is ours, and the names that our objects get."""

import re
from urllib.parse import quote, unquote

from wilsonsql.declaration import declarations
from wilsonsql.declaration.ranking import Ranking

FORMAT = declarations.FORMAT
PREFIX = 'wilsonsql {"format": '
#: The name of an object other than the view. The first group is its ranking's `stem`.
OBJECT = re.compile(r"(wilsonsql_[a-z0-9]*_[0-9a-f]{6})_\w+")


def checksum(*values: object) -> str:
    return declarations.checksum(*values, digits=6)


def stem(view: str) -> str:
    return f"wilsonsql_{re.sub('[^a-z0-9]', '', view.lower())[:20]}_{checksum(view.lower())}"


def opening(tag: str) -> str:
    """How the mark of a ranking with this tag starts."""
    return f'{PREFIX}{FORMAT}, "tag": "{tag}"'


def write(ranking: Ranking, tag: str) -> str:
    """JSON, percent-encoded where a string or a comment of some engine would need an escape."""
    text = declarations.write(format=FORMAT, tag=tag, options=ranking.options())
    return quote(text, safe=' {}[]:,"=<>()+!')


def read(definition: str, bearer: str) -> tuple[Ranking, str] | None:
    """The declaration and the tag in an object's definition, if it has a mark."""
    _, found, rest = definition.partition(PREFIX)
    if not found:
        return None
    fields = declarations.read(PREFIX + unquote(rest), bearer, tag=str, options=dict)
    if not re.fullmatch("[0-9a-f]*", fields["tag"]):  # it goes into names
        raise declarations.damaged(bearer)
    return declarations.ranking(fields["options"], bearer), fields["tag"]
