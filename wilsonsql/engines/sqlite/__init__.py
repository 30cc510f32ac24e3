"""SQLite: an expression index, or a tally kept by triggers, and a view that reads it."""

import sqlite3
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import ClassVar

from sqlglot import exp

from wilsonsql.declaration.ranking import Ranking
from wilsonsql.engines import marks, plain
from wilsonsql.engines.base import Database, name_taken, needs_database
from wilsonsql.engines.catalog import Part
from wilsonsql.lifecycle.features import Feature
from wilsonsql.engines.layout import Layout, relation
from wilsonsql.engines.live import LiveEngine
from wilsonsql.engines.session import Session
from wilsonsql.engines.sqlite.session import connect
from wilsonsql.engines.sqlite.triggers import Triggered, marked_index
from wilsonsql.engines.tally import Tally
from wilsonsql.errors import DatabaseError, UsageError
from wilsonsql.lifecycle.steps import Migration, Step
from wilsonsql.scores.recipe import Stage
from wilsonsql.syntax import dialects, expressions
from wilsonsql.syntax.names import Name

#: Every object that a ranking may have beside its view and its column, by job.
_JOBS = {
    **dict.fromkeys(("item_insert", "item_update", "item_delete"), "TRIGGER"),
    **dict.fromkeys(("vote_insert", "vote_update", "vote_delete"), "TRIGGER"),
    **dict.fromkeys(("before_insert", "before_update"), "TRIGGER"),
    **dict.fromkeys(("order", "column"), "INDEX"),
    **dict.fromkeys(("rivals", "tally"), "TABLE"),
}
_REMOVAL = ("view", "trigger", "index", "column", "table")
# A savepoint works both inside a migration tool's transaction and outside one.
_BEGIN = Step("Do all of this, or none", ("SAVEPOINT wilsonsql",))
_END = Step("Keep it", ("RELEASE wilsonsql",))


