"""Gravity, more sorts, and votes that come through a relation or as counters, on every engine."""

import random
import time
from collections import defaultdict
from datetime import UTC, datetime

import cases
import pytest
from cases import best, voted

import wilsonsql
from wilsonsql import Ranking, Scoring, reference
from wilsonsql.scores.registry import SCORES

POSTS = {"id": "int", "author_id": "int", "good": "big", "bad": "double", "worth": "double"}
POSTS |= {"written_at": "time"}
TAGGINGS = {"id": "int", "comment_id": "int", "tag": "text"}
YEAR = 365.25 * 86400


def seconds(text):
    return text and datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp()


def few(db, cases_, engines):
    """The engines share this SQL, so most get only the last case, which has the most in it."""
    return cases_ if db.name in engines else cases_[-1:]


def assert_verified_and_dropped(db, names, before):
    if db.url:
        cases.assert_sound(db)
        assert set(cases.states(db).values()) == {"sound"}
    for name in names:
        db.drop(name)
    assert db.schema() == before


def test_gravity_is_as_of_now(sql):
    draw, start = random.Random(3), time.time()
    times = [datetime.fromtimestamp(start - 3600 * h, UTC) for h in (-5, 0.5, 3, 30, 9000)]
    times = [None, *(f"{each:%Y-%m-%d %H:%M:%S}" for each in times)]
    counts = [None, -1, 0, 1, 7, 300]
    rows = [(n, draw.choice(counts), draw.choice(counts), draw.choice(times)) for n in range(99)]
    sql.table("comments", {"id": "int", "positive": "int", "negative": "int", "t": "time"}, rows)
    before = sql.schema()
    options = {"score": "gravity", "at": "t", "gravity": 1.5}
    sql.create(best(**options, also="average"))
    scoring = Scoring(up="positive", down="negative", **options)
    term = wilsonsql.expr(scoring, dialect=sql.name)
    query = wilsonsql.query("comments", scoring, key="id", dialect=sql.name)
    selects = [f"SELECT id, {term} FROM comments", query, "SELECT id, score FROM best"]
    for select in few(sql, selects, (*cases.LIVE, "clickhouse")):
        earliest, got, latest = time.time() - 1, dict(sql.run(select)), time.time() + 1
        for n, up, down, at in rows:
            ends = [
                reference.gravity(up, down, seconds(at), 1.5, now=t) for t in (earliest, latest)
            ]
            assert min(ends) - 1e-12 <= got.get(n, 0) <= max(ends) + 1e-12, (select, n)
    assert_verified_and_dropped(sql, ["best"], before)


@pytest.mark.on("sqlite")
def test_one_reading_of_the_clock_scores_every_row_however_slowly_they_are_fetched(sql):
    rows = [(n, 9, 1, at) for at in [time.time() - 60] for n in range(5)]
    sql.table("comments", {"id": "int", "positive": "int", "negative": "int", "t": "double"}, rows)
    sql.create(best(score="gravity", at="t"))
    cursor = sql.connection.execute("SELECT score FROM best")
    assert len({(score, time.sleep(0.003)) for (score,) in cursor}) == 1


