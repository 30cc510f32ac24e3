"""ClickHouse: a script of views. Vote rows are summed as they arrive, by a materialised view."""

from collections.abc import Iterator
from typing import ClassVar

from sqlglot import exp

from wilsonsql import options
from wilsonsql.engines import marks, plain
from wilsonsql.engines.base import Engine, name_taken
from wilsonsql.lifecycle.features import Feature
from wilsonsql.engines.layout import Layout, relation
from wilsonsql.engines.tally import names
from wilsonsql.lifecycle.steps import Step
from wilsonsql.syntax import dialects
from wilsonsql.syntax.names import Name

#: The others merge rows away, which no materialised view sees.
_APPEND_ONLY = ("MergeTree", "Log", "TinyLog", "StripeLog", "Memory")


class ClickHouse(Engine):
    can: ClassVar = {
        Feature.SCRIPT: "plain view",
        Feature.VOTES: "incremental materialised view",
        Feature.DECAY: "plain view",
        Feature.PRIOR_TABLE: "plain view",
    }
    client = "clickhouse-client --database DATABASE --queries-file FILE"

    def create_blind(self, layout: Layout, *, replace: bool) -> list[Step]:
        ranking, view = layout.ranking, layout.ranking.view_name
        ours = marks.PREFIX if replace else marks.opening(layout.tag)
        checks = [_check_name(view, ours, replace), *_check_numbers(layout)]
        steps = self._drop_tally(view) if replace else []
        totals = None
        if ranking.votes and not ranking.half_life:
            votes = ranking.tables["votes"]
            message = (
                f"{votes} must be an append-only table on one server. "
                "Count its votes in a view of your own, and rank that with --up and --down."
            )
            checks.append(_fail_if(votes, f"engine NOT IN {_APPEND_ONLY}", message))
            tally, feed = (layout.relation(_name(view, job)) for job in ("tally", "feed"))
            totals = _summed(layout, tally)
            steps += _tally(layout, tally, feed)
        # Tried first, so that a wrong name leaves nothing half made.
        checks.append(f"DESCRIBE ({plain.select(layout)})")
        create = (
            f"CREATE OR REPLACE VIEW {layout.view} SQL SECURITY INVOKER AS\n"
            f"({plain.select(layout, totals=totals)})\nCOMMENT {layout.literal(layout.mark)}"
        )
        check = Step("Check that the ranking can be made", (*checks,))
        return [check, *steps, Step(f"Create view {view}", (create,))]

    def drop_blind(self, view: Name) -> list[Step]:
        drop = f"DROP VIEW IF EXISTS {relation(view, self.dialect)}"
        statements = _check_name(view, marks.PREFIX, True), drop
        return [Step(f"Drop view {view}", statements), *self._drop_tally(view)]

    def _drop_tally(self, view: Name) -> list[Step]:
        tally, feed = (relation(_name(view, job), self.dialect) for job in ("tally", "feed"))
        drops = f"DROP VIEW IF EXISTS {feed}", f"DROP TABLE IF EXISTS {tally}"
        return [Step("Drop the tally, if there is one", drops)]


def _name(view: Name, job: str) -> Name:
    return Name(f"{marks.stem(view.name)}_{job}", view.schema)


def _summed(layout: Layout, source: str) -> str:
    sums = ", ".join(f"SUM(t._{s}) AS _{s}" for s in layout.recipe.inputs)
    keys = names(layout.keys)
    return f"SELECT {keys}, {sums} FROM {source} AS t GROUP BY {keys}"


def _tally(layout: Layout, tally: str, feed: str) -> list[Step]:
    keys, inputs = names(layout.keys), layout.recipe.inputs
    doubles = ", ".join(f"toFloat64(v._{s}) AS _{s}" for s in inputs)
    totals = f"SELECT {keys}, {doubles} FROM ({plain.vote_totals(layout)}) AS v"
    create = (
        f"CREATE TABLE IF NOT EXISTS {tally} ENGINE = SummingMergeTree ORDER BY ({keys})\n"
        f"SETTINGS allow_nullable_key = 1 EMPTY AS\n{totals}",
        f"CREATE MATERIALIZED VIEW IF NOT EXISTS {feed} TO {tally} AS\n{totals}",
    )
    negated = ", ".join(f"-_{s}" for s in inputs)
    lacking = _summed(layout, f"({totals}\nUNION ALL SELECT {keys}, {negated} FROM {tally})")
    return [
        Step("Sum the votes as they arrive", create),
        Step(
            "Add what the tally lacks. Run again, this mends it",
            (f"INSERT INTO {tally}\n{lacking}",),
        ),
    ]


def _text(value: str) -> str:
    return dialects.render(exp.Literal.string(value), "clickhouse")


def _fail_if(table: Name, condition: str, message: str) -> str:
    database = _text(table.schema) if table.schema else "currentDatabase()"
    return (
        f"SELECT throwIf(count() > 0, {_text(message)}) FROM system.tables\n"
        f"WHERE database = {database} AND name = {_text(table.name)} AND {condition}"
    )


def _check_numbers(layout: Layout) -> Iterator[str]:
    """Text passes for a number until a row is read, or a vote is inserted."""
    for role in layout.ranking.tables:
        for option, node in layout.ranking.expressions(role):
            if options.of(option).is_number and isinstance(node, exp.Column):
                message = _text(f"{option} must be a number. Name another column, or convert it.")
                is_text = f"toTypeName(any({layout.sql(node)})) LIKE '%String%'"
                yield f"SELECT throwIf({is_text}, {message}) FROM {layout.table(role)} WHERE FALSE"


def _check_name(view: Name, ours: str, replace: bool) -> str:
    return _fail_if(
        view, f"NOT startsWith(comment, {_text(ours)})", name_taken(view, replace=replace)
    )


ENGINE = ClickHouse("clickhouse")
