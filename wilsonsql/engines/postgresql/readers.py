"""The functions that give a page: NAME_top, NAME_thread and NAME_feed."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from wilsonsql.engines.postgresql import objects, text
from wilsonsql.engines.postgresql.layout import SEARCH_KEYS, PostgresLayout

if TYPE_CHECKING:
    from wilsonsql.engines.postgresql.session import PostgresSession


def by_name(layout: PostgresLayout) -> list[str]:
    """Those in PL/pgSQL, which keeps its plans, but knows objects only by the names they had."""
    bound = "top" if layout.ranking.tallied else "top_query"
    return [role for role in layout.functions if role != bound]


def definitions(layout: PostgresLayout, generated: str = "") -> dict[str, str]:
    """By role, the statements that make each. `generated` goes in its comment."""
    return {
        role: _definition(layout, role, text.literal(objects.MARKS[role] + generated))
        for role in layout.functions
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
    if role == "top_query":
        keys = {own(key.lstrip("\0")): layout.values[key] for key in SEARCH_KEYS}
        select = layout.select(**keys)
    return text.render(
        f"pages/{role}",
        name=text.relation(layout.name(role)),
        comment=comment,
        view=text.quote(layout.target.name)
        if role in by_name(layout)
        else text.relation(layout.target),
        table=f"{text.lookup(layout.table_name())}::regclass",
        select=select,
        query=role == "top" and text.quote(layout.name("top_query").name),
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


def installed(session: "PostgresSession", view: int, expected: Iterable[str]) -> list[Any]:
    """Those of the view with this oid. One that is `expected` need not have its comment."""
    marks = objects.MARKS
    return session.query("readers", view, list(marks), list(marks.values()), list(expected))


def is_edited(layout: PostgresLayout, found: Any) -> bool:
    """The layout has the names that the view and its columns have now."""
    if found.suffix not in by_name(layout):
        return (
            "wilsonsql_top(" if layout.ranking.tallied else "_recency_needed("
        ) not in found.body
    body = _definition(layout, found.suffix, "''").split("$$")[1]
    return not found.finds_view or _words(body) != _words(found.body)


def _words(body: str) -> str:
    return "".join(body.split())
