"""The types in which a tally holds copies of the user's columns.

The server does not widen a copy along with its column, and a trigger would cut the longer values
short. So the copies start wide, and `status` reports a column that outgrows even that.
"""

import operator
import re
from collections.abc import Iterator

from sqlglot import exp

from wilsonsql.engines.layout import Layout
from wilsonsql.engines.mysql.statements import alter_for_each, rows_about
from wilsonsql.engines.session import Session
from wilsonsql.engines.tally import Tally
from wilsonsql.options import Role
from wilsonsql.scores.recipe import Stage
from wilsonsql.syntax.names import spell

_BITS = {"tinyint": 8, "smallint": 16, "mediumint": 24, "int": 32, "bigint": 64}
# The characters, of 4 bytes, that an index's key has room for beside its numbers.
_ROOM = "LEAST(@@innodb_page_size, 16384) * 3 DIV 64 - 38"
_LENGTH = (
    "character_maximum_length\n"
    "      + GREATEST(0, LEAST(@wilsonsql_room, 255 - CAST(character_maximum_length AS SIGNED)))"
)
_WIDER = f"""CASE
  WHEN data_type IN ('tinyint', 'smallint', 'mediumint', 'int')
    THEN IF(LOCATE('unsigned', column_type), 'BIGINT UNSIGNED', 'BIGINT')
  WHEN data_type = 'decimal' AND numeric_precision < 20 + numeric_scale
    THEN CONCAT('DECIMAL(', 20 + numeric_scale, ', ', numeric_scale, ')')
  WHEN data_type IN ('char', 'varchar', 'varbinary', 'enum', 'set')
    THEN CONCAT('VARCHAR(', {_LENGTH},
      ') COLLATE ', COALESCE(collation_name, '`binary`'))
  WHEN data_type IN ('datetime', 'timestamp') AND datetime_precision < 6
    THEN CONCAT(data_type, '(6)')
  END"""


def widen(layout: Layout) -> list[str]:
    """The statements that give the new, empty tally its wide types."""
    tally = layout.name("tally")
    symbols = [*layout.keys, *layout.parents, *layout.own_order.keys() & {"tiebreak"}]
    listed = ", ".join(f"'_{symbol}'" for symbol in symbols)
    rows = f"{rows_about('columns', tally)} AND column_name IN ({listed})"
    spare = f"CAST({_ROOM} AS SIGNED) - SUM(character_maximum_length)"
    null = "IF(is_nullable = 'YES', ' NULL', ' NOT NULL')"
    return [
        f"SET @wilsonsql_room = (SELECT ({spare})\n"
        f"  DIV COUNT(character_maximum_length) FROM {rows})",
        *alter_for_each(
            tally, f"'MODIFY ', column_name, ' ', {_WIDER}, {null}", rows, online=False
        ),
    ]


def outgrown(session: Session, layout: Layout) -> Iterator[str]:
    """The columns whose values a trigger would cut short or recode, to fit them in the tally."""
    if not (tally := session.table(layout.name("tally"))):
        return
    copied: dict[Role, Stage] = {"table": layout.keys | Tally(layout).copies, "votes": layout.item}
    sources = [
        (tally.column(f"_{symbol}"), layout.table_name(role), layout.tables[role].column(node.name))
        for role, values in copied.items()
        for symbol, node in values.items()
        if isinstance(node, exp.Column) and f"_{symbol}" in tally.columns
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
