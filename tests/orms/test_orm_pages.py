"""`ranked`, `top`, `thread` and `feed` give the same rows in both ORMs, on every engine."""

import pickle
import uuid
from contextlib import ExitStack, closing
from types import SimpleNamespace

import board
import pytest
import sqlalchemy as sa
from board import LIKED, VOTED, MappedPost, MappedVote, Note, Poll, Post, Topic, Vote
from django.db import connection, transaction
from django.db.models import Count, Exists, F, OuterRef, Prefetch, Subquery, Sum
from sqlalchemy import orm
from support import DECAY, voted

import wilsonsql
import wilsonsql.django
import wilsonsql.sqlalchemy
from wilsonsql import UsageError, reference
from wilsonsql.django import ranked

pytestmark = pytest.mark.on("postgresql", "sqlite", "mysql", "mariadb")
both_rankings = pytest.mark.parametrize("ranking", [LIKED, VOTED], ids=["counters", "votes"])


@pytest.fixture(scope="module")
def filled(started):
    made = {}
    with ExitStack() as stack:

        def make(engine):
            if engine not in made:
                sql = stack.enter_context(closing(started(engine)()))
                with board.django_on(sql):
                    made[engine] = sql, board.fill(connection)
                for ranking in (LIKED, VOTED):
                    sql.create(ranking)
            return made[engine]

        yield make


@pytest.fixture
def site(engine, filled):
    """What a test writes through Django is rolled back."""
    sql, posts = filled(engine)

    def listed(ranking, *topics, by=reference.wilson_lower):
        """The posts that a ranking lists, in its order."""

        def place(post):
            score = by(post.likes, post.dislikes)
            if ranking.tallied:
                return score, -post.dislikes, post.pk
            return post.sticky, score, post.weight or 0, post.pk

        wanted = (p for p in posts if not p.hidden and (not topics or p.topic_id in topics))
        return sorted(wanted, key=place, reverse=True)

    with board.django_on(sql), transaction.atomic():
        yield SimpleNamespace(sql=sql, posts=posts, listed=listed)
        transaction.set_rollback(True)


@pytest.fixture(params=["django", "sqlalchemy"])
def read(request, site):
    """Calls a function of either module. Each row has the model's object, its `pk`, and the rest."""

    def in_django(function, ranking, *arguments, limit=None, **options):
        found = getattr(wilsonsql.django, function)(ranking, Post.objects, *arguments, **options)
        return [
            SimpleNamespace(
                post=post,
                pk=post.pk,
                **{k[8:]: v for k, v in vars(post).items() if k.startswith("ranking_")},
            )
            for post in found[:limit]
        ]

    def in_sqlalchemy(function, ranking, *arguments, limit=None, **options):
        query = getattr(wilsonsql.sqlalchemy, function)(ranking, MappedPost, *arguments, **options)
        return [
            SimpleNamespace(post=row[0], pk=row[0].number, **dict(list(row._mapping.items())[1:]))
            for row in session.execute(query.limit(limit))
        ]

    with orm.Session(board.sqlalchemy_on(site.sql)) as session:
        yield in_django if request.param == "django" else in_sqlalchemy


def keys(rows):
    return [row.pk for row in rows]


@both_rankings
def test_pages_by_key_reach_every_row_once(site, read, ranking):
    for within in ([], [1], [None]):
        wanted, found = site.listed(ranking, *within), []
        while page := read(
            "ranked", ranking, *within, limit=17, after=found[-1].pk if found else None, counts=True
        ):
            found += page
        assert [(r.pk, r.up, r.down) for r in found] == [
            (p.pk, p.likes, p.dislikes) for p in wanted
        ]
        assert [row.score for row in found] == pytest.approx(
            [reference.wilson_lower(post.likes, post.dislikes) for post in wanted]
        )
        assert keys(read("ranked", ranking, *within, after=found[4].post)) == keys(wanted[5:])
        assert keys(read("top", ranking, 7, *within)) == keys(wanted[:7])
    assert {type(row.up) for row in found} == {int}
    assert vars(read("ranked", ranking, limit=1)[0]).keys() == {"post", "pk", "score"}


@both_rankings
def test_another_of_the_scores(site, read, ranking):
    wanted = [
        (p.pk, p.likes - p.dislikes) for p in site.listed(ranking, 1, by=reference.difference)
    ]
    for after, rest in ((None, wanted), (wanted[8][0], wanted[9:])):
        rows = read("ranked", ranking, 1, by="difference", after=after)
        assert [(row.pk, row.score) for row in rows] == rest


