"""ClickHouse: a script of views. Vote rows are summed as they arrive, by a materialised view."""

import dataclasses
from typing import ClassVar

from sqlglot import exp

from wilsonsql import options
from wilsonsql.declaration.stamp import Stamp
from wilsonsql.engines.common import catalog, naming, queries
from wilsonsql.engines.common.layout import PortableLayout
from wilsonsql.engines.common.plain_view import PlainView
from wilsonsql.engines.common.scripts import ViewEngine
from wilsonsql.engines.common.templates import Templates
from wilsonsql.lifecycle.features import Feature
from wilsonsql.lifecycle.steps import Step
from wilsonsql.syntax.names import Name


class ClickHouseLayout(PortableLayout):
    templates = Templates("clickhouse")

    @property
    def has_tally(self) -> bool:
        return catalog.is_tallied(self.ranking)

    def query(self) -> str:
        view, totals = PlainView(self), None
        if self.has_tally:
            source = f"{self.relation(self.name('tally'))} AS t"
            totals = queries.sums(self.item, {name: f"t.{name}" for name in view.shares}, source)
        return view.query(totals)


class ClickHouse(ViewEngine[ClickHouseLayout]):
    can: ClassVar = ViewEngine.can | {Feature.VOTES: "incremental materialised view"}
    client = "clickhouse-client --database DATABASE --queries-file FILE"
    effects = "The script makes no write wait. The ranking's view has its reader's rights."
    layout_class = ClickHouseLayout

    def summary(self, layout: ClickHouseLayout) -> list[str]:
        view, effects = super().summary(layout)
        votes = layout.ranking.votes
        tally = f"It reads a tally, to which a materialised view adds each insert into {votes}."
        return [view, tally, effects] if layout.has_tally else [view, effects]

    def create_offline(
        self, layout: ClickHouseLayout, *, replace: bool, previous: Stamp | None
    ) -> list[Step]:
        ranking, view = layout.ranking, layout.ranking.view_name
        check = self.check_name(
            view,
            None if replace else layout,
            votes=layout.has_tally and ranking.tables["votes"],
            numbers=[
                (option, layout.sql(node), layout.table(role))
                for role in ranking.tables
                for option, node in ranking.expressions(role)
                if options.of(option).is_number and isinstance(node, exp.Column)
            ],
        )
        steps = [dataclasses.replace(check, title="Check that the ranking can be made")]
        if replace or layout.has_tally:
            trial = layout.statements("trial", query=PlainView(layout).query())
            steps.append(
                Step("Try the query, so that a wrong name leaves nothing half made", trial)
            )
        if replace:
            steps.append(_drop_tally(view))
        if layout.has_tally:
            tally = layout.statements("tally", shares=PlainView(layout).shares)
            steps.append(Step("Sum the votes as they arrive", tally))
        return [*steps, self.create_view(layout)]

    def drop_offline(self, view: Name, previous: Stamp | None) -> list[Step]:
        return [*super().drop_offline(view, previous), _drop_tally(view)]


def _drop_tally(view: Name) -> Step:
    prefix, quoted = naming.prefix(view.name), ClickHouseLayout.templates.quoted
    feed, tally = (quoted(Name(f"{prefix}_{job}", view.schema)) for job in ("feed", "tally"))
    drops = f"DROP VIEW IF EXISTS {feed}", f"DROP TABLE IF EXISTS {tally}"
    return Step("Drop the tally, if there is one", drops)


ENGINE = ClickHouse("clickhouse")
