"""Who sees a tally: a role that can read its sources, and only the items that it can see."""

from collections.abc import Iterable, Iterator, Mapping

from wilsonsql.engines.postgresql import text
from wilsonsql.engines.postgresql.tally.shape import Shape
from wilsonsql.engines.postgresql.text import literal
from wilsonsql.options import Role
from wilsonsql.syntax.names import Name


def view(shape: Shape, tables: Mapping[Role, Name]) -> str:
    """The view through which the ranking and its `_top` function read the tally."""
    items, tally = _oid(tables["table"].sql), _oid(shape.full())
    return (
        f"CREATE VIEW {shape.full('rows')} AS\nSELECT ctid AS place, * FROM {shape.full()}\n"
        f"WHERE listed AND {_condition(shape, tables)}\n"
        f"  AND (SELECT NOT row_security_active({items}) OR row_security_active({tally})\n"
        f"    OR wilsonsql._may_probe({tally}, {items}))"
    )


def grants(shape: Shape, tables: Mapping[Role, Name]) -> Iterator[str]:
    yield f"GRANT SELECT ON {shape.full('rows')}, {shape.full('items')} TO PUBLIC"
    yield f"CREATE POLICY readers ON {shape.full()} FOR SELECT USING ({_condition(shape, tables)})"


def secure(shape: Shape, tables: Mapping[Role, Name]) -> str:
    """Gives the tally row security, if a source has it and the tally does not."""
    return text.block(
        "tally/secure",
        sources=text.array((table.sql for table in tables.values()), "regclass"),
        tally=shape.full(),
        tally_oid=_oid(shape.full()),
        rows=shape.full("rows"),
    )


def sighted(shape: Shape, tables: Mapping[Role, Name]) -> str:
    """A function that tells the triggers whether they may read every item and prior."""
    read = (table for role, table in tables.items() if role != "votes")
    return (
        f"CREATE FUNCTION {shape.full('sighted')}() RETURNS boolean\n"
        f"LANGUAGE sql STABLE\nRETURN {_reads_in_full(read)}"
    )


def _oid(name: str) -> str:
    return f"{literal(name)}::regclass"


def _reads_in_full(tables: Iterable[Name]) -> str:
    return " AND ".join(
        f"has_table_privilege({oid}, 'SELECT') AND NOT row_security_active({oid})"
        for oid in (_oid(table.sql) for table in tables)
    )


def _condition(shape: Shape, tables: Mapping[Role, Name]) -> str:
    items = _oid(tables["table"].sql)
    summed = {role: feed for role, feed in shape.feeds.items() if role != "table"}
    feeds = ", ".join(_oid(shape.full(f"{feed.word}s")) for feed in summed.values())
    plainly = _reads_in_full(tables[role] for role in summed)
    otherwise = f"wilsonsql._may_read(ARRAY[{feeds}])"
    if shape.ranking.show_totals:
        otherwise = f"wilsonsql._was_granted({_oid(shape.full())}, {items}) OR {otherwise}"
    same_key = " AND ".join(f"item.{key} = {shape.bare()}.{key}" for key in shape.keys)
    # The items' view runs with the reader's rights, so PostgreSQL checks those of its columns.
    return (
        f"(SELECT {plainly}\n    OR {otherwise})\n"
        f"  AND ((SELECT NOT row_security_active({items}))\n"
        f"    OR (SELECT true FROM {shape.full('items')} AS item WHERE {same_key} LIMIT 1))"
    )