@pytest.mark.on("postgresql")
def test_order_by_reads_the_index_of_another_score(site):
    order = wilsonsql.django.order_by(LIKED, Post, by="difference")
    posts = Post.objects.filter(topic=1, hidden=False).order_by(*order)
    assert keys(posts) == keys(site.listed(LIKED, 1, by=reference.difference))
    connection.cursor().execute("SET LOCAL enable_sort = off")
    assert "Sort" not in posts.explain()


def tree(listed, n, root=None, after=None, max_depth=None):
    """A page as it is defined: take the best candidate, whose replies become candidates."""

    def replies(key):
        return [post for post in listed if post.parent_id == key]

    heads = replies(root)[keys(replies(root)).index(after) + 1 if after else 0 :]
    candidates, taken = dict.fromkeys(heads, 0), {}
    while candidates and len(taken) < n:
        best = min(candidates, key=listed.index)
        taken[best] = depth = candidates.pop(best)
        candidates |= dict.fromkeys(replies(best.pk) * (depth != max_depth), depth + 1)

    def walk(posts):
        for post in filter(taken.__contains__, posts):
            yield post.pk, taken[post], not taken.keys() >= set(replies(post.pk))
            yield from walk(replies(post.pk))

    return list(walk(heads))


@both_rankings
def test_threads(site, read, ranking):
    listed = site.listed(ranking, 1)
    first = read("thread", ranking, 25, 1, counts=True)
    assert all(type(row.more) is bool and row.up == site.posts[row.pk - 1].likes for row in first)
    last = [row for row in first if row.depth == 0][-1]
    root = next(row for row in first if row.more)
    for n, options in [
        (25, {}),
        (25, {"after": last}),
        (3, {"root": root}),
        (200, {"max_depth": 1}),
        (0, {}),
    ]:
        wanted = tree(listed, n, **{k: getattr(v, "pk", v) for k, v in options.items()})
        rows = read(
            "thread", ranking, n, 1, **{k: getattr(v, "post", v) for k, v in options.items()}
        )
        assert [(row.pk, row.depth, row.more) for row in rows] == wanted
        assert wanted or not n


@both_rankings
def test_feeds(site, read, ranking):
    listed = site.listed(ranking, 1, 3)
    capped = [post for post in listed if post in site.listed(ranking, post.topic_id)[:4]]
    for cap, wanted in ((None, listed[:10]), (4, capped)):
        first = read("feed", ranking, 5, [3, 1, None, 1, 99], per_parent=cap)
        second = read("feed", ranking, 5, {1, 3}, per_parent=cap, after=first[-1].post)
        assert keys(first + second) == keys(wanted)
    assert read("feed", ranking, 5, []) == []


@pytest.mark.on("sqlite")
@pytest.mark.parametrize(
    ("call", "options", "message"),
    [
        (("ranked", LIKED, 1, 2), {}, "within topic_id, and was given 2"),
        (("ranked", LIKED), {"by": "hot"}, "has no score hot"),
        (("ranked", LIKED), {"after": (1, 2)}, "after= takes a row's id"),
        (
            ("ranked", LIKED.updated({"table": "board_vote"})),
            {},
            "ranks board_vote.*reads board_post",
        ),
        (("ranked", LIKED.updated({"within": "nowhere"}), 1), {}, "no column nowhere"),
        (("top", LIKED, -1), {}, "n cannot be -1"),
        (("top", LIKED, "1; DROP TABLE board_post"), {}, "n cannot be"),
        (("thread", LIKED.updated({"reply_to": None}), 5, 1), {}, "has no thread"),
        (("thread", LIKED, 5), {}, "within topic_id, and was given 0"),
        (("thread", LIKED, 5, 1), {"max_depth": -1}, "max_depth cannot be -1"),
        (("feed", LIKED, 5, "12"), {}, "Pass them in a list"),
        (("feed", LIKED, 5, [1]), {"per_parent": 1.5}, "per_parent cannot be 1.5"),
        (("feed", LIKED.updated({"feed": False}), 5, [1]), {}, "has no feed"),
    ],
)
def test_bad_arguments(read, call, options, message):
    with pytest.raises(UsageError, match=message):
        read(*call, **options)


