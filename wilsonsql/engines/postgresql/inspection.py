"""Looks over a ranking that was found: what has been renamed, edited or lost since it was made."""

import dataclasses
import json
import re
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

from wilsonsql.declaration.ranking import Ranking
from wilsonsql.declaration.stamp import FORMAT
from wilsonsql.engines.postgresql import objects, readers, renames, text, viewdefs
from wilsonsql.engines.postgresql.layout import Format1Layout, PostgresLayout
from wilsonsql.engines.postgresql.objects import PostgresObject, PostgresRanking
from wilsonsql.errors import DatabaseError
from wilsonsql.lifecycle import checks
from wilsonsql.lifecycle.results import Problem, State
from wilsonsql.syntax import shell
from wilsonsql.syntax.names import Name

if TYPE_CHECKING:
    from wilsonsql.engines.postgresql.session import PostgresSession


@dataclasses.dataclass
class Inspection:
    session: "PostgresSession"
    found: PostgresRanking

    def run(self) -> PostgresRanking:
        found = self.found
        found.ranking = found.declared
        if found.view:
            found.columns = self._view.columns
            found.objects += [*self._readers(found.view), *self._unstamped_column()]
            if self.session.value("SELECT row_security_active($1::oid)", found.table_oid):
                found.notes.append("row security applies, so only this role's rows can be checked")
        if found.view and found.ranking:
            renames.follow(self.session, found, self._view)
        elif found.ranking:
            found.problems += self._lost_tables(found.ranking)
        for n, each in enumerate(found.objects):
            if damage := dict(self._damage(each)):
                state: State = "edited" if "edited" in damage.values() else "invalid"
                found.objects[n] = dataclasses.replace(each, state=state)
            if each == found.tally and found.ranking and not found.problems:
                create = found.ranking.command()
                fixes = {"edited": f"{create} --replace"}
                found.problems += (Problem(s, d, fixes.get(d, create)) for s, d in damage.items())
        return found

    @cached_property
    def _view(self) -> Any:
        assert self.found.view
        return self.session.query("view", self.found.view.oid)[0]

    def _readers(self, view: PostgresObject) -> Iterator[PostgresObject]:
        declared = self.found.declared
        by_name = declared.functions if declared else objects.MARKS
        for row in readers.installed(self.session, view.oid, by_name):
            name = Name(row.name, row.schema)
            yield PostgresObject("function", name, checksum=row.suffix, oid=row.oid)

    def _unstamped_column(self) -> Iterator[PostgresObject]:
        """The view reads every column of its index, but for the one that stores its score."""
        for index in () if self.found.stamp else self.found.parts:
            for oid, attnum, name in self.session.query("generated_keys", index.oid):
                if name not in self._view.reads.get(str(oid), ()):
                    yield PostgresObject(
                        "column", Name(name), "", index.table, oid=oid, attnum=attnum
                    )

    def _lost_tables(self, declared: Ranking) -> Iterator[Problem]:
        """What a DROP … CASCADE leaves, when it takes the view with a table or a column."""
        try:
            checks.resolve(self.session, declared)
        except DatabaseError as error:
            drop, reason = shell.join("wilsonsql", "drop", self.found.name), error.cause.rstrip(".")
            yield from (Problem(str(o), "left over", drop, reason) for o in self.found.objects)

    def _damage(self, each: PostgresObject) -> Iterator[tuple[str, State]]:
        if not (each.stamp and each.stamp.ranking):
            return
        if each.kind == "schema":
            yield from self._damage_in(each)
        elif each.kind == "function":
            if objects.text_hash(each.sql) != (each.stored or each.stamp.more.get("body")):
                yield str(each), "edited"
        elif self._is_view_edited if each.kind == "view" else self._is_column_edited(each):
            yield str(each), "edited"

    def _damage_in(self, schema: PostgresObject) -> Iterator[tuple[str, State]]:
        checksums = text.render("tally/checksums", home="$1::oid")
        actual = self.session.value(checksums, schema.oid) or {}
        invalid = [name for (name,) in self.session.query("invalid_indexes", schema.oid)]
        try:
            stored = json.loads(schema.stored).items()
        except (ValueError, AttributeError):
            yield str(schema), "edited"
            return
        for name, checksum in stored:
            if name in invalid or name not in actual:
                yield f"{schema.name}.{name}", "invalid" if name in invalid else "missing"
            elif actual[name] != checksum:
                yield f"{schema.name}.{name}", "edited"

    def _is_column_edited(self, column: PostgresObject) -> bool:
        """The column that serves the view is generated as the view's own score is."""
        found = self.found
        if not (column.kind == "column" and found.view and found.declared):
            return False
        if column.checksum != PostgresLayout.of(found.declared, found.stamp).checksums.get(
            "column"
        ):
            return False
        score = self.session.ask("generated_as", column.oid, column.attnum)
        return not (score and (self._is_view_edited or viewdefs.contains(self._view.query, score)))

    @cached_property
    def _is_view_edited(self) -> bool:
        found, view = self.found, self._view
        assert found.stamp and found.ranking and found.view
        if not view.is_invoker or found.stamp.format == FORMAT:
            return not (view.is_invoker and viewdefs.is_alike(found.view.stored, view.query))
        # Format 1 kept no copy of the query.
        kept = {part.kind: part for part in found.parts if part.kind == "function"}
        layout = dataclasses.replace(Format1Layout.of(found.ranking, found.stamp), kept=kept)
        if len(view.columns) != len(layout.columns):
            return True
        if found.ranking.tallied:
            return bool(re.search(r"(?m)^ {1,2}(WHERE|LIMIT|GROUP|UNION)\b", view.query))
        return not self.session.plan_alike(f"TABLE {found.view.name.sql}", layout.select(), found)
