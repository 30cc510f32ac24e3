"""The steps that build and drop an index while the table takes writes."""

from collections.abc import Iterator

from wilsonsql.engines.postgresql import marks, text
from wilsonsql.engines.postgresql.tables import Tree
from wilsonsql.lifecycle.steps import Step
from wilsonsql.syntax.names import Name, quote


def build(name: str, table: Tree, definition: str) -> list[Step]:
    """Steps that can be run again after a failure at any point."""
    if table.partitions is None:
        return _build_leaf(name, table.name, definition)
    # A partitioned table refuses CONCURRENTLY, so each partition is indexed and then attached.
    steps = [
        step
        for leaf in _leaves(table)
        for step in _build_leaf(_child(name, leaf).name, leaf.name, definition)
    ]
    index = Name(name, table.name.schema)
    gather = Step(
        f"Gather the partitions' indexes under {index}",
        tuple(_attach(index, name, table, definition)),
        undo=drop(index, table.name, partitioned=True),
        locks=table.name.sql,
    )
    return [*steps, gather]


def drop(index: Name, table: Name, *, partitioned: bool = False) -> Step:
    manner = "" if partitioned else " CONCURRENTLY"
    statement = f"DROP INDEX{manner} IF EXISTS {index.sql}"
    return Step(f"Drop index {index}", (statement,), transactional=partitioned, locks=table.sql)


def _build_leaf(name: str, table: Name, definition: str) -> list[Step]:
    index = Name(name, table.schema)
    discard = text.block(
        "discard_invalid_index", index=index.sql, index_text=text.literal(index.sql)
    )
    create = f"CREATE INDEX CONCURRENTLY IF NOT EXISTS {quote(name)}\nON {table.sql} {definition}"
    return [
        Step("Discard an index that a failed build left", (discard,), locks=table.sql, quiet=True),
        Step(
            f"Build index {index} on {table}; reads and writes go on",
            (create,),
            transactional=False,
            undo=drop(index, table),
        ),
    ]


def _leaves(table: Tree) -> Iterator[Tree]:
    if table.partitions is None:
        yield table
    for partition in table.partitions or ():
        yield from _leaves(partition)


def _child(root: str, partition: Tree) -> Name:
    return Name(marks.partition_index_name(root, partition.name.name), partition.name.schema)


def _attach(index: Name, root: str, table: Tree, definition: str) -> Iterator[str]:
    if table.partitions is None:
        return
    yield f"CREATE INDEX IF NOT EXISTS {quote(index.name)}\nON ONLY {table.name.sql} {definition}"
    for partition in table.partitions:
        child = _child(root, partition)
        yield from _attach(child, root, partition, definition)
        yield f"ALTER INDEX {index.sql} ATTACH PARTITION {child.sql}"
