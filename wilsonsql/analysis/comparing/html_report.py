"""A comparison as one HTML page, with no script and nothing to fetch."""

import math
from collections.abc import Iterable, Sequence
from html import escape

from wilsonsql.analysis.comparing import Comparison
from wilsonsql.analysis.comparing.metrics import Metric
from wilsonsql.lifecycle.results import Rows

_STYLE = """
:root { color-scheme: light dark; --good: light-dark(#0072b2, #56b4e9); --dim: #888; }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 62rem; margin: 2rem auto; padding: 0 1rem; }
.verdict { border-left: 4px solid var(--good); padding: .5rem 1rem; background: #8881; }
.wide { overflow-x: auto; }
table { border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums; }
th, td { padding: .2rem .7rem; border-bottom: 1px solid #8884; text-align: left; }
td.number { text-align: right; }
svg { min-width: 44rem; font: 12px system-ui, sans-serif; fill: currentColor; }
line { stroke: #8884; }
.zero { stroke: currentColor; }
.mark { fill: var(--good); } .mark line { stroke: var(--good); stroke-width: 2; }
.beaten { fill: var(--dim); } .beaten line { stroke: var(--dim); stroke-width: 2; }
"""
_LEFT, _RIGHT, _ROW = 470, 930, 22


def html(comparison: Comparison) -> str:
    """The page that `compare --report` writes."""
    entries, own = comparison.entries, escape(comparison.entries[0].name)
    names = [entry.name for entry in entries]
    figures = ([e.name, e.top.level, e.whole.level] for e in entries)
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Which score suits these votes?</title>
<style>{_STYLE}</style>
<h1>Which score suits these votes?</h1>
<p class="verdict">{escape(comparison.verdict)}</p>
{"".join(f"<p>{escape(line)}</p>" for line in [comparison.method, *comparison.notes])}
<p>The plots show each score's gain over <code>{own}</code>, with a 95% bootstrap interval. Further
right is better. A score in grey is beaten by the leader beyond chance.</p>
<h2>At the top</h2>
<p>The mean later approval of the first {comparison.top:,} items.</p>
{_plot(names, [entry.top for entry in entries], "Gain at the top")}
<h2>Over the whole list</h2>
<p>The rank correlation between the order and later approval.</p>
{_plot(names, [entry.whole for entry in entries], "Gain over the whole list")}
<h2>The figures</h2>
{_table(["score", "top", "whole list"], figures)}
{"" if comparison.moves is None else _moves(comparison.moves, own)}
</html>
"""


def _moves(rows: Rows, own: str) -> str:
    table = _table(rows.columns, ([row[c] for c in rows.columns] for row in rows))
    return f"<h2>From the present order to <code>{own}</code></h2>\n{table}"


def _table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def cell(value: object) -> str:
        if isinstance(value, (int, float)):
            return f'<td class="number">{value:,.{0 if value == round(value) else 4}f}'
        return f"<td>{escape(str(value))}"

    head = "".join(f"<th>{escape(column)}" for column in columns)
    body = "\n".join("<tr>" + "".join(map(cell, row)) for row in rows)
    return f'<div class="wide"><table>\n<tr>{head}\n{body}\n</table></div>'


def _plot(names: Sequence[str], qualities: Sequence[Metric], title: str) -> str:
    ends = [end for q in qualities for end in (q.gain.low, q.gain.value, q.gain.high)]
    rough = max(max(ends) - min(ends), 1e-4) / 5
    unit = 10.0 ** math.floor(math.log10(rough))
    step = next(unit * times for times in (1, 2, 5, 10) if unit * times >= rough)
    first = math.floor(min(ends) / step)
    last = max(math.ceil(max(ends) / step), first + 1)
    bottom = _ROW * len(names) + 8

    def x(value: float) -> str:
        return f"{_LEFT + (value / step - first) / (last - first) * (_RIGHT - _LEFT):.1f}"

    parts = [
        f'<line class="{"grid" if n else "zero"}" y2="{bottom}"'
        f' x1="{x(n * step)}" x2="{x(n * step)}"/>'
        f'<text x="{x(n * step)}" y="{bottom + 16}" text-anchor="middle">{n * step:.4g}</text>'
        for n in range(first, last + 1)
    ]
    for n, (name, quality) in enumerate(zip(names, qualities, strict=True)):
        y, gain = _ROW * n + 14, quality.gain
        parts.append(
            f'<g class="{"beaten" if quality.beaten else "mark"}"><title>{gain}</title>'
            f'<text x="{_LEFT - 16}" y="{y + 4}" text-anchor="end">{escape(name)}</text>'
            f'<line x1="{x(gain.low)}" x2="{x(gain.high)}" y1="{y}" y2="{y}"/>'
            f'<circle cx="{x(gain.value)}" cy="{y}" r="4"/></g>'
        )
    frame = f'viewBox="0 0 {_RIGHT + 30} {bottom + 24}" role="img" aria-label="{title}"'
    return f'<div class="wide"><svg {frame}>\n' + "\n".join(parts) + "\n</svg></div>"
