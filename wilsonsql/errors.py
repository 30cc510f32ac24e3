"""What wilsonsql raises. Every error names its cause and, where there is one, the fix."""

import difflib
from collections.abc import Iterable, Sequence


class Error(Exception):
    """The base of every error that wilsonsql raises."""

    def __init__(self, cause: str, fix: str = "") -> None:
        super().__init__(cause, fix)
        self.cause = cause
        self.fix = fix

    def __str__(self) -> str:
        return f"{self.cause}\n{self.fix}".rstrip()


class UsageError(Error):
    """The options are wrong, whatever the database holds."""


class NoDirection(UsageError):
    """Vote rows were named, but not which of them are up and which are down."""


class NoPrior(Error):
    """The votes are too few, or too alike, to give a prior."""


class DatabaseError(Error):
    """The database cannot be reached, refused a statement, or does not fit the options."""


def require_each_parent(ranking: object, parents: Sequence[str], given: Sequence[object]) -> None:
    """`top` takes a value for every `--within` column of a ranking, or for none."""
    if given and len(given) != len(parents):
        raise UsageError(
            f"{ranking} ranks within {', '.join(parents) or 'no parent'}, "
            f"but --within was given {len(given)} time(s).",
            "Give it once for each of those columns." if parents else "Leave --within out.",
        )


def nearest(word: str, choices: Iterable[str]) -> str | None:
    """The choice that `word` most likely meant, letter case aside."""
    folded = {choice.casefold(): choice for choice in choices}
    matches = difflib.get_close_matches(word.casefold(), folded, n=1)
    return folded[matches[0]] if matches else None
