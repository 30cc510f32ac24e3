"""Threads and feeds as queries of the view, for engines on which a ranking has no functions.

A query's arguments are SQL, such as placeholders, and it may repeat them. In the conditions, `v` is
a row of the view, `p` a row of the page, and `a` the row to compare with.
"""

from collections.abc import Callable, Sequence
from itertools import count
from typing import Any, ClassVar

from wilsonsql.engines.common.layout import PortableLayout
from wilsonsql.errors import UsageError
from wilsonsql.lifecycle.pages import FeedPage, Pages, ThreadPage
from wilsonsql.lifecycle.session import Session
from wilsonsql.syntax import templates

#: The most that `pages/thread.sql` can have on a page. MariaDB sorts by a string's first 1,024
#: bytes, and ends a recursion after 1,000 rounds with no error.
LEVELS = 250
_TOO_DEEP = f"This page of the thread is more than {LEVELS} levels deep"

#: Gives the placeholder for a value of a column of the view.
Bind = Callable[[str, object], str]


class PortablePages(Pages):
    """The class's variables are the engine's words for what SQL has no one way to say."""

    layout: PortableLayout
    #: A join that reads its left table first.
    join: ClassVar[str] = "JOIN"
    #: Equality, under which a NULL equals a NULL.
    same: ClassVar[str] = "IS NOT DISTINCT FROM"
    concat: ClassVar[str] = "{0} || {1}"
    #: A row's number as a string that sorts as it does; that string's width; and an empty one.
    place: ClassVar[str] = "CAST(1000000000 + {0} AS TEXT)"
    place_width: ClassVar[int] = 10
    no_places: ClassVar[str] = "''"
    #: An expression that fails with the text {0}. It may read {1}, so as not to be a constant.
    fail: ClassVar[str]
    #: A query of the `value` of each element of a parameter that is a list, and what list that is.
    elements: ClassVar[tuple[str, str] | None] = None
    #: Whether two recursive terms need brackets around them.
    brackets_recursion: ClassVar[bool] = False
    #: Whether a plain view is read once, into a named query, and not at each mention.
    shares_source: ClassVar[bool] = True

    def thread_query(
        self,
        n: str,
        within: Sequence[str] = (),
        root: str | None = None,
        after: str | None = None,
        max_depth: str | None = None,
        position: str | None = None,
    ) -> str:
        """The view's columns, `depth` and `more`. `position` names one that gives their order."""
        ranking = self.layout.ranking
        [key], [reply] = self.names(ranking.row_key), self.names([str(ranking.reply_column)])
        order = [name for name in self.order if name not in self.parents]
        parent, in_tree, is_reply_to_root = self._replies(within, root)
        source = self._source(" AND ".join(parent))
        is_root = " AND ".join([*parent, f"v.{key} = {root}"])
        exists = f"EXISTS (SELECT 1 FROM {source} AS v WHERE {is_root})"
        has_root = [f"({root} IS NULL OR {exists})"] if root else []
        is_reply = [*in_tree, f"v.{reply} = p.{key}"]
        left_out = " AND ".join([*is_reply, f"v.{key} NOT IN (SELECT {key} FROM wilsonsql_page)"])
        return self._render(
            self.thread_template,
            order,
            after,
            n=n,
            root=root or "NULL",
            max_depth=max_depth,
            key=key,
            reply=reply,
            within=parent,
            in_tree=in_tree,
            has_root=has_root,
            is_read=" AND ".join(parent),
            is_first=[*in_tree, is_reply_to_root, *has_root],
            is_cursor=[*in_tree, is_reply_to_root, f"v.{key} = {after}"],
            is_reply=is_reply,
            is_below=self._is_below(order),
            is_shown=[*parent, f"v.{key} = p.{key}"],
            has_more=f"EXISTS (\n  SELECT 1 FROM {source} AS v\n  WHERE {left_out}\n)",
            position=f", p.wilsonsql_position AS {position}" if position else "",
            levels=LEVELS,
            too_deep=self.fail.format(self.layout.literal(_TOO_DEEP), "p.depth"),
        )

    def _replies(self, within: Sequence[str], root: str | None) -> tuple[list[str], list[str], str]:
        """Whether a row is in the parent; is there but not the root; and replies to the root."""
        ranking = self.layout.ranking
        [key], [reply] = self.names(ranking.row_key), self.names([str(ranking.reply_column)])
        parent = _equal(self.parents, within)
        if not root:
            return parent, parent, f"v.{reply} IS NULL"
        in_tree = [*parent, f"NOT (v.{key} {self.same} {root})"]
        return parent, in_tree, f"v.{reply} {self.same} {root}"

    @property
    def thread_template(self) -> str:
        return "pages/thread"

    def feed_query(
        self,
        n: str,
        parents: Sequence[str] | str,
        per_parent: str | None = None,
        after: Sequence[str] = (),
    ) -> str:
        """`parents` are each a value, or one list that `elements` reads.

        `after` has a value for each column of the key.
        """
        order, parents, cursor = self.feed_order, parents or ["NULL"], next(iter(after), None)
        best = self.best_of_each(n, parents, per_parent, self._is_after(order, cursor))
        return self._render(
            "pages/feed",
            order,
            cursor,
            n=n,
            best=best,
            per_parent=per_parent,
            identity=self.identity,
            is_cursor=self._is_in_feed(parents, after),
            is_read=self._is_among(parents),
        )

    @property
    def identity(self) -> list[str]:
        """What tells a feed's rows apart, as a key may be unique only within its parent."""
        return list(dict.fromkeys([*self.names(self.layout.ranking.key_columns), *self.parents]))

    @property
    def feed_order(self) -> list[str]:
        return list(dict.fromkeys([*self.order, *self.parents]))

    def best_of_each(
        self, n: str, parents: Sequence[str] | str, per_parent: str | None, is_after: str | None
    ) -> str:
        """A query of the `feed_order` of at least this page's rows.

        A cap counts from each parent's first row, so only without one does it heed `is_after`.
        """
        keys, [parent] = ", ".join(f"v.{name}" for name in self.feed_order), self.parents
        among = self._is_among(parents)
        rows = f"FROM {self._source(among)} AS v WHERE {among}"
        if not per_parent:
            return f"SELECT {keys} {rows}{f' AND {is_after}' if is_after else ''}"
        order = ", ".join(f"v.{name} DESC" for name in self.order)
        place = f"ROW_NUMBER() OVER (PARTITION BY v.{parent} ORDER BY {order})"
        return (
            f"SELECT {keys} FROM (\n  SELECT {keys}, {place} AS wilsonsql_place\n  {rows}\n"
            f") AS v WHERE wilsonsql_place <= {per_parent}"
        )

    def _is_among(self, parents: Sequence[str] | str) -> str:
        if isinstance(parents, str):
            assert self.elements
            return f"v.{self.parents[0]} IN ({self.elements[0].format(parents)})"
        return f"v.{self.parents[0]} IN ({', '.join(parents)})"

    def _is_in_feed(self, parents: Sequence[str] | str, key: Sequence[str]) -> list[str]:
        return [*_equal(self.identity, key), self._is_among(parents)]

    def _scored(self, is_read: str) -> str:
        """Some rows of a plain view. The limit makes the engine score them before it joins them."""
        where = is_read and f" WHERE {is_read}"
        return f"(SELECT * FROM {self.layout.view} AS v{where} LIMIT {2**62})"

    def _source(self, is_read: str) -> str:
        """What a query names to read those rows."""
        if self.layout.is_indexed:
            return self.layout.view
        return "wilsonsql_source" if self.shares_source else self._scored(is_read)

    def _is_below(self, order: Sequence[str]) -> str:
        if "tiebreak" in self.layout.own_order:  # which may be NULL
            return self.below([(name, f"a.{name}") for name in order], "v.")
        return " < ".join(f"({', '.join(row + name for name in order)})" for row in ("v.", "a."))

    def _is_after(self, order: Sequence[str], after: str | None) -> str | None:
        """The first comparison adds nothing, but the index can seek by it."""
        bound = f"v.{order[0]} <= (SELECT {order[0]} FROM wilsonsql_after)"
        exists = f"EXISTS (SELECT 1 FROM wilsonsql_after AS a WHERE {self._is_below(order)})"
        return after and f"({after} IS NULL OR {bound} AND {exists})"

    def _render(self, path: str, order: Sequence[str], after: str | None, **values: Any) -> str:
        values |= {"pages": self, "view": self.layout.view, "order": order}
        values |= {
            "source": self._source(values["is_read"]),
            "scored": self._scored(values["is_read"]),
        }
        values |= {"after": after or "NULL", "is_after": self._is_after(order, after)}
        escapes = self.layout.templates.has_backslash_escapes
        return templates.render(path, backslashes=escapes, **values)

    def thread_queries(self) -> dict[str, str]:
        n, *within, root, after, depth = self._numbered(len(self.parents) + 4)
        title = f"A page of a thread: pass n, {'the parent, ' * bool(within)}"
        title += "then root, after and max_depth, which may be NULL"
        return {title: self.thread_query(n, within, root, after, depth)}

    def feed_queries(self) -> dict[str, str]:
        key, queries = self.layout.ranking.key_columns, {}
        listed = self.elements[1] if self.elements else "two parents (repeat a part for more)"
        for what, cap in ("A feed", []), ("A capped feed", ["the cap"]):
            n, *values = self._numbered(3 + len(cap) + len(key))
            per_parent, (*after, first, second) = values[0] if cap else None, values[len(cap) :]
            passed = ", ".join(["n", *cap, "the last row's key or NULL"])
            parents = first if self.elements else [first, second]
            query = self.feed_query(n, parents, per_parent, after)
            queries[f"{what}: pass {passed}, then {listed}"] = query
        return queries

    def _numbered(self, how_many: int) -> list[str]:
        return [self.parameter.format(n) for n in range(1, how_many + 1)]

    def _fetch(self, session: Session, query: Callable[[Bind], str]) -> list[Any]:
        values: list[object] = []
        check, numbers = self.checker(session), count(1)

        def bind(column: str, value: object) -> str:
            values.append(check(column, value))
            return self.placeholder(next(numbers))

        return self.run(session, query(bind), values)

    def fetch_thread(self, session: Session, page: ThreadPage) -> list[Any]:
        ranking = self.layout.ranking
        [key] = ranking.row_key

        def arguments(bind: Bind) -> tuple[list[str], str | None, str | None]:
            root, after = (None if x is None else bind(key, x) for x in (page.root, page.after))
            return [*map(bind, ranking.within_columns, page.within)], root, after

        def cursor(bind: Bind) -> list[str]:
            within, root, after = arguments(bind)
            _, in_tree, is_reply = self._replies(within, root)
            return [*in_tree, is_reply, *_equal(self.names([key]), [str(after)])]

        n, depth = f"{page.limit:d}", None if page.max_depth is None else f"{page.max_depth:d}"
        try:
            rows = self._fetch(session, lambda b: self.thread_query(n, *arguments(b), depth))
        except session.errors as error:
            if _TOO_DEEP not in str(error):
                raise
            raise UsageError(
                f"{_TOO_DEEP}, the most that {self.layout.dialect.title} can order.",
                f"Give --max-depth {LEVELS - 1} or less, and read on with --root.",
            ) from None
        if not rows and page.after is not None and not self._count(session, cursor):
            what = "at the top of the thread" if page.root is None else f"a reply to {page.root}"
            raise UsageError(
                f"--after {page.after} is not {what} in {ranking.view_name}.",
                "Give the key of the last row at depth 0 of the page before, or start again.",
            )
        return rows

    def fetch_feed(self, session: Session, page: FeedPage) -> list[Any]:
        ranking, after, key = self.layout.ranking, page.after, page.key
        [parent] = ranking.within_columns
        if after is not None and len(key) != len(ranking.key_columns):
            raise UsageError(
                f"after does not match the key {','.join(ranking.key)}.",
                "Give a value for each of its columns.",
            )
        parents = list(dict.fromkeys(each for each in page.parents if each is not None))
        cap = page.per_parent if key or not page.per_parent else min(page.per_parent, page.limit)

        def arguments(bind: Bind) -> tuple[list[str], list[str]]:
            listed = [bind(parent, each) for each in parents]
            return listed or ["NULL"], [*map(bind, ranking.key_columns, key)]

        def query(bind: Bind) -> str:
            listed, cursor = arguments(bind)
            per_parent = None if cap is None else f"{cap:d}"
            return self.feed_query(f"{page.limit:d}", listed, per_parent, cursor)

        if key and self._count(session, lambda b: self._is_in_feed(*arguments(b))) != 1:
            raise UsageError(
                f"after is {after!r}, which is not the key of one row of these parents.",
                "Give the key of the last row that was shown. If it has gone, give the one before.",
            )
        return self._fetch(session, query)

    def _count(self, session: Session, conditions: Callable[[Bind], Sequence[str]]) -> int:
        """How many of the view's rows meet them, up to two."""
        rows = f"SELECT 1 FROM {self.layout.view} AS v WHERE "
        return len(self._fetch(session, lambda b: f"{rows}{' AND '.join(conditions(b))} LIMIT 2"))


def _equal(columns: Sequence[str], values: Sequence[str]) -> list[str]:
    return [f"v.{column} = {value}" for column, value in zip(columns, values, strict=False)]
