"""A ranking's names, values and order as SQL: what its objects and its readers all share.

Values go by symbols: `key0`, `within0`, `input0`, `pinned`, `score` and so on.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from sqlglot import exp

from wilsonsql.declaration.ranking import Ranking
from wilsonsql.engines import marks
from wilsonsql.engines.catalog import Table
from wilsonsql.options import Role
from wilsonsql.scores.counts import Count, Kind
from wilsonsql.scores.recipe import Recipe, Stage, in_doubles
from wilsonsql.syntax import dialects, expressions
from wilsonsql.syntax.dialects import Dialect
from wilsonsql.syntax.expressions import column, fill
from wilsonsql.syntax.names import Name


def numbered(symbol: str, names: Iterable[str]) -> Stage:
    return {f"{symbol}{n}": column(name) for n, name in enumerate(names)}


def over(node: exp.Expr, value: Callable[[str], exp.Expr]) -> exp.Expr:
    """The node with another value in place of each column or symbol."""
    return expressions.substitute(node, {n: value(n) for n in expressions.columns_of([node])})


def of(table: str, node: exp.Expr) -> exp.Expr:
    """The node with its columns qualified, as by NEW or an alias."""
    qualifier = exp.to_identifier(table, quoted=False)
    return over(node, lambda name: exp.Column(this=column(name).this, table=qualifier.copy()))


def truth(condition: exp.Expr) -> exp.Expr:
    return fill("CASE WHEN c THEN TRUE ELSE FALSE END", c=condition)


@dataclass(frozen=True)
class Layout:
    ranking: Ranking
    dialect: Dialect
    #: Empty if no database was consulted.
    tables: Mapping[Role, Table] = field(default_factory=dict)
    #: Tells this version of the ranking's objects from the one that they replace.
    tag: str = ""

    def sql(self, node: exp.Expr) -> str:
        return dialects.render(node, self.dialect.name)

    def quote(self, name: str) -> str:
        return self.sql(exp.to_identifier(name, quoted=True))

    def literal(self, text: str) -> str:
        return self.sql(exp.Literal.string(text))

    def relation(self, name: Name) -> str:
        return relation(name, self.dialect)

    def table_name(self, role: Role = "table") -> Name:
        return self.tables[role].name if self.tables else self.ranking.tables[role]

    def table(self, role: Role = "table") -> str:
        return self.relation(self.table_name(role))

    @property
    def view(self) -> str:
        return self.relation(self.ranking.view_name)

    def name(self, job: str) -> Name:
        """The name of another of the ranking's objects."""
        words = marks.stem(self.ranking.view_name.name), self.tag, job
        return Name("_".join(filter(None, words)), self.ranking.view_name.schema)

    @cached_property
    def mark(self) -> str:
        return marks.write(self.ranking, self.tag)

    @cached_property
    def recipe(self) -> Recipe:
        return Recipe(self.ranking, self.dialect)

    @property
    def is_plain(self) -> bool:
        """Whether the score rests on the clock or on another table, so that no index holds it."""
        return bool(self.ranking.half_life or self.ranking.prior_table)

    @cached_property
    def keys(self) -> Stage:
        return numbered("key", self.ranking.key_columns)

    @cached_property
    def parents(self) -> Stage:
        return numbered("within", self.ranking.within_columns)

    @cached_property
    def own_order(self) -> Stage:
        """`pinned` and `tiebreak`, where the user gave them, over the item's row."""
        clauses, own = self.ranking.clauses, {}
        if "--first" in clauses:
            own["pinned"] = truth(clauses["--first"])
        if (tiebreak := clauses.get("--tiebreak")) is not None:
            # In SQLite every value sorts above this one, so a row comparison skips no NULL.
            lowest = "COALESCE(x, -1e308)" if self.dialect.name == "sqlite" else "x"
            own["tiebreak"] = fill(lowest, x=tiebreak)
            virtual = self.dialect.sqlglot == "mysql" and not self.ranking.tallied
            if virtual and not isinstance(tiebreak, exp.Column):  # as its column holds it
                own["tiebreak"] = exp.cast(own["tiebreak"], "double")
        return own

    @cached_property
    def arguments(self) -> Stage:
        """The score's arguments that differ from row to row."""
        arguments = dict(self.recipe.arguments)
        if "at" in arguments:
            time = self.epoch(self.ranking.row_arguments["at"], "table")
            arguments["at"] = fill("LEAST(COALESCE(t, -1e13), 1e13)", t=time)
            arguments["at"].set("ignore_nulls", False)
        return arguments

    def epoch(self, time: exp.Expr, role: Role) -> exp.Expr:
        """Seconds since 1970, or NULL."""
        known = self.tables and isinstance(time, exp.Column)
        if known and self.tables[role].column(time.name).category == "instant":
            return dialects.native("CAST(UNIX_TIMESTAMP({0}) AS DOUBLE)", time)
        return dialects.native(self.dialect.epoch, time)

    @cached_property
    def outputs(self) -> dict[str, str]:
        """The view's columns, each with its symbol."""
        ranking = self.ranking
        symbols = {node.name: s for s, node in (self.keys | self.parents).items()}
        own = [*ranking.counts_shown, "score", "tiebreak", *["pinned"] * bool(ranking.first)]
        extra = {name: f"extra{n}" for n, name in enumerate(ranking.extra_columns)}
        return symbols | {name: name for name in own} | extra

    @cached_property
    def extras(self) -> Stage:
        return {self.outputs[name]: node for name, node in self.ranking.extra_columns.items()}

    @property
    def order(self) -> list[str]:
        """The symbols that give the order. All descend."""
        return [*["pinned"] * bool(self.ranking.first), "score", "tiebreak", *self.keys]

    @cached_property
    def derived(self) -> Stage:
        """The counts to show and, unless the user gave one, the tiebreak, over the inputs."""
        return {s: node for s, node in self.recipe.shown().items() if s not in self.own_order}

    @property
    def condition(self) -> exp.Expr | None:
        return self.ranking.clauses.get("--where")

    def where(self, *conditions: exp.Expr | str | None) -> str:
        texts = [c if isinstance(c, str) else f"({self.sql(c)})" for c in conditions if c]
        return f"\nWHERE {' AND '.join(texts)}" if texts else ""

    def select(self, values: Mapping[str, exp.Expr]) -> str:
        """The start of the view's query, given a value for each symbol."""
        outputs = (f"{self.sql(values[s])} AS {self.quote(n)}" for n, s in self.outputs.items())
        return "SELECT\n  " + ",\n  ".join(outputs)

    @cached_property
    def item(self) -> Stage:
        """The key of the item, over a vote's row."""
        assert self.ranking.vote_rows
        return numbered("key", self.ranking.vote_rows.item)

    @cached_property
    def counted(self) -> exp.Expr:
        """Whether a vote's row is one to count."""
        assert self.ranking.vote_rows
        tests = [fill("x IS NOT NULL", x=node) for node in self.item.values()]
        if (where := self.ranking.vote_rows.clauses.get("--votes-where")) is not None:
            tests.append(exp.paren(where))
        return exp.and_(*tests)

    @cached_property
    def worth(self) -> exp.Expr | None:
        """What a vote counts for now, unless every vote counts 1."""
        votes = self.ranking.vote_rows
        assert votes
        factors = []
        if "--weight" in votes.clauses:
            weight = in_doubles(Count(exp.column("w"), Kind.PORTABLE).clean)
            factors.append(expressions.substitute(weight, {"w": votes.clauses["--weight"]}))
        if votes.half_life:
            fade = fill(
                "CASE WHEN age > 0 THEN POWER(0.5, age / h) WHEN age <= 0 THEN 1 ELSE 0 END",
                h=expressions.number(votes.half_life),
            )
            factors.append(expressions.substitute(in_doubles(fade), {"age": self.age}))
        if len(factors) == 2:
            return fill("a * b", a=factors[0], b=factors[1])
        return factors[0] if factors else None

    @property
    def age(self) -> exp.Expr:
        """A vote's age in seconds, or NULL."""
        assert self.ranking.vote_rows
        time = self.epoch(self.ranking.vote_rows.clauses["--at"], "votes")
        return dialects.native(f"({self.dialect.now} - {{0}})", time)

    def shares(self, worth: exp.Expr | None) -> Stage:
        """What a vote adds to each input."""
        assert self.ranking.vote_rows
        conditions = self.ranking.vote_rows.conditions.values()
        return {
            symbol: fill("CASE WHEN c THEN w ELSE 0 END", c=condition, w=worth or fill("1"))
            for symbol, condition in zip(self.recipe.inputs, conditions, strict=True)
        }


def relation(name: Name, dialect: Dialect) -> str:
    return dialects.render(exp.table_(name.name, db=name.schema, quoted=True), dialect.name)
