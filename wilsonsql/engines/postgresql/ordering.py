"""A ranking's order as SQL with holes for its columns, which an ORM fills with its own names."""

from sqlglot import exp

from wilsonsql.declaration.ranking import Ranking
from wilsonsql.engines.postgresql.layout import PostgresLayout
from wilsonsql.errors import UsageError
from wilsonsql.syntax import dialects

#: SQL and column names by turns, starting and ending with SQL.
Pieces = list[str]


class _Holed(PostgresLayout):
    def sql(self, node: exp.Expr) -> str:
        def hole(child: exp.Expr) -> exp.Expr:
            return exp.var(f"\0{child.name}\0") if isinstance(child, exp.Column) else child

        return dialects.render(node.transform(hole))


def order(ranking: Ranking) -> dict[str, Pieces]:
    """Each sort key, most significant first. All descend.

    Constants stay in the SQL: as bound parameters they would keep a query from matching the index.
    """
    layout = _Holed.of(ranking)
    if ranking.tallied or layout.has_own_scorer:
        raise UsageError(
            f"The score of {ranking.name} comes from a tally or a function of its own, not from "
            "the table's row alone.",
            "Use ranked, from the same module, which reads the ranking's view.",
        )
    return {name: layout.values[name].split("\0") for name in ranking.order}
