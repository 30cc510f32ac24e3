"""MySQL: invisible virtual columns, or a tally kept by triggers, under an index and a view.

DDL is not transactional here. New objects are built beside the old ones, under a tag of their own,
and replacing the view is what makes them the ranking. Every step can be run again, or undone.
"""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from typing import ClassVar

from wilsonsql.engines import marks, plain
from wilsonsql.engines.base import Database, name_taken, needs_database
from wilsonsql.engines.catalog import Found, Part
from wilsonsql.lifecycle.features import Feature
from wilsonsql.engines.layout import Layout
from wilsonsql.engines.live import LiveEngine
from wilsonsql.engines.mysql import references, schema, virtual, widths
from wilsonsql.engines.mysql.connection import SQL_MODE
from wilsonsql.engines.mysql.session import connect
from wilsonsql.engines.mysql.statements import fail_if, in_catalog, only_if, quoted, text
from wilsonsql.engines.mysql.triggers import Triggered
from wilsonsql.engines.session import Session
from wilsonsql.lifecycle.results import Problem
from wilsonsql.lifecycle.steps import Step
from wilsonsql.syntax.names import Name

#: How a statement starts that has others inside it, and so needs a DELIMITER in a script.
TRIGGER = "CREATE TRIGGER IF NOT EXISTS"

_REMOVAL: tuple[str, ...] = ("view", "trigger", "index", "column", "table")

_SETTINGS = {
    "sql_mode": f"'{SQL_MODE}'",
    "lock_wait_timeout": "1",
    "innodb_lock_wait_timeout": "1",
}


def _set(assignment: str) -> str:
    return "SET " + ",\n  ".join(assignment.format(*setting) for setting in _SETTINGS.items())


_RESTORE = Step(
    "Restore the session", (_set("{0} = @wilsonsql_{0}"),), transactional=False, quiet=True
)
_SET_UP = Step(
    "Wait for no lock longer than a second",
    (_set("@wilsonsql_{0} = @@{0}"), _set("{0} = {1}")),
    transactional=False,
    undo=_RESTORE,
    quiet=True,
)


