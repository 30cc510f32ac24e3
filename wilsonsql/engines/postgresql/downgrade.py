"""The way down of a migration that only renewed a ranking of format 1.

The earlier migration's own statements make the objects that its way down knows. They are run over
the renewed ranking, so the view stays, with its grants and the user's views on it, and so do the
column and most indexes.
"""

import dataclasses
import re
from collections.abc import Iterator, Sequence

from wilsonsql.engines.postgresql import indexes, installer, removal, summary, text
from wilsonsql.engines.postgresql.layout import NULL_INDEX, PostgresLayout
from wilsonsql.lifecycle.steps import Step

#: Patterns in format 1's statements, each with what takes its place.
_EDITS = [
    # The view exists, under a stamp that format 1 does not know.
    (r"(?m)^( *)RAISE 'The name % is taken\.', .*\n +USING HINT = .*;$", r"\1NULL;"),
    # It and its function `_top` have their grants.
    (r"(?m)^( *)EXECUTE format\('GRANT SELECT ON %s TO %s', .*, reader\);$", r"\1NULL;"),
    (r"(?m)^ *GRANT EXECUTE ON FUNCTION .*\(bigint.*\) TO PUBLIC;\n(?=.*_shown)", ""),
    # The column needs only its earlier stamp.
    (r"(?s)\A.* GENERATED ALWAYS AS .*?\n *(COMMENT ON COLUMN [^\n]*);\n.*", r"\1"),
    # The score's own function gets its earlier body.
    (
        r"IS NULL THEN\n\nCREATE (FUNCTION .*\(up double)",
        r"IS NOT NULL THEN\n\nCREATE OR REPLACE \1",
    ),
]


def in_place(layout: PostgresLayout, original: Sequence[Step]) -> list[Step]:
    locking = summary.view_locking(layout)
    if layout.ranking.tallied:
        locking = f"{summary.trigger_locking(layout)} {locking}"
    steps = [
        dataclasses.replace(step, statements=(*map(_edited, step.statements),), locking=locking)
        for step in original
    ]
    if not layout.ranking.tallied:
        return steps + list(_indexes(layout))
    retire = text.render(
        "retire_tally", home=layout.tally.home, retired=removal.retired(layout.label)
    )
    return [
        *steps,
        Step("Mark the later tally as left over", (retire,)),
        removal.sweep(layout.label),
        installer.release(whole=False),
    ]


def _indexes(layout: PostgresLayout) -> Iterator[Step]:
    """Drops those that format 1 lacks, and rebuilds those whose function has changed."""
    earlier, table = dataclasses.replace(layout, format=1), layout.table_name()
    for role in layout.index_roles:
        if role == NULL_INDEX or earlier.name(role) != layout.name(role):
            yield indexes.drop(layout.name(role), table)
        elif layout.has_own_scorer:
            yield indexes.rebuild(layout.name(role), table)


def _edited(statement: str) -> str:
    for pattern, replacement in _EDITS:
        statement = re.sub(pattern, replacement, statement)
    return statement
