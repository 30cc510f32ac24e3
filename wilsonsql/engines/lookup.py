"""Finding the rankings of a live database, and what rests on them."""

import re
from collections.abc import Iterable, Sequence

from wilsonsql.declaration.ranking import Ranking
from wilsonsql.engines import catalog, marks
from wilsonsql.engines.catalog import Found, Part
from wilsonsql.engines.session import Session
from wilsonsql.errors import DatabaseError
from wilsonsql.lifecycle import refusals
from wilsonsql.syntax.names import Name


def everything(session: Session) -> list[Found]:
    found = (found for schema in session.schemas() for found in _in_schema(session, schema))
    return sorted(found, key=lambda found: found.name)


def _in_schema(session: Session, schema: str | None) -> list[Found]:
    objects = session.objects(schema)
    rankings = catalog.rankings(objects)
    views = [part for part in objects if part.kind == "view"]
    if not all(view.hidden for view in views):  # or else any of them may be a plain ranking
        views = [view for view in views if marks.stem(view.name.name) in rankings]
    _require_visible([*views, *(part for found in rankings.values() for part in found.parts)])
    return list(rankings.values())


def find(session: Session, view: Name, ranked: Name | None = None) -> Found:
    """It has no parts if there is no such ranking. `view` may be the stem that `status` shows."""
    objects, stem = session.objects(view.schema), marks.stem(view.name)
    rankings = catalog.rankings(objects, ranked)
    found = rankings.get(stem) or rankings.get(view.name) or Found(stem)
    views = [part for part in objects if part.identity == ("view", view.name.lower())]
    _require_visible([*views, *found.parts])
    return found


def require(session: Session, view: Name) -> Found:
    if (found := find(session, view)).parts:
        return found
    known = catalog.rankings(session.objects(view.schema)).values()
    raise refusals.no_ranking(view, sorted(found.name for found in known))


def declaration(session: Session, view: Name) -> Ranking:
    """Read from the view alone, which is quick and needs no privilege on the rest."""
    for found in catalog.rankings(session.views(view)).values():
        if found.ranking:
            return found.ranking
    raise refusals.no_view(require(session, view).name)


def _require_visible(parts: Sequence[Part]) -> None:
    """What cannot be seen would be taken for missing, and what it rests on would be dropped."""
    if part := next((part for part in parts if part.hidden), None):
        privilege = "SHOW VIEW" if part.kind == "view" else "TRIGGER"
        raise DatabaseError(
            f"This user may not see the definition of {part}.",
            f"Have {privilege} granted on the database, or connect as a user who has it.",
        )


def require_unused(session: Session, view: Name, found: Found, going: Sequence[Part]) -> None:
    if going and (users := _dependants(session.objects(view.schema), found, going)):
        raise DatabaseError(
            f"What this would remove of {view} is still used by {', '.join(users)}.",
            "Drop those first. wilsonsql removes only what it made.",
        )


def _dependants(objects: Iterable[Part], found: Found, going: Iterable[Part]) -> list[str]:
    """The user's objects that rest on those of `going`. These engines would just let them break."""
    patterns = []
    for part in going:
        name = rf"(?<![\w$]){re.escape(part.name.name)}(?![\w$])"
        if part.kind in ("view", "table"):
            patterns.append(rf"(\b(FROM|JOIN)\b|,)[\s(]*(\S+\.)?[`\"\[]?{name}(?![`\"\]]?\.)")
        elif part.kind == "column" and part.table:
            patterns.append(rf"\A(?=.*\b{re.escape(part.table.name)}\b).*{name}")

    def uses(other: Part) -> bool:
        text = f"{other.table.name if other.table else ''} {other.definition}"
        text = re.sub(rf"{re.escape(marks.PREFIX)}[^'*]*| AS `[^`]*`", "", text)
        return any(re.search(pattern, text, re.IGNORECASE | re.DOTALL) for pattern in patterns)

    ours = {part.identity for part in found.parts}
    return [
        str(other)
        for other in objects
        if other.kind in ("view", "trigger", "index") and other.identity not in ours and uses(other)
    ]
