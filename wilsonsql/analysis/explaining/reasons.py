"""Why one item is ahead of another, in words."""

from wilsonsql.analysis.explaining.standings import Standing


def reason(first: Standing, second: Standing, method: str, tiebreak: str | None) -> str:
    if first.pinned != second.pinned:
        return "It is pinned, and pinned items come first whatever their scores."
    if first.score == second.score:
        if first.tiebreak == second.tiebreak:
            return "Their scores and tiebreaks are equal, so the higher key comes first."
        rule = f"the higher {tiebreak}" if tiebreak else "the one that is less disliked"
        return f"Their scores are equal, so {rule} comes first."
    cause = _cause(first, second, method)
    return f"Its score is higher, {first.score:.9g} to {second.score:.9g}: {cause}."


def _approval(counts: dict[str, float]) -> float:
    """The share of up votes, or the mean rating."""
    total = sum(counts.values())
    favour = counts["up"] if "up" in counts else sum(int(k[1:]) * n for k, n in counts.items())
    return favour / total if total else 0.0


def _cause(first: Standing, second: Standing, method: str) -> str:
    votes = [sum(item.counts.values()) for item in (first, second)]
    if method == "gravity" and None in (first.hours, second.hours):
        return f"{'it' if first.hours is None else 'the other'} has no time, and so scores 0"
    if method in ("difference", "hot", "gravity"):
        a, b = (item.counts["up"] - item.counts["down"] for item in (first, second))
        if a > b:
            return f"it has more net votes, {a:,.6g} to {b:,.6g}"
        is_older = method == "gravity" and a < 0
        return "it is older, so its down votes weigh less" if is_older else "it is newer"
    if method == "controversy":
        return "its votes are more, or more evenly split"
    a, b = _approval(first.counts), _approval(second.counts)
    what, form = ("share of up votes", ".1%") if "up" in first.counts else ("mean rating", ".2f")
    both, sizes = f"{a:{form}} to {b:{form}}", f"{votes[0]:,.7g} to {votes[1]:,.7g}"
    faded = " after decay" if first.undecayed else ""
    if a > b and all(votes):
        return f"its {what} is higher{faded}, {both}"
    if first.prior and second.prior and first.prior != second.prior:
        p, q = (up / (up + down) for up, down in (first.prior, second.prior))
        if p > q:
            return f"its prior expects more of it, {p:.1%} to {q:.1%}"
    if not all(votes):
        return f"{'the other' if votes[0] else 'it'} has no votes that count"
    if votes[0] > votes[1]:
        return f"its {what} is no higher, {both}, but is more certain, with votes{faded} of {sizes}"
    return f"its {what} is no higher, {both}, but fewer votes{faded} hold it down, {sizes}"
