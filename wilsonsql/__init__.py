"""Rank rows by their votes in SQL: correctly, and from an index."""

import importlib
from typing import TYPE_CHECKING

from wilsonsql.errors import DatabaseError, Error, NoPrior, UsageError

if TYPE_CHECKING:
    from wilsonsql.analysis.comparing import Comparison, compare
    from wilsonsql.analysis.explaining import Explanation, explain
    from wilsonsql.analysis.fitting import Fit, fit
    from wilsonsql.analysis.ranked import rank, write_ranked
    from wilsonsql.api import (
        create,
        drop,
        feed,
        install,
        repair,
        status,
        thread,
        top,
        uninstall,
        upgrade,
        verify,
    )
    from wilsonsql.declaration.ranking import Ranking
    from wilsonsql.lifecycle.results import Change, Queries, Status, Verification
    from wilsonsql.lifecycle.steps import Locks
    from wilsonsql.migration import write_extension, write_migration
    from wilsonsql.scores.scoring import Scoring
    from wilsonsql.scores.standalone import expr, query

__all__ = [
    "Change",
    "DatabaseError",
    "Error",
    "Locks",
    "Queries",
    "Ranking",
    "Scoring",
    "Status",
    "UsageError",
    "Verification",
    "create",
    "drop",
    "expr",
    "feed",
    "install",
    "query",
    "repair",
    "status",
    "thread",
    "top",
    "uninstall",
    "upgrade",
    "verify",
    "write_extension",
    "write_migration",
]
__all__ += ["Comparison", "Explanation", "Fit", "NoPrior"]
__all__ += ["compare", "explain", "fit", "rank", "write_ranked"]

_HOMES = {"Ranking": "declaration.ranking", "Scoring": "scores.scoring", "Locks": "lifecycle.steps"}
_HOMES |= dict.fromkeys(("Change", "Queries", "Status", "Verification"), "lifecycle.results")
_HOMES |= dict.fromkeys(("expr", "query"), "scores.standalone")
_HOMES |= dict.fromkeys(("write_extension", "write_migration"), "migration")
_HOMES |= dict.fromkeys(("compare", "Comparison"), "analysis.comparing")
_HOMES |= dict.fromkeys(("explain", "Explanation"), "analysis.explaining")
_HOMES |= dict.fromkeys(("fit", "Fit"), "analysis.fitting")
_HOMES |= dict.fromkeys(("rank", "write_ranked"), "analysis.ranked")

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Import on first use, so that `--help` loads no parser and `expr` no driver."""
        if name not in __all__:
            raise AttributeError(f"module 'wilsonsql' has no attribute {name!r}")
        return getattr(importlib.import_module(f"wilsonsql.{_HOMES.get(name, 'api')}"), name)
