"""MariaDB, which has MySQL's objects."""

from wilsonsql.engines.mysql import MySQL
from wilsonsql.engines.mysql.layout import MySQLLayout
from wilsonsql.engines.mysql.session import MySQLSession
from wilsonsql.engines.mysql.tally import MySQLTally
from wilsonsql.errors import DatabaseError
from wilsonsql.lifecycle import refusals


class MariaDBTally(MySQLTally):
    @property
    def vote_key(self) -> list[str]:
        """A trigger fires even for a row that UPDATE IGNORE left as it was, so it must look."""
        if not (votes := self.layout.tables.get("votes")):
            raise refusals.needs_database(
                "the primary key by which a trigger finds a vote's row is"
            )
        keys = ([*unique.columns] for unique in votes.uniques if unique.plain)
        required = [key for key in keys if not any(votes.column(name).nullable for name in key)]
        if not required:
            raise DatabaseError(
                f"{self.layout.ranking.votes} has no primary key, so a trigger cannot tell whether "
                "UPDATE IGNORE changed a row.",
                "Give it one.",
            )
        return [*map(self.layout.quote, votes.primary_key or min(required))]


class MariaDBLayout(MySQLLayout):
    has_conditional_ddl = True
    tally_class = MariaDBTally


class MariaDBSession(MySQLSession):
    oldest = (10, 6)
    explain = "EXPLAIN EXTENDED"


class MariaDB(MySQL):
    client = "mariadb --default-character-set=utf8mb4 DATABASE < FILE"
    layout_class = MariaDBLayout
    session_class = MariaDBSession


ENGINE = MariaDB("mariadb")
