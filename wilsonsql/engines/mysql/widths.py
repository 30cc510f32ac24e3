"""Whether a tally's copies of the user's columns are still wide enough.

The server does not widen a copy along with its column, and a trigger would cut the longer values
short. So the copies start wide, and `status` reports a column that outgrows even that.
"""

import operator
import re
from collections.abc import Iterator

from sqlglot import exp

from wilsonsql.engines.mysql.layout import MySQLLayout
from wilsonsql.lifecycle.session import Session
from wilsonsql.options import Role
from wilsonsql.syntax.names import spell

_BITS = {"tinyint": 8, "smallint": 16, "mediumint": 24, "int": 32, "bigint": 64}


def outgrown(session: Session, layout: MySQLLayout) -> Iterator[str]:
    """The columns whose values a trigger would cut short or recode, to fit them in the tally."""
    ranking, tally = layout.ranking, session.table(layout.name("tally"))
    if not (ranking.vote_rows and tally):
        return
    bare = {
        s: n.name
        for s, n in (layout.own_order | layout.arguments).items()
        if isinstance(n, exp.Column)
    }
    copied: dict[Role, dict[str, str]] = {
        "table": {name: name for name in ranking.identity_columns}
        | {layout.tally.own(symbol): name for symbol, name in bare.items()},
        "votes": dict(zip(ranking.key_columns, ranking.vote_rows.item, strict=True)),
    }
    sources = [
        (tally.column(copy), layout.table_name(role), layout.tables[role].column(source))
        for role, names in copied.items()
        for copy, source in names.items()
        if tally.has(copy)
    ]
    for copy, table, source in sources:
        (kind, needed), (other, held) = _capacity(source.type), _capacity(copy.type)
        narrow = kind and kind == other and any(map(operator.gt, needed, held))
        # A key has two sources, and takes the collation of one.
        collations = {column.collation for c, _, column in sources if c is copy}
        if narrow or (kind == other == "text" and copy.collation not in collations):
            yield f"{table}.{spell(source.name)}"


def _capacity(type_: str) -> tuple[str, tuple[int, ...]]:
    """A type's kind, and measures that grow with what it can hold."""
    name = re.split(r"\W", type_)[0]
    if name == "enum":
        labels = re.findall("'((?:[^']|'')*)'", type_)
        return "text", (
            max(len(label.replace("''", "'").replace("\\\\", "/")) for label in labels),
        )
    size, scale, *_ = (*map(int, re.findall(r"\d+", type_)), 0, 0)
    if name in _BITS:
        signed = "unsigned" not in type_
        return "number", (2 ** (_BITS[name] - signed) - 1, signed, 0)
    if name == "decimal":
        return "number", (10 ** (size - scale) - 1, "unsigned" not in type_, scale)
    if name in ("char", "varchar", "binary", "varbinary"):
        return "text", (size,)
    if name in ("date", "datetime", "timestamp"):
        return "time", (-1 if name == "date" else size,)
    return "", ()
