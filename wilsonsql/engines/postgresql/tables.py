"""Reads a table's columns, keys and partitions from the catalog."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from wilsonsql.declaration.tables import Category, Column, Table, Unique
from wilsonsql.syntax.names import Name

if TYPE_CHECKING:
    from wilsonsql.engines.postgresql.session import PostgresSession

KINDS = {
    "r": "a table",
    "p": "a table",
    "m": "a materialized view",
    "v": "a view",
    "f": "a foreign table",
    "i": "an index",
    "I": "an index",
    "S": "a sequence",
    "c": "a type",
}

_CATEGORIES: dict[Category, tuple[str, ...]] = {
    "number": ("smallint", "integer", "bigint", "numeric", "real", "double precision"),
    "text": ("text", "character varying", "character"),
    "time": ("date", "timestamp without time zone"),
    "instant": ("timestamp with time zone",),
    "boolean": ("boolean",),
    "sortable": ("uuid", "interval"),
}

# Unlike to_regclass, this needs no privilege on the schema.
_TABLE = """
SELECT c.oid, relname AS name, nspname AS schema, relkind::text AS kind,
  pg_table_is_visible(c.oid) AS is_visible, relpersistence = 't' AS is_temporary,
  relkind = 'r' AND EXISTS (SELECT FROM pg_inherits WHERE inhparent = c.oid) AS is_inherited,
  NOT relispartition AND EXISTS (SELECT FROM pg_inherits WHERE inhrelid = c.oid) AS inherits,
  relrowsecurity AS has_row_security,
  (SELECT json_agg(json_build_array(attname, format_type(coalesce(nullif(typbasetype, 0), t.oid), NULL),
     NOT attnotnull, CASE attgenerated WHEN 'v' THEN pg_get_expr(adbin, adrelid) END) ORDER BY attnum)
   FROM pg_attribute JOIN pg_type AS t ON t.oid = atttypid
     LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
   WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped) AS columns,
  (SELECT json_agg(json_build_array(indisprimary, indexrelid::regclass, ARRAY(
     SELECT attname FROM unnest(indkey[:indnkeyatts - 1]) WITH ORDINALITY AS k (attnum, place)
       JOIN pg_attribute USING (attnum) WHERE attrelid = c.oid ORDER BY place)))
   FROM pg_index WHERE indrelid = c.oid AND indisunique AND indisvalid AND indpred IS NULL
     AND indexprs IS NULL) AS uniques
FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace
WHERE """

_PARTITIONS = """
SELECT relname, nspname, relkind::text, c.oid, parentrelid::oid AS parent
FROM pg_partition_tree($1::oid) JOIN pg_class AS c ON c.oid = relid
  JOIN pg_namespace AS n ON n.oid = relnamespace
WHERE level > 0 ORDER BY nspname, relname
"""


@dataclass(frozen=True)
class Partition:
    name: Name
    #: As in `pg_class.relkind`.
    kind: str
    partitions: Sequence["Partition"] = ()

    def tree(self) -> Iterator["Partition"]:
        yield self
        for partition in self.partitions:
            yield from partition.tree()


@dataclass(frozen=True)
class PostgresTable(Table):
    """Or any other relation. Its `name` has its schema."""

    oid: int = 0
    kind: str = "r"
    partitions: Sequence[Partition] = ()
    #: Whether the search path finds it.
    is_visible: bool = True
    inherits: bool = False
    has_row_security: bool = False
    #: From PostgreSQL 18: the expression of each virtual generated column.
    virtual: Mapping[str, str] = field(default_factory=dict)

    def fold(self, name: str) -> str:
        return name

    @property
    def short(self) -> Name:
        return Name(self.name.name) if self.is_visible else self.name

    @property
    def root(self) -> Partition:
        return Partition(self.name, self.kind, self.partitions)


def typed(name: str, type_: str, nullable: bool = True) -> Column:
    category = next((c for c, types in _CATEGORIES.items() if type_ in types), "other")
    return Column(name, type_, category, nullable)


def read(session: "PostgresSession", which: Name | int) -> PostgresTable | None:
    if isinstance(which, int):
        rows = session.rows(f"{_TABLE}c.oid = $1", which)
    else:
        named = "relname = $1 AND coalesce(nspname = $2, pg_table_is_visible(c.oid))"
        rows = session.rows(_TABLE + named, which.name, which.schema)
    if not rows:
        return None
    [row] = rows
    unusual = None if row.kind in "rpm" else KINDS.get(row.kind, "not a table")
    unusual = "a parent of inheriting tables" if row.is_inherited else unusual
    return PostgresTable(
        Name(row.name, row.schema),
        [typed(*column[:3]) for column in row.columns or ()],
        next((columns for primary, _, columns in row.uniques or () if primary), ()),
        [Unique(name, dict.fromkeys(columns, "")) for _, name, columns in row.uniques or ()],
        "temporary" if row.is_temporary else unusual,
        row.oid,
        row.kind,
        _partitions(session, row.oid) if row.kind == "p" else (),
        row.is_visible,
        row.inherits,
        row.has_row_security,
        {name: virtual for name, *_, virtual in row.columns or () if virtual},
    )


def _partitions(session: "PostgresSession", oid: int) -> list[Partition]:
    rows = session.rows(_PARTITIONS, oid)

    def below(parent: int) -> list[Partition]:
        return [
            Partition(
                Name(r.relname, r.nspname), r.relkind, below(r.oid) if r.relkind == "p" else ()
            )
            for r in rows
            if r.parent == parent
        ]

    return below(oid)