def test_what_is_not_the_ranked_model_is_refused():
    for call, message in [
        (lambda: ranked(LIKED, Post), r"(?s)not the class Post.*Post\.objects\.all\(\)"),
        (lambda: ranked(LIKED, [Post()]), "takes a queryset, not list"),
        (lambda: ranked(LIKED, Vote.objects.all()), "reads board_vote"),
        (lambda: ranked(LIKED, Post.objects, Vote(pk=1)), "topic_id refers to a Topic"),
        (lambda: ranked(LIKED, Post.objects, 1, after=Vote(pk=1)), "id refers to a Post"),
        (lambda: wilsonsql.django.order_by(LIKED, Vote), "reads board_vote"),
        (lambda: wilsonsql.django.score(LIKED, Post.objects.all()), "QuerySet is not a model"),
        (lambda: wilsonsql.sqlalchemy.ranked(LIKED, MappedVote), "reads board_vote"),
        (lambda: wilsonsql.sqlalchemy.ranked(LIKED, sa.select(MappedPost)), "not Select"),
        (lambda: wilsonsql.sqlalchemy.ranked(LIKED, MappedPost()), "not MappedPost"),
    ]:
        with pytest.raises(UsageError, match=message):
            call()


@both_rankings
def test_a_ranked_queryset_combines(site, ranking):
    def only(*wanted):
        return Post.objects.filter(pk__in=wanted)

    order, first = keys(site.listed(ranking)), ranked(ranking, Post.objects, Topic(pk=1))
    best, hidden = order[0], 23
    one = ranked(ranking, only(order[9], hidden))
    assert keys(one | only(best)) == keys(only(best) | one) == [best, order[9]]
    assert [(p.pk, p.ranking_score is None) for p in one | only(hidden)] == [
        (order[9], False),
        (hidden, True),
    ]
    either = first | ranked(ranking, Post.objects, 2)
    assert keys(either) == keys(site.listed(ranking, 1, 2))
    assert None not in either.values_list("ranking_score", flat=True)
    liked = [post.pk for post in site.listed(ranking, 1) if post.likes]
    assert keys(first & Post.objects.filter(likes__gt=0)) == liked
    assert keys(ranked(ranking, Post.objects.filter(likes__gt=0)) & first) == liked
    assert keys(ranked(ranking, only(best) | only(hidden, order[3]))) == [best, order[3]]
    other = VOTED if ranking is LIKED else LIKED
    assert keys(ranked(other, first)) == keys(site.listed(other, 1))

    parts = [ranked(ranking, only(*order[n : n + 2])).order_by() for n in (30, 31)]
    assert sorted(keys(parts[0].union(parts[1]))) == sorted(order[30:33])
    assert keys(parts[0].intersection(parts[1]).order_by("-ranking_score")) == [order[31]]


@both_rankings
def test_a_ranked_queryset_nests(site, ranking):
    wanted, first = site.listed(ranking, 1), ranked(ranking, Post.objects, 1)
    assert Post.objects.filter(pk__in=first).count() == first.count() == len(wanted)
    assert keys(ranked(ranking, Post.objects.filter(pk__in=first))) == keys(wanted)
    assert Vote.objects.filter(post__in=first).count() == sum(p.likes + p.dislikes for p in wanted)
    best = [site.listed(ranking, topic)[0].pk for topic in (1, 2, 3)]
    for own in (
        ranked(ranking, Post.objects.filter(topic=OuterRef("pk"))),
        ranked(ranking, Post.objects, OuterRef("pk")),
    ):
        topics = Topic.objects.annotate(best=Subquery(own.values("pk")[:1])).order_by("pk")
        assert [topic.best for topic in topics] == best
    listed = Exists(ranked(ranking, Post.objects.filter(pk=OuterRef("pk"))))
    assert set(keys(Post.objects.exclude(listed))) == {p.pk for p in site.posts if p.hidden}
    heads = Prefetch("post_set", ranked(ranking, Post.objects)[:2], "heads")
    assert [keys(t.heads) for t in Topic.objects.order_by("pk").prefetch_related(heads)] == [
        keys(site.listed(ranking, topic)[:2]) for topic in (1, 2, 3)
    ]


@both_rankings
def test_a_ranked_queryset_is_an_ordinary_one(site, ranking):
    wanted, first = site.listed(ranking, 1), ranked(ranking, Post.objects, 1)
    assert (first.first(), first.last()) == (wanted[0], wanted[-1])
    assert (
        keys(first.distinct()) == keys(first.select_related("topic").only("topic")) == keys(wanted)
    )
    assert [p.n for p in first.annotate(n=Count("vote"))] == [p.likes + p.dislikes for p in wanted]
    assert first.aggregate(n=Sum("likes")) == {"n": sum(post.likes for post in wanted)}
    assert keys(first.exclude(ranking_score__gt=0)) == [p.pk for p in wanted if not p.likes]
    assert keys(first.exclude(vote__value=1)) == [p.pk for p in wanted if not p.likes]
    again = pickle.loads(pickle.dumps(ranked(ranking, Post.objects, 1, after=wanted[0])))
    assert keys(again.all()) == keys(wanted[1:])
    assert not first.query.extra_tables

    for post in wanted[:3]:
        Poll(post_ptr=post).save_base(raw=True)
    assert keys(ranked(ranking, Poll.objects, 1, after=Poll(id=wanted[0].pk))) == keys(wanted[1:3])


