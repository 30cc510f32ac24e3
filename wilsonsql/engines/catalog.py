"""What a database holds, in the same terms on every engine."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from wilsonsql.declaration.ranking import Ranking
from wilsonsql.engines import marks
from wilsonsql.syntax.names import Name

#: A type, as far as an option cares. An `instant` is a time that reads differently in each zone.
Category = Literal["number", "text", "time", "instant", "boolean", "other", "unknown"]


@dataclass(frozen=True)
class Column:
    name: str
    #: As the engine writes it.
    type: str
    category: Category
    nullable: bool = True
    default: str | None = None
    #: On SQLite, only a built-in one is known.
    collation: str = "BINARY"


@dataclass(frozen=True)
class Unique:
    name: str
    #: Its plain columns, each with its collation.
    columns: Mapping[str, str]
    #: False if it has expressions too.
    plain: bool = True
    #: The condition of a partial index.
    where: str | None = None


@dataclass(frozen=True)
class Cascade:
    """A foreign key through which the engine changes rows by itself."""

    name: str
    columns: Sequence[str]
    parent: str
    parent_columns: Sequence[str]
    #: Whether it deletes rows; and whether it changes its columns.
    deletes: bool
    updates: bool


@dataclass(frozen=True)
class Table:
    name: Name
    #: By name in lower case: none of these engines tells columns apart by case.
    columns: Mapping[str, Column]
    primary_key: Sequence[str] = ()
    uniques: Sequence[Unique] = ()
    cascades: Sequence[Cascade] = ()
    #: What it is, if not a table that can have indexes and triggers: "a view", say.
    unusual: str | None = None
    #: False for one of SQLite's WITHOUT ROWID tables.
    rowid: bool = True
    #: An estimate.
    rows: int = 0

    def column(self, name: str) -> Column:
        return self.columns[name.lower()]


@dataclass(frozen=True)
class Part:
    """An object that a ranking needs, or one that the database has."""

    kind: Literal["view", "index", "trigger", "column", "table"]
    name: Name
    #: The table that it is on.
    table: Name | None = None
    #: What the engine needs to make it, or what the catalog shows of it.
    definition: str = ""
    #: Whether the user lacks the privilege to read its definition.
    hidden: bool = False
    #: Whether it is a trigger that runs as an account which is gone.
    orphaned: bool = False
    #: The table that it was made on. MySQL's RENAME TABLE and CREATE TABLE LIKE take it to others.
    origin: str | None = None

    @property
    def identity(self) -> tuple[str, str]:
        return self.kind, self.name.name.lower()

    def __str__(self) -> str:
        return f"{self.kind} {Name(self.name.name)}"


@dataclass
class Found:
    """All that the database has of one ranking."""

    stem: str
    parts: list[Part] = field(default_factory=list)
    #: None if nothing that is left bears the declaration.
    ranking: Ranking | None = None
    tag: str = ""
    #: If its table was renamed and there are copies too, the tables of which it is one.
    candidates: Sequence[str] = ()

    @property
    def view(self) -> Part | None:
        return next((part for part in self.parts if part.kind == "view"), None)

    @property
    def name(self) -> str:
        return str(self.ranking.view_name) if self.ranking else self.stem


def rankings(objects: Sequence[Part], ranked: Name | None = None) -> dict[str, Found]:
    """Those of the objects that are ours, by the stem of their ranking.

    `ranked` is a table that the user has named as the ranking's, and so is no mere copy.
    """
    marked: dict[str, dict[Part, tuple[Ranking, str] | None]] = {}
    for part in sorted(objects, key=lambda part: part.kind == "view"):  # the view's word is last
        named = marks.OBJECT.fullmatch(part.name.name) if part.kind != "view" else None
        if part.kind == "column":  # one that the user named may have such a name as its comment
            named = named or marks.OBJECT.fullmatch(part.definition)
        may_be_ours = named or part.kind in ("view", "column")
        mark = marks.read(part.definition, f"The {part}") if may_be_ours else None
        stem = marks.stem(mark[0].view_name.name) if mark else named and named[1]
        # A view under another name is a copy that someone made.
        if stem and (part.kind != "view" or marks.stem(part.name.name) == stem):
            marked.setdefault(stem, {})[part] = mark
    tables = {part.name.name for part in objects if part.kind == "table"}
    everything = (_without_copies(stem, parts, tables, ranked) for stem, parts in marked.items())
    return {found.stem: found for found in everything if found.parts}


def _without_copies(
    stem: str,
    marked: Mapping[Part, tuple[Ranking, str] | None],
    tables: set[str],
    ranked: Name | None,
) -> Found:
    def existing(name: str) -> str | None:
        return name if name in tables else {t.lower(): t for t in tables}.get(name.lower())

    found, own = Found(stem), {ranked.name} if ranked else set()
    bearers = {part: part.table.name for part in marked if part.origin and part.table}
    for view, mark in marked.items():
        if view.kind == "view" and mark and bearers:
            declared = mark[0].table_name.name
            # The view keeps a renamed table's old name.
            heirs = {t for p, t in bearers.items() if str(p.origin).lower() == declared.lower()}
            if table := existing(declared):
                own.add(table)
            elif len(heirs) == 1:
                own |= heirs
            else:
                found.candidates = sorted(heirs)
    for part, mark in marked.items():
        if part not in bearers or bearers[part] in {*own, existing(str(part.origin))}:
            found.parts.append(part)
            if mark:
                found.ranking, found.tag = mark
    return found
