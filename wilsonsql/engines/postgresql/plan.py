"""The steps that create a ranking or replace it.

New parts are built beside the old ones. One short transaction then makes them the ranking, and
what they replaced is dropped afterwards. Every step may be run again.
"""

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from wilsonsql.declaration.stamp import FORMAT, PREFIX, Stamp, digest
from wilsonsql.engines.postgresql import indexes, library, objects, removal, text
from wilsonsql.engines.postgresql.layout import PostgresLayout
from wilsonsql.engines.postgresql.objects import PostgresObject
from wilsonsql.engines.postgresql.tables import Partition
from wilsonsql.lifecycle.steps import Step
from wilsonsql.syntax.names import Name, spell

_KINDS = {"column index": "index", "tally": "schema", objects.TOP: "function"}


def wanted(layout: PostgresLayout) -> list[PostgresObject]:
    """The ranking's objects. A function has no SQL here, as it takes seconds to fit one."""
    roles = {**layout.checksums, **({objects.TOP: objects.TOP} if layout.ranking.half_life else {})}
    parts = (
        PostgresObject(_KINDS.get(role, role), layout.name(role), checksum=c)
        for role, c in roles.items()
    )
    return [*parts, PostgresObject("view", layout.target)]


def _view_definition(layout: PostgresLayout) -> str:
    return text.render("view_definition", view=layout.target, select=layout.select())


def _definitions(layout: PostgresLayout) -> list[str]:
    definitions = [_view_definition(layout), *map(layout.index, layout.index_roles)]
    if layout.ranking.tallied:
        definitions.append(layout.tally.schema(""))
    if layout.ranking.half_life:
        definitions.append(layout.tally.top(""))
    return definitions


def generated(layout: PostgresLayout) -> str:
    """A fitted function differs from machine to machine, so the library's version stands for it."""
    return digest(_definitions(layout.offline), layout.has_own_scorer and library.latest())


def functions(layout: PostgresLayout) -> list[library.Function]:
    """Those of the library that the ranking calls."""
    names = library.calls(*_definitions(layout.offline))
    names |= {"_bayes_exact"} if layout.has_own_scorer else set()
    return library.named(names | set(library.TALLY_ROUTINES if layout.ranking.tallied else ()))


