"""Compiles a ranking into the steps that create it or replace it.

New parts are built beside the old ones. One short transaction then makes them the ranking, and
what they replaced is dropped afterwards. Every step may be run again.
"""

import dataclasses
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from wilsonsql.declaration.ranking import Ranking
from wilsonsql.engines.postgresql import indexes, marks, removal, search_path, text
from wilsonsql.engines.postgresql.found import Part
from wilsonsql.engines.postgresql.layout import Layout, has_own_scorer
from wilsonsql.engines.postgresql.marks import Mark
from wilsonsql.engines.postgresql.tables import Tree
from wilsonsql.engines.postgresql.tally import access, ddl, top
from wilsonsql.engines.postgresql.tally.shape import Shape
from wilsonsql.engines.postgresql.text import literal
from wilsonsql.lifecycle.steps import Step
from wilsonsql.options import Role
from wilsonsql.scores import beta
from wilsonsql.syntax.names import Name, quote, spell


def definitions(ranking: Ranking) -> dict[str, object]:
    """What decides each part that a ranking needs, by role, whatever its tables are called."""
    layout = Layout(ranking)
    parts: dict[str, object] = {}
    if has_own_scorer(ranking):
        parts["function"] = ranking.risk
    if ranking.tallied:
        return parts | {"tally": Shape(layout, Name("")).essence}
    if ranking.score_column:
        parts |= {"column": layout.score, "column index": layout.index()}
    return parts | {"index": layout.index()}


def essence(ranking: Ranking) -> object:
    """Equal for two declarations just if they make the same ranking of the same tables."""
    return definitions(ranking), Layout(ranking).select(""), ranking.score_column