@pytest.mark.on(*cases.LIVE, "clickhouse")
def test_each_further_sort_is_a_column_with_that_score(sql):
    cases.comments(sql, 60)
    cases.votes(sql, 400)
    sql.table("authors", {"id": "int", "good": "double"}, [(1, 9.0), (2, 0.5)])
    before = sql.schema()
    priors = {"prior_table": "authors", "prior_table_key": "id", "prior_key": "post_id"}
    rankings = [
        best(
            "counted",
            also=f"hot,controversy,{'bayes' if sql.name == 'mysql' else 'wald'}",
            at="created_at",
            where="deleted = 0",
        ),
        voted("rated", rating="value", levels=5, also="wilson_upper,average", within="post_id"),
        best("aging", score="gravity", also="hot", at="created_at"),
        voted("authored", also="hot,mean", at="created_at", prior_up="good", **priors),
    ]
    rankings = few(sql, rankings, ("sqlite", "mysql"))
    for ranking in rankings:
        sql.create(ranking)
        sorts = [method.name for method in ranking.methods]
        got = sql.run(
            f"SELECT v.{', v.'.join(ranking.sorts)}, c.created_at IS NULL, c.id, c.post_id, "
            f"{'0, 0' if ranking.rating else 'v.up, v.down'} "
            f"FROM {ranking.name} AS v JOIN comments AS c ON c.id = v.id"
        )
        assert len(got) > 50
        stars = defaultdict(list)
        for item, value in sql.run("SELECT comment_id, value FROM votes") if ranking.rating else ():
            stars[item].append(value)
        for *scores, undated, n, post, up, down in got:
            levels = [stars[n].count(level) for level in range(1, 6)]
            pair = reference.from_stars(levels) if ranking.rating else (up, down)
            at = None if undated else seconds(f"2024-01-0{n % 7} 03:04:05")
            more = {"hot": {"at": at}, "gravity": {"at": at, "now": time.time()}}
            more["mean"] = {"prior_up": {1: 9.0, 2: 0.5}.get(post)}
            wanted = [
                SCORES[s].reference(*(levels if s == "stars" else pair), **more.get(s, {}))
                for s in sorts
            ]
            assert scores == pytest.approx(wanted, rel=1e-9, abs=1e-9), (ranking.name, n)
    assert_verified_and_dropped(sql, [ranking.name for ranking in rankings], before)


@pytest.mark.on(*cases.INLINED)
@pytest.mark.parametrize("make", [best, voted])
def test_each_further_sort_has_an_index_that_follows_writes(sql, make):
    cases.comments(sql, 3000)
    cases.votes(sql)
    before = sql.schema()
    ranking = make(also="controversy,wilson_upper", within="post_id", first="rank_hint = 3")
    queries = sql.create(ranking).queries
    sql.run("UPDATE comments SET positive = 900, negative = 900, rank_hint = 3 WHERE id = 12")
    sql.insert("votes", cases.VOTES, [(1000 + n, 12, 1, n % 2 or -1, 1, None) for n in range(99)])
    for sort in "controversy", "wilson_upper":
        plan = sql.plan(queries.others[f"By {sort}"], [2])
        assert f"_by_{sort}" in plan and "filesort" not in plan and "TEMP B-TREE" not in plan
    assert wilsonsql.top(sql.url, "best", 1, within=[2], by="controversy")[0]["id"] == 12
    assert_verified_and_dropped(sql, ["best"], before)


@pytest.mark.on("sqlite", "mysql")
def test_a_migrations_way_down_removes_every_index(sql, tmp_path):
    cases.comments(sql, 9)
    before = sql.schema()
    ranking = best(also="average", reply_to="rank_hint")
    up, down = wilsonsql.write_migration(ranking, "sql", tmp_path, db=sql.url)
    sql.script(up.read_text(encoding="utf-8"))
    assert cases.states(sql) == {"best": "sound"}
    if sql.name == "sqlite":  # a script that knows only the name would leave them behind
        with pytest.raises(Exception, match="Give --db"):
            sql.script(wilsonsql.drop(None, "best", dialect="sqlite", dry_run=True).sql)
    sql.script(down.read_text(encoding="utf-8"))
    assert sql.schema() == before


