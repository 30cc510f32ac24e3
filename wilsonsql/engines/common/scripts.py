"""The scripts of an engine on which a ranking is one view, from its templates."""

from typing import Any, ClassVar, TypeVar

from wilsonsql.declaration.stamp import Stamp
from wilsonsql.engines.common import naming, stamps
from wilsonsql.engines.common.layout import PortableLayout
from wilsonsql.lifecycle.engine import Engine
from wilsonsql.lifecycle.features import Feature
from wilsonsql.lifecycle.steps import Step
from wilsonsql.syntax.names import Name

L = TypeVar("L", bound=PortableLayout)

#: What is a plain view even on an engine that has indexes.
UNINDEXED = dict.fromkeys(
    (Feature.DECAY, Feature.PRIOR_TABLE, Feature.GRAVITY, Feature.LINK, Feature.ROW_COUNTS),
    "plain view",
)
#: What an engine can do if it keeps a tally by row triggers.
WITH_TALLY = UNINDEXED | {
    Feature.SCRIPT: "tally by triggers",
    Feature.CONNECT: "yes",
    Feature.MIGRATION: "yes",
    Feature.VOTES: "tally by triggers",
    Feature.COLUMN: "virtual column",
    Feature.ALSO: "an index for each",
    Feature.THREAD: "query, by index",
    Feature.FEED: "query, by index",
}


class ViewEngine(Engine[L]):
    can: ClassVar = UNINDEXED | dict.fromkeys(
        (Feature.SCRIPT, Feature.VOTES, Feature.ALSO), "plain view"
    )
    #: For a script's reviewer: what it locks, and whose rights the view has.
    effects: str

    def summary(self, layout: L) -> list[str]:
        return [*super().summary(layout), self.effects]

    def create_offline(self, layout: L, *, replace: bool, previous: Stamp | None) -> list[Step]:
        check = self.check_name(layout.ranking.view_name, None if replace else layout)
        return [check, self.create_view(layout)]

    def drop_offline(self, view: Name, previous: Stamp | None) -> list[Step]:
        return [self.check_name(view, None), self.drop_view(view)]

    def check_name(self, view: Name, same_as: L | None, **more: Any) -> Step:
        values = name_check(view, same_as) | more
        statements = self.layout_class.templates.statements("check", **values)
        return Step("Stop if something else has the name", statements)

    def create_view(self, layout: L) -> Step:
        return Step(f"Create view {layout.ranking.view_name}", layout.create_view())

    def drop_view(self, view: Name) -> Step:
        name = self.layout_class.templates.quoted(view)
        return Step(f"Drop view {view}", (f"DROP VIEW IF EXISTS {name}",))


def name_check(view: Name, same_as: PortableLayout | None) -> dict[str, Any]:
    """For a template that stops a script unless a view with the name has the text `ours`.

    It may be any ranking or, with `same_as`, only the one that the script makes.
    """
    other = "other than this ranking (see --replace)" if same_as else "that wilsonsql did not make"
    return {
        "view": view,
        "prefix": naming.prefix(view.name),
        "replace": not same_as,
        "ours": f'"generated": "{same_as.generated}"' if same_as else stamps.START,
        "name_taken": f"The name {view} is taken by something {other}.",
    }


def key_check(layout: PortableLayout) -> dict[str, str]:
    """For a script written with no database: a query for a key that repeats, and the error.

    A tally of counters has one row for a key, though the key may be unique only within a parent.
    """
    ranking = layout.ranking
    if ranking.votes or not (layout.is_indexed and (ranking.within or layout.condition)):
        return {}
    key = ", ".join(map(layout.quote, ranking.key_columns))
    known = layout.where(*(f"{layout.quote(name)} IS NOT NULL" for name in ranking.key_columns))
    return {
        "repeats": f"SELECT 1 FROM {layout.table()}{known} GROUP BY {key} HAVING COUNT(*) > 1",
        "error": "The --key is the same in several rows. Write this script with --db.",
    }
