"""Finds the rankings in a database, by the stamps on their objects or else by their names."""

import json
import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from wilsonsql.declaration.stamp import PREFIX, Stamp
from wilsonsql.engines.postgresql import inspection, objects, tables
from wilsonsql.engines.postgresql.inspection import PostgresRanking
from wilsonsql.engines.postgresql.objects import PostgresObject
from wilsonsql.errors import UsageError
from wilsonsql.syntax.names import Name

if TYPE_CHECKING:
    from wilsonsql.engines.postgresql.session import PostgresSession

# Lower oids are PostgreSQL's own objects, which have thousands of comments.
_OBJECTS = r"""
WITH stamped AS (
  SELECT classoid, objoid AS oid, objsubid AS attnum, description FROM pg_description
  WHERE objoid >= 16384 AND starts_with(description, $1)
), named (classoid, oid, name) AS (
  SELECT tableoid, oid, relname FROM pg_class
  WHERE relname LIKE 'wilsonsql\_%' AND relkind IN ('i', 'I', 'r') AND NOT relispartition
  UNION ALL SELECT tableoid, oid, proname FROM pg_proc WHERE proname LIKE 'wilsonsql\_%'
  UNION ALL SELECT tableoid, oid, nspname FROM pg_namespace WHERE nspname LIKE 'wilsonsql\_%'
), ours AS (
  SELECT * FROM stamped WHERE description ~* $3 OR oid = $4::oid
  UNION ALL SELECT classoid, oid, 0, NULL FROM named
  WHERE name ~ $2 AND oid NOT IN (SELECT oid FROM stamped)
), described AS (
  SELECT o.oid, o.attnum, description, coalesce(a.attname, c.relname, proname, n.nspname) AS name,
    coalesce(c.relnamespace, pronamespace, n.oid) AS namespace, c.relkind, indrelid, indisvalid, prosrc,
    CASE WHEN o.attnum > 0 THEN 'column' WHEN n.oid > 0 THEN 'schema' WHEN p.oid > 0 THEN 'function'
      WHEN indrelid > 0 THEN 'index' WHEN relkind = 'v' THEN 'view' ELSE 'table' END AS kind
  FROM ours AS o
    LEFT JOIN pg_class AS c ON c.oid = o.oid AND classoid = 'pg_class'::regclass
    LEFT JOIN pg_proc AS p ON p.oid = o.oid AND classoid = 'pg_proc'::regclass
    LEFT JOIN pg_namespace AS n ON n.oid = o.oid AND classoid = 'pg_namespace'::regclass
    LEFT JOIN pg_attribute AS a ON (attrelid, a.attnum) = (c.oid, o.attnum)
    LEFT JOIN pg_index ON indexrelid = c.oid
  WHERE CASE WHEN o.attnum > 0 THEN relkind IN ('r', 'p') ELSE coalesce(c.oid, p.oid, n.oid) > 0 END
)
SELECT d.oid, attnum, kind, name, home.nspname AS schema, description, prosrc AS body,
  d.relkind = 'I' AS is_partitioned, indisvalid IS NOT FALSE AS is_valid,
  kind = 'view' AND pg_table_is_visible(d.oid) AS is_visible,
  CASE kind WHEN 'column' THEN d.oid WHEN 'index' THEN coalesce(pg_partition_root(indrelid), indrelid)::oid END AS root,
  CASE kind WHEN 'column' THEN d.oid ELSE indrelid END AS table,
  (SELECT oid FROM pg_class WHERE relnamespace = namespace
     AND relname = CASE kind WHEN 'schema' THEN 'wilsonsql_rows' WHEN 'table' THEN name || '_rows' END::name) AS rows,
  ARRAY(
    SELECT DISTINCT refobjid FROM pg_class AS v JOIN pg_rewrite AS r ON ev_class = v.oid
      JOIN pg_depend ON objid = r.oid AND classid = 'pg_rewrite'::regclass
    WHERE v.relnamespace = namespace AND refobjid <> v.oid AND refclassid = 'pg_class'::regclass
      AND v.relname = CASE kind WHEN 'view' THEN name WHEN 'schema' THEN 'item_columns' WHEN 'table' THEN name || '_items' END::name
  ) AS reads
FROM described AS d JOIN pg_namespace AS home ON home.oid = namespace
ORDER BY kind <> 'view', kind = 'function', description IS NULL, kind = 'column', schema, name
"""

