"""Spark: a script of views, and a column for DataFrames. Neither runs any Python on a row."""

from typing import TYPE_CHECKING, ClassVar

from wilsonsql.engines import plain
from wilsonsql.engines.base import Engine
from wilsonsql.lifecycle.features import Feature
from wilsonsql.engines.layout import Layout, relation
from wilsonsql.engines.session import driver
from wilsonsql.lifecycle.steps import Step
from wilsonsql.scores import standalone
from wilsonsql.scores.scoring import Scoring
from wilsonsql.syntax.names import Name

if TYPE_CHECKING:
    from pyspark.sql import Column

# No query can read a view's comment, so a script knows our view by its columns.
_CHECK = "SELECT score, tiebreak FROM {} LIMIT 0"


def column(scoring: Scoring) -> "Column":
    """The score, for `DataFrame.withColumn`."""
    sql = standalone.expr(scoring, dialect="spark")
    result: Column = driver("pyspark.sql.functions", "spark").expr(sql)
    return result


class Spark(Engine):
    can: ClassVar = {
        Feature.SCRIPT: "plain view",
        Feature.VOTES: "plain view",
        Feature.DECAY: "plain view",
        Feature.PRIOR_TABLE: "plain view",
    }
    client = "spark-sql -f FILE"

    def create_blind(self, layout: Layout, *, replace: bool) -> list[Step]:
        view = f"{layout.view} COMMENT {layout.literal(layout.mark)} AS\n{plain.select(layout)}"
        statements = [f"CREATE VIEW {view}"]
        if replace:
            statements = [f"CREATE VIEW IF NOT EXISTS {view}", _CHECK.format(layout.view)]
            statements.append(f"CREATE OR REPLACE VIEW {view}")
        return [Step(f"Create view {layout.ranking.view_name}", (*statements,))]

    def drop_blind(self, view: Name) -> list[Step]:
        name = relation(view, self.dialect)
        return [Step(f"Drop view {view}", (_CHECK.format(name), f"DROP VIEW {name}"))]


ENGINE = Spark("spark")
