"""MySQL: invisible virtual columns, or a tally kept by triggers, under an index and a view."""

import dataclasses
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing
from typing import ClassVar

from wilsonsql.declaration.stamp import Stamp
from wilsonsql.engines.common.engine import PortableEngine
from wilsonsql.engines.mysql import changes, schema, steps, widths
from wilsonsql.engines.mysql.connection import flavour, open_url
from wilsonsql.engines.mysql.layout import MySQLLayout
from wilsonsql.engines.mysql.pages import MySQLPages
from wilsonsql.engines.mysql.session import MySQLSession, connect
from wilsonsql.lifecycle import refusals
from wilsonsql.lifecycle.diff import Diff
from wilsonsql.lifecycle.engine import Database
from wilsonsql.lifecycle.features import Feature
from wilsonsql.lifecycle.objects import InstalledRanking
from wilsonsql.lifecycle.results import Problem, RunOptions
from wilsonsql.lifecycle.steps import Step
from wilsonsql.syntax.names import Name


class MySQL(PortableEngine[MySQLLayout, MySQLSession]):
    can: ClassVar = {
        Feature.SCRIPT: "index on virtual columns",
        Feature.CONNECT: "yes",
        Feature.MIGRATION: "yes",
        Feature.VOTES: "tally by triggers",
        Feature.DECAY: "plain view",
        Feature.PRIOR_TABLE: "plain view",
        Feature.COLUMN: "virtual column",
    }
    client = "mysql --default-character-set=utf8mb4 DATABASE < FILE"
    family = ("mysql", "mariadb")
    drivers = ("pymysql",)
    layout_class = MySQLLayout
    pages_class = MySQLPages
    oldest: tuple[int, ...] = (8, 0, 29)
    #: Explains a query, and leaves its normal form in a warning.
    explain = "EXPLAIN FORMAT=TRADITIONAL"

    def identify(self, db: Database) -> str:
        if not isinstance(db, str):
            return flavour(db)
        with closing(open_url(db)) as connection:
            return flavour(connection)

    def connect(self, db: Database, *, writing: bool) -> AbstractContextManager[MySQLSession]:
        return connect(db, self.dialect, self.oldest, self.explain, writing=writing)

    def terminated(self, statement: str) -> str:
        """A trigger has statements inside it."""
        if re.match("CREATE (OR REPLACE )?TRIGGER", statement):
            return f"DELIMITER //\n{statement}//\nDELIMITER ;"
        return f"{statement};"

    def summary(self, layout: MySQLLayout) -> list[str]:
        ranking = layout.ranking
        rights = "The view has its reader's rights."
        if not layout.is_indexed:
            return [*super().summary(layout), f"It makes no write wait. {rights}"]
        if not layout.has_tally:
            column = f" It adds the column {ranking.column} too." * bool(ranking.column)
            return [
                f"Makes the view {ranking.view_name}, and on {ranking.table} invisible virtual "
                f"columns with an index that serves its order.{column}",
                "Reads and writes go on while the index is built. Each ALTER TABLE locks the table "
                "for a moment, and waits at most a second for that.",
                rights,
            ]
        return [
            f"Makes the view {ranking.view_name}, and a tally of {ranking.votes} that triggers on "
            f"it and on {ranking.table} keep.",
            "Making or replacing a trigger locks its table for a moment, and waits at most a "
            "second for that. Counting the votes locks none of your rows.",
            f"The triggers run as the account that runs this, which must stay. {rights} Readers "
            f"need SELECT on {ranking.table} and on {layout.name('tally')}.",
        ]

    def check(
        self,
        session: MySQLSession,
        layout: MySQLLayout,
        installed: InstalledRanking,
        options: RunOptions,
    ) -> None:
        super().check(session, layout, installed, options)
        schema.check(session, layout)

    def problems(
        self, session: MySQLSession, layout: MySQLLayout, installed: InstalledRanking
    ) -> Iterator[Problem]:
        schema.check(session, layout)
        yield from super().problems(session, layout, installed)
        for column in widths.outgrown(session, layout):
            reason = "the column has become wider, or has another collation"
            yield Problem(
                f"the tally's type for {column}", "invalid", layout.ranking.command(), reason
            )

    def fit(
        self,
        session: MySQLSession,
        layout: MySQLLayout,
        installed: InstalledRanking,
        *,
        sound: bool,
    ) -> MySQLLayout:
        if not changes.serves(installed):
            return dataclasses.replace(layout, generation=0)
        if sound and self.keeps_storage(layout, installed):
            return layout
        return dataclasses.replace(layout, generation=layout.generation + 1)

    def successor(self, layout: MySQLLayout, previous: Stamp) -> MySQLLayout:
        return dataclasses.replace(layout, generation=previous.generation + 1)

    def steps(
        self, session: MySQLSession, layout: MySQLLayout, diff: Diff, options: RunOptions
    ) -> list[Step]:
        in_place = self.keeps_storage(layout, diff.installed)
        return changes.live(session, layout, diff.installed, options, in_place=in_place)

    def drop(
        self, session: MySQLSession, installed: InstalledRanking, options: RunOptions
    ) -> list[Step]:
        return changes.drop(session, installed)

    def recount(self, layout: MySQLLayout, options: RunOptions) -> list[Step]:
        return steps.in_session(steps.recount(layout, printed=options.dry_run))

    def create_offline(
        self, layout: MySQLLayout, *, replace: bool, previous: Stamp | None
    ) -> list[Step]:
        if replace and not previous:
            raise refusals.needs_database("the objects that --replace must remove are")
        return changes.offline(layout, previous)

    def drop_offline(self, view: Name, previous: Stamp | None) -> list[Step]:
        if not previous:
            raise refusals.needs_database("the objects that the ranking has are")
        return changes.drop_offline(view, previous)


ENGINE = MySQL("mysql")
