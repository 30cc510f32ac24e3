"""Finds the rankings in a database, by the stamps on their objects or else by their names."""

import json
import re
from contextlib import suppress
from functools import cache, lru_cache, partial
from typing import TYPE_CHECKING, Any

from wilsonsql.declaration.stamp import PREFIX, Stamp
from wilsonsql.engines.postgresql import objects, tables
from wilsonsql.engines.postgresql.inspection import Inspection
from wilsonsql.engines.postgresql.objects import PostgresObject, PostgresRanking
from wilsonsql.errors import UsageError
from wilsonsql.syntax.names import Name

if TYPE_CHECKING:
    from wilsonsql.engines.postgresql.session import PostgresSession

_read = lru_cache(maxsize=256)(Stamp.read)


def stamp_of(session: "PostgresSession", view: Name) -> Stamp | None:
    comment = session.ask("view_comment", view.name, view.schema)
    return _read(comment) if comment and comment.startswith(PREFIX) else None


def rankings(session: "PostgresSession") -> list[PostgresRanking]:
    return [Inspection(session, found).run() for found in _Catalog(session).read("")]


def find(session: "PostgresSession", view: Name, ranked: Name | None) -> PostgresRanking:
    catalog, stamp = _Catalog(session), stamp_of(session, view)
    holder, table = catalog.table(view), catalog.table(ranked or 0)
    words = [view.name.replace('"', '""'), *([stamp.label] if stamp else [])]
    either = "|".join(re.escape(json.dumps(word)[1:-1]) for word in words)
    pattern = r"""[."]\s*({})\s*['"\\]""".format(either.replace(r"\$", r"(\$|\\u0024)"))
    namesakes = catalog.read(pattern, holder.oid if holder else 0)
    nearby = [each for each in namesakes if not table or each.table_oid == table.oid]
    hashes = {objects.label_hash(str(name)) for name in (view, Name(view.name))}
    unfinished = (r for r in nearby if not (r.view or r.stamp) and r.label_hash in hashes)
    found = catalog.called(view) or next(unfinished, PostgresRanking(view))
    found.other_labels = {each.stamp.label for each in nearby if each.stamp and each is not found}
    return Inspection(session, found).run()


