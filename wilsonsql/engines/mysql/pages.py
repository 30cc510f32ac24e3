"""The queries that read a ranking's index on MySQL and MariaDB."""

from collections.abc import Sequence
from typing import Any

from wilsonsql.engines.mysql.layout import MySQLLayout
from wilsonsql.lifecycle.pages import Pages
from wilsonsql.lifecycle.session import Session


class MySQLPages(Pages):
    layout: MySQLLayout

    def raw(self) -> str | None:
        layout = self.layout
        if layout.ranking.tallied:
            return None
        tests = [*self.equalities(self.parents), *(f"{name} = 1" for name in layout.is_ranked)]
        return self.select(layout.table(), tests, layout.sort_keys)

    def execute(self, session: Session, limit: int, within: Sequence[object]) -> list[Any]:
        """Given parameters, PyMySQL reads every % in the query. No name can hold a NUL."""
        query = self.first([f"{parent} = \0" for parent in self.parents[: len(within)]], limit)
        return session.rows(
            query.replace("%", "%%").replace("\0", "%s") if within else query, *within
        )