def test_votes_reach_an_item_once_for_each_link_and_rows_may_add_counts(sql):
    draw = random.Random(8)
    counts, times = [None, -4, 0, 1, 6, 2**40], [None, "2100-01-01 00:00:00", "2020-03-04 05:06:07"]
    posts = [
        (
            *(n, draw.choice([None, *range(1, 9), 77]), draw.choice(counts)),
            *(draw.choice([None, -1.0, 0.25, 3.0]), draw.choice([None, 0.5, 2.0])),
            draw.choice(times),
        )
        for n in range(1, 60)
    ]
    taggings = [(n, draw.choice([None, *range(1, 30)]), draw.choice("abc")) for n in range(50)]
    sql.table("authors", {"id": "int"}, [(n,) for n in range(1, 11)])
    sql.table("posts", POSTS, posts)
    sql.table("taggings", TAGGINGS, taggings)
    votes = cases.votes(sql, 400)
    before = sql.schema()
    via = {"table": "authors", "via": "posts", "via_key": "author_id", "via_table_key": "id"}
    rows = {"table": "authors", "key": "id", "votes": "posts", "item": "author_id"}
    sold = {**via, "votes": "votes"}
    rankings = [
        voted("karma", **via, weight="weight"),
        voted("tagged", table="taggings", item_key="comment_id", within="tag"),
        voted("lately", **via, at="cast_at", half_life="5y"),
        Ranking("summed", **rows, up="good", down="bad", votes_where="id % 5 <> 0"),
        Ranking("net", **rows, net="good", down="bad", weight="worth"),
        Ranking("faded", **rows, stars="bad,worth,good", at="written_at", half_life="5y"),
        Ranking("sold", **sold, key="id", item="comment_id", up="value", total="voter"),
    ]
    rankings = few(sql, rankings, ("sqlite", "clickhouse"))
    for ranking in rankings:
        sql.create(ranking)
    late = (60, 10, 5, 1.0, 1.0, None)
    sql.insert("posts", POSTS, [late])
    posts.append(late)
    if sql.url:  # a post changes its author, and another loses a tag
        sql.run("UPDATE posts SET author_id = 9 WHERE id = 1")
        sql.run("UPDATE taggings SET comment_id = 2 WHERE id = 0")
        posts[0], taggings[0] = (1, 9, *posts[0][2:]), (0, 2, taggings[0][2])

    def fade(at):
        return reference.decay(1, at and time.time() - seconds(at), 5 * YEAR)

    def added(name):
        """Each item that a row adds to, the row's worth, and its counts."""
        for _, post, voter, value, weight, at in votes:
            pair = (value or 0) > 0, (value or 0) < 0
            pair = reference.from_total(value, voter) if name == "sold" else pair
            worth = {"karma": reference.count(weight), "lately": fade(at)}.get(name, 1)
            if name in ("karma", "lately", "sold"):
                yield from ((author, worth, pair) for n, author, *_ in posts if n == post)
            elif name == "tagged":
                yield from ((n, worth, pair) for n, its, _ in taggings if post and its == post)
        for n, author, good, bad, worth, at in posts:
            if name == "summed" and n % 5:
                yield author, 1, reference.from_counts(good, bad)
            elif name == "net":
                yield author, reference.count(worth), reference.from_net(good, bad)
            elif name == "faded":
                yield author, fade(at), [*map(reference.count, (bad, worth, good))]

    for ranking in rankings:
        got = dict(sql.run(f"SELECT id, score FROM {ranking.name}"))
        sums = defaultdict(lambda ranking=ranking: [0.0] * len(ranking.vote_rows.counts))
        for item, worth, each in added(ranking.name):
            sums[item] = [total + worth * n for total, n in zip(sums[item], each, strict=True)]
        keys = range(50) if ranking.item_key else range(1, 11)
        wanted = {n: ranking.method.reference(*sums[n]) for n in keys}
        assert len(set(wanted.values())) > 5
        assert got == pytest.approx(wanted, abs=1e-6 if ranking.half_life else 1e-12), ranking.name
    assert_verified_and_dropped(sql, [ranking.name for ranking in rankings], before)


@pytest.mark.on("sqlite")
def test_create_says_that_a_ranking_is_a_plain_view(sql):
    cases.comments(sql, 9)
    cases.votes(sql, 9)
    lines = []
    queries = sql.create(voted(item_key="post_id"), report=lines.append).queries
    assert any("is a plain view" in line for line in lines)
    assert (queries.raw, sql.trigger_bodies()) == (None, [])
    assert sql.create(best("aging", score="gravity", at="created_at")).queries.raw is None
