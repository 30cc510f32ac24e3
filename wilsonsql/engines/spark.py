"""Spark: a script of views, and a column for DataFrames. Neither runs any Python on a row."""

from typing import TYPE_CHECKING, ClassVar

from wilsonsql.declaration.stamp import Stamp
from wilsonsql.engines.common.layout import PortableLayout
from wilsonsql.engines.common.scripts import ViewEngine
from wilsonsql.engines.common.session import driver
from wilsonsql.lifecycle.features import Feature
from wilsonsql.lifecycle.steps import Step
from wilsonsql.scores import standalone
from wilsonsql.scores.scoring import Scoring

if TYPE_CHECKING:
    from pyspark.sql import Column


def column(scoring: Scoring) -> "Column":
    """The score, for `DataFrame.withColumn`."""
    sql = standalone.expr(scoring, dialect="spark")
    result: Column = driver("pyspark.sql.functions", "spark").expr(sql)
    return result


class Spark(ViewEngine[PortableLayout]):
    can: ClassVar = {
        Feature.SCRIPT: "plain view",
        Feature.VOTES: "plain view",
        Feature.DECAY: "plain view",
        Feature.PRIOR_TABLE: "plain view",
    }
    client = "spark-sql -f FILE"
    layout_class = PortableLayout

    def summary(self, layout: PortableLayout) -> list[str]:
        return [*super().summary(layout), "It locks nothing, and installs no code."]

    def create_offline(
        self, layout: PortableLayout, *, replace: bool, previous: Stamp | None
    ) -> list[Step]:
        if not replace:
            return [self.create_view(layout)]
        view, sql = layout.ranking.view_name, layout.view_sql(layout.stamp)
        rest = sql.removeprefix("CREATE VIEW")
        return [
            Step(f"Create view {view}, if there is none", (f"CREATE VIEW IF NOT EXISTS{rest}",)),
            self.check_name(view, None),
            Step(f"Replace view {view}", (f"CREATE OR REPLACE VIEW{rest}",)),
        ]


ENGINE = Spark("spark")
