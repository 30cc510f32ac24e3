"""A ranking's objects on MySQL: invisible virtual columns or a tally, an index, and a view."""

from collections.abc import Sequence
from functools import cached_property
from typing import ClassVar

from sqlglot import exp

from wilsonsql.declaration.layout import truth
from wilsonsql.engines.common import catalog, fingerprints
from wilsonsql.engines.common.catalog import SchemaObject
from wilsonsql.engines.common.layout import PortableLayout
from wilsonsql.engines.mysql.objects import TRIGGERS, MySQLObject, slot
from wilsonsql.engines.mysql.tally import MySQLTally
from wilsonsql.engines.mysql.templates import SQL
from wilsonsql.options import Role
from wilsonsql.scores.recipe import Stage
from wilsonsql.syntax import dialects, expressions
from wilsonsql.syntax.expressions import column, substitute
from wilsonsql.syntax.names import Name

_LONGEST_COMMENT = 1024


class MySQLLayout(PortableLayout):
    templates = SQL
    object_class = MySQLObject
    has_indexes = True
    #: Whether ALTER TABLE has IF NOT EXISTS, and CREATE TRIGGER has OR REPLACE.
    has_conditional_ddl: ClassVar[bool] = False
    tally_class: ClassVar[type[MySQLTally]] = MySQLTally

    def name(self, job: str) -> Name:
        tag = slot(self.generation) if job in TRIGGERS else self.tag
        return super().name(f"{tag}_{job}")

    def owns(self, each: MySQLObject) -> bool:
        """Whether an installed object has one of the names that this layout gives."""
        return each.tag == self.tag or (self.has_tally and each.tag == slot(self.generation))

    def sort_key(self, tiebreak: exp.Expr) -> exp.Expr:
        """As its virtual column holds it, if it needs one."""
        bare = not self.indexes_counters or isinstance(tiebreak, exp.Column)
        return tiebreak if bare else exp.cast(tiebreak, "double")

    def epoch(self, time: exp.Expr, role: Role) -> exp.Expr:
        known = self.tables and isinstance(time, exp.Column)
        if known and self.tables[role].column(time.name).category == "instant":
            return dialects.native("CAST(UNIX_TIMESTAMP({0}) AS DOUBLE)", time)
        return super().epoch(time, role)

    def as_number(self, sql: str) -> str:
        return f"(({sql}) + 0)"  # which leaves a whole number whole, and makes a FLOAT a double

    @cached_property
    def tally(self) -> MySQLTally:
        return self.tally_class(self)

    @cached_property
    def _virtual(self) -> tuple[Stage, Stage]:
        """For counters: each virtual column's value, by job; and the view's, over the table."""
        row = {s: _unfailing(node) for s, node in (self.recipe.inputs | self.arguments).items()}
        values = {s: substitute(node, row) for s, node in self.recipe.shown().items()}
        values |= self.own_order
        if self.condition is not None:  # there are no partial indexes
            values["is_ranked"] = truth(self.condition)
        columns: Stage = {}
        for stage in self.stages(staged=False):
            columns |= {symbol: substitute(node, row) for symbol, node in stage.items()}
            row |= {symbol: exp.column(self.name(symbol).name) for symbol in stage}
        for job in ("tiebreak", "pinned", "is_ranked"):
            if job in values and not isinstance(values[job], exp.Column):
                columns[job] = _unfailing(values[job])
        held = columns.keys() & {*self.recipes, *values}
        return columns, values | {job: exp.column(self.name(job).name) for job in held}

    def sort_keys(self, order: Sequence[str]) -> list[str]:
        """For counters: the table's columns that give an order of the view's."""
        values = self._virtual[1]
        return [self.sql(values.get(name) or column(name)) for name in order]

    @property
    def is_ranked(self) -> list[str]:
        """For counters: the column that holds --where, if there is one."""
        return [self.name("is_ranked").name] * (self.condition is not None)

    def query(self) -> str:
        if not self.is_indexed:
            return super().query()
        if self.has_tally:
            return self.tally.query()
        return self.select(self._virtual[1], self.table(), *(f"{c} = 1" for c in self.is_ranked))

    def _column(self, name: str, node: exp.Expr, job: str = "") -> SchemaObject:
        value, score = self.sql(node), self.name("score").name
        sql = self.render("column", name=name, value=value, job=job, score=score)
        return MySQLObject("column", Name(name), sql, self.table_name(), None, score, (value,))

    def _index(self, job: str, table: Name, keys: Sequence[str]) -> SchemaObject:
        name, keys = self.name(job).name, tuple(dict.fromkeys(keys))
        fits = job == "order" and len(self.declaration) <= _LONGEST_COMMENT
        sql = self.render("index", name=name, keys=keys, stamp=fits and self.declaration)
        return MySQLObject("index", Name(name), sql, table, parts=keys)

    @cached_property
    def storage(self) -> list[SchemaObject]:
        if self.has_tally:
            name, tally = self.name("tally"), self.tally
            sql = self.render("tally", tally=tally, table=name)
            table = MySQLObject("table", name, sql, parts=(*tally.computed.values(),))
            return [table, *(self._index(job, name, keys) for job, keys in tally.indexes.items())]
        if not self.is_indexed:
            return []
        on, parents = self.table_name(), [*map(self.quote, self.ranking.within_columns)]
        made = [self._column(self.name(j).name, node, j) for j, node in self._virtual[0].items()]
        for job, order in catalog.indexes(self.ranking).items():
            made.append(self._index(job, on, [*self.is_ranked, *self.sort_keys(order)]))
        if named := self.ranking.score_column:
            made.append(self._column(named, self._virtual[1]["score"]))
            made.append(self._index("column", on, [*parents, self.quote(named)]))
        return made

    @cached_property
    def triggers(self) -> list[SchemaObject]:
        if not self.has_tally:
            return []
        made = zip(TRIGGERS.items(), self.statements("triggers", tally=self.tally), strict=True)
        return [
            MySQLObject("trigger", self.name(job), sql, self.table_name(role))
            for (job, role), sql in made
        ]

    @property
    def keys(self) -> str:
        facts = (self.tally.cascades, self.tally.vote_key) if self.has_tally else ()
        return fingerprints.of(*facts) if any(facts) else ""


def _unfailing(node: exp.Expr) -> exp.Expr:
    """A query takes the logarithm of 0 as NULL, but in a virtual column it fails the write."""
    node = node.copy()
    for call in reversed(list(node.find_all(exp.Ln, exp.Log))):
        place = "expression" if call.expression else "this"
        call.set(place, expressions.fill("CASE WHEN x > 0 THEN x END", x=call.args[place]))
    return node
