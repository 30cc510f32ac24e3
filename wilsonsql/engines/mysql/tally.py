"""What the tally's templates must know of MySQL's foreign keys and types."""

from dataclasses import dataclass

from wilsonsql.engines.common import queries
from wilsonsql.engines.common.tally import Tally
from wilsonsql.engines.mysql.tables import cascades_of, follows_item
from wilsonsql.errors import DatabaseError
from wilsonsql.lifecycle import refusals


@dataclass(frozen=True)
class MySQLTally(Tally):
    join = "STRAIGHT_JOIN"
    #: Whether a trigger must find out for itself that its row was updated.
    checks_updates: bool

    @property
    def recounts(self) -> str:
        return self.own("recounts")

    @property
    def edits(self) -> str:
        return self.own("edits")

    @property
    def item_outputs(self) -> list[str]:
        return [*self.key, *queries.aliased(self.copies())]

    @property
    def widened(self) -> list[str]:
        """The names, as strings, of the copies that have the types of the user's columns."""
        layout = self.layout
        tiebreak = [self.own("tiebreak")] * ("tiebreak" in layout.own_order)
        return [*map(layout.literal, [*layout.ranking.identity_columns, *tiebreak])]

    @property
    def cascades(self) -> bool:
        """Whether an item's votes may go or move with it, which fires none of their triggers."""
        return any(follows_item(self.layout, key) for key in cascades_of(self.layout, "votes"))

    @property
    def vote_key(self) -> list[str]:
        """The columns by which a trigger finds a vote's row, if it must."""
        layout = self.layout
        if not self.checks_updates:
            return []
        if not layout.tables:
            raise refusals.needs_database(
                "the primary key by which a trigger finds a vote's row is"
            )
        votes = layout.tables["votes"]
        keys = ([*unique.columns] for unique in votes.uniques if unique.plain)
        required = [key for key in keys if not any(votes.column(name).nullable for name in key)]
        if not required:
            raise DatabaseError(
                f"{layout.ranking.votes} has no primary key, so a trigger cannot tell whether "
                "UPDATE IGNORE changed a row.",
                "Give it one.",
            )
        return [*map(layout.quote, votes.primary_key or min(required))]
