"""The steps that take a ranking's objects away.

What is to go is first stamped as left over, in the transaction that drops or replaces the view. So
if a later step gives up on a lock, `status` knows that the rest should go too.
"""

from collections.abc import Sequence

from wilsonsql.declaration.stamp import Stamp
from wilsonsql.engines.postgresql import indexes, text
from wilsonsql.engines.postgresql.objects import PostgresObject, PostgresRanking
from wilsonsql.lifecycle.steps import Step
from wilsonsql.syntax.names import Name


def retired(label: str) -> str:
    return text.literal(text.stamp_text(Stamp(label=label)))


def comment(part: PostgresObject, literal: str) -> str:
    table = f"{text.relation(part.table)}." if part.kind == "column" and part.table else ""
    lines = literal.replace("\n", "\n  ")
    return f"COMMENT ON {part.kind.upper()} {table}{text.relation(part.name)} IS\n  {lines}"


def retiring(parts: Sequence[PostgresObject], label: str) -> list[str]:
    return [comment(part, retired(label)) for part in parts if not part.gives_pages]


def drop(found: PostgresRanking) -> list[Step]:
    label = (found.stamp and found.stamp.label) or str(found.name)
    stamps = retiring(found.parts, label)
    first = Step("Mark what is to go", tuple(stamps), commit_point=True, quiet=True)
    if found.view:
        first = _drop_view(
            found.view.name,
            offline=False,
            comments=stamps,
            readers=[p.name for p in found.parts if p.gives_pages],
        )
    return [first, *drop_parts(found.parts, label)]


def drop_offline(view: Name, label: str, index: Name | None) -> list[Step]:
    """`index` is the ranking's only part, if that is known. The steps can share a transaction."""
    first = _drop_view(view, offline=True, index=index, retired=retired(label))
    return [first] if index else [first, sweep(label, commits=False)]


def _drop_view(view: Name, index: Name | None = None, **values: object) -> Step:
    statement = text.render("drop_view", view=view, index=index, **values)
    title = f"Drop view {view}{' and its index' * bool(index)}"
    locking = f"ACCESS EXCLUSIVE on the view {view}{' and its table' * bool(index)}, for a moment."
    return Step(title, (statement,), commit_point=True, locks=view.sql, locking=locking)


def drop_parts(parts: Sequence[PostgresObject], label: str) -> list[Step]:
    """They are stamped as left over. The sweep would drop an index too, but under a lock."""
    online = [part for part in parts if part.kind == "index" and not part.is_partitioned]
    steps = [indexes.drop(part.name, part.table or part.name) for part in online]
    if rest := [part for part in parts if part not in online and not part.gives_pages]:
        table = next((part.table.sql for part in rest if part.table), None)
        steps.append(sweep(label, ", ".join(map(str, rest)), table))
    return steps


def sweep(
    label: str, what: str = "what is left over", table: str | None = None, commits: bool = True
) -> Step:
    statement = text.render("sweep", retired=retired(label), commits=commits)
    locking = "ACCESS EXCLUSIVE, for a moment, on each table that loses a trigger, index or column."
    blocking = sweep(label, what, table, commits=False) if commits else None
    title = f"Drop {what}"
    return Step(title, (statement,), not commits, locks=table, locking=locking, blocking=blocking)
