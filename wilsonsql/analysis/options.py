"""The options that say where the votes are and how to score them."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

from wilsonsql.options import OPTIONS

#: A path, or `-` for standard input.
File = str | PathLike[str]

#: By the name of the command-line option. `votes` and `prior_table` may be files.
Options = Mapping[str, Any]

NAMES = {"encoding", "decimal", *(f for f, row in OPTIONS.items() if not row.needs_install)}
