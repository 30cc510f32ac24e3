"""The options that say how files are written."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from wilsonsql.errors import UsageError
from wilsonsql.options import flag
from wilsonsql.syntax.names import require_text


@dataclass(frozen=True)
class Reading:
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    #: The order of a date such as 01/02/2024.
    dates: str | None = None
    #: In place of a header: for the command's own file, and for that of `--votes`.
    names: str | Sequence[str] = ()
    votes_names: str | Sequence[str] = ()

    @classmethod
    def taken_from(cls, given: dict[str, Any]) -> "Reading":
        return cls(**{field: given.pop(field) for field in FIELDS if field in given})

    def __post_init__(self) -> None:
        for field, choices in (("decimal", (".", ",")), ("dates", ("dmy", "mdy"))):
            if (value := getattr(self, field)) not in (None, *choices):
                raise UsageError(
                    f"{flag(field)} cannot be {value!r}.", f"Give {' or '.join(choices)}"
                )
        text = self.separator
        if text is not None and (not isinstance(text, str) or not text or set(text) & set('"\r\n')):
            raise UsageError(
                f"--separator cannot be {text!r}.",
                r"Give the text between two cells, such as :: or, for a tab, '\t'.",
            )
        require_text(text or "", "--separator")

    def columns(self, field: str) -> list[str]:
        """The list that `names` or `votes_names` holds."""
        value = getattr(self, field)
        texts = value if isinstance(value, (list, tuple)) else [value]
        if not all(isinstance(text, str) for text in texts):
            raise UsageError(f"{field} cannot be {value!r}.", "Give the columns' names, as text.")
        require_text("".join(texts), flag(field))
        return [name.strip() for text in texts for name in text.split(",")]


FIELDS = [field.name for field in dataclasses.fields(Reading)]
