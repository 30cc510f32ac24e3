"""The names of a ranking's objects, and of the columns that it keeps beside the user's."""

import re
from collections.abc import Iterable

from wilsonsql.declaration.stamp import digest

#: The name of an object other than the view, in any format: its ranking's prefix, then the rest.
OBJECT = re.compile(r"(wilsonsql_[a-z0-9]*_[0-9a-f]{6})_(\w+)", re.ASCII)


def prefix(view: str) -> str:
    """How the names of a ranking's other objects start. No release may change this."""
    name = view.lower()
    return f"wilsonsql_{re.sub('[^a-z0-9]', '', name)[:20]}_{digest(name, digits=6)}"


class Namespace:
    """Gives out column names. None of these engines tells columns apart by case."""

    def __init__(self, taken: Iterable[str]) -> None:
        self._taken = {name.lower() for name in taken}

    def claim(self, name: str, avoid: Iterable[str] = ()) -> str:
        """The name, with as many underscores after it as make it free."""
        taken = self._taken | {other.lower() for other in avoid}
        while name.lower() in taken:
            name += "_"
        self._taken.add(name.lower())
        return name