class SQLite(LiveEngine):
    can: ClassVar = {
        Feature.SCRIPT: "expression index",
        Feature.CONNECT: "yes",
        Feature.MIGRATION: "yes",
        Feature.VOTES: "tally by triggers",
        Feature.DECAY: "plain view",
        Feature.PRIOR_TABLE: "plain view",
        Feature.COLUMN: "virtual column",
    }
    client = "sqlite3 -bail DATABASE < FILE"
    parameter = "?{}"

    def connect(self, db: Database, *, writing: bool) -> AbstractContextManager[Session]:
        return connect(db, writing=writing)

    def tag(self, ranking: Ranking, generation: int = 0) -> str:
        return ""  # one transaction swaps the objects, so the new may have the names of the old

    def require(self, ranking: Ranking) -> None:
        super().require(ranking)
        for name in (ranking.view_name, *ranking.tables.values()):
            if name.schema:
                raise UsageError(
                    f"On SQLite a ranking is in one file with its tables, so {name} has no schema.",
                    f"Write {Name(name.name)}, and give that file as --db.",
                )

    def check(self, session: Session, layout: Layout) -> None:
        try:
            session.rows("SELECT SQRT(1), LN(1), EXP(1), POWER(1, 1), FLOOR(1), SIGN(1)")
        except sqlite3.OperationalError:
            raise DatabaseError(
                f"This SQLite ({sqlite3.sqlite_version}) lacks the built-in math functions.",
                "Use 3.35 or later, built with SQLITE_ENABLE_MATH_FUNCTIONS, in every client.",
            ) from None
        for unique in layout.tables["votes"].uniques if _is_tallied(layout) else ():
            if not unique.columns:
                raise DatabaseError(
                    f"The unique index {unique.name} has only expressions, so a trigger cannot "
                    "find the vote that a REPLACE deletes.",
                    "Index a generated column in place of the expression.",
                )

    def parts(self, layout: Layout) -> list[Part]:
        if layout.is_plain:
            parts, select = [], plain.select(layout)
        elif layout.ranking.votes:
            parts, select = Triggered(layout).parts(), Tally(layout).select("CROSS JOIN")
        else:
            values = _values(layout)
            parts = _indexes(layout, values)
            select = (
                f"{layout.select(values)}\nFROM {layout.table()}{layout.where(layout.condition)}"
            )
        view = f"CREATE VIEW {layout.view} /* {layout.mark} */ AS\n{select}"
        return [*parts, Part("view", layout.ranking.view_name, None, view)]

    def raw_query(self, layout: Layout) -> str | None:
        if layout.ranking.tallied:
            return None
        values = _values(layout)
        parent = (f"{layout.sql(c)} = ?{n}" for n, c in enumerate(layout.parents.values(), 1))
        keys = ", ".join(f"{layout.sql(values[symbol])} DESC" for symbol in layout.order)
        where = layout.where(*parent, layout.condition)
        return f"SELECT * FROM {layout.table()}{where}\nORDER BY {keys} LIMIT 20"

    def change(self, old: Sequence[Part], new: Layout | None) -> list[Step]:
        old = sorted(old, key=lambda part: _REMOVAL.index(part.kind))
        steps = [Step(f"Drop {part}", (self._drop(part),)) for part in old]
        if new is None:
            return steps
        for part in self.parts(new):
            statement = part.definition
            if part.kind == "column":
                statement = f"ALTER TABLE {new.table()} ADD COLUMN {statement}"
            steps.append(Step(f"Create {part}", (statement,), quiet=part.kind == "trigger"))
        # SQLite does not look at a view's query until it is read.
        tried = Step("Try the view", (f"SELECT * FROM {new.view} LIMIT 0",), quiet=True)
        return [*steps, *self.repair(new), tried]

    def _drop(self, part: Part) -> str:
        name = relation(part.name, self.dialect)
        if part.kind == "column" and part.table:
            return f"ALTER TABLE {relation(part.table, self.dialect)} DROP COLUMN {name}"
        return f"DROP {part.kind.upper()} IF EXISTS {name}"

    def repair(self, layout: Layout) -> list[Step]:
        return [Step("Count the votes", Triggered(layout).recount())] if _is_tallied(layout) else []

    def create_blind(self, layout: Layout, *, replace: bool) -> list[Step]:
        if _is_tallied(layout) and not layout.tables:
            raise needs_database("the unique keys by which a REPLACE deletes votes are")
        ours = marks.PREFIX if replace else layout.mark
        return [*self._clear(layout.ranking.view_name, ours, replace), *self.change([], layout)]

    def drop_blind(self, view: Name) -> list[Step]:
        return self._clear(view, marks.PREFIX, True)

    def _clear(self, view: Name, ours: str, replace: bool) -> list[Step]:
        """Remove the ranking if it is there, unless its view lacks the text `ours`."""

        def text(value: str) -> str:
            return dialects.render(exp.Literal.string(value), "sqlite")

        def fail(message: str, condition: str) -> str:
            # Outside a trigger, a bad path is the only way to raise an error in our own words.
            path = f"{text(message)} || SUBSTR(name, 1, 0)"
            return f"SELECT JSON_EXTRACT('{{}}', {path}) FROM sqlite_master WHERE {condition}"

        stem = marks.stem(view.name)
        checks = (
            fail(
                name_taken(view, replace=replace),
                f"name = {text(view.name)} COLLATE NOCASE AND NOT INSTR(sql, {text(ours)})",
            ),
            fail(f"{view} has a --column. Give --db to remove it.", f"name = '{stem}_column'"),
        )
        drops = [f"DROP {kind} IF EXISTS {stem}_{job}" for job, kind in _JOBS.items()]
        drops.insert(0, self._drop(Part("view", view)))
        return [Step("Check the name", checks), Step(f"Drop what there is of {view}", (*drops,))]

    def migration(
        self, db: Database, ranking: Ranking, *, replace: bool, previous: Ranking | None = None
    ) -> Migration:
        up, down, made = super().migration(db, ranking, replace=replace, previous=previous)
        return Migration([_BEGIN, *up, _END], [_BEGIN, *down, _END], made)

    def enclosed(self, steps: list[Step]) -> list[Step]:
        return steps if steps[0] is _BEGIN else [_BEGIN, *steps, _END]


def _is_tallied(layout: Layout) -> bool:
    return bool(layout.ranking.votes) and not layout.is_plain


def _values(layout: Layout) -> Stage:
    """Each of the view's values, over the table's row."""
    scored = layout.derived | {"score": layout.recipe.expression()}
    row = layout.recipe.inputs | layout.arguments
    bound = {symbol: expressions.substitute(node, row) for symbol, node in scored.items()}
    return layout.keys | layout.parents | bound | layout.own_order | layout.extras


def _indexes(layout: Layout, values: Stage) -> list[Part]:
    def index(job: str, values: Stage) -> Part:
        keys = ",\n  ".join(layout.sql(values[s]) for s in (*layout.parents, *layout.order))
        return marked_index(layout, job, layout.table_name(), keys, layout.where(layout.condition))

    parts = [index("order", values)]
    if name := layout.ranking.score_column:
        score = layout.sql(values["score"])
        column = f"{layout.quote(name)} REAL /* {layout.mark} */ AS ({score}) VIRTUAL"
        parts.append(Part("column", Name(name), layout.table_name(), column))
        parts.append(index("column", values | {"score": expressions.column(name)}))
    return parts


ENGINE = SQLite("sqlite")
