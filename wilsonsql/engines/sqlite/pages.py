"""The queries that read a ranking's index on SQLite."""

from collections.abc import Sequence

from wilsonsql.engines.common.pages import PortablePages
from wilsonsql.engines.sqlite.layout import SQLiteLayout
from wilsonsql.lifecycle.pages import Cursor
from wilsonsql.syntax import formatting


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
        """There is no LATERAL, but the subquery of an IN may read an earlier table."""
        if not self.layout.is_indexed:
            return super().best_of_each(n, parents, per_parent, is_after)
        listed = f"JSON_EACH({parents})"
        if not isinstance(parents, str):
            listed = f"(SELECT column1 AS value FROM (VALUES ({'), ('.join(parents)})))"
        best = self.best_of_one(self.identity, n, "p.value", per_parent, is_after)
        keys, identity = (
            ", ".join(f"b.{c}" for c in each) for each in (self.feed_order, self.identity)
        )
        return (
            f"SELECT DISTINCT {keys}\nFROM {listed} AS p CROSS JOIN {self.layout.view} AS b\n"
            f"WHERE ({identity}) IN (\n  {best}\n)"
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

    def raw(self) -> str | None:
        layout = self.layout
        if not layout.indexes_counters:
            return None
        tests = [*self.equalities(self.parents), *[f"({layout.filter})"] * bool(layout.filter)]
        order = layout.sort_keys(layout.values, layout.ranking.order)
        return formatting.wrap(self.select(layout.table(), tests, order))
