"""The steps that take a ranking's objects away.

What is to go is first stamped as left over, in the transaction that drops or replaces the view. So
if a later step gives up on a lock, `status` knows that the rest should go too.
"""

from collections.abc import Sequence

from wilsonsql.declaration.stamp import Stamp
from wilsonsql.engines.postgresql import indexes, objects, text
from wilsonsql.engines.postgresql.objects import PostgresObject
from wilsonsql.lifecycle.steps import Step
from wilsonsql.syntax.names import Name


def retired(label: str) -> str:
    return text.literal(text.stamp_text(Stamp(label=label)))


def designation(part: PostgresObject, name: Name | None = None) -> str:
    """As COMMENT ON takes it."""
    table = f"{text.relation(part.table)}." if part.kind == "column" and part.table else ""
    return f"{part.kind.upper()} {table}{text.relation(name or part.name)}"


def retiring(parts: Sequence[PostgresObject], label: str) -> list[str]:
    """A `_top` function needs no stamp, as it goes with the view."""
    stamped = (part for part in parts if part.checksum != objects.TOP)
    return [f"COMMENT ON {designation(part)} IS {retired(label)}" for part in stamped]


def drop_view(
    view: Name, label: str, parts: Sequence[PostgresObject] | None, *, plain: bool = False
) -> Step:
    """Without `parts`, the step looks for them. A `plain` one need not."""
    statement = text.render(
        "drop_view",
        view=view,
        offline=parts is None,
        plain=plain,
        retired=retired(label),
        comments=retiring(parts or (), label),
        tops=[part.name for part in parts or () if part.checksum == objects.TOP and not part.stamp],
        top_mark=objects.TOP_MARK,
    )
    return Step(f"Drop view {view}", (statement,), commit_point=True, locks=view.sql)


def drop_parts(parts: Sequence[PostgresObject], label: str) -> list[Step]:
    """Of parts that are stamped as left over. The sweep would drop an index too, but under a lock."""
    online = [part for part in parts if part.kind == "index" and not part.is_partitioned]
    steps = [indexes.drop(part.name, part.table or part.name) for part in online]
    rest = [part for part in parts if part not in online and part.checksum != objects.TOP]
    if rest:
        table = next((part.table.sql for part in rest if part.table), None)
        steps.append(sweep(label, ", ".join(map(str, rest)), table))
    return steps


def sweep(label: str, what: str = "what is left over", table: str | None = None) -> Step:
    return Step(
        f"Drop {what}",
        (text.render("sweep", retired=retired(label)),),
        transactional=False,
        locks=table,
    )
