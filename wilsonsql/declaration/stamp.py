"""The one stored mark: JSON that says an object is ours, and holds its ranking's declaration.

There is no ledger. The stamp lives on the ranking's objects, so a schema dump carries it.
"""

import dataclasses
import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from wilsonsql.declaration.ranking import Ranking
from wilsonsql.errors import UsageError
from wilsonsql.options import OPTIONS
from wilsonsql.scores.registry import SCORES

FORMAT = 2
#: How a stamp of any format starts.
PREFIX = "wilsonsql {"


@dataclass(frozen=True)
class Stamp:
    #: None on an object that `drop` has begun to remove, and if the stamp cannot be read.
    ranking: Ranking | None = None
    #: Ties a ranking's objects together. It is the name that the ranking had when it was made.
    label: str = ""
    #: Goes into objects' names, so that one can be rebuilt beside another with its definition.
    generation: int = 0
    #: A hash of the SQL that was generated. If this release's differs, the ranking is out of date.
    generated: str = ""
    #: By object, a hash of what the server stored. If it now stores another, that was edited.
    stored: Mapping[str, str] = field(default_factory=dict)
    #: Session settings that gave the ranking's date literals their meaning.
    settings: Mapping[str, str] = field(default_factory=dict)
    format: int = FORMAT
    #: Why it cannot be read, if it cannot.
    fault: Literal["newer", "damaged"] | None = None
    #: The JSON's other fields: a migration's, or those of an earlier format.
    more: Mapping[str, Any] = field(default_factory=dict)

    def text(self) -> str:
        """One line of ASCII. The fields keep their order, as SQL looks at how a stamp starts."""
        fields = {
            "format": self.format,
            "ranking": self.label,
            "generated": self.generated,
            "generation": self.generation,
            **self.more,
            "options": self.ranking and self.ranking.options(),
            "settings": self.settings,
            "stored": self.stored,
        }
        return PREFIX[:-1] + json.dumps({name: value for name, value in fields.items() if value})

    @classmethod
    def read(cls, text: str) -> "Stamp":
        """The stamp at the start of the text."""
        try:
            fields, _ = json.JSONDecoder().raw_decode(text.removeprefix(PREFIX[:-1]))
            if "\\u0000" in json.dumps(fields).replace("\\\\", ""):
                raise ValueError
            json.dumps(fields, ensure_ascii=False).encode()  # refuses half a surrogate pair
            stamp = cls(label=_take(fields, "ranking", ""), format=_take(fields, "format", 0))
        except (ValueError, TypeError, AttributeError, RecursionError):
            return cls(fault="damaged")
        try:
            if stamp.format > FORMAT or _is_from_later(options := _take(fields, "options", {})):
                return dataclasses.replace(stamp, fault="newer")
            stamp = dataclasses.replace(
                stamp,
                ranking=Ranking(**options) if options else None,
                generation=_take(fields, "generation", 0),
                generated=_take(fields, "generated", ""),
                stored=_take(fields, "stored", {}),
                settings=_take(fields, "settings", {}),
                more=fields,
            )
            if stamp.format > 0 and all(type(v) is str for v in stamp.settings.values()):
                return stamp
        except (TypeError, UsageError):
            pass
        return cls(label=stamp.label, fault="damaged")


def _take(fields: dict[str, Any], name: str, default: Any) -> Any:
    if type(value := fields.pop(name, default)) is not type(default):
        raise TypeError(name)
    return value


def _is_from_later(options: Mapping[str, Any]) -> bool:
    """A release may add an option or a score without changing the format."""
    known = {word for score in SCORES.values() for word in (score.name, score.function)}
    score = options.get("score")
    unknown_score = isinstance(score, str) and score.strip().lower().replace("-", "_") not in known
    return unknown_score or bool(options.keys() - {"name", *OPTIONS})


def digest(*values: object, digits: int = 8) -> str:
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:digits]
