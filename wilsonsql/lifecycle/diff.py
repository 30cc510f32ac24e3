"""How the objects that a database has differ from those that a declaration calls for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from wilsonsql.lifecycle.objects import DbObject, InstalledRanking
from wilsonsql.lifecycle.results import State
from wilsonsql.lifecycle.session import Session


@dataclass(frozen=True)
class Diff:
    session: Session
    installed: InstalledRanking
    wanted: Sequence[DbObject]

    def actual(self, wanted: DbObject) -> DbObject | None:
        return next((o for o in self.installed.objects if o.identity == wanted.identity), None)

    @cached_property
    def missing(self) -> list[DbObject]:
        return [wanted for wanted in self.wanted if not self.actual(wanted)]

    @cached_property
    def left_over(self) -> list[DbObject]:
        wanted = {each.identity for each in self.wanted}
        return [actual for actual in self.installed.objects if actual.identity not in wanted]

    @cached_property
    def damaged(self) -> dict[DbObject, State]:
        """The installed objects that are invalid or edited."""
        return dict(self._damaged())

    def _damaged(self) -> Iterator[tuple[DbObject, State]]:
        wanted, stamp = {each.identity: each for each in self.wanted}, self.installed.stamp
        for actual in self.installed.objects:
            if actual.state:
                yield actual, actual.state
            elif stamp and self.session.is_edited(actual, wanted.get(actual.identity), stamp):
                yield actual, "edited"
