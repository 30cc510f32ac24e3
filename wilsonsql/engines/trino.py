"""Trino: a script of views."""

from typing import ClassVar

from wilsonsql.declaration.stamp import Stamp
from wilsonsql.engines.common import stamps, templates
from wilsonsql.engines.common.layout import PortableLayout, name_taken
from wilsonsql.engines.common.plain_view import PlainView
from wilsonsql.lifecycle.engine import Engine
from wilsonsql.lifecycle.features import Feature
from wilsonsql.lifecycle.steps import Step
from wilsonsql.syntax.names import Name


class TrinoLayout(PortableLayout):
    folder = "trino"

    def view_sql(self, stamp: str) -> str:
        return self.render("view", view=self.view, stamp=stamp, query=PlainView(self).query())


class Trino(Engine[TrinoLayout]):
    can: ClassVar = {
        Feature.SCRIPT: "plain view",
        Feature.VOTES: "plain view",
        Feature.DECAY: "plain view",
        Feature.PRIOR_TABLE: "plain view",
    }
    client = "trino --catalog CATALOG --schema SCHEMA --file FILE"
    layout_class = TrinoLayout

    def summary(self, layout: TrinoLayout) -> list[str]:
        return [*super().summary(layout), "It locks nothing. The view has its reader's rights."]

    def create_offline(
        self, layout: TrinoLayout, *, replace: bool, previous: Stamp | None
    ) -> list[Step]:
        view = layout.ranking.view_name
        check = _check(view, layout.recognised_by(replace=replace), replace)
        return [check, Step(f"Create view {view}", layout.create_view())]

    def drop_offline(self, view: Name, previous: Stamp | None) -> list[Step]:
        drop = f"DROP VIEW IF EXISTS {templates.quoted('trino', view)}"
        return [_check(view, stamps.START, True), Step(f"Drop view {view}", (drop,))]


def _check(view: Name, ours: str, replace: bool) -> Step:
    message = name_taken(view, replace=replace)
    check = templates.statements("trino", "trino/check", view=view, ours=ours, message=message)
    return Step("Stop if something else has the name", check)


ENGINE = Trino("trino")
