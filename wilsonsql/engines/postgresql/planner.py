"""Fits a plan to what the database has: which parts to keep, and which names are free."""

import dataclasses
import re
from collections.abc import Sequence

from wilsonsql.declaration.ranking import Ranking
from wilsonsql.engines.postgresql import status, tables
from wilsonsql.engines.postgresql.found import Found, Relation, relation
from wilsonsql.engines.postgresql.plan import Plan, essence
from wilsonsql.engines.postgresql.session import Session
from wilsonsql.engines.postgresql.tables import Tree
from wilsonsql.options import Role
from wilsonsql.syntax import dialects
from wilsonsql.syntax.names import Name


def is_same(session: Session, found: Found, ranking: Ranking) -> bool:
    """Whether the declaration, with its keys filled in, makes the ranking that was found."""
    assert found.ranking
    sources = {role: relation(session, name) for role, name in ranking.tables.items()}
    return found.sources == sources and essence(found.ranking) == essence(ranking)


def plan(
    session: Session,
    ranking: Ranking,
    view: Name,
    sources: dict[Role, Relation],
    found: Found | None,
    namesakes: Sequence[Found],
    *,
    edited: bool,
) -> Plan:
    table, parts = sources["table"], found.parts if found else []
    label = found.label if found and found.mark else str(ranking.view_name)
    # A ranking whose view was renamed keeps its label.
    neighbours = (f for f in namesakes if f is not found)
    others = {f.label for f in neighbours if f.table and f.table.name.schema == table.name.schema}
    while label in others:
        label += "'"
    settings, before = _settings(session, ranking), found.mark if found else None
    # A tally whose triggers failed it may have missed votes. Its row security is mended in place.
    problems = status.tally_problems(session, found) if found else []
    afresh = (
        edited
        or bool(before and before.parts and before.settings != settings)
        or bool(found and found.renamed)
        or any(state != "out of date" for _, state in problems)
    )
    planned = Plan(
        ranking,
        view,
        Tree(table.name) if ranking.tallied else tables.tree(session, table),
        label,
        {role: source.name for role, source in sources.items()},
        parts,
        live=[p.oid for p in parts if p not in found.leftovers] if found else (),
        replace=bool(found and found.view),
        generation=(before.generation if before else 0) + afresh,
        settings=settings,
        table_size=tables.size(session, table) if ranking.score_column else None,
    )
    ours = {part.name for part in parts if part.table == table and part.sources in ({}, sources)}
    while any(relation(session, n) for n in planned.names.values() if n not in ours):
        planned = dataclasses.replace(planned, generation=planned.generation + 1)
    return planned


def _settings(session: Session, ranking: Ranking) -> dict[str, str]:
    """A date literal with no zone means what the session's settings make it mean."""
    nodes = (node for role in ranking.tables for _, node in ranking.expressions(role))
    dated = re.search(r"'[^']*\d[-/.]\d+[-/.]\d", " ".join(map(dialects.render, nodes)))
    return {name: session.value(f"SHOW {name}") for name in ("TimeZone", "DateStyle") if dated}
