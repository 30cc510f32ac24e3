"""A ranking's columns and order as PostgreSQL's SQL: what its view, index and readers all share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from sqlglot import exp

from wilsonsql.declaration.layout import Layout
from wilsonsql.declaration.ranking import Ranking
from wilsonsql.declaration.stamp import Stamp, digest
from wilsonsql.engines.postgresql import objects, text
from wilsonsql.engines.postgresql.objects import PostgresObject
from wilsonsql.engines.postgresql.tables import PostgresTable
from wilsonsql.options import Role
from wilsonsql.scores import beta
from wilsonsql.scores.sources import Source
from wilsonsql.syntax import dialects, names
from wilsonsql.syntax.expressions import call, column, columns_of, fill, number, total
from wilsonsql.syntax.names import Name

if TYPE_CHECKING:
    from wilsonsql.engines.postgresql.tally import Tally


@dataclass(frozen=True)
class PostgresLayout(Layout):
    """A ranking's parts go by these roles: function, column, index, column index, tally, top."""

    #: The view's schema, if a database has told it.
    schema: str | None = None
    #: By role, the installed objects that serve as they are, under the names that they have.
    kept: Mapping[str, PostgresObject] = field(default_factory=dict)
    #: The installed view's own names for its columns, if it is to keep them.
    aliases: Sequence[str] = ()

    def sql(self, node: exp.Expr) -> str:
        node = node.copy()
        for reference in node.find_all(exp.Column):
            reference.this.set("quoted", text.quote(reference.name) != reference.name)
        return text.escaped(dialects.render(node))

    def quote(self, name: str) -> str:
        return text.quote(name)

    def as_double(self, sql: str) -> str:
        return f"({sql})::float8"

    def as_number(self, sql: str) -> str:
        return sql  # a numeric may be too large for a double

    def as_text(self, sql: str) -> str:
        return f"{sql}::text"

    def epoch(self, time: exp.Expr, role: Role) -> exp.Expr:
        return exp.Anonymous(this="date_part", expressions=[fill("'epoch'"), time.copy()])

    def sort_key(self, tiebreak: exp.Expr) -> exp.Expr:
        return call("tiebreak", tiebreak)

    def pin(self, condition: exp.Expr) -> exp.Expr:
        return exp.paren(fill("first IS TRUE", first=condition))

    @classmethod
    def of(cls, ranking: Ranking, like: Stamp | None = None) -> "PostgresLayout":
        like = like or Stamp()
        return cls(ranking, dialects.find(dialects.POSTGRESQL), {}, like.label, like.generation)

    @property
    def sources(self) -> dict[Role, PostgresTable]:
        return {r: table for r, table in self.tables.items() if isinstance(table, PostgresTable)}

    def columns_indexed(self, role: Role) -> list[str]:
        """The columns of a table that the order depends on."""
        return columns_of(node for _, node in self.ranking.indexed(role))

    @property
    def target(self) -> Name:
        """The view, as the steps name it."""
        view = self.ranking.view_name
        return Name(view.name, self.schema or view.schema)

    @cached_property
    def offline(self) -> "PostgresLayout":
        """The same ranking, for any database."""
        return PostgresLayout(self.ranking, self.dialect, {}, self.label, self.generation)

    @cached_property
    def columns(self) -> list[str]:
        stored = self.ranking.tallied and self.ranking.score_column
        return list(dict.fromkeys([*super().columns, *filter(None, [stored or None])]))

    @property
    def has_own_scorer(self) -> bool:
        """Whether the ranking needs a function that is tuned to its risk."""
        return self.ranking.arguments.get("risk") != self.ranking.method.parameters.get("risk")

    @property
    def scorer(self) -> Name | None:
        if self.has_own_scorer and self.ranking.tallied:
            return Name(objects.TALLY_SCORER)
        return self.name("function") if self.has_own_scorer else None

    def scorer_definition(self) -> str:
        """It takes seconds to fit."""
        assert self.scorer
        definition = beta.score_function(self.relation(self.scorer), self.ranking.constant("risk"))
        return definition.partition("\n")[2].rstrip(";\n")

    @cached_property
    def tally(self) -> "Tally":
        from wilsonsql.engines.postgresql.tally import Tally

        return Tally(self)

    @cached_property
    def checksums(self) -> dict[str, str]:
        """Of each part that the ranking needs, by role, in the order in which they are made."""
        canonical = _Canonical(self.ranking, self.dialect)
        definitions: dict[str, object] = {}
        if self.ranking.tallied:
            definitions["tally"] = canonical.tally.fingerprint
        else:
            if self.has_own_scorer:
                definitions["function"] = self.ranking.risk
            if self.ranking.score_column:
                definitions["column"] = canonical.values["score"]
                definitions["column index"] = canonical.index()
            definitions["index"] = canonical.index()
        identity = self.label, [name.name for name in self.ranking.tables.values()], self.generation
        return {role: digest(*identity, role, each) for role, each in definitions.items()}

    def name(self, role: str) -> Name:
        if role == "column":
            return Name(self.ranking.score_column or "")
        if role in self.kept:
            return self.kept[role].name
        if role == objects.TOP:
            return Name(self.ranking.functions[role], self.target.schema)
        checksum = self.checksums[role]
        if role == "tally":
            return Name(objects.schema_name(self.label, checksum, self.target.schema or ""))
        return Name(objects.part_name(self.label, checksum), self.table_name().schema)

    @property
    def index_roles(self) -> list[str]:
        return [role for role in self.checksums if role.endswith("index")]

    def scored(self, source: Source, row_arguments: Mapping[str, exp.Expr]) -> dict[str, exp.Expr]:
        """The counts to show, the score and the default tiebreak, over the source's inputs."""
        method = self.ranking.method
        counts = source.counts(
            votes=lambda node: call("votes", node), amount=lambda node: call("amount", node)
        )
        clean = {name: call("votes", node) for name, node in counts.items()}
        arguments = self.ranking.arguments | {
            name: node if name == "at" else call("prior", node)
            for name, node in row_arguments.items()
        }
        if self.scorer:
            del arguments["risk"]
        for name in reversed(list(arguments)):
            if arguments[name] != method.parameters[name]:
                break
            del arguments[name]
        rest = [a if isinstance(a, exp.Expr) else number(a) for a in arguments.values()]
        if self.scorer:
            score: exp.Expr = exp.Anonymous(
                this=self.relation(self.scorer), expressions=[*clean.values(), *rest]
            )
        elif len(counts) != 5 and method.name == "stars":
            score = call(method.function, exp.Array(expressions=list(clean.values())), *rest)
        else:
            score = call(method.function, *counts.values(), *rest)
        disliked = clean.get("down") or clean["n1"]
        if method.name == "stars":
            clean = {"ratings": total(fill("CAST(n AS NUMERIC)", n=n) for n in clean.values())}
        # Not a unary minus, which would turn a float's 0 into -0.
        return {**clean, "score": score, "tiebreak": fill("0 - n", n=disliked)}

    @cached_property
    def values(self) -> dict[str, str]:
        """For counters: the value of each of the view's columns, over the table's row."""
        ranking = self.ranking
        nodes = {name: column(name) for name in ranking.identity_columns}
        nodes |= self.scored(ranking.source, ranking.row_arguments)
        nodes |= self.own_order | ranking.extra_columns
        return {name: self.sql(node) for name, node in nodes.items()}

    def outputs(self, values: Mapping[str, str]) -> str:
        """The view's select list."""
        named = zip(values.values(), map(self.quote, self.aliases or values), strict=True)
        listed = (v if v in (name, f"tally.{name}") else f"{v} AS {name}" for v, name in named)
        return "SELECT\n  " + ",\n  ".join(listed)

    def select(self) -> str:
        """The view's query."""
        if self.ranking.tallied:
            return self.tally.select("wilsonsql_rows")
        return f"{self.outputs(self.values)}\nFROM {self.table()}{self.where(self.condition)}"

    def index(self, role: str = "index") -> str:
        """What follows `CREATE INDEX … ON table`."""
        ranking, values = self.ranking, {name: f"({sql})" for name, sql in self.values.items()}
        values |= {name: self.values[name] for name in ranking.key_columns}
        if role == "column index":
            values["score"] = self.quote(self.name("column").name)
        keys = [
            *map(self.quote, ranking.within_columns),
            *(f"{values[n]} DESC" for n in ranking.order),
        ]
        return "(\n  " + ",\n  ".join(keys) + f"\n){self.where(self.condition)}"


class _Canonical(PostgresLayout):
    """The spelling from which checksums are taken. If it changes, an upgrade rebuilds the part."""

    scorer = None

    def sql(self, node: exp.Expr) -> str:
        return dialects.render(node)

    def quote(self, name: str) -> str:
        return names.quote(name)

    def table(self, role: Role = "table") -> str:
        return role