@both_rankings
def test_a_ranked_queryset_updates_and_deletes(site, ranking):
    wanted = site.listed(ranking, 2)
    assert ranked(ranking, Post.objects, 2).update(seen=F("seen") + 1) == len(wanted)
    assert set(keys(Post.objects.filter(seen=1))) == set(keys(wanted))
    unliked = ranked(ranking, Post.objects, 2).filter(ranking_score=0)
    assert unliked.update(hidden=True) == sum(not post.likes for post in wanted)
    assert ranked(ranking, Post.objects, 2).delete()[0] == sum(p.likes > 0 for p in wanted)
    assert not ranked(ranking, Post.objects, 2).exists()


@pytest.mark.on("postgresql", "sqlite")
def test_sqlalchemy_takes_tables_aliases_and_parameters(site):
    wanted, ranked = keys(site.listed(VOTED, 1)), wilsonsql.sqlalchemy.ranked
    table = MappedPost.__table__
    with orm.Session(board.sqlalchemy_on(site.sql)) as session:
        for rows in (table, table.alias(), sa.select(table).subquery()):
            assert session.scalars(ranked(VOTED, rows, 1, after=wanted[2])).all() == wanted[3:]
        alias, last = orm.aliased(MappedPost), session.get(MappedPost, wanted[2])
        query = ranked(VOTED, alias, sa.bindparam("topic"), after=last)
        assert [post.number for post in session.scalars(query, {"topic": 1})] == wanted[3:]
        both = sa.union(*(ranked(VOTED, table, topic).order_by(None) for topic in (1, 2)))
        count = sa.select(sa.func.count()).select_from(both.subquery())
        assert session.scalar(count) == len(site.listed(VOTED, 1, 2))


@pytest.mark.on("postgresql", "sqlite", "mysql")
def test_other_kinds_of_key(sql):
    """A UUID, and a number that is unique only within its parent."""
    by_uuid = wilsonsql.Ranking(
        "by_uuid", table="board_note", up="likes", down="0", within="book", feed=True
    )
    by_line = by_uuid.updated({"name": "by_line", "key": "line"})
    by_both = by_uuid.updated({"name": "by_both", "key": "book,line"})
    with board.django_on(sql), orm.Session(board.sqlalchemy_on(sql)) as session:
        with connection.schema_editor() as editor:
            editor.create_model(Note)
        notes = Note.objects.bulk_create(
            Note(uuid.UUID(int=n), book="ab"[n % 2], line=n // 2, likes=9 - n) for n in range(8)
        )
        for ranking, within, after, wanted in [
            (by_uuid, ["a"], notes[2].pk, notes[4::2]),
            (by_line, ["a"], 1, notes[4::2]),
            (by_both, [], ("b", 1), notes[4:]),
        ]:
            sql.create(ranking)
            assert list(ranked(ranking, Note.objects, *within, after=after)) == wanted
            query = wilsonsql.sqlalchemy.ranked(ranking, board.NOTES, *within, after=after)
            assert session.scalars(query).all() == keys(wanted)
            fed = wilsonsql.django.feed(ranking, Note.objects, 9, within or ["a", "b"], after=after)
            assert list(fed) == wanted
            session.rollback()


@pytest.mark.parametrize("options", [DECAY, {"score": "gravity", "at": "posted_at"}])
def test_the_top_of_a_score_that_moves(db, url, forum, options):
    wilsonsql.create(db, trending := voted("trending", **options, within="board"))
    engine = sa.create_engine(url.replace(":", "+psycopg:", 1), poolclass=sa.NullPool)
    posts = sa.table("posts", sa.column("id", sa.Integer), sa.column("board", sa.Integer))
    trending = trending.updated({"key": "id"})
    with engine.connect() as connection:
        for within in ([1], []):
            query = wilsonsql.sqlalchemy.top(trending, posts, 5, *within, counts=True)
            assert ('"trending_top"(5' in str(query)) == bool(within)
            everything = wilsonsql.sqlalchemy.ranked(trending, posts, *within, counts=True)
            assert connection.execute(query).all() == connection.execute(everything).all()[:5] != []
