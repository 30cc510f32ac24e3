"""Telling which of a schema's objects are a ranking's, and which of the user's rest on them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar, cast

from wilsonsql.declaration.ranking import Ranking
from wilsonsql.declaration.stamp import Stamp
from wilsonsql.engines.common import naming, stamps
from wilsonsql.errors import UsageError
from wilsonsql.lifecycle.objects import DbObject, InstalledRanking
from wilsonsql.syntax.names import Name


@dataclass(frozen=True)
class SchemaObject(DbObject):
    """An engine's subclass says how to take its fingerprint."""

    #: For an installed one: what the engine keeps beside its definition.
    comment: str = ""

    @property
    def suffix(self) -> str:
        """What follows the ranking's prefix in its name, if it has one."""
        named = self.kind != "view" and naming.OBJECT.fullmatch(self.name.name)
        return named[2] if named else ""

    @property
    def job(self) -> str:
        """What it does for its ranking. This is its key in `Stamp.stored`."""
        return self.suffix or {"view": "view", "column": "score_column"}.get(self.kind, "")

    @property
    def fingerprint(self) -> str:
        """A hash of its definition. Empty on an engine whose catalog wilsonsql never reads."""
        return ""

    @cached_property
    def stamp(self) -> Stamp | None:
        may_bear_one = self.kind in ("view", "column", "index")
        return stamps.read(self.comment or self.sql) if may_bear_one else None

    @cached_property
    def owner(self) -> str | None:
        """The prefix of the ranking that it belongs to."""
        if self.kind == "view":  # one that a stamp does not name is a copy that someone made
            own = naming.prefix(self.name.name)
            return own if self.stamp and _prefix_in(self.stamp) in (own, None) else None
        if named := naming.OBJECT.fullmatch(self.name.name):
            return named[1]
        if self.kind != "column":
            return None
        if named := naming.OBJECT.fullmatch(self.comment):
            return named[1]
        return _prefix_in(self.stamp) if self.stamp else None

    @property
    def is_on_users_table(self) -> bool:
        return self.table is not None and not naming.OBJECT.fullmatch(self.table.name)


S = TypeVar("S", bound=SchemaObject)


def _prefix_in(stamp: Stamp) -> str | None:
    try:
        view = stamp.ranking.view_name if stamp.ranking else Name.parse(stamp.label, "A name")
    except UsageError:
        return None
    return naming.prefix(view.name)


def objects_of(installed: InstalledRanking) -> list[SchemaObject]:
    return cast(list[SchemaObject], installed.objects)


def by_owner(objects: Iterable[S]) -> dict[str, list[S]]:
    groups: dict[str, list[S]] = {}
    for each in objects:
        if each.owner:
            groups.setdefault(each.owner, []).append(each)
    return groups


def is_indexable(ranking: Ranking) -> bool:
    """No index can hold a score that rests on the clock, or on what no tally here follows."""
    return not (ranking.moves or ranking.prior_table) and (not ranking.votes or is_tallied(ranking))


def is_tallied(ranking: Ranking) -> bool:
    """Whether a tally can hold its votes: each row is one vote, on one item, and does not fade."""
    votes = ranking.vote_rows
    return votes is not None and not (votes.half_life or votes.counters or ranking.link)


def indexes(ranking: Ranking) -> dict[str, list[str]]:
    """Each index that the ranking's pages need, by its job, as columns of the view."""
    orders = {f"by_{sort}": ranking.order_by(sort) for sort in list(ranking.sorts)[1:]}
    if ranking.reply_column:
        orders["by_reply"] = [ranking.reply_column, *ranking.order]
    orders = {"order": ranking.order} | orders
    return {job: [*ranking.within_columns, *order] for job, order in orders.items()}


def installed(prefix: str, objects: Sequence[SchemaObject]) -> InstalledRanking:
    """The view's stamp is the ranking's. Another object's serves if the view is lost."""
    view = next((each for each in objects if each.kind == "view"), None)
    bearer = view or next((each for each in objects if each.stamp), None)
    stamp = bearer.stamp if bearer else None
    ranking = stamp.ranking if stamp else None
    name = view.name if view else Name(prefix, objects[0].name.schema)
    return InstalledRanking(ranking.view_name if ranking else name, [*objects], stamp, ranking)


def is_detached(found: InstalledRanking) -> bool:
    """On an engine with indexes: whether nothing is left of it on the user's tables."""
    attached = any(each.is_on_users_table for each in objects_of(found))
    return has_tally(found.stamp) and not attached


def has_tally(stamp: Stamp | None) -> bool:
    """On an engine with indexes. In format 1, counters had an index on their own table instead."""
    if not (stamp and stamp.ranking):
        return False
    return is_indexable(stamp.ranking) and "plain" not in stamp.settings


def dependants(objects: Iterable[S], going: Sequence[SchemaObject]) -> list[S]:
    """The objects that rest on those of `going`, other than its ranking's own.

    These engines keep no record of that, and would just let them break.
    """
    patterns = []
    for each in going:
        name = rf"(?<![\w$]){re.escape(each.name.name)}(?![\w$])"
        if each.kind in ("view", "table"):
            patterns.append(rf"(\b(FROM|JOIN)\b|,)[\s(]*(\S+\.)?[`\"\[]?{name}(?![`\"\]]?\.)")
        elif each.kind == "column" and each.table:
            patterns.append(rf"\A(?=.*\b{re.escape(each.table.name)}\b).*{name}")

    def uses(other: SchemaObject) -> bool:
        text = f"{other.table.name if other.table else ''} {other.sql}"
        text = re.sub(rf"{re.escape(stamps.START)}[^'*]*| AS `[^`]*`", "", text)
        if other.owner:  # in another ranking, what follows a comma is a column
            text = text.replace(",", " ")
        return any(re.search(pattern, text, re.IGNORECASE | re.DOTALL) for pattern in patterns)

    owners = {each.owner for each in going} - {None}
    others = (o for o in objects if o.kind in ("view", "trigger", "index") and o not in going)
    return [other for other in others if other.owner not in owners and uses(other)]