@dataclass(frozen=True)
class Plan:
    layout: PostgresLayout
    #: The ranked table. If it is None, the script checks that it has no partitions.
    table: Partition | None
    #: Whether the view may exist, with another definition.
    replace: bool
    #: What the database has that the finished ranking has no use for. None if the script must look.
    left_over: Sequence[PostgresObject] | None = None
    #: Whether a function that exists may be of format 1, and must be made again.
    renews_function: bool = False
    #: Whether a view without a stamp is the ranking's.
    adopts: bool = False
    table_size: str | None = None

    @property
    def _is_offline(self) -> bool:
        return self.left_over is None

    @cached_property
    def _root(self) -> Partition:
        return self.table or Partition(self.layout.table_name(), "r")

    @cached_property
    def _generated(self) -> str:
        return generated(self.layout)

    @cached_property
    def _left_over(self) -> list[PostgresObject]:
        """Under the names that they have at the end: a column gives up its name to the new one."""
        layout, parts = self.layout, list(self.left_over or ())
        for n, part in enumerate(parts if "column" in layout.checksums else ()):
            if (part.kind, part.name, part.table) == (
                "column",
                layout.name("column"),
                self._root.name,
            ):
                aside = objects.part_name(layout.label, layout.checksums["column"])
                parts[n] = dataclasses.replace(part, name=Name(aside))
        return parts

    def _stamp(self, role: str | None = None) -> Stamp:
        layout = self.layout
        if role:
            more = {"checksum": layout.checksums[role]}
            return Stamp(layout.ranking, layout.label, layout.generation, more=more)
        return Stamp(
            layout.ranking,
            layout.label,
            layout.generation,
            self._generated,
            settings=layout.settings,
        )

    def steps(self, library: Sequence[Step]) -> list[Step]:
        layout = self.layout
        steps = [*self._check(), *library]
        if "prior_up" in layout.ranking.method.parameters:
            steps.append(
                Step("Let every role use the library", (text.render("open_library"),), quiet=True)
            )
        if "function" in layout.checksums and (
            "function" not in layout.kept or self.renews_function
        ):
            steps.append(self._function(layout.name("function")))
        steps += self._tally() if layout.ranking.tallied else self._indexes()
        steps.append(self._view())
        if self.left_over is None:
            return steps + [removal.sweep(layout.label)] * self.replace
        return steps + removal.drop_parts(self._left_over, layout.label)

    def _check(self) -> Iterator[Step]:
        layout, ranking = self.layout, self.layout.ranking
        expected = text.stamp_text(self._stamp()).partition(self._generated)
        stored = [
            f"({source.oid}, {text.literal(name)})"
            for role, source in (
                layout.tally.sources if ranking.tallied and self._is_offline else {}
            ).items()
            for name in layout.columns_indexed(role)
        ]
        roles = [role for role in layout.index_roles if role not in layout.kept]
        check = text.render(
            "check",
            view=layout.target,
            stamp=None if self.adopts else PREFIX if self.replace else "".join(expected[:2]),
            unpartitioned=not (self.table or ranking.tallied) and self._root.name,
            stored=stored,
            indexes=[
                index
                for role in roles
                for index in indexes.leaves(layout.name(role).name, self._root)
            ],
        )
        yield Step("Check that the ranking can be made", (check,), quiet=True)

    def _function(self, name: Name) -> Step:
        risk = self.layout.ranking.constant("risk")
        statement = text.render(
            "score_function",
            name=name,
            arguments=objects.SCORER_ARGUMENTS,
            definition=self.layout.scorer_definition(),
            renew=self.renews_function,
            stamp=text.stamp_literal(self._stamp("function")),
        )
        undo = Step(f"Drop function {name}", (f"DROP FUNCTION IF EXISTS {text.relation(name)}",))
        title = f"Create function {name}, tuned to risk {risk:g}"
        return Step(title, (statement,), undo=None if "function" in self.layout.kept else undo)

    def _indexes(self) -> Iterator[Step]:
        layout, table = self.layout, self._root.name
        kept = layout.kept.get("column")
        if "column" in layout.checksums and not (kept and kept.name == layout.name("column")):
            yield self._column()
        for role in layout.index_roles:
            index = layout.name(role)
            if role not in layout.kept:
                yield from indexes.build(index.name, self._root, layout.index(role))
            if self.renews_function and (role in layout.kept or self._is_offline):
                statement = f"REINDEX INDEX CONCURRENTLY {text.relation(index)}"
                yield Step(
                    f"Rebuild index {index} on the new function", (statement,), transactional=False
                )
        if any(role not in layout.kept for role in layout.index_roles):
            yield Step("Gather statistics on the score", (f"ANALYZE {text.relation(table)}",))

    def _column(self) -> Step:
        layout, table, column = self.layout, self._root.name, self.layout.name("column").name
        aside = objects.part_name(layout.label, layout.checksums["column"])
        is_taken = any(part.name == Name(aside) for part in self._left_over)
        statement = text.render(
            "add_column",
            table=table,
            column=column,
            checksum=layout.checksums["column"],
            make_room=aside if is_taken or (self.replace and self._is_offline) else None,
            offline=self._is_offline,
            score=layout.values["score"],
            stamp=text.stamp_literal(self._stamp("column")),
        )
        if "column" in layout.kept:
            return Step(f"Rename the column to {spell(column)}", (statement,), locks=table.sql)
        alter = f"ALTER TABLE {text.relation(table)}"
        undoing = [f"{alter} DROP COLUMN IF EXISTS {text.quote(column)}"]
        undoing += [f"{alter} RENAME {text.quote(aside)} TO {text.quote(column)}"] * is_taken
        size = f" ({self.table_size})" if self.table_size else ""
        return Step(
            f"Add column {spell(column)}. This rewrites {table}{size} under an ACCESS "
            "EXCLUSIVE lock: reads and writes wait until it is done",
            (statement,),
            undo=Step(
                f"Drop column {spell(column)}",
                (text.render("briefly", statements=undoing),),
                locks=table.sql,
            ),
            locks=table.sql,
        )

    def _tally(self) -> Iterator[Step]:
        layout, tally = self.layout, self.layout.tally
        schema = tally.schema(text.stamp_literal(self._stamp("tally")))
        if "tally" in layout.kept:
            yield Step(f"Renew the functions and views in schema {layout.name('tally')}", (schema,))
        else:
            name = layout.name("tally")
            part = PostgresObject("schema", name)
            undo = Step(
                f"Drop {part} and its triggers",
                (*removal.retiring([part], layout.label), *removal.sweep(layout.label).statements),
                transactional=False,
            )
            where = "a private schema" if self._is_offline else f"the private schema {name}"
            yield Step(f"Create the tally, in {where}", (schema,), undo=undo)
        yield fill(layout, only_if_stale=True)

    def _view(self) -> Step:
        layout, ranking, view = self.layout, self.layout.ranking, self.layout.target
        comments = removal.retiring(self._left_over, layout.label)
        for role in layout.checksums:
            kept, stamp = layout.kept.get(role), self._stamp(role)
            if role in layout.index_roles:
                comments.append(
                    f"COMMENT ON INDEX {text.relation(layout.name(role))} IS\n  {text.stamp_literal(stamp).replace(chr(10), chr(10) + '  ')}"
                )
            elif (
                kept
                and role != "tally"
                and kept.stamp != stamp
                and not (role == "function" and self.renews_function)
            ):
                body = f"\n{objects.text_hash(kept.sql.partition(chr(10))[2])}" * (
                    role == "function"
                )
                comments.append(
                    f"COMMENT ON {removal.designation(kept, layout.name(role))} IS\n  {text.literal(text.stamp_text(stamp) + body)}"
                )
        top_comment = (
            text.literal(objects.TOP_MARK + self._generated) if ranking.half_life else "''"
        )
        statement = text.render(
            "view",
            view=view,
            replace=self.replace,
            offline=self._is_offline,
            definition=_view_definition(layout),
            schema=ranking.tallied and layout.tally.home,
            indexes=[layout.name(role) for role in layout.index_roles if self._root.kind == "p"],
            retired=removal.retired(layout.label),
            keep=list(layout.checksums.values()),
            comments=comments,
            columns=[text.literal(name) for name in layout.aliases or layout.columns],
            top=ranking.half_life and layout.tally.top(top_comment),
            top_mark=objects.TOP_MARK,
            top_comment=top_comment,
            sources=[layout.table_name(role) for role in ranking.tables],
            apart=view.schema != layout.table_name().schema,
            stamp=text.stamp_literal(self._stamp()),
        )
        title = f"{'Replace' if self.replace else 'Create'} view {view}"
        return Step(
            title, (statement,), commit_point=True, locks=view.sql if self.replace else None
        )


def fill(layout: PostgresLayout, *, only_if_stale: bool) -> Step:
    options = f"{'only_if_stale => true, ' * only_if_stale}timeout => '250ms', patience => '60s'"
    statement = f"CALL wilsonsql.repair({layout.tally.home},\n  {options})"
    title = "Put the triggers in place, then count the rows; reads and writes go on"
    busiest = layout.table_name("votes" if layout.ranking.votes else "table")
    return Step(title, (statement,), transactional=False, locks=busiest.sql)


def is_of_format_1(stamp: Stamp | None) -> bool:
    return not stamp or stamp.format < FORMAT
