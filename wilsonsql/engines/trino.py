"""Trino: a script of views."""

from typing import ClassVar

from sqlglot import exp

from wilsonsql.engines import marks, plain
from wilsonsql.engines.base import Engine, name_taken
from wilsonsql.lifecycle.features import Feature
from wilsonsql.engines.layout import Layout, relation
from wilsonsql.lifecycle.steps import Step
from wilsonsql.syntax import dialects
from wilsonsql.syntax.names import Name


class Trino(Engine):
    can: ClassVar = {
        Feature.SCRIPT: "plain view",
        Feature.VOTES: "plain view",
        Feature.DECAY: "plain view",
        Feature.PRIOR_TABLE: "plain view",
    }
    client = "trino --catalog CATALOG --schema SCHEMA --file FILE"

    def create_blind(self, layout: Layout, *, replace: bool) -> list[Step]:
        view = layout.ranking.view_name
        check = _check_name(view, marks.PREFIX if replace else marks.opening(layout.tag), replace)
        # Not every connector shows a view's comment, so a condition that is true holds the mark.
        select = plain.select(layout, condition=f"{_text(layout.mark)} <> ''")
        create = f"CREATE OR REPLACE VIEW {layout.view} SECURITY INVOKER AS\n{select}"
        return [Step(f"Create view {view}", (check, create))]

    def drop_blind(self, view: Name) -> list[Step]:
        drop = f"DROP VIEW IF EXISTS {relation(view, self.dialect)}"
        return [Step(f"Drop view {view}", (_check_name(view, marks.PREFIX, True), drop))]


def _text(value: str) -> str:
    return dialects.render(exp.Literal.string(value), "trino")


def _check_name(view: Name, ours: str, replace: bool) -> str:
    schema = _text(view.schema.lower()) if view.schema else "CURRENT_SCHEMA"
    return (
        f"SELECT IF(COUNT(*) > 0, FAIL({_text(name_taken(view, replace=replace))}), FALSE)\n"
        f"FROM information_schema.views WHERE table_schema = {schema}\n"
        f"AND table_name = {_text(view.name.lower())}\n"
        f"AND STRPOS(view_definition, {_text(ours)}) = 0"
    )


ENGINE = Trino("trino")
