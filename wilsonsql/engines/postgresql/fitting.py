"""Fits a layout to what the database has: which parts to keep, and which names are free."""

import dataclasses
import re
from typing import TYPE_CHECKING

from wilsonsql.engines.postgresql import objects, plan, preflight
from wilsonsql.engines.postgresql.inspection import PostgresRanking, layout_of
from wilsonsql.engines.postgresql.layout import PostgresLayout
from wilsonsql.engines.postgresql.objects import PostgresObject
from wilsonsql.syntax import dialects

if TYPE_CHECKING:
    from wilsonsql.engines.postgresql.session import PostgresSession


def fit(
    session: "PostgresSession", layout: PostgresLayout, installed: PostgresRanking, *, is_same: bool
) -> PostgresLayout:
    """`is_same` says that the installed ranking has these options, so its names and dates stay."""
    label, stamp = layout.label, installed.stamp
    while label in installed.other_labels:  # a ranking that was renamed keeps its label
        label += "'"
    settings = layout.settings if is_same else _settings(session, layout)
    layout = dataclasses.replace(
        layout,
        label=label,
        generation=layout.generation
        + bool(
            installed.view and stamp and stamp.settings and settings and stamp.settings != settings
        ),
        settings=settings,
        schema=preflight.view_schema(session, layout.ranking.view_name, installed),
        aliases=[name for name, _ in installed.columns]
        if is_same and installed.view and not installed.view.state
        else (),
    )
    while True:
        layout = dataclasses.replace(layout, kept=_kept(layout, installed))
        if not any(
            _is_taken(session, layout, installed, role)
            for role in layout.checksums
            if role not in layout.kept
        ):
            break
        layout = dataclasses.replace(layout, generation=layout.generation + 1, kept={})
    top = next((part for part in installed.parts if part.checksum == objects.TOP), None)
    return (
        dataclasses.replace(layout, kept={**layout.kept, objects.TOP: top})
        if top and is_same
        else layout
    )


def _settings(session: "PostgresSession", layout: PostgresLayout) -> dict[str, str]:
    """A date literal with no zone means what the session's settings make it mean."""
    ranking = layout.ranking
    nodes = (node for role in ranking.tables for _, node in ranking.expressions(role))
    dated = re.search(r"'[^']*\d[-/.]\d+[-/.]\d", " ".join(map(dialects.render, nodes)))
    return {name: session.value(f"SHOW {name}") for name in ("TimeZone", "DateStyle") if dated}


def _kept(layout: PostgresLayout, installed: PostgresRanking) -> dict[str, PostgresObject]:
    """A part that serves the view has the checksum of its declaration, whatever was renamed since."""
    declared, followed = {}, {}
    if installed.view and installed.stamp and installed.stamp.ranking and installed.ranking:
        declared = layout_of(installed, installed.stamp.ranking).checksums
        followed = layout_of(installed, installed.ranking).checksums
    table, kept = layout.sources["table"], {}
    for (role, checksum), wanted in zip(
        layout.checksums.items(), plan.wanted(layout), strict=False
    ):
        if role != "tally" and followed.get(role) == checksum:
            checksum = declared[role]
        elif declared.get(role) == checksum != followed[role]:
            continue  # it reads another column than the one that now has that name
        for part in installed.parts:
            is_it = part.checksum == checksum if part.stamp else part.name == wanted.name
            is_sound = not part.state and not part.damage
            is_in_place = part.table in (None, table.name) and (
                role != "tally" or installed.table_oid == table.oid
            )
            if part.kind == wanted.kind and is_it and is_sound and is_in_place:
                kept[role] = part
    column = kept.get("column")
    if column and not column.stamp and "column index" not in kept:
        del kept["column"]  # only that index vouches for a column without a stamp
    if "column" not in kept:
        kept.pop("column index", None)
    if "function" in layout.checksums and "function" not in kept:
        return {}
    return kept


def _is_taken(
    session: "PostgresSession", layout: PostgresLayout, installed: PostgresRanking, role: str
) -> bool:
    """An invalid index is built again under its own name."""
    name, checksum = layout.name(role), layout.checksums[role]
    for part in installed.parts:
        if part.checksum == checksum or (role != "column" and part.name == name):
            return not (part.state == "invalid" and part.table == layout.table_name())
    if role == "tally":
        return bool(session.value("SELECT to_regnamespace($1)", name.name))
    return role.endswith("index") and bool(session.table(name))
