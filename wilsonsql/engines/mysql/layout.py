"""A ranking's objects on MySQL: invisible virtual columns or a tally, an index, and a view."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar

from sqlglot import exp

from wilsonsql.declaration.layout import truth
from wilsonsql.engines.common import fingerprints
from wilsonsql.engines.common.catalog import SchemaObject
from wilsonsql.engines.common.layout import PortableLayout
from wilsonsql.engines.mysql import objects, templates
from wilsonsql.engines.mysql.tally import MySQLTally
from wilsonsql.options import Role
from wilsonsql.scores.recipe import Stage
from wilsonsql.syntax import dialects, expressions
from wilsonsql.syntax.expressions import column, substitute
from wilsonsql.syntax.names import Name

_LONGEST_COMMENT = 1024


class MySQLLayout(PortableLayout):
    has_indexes = True
    #: Whether ALTER TABLE has IF NOT EXISTS, and CREATE TRIGGER has OR REPLACE.
    has_conditional_ddl: ClassVar[bool] = False
    #: Whether a trigger fires for a row that UPDATE IGNORE left as it was.
    fires_for_ignored_rows: ClassVar[bool] = False

    def render(self, template: str, **values: Any) -> str:
        if_not_exists = "IF NOT EXISTS " * self.has_conditional_ddl
        return templates.render(template, if_not_exists=if_not_exists, **values)

    def name(self, job: str) -> Name:
        tag = objects.slot(self.generation) if job in objects.TRIGGERS else self.tag
        return super().name(f"{tag}_{job}")

    def owns(self, each: objects.MySQLObject) -> bool:
        """Whether an installed object has one of the names that this layout gives."""
        return each.tag == self.tag or (
            self.has_tally and each.tag == objects.slot(self.generation)
        )

    def sort_key(self, tiebreak: exp.Expr) -> exp.Expr:
        """As its virtual column holds it, if it needs one."""
        bare = self.ranking.tallied or isinstance(tiebreak, exp.Column)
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
        return MySQLTally(self, self.fires_for_ignored_rows)

    @cached_property
    def _virtual(self) -> tuple[Stage, Stage]:
        """For counters: each virtual column's value, by job; and the view's, over the table."""
        row = {s: _unfailing(node) for s, node in (self.recipe.inputs | self.arguments).items()}
        values = {s: substitute(node, row) for s, node in self.recipe.shown().items()}
        values |= self.own_order
        if self.condition is not None:  # there are no partial indexes
            values["is_ranked"] = truth(self.condition)
        columns: Stage = {}
        for stage in self.recipe.stages():
            columns |= {symbol: substitute(node, row) for symbol, node in stage.items()}
            row |= {symbol: exp.column(self.name(symbol).name) for symbol in stage}
        for job in ("tiebreak", "pinned", "is_ranked"):
            if job in values and not isinstance(values[job], exp.Column):
                columns[job] = _unfailing(values[job])
        held = columns.keys() & {"score", *values}
        return columns, values | {job: exp.column(self.name(job).name) for job in held}

    @property
    def sort_keys(self) -> list[str]:
        """For counters: the table's columns that give the order."""
        values = self._virtual[1]
        return [self.sql(values.get(name) or column(name)) for name in self.ranking.order]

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

    def view_sql(self, stamp: str) -> str:
        has_where = self.has_tally or (self.is_indexed and self.is_ranked)
        query = self.query()
        return self.render("view", view=self.view, query=query, has_where=has_where, stamp=stamp)

    def view_fingerprint(self, sql: str) -> str:
        return objects.view_fingerprint(sql)

    def _column(self, name: str, node: exp.Expr, job: str = "") -> SchemaObject:
        table, value = self.table_name(), self.sql(node)
        comment = f"{self.name('score').name} of {table.name}"
        sql = self.render(
            "column",
            name=templates.quoted(name),
            type="BOOLEAN" if job in ("pinned", "is_ranked") else "DOUBLE",
            value=value,
            invisible=bool(job),
            comment=comment,
        )
        return objects.column(Name(name), table, sql, value, comment)

    def _index(self, job: str, table: Name, keys: Sequence[str]) -> SchemaObject:
        name, keys = self.name(job).name, list(dict.fromkeys(keys))
        fits = job == "order" and len(self.declaration) <= _LONGEST_COMMENT
        sql = self.render("index", name=name, keys=keys, stamp=fits and self.declaration)
        return objects.index(Name(name), table, sql, keys, None)

    @cached_property
    def storage(self) -> list[SchemaObject]:
        if self.has_tally:
            name, tally = self.name("tally"), self.tally
            sql = self.render("tally", tally=tally, table=name)
            table = objects.table(name, sql, tally.computed.values())
            return [table, self._index("order", name, tally.index)]
        if not self.is_indexed:
            return []
        on, parents = self.table_name(), [*map(self.quote, self.ranking.within_columns)]
        made = [self._column(self.name(j).name, node, j) for j, node in self._virtual[0].items()]
        made.append(self._index("order", on, [*self.is_ranked, *parents, *self.sort_keys]))
        if named := self.ranking.score_column:
            made.append(self._column(named, self._virtual[1]["score"]))
            made.append(self._index("column", on, [*parents, self.quote(named)]))
        return made

    @cached_property
    def triggers(self) -> list[SchemaObject]:
        if not self.has_tally:
            return []
        names = {job: self.name(job) for job in objects.TRIGGERS}
        made = self.statements(
            "triggers",
            tally=self.tally,
            key_columns=self.ranking.key_columns,
            names={job: self.relation(name) for job, name in names.items()},
            or_replace=self.has_conditional_ddl,
        )
        return [
            objects.trigger(name, self.table_name("table" if "item" in job else "votes"), sql)
            for (job, name), sql in zip(names.items(), made, strict=True)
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
