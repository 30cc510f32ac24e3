"""A ranking's columns and order as SQL: what its view, its index and its readers all share."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

from sqlglot import exp

from wilsonsql.declaration.ranking import Ranking
from wilsonsql.scores.sources import Source
from wilsonsql.syntax import dialects, names
from wilsonsql.syntax.expressions import call, column, fill, number, total


def has_own_scorer(ranking: Ranking) -> bool:
    """Whether the ranking needs a function that is tuned to its risk."""
    return ranking.arguments.get("risk") != ranking.method.parameters.get("risk")


@dataclass(frozen=True)
class Layout:
    ranking: Ranking
    #: If known, the server's keywords. SQL for people to read then quotes only where it must.
    keywords: Collection[str] | None = None
    #: The function that is tuned to the ranking's own risk, if it has one.
    scorer: names.Name | None = None

    def sql(self, node: exp.Expr) -> str:
        node = node.copy()
        for reference in node.find_all(exp.Column):
            reference.this.set("quoted", self.quote(reference.name) != reference.name)
        return dialects.render(node)

    def quote(self, name: str) -> str:
        plain = self.keywords is not None and name not in self.keywords
        return names.spell(name) if plain else names.quote(name)

    def relation(self, name: names.Name) -> str:
        return ".".join(self.quote(part) for part in (name.schema, name.name) if part)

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

    @property
    def stored_arguments(self) -> dict[str, str]:
        """The score's row arguments as the reference takes them."""
        stored = {name: self.sql(node) for name, node in self.ranking.row_arguments.items()}
        return stored | ({"at": f"EXTRACT(EPOCH FROM {stored['at']})"} if "at" in stored else {})

    @cached_property
    def own_order(self) -> dict[str, exp.Expr]:
        """`tiebreak` and `pinned`, where the user gave them, over the table's row."""
        clauses, own = self.ranking.clauses, {}
        if "--tiebreak" in clauses:
            own["tiebreak"] = call("tiebreak", clauses["--tiebreak"])
        if "--first" in clauses:
            own["pinned"] = exp.paren(fill("first IS TRUE", first=clauses["--first"]))
        return own

    @cached_property
    def columns(self) -> dict[str, str]:
        """The view's columns, and the value of each over the table's row."""
        ranking = self.ranking
        nodes = {name: column(name) for name in ranking.key_columns + ranking.within_columns}
        nodes |= self.scored(ranking.source, ranking.row_arguments)
        nodes |= self.own_order | ranking.extra_columns
        return {name: self.sql(node) for name, node in nodes.items()}

    @property
    def score(self) -> str:
        return self.columns["score"]

    @cached_property
    def condition(self) -> str | None:
        where = self.ranking.clauses.get("--where")
        return None if where is None else self.sql(where)

    @property
    def _where(self) -> str:
        return f"\nWHERE {self.condition}" if self.condition else ""

    def select(self, table: str) -> str:
        """The view's query."""
        outputs = (
            value if value == self.quote(name) else f"{value} AS {self.quote(name)}"
            for name, value in self.columns.items()
        )
        return "SELECT\n  " + ",\n  ".join(outputs) + f"\nFROM {table}{self._where}"

    def index(self, score: str | None = None) -> str:
        """What follows `CREATE INDEX … ON table`. `score` is a column that holds the score."""
        values = self.columns | ({"score": score} if score else {})
        keys = [self.quote(name) for name in self.ranking.within_columns] + [
            f"{value} DESC" if name in self.ranking.key_columns else f"({value}) DESC"
            for name, value in ((name, values[name]) for name in self.ranking.order)
        ]
        return "(\n  " + ",\n  ".join(keys) + f"\n){self._where}"
