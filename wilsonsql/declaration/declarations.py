"""A ranking's declaration as JSON, as an object's mark or a migration's comment keeps it.

There is no ledger. The declaration lives on the ranking's objects, so a schema dump carries it.
"""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from wilsonsql.declaration.ranking import Ranking
from wilsonsql.errors import DatabaseError, UsageError, newer_format

FORMAT = 1
_LEAD = "wilsonsql "


def write(**fields: object) -> str:
    """One line of ASCII. The fields keep their order, as SQL recognises a mark by how it starts."""
    return _LEAD + json.dumps(fields)


def read(text: str, bearer: str, **types: type) -> dict[str, Any]:
    """The fields at the start of `text`. Each that is named in `types` has that type."""
    try:
        fields, _ = json.JSONDecoder().raw_decode(text.removeprefix(_LEAD))
        json.dumps(fields, ensure_ascii=False).encode()  # refuses half a surrogate pair
        version = fields["format"]
    except (ValueError, KeyError, TypeError, RecursionError):
        raise damaged(bearer) from None
    if type(version) is int and version > FORMAT:
        raise newer_format(bearer, version, FORMAT)
    if version != FORMAT or any(type(fields.get(name)) is not t for name, t in types.items()):
        raise damaged(bearer)
    return dict(fields)


def ranking(options: Mapping[str, Any], bearer: str) -> Ranking:
    try:
        return Ranking(**options)
    except (TypeError, UsageError):
        raise damaged(bearer) from None


def damaged(bearer: str) -> DatabaseError:
    return DatabaseError(
        f"{bearer[:1].upper()}{bearer[1:]} holds a ranking's declaration that cannot be read.",
        "Restore it from a schema dump, or drop that object and create the ranking again.",
    )


def checksum(*values: object, digits: int) -> str:
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:digits]
