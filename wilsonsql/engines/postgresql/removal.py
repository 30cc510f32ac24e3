"""The steps that take a ranking's objects away."""

from collections.abc import Iterable, Iterator, Sequence

from wilsonsql.engines.postgresql import dependants, indexes, text
from wilsonsql.engines.postgresql.found import Found, Part
from wilsonsql.engines.postgresql.tally import ddl, top
from wilsonsql.engines.postgresql.text import literal
from wilsonsql.lifecycle.steps import Step
from wilsonsql.syntax.names import Name


def drop(found: Found) -> list[Step]:
    steps = []
    if found.view:
        steps.append(drop_view(found.view.name, with_top=bool(found.part("tally"))))
    if columns := tuple(drop_columns(found.parts)):
        table = found.table.name.sql if found.table else None
        steps.append(Step(f"Drop the generated column of {found.name}", columns, locks=table))
    return steps + drop_parts(found.parts)


def drop_without_database(view: Name) -> list[Step]:
    statements = drop_view(view, with_top=True).statements
    return [Step(f"Drop ranking {view}", (retire(view, statements, keep=[]),))]


def drop_view(view: Name, *, with_top: bool) -> Step:
    statements = (*[top.drop(view)] * with_top, f"DROP VIEW IF EXISTS {view.sql}")
    return Step(f"Drop view {view}", statements, locks=view.sql)


def drop_columns(parts: Sequence[Part]) -> Iterator[str]:
    for part in parts:
        if part.kind == "column":
            yield f"ALTER TABLE {part.table.name.sql} DROP COLUMN IF EXISTS {part.name.sql}"


def drop_parts(parts: Sequence[Part]) -> list[Step]:
    """Everything but columns. Functions go last, since the rest may call them."""
    steps = []
    for part in parts:
        if part.kind == "tally":
            steps.append(ddl.drop(part.name, part.sources.get("votes", part.table).name))
        elif part.kind.endswith("index"):
            steps.append(indexes.drop(part.name, part.table.name, partitioned=part.kind != "index"))
    return steps + [drop_function(part.name) for part in parts if part.kind == "function"]


def scorer_signature(name: Name) -> str:
    return f"{name.sql}(float8, float8, float8, float8)"


def drop_function(name: Name) -> Step:
    return Step(f"Drop function {name}", (f"DROP FUNCTION IF EXISTS {scorer_signature(name)}",))


def retire(view: Name, change: Iterable[str], keep: Iterable[str]) -> str:
    """Runs `change` on the view, then drops its old parts but for those with these checksums."""
    return text.block(
        "retire",
        view=literal(view.sql),
        change=";\n".join(change),
        keep=text.array(keep),
        drop_tally=text.indent(ddl.dropping("part.relation"), 6),
        drop_column=dropping_column("attrelid = part.relation AND attnum = part.attribute"),
    )


def dropping_column(condition: str) -> str:
    """A PL/pgSQL block that drops a column of ours, if nothing of the user's rests on it."""
    users = dependants.query("pg_class", "ARRAY[gone.attrelid]", "gone.attnum")
    return text.fragment("drop_column", condition=condition, dependants=text.indent(users, 6))