@dataclass(frozen=True)
class Plan:
    ranking: Ranking
    view: Name
    table: Tree
    label: str
    #: The ranking's tables, by the names that the steps should use.
    sources: Mapping[Role, Name]
    #: What the database has of this ranking already.
    parts: Sequence[Part] = ()
    #: The oids of those parts that serve a view now.
    live: Collection[int] = ()
    #: Whether the view may exist, with another definition.
    replace: bool = False
    #: True if no database was consulted, so the script must look for itself.
    blind: bool = False
    generation: int = 0
    settings: dict[str, str] = field(default_factory=dict)
    table_size: str | None = None

    @classmethod
    def without_database(cls, ranking: Ranking, *, replace: bool) -> "Plan":
        view, table = ranking.view_name, Tree(ranking.table_name)
        return cls(ranking, view, table, str(view), ranking.tables, replace=replace, blind=True)

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.ranking, scorer=self.names.get("function"))

    @cached_property
    def shape(self) -> Shape | None:
        return Shape(self.layout, self.names["tally"]) if self.ranking.tallied else None

    @cached_property
    def checksums(self) -> dict[str, str]:
        """Of each part that the ranking needs, by role."""
        identity = self.label, [table.name for table in self.sources.values()], self.generation
        parts = definitions(self.ranking).items()
        return {role: marks.checksum(*identity, role, definition) for role, definition in parts}

    @cached_property
    def names(self) -> dict[str, Name]:
        """Of each part but the column, by role."""
        kept = {role: self._kept(role) for role in self.checksums if role != "column"}
        return {role: part.name if part else self._new_name(role) for role, part in kept.items()}

    @property
    def index_names(self) -> dict[str, Name]:
        return {role: name for role, name in self.names.items() if role.endswith("index")}

    def _new_name(self, role: str) -> Name:
        return Name(marks.name_prefix(self.label) + self.checksums[role], self.table.name.schema)

    def _kept(self, role: str) -> Part | None:
        """The sound part that already does this job."""
        for part in self.parts:
            same = part.checksum == self.checksums[role] and part.table.name == self.table.name
            if same and part.valid:
                return part
        return None

    def _is_live(self, role: str) -> bool:
        """Whether the part is kept, and a `create` that made it has finished."""
        kept = self._kept(role)
        return bool(kept and kept.oid in self.live)

    @cached_property
    def stale(self) -> list[Part]:
        """What the finished ranking has no use for."""
        kept = [self._kept(role) for role in self.checksums]
        # An invalid index under a name that is wanted is rebuilt; so is a partition's.
        wanted = tuple(name.name for name in self.names.values())
        return [p for p in self.parts if p not in kept and not p.name.name.startswith(wanted)]

    def _mark(self, role: str | None = None) -> Mark:
        options = self.ranking.options()
        if role:
            return Mark(self.label, self.checksums[role], options, generation=self.generation)
        checksum = marks.checksum(essence(self.ranking), self.checksums)
        return Mark(self.label, checksum, options, self.checksums, self.generation, self.settings)

    @cached_property
    def _column(self) -> str:
        """The generated column's name until the swap."""
        assert self.ranking.score_column
        if kept := self._kept("column"):
            return kept.name.name
        taken = any(part.name == Name(self.ranking.score_column) for part in self.parts)
        return self._new_name("column").name if taken else self.ranking.score_column

    def steps(self, library: Sequence[Step]) -> list[Step]:
        checks = [self._require_name()]
        if self.blind and not self.shape and self.table.partitions is None:
            checks.append(text.block("require_unpartitioned", table=literal(self.table.name.sql)))
        for role, feed in self.shape.feeds.items() if self.shape and self.blind else ():
            table, columns = literal(self.sources[role].sql), text.array(feed.reads)
            checks.append(text.block("require_stored", table=table, columns=columns))
        steps = [Step("Check that the ranking can be made", tuple(checks), quiet=True), *library]
        if self.ranking.half_life or "prior_up" in self.ranking.method.parameters:
            steps.append(
                Step("Let every role use the library", (text.block("open_schema"),), quiet=True)
            )
        if "function" in self.names and not self._kept("function"):
            steps.append(self._add_function())
        if not self.shape:
            steps += self._build_indexes()
        elif not self._is_live("tally"):
            steps += ddl.build(self.shape, self.sources, self._mark("tally"))
        swap = Step(
            f"{'Replace' if self.replace else 'Create'} view {self.view}",
            tuple(self._swap()),
            decisive=True,
            locks=self.view.sql if self.replace else self.table.name.sql,
        )
        return [*steps, swap, *removal.drop_parts(self.stale)]

    def _build_indexes(self) -> list[Step]:
        steps, table = [], self.table.name
        if self.ranking.score_column and not self._kept("column"):
            steps.append(self._add_column())
        for role, index in self.index_names.items():
            if not self._kept(role):
                score = quote(self._column) if role == "column index" else None
                steps += indexes.build(index.name, self.table, self.layout.index(score))
        if all(map(self._is_live, self.index_names)):
            return steps
        analyze = text.set_lock_timeout(text.AUTOVACUUM_WAIT), f"ANALYZE {table.sql}"
        return [*steps, Step("Gather statistics on the score", analyze, locks=table.sql)]

    def _add_function(self) -> Step:
        name, risk = self.names["function"], self.ranking.constant("risk")
        head, _, rest = beta.score_function("@", risk).partition("\n")[2].partition("$$")
        body = rest.rpartition("$$")[0]
        mark = dataclasses.replace(self._mark("function"), body=marks.body_checksum(body))
        signature = removal.scorer_signature(name)
        statements = [
            f"{head.replace('@', name.sql)}$${body}$$",
            f"COMMENT ON FUNCTION {signature} IS\n  {literal(mark.text())}",
            f"GRANT EXECUTE ON FUNCTION {signature} TO PUBLIC",
        ]
        # Never replaced: a fit made elsewhere may differ in its last bits from what an index holds.
        create = text.unless_present(f"to_regprocedure({literal(signature)})", statements)
        title = f"Create function {name}, tuned to risk {risk:g}"
        return Step(title, (create,), undo=removal.drop_function(name))

    def _require_name(self) -> str:
        return text.block(
            "require_name",
            view=literal(self.view.sql),
            mark=literal(marks.PREFIX if self.replace else self._mark().prefix),
        )

    def _add_column(self) -> Step:
        table, mark = self.table.name, self._mark("column")
        size = f" ({self.table_size})" if self.table_size else ""
        make_room = ""
        if self.blind and self.replace:  # the old column goes in the same rewrite
            old = removal.dropping_column(
                f"attrelid = {literal(table.sql)}::regclass AND attname = {literal(self._column)}\n"
                f"    AND starts_with(col_description(attrelid, attnum), {literal(mark.family)})"
            )
            make_room = f"\n{old};"
        add = text.block(
            "add_column",
            table=table.sql,
            table_text=literal(table.sql),
            column=quote(self._column),
            column_text=literal(self._column),
            make_room=make_room,
            score=self.layout.score,
            prefix=literal(mark.prefix),
            mark=literal(mark.text()),
        )
        drop = f"ALTER TABLE {table.sql} DROP COLUMN IF EXISTS {quote(self._column)}"
        return Step(
            f"Add column {spell(self._column)}. This rewrites {table}{size} under an ACCESS "
            "EXCLUSIVE lock: reads and writes wait until it is done",
            (text.displace_autovacuum(table), add),
            undo=Step(f"Drop column {spell(self._column)}", (drop,), locks=table.sql),
            locks=table.sql,
        )

    def _swap(self) -> Iterator[str]:
        table = self.table.name
        yield self._require_name()
        if self.shape:
            yield search_path.adding_types_of(source.sql for source in self.sources.values())
        for index in self.index_names.values():
            yield text.block("require_index", index=literal(index.sql), table=literal(table.sql))
        if self.shape and not self._is_live("tally"):
            names = {"pending": self.shape.full("pending"), "tally": literal(str(self.shape.name))}
            yield text.block("require_backfilled", **names)
        # The view before the table: that is the order in which readers lock them.
        if self.blind and self.replace:
            yield removal.retire(self.view, self._define_view(), keep=self.checksums.values())
        else:
            yield from self._define_view()
        yield from removal.drop_columns(self.stale)
        column = self.ranking.score_column
        if "column" in self.checksums and column and self._column != column:
            yield f"ALTER TABLE {table.sql} RENAME COLUMN {quote(self._column)} TO {quote(column)}"
        yield f"COMMENT ON VIEW {self.view.sql} IS\n  {literal(self._mark().text())}"
        for role, index in self.index_names.items():
            yield f"COMMENT ON INDEX {index.sql} IS\n  {literal(self._mark(role).text())}"
        if self.shape:
            yield access.secure(self.shape, self.sources)
            mark = literal(self._mark("tally").text())
            yield f"COMMENT ON TABLE {self.shape.full()} IS\n  {mark}"

    def _define_view(self) -> Iterator[str]:
        view, form = self.view.sql, self.shape or self.layout
        definition = (
            f"CREATE OR REPLACE VIEW {view} WITH (security_invoker = true) AS\n"
            + form.select(self.table.name.sql)
        )
        if self.replace:
            yield text.block(
                "replace_view",
                definition=text.dollar_quote(definition, "view"),
                view=view,
                view_text=literal(view),
                columns=text.array(form.columns),
                drop_top=top.drop(self.view),
            )
        else:
            yield definition
        if self.blind or not self.replace:
            tables = text.array((table.sql for table in self.sources.values()), "regclass")
            yield text.block("copy_grants", tables=tables, view=literal(view))
        if self.shape and self.shape.half_life:
            yield from top.place(self.shape, self.view)
        elif self.replace:
            yield top.drop(self.view)
