"""A ranking's objects on SQLite."""

from collections.abc import Sequence
from functools import cached_property

from sqlglot import exp

from wilsonsql.engines.common import catalog, fingerprints
from wilsonsql.engines.common.catalog import SchemaObject
from wilsonsql.engines.common.layout import PortableLayout
from wilsonsql.engines.common.templates import Templates
from wilsonsql.engines.sqlite.tally import SQLiteTally
from wilsonsql.scores.recipe import Stage
from wilsonsql.syntax import expressions
from wilsonsql.syntax.names import Name

SQL = Templates("sqlite")
#: How the names of a tally's objects end, in the order of their templates.
TABLES = ("tally", "replace_candidates")
TRIGGERS = (
    *("item_insert", "item_update", "item_delete"),
    *("before_insert", "before_update", "vote_insert", "vote_update", "vote_delete"),
)


class SQLiteObject(SchemaObject):
    @cached_property
    def fingerprint(self) -> str:
        """A column's text is in its table's. Only its expression counts."""
        expression = self.sql.partition("*/")[2].partition(") VIRTUAL")[0]
        return fingerprints.of(
            fingerprints.tokens(expression if self.kind == "column" else self.sql)
        )


class SQLiteLayout(PortableLayout):
    templates = SQL
    object_class = SQLiteObject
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
        scored = recipe.shown() | {s: each.expression() for s, each in self.recipes.items()}
        row = recipe.inputs | self.arguments
        return {s: expressions.substitute(node, row) for s, node in scored.items()} | self.own_order

    def sort_keys(self, values: Stage, order: Sequence[str]) -> list[str]:
        return [self.sql(values[name]) if name in values else self.quote(name) for name in order]

    def query(self) -> str:
        if not self.is_indexed:
            return super().query()
        if self.has_tally:
            return self.tally.query()
        return self.select(self.values, self.table(), self.filter)

    def _index(self, job: str, table: Name, keys: Sequence[str], where: str | None) -> SchemaObject:
        name, stamp = self.name(job), self.declaration if job == "order" else None
        sql = self.render("index", name=name, table=table, stamp=stamp, keys=keys, condition=where)
        return SQLiteObject("index", name, sql, table)

    def _of_tally(self, kind: str, jobs: Sequence[str]) -> list[SchemaObject]:
        made = zip(jobs, self.statements(f"{kind}s", tally=self.tally), strict=True)
        return [SQLiteObject(kind, self.name(job), sql) for job, sql in made]

    @cached_property
    def storage(self) -> list[SchemaObject]:
        if self.has_tally:
            on, indexes = self.name("tally"), self.tally.indexes.items()
            made = [self._index(job, on, keys, None) for job, keys in indexes]
            return [*self._of_tally("table", TABLES), *made]
        if not self.is_indexed:
            return []
        table, orders = self.table_name(), catalog.indexes(self.ranking)
        objects = [
            self._index(job, table, self.sort_keys(self.values, order), self.filter)
            for job, order in orders.items()
        ]
        if name := self.ranking.score_column:
            keys = self.sort_keys(
                self.values | {"score": expressions.column(name)}, orders["order"]
            )
            objects.append(SQLiteObject("column", Name(name), self.render("column"), table))
            objects.append(self._index("column", table, keys, self.filter))
        return objects

    @cached_property
    def triggers(self) -> list[SchemaObject]:
        return self._of_tally("trigger", TRIGGERS) if self.has_tally else []

    @property
    def keys(self) -> str:
        if not self.has_tally:
            return ""
        uniques = self.tables["votes"].uniques
        return fingerprints.of([(unique.columns, unique.plain, unique.where) for unique in uniques])
