"""The queries that read a ranking's index on SQLite."""

from collections.abc import Sequence

from wilsonsql.engines.sqlite.layout import SQLiteLayout
from wilsonsql.lifecycle.pages import Cursor, Pages
from wilsonsql.syntax import formatting


class SQLitePages(Pages):
    layout: SQLiteLayout
    parameter = "?{}"

    def after(self, parent: Sequence[str], cursor: Cursor) -> str:
        """In one condition, SQLite would seek by the first column alone, and walk its ties."""
        order, seeks = [f"{key} DESC" for key, _ in cursor], []
        for n, (key, value) in enumerate(cursor):
            level = (f"{earlier} = {its}" for earlier, its in cursor[:n])
            tests = " AND ".join([*parent, *level, f"{key} < {value}"])
            rows = f"SELECT * FROM {self.layout.view} WHERE {tests}"
            seeks.append(f"SELECT * FROM ({rows}\n  ORDER BY {', '.join(order[n:])} LIMIT 20)")
        return "\nUNION ALL ".join(reversed(seeks)) + f"\nORDER BY {', '.join(order)} LIMIT 20"

    def raw(self) -> str | None:
        layout = self.layout
        if layout.ranking.tallied:
            return None
        tests = [*self.equalities(self.parents), *[f"({layout.filter})"] * bool(layout.filter)]
        return formatting.wrap(self.select(layout.table(), tests, layout.sort_keys(layout.values)))
