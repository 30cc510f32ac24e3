"""A ranking and its objects, as the database has them."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Literal

from wilsonsql.declaration.ranking import Ranking
from wilsonsql.engines.postgresql.layout import Layout
from wilsonsql.engines.postgresql.marks import Mark, body_checksum
from wilsonsql.engines.postgresql.session import Session
from wilsonsql.engines.postgresql.tally import top
from wilsonsql.engines.postgresql.tally.shape import WORDS, Shape
from wilsonsql.options import Role
from wilsonsql.syntax.names import Name

_RELATION = """
SELECT c.oid, relname AS name, nspname AS schema, relkind::text AS kind,
       pg_table_is_visible(c.oid) AS visible,
       ARRAY(SELECT attname::text FROM pg_attribute
             WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum) AS columns
FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace
WHERE c.oid = $1
"""

# Unlike to_regclass, this needs no privilege on the schema.
_LOOK_UP = """
SELECT c.oid FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace
WHERE relname = $1 AND coalesce(nspname = $2, pg_table_is_visible(c.oid))
"""

# A function keeps its name when the view is renamed, so it is found by what it returns.
_TOP = """
SELECT proname AS name, nspname AS schema, pg_function_is_visible(p.oid) AS visible,
       prosrc AS body, coalesce(description, '') AS comment,
       proargtypes[0] = 'bigint'::regtype AS takes_n,
       EXISTS (
         SELECT FROM unnest(proconfig) AS setting
         WHERE starts_with(setting, 'search_path=' || pronamespace::regnamespace || ',')) AS home
FROM pg_proc AS p JOIN pg_namespace AS n ON n.oid = pronamespace
  LEFT JOIN pg_description ON objoid = p.oid AND classoid = 'pg_proc'::regclass
WHERE p.oid = ANY (ARRAY(
    SELECT objid FROM pg_depend WHERE refclassid = 'pg_type'::regclass
      AND refobjid = (SELECT reltype FROM pg_class WHERE oid = $1)))
  AND (starts_with(description, $2) OR proname = $3)
ORDER BY starts_with(description, $2) IS NOT TRUE, proname <> $3
"""


@dataclass(frozen=True)
class Relation:
    oid: int
    #: With its schema.
    name: Name
    #: As in `pg_class.relkind`.
    kind: str
    #: Whether the search path finds it.
    visible: bool
    columns: list[str]

    @property
    def short(self) -> Name:
        return Name(self.name.name) if self.visible else self.name


@dataclass(frozen=True)
class Part:
    """An object of a ranking other than its view."""

    kind: Literal["index", "partitioned index", "column", "function", "tally"]
    #: Of the part itself or, for a column, of its table.
    oid: int
    name: Name
    #: The ranked table, or the partition, that it serves.
    table: Relation
    checksum: str
    #: None for an index that an unfinished `create` left.
    mark: Mark | None
    valid: bool = True
    attnum: int = 0
    #: For a tally: the tables that it is kept from.
    sources: dict[Role, Relation] = field(default_factory=dict)


@dataclass(frozen=True)
class Top:
    """The `_top` function of a ranking that decays."""

    name: Name
    visible: bool
    edited: bool


@dataclass
class Found:
    """A ranking as the database has it, whole or not."""

    name: Name
    label: str
    view: Relation | None = None
    table: Relation | None = None
    mark: Mark | None = None
    parts: list[Part] = field(default_factory=list)
    #: The declaration, under the names that its table and columns have now.
    ranking: Ranking | None = None
    renamed: bool = False

    def part(self, role: str) -> Part | None:
        wanted = self.mark.parts.get(role) if self.mark else None
        return next(
            (p for p in self.parts if p.checksum == wanted and p.table == self.table and p.mark),
            None,
        )

    @property
    def sources(self) -> dict[Role, Relation]:
        tally = self.part("tally")
        return tally.sources if tally else {"table": self.table} if self.table else {}

    def layout(self, keywords: Collection[str] | None = None) -> Layout:
        assert self.ranking
        function = self.part("function")
        return Layout(self.ranking, keywords, function.name if function else None)

    @property
    def shape(self) -> Shape | None:
        tally = self.part("tally")
        return Shape(self.layout(), tally.name) if tally else None

    @property
    def leftovers(self) -> list[Part]:
        needed = [self.part(role) for role in self.mark.parts] if self.mark else []
        return [part for part in self.parts if part not in needed]


def relation(session: Session, which: int | Name) -> Relation | None:
    oid = which if isinstance(which, int) else session.value(_LOOK_UP, which.name, which.schema)
    for row in session.rows(_RELATION, oid):
        return Relation(row.oid, Name(row.name, row.schema), row.kind, row.visible, row.columns)
    return None


def feed_view(session: Session, tally: Name, role: Role) -> Relation | None:
    return relation(session, Name(f"{tally.name}_{WORDS[role]}s", tally.schema))


def top_function(session: Session, view: Relation) -> Top | None:
    rows = session.rows(_TOP, view.oid, top.MARK, f"{view.name.name}_top")
    row = next((row for row in rows if row.takes_n), None)
    if not row or all(row.takes_n for row in rows):  # it is of no use without the one it calls
        return None
    edited = not row.home or row.comment != top.MARK + body_checksum(row.body)
    return Top(Name(row.name, row.schema), row.visible, edited)