# The views without a stamp that read a relation and call a function of ours or, for a tally, do not.
_UNSTAMPED_VIEWS = """
SELECT DISTINCT v.oid, relname AS name, nspname AS schema, pg_table_is_visible(v.oid) AS is_visible
FROM pg_depend JOIN pg_rewrite AS r ON r.oid = objid JOIN pg_class AS v ON v.oid = ev_class
  JOIN pg_namespace AS n ON n.oid = relnamespace
WHERE refobjid = $1 AND classid = 'pg_rewrite'::regclass AND v.oid <> $1 AND relkind = 'v'
  AND strpos(pg_get_viewdef(v.oid), 'tiebreak') > 0 AND obj_description(v.oid, 'pg_class') IS NULL
"""

_COMMENT = """
SELECT description FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace
  JOIN pg_description ON (objoid, classoid, objsubid) = (c.oid, c.tableoid, 0)
WHERE relname = $1 AND coalesce(nspname = $2, pg_table_is_visible(c.oid)) AND relkind = 'v'
"""


@lru_cache(maxsize=256)
def _read(comment: str) -> Stamp:
    return Stamp.read(comment)


def stamp_of(session: "PostgresSession", view: Name) -> Stamp | None:
    comment = session.value(_COMMENT, view.name, view.schema)
    return _read(comment) if comment and comment.startswith(PREFIX) else None


def rankings(session: "PostgresSession") -> list[PostgresRanking]:
    return [inspection.inspect(session, found) for found in _Gathering(session, "").rankings]


def find(session: "PostgresSession", view: Name, ranked: Name | None) -> PostgresRanking:
    stamp, table = stamp_of(session, view), ranked and tables.read(session, ranked)
    holder = tables.read(session, view)
    words = [view.name.replace('"', '""'), *([stamp.label] if stamp else [])]
    either = "|".join(re.escape(json.dumps(word)[1:-1]) for word in words)
    either = either.replace(r"\$", r"(\$|\\u0024)")
    gathering = _Gathering(session, rf"""[."]\s*({either})\s*['"\\]""", holder.oid if holder else 0)
    hashes = {objects.label_hash(str(name)) for name in (view, Name(view.name))}
    found = gathering.called(view) or next(
        (
            each
            for each in gathering.rankings
            if not (each.view or each.stamp)
            and each.label_hash in hashes
            and (not table or each.table_oid == table.oid)
        ),
        PostgresRanking(view),
    )
    found.other_labels = {
        each.stamp.label
        for each in gathering.rankings
        if each is not found and each.stamp and table and each.table_oid == table.oid
    }
    return inspection.inspect(session, found)


