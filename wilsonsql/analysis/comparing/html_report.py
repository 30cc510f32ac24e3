"""A comparison as one HTML page, with no script and nothing to fetch."""

import math
from collections.abc import Sequence

from wilsonsql.analysis.comparing import Comparison
from wilsonsql.analysis.comparing.metrics import Interval
from wilsonsql.syntax import templates


def html(comparison: Comparison) -> str:
    """The page that `compare --report` writes."""
    return templates.render_file("analysis/report.html", comparison=comparison, ticks=_ticks)


def _ticks(gains: Sequence[Interval]) -> list[float]:
    """About five round numbers that span the intervals."""
    ends = [end for gain in gains for end in (gain.low, gain.value, gain.high)]
    rough = max(max(ends) - min(ends), 1e-4) / 5
    unit = 10.0 ** math.floor(math.log10(rough))
    step = next(unit * times for times in (1, 2, 5, 10) if unit * times >= rough)
    first = math.floor(min(ends) / step)
    last = max(math.ceil(max(ends) / step), first + 1)
    return [n * step for n in range(first, last + 1)]
