"""Finds the rankings in a database, from the marks on their objects."""

import re
from contextlib import suppress
from typing import Any

from wilsonsql.engines.postgresql import marks, renames
from wilsonsql.engines.postgresql.found import Found, Part, Relation, feed_view, relation
from wilsonsql.engines.postgresql.marks import Mark
from wilsonsql.engines.postgresql.session import Session
from wilsonsql.errors import DatabaseError
from wilsonsql.lifecycle import refusals
from wilsonsql.syntax.names import Name

# Lower oids are PostgreSQL's own objects, which have thousands of comments.
_FAMILIES = """
SELECT split_part(description, '"checksum": ', 1), min(description) FROM pg_description
WHERE objoid >= 16384 AND starts_with(description, $1) AND (objoid = $3::oid OR description ~* $2)
GROUP BY 1
"""

_OBJECTS = """
WITH ours AS (
  SELECT objoid AS oid, objsubid AS attnum, description FROM pg_description
  WHERE objoid >= 16384 AND classoid = 'pg_class'::regclass AND description ^@ ANY ($1::text[])
  UNION ALL
  SELECT oid, 0, NULL FROM pg_class
  WHERE relname ^@ ANY ($2::text[]) AND relname ~ $4 AND relkind IN ('i', 'I')
    AND NOT relispartition AND starts_with(obj_description(oid, 'pg_class'), $3) IS NOT TRUE
)
SELECT c.oid, c.relkind::text AS kind, c.relname AS name, n.nspname AS schema, o.description,
       pg_table_is_visible(c.oid) AS visible, o.attnum, a.attname, i.indisvalid AS valid,
       CASE WHEN c.relkind = 'v' THEN ARRAY(
         SELECT DISTINCT refobjid FROM pg_depend JOIN pg_rewrite AS r ON r.oid = objid
         WHERE classid = 'pg_rewrite'::regclass AND refclassid = 'pg_class'::regclass
           AND ev_class = c.oid AND refobjid <> c.oid)
       ELSE ARRAY[coalesce(i.indrelid, c.oid)] END AS tables,
       ARRAY(SELECT relid::oid FROM pg_partition_ancestors(i.indrelid)) AS ancestors
FROM ours AS o
  JOIN pg_class AS c USING (oid)
  JOIN pg_namespace AS n ON n.oid = c.relnamespace
  LEFT JOIN pg_attribute AS a ON a.attrelid = c.oid AND a.attnum = o.attnum
  LEFT JOIN pg_index AS i ON i.indexrelid = c.oid
ORDER BY n.nspname, c.relname
"""

_FUNCTIONS = """
SELECT p.oid, 'function' AS kind, proname AS name, nspname AS schema, description, prosrc AS body
FROM pg_description JOIN pg_proc AS p ON p.oid = objoid
  JOIN pg_namespace AS n ON n.oid = pronamespace
WHERE objoid >= 16384 AND classoid = 'pg_proc'::regclass AND description ^@ ANY ($1::text[])
"""

_READ_BY = """
SELECT min(refobjid) FROM pg_depend JOIN pg_rewrite AS r ON r.oid = objid
WHERE classid = 'pg_rewrite'::regclass AND refclassid = 'pg_class'::regclass
  AND ev_class = $1 AND refobjid <> $1
"""


def rankings(session: Session) -> list[Found]:
    return _read(session, [marks.PREFIX], [""])


def namesakes(session: Session, name: Name) -> list[Found]:
    """The rankings that have this name, or had it, in any schema; and perhaps a few others."""
    view = relation(session, name)
    families, prefixes = [], [marks.name_stem(str(name))]
    for family, comment in session.rows(
        _FAMILIES, marks.PREFIX, marks.naming(name), view and view.oid
    ):
        families.append(family)
        with suppress(DatabaseError):  # which is raised again, with the bearer's name
            prefixes.append(marks.name_prefix(Mark.read(comment, "").label))
    return _read(session, families, prefixes)


def _read(session: Session, comments: list[str], indexes: list[str]) -> list[Found]:
    """From the objects whose comments start so, and the unmarked indexes whose names do."""
    rows = session.rows(_OBJECTS, comments, indexes, marks.PREFIX, marks.INDEX_NAME)
    oids = {oid for row in rows for oid in row.tables}
    tables = {oid: table for oid in oids if (table := relation(session, oid))}
    rows = [row for row in rows if tables.keys() >= set(row.tables)]  # else dropped meanwhile
    tallies = {
        row.oid: tally
        for row in rows
        if row.kind == "r" and not row.attnum and (tally := _tally(session, row))
    }
    found = [
        _from_view(session, r, tables, tallies) for r in rows if r.kind == "v" and not r.attnum
    ]
    for tally in tallies.values():
        _place(session, tally, [], found)
    # Marked indexes first: theirs is the declaration to show for a ranking that lost its view.
    for row in sorted(rows, key=lambda row: (row.description is None, row.attnum)):
        if row.kind in "iI" or (row.attnum and row.kind in "rp"):
            _place(session, _part(row, tables[row.tables[0]]), row.ancestors, found)
    for row in session.rows(_FUNCTIONS, comments):
        if function := _function(session, row, found):
            _place(session, function, [], found)
    for ranking in found:
        if ranking.mark:
            renames.follow(session, ranking, ranking.mark.declaration(ranking.name))
    return found