class _Catalog:
    """Sorts objects into rankings. Many schemas may each have a ranking of one name."""

    def __init__(self, session: "PostgresSession") -> None:
        self.session = session
        self.table = cache(partial(tables.read, session))
        self.schema = session.value("SELECT current_schema()")
        self.rankings: list[PostgresRanking] = []
        #: The items' table of each tally, by the view through which that is read.
        self.items: dict[int, int] = {}

    def read(self, pattern: str, view: int = 0) -> list[PostgresRanking]:
        """From the objects that have no stamp, or one that matches; and from that view."""
        rows = self.session.query("objects", pattern, view, objects.NAME)
        self.items = {row.rows: row.reads[0] for row in rows if row.rows and row.reads}
        for row in rows:
            stamp = _read(row.description) if row.description else None
            stored = (row.description or "").partition("\n")[2]
            if row.kind == "view":
                self._add_view(row, row.reads, stamp, stored)
            else:
                self._add_part(row, stamp, stored)
        return self.rankings

    def called(self, name: Name) -> PostgresRanking | None:
        def whole(name: Name) -> Name:
            return Name(name.name, name.schema or self.schema)

        holder = self.table(name)
        for each in self.rankings:
            if (
                holder and each.view.oid == holder.oid
                if each.view
                else whole(each.name) == whole(name)
            ):
                return each
        return None

    def _add_view(
        self, row: Any, reads: list[int], stamp: Stamp | None = None, stored: str = ""
    ) -> PostgresRanking:
        name = Name(row.name, row.schema)
        view = PostgresObject("view", name, oid=row.oid, stamp=stamp, stored=stored)
        found = PostgresRanking(Name(row.name) if row.is_visible else name, [view], stamp)
        found.label_hash = objects.label_hash(stamp.label if stamp else str(found.name))
        # An edited view may read other tables, or none.
        read = {self.items.get(oid, oid) for oid in reads}
        table = self.table(found.declared.table_name) if len(read) != 1 and found.declared else None
        found.reads, found.table_oid = reads, table.oid if table else min(read, default=0)
        self.rankings.append(found)
        return found

    def _add_part(self, row: Any, stamp: Stamp | None, stored: str) -> None:
        match = re.match(objects.NAME, row.name, re.DOTALL)
        stem, label_hash, checksum = match.groups() if match else (row.name, "", "")
        if stamp:
            label_hash, checksum = objects.label_hash(stamp.label), stamp.more.get("checksum", "")
        elif "_" in checksum and row.root == row.table_oid:
            return  # a detached partition's index, which is now the user's
        part = PostgresObject(
            row.kind,
            Name(row.name, None if row.kind in ("column", "schema") else row.schema),
            row.body or "",
            row.table and Name(row.table, row.schema),
            None if row.is_valid else "invalid",
            checksum=str(checksum),
            oid=row.oid,
            attnum=row.attnum,
            stamp=stamp,
            is_partitioned=bool(row.is_partitioned),
            stored=stored,
        )
        table = row.root or self.items.get(row.rows, 0)
        owner = self._owner(row, label_hash, table)
        if not owner and not stamp:
            owner = self._unstamped_view(row, label_hash, table)
        if not owner:
            if not (name := self._name(part, stem, table)):
                return
            if not (owner := self.called(name)):
                self.rankings.append(owner := PostgresRanking(name))
                owner.label_hash, owner.table_oid = label_hash, table
        owner.objects.append(part)
        if not (owner.view or owner.declared or owner.name == Name(row.name)):
            owner.stamp = stamp or owner.stamp
        if row.rows in owner.reads:
            owner.tally = part

    def _owner(self, row: Any, label_hash: str, table: int) -> PostgresRanking | None:
        """The ranking that reads a tally, or else that has an object's label and its table."""
        readers = (each for each in self.rankings if row.rows in each.reads)
        owners = [*readers, *(each for each in self.rankings if each.label_hash == label_hash)]
        for each in owners:
            home = self.table(each.table_oid) if row.kind == "function" else None
            is_near = home.name.schema == row.schema if home else table == each.table_oid != 0
            if is_near or row.rows in each.reads:
                return each
        return None

    def _unstamped_view(self, row: Any, label_hash: str, table: int) -> PostgresRanking | None:
        """As after a restore of a dump that was made with --no-comments."""
        for view in self.session.query("unstamped_views", row.rows or table):
            labels = (str(Name(view.name, schema)) for schema in (None, view.schema))
            if row.rows or label_hash in map(objects.label_hash, labels):
                found = self._add_view(view, [row.rows or table])
                found.label_hash = found.label_hash if row.kind == "schema" else label_hash
                return found
        return None

    def _name(self, part: PostgresObject, stem: str, table_oid: int) -> Name | None:
        """What the ranking of an object that no view uses is called. None if it is not ours."""
        stamp, table = part.stamp, self.table(table_oid)
        if not stamp:
            return Name(stem or part.name.name, table.short.schema if table else None)
        if not stamp.ranking:
            with suppress(UsageError):
                return Name.parse(stamp.label, "The label")
            return Name(part.name.name)
        view, declared = stamp.ranking.view_name, self.table(stamp.ranking.table_name)
        if table:
            is_here = declared == table
        elif part.kind == "schema":
            schema = view.schema or self.schema or ""
            is_here = part.name.name == objects.schema_name(stamp.label, part.checksum, schema)
        else:
            home = declared.name if declared else stamp.ranking.table_name
            is_here = part.name.schema == (home.schema or self.schema)
        # Otherwise its declared name would mean another schema's ranking. An index or a column is
        # then a copy, such as CREATE TABLE … (LIKE … INCLUDING ALL) makes.
        return view if is_here else None if part.table else Name(part.name.name)
