"""Whether a tally's copies of the user's columns are still wide enough.

The server does not widen a copy along with its column, and a trigger would cut the longer values
short. So the copies start wide, and `status` reports a column that outgrows even that.
"""

import operator
from collections.abc import Iterator
from typing import Any

from sqlglot import exp

from wilsonsql.engines.common.session import DbApiSession
from wilsonsql.engines.mysql.layout import MySQLLayout
from wilsonsql.syntax.names import Name, spell


def outgrown(session: DbApiSession, layout: MySQLLayout) -> Iterator[str]:
    """The columns whose values a trigger would cut short or recode, to fit them in the tally."""
    ranking = layout.ranking
    if not layout.is_indexed:
        return

    def capacity(table: Name, column: str) -> list[Any]:
        return session.query("capacity", schema=table.schema, table=table.name, column=column)

    sources = {name: [(layout.table_name(), name)] for name in ranking.identity_columns}
    items = ranking.vote_rows.item if ranking.vote_rows else ()
    for key, item in zip(ranking.key_columns, items, strict=False):
        sources[key].append((layout.table_name("votes"), item))
    for symbol, node in layout.tally.values.items():
        if isinstance(node, exp.Column):
            sources[layout.tally.own(symbol)] = [(layout.table_name(), node.name)]
    for copy, columns in sources.items():
        for kind, collation, *held in capacity(layout.name("tally"), copy):  # unless it is missing
            needs = {column: capacity(*column)[0] for column in columns}
            # A key has two sources, and takes the collation of one.
            recoded = all(collation != each[1] for each in needs.values())
            for (table, name), (its_kind, _, *needed) in needs.items():
                if kind and kind == its_kind and (recoded or any(map(operator.gt, needed, held))):
                    yield f"{table}.{spell(name)}"