def find(session: Session, name: Name, among: list[Found] | None = None) -> Found | None:
    view = relation(session, name)
    for found in namesakes(session, name) if among is None else among:
        if found.view and view and found.view.oid == view.oid:
            return found
        if not found.view and _is_called(session, found, name):
            return found
    return None


def require(session: Session, name: Name) -> Found:
    if found := find(session, name):
        return found
    if relation(session, name):
        raise DatabaseError(
            f"{name} is not a ranking: wilsonsql did not make it.",
            "`wilsonsql status` lists the rankings.",
        )
    raise refusals.no_ranking(name, [str(found.name) for found in rankings(session)])


def _is_called(session: Session, found: Found, name: Name) -> bool:
    """Whether a ranking that has no view would have it under this name."""
    assert found.table
    current = session.value("SELECT current_schema()")
    if found.mark:
        return found.name.name == name.name and (
            (found.name.schema or current) == (name.schema or current)
        )
    prefixes = tuple(marks.name_prefix(str(n)) for n in (name, Name(name.name)))
    return found.label in prefixes or found.name == name


def _from_view(
    session: Session, row: Any, tables: dict[int, Relation], tallies: dict[int, Part]
) -> Found:
    view = relation(session, row.oid)
    name = Name(row.name, None if row.visible else row.schema)
    mark = Mark.read(row.description, f"view {name}")
    shown = {Name(f"{t.name.name}_rows", t.name.schema): t.table for t in tallies.values()}
    read = {shown.get(tables[oid].name, tables[oid]).oid for oid in row.tables}
    # An edited view may read other tables, or none.
    table = relation(session, read.pop() if len(read) == 1 else mark.declaration(name).table_name)
    return Found(name, mark.label, view, table, mark)


def _part(row: Any, table: Relation) -> Part:
    name = Name(row.attname) if row.attnum else Name(row.name, row.schema)
    mark = row.description and Mark.read(row.description, f"{name} of table {table.short}")
    if row.attnum:
        return Part("column", row.oid, name, table, mark.checksum, mark, attnum=row.attnum)
    checksum = mark.checksum if mark else _split_index_name(row.name)[1]
    if row.kind == "I":
        return Part("partitioned index", row.oid, name, table, checksum, mark, row.valid)
    return Part("index", row.oid, name, table, checksum, mark, row.valid)


def _tally(session: Session, row: Any) -> Part | None:
    name = Name(row.name, row.schema)
    mark = Mark.read(row.description, f"table {name}")
    sources = {}
    for role, declared in mark.declaration(name).tables.items():
        feed = feed_view(session, name, role)
        if table := relation(session, session.value(_READ_BY, feed.oid) if feed else declared):
            sources[role] = table
    # With its items' table dropped, it stands for itself, so that `drop` can still clear it.
    table = sources.get("table") or relation(session, row.oid)
    if not table:
        return None
    return Part("tally", row.oid, name, table, mark.checksum, mark, sources=sources)


def _function(session: Session, row: Any, found: list[Found]) -> Part | None:
    """A function has no table, so it is matched by its schema, or else by its checksum."""
    name = Name(row.name, row.schema)
    mark = Mark.read(row.description, f"function {name}")
    namesakes = [f for f in found if f.label == mark.label and f.table]
    near = [f for f in namesakes if row.schema in [r.name.schema for r in (f.table, f.view) if r]]
    wanting = [f for f in namesakes if f.mark and mark.checksum in f.mark.parts.values()]
    owners = near or (wanting if len(namesakes) == 1 else [])
    table = owners[0].table if owners else relation(session, mark.declaration(name).table_name)
    if not table or not (owners or table.name.schema == row.schema):
        return None
    unedited = marks.body_checksum(row.body) == mark.body
    return Part("function", row.oid, name, table, mark.checksum, mark, unedited)


def _split_index_name(name: str) -> tuple[str, str]:
    match = re.match(marks.INDEX_NAME, name, re.DOTALL)
    assert match
    return match[1], match[2]


def _place(session: Session, part: Part, ancestors: list[int], found: list[Found]) -> None:
    """Give a part to its ranking, or begin one that has no view."""
    mark = part.mark
    prefix = marks.name_prefix(mark.label) if mark else _split_index_name(part.name.name)[0]
    for ranking in found:
        on_its_table = ranking.table and ranking.table.oid in (part.table.oid, *ancestors)
        if on_its_table and prefix in (ranking.label, marks.name_prefix(ranking.label)):
            ranking.parts.append(part)
            return
    if not mark and not ancestors and not part.name.name.endswith(part.checksum):
        return  # a detached partition's index, which is now the user's
    if not mark:
        root = (relation(session, ancestors[-1]) if ancestors else None) or part.table
        name = Name(prefix.removeprefix("wilsonsql_")[:-5], root.short.schema)
        found.append(Found(name, prefix, table=root, parts=[part]))
        return
    declared = mark.declaration(part.name)
    table = part.table if part.kind == "tally" else relation(session, declared.table_name)
    if not table or table.oid != part.table.oid:
        return  # a copy, such as CREATE TABLE … (LIKE … INCLUDING ALL) makes
    view = relation(session, declared.view_name)
    for ranking in found:  # one that has since moved to another table
        if view and ranking.view == view:
            ranking.parts.append(part)
            return
    found.append(Found(declared.view_name, mark.label, None, table, mark, [part]))
