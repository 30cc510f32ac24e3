"""ClickHouse: a script of views. Vote rows are summed as they arrive, by a materialised view."""

from functools import partial
from typing import ClassVar

from sqlglot import exp

from wilsonsql import options
from wilsonsql.declaration.stamp import Stamp
from wilsonsql.engines.common import naming, queries, stamps, templates
from wilsonsql.engines.common.layout import PortableLayout, name_taken
from wilsonsql.engines.common.plain_view import PlainView
from wilsonsql.lifecycle.engine import Engine
from wilsonsql.lifecycle.features import Feature
from wilsonsql.lifecycle.steps import Step
from wilsonsql.syntax.names import Name

_statements = partial(templates.statements, "clickhouse")


class ClickHouseLayout(PortableLayout):
    folder = "clickhouse"

    @property
    def has_tally(self) -> bool:
        return bool(self.ranking.votes and not self.ranking.half_life)

    def view_sql(self, stamp: str) -> str:
        view, totals = PlainView(self), None
        if self.has_tally:
            source = f"{self.relation(self.name('tally'))} AS t"
            totals = queries.sums(self.item, {name: f"t.{name}" for name in view.shares}, source)
        return self.render("view", view=self.view, stamp=stamp, query=view.query(totals=totals))

    def create_tally(self) -> tuple[str, ...]:
        names = {job: self.relation(self.name(job)) for job in ("tally", "feed")}
        shares = PlainView(self).shares
        query = self.totals(shares)
        return self.statements("tally", **names, item=self.item, sums=[*shares], query=query)


class ClickHouse(Engine[ClickHouseLayout]):
    can: ClassVar = {
        Feature.SCRIPT: "plain view",
        Feature.VOTES: "incremental materialised view",
        Feature.DECAY: "plain view",
        Feature.PRIOR_TABLE: "plain view",
    }
    client = "clickhouse-client --database DATABASE --queries-file FILE"
    layout_class = ClickHouseLayout

    def summary(self, layout: ClickHouseLayout) -> list[str]:
        tally = (
            f"It reads a tally, to which a materialised view adds each insert into "
            f"{layout.ranking.votes}."
        )
        rights = "The script makes no write wait. The ranking's view has its reader's rights."
        return [*super().summary(layout), *[tally] * layout.has_tally, rights]

    def create_offline(
        self, layout: ClickHouseLayout, *, replace: bool, previous: Stamp | None
    ) -> list[Step]:
        ranking, view = layout.ranking, layout.ranking.view_name
        checks = _statements(
            "clickhouse/check",
            view=view,
            ours=layout.recognised_by(replace=replace),
            message=name_taken(view, replace=replace),
            votes=layout.has_tally and ranking.tables["votes"],
            numbers=[
                (option, layout.sql(node), layout.table(role))
                for role in ranking.tables
                for option, node in ranking.expressions(role)
                if options.of(option).is_number and isinstance(node, exp.Column)
            ],
        )
        steps = [Step("Check that the ranking can be made", checks)]
        if replace or layout.has_tally:
            trial = layout.statements("trial", query=PlainView(layout).query())
            steps.append(
                Step("Try the query, so that a wrong name leaves nothing half made", trial)
            )
        if replace:
            steps.append(_drop_tally(view))
        if layout.has_tally:
            steps.append(Step("Sum the votes as they arrive", layout.create_tally()))
        return [*steps, Step(f"Create view {view}", layout.create_view())]

    def drop_offline(self, view: Name, previous: Stamp | None) -> list[Step]:
        message = name_taken(view, replace=True)
        check = _statements(
            "clickhouse/check",
            view=view,
            ours=stamps.START,
            message=message,
            votes=None,
            numbers=(),
        )
        drop = f"DROP VIEW IF EXISTS {templates.quoted('clickhouse', view)}"
        return [
            Step("Stop if something else has the name", check),
            Step(f"Drop view {view}", (drop,)),
            _drop_tally(view),
        ]


def _drop_tally(view: Name) -> Step:
    feed, tally = (
        templates.quoted("clickhouse", Name(f"{naming.prefix(view.name)}_{job}", view.schema))
        for job in ("feed", "tally")
    )
    drops = f"DROP VIEW IF EXISTS {feed}", f"DROP TABLE IF EXISTS {tally}"
    return Step("Drop the tally, if there is one", drops)


ENGINE = ClickHouse("clickhouse")