@dataclass
class _Gathering:
    """Sorts into rankings the objects that have no stamp, or one that matches a pattern."""

    session: "PostgresSession"
    pattern: str
    #: The oid of a view to include, whatever its stamp says.
    view: int = 0
    rankings: list[PostgresRanking] = field(default_factory=list)
    _tables: dict[Name | int, tables.PostgresTable | None] = field(default_factory=dict)

    def __post_init__(self) -> None:
        rows = self.session.rows(_OBJECTS, PREFIX, objects.NAME, self.pattern, self.view)
        self.current_schema = self.session.value("SELECT current_schema()")
        self.items = {row.rows: row.reads[0] for row in rows if row.rows and row.reads}
        for row in rows:
            stamp = row.description and _read(row.description)
            if row.kind == "view":
                self._add_view(row, stamp, row.reads, row.description.partition("\n")[2])
            else:
                self._place(row, stamp)

    def _table(self, which: Name | int | None) -> tables.PostgresTable | None:
        if which and which not in self._tables:
            self._tables[which] = tables.read(self.session, which)
        return self._tables[which] if which else None

    def called(self, name: Name) -> PostgresRanking | None:
        table, schema = self._table(name), name.schema or self.current_schema
        for each in self.rankings:
            view = each.view
            if isinstance(view, PostgresObject) and table and view.oid == table.oid:
                return each
            if not view and (each.name.name, each.name.schema or self.current_schema) == (
                name.name,
                schema,
            ):
                return each
        return None

    def _add_view(
        self, row: Any, stamp: Stamp | None, reads: list[int], made_as: str = ""
    ) -> PostgresRanking:
        view = PostgresObject("view", Name(row.name, row.schema), made_as, oid=row.oid, stamp=stamp)
        name = Name(row.name, None if row.is_visible else row.schema)
        found = PostgresRanking(name, [view], stamp, reads=reads)
        found.label_hash = objects.label_hash(stamp.label if stamp else str(name))
        # An edited view may read other tables, or none.
        read = {self.items.get(oid, oid) for oid in reads}
        declared = (
            len(read) != 1 and stamp and stamp.ranking and self._table(stamp.ranking.table_name)
        )
        found.table_oid = declared.oid if declared else min(read, default=0)
        self.rankings.append(found)
        return found

    def _place(self, row: Any, stamp: Stamp | None) -> None:
        """Give an object to its ranking, or begin one that has no view."""
        match = re.match(objects.NAME, row.name, re.DOTALL)
        _, label_hash, checksum = match.groups() if match else ("", "", "")
        if stamp:
            label_hash, checksum = (
                objects.label_hash(stamp.label),
                str(stamp.more.get("checksum", "")),
            )
        elif "_" in checksum and row.root == row.table:
            return  # a detached partition's index, which is now the user's
        table_oid = row.root or self.items.get(row.rows, 0)
        table = self._table(row.table) if row.table else None
        part = PostgresObject(
            row.kind,
            Name(row.name, None if row.kind in ("column", "schema") else row.schema),
            f"{(row.description or '').partition(chr(10))[2]}\n{row.body or ''}",
            table and table.name,
            None if row.is_valid else "invalid",
            checksum,
            row.oid,
            row.attnum,
            stamp,
            bool(row.is_partitioned),
        )
        owner = self._owner(row, label_hash, table_oid) or self._new_owner(
            row, part, label_hash, table_oid
        )
        if owner:
            owner.objects.append(part)
            if stamp and not owner.view and not (owner.stamp and owner.stamp.ranking):
                owner.stamp = stamp
            if row.rows in owner.reads:
                owner.tally = part

    def _owner(self, row: Any, label_hash: str, table_oid: int) -> PostgresRanking | None:
        if owner := next((each for each in self.rankings if row.rows in each.reads), None):
            return owner
        for each in self.rankings:
            if each.label_hash != label_hash:
                continue
            table = row.kind == "function" and self._table(each.table_oid)
            if (
                table.name.schema == row.schema
                if table
                else table_oid and each.table_oid == table_oid
            ):
                return each
        return None

    def _new_owner(
        self, row: Any, part: PostgresObject, label_hash: str, table_oid: int
    ) -> PostgresRanking | None:
        stamp, table = part.stamp, self._table(table_oid)
        if not stamp and (adopter := self._unstamped_view(row, label_hash, table_oid)):
            return adopter
        if not stamp:
            stem = re.sub(objects.NAME, r"\1", row.name, flags=re.DOTALL)
            name = Name(stem or row.name, table and table.short.schema)
        elif not stamp.ranking:
            try:
                name = Name.parse(stamp.label, "The label")
            except UsageError:
                name = Name(row.name)
        elif self._is_declared_here(part, table_oid):
            name = stamp.ranking.view_name
        elif part.table:
            return None  # a copy, such as CREATE TABLE … (LIKE … INCLUDING ALL) makes
        else:  # its name would mean another schema's ranking, so it goes by its own
            self.rankings.append(PostgresRanking(Name(row.name), [part], label_hash=label_hash))
            return None
        if not (owner := self.called(name)):
            self.rankings.append(
                owner := PostgresRanking(name, label_hash=label_hash, table_oid=table_oid)
            )
        return owner

    def _is_declared_here(self, part: PostgresObject, table_oid: int) -> bool:
        """Whether the names in its declaration mean, to this session, what they meant to `create`."""
        assert part.stamp and part.stamp.ranking
        ranking, declared = part.stamp.ranking, self._table(part.stamp.ranking.table_name)
        if table_oid:
            return bool(declared and declared.oid == table_oid)
        if part.kind == "schema":
            schema = ranking.view_name.schema or self.current_schema or ""
            return part.name.name == objects.schema_name(part.stamp.label, part.checksum, schema)
        return part.name.schema == (
            declared.name.schema if declared else ranking.table_name.schema or self.current_schema
        )

    def _unstamped_view(self, row: Any, label_hash: str, table_oid: int) -> PostgresRanking | None:
        """As after a restore of a dump that was made with --no-comments."""
        for view in self.session.rows(_UNSTAMPED_VIEWS, read := row.rows or table_oid):
            labels = (str(Name(view.name, schema)) for schema in (None, view.schema))
            if row.rows or label_hash in map(objects.label_hash, labels):
                found = self._add_view(view, None, [read])
                if row.kind != "schema":
                    found.label_hash = label_hash
                return found
        return None
