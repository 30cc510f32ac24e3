"""The functions that give a page: NAME_top, NAME_thread and NAME_feed."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from wilsonsql.engines.postgresql import objects, text
from wilsonsql.engines.postgresql.layout import SEARCH_KEYS, PostgresLayout

if TYPE_CHECKING:
    from wilsonsql.engines.postgresql.session import PostgresSession

#: Those whose bodies are text, and so name the view and its columns as they were called.
BY_NAME = ("thread", "feed")


def definitions(layout: PostgresLayout, generated: str = "") -> dict[str, str]:
    """By role, the statements that make each. `generated` goes in its comment."""
    return {
        role: _definition(layout, role, text.literal(objects.MARKS[role] + generated))
        for role in layout.ranking.functions
    }


def _definition(layout: PostgresLayout, role: str, comment: str) -> str:
    ranking = layout.ranking
    if role == "top" and ranking.tallied:
        return layout.tally.top(comment)
    actual = dict(zip(layout.columns, layout.aliases or layout.columns, strict=True))
    own = namer(layout, actual.values())

    def names(columns: list[str]) -> list[str]:
        return [layout.quote(actual[name]) for name in columns]

    select = ""
    if role == "top":
        keys = {own(key.lstrip("\0")): layout.values[key] for key in SEARCH_KEYS}
        select = layout.select(**keys)
    return text.render(
        f"pages/{role}",
        name=text.relation(layout.name(role)),
        comment=comment,
        view=text.quote(layout.target.name) if role in BY_NAME else text.relation(layout.target),
        table=f"{text.lookup(layout.table_name())}::regclass",
        select=select,
        own=own,
        columns=names(layout.columns),
        keys=names(ranking.key_columns),
        row_key=names(ranking.row_key),
        parents=names(ranking.within_columns),
        reply=ranking.reply_column and names([ranking.reply_column])[0],
        order=names(ranking.order),
        score=names(["score"])[0],
        gravity=ranking.arguments.get("gravity"),
    )


def namer(layout: PostgresLayout, columns: Iterable[str]) -> Callable[[str], str]:
    """Gives a parameter, a variable or a subquery a name that hides none of the user's."""
    taken = {*columns, layout.target.name, *[layout.table_name().name] * layout.ranking.method.ages}

    def own(name: str) -> str:
        while name in taken:
            name += "_"
        return name

    return own


def installed(session: "PostgresSession", view: int, by_name: Iterable[str]) -> list[Any]:
    """The functions of the view with this oid. Those of some roles need not have their comments."""
    marks = objects.MARKS
    return session.query("readers", view, list(marks), list(marks.values()), list(by_name))


def is_edited(layout: PostgresLayout, found: Any) -> bool:
    """The layout has the names that the view and its columns have now."""
    if found.suffix not in BY_NAME:
        return (
            "wilsonsql_top(" if layout.ranking.tallied else "_recency_needed("
        ) not in found.body
    body = definitions(layout)[found.suffix].split("$$")[1]
    return not found.finds_view or _words(body) != _words(found.body)


def _words(body: str) -> str:
    return "".join(body.split())
