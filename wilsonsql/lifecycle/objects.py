"""The objects that a ranking needs, and those that a database has."""

from dataclasses import dataclass, field

from wilsonsql.declaration.ranking import Ranking
from wilsonsql.declaration.stamp import Stamp
from wilsonsql.lifecycle.results import Problem, State
from wilsonsql.syntax.names import Name


@dataclass(frozen=True)
class DbObject:
    """An engine's subclass adds what only that engine needs to know."""

    #: As a DBA would say it: view, index, column, table, trigger, function, schema.
    kind: str
    name: Name
    #: What makes it or, for an installed one, what the catalog shows of it.
    sql: str = ""
    #: The table that it is on.
    table: Name | None = None
    #: For an installed one: what the catalog shows to be wrong with it.
    state: State | None = None

    @property
    def identity(self) -> tuple[str, str]:
        """Equal for a wanted object and the installed one that stands for it."""
        return self.kind, self.name.name.lower()

    def __str__(self) -> str:
        return f"{self.kind} {Name(self.name.name)}"


@dataclass
class InstalledRanking:
    """All that a database has of one ranking, whole or not."""

    #: What `drop` takes to find it.
    name: Name
    objects: list[DbObject] = field(default_factory=list)
    #: None if nothing that is left bears one.
    stamp: Stamp | None = None
    #: The declaration, under the names that its view, tables and columns have now.
    ranking: Ranking | None = None
    #: What the engine finds wrong with the ranking as a whole, such as a stale tally.
    problems: list[Problem] = field(default_factory=list)
    #: What the role that looked at it could not check.
    notes: list[str] = field(default_factory=list)
    #: Whether all that it had on the user's tables is gone, as after they were dropped.
    detached: bool = False

    @property
    def view(self) -> DbObject | None:
        """The one that the application reads."""
        return next((each for each in self.objects if each.kind == "view"), None)
