"""The queries that read a ranking's index on MySQL and MariaDB."""

import re
from collections.abc import Sequence
from typing import Any

from wilsonsql.engines.common.pages import LEVELS, PortablePages
from wilsonsql.engines.mysql.layout import MySQLLayout
from wilsonsql.lifecycle.session import Session

#: A feed of more parents than this reads all of their rows, as so long a union is slow to plan.
_MOST_PROBES = 1000


class MySQLPages(PortablePages):
    layout: MySQLLayout
    join = "STRAIGHT_JOIN"
    same = "<=>"
    concat = "CONCAT({0}, {1})"
    place, place_width = "CHAR(16777216 + {0})", 4
    # A recursive query's column is only as wide as it starts.
    no_places = f"TRIM(0x00 FROM CAST('' AS BINARY({LEVELS * place_width})))"
    # Once MySQL has given a named query two indexes, a prepared statement can miss its rows.
    shares_source = False
    # The error for an overflow quotes the expression.
    fail = "EXP(LENGTH({0}) * {1})"

    def best_of_each(
        self, n: str, parents: Sequence[str] | str, per_parent: str | None, is_after: str | None
    ) -> str:
        """MariaDB has no LATERAL, and in one MySQL would sort all of a parent's rows."""
        if not self.layout.is_indexed or len(parents) > _MOST_PROBES:
            return super().best_of_each(n, parents, per_parent, is_after)
        keys, order = ", ".join(self.feed_order), ", ".join(f"{key} DESC" for key in self.order)
        rows = f"SELECT {keys} FROM {self.layout.view} AS v WHERE {self.parents[0]} = "
        rest = f" AND {is_after}" if is_after and not per_parent else ""
        rest += f" ORDER BY {order} LIMIT {per_parent or n}"
        return "\nUNION ".join(f"({rows}{parent}{rest})" for parent in parents)

    def placeholder(self, number: int) -> str:
        return f"\0{number}\0"  # no name can hold a NUL

    def run(self, session: Session, query: str, values: Sequence[object]) -> list[Any]:
        """Given parameters, PyMySQL reads every % in the query."""
        mark = re.compile("\0([0-9]+)\0")
        used = [values[int(number) - 1] for number in mark.findall(query)]
        return session.rows(mark.sub("%s", query.replace("%", "%%")) if used else query, *used)
