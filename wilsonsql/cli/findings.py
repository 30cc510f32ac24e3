"""How the results of `fit`, `compare` and `explain` read."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from wilsonsql.cli import output
from wilsonsql.cli.output import Format, say

if TYPE_CHECKING:
    from wilsonsql import Comparison, Explanation, Fit
    from wilsonsql.analysis.comparing.metrics import Metric
    from wilsonsql.analysis.explaining.standings import Standing
    from wilsonsql.lifecycle.results import Rows

_OF_A_FIT = ("prior_up", "prior_down", "prior", "intervals", "items", "votes", "log_likelihood")


def fit(result: Fit, format: Format) -> None:
    from wilsonsql.analysis.score_sql import format_options

    groups = result.groups
    if format != Format.TABLE:
        row = {field: getattr(result, field) for field in _OF_A_FIT}
        row["options"] = format_options((groups and groups.options) or result.options)
        row["top"] = result.top
        row |= {"groups": dataclasses.asdict(groups)} if groups else {}
        output.rows(list(row), [row], format)
        return
    say(f"The prior that best fits {result.votes:,.0f} votes on {result.items:,} items:")
    for name, value in result.prior.items():
        low, high = result.intervals[name]
        say(f"  {name:<5}{value:>9.4g}   (95%: {low:.4g} to {high:.4g})")
    say(f"\nTo use it:\n  {format_options(result.options)}\n")
    say(f"The top with it, and where each item was with {format_options(result.before)}:")
    _brief(result.top)
    if not groups:
        return
    found = f"account for {groups.explained:.0%} of the variance of quality. The best:"
    alike = "show no spread beyond chance, so each gets the overall prior:"
    say(f"\nThe {groups.count:,} groups {found if groups.explained else alike}")
    _brief(groups.best)
    if groups.options:
        say(f"\nTo give each item its group's prior:\n  {format_options(groups.options)}")
    else:
        output.report("\n--write NAME stores all of them, for --prior-table to read.")


def comparison(result: Comparison, format: Format) -> None:
    if format != Format.TABLE:
        rows = [
            {"options": entry.name}
            | _figures("top", entry.top)
            | _figures("whole", entry.whole)
            | {"choice": entry is result.choice, "winner": entry is result.winner}
            | {"baseline": entry.baseline}
            for entry in result.entries
        ]
        if result.moves is not None and format == Format.JSON:
            rows[0]["moves"] = result.moves
            rows[1:] = [row | {"moves": None} for row in rows[1:]]
        output.rows(list(rows[0]), rows, format)
        output.report("\n".join([result.method, *result.notes, result.verdict]))
        return
    say("\n".join([result.method, *result.notes, ""]))
    headers = ["score", f"approval of the top {result.top:,}", "correlation over the whole list"]
    lines = [[e.label, _quality(e.top), _quality(e.whole)] for e in result.entries]
    output.table(headers, list(zip(*lines, strict=True)), [False] * len(headers))
    say("\nIn brackets, 95% bootstrap intervals. * marks what the leader does not beat,")
    say(f"by their difference on the same resamples.\n\n{result.verdict}")
    if result.moves is not None:
        say(f"\nThe top with {result.entries[0].name}, and where each row was:")
        _brief(result.moves)


def explanation(result: Explanation, format: Format) -> None:
    if format != Format.TABLE:
        rows = [
            dataclasses.asdict(item)
            | {"half_life": result.half_life, "ahead": item.key == result.ahead}
            | {"reason": result.reason if result.ahead in (item.key, None) else None}
            | {"upvotes_to_pass": None if item.key == result.ahead else result.upvotes}
            for item in result.items
        ]
        output.rows(list(rows[0]), rows, format)
        return
    say("\n\n".join(_standing(item, result) for item in result.items))
    if result.ahead is None:
        if result.reason:
            say(f"\n{result.reason}")
        return
    [behind] = [item for item in result.items if item.key != result.ahead]
    vote = "upvote" if "up" in behind.counts else "top rating"
    need = f"No number of {vote}s"
    if result.upvotes:
        need = f"{result.upvotes:,} more {vote}{'s' * (result.upvotes != 1)}"
    say(f"\n{result.ahead} is ahead. {result.reason}\n{need} would put {behind.key} ahead.")


def _brief(rows: Rows) -> None:
    """A table for reading: counts that are whole have no point, and the rest have six digits."""

    def short(value: Any) -> Any:
        if not isinstance(value, float):
            return value
        return round(value) if value == round(value) or abs(value) > 1e5 else float(f"{value:.6g}")

    shown = [{column: short(value) for column, value in row.items()} for row in rows]
    output.rows(rows.columns, shown, Format.TABLE)


def _figures(measure: str, quality: Metric) -> dict[str, Any]:
    figures: dict[str, Any] = {}
    for name, each in ((measure, quality.level), (f"{measure}_gain", quality.gain)):
        figures |= {name: each.value, f"{name}_low": each.low, f"{name}_high": each.high}
    return figures | {f"{measure}_beaten": quality.beaten}


def _quality(quality: Metric) -> str:
    return f"{quality.level}{'' if quality.beaten else ' *'}"


def _listing(counts: Mapping[str, float]) -> str:
    short = {name: float(f"{n:.4g}") if n < 1 else round(n, 3) for name, n in counts.items()}
    return ", ".join(
        f"{n:,.10g} {name}" if name in ("up", "down") else f"{n:,.10g} × {name[1:]}★"
        for name, n in short.items()
    )


def _standing(item: Standing, result: Explanation) -> str:
    parent = ", ".join(f"{name} {value}" for name, value in item.within.items())
    place = f"{item.rank:,} of {item.of:,}" + f" within {parent}" * bool(parent)
    lines = {
        "rank": place + ", pinned" * item.pinned,
        "score": f"{item.score:.9g} ({result.score})",
    }
    if thread := item.thread:
        among = "at the top level" if thread.reply_to is None else f"in reply to {thread.reply_to}"
        lines["thread"] = f"{thread.rank:,} of {thread.of:,} {among}"
    if item.also:
        lines["also"] = ", ".join(f"{score:.9g} ({name})" for name, score in item.also.items())
    if result.score == "gravity":
        lines["age"] = "unknown" if item.hours is None else f"{item.hours:,.1f} hours"
    lines["votes"] = _listing(item.undecayed or item.counts)
    lines["decay"] = "none"
    if result.half_life:
        now = _listing(item.counts)
        lines["decay"] = f"half-life {result.half_life}, so they now count as {now}"
    lines["prior"] = "one rating at each level" if result.score == "stars" else "none"
    if item.prior:
        lines["prior"] = _listing({"up": item.prior[0], "down": item.prior[1]})
    lines["interval"] = f"{item.interval[0]:.4f} to {item.interval[1]:.4f} ({result.interval})"
    return "\n".join([f"{item.key} in {result.name}", *(f"  {k:<10}{v}" for k, v in lines.items())])
