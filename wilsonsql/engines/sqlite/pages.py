"""The queries that read a ranking's index on SQLite."""

from collections.abc import Sequence

from wilsonsql.engines.common.pages import PortablePages
from wilsonsql.engines.sqlite.layout import SQLiteLayout
from wilsonsql.lifecycle.pages import Cursor


class SQLitePages(PortablePages):
    layout: SQLiteLayout
    parameter = "?{}"
    join = "CROSS JOIN"
    same = "IS"
    fail = "JSON_EXTRACT('{{}}', {0} || SUBSTR({1}, 1, 0))"
    elements = "SELECT value FROM JSON_EACH({0})", "a JSON array of the parents"

    @property
    def thread_template(self) -> str:
        return "sqlite/thread" if self.layout.is_indexed else super().thread_template

    def best_of_each(
        self, n: str, parents: Sequence[str] | str, per_parent: str | None, is_after: str | None
    ) -> str:
        ranking, [parent] = self.layout.ranking, self.parents
        if not self.layout.is_indexed or len(ranking.row_key) != 1:  # a seek gives one value
            return super().best_of_each(n, parents, per_parent, is_after)
        listed = f"JSON_EACH({parents})"
        if not isinstance(parents, str):
            listed = f"(SELECT column1 AS value FROM (VALUES ({'), ('.join(parents)})))"
        return self.layout.render(
            "merge",
            pages=self,
            view=self.layout.view,
            key=self.layout.quote(ranking.row_key[0]),
            parent=parent,
            order=[name for name in self.order if name != parent],
            listed=listed,
            n=n,
            per_parent=per_parent,
            is_after=is_after,
        )

    def after(self, parent: Sequence[str], cursor: Cursor) -> str:
        """In one condition, SQLite would seek by the first column alone, and walk its ties."""
        order, seeks = [f"{key} DESC" for key, _ in cursor], []
        for n, (key, value) in enumerate(cursor):
            level = (f"{earlier} = {its}" for earlier, its in cursor[:n])
            tests = " AND ".join([*parent, *level, f"{key} < {value}"])
            rows = f"SELECT * FROM {self.layout.view} WHERE {tests}"
            seeks.append(f"SELECT * FROM ({rows}\n  ORDER BY {', '.join(order[n:])} LIMIT 20)")
        return "\nUNION ALL ".join(reversed(seeks)) + f"\nORDER BY {', '.join(order)} LIMIT 20"
