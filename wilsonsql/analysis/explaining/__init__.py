"""`explain`: why an item stands where it does in an installed ranking."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from wilsonsql.analysis.explaining.reasons import reason
from wilsonsql.analysis.explaining.standings import Items, Standing
from wilsonsql.engines.postgresql import ENGINE
from wilsonsql.errors import UsageError
from wilsonsql.lifecycle import checks, commands, planning, refusals
from wilsonsql.lifecycle.engine import Database
from wilsonsql.syntax.names import Name


@dataclass(frozen=True)
class Explanation:
    name: str
    score: str
    half_life: str | None
    #: What kind of interval each item has.
    interval: str
    #: In the order asked for.
    items: list[Standing]
    #: For two items, the key of the one that is ahead. None if they have different parents.
    ahead: str | None = None
    reason: str | None = None
    #: The fewest new upvotes, or top ratings, that would put the other ahead. None if none would.
    upvotes: int | None = None


def explain(
    db: Database, name: str, key: object, other: object = None, *, within: Sequence[object] = ()
) -> Explanation:
    """Explain one item, or two. A composite key is a tuple, or its values with commas between."""
    view = Name.parse(name, "The ranking's name")
    with ENGINE.connect(db, writing=False) as session, session.reading():
        planning.require_readable(found := commands.require(session, view))
        if not (found.view and found.ranking):
            raise refusals.no_view(found.name)
        layout = ENGINE.layout(*checks.resolve(session, found.ranking), found.stamp)
        ranked = Items(session, ENGINE.pages(session, layout))
        parents = [within] if isinstance(within, str) else within
        wanted = [key] if other is None else [key, other]
        identities = [ranked.identify(each, parents) for each in wanted]
        items = [ranked.standing(identity) for identity in identities]
        ranking, score = layout.ranking, layout.ranking.method.name
        result = Explanation(str(found.name), score, ranking.half_life, ranked.interval_kind, items)
        if other is None:
            return result
        if identities[0] == identities[1]:
            raise UsageError("Both keys name the same item.", "Give one key, or two that differ.")
        if items[0].within != items[1].within:
            return replace(result, reason="They have different parents, so they do not compete.")
        (first, leader), (second, chaser) = sorted(
            zip(items, identities, strict=True), key=lambda pair: pair[0].rank
        )
        upvotes = None if first.pinned != second.pinned else ranked.upvotes(chaser, leader)
        why = reason(first, second, score, ranking.tiebreak)
        if first.thread and second.thread and first.thread.reply_to != second.thread.reply_to:
            why += " They reply to different rows, so in a thread each follows its own."
        return replace(result, ahead=first.key, reason=why, upvotes=upvotes)
