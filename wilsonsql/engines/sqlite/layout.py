"""A ranking's objects on SQLite."""

from collections.abc import Sequence
from functools import cached_property

from sqlglot import exp

from wilsonsql.engines.common import fingerprints
from wilsonsql.engines.common.catalog import SchemaObject
from wilsonsql.engines.common.layout import PortableLayout
from wilsonsql.engines.sqlite.tally import SQLiteTally
from wilsonsql.scores.recipe import Stage
from wilsonsql.syntax import expressions
from wilsonsql.syntax.names import Name

#: How the names of a tally's objects end, in the order of their templates.
TABLES = ("tally", "replace_candidates")
TRIGGERS = (
    *("item_insert", "item_update", "item_delete"),
    *("before_insert", "before_update", "vote_insert", "vote_update", "vote_delete"),
)


def fingerprint(kind: str, sql: str) -> str:
    """A column's text is in its table's. Only its expression counts."""
    if kind == "column":
        sql = sql.partition("*/")[2].partition(") VIRTUAL")[0]
    return fingerprints.of(fingerprints.tokens(sql))


class SQLiteLayout(PortableLayout):
    has_indexes = True

    def sort_key(self, tiebreak: exp.Expr) -> exp.Expr:
        """Every value sorts above this one, so a page's comparisons skip no NULL."""
        return expressions.fill("COALESCE(x, -1e308)", x=tiebreak)

    def as_number(self, sql: str) -> str:
        return f"CASE WHEN TYPEOF({sql}) = 'integer' THEN {sql} ELSE {self.as_double(sql)} END"

    @cached_property
    def tally(self) -> SQLiteTally:
        return SQLiteTally(self)

    @cached_property
    def values(self) -> Stage:
        """For counters: the view's own columns, over the table's row."""
        recipe = self.recipe
        scored = recipe.shown() | {"score": recipe.expression()}
        row = recipe.inputs | self.arguments
        return {s: expressions.substitute(node, row) for s, node in scored.items()} | self.own_order

    def sort_keys(self, values: Stage) -> list[str]:
        order = self.ranking.order
        return [self.sql(values[name]) if name in values else self.quote(name) for name in order]

    def query(self) -> str:
        if not self.is_indexed:
            return super().query()
        if self.has_tally:
            return self.tally.query()
        return self.select(self.values, self.table(), self.filter)

    def view_fingerprint(self, sql: str) -> str:
        return fingerprint("view", sql)

    def _object(self, kind: str, job: str, sql: str, table: Name | None = None) -> SchemaObject:
        name = Name(self.ranking.score_column or "") if kind == "column" else self.name(job)
        return SchemaObject(kind, name, sql, table, job=job, fingerprint=fingerprint(kind, sql))

    def _index(self, job: str, table: Name, keys: Sequence[str], where: str | None) -> SchemaObject:
        names = {"index": self.relation(self.name(job)), "table": self.relation(table)}
        stamp = self.declaration if job == "order" else None
        sql = self.render("index", **names, stamp=stamp, keys=keys, condition=where)
        return self._object("index", job, sql, table)

    @cached_property
    def storage(self) -> list[SchemaObject]:
        if self.has_tally:
            made = zip(TABLES, self.statements("tables", tally=self.tally), strict=True)
            index = self._index("order", self.name("tally"), self.tally.index, None)
            return [*(self._object("table", job, sql) for job, sql in made), index]
        if not self.is_indexed:
            return []
        table, parents = self.table_name(), [*map(self.quote, self.ranking.within_columns)]
        objects = [self._index("order", table, parents + self.sort_keys(self.values), self.filter)]
        if name := self.ranking.score_column:
            sql = self.render(
                "column",
                table=self.table(),
                column=self.quote(name),
                comment=self.name("score").name,
                score=self.sql(self.values["score"]),
            )
            keys = parents + self.sort_keys(self.values | {"score": expressions.column(name)})
            objects.append(self._object("column", "score_column", sql, table))
            objects.append(self._index("column", table, keys, self.filter))
        return objects

    @cached_property
    def triggers(self) -> list[SchemaObject]:
        if not self.has_tally:
            return []
        made = self.statements("triggers", tally=self.tally, prefix=self.prefix)
        return [self._object("trigger", *pair) for pair in zip(TRIGGERS, made, strict=True)]

    @property
    def keys(self) -> str:
        if not self.has_tally:
            return ""
        uniques = self.tables["votes"].uniques
        return fingerprints.of([(unique.columns, unique.plain, unique.where) for unique in uniques])