class MySQL(LiveEngine):
    can: ClassVar = {
        Feature.SCRIPT: "index on virtual columns",
        Feature.CONNECT: "yes",
        Feature.MIGRATION: "yes",
        Feature.VOTES: "tally by triggers",
        Feature.DECAY: "plain view",
        Feature.PRIOR_TABLE: "plain view",
        Feature.COLUMN: "virtual column",
    }
    client = "mysql --default-character-set=utf8mb4 DATABASE < FILE"
    oldest: tuple[int, ...] = (8, 0, 29)
    #: Explains a query, and leaves its normal form in a warning.
    explain = "EXPLAIN FORMAT=TRADITIONAL"

    def connect(self, db: Database, *, writing: bool) -> AbstractContextManager[Session]:
        return connect(db, self.dialect, self.oldest, self.explain, writing=writing)

    def check(self, session: Session, layout: Layout) -> None:
        schema.check(session, layout)

    def outgrown(self, session: Session, layout: Layout) -> list[str]:
        return list(widths.outgrown(session, layout))

    def parts(self, layout: Layout) -> list[Part]:
        # A view can have no comment, so a condition that is always true holds the mark.
        mark = f"{text(layout.mark)} <> ''"
        if layout.is_plain:
            parts, select = [], plain.select(layout, condition=mark)
        elif layout.ranking.votes:
            tally = Triggered(layout)
            index = virtual.index(layout, "order", layout.name("tally"), tally.index)
            parts = [tally.part(), index, *tally.triggers()]
            select = tally.select("STRAIGHT_JOIN", mark)
        else:
            parts, values = virtual.indexed(layout)
            listed = f"{layout.sql(values['listed'])} = 1" if "listed" in values else None
            select = f"{layout.select(values)}\nFROM {layout.table()}{layout.where(listed, mark)}"
        view = Part("view", layout.ranking.view_name, None, select)
        return [*parts, *virtual.named_column(layout), view]

    def raw_query(self, layout: Layout) -> str | None:
        if layout.ranking.tallied:
            return None
        _, values = virtual.indexed(layout)
        tests = [f"{layout.sql(c)} = :p{n}" for n, c in enumerate(layout.parents.values(), 1)]
        tests += [f"{layout.sql(values['listed'])} = 1"] if "listed" in values else []
        keys = ", ".join(f"{layout.sql(values[symbol])} DESC" for symbol in layout.order)
        return f"SELECT * FROM {layout.table()}{layout.where(*tests)}\nORDER BY {keys} LIMIT 20"

    def change(self, old: Sequence[Part], new: Layout | None) -> list[Step]:
        if new is None:
            return [_SET_UP, *self._remove(old), _RESTORE]
        *parts, view = self.parts(new)
        # What an earlier try left may lack votes, so it is made anew.
        live = any(part.kind == "view" for part in old)
        before = [part for part in old if not live or _belongs(part, new)]
        old = [part for part in old if part not in before and part.kind != "view"]
        # The user's column may have the name of the old one, and so have to wait until that goes.
        late = virtual.named_column(new) if any(part.kind == "column" for part in old) else []
        # As the invoker, so that it shows no reader what the table's grants would hide.
        definition = f"CREATE OR REPLACE SQL SECURITY INVOKER VIEW {new.view} AS\n{view.definition}"
        return [
            _SET_UP,
            *self._remove(before),
            *self._make([part for part in parts if part not in late], new),
            *self._count(new),
            Step(f"Create {view}", (definition,), transactional=False, decisive=True),
            *self._remove(old),
            *self._make(late, new),
            _RESTORE,
        ]

    def finish(self, layout: Layout, found: Found, problems: Sequence[Problem]) -> list[Step]:
        old = [part for part in found.parts if part.kind != "view" and not _belongs(part, layout)]
        late = virtual.named_column(layout)
        mended = {(str(p), "left over") for p in old} | {(str(p), "missing") for p in late}
        if any((problem.subject, problem.state) not in mended for problem in problems):
            return []
        return [_SET_UP, *self._remove(old), *self._make(late, layout), _RESTORE]

    def repair(self, layout: Layout) -> list[Step]:
        steps = self._count(layout)
        return [_SET_UP, *steps, _RESTORE] if steps else []

    def _count(self, layout: Layout) -> list[Step]:
        return Triggered(layout).recount() if layout.ranking.votes and not layout.is_plain else []

    def _make(self, parts: Sequence[Part], layout: Layout) -> list[Step]:
        steps = []
        for group in _groups(parts):
            first = group[0]
            if first.kind == "trigger":
                statements = [f"{TRIGGER} {first.definition}"]
            elif first.kind == "table":
                columns = self._alter(first.name, Triggered(layout).additions())
                score = Part("column", Name("_score"), first.name)
                statements = [first.definition, *widths.widen(layout)]
                statements += only_if(f"NOT {_exists(score)}", columns)
            else:
                assert first.table
                clauses = [f"ADD {part.kind.upper()} {part.definition}" for part in group]
                statements = only_if(f"NOT {_exists(first)}", self._alter(first.table, clauses))
                if first.kind == "index" and layout.parents and not layout.ranking.votes:
                    parent = layout.ranking.within_columns[0]
                    statements[:0] = references.keep_indexes(first.table, parent)
            [undo] = self._remove(group)
            steps.append(Step(f"Create {_listed(group)}", (*statements,), False, undo))
        return steps

    def _remove(self, parts: Sequence[Part]) -> list[Step]:
        tables = {part.name.name for part in parts if part.kind == "table"}
        kept = (part for part in parts if not (part.table and part.table.name in tables))
        order = _REMOVAL
        if any(part.table and part.origin not in (None, part.table.name) for part in parts):
            order = (*order[1:], "view")  # only the view tells a renamed table from a copy
        steps = []
        for group in _groups(sorted(kept, key=lambda part: order.index(part.kind))):
            first = group[0]
            if first.kind in ("index", "column") and first.table:
                names = (quoted(Name(part.name.name)) for part in reversed(group))
                clauses = [f"DROP {first.kind.upper()} {name}" for name in names]
                statements = only_if(_exists(first), self._alter(first.table, clauses))
                if first.kind == "index" and not marks.OBJECT.fullmatch(first.table.name):
                    statements[:0] = references.release(first.table, first.name.name)
            else:
                name = quoted(first.name)
                statements = [f"DROP {first.kind.upper()} IF EXISTS {name}"]
            steps.append(Step(f"Drop {_listed(group)}", (*statements,), transactional=False))
        return steps

    def _alter(self, table: Name, clauses: Sequence[str]) -> str:
        """With LOCK=NONE the server refuses, rather than make writes wait."""
        online = ["LOCK=NONE"] * (not marks.OBJECT.fullmatch(table.name))
        return f"ALTER TABLE {quoted(table)}\n  " + ",\n  ".join([*clauses, *online])

    def create_blind(self, layout: Layout, *, replace: bool) -> list[Step]:
        if replace:
            raise needs_database("the objects that --replace must remove are")
        view = layout.ranking.view_name
        ours = f"LOCATE({text(marks.opening(layout.tag))}, view_definition)"
        taken = f"{in_catalog('tables', view)}\n  AND NOT {in_catalog('views', view, ours)}"
        checks = [fail_if(taken, name_taken(view, replace=False)), *schema.guards(layout)]
        step = Step("Check that the ranking can be made", (*checks,), False, quiet=True)
        return [step, *self.change([], layout)]

    def drop_blind(self, view: Name) -> list[Step]:
        raise needs_database("the objects that the ranking has are")

    def terminated(self, statement: str) -> str:
        if not statement.startswith(TRIGGER):
            return f"{statement};"
        return f"DELIMITER //\n{statement}//\nDELIMITER ;"


def _belongs(part: Part, layout: Layout) -> bool:
    """Whether the part, which is not the view, has the layout's tag."""
    label = f"{part.name.name} {part.definition if part.kind == 'column' else ''}"
    return f"{layout.name('').name}_" in label


def _groups(parts: Sequence[Part]) -> Iterator[list[Part]]:
    """The parts that one statement makes or drops: a run of columns, or any other part alone."""
    for _, group in itertools.groupby(parts, lambda p: p.table if p.kind == "column" else p):
        yield list(group)


def _listed(group: Sequence[Part]) -> str:
    return f"{len(group)} virtual columns of {group[0].table}" if group[1:] else str(group[0])


def _exists(part: Part) -> str:
    assert part.table
    catalog = {"column": "columns", "index": "statistics"}[part.kind]
    return in_catalog(catalog, part.table, f"{part.kind}_name = {text(part.name.name)}")


ENGINE = MySQL("mysql")
