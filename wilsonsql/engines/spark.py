"""Spark: a script of views, and a column for DataFrames. Neither runs any Python on a row."""

from typing import TYPE_CHECKING, ClassVar

from wilsonsql.declaration.stamp import Stamp
from wilsonsql.engines.common import templates
from wilsonsql.engines.common.layout import PortableLayout
from wilsonsql.engines.common.plain_view import PlainView
from wilsonsql.engines.common.session import driver
from wilsonsql.lifecycle.engine import Engine
from wilsonsql.lifecycle.features import Feature
from wilsonsql.lifecycle.steps import Step
from wilsonsql.scores import standalone
from wilsonsql.scores.scoring import Scoring
from wilsonsql.syntax.names import Name

if TYPE_CHECKING:
    from pyspark.sql import Column


def column(scoring: Scoring) -> "Column":
    """The score, for `DataFrame.withColumn`."""
    sql = standalone.expr(scoring, dialect="spark")
    result: Column = driver("pyspark.sql.functions", "spark").expr(sql)
    return result


class SparkLayout(PortableLayout):
    folder = "spark"

    def view_sql(self, stamp: str, *, replace: bool = False) -> str:
        query = PlainView(self).query()
        return self.render("view", view=self.view, stamp=stamp, query=query, replace=replace)


class Spark(Engine[SparkLayout]):
    can: ClassVar = {
        Feature.SCRIPT: "plain view",
        Feature.VOTES: "plain view",
        Feature.DECAY: "plain view",
        Feature.PRIOR_TABLE: "plain view",
    }
    client = "spark-sql -f FILE"
    layout_class = SparkLayout

    def summary(self, layout: SparkLayout) -> list[str]:
        return [*super().summary(layout), "It locks nothing, and installs no code."]

    def create_offline(
        self, layout: SparkLayout, *, replace: bool, previous: Stamp | None
    ) -> list[Step]:
        view = layout.ranking.view_name
        create = Step(f"Create view {view}", (layout.view_sql(layout.stamp, replace=replace),))
        return [_check(view, may_be_absent=True), create] if replace else [create]

    def drop_offline(self, view: Name, previous: Stamp | None) -> list[Step]:
        drop = f"DROP VIEW {templates.quoted('spark', view)}"
        return [_check(view, may_be_absent=False), Step(f"Drop view {view}", (drop,))]


def _check(view: Name, *, may_be_absent: bool) -> Step:
    name = templates.quoted("spark", view)
    check = templates.statements("spark", "spark/check", view=name, may_be_absent=may_be_absent)
    return Step("Stop if something else has the name", check)


ENGINE = Spark("spark")
