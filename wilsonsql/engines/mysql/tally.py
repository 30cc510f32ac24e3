"""What the tally's templates must know of MySQL's foreign keys and types."""

from wilsonsql.engines.common import queries
from wilsonsql.engines.common.tally import Tally
from wilsonsql.engines.mysql.tables import cascades_of, follows_item


class MySQLTally(Tally):
    join = "STRAIGHT_JOIN"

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
        return []
