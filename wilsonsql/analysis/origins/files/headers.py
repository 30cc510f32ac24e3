"""Which options read which file, and those of them that are a header as it was written."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from wilsonsql.analysis.options import File
from wilsonsql.analysis.origins.files.data_file import DataFile
from wilsonsql.analysis.origins.files.open_file import open_file
from wilsonsql.analysis.workspace import Workspace
from wilsonsql.errors import UsageError
from wilsonsql.options import expressions_over, flag
from wilsonsql.syntax import names, parsing

#: Options that vote rows alone cannot serve.
OF_THE_ITEMS = ("key", "where", "within", "first", "tiebreak", "by", "prior_key")
_OVER_AN_ITEM = (*(r.name for r in expressions_over("table") if r.is_number), *OF_THE_ITEMS)
OVER_A_VOTE = tuple(row.name for row in expressions_over("votes"))
_PRIORS = ("prior_up", "prior_down")
_LISTS = ("stars", "key", "item", "prior_key", "by", "within")


def open_for(
    work: Workspace,
    role: str,
    file: File,
    given: dict[str, Any],
    locations: Mapping[str, File],
    encoding: str | None,
) -> DataFile:
    """Opens a file, and in `given`, quotes each option that is one of its headers."""
    roles = dict.fromkeys(_OVER_AN_ITEM, "table")
    roles |= dict.fromkeys(OVER_A_VOTE, "votes")
    roles |= dict.fromkeys(_PRIORS, "prior_table" if "prior_table" in locations else "table")
    roles["at"] = "votes" if "votes" in locations and given.get("score") != "hot" else "table"
    texts = {
        field: [value] if isinstance(value, str) else list(value)
        for field, value in given.items()
        if roles.get(field) == role and not (field in _PRIORS and _is_number(value))
    }
    every = [text for listed in texts.values() for text in listed]
    words = [word for text in every for word in (text, *text.split(","), *_words(text))]
    opened = open_file(work, file, role, words, encoding)

    def resolved(text: str, is_list: bool) -> list[str]:
        for parts in ([text], text.split(","))[: 1 + is_list]:
            columns = [opened.find(part.strip(), loosely=False) for part in parts]
            if all(columns):
                return [names.quote(str(column)) for column in columns]
        return [text]

    for field, listed in texts.items():
        parts = [part for text in listed for part in resolved(text, field in _LISTS)]
        given[field] = parts if field in _LISTS else parts[0]
        if field not in _LISTS and re.fullmatch(r"\w+( \w+)+", parts[0]):
            try:
                parsing.parse(parts[0], flag(field))
            except UsageError:  # words that are no expression were meant as a header
                given[field] = names.quote(opened.require(parts[0], flag(field)))
    return opened


def _words(text: str) -> list[str]:
    """Whatever in an expression could be a column's name."""
    tokens = re.findall(r"""'[^']*'|"([^"]+)"|([^\W\d]\w*)""", text)
    return [quoted or bare for quoted, bare in tokens]


def _is_number(value: Any) -> bool:
    with suppress(ValueError):
        float(value)
        return True
    return False
