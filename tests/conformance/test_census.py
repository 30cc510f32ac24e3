"""`create` says what it counted, and stops if it would misread the rows. Its advice works."""

import re
import shlex

import cases
import pytest

import wilsonsql
from wilsonsql import reference

pytestmark = pytest.mark.on(*cases.LIVE)

VOTES = "--table posts --votes votes --item post_id"
SIGNS = "--up-when 'value > 0' --down-when 'value < 0'"


@pytest.fixture
def create(sql, offline):
    sql.table("posts", {"id": "int", "shown": "int"}, [(1, 1), (2, 1), (3, 0)])
    return lambda options: offline("create", "best", *shlex.split(options), "--db", sql.url)


def votes(sql, rows, value="int", item="post_id", **more):
    columns = {"id": "int", item: "int", "value": value, **more}
    sql.table("votes", columns, [(n, *row) for n, row in enumerate(rows)])


def advice(outcome):
    """The options at the end of each line of an error."""
    assert outcome.status in (1, 2), outcome
    return re.findall(
        r"(?m)(?:^    |: )(--[a-z-]+ .*)$", outcome.err.partition("Error: ")[2].partition("\n")[2]
    )


def counts(sql, columns="up, down"):
    return [tuple(map(float, row)) for row in sql.run(f"SELECT {columns} FROM best ORDER BY id")]


def test_it_reports_what_it_counted_and_what_it_left_out(sql, create):
    votes(sql, [(1, 1)] * 20 + [(2, -1), (2, 0), (None, 1), (9, 1), (1, 7), (1, 7)])
    outcome = create(f"{VOTES} {SIGNS} --votes-where 'value <> 7' --where 'shown = 1'")
    [line] = [line for line in outcome.err.splitlines() if line.startswith("Counted")]
    assert line.startswith("Counted 21 votes on 2 items. Left out 1 item by --where; ")
    assert set(line.rstrip(".").split("; ")[1:]) == {
        "2 votes by --votes-where",
        "1 vote neither up nor down",
        "1 vote whose --item is NULL",
        "1 vote matching no item",
    }


def test_half_stars_are_shared_between_levels(sql, create):
    votes(sql, [(1, 4.5)] * 200 + [(1, 1.0), (2, 3.0), (2, 3.0), (2, None)], "double")
    assert create(f"{VOTES} --rating value --levels 5").status == 0
    sql.insert(
        "votes", {"id": "int", "post_id": "int", "value": "double"}, [(900, 3, 1.3), (901, 3, 9)]
    )
    levels = [(1, 0, 0, 100, 100), (0, 0, 2, 0, 0), (0.7, 0.3, 0, 0, 0)]
    wanted = [(sum(each), reference.stars_lower(*each)) for each in levels]
    assert counts(sql, "ratings, score") == [pytest.approx(row) for row in wanted]
    [result] = wilsonsql.verify(sql.url)
    assert result.ok
    assert any("off the scale" in note and "key 3" in note for note in result.notes)


@pytest.mark.parametrize(
    ("ratings", "scale", "shares"),
    [((0, 5), "0:5", (0, 1)), ((0.5, 2.75), "0.5:5", (0, 0.5)), ((1, 10), "1:10", (0, 1))],
)
def test_ratings_off_the_scale_stop_it(sql, create, ratings, scale, shares):
    votes(sql, [*enumerate(ratings, 1)], "double")
    rated = f"{VOTES} --rating value --score average"
    outcome = create(f"{rated} --levels 5")
    wider, narrower = advice(outcome)
    assert wider == f"--scale {scale}"
    assert sql.run("SELECT 1 FROM posts") and not wilsonsql.status(sql.url).rankings
    assert create(f"{rated} {wider}").status == 0
    assert counts(sql, "score")[:2] == [pytest.approx((share,)) for share in shares]
    assert create(f"{rated} --levels 5 {narrower} --replace").status == 0
    assert sum(map(sum, counts(sql))) == pytest.approx(1)
    cases.assert_sound(sql)


def test_one_table_of_votes_for_posts_and_comments(sql, create):
    rows = [(1, 1, "Post"), (2, -1, "Post"), *[(2, 1, "Comment")] * 3, (1, -1, "Comment")]
    votes(sql, rows, item="votable_id", votable_type="text")
    options = "--table posts --votes votes --item votable_id"
    [suggested] = advice(create(options))
    [only] = advice(create(f"{options} {SIGNS}"))
    assert shlex.split(suggested) == shlex.split(f"{SIGNS} {only}")
    if sql.name not in ("mysql", "mariadb"):  # which compare text without its case
        assert advice(create(f"{options} {SIGNS} {only.replace('Post', 'post')}")) == [only]
    assert create(f"{options} {suggested}").status == 0
    assert counts(sql) == [(1, 0), (0, 1), (0, 0)]


@pytest.mark.parametrize(
    "given",
    [
        f"{SIGNS} --votes-where 'kind IS NOT NULL'",
        "--up-when \"value > 0 AND kind = 'post'\" --down-when 'value < 0'",
    ],
)
def test_a_mention_of_the_kind_is_not_enough(sql, create, given):
    votes(sql, [(1, 1, "post"), (1, -1, "comment")], kind="text")
    assert "would be mixed" in create(f"{VOTES} {given}").err


def test_a_copy_of_the_items_own_type_is_no_kind(sql, create):
    votes(sql, [(1, 1, "question"), (2, 1, "answer"), (9, 1, "answer")], post_type="text")
    assert create(f"{VOTES} {SIGNS}").status == 0


def test_a_thread_whose_top_level_is_0(sql, create):
    sql.table("t", {"id": "int", "parent": "int"}, [(n, n // 3) for n in range(1, 9)])
    options = "--table t --up id --down 0 --reply-to"
    [generated] = re.findall(r"GENERATED .*\)", create(f"{options} parent").err)
    if sql.name != "duckdb":  # which cannot add a generated column
        sql.run(
            f"ALTER TABLE t ADD answers int {generated}{' STORED' * (sql.name == 'postgresql')}"
        )
        assert create(f"{options} answers").status == 0
        assert len(wilsonsql.thread(sql.url, "best")) == 8


def test_many_votes_that_match_no_item_stop_it_unless_allowed(sql, create):
    votes(sql, [(n, 1) for n in range(1, 11)])
    outcome = create(f"{VOTES} {SIGNS}")
    assert (outcome.status, "7 of 10 votes match no row of posts" in outcome.err) == (1, True)
    assert create(f"{VOTES} {SIGNS} --allow-uncounted").status == 0
    assert create(f"{VOTES} {SIGNS}").status == 0


@pytest.mark.parametrize(
    ("type_", "up", "down", "given"),
    [
        ("int", 1, 0, SIGNS),
        ("int", 2, -2, "--up-when 'value = 1' --down-when 'value = -1'"),
        ("text", "helpful", "unhelpful", "--up-when \"value = 'up'\" --down-when false"),
        ("text", "LIKE", "dislike", ""),
        ("text", "upvote", "downvote", ""),
    ],
)
def test_directions_that_miss_the_votes(sql, create, type_, up, down, given):
    votes(sql, [(1, up), (1, up), (1, down), *[(2, down)] * 4], type_)
    [suggested] = advice(create(f"{VOTES} {given}"))
    assert create(f"{VOTES} {suggested}").status == 0
    assert counts(sql) == [(2, 1), (0, 4), (0, 0)]


def test_no_direction_is_guessed_and_ratings_are_read_as_ratings(sql, create):
    votes(sql, [(1, 2, 0, 0.0), (1, 3, 1, 4.5), (2, 2, 0, 3.0)], spam="int", stars="double")
    assert advice(create(VOTES)) == ["--rating stars --scale 0:5"]
    assert create(f"{VOTES} --rating stars --scale 0:5 --score average").status == 0
    assert counts(sql, "score") == [pytest.approx((share,)) for share in (0.45, 0.6, 0)]


def test_a_weight_that_is_0_for_every_down_vote(sql, create):
    votes(sql, [(1, 1), (1, 0)])
    given = f"{VOTES} --up-when 'value = 1' --down-when 'value = 0'"
    assert "Leave out --weight" in create(f"{given} --weight value").err
    assert (create(given).status, counts(sql)[0]) == (0, (1, 1))


def test_a_weight_that_has_the_votes_sign(sql, create):
    votes(sql, [(1, 3), (1, -2), (2, -1)])
    [fitting] = advice(create(f"{VOTES} {SIGNS} --weight value"))
    assert create(f"{VOTES} {SIGNS} {fitting}").status == 0
    assert counts(sql) == [(3, 2), (0, 1), (0, 0)]


@pytest.mark.parametrize(
    ("rows", "wrong", "rest", "wanted"),
    [
        ([(9, -1), (4, -6)], "--down b", "--up a", [(9, 1), (4, 6)]),
        ([(0.9, 10), (0.4, 10)], "--percent a", "--voters b", [(9, 1), (4, 6)]),
        ([(10, 10), (5.5, 10)], "--mean-rating a --scale 1:5", "--voters b", [(10, 0), (5, 5)]),
    ],
)
def test_counters_that_would_be_misread(sql, create, rows, wrong, rest, wanted):
    sql.table("t", {"id": "int", "a": "double", "b": "int"}, [(n, *r) for n, r in enumerate(rows)])
    [fitting] = advice(create(f"--table t {wrong} {rest}"))
    outcome = create(f"--table t {fitting} {rest}")
    assert "Counted 20 votes on 2 items.\n" in outcome.err
    assert counts(sql) == [pytest.approx(row) for row in wanted]


def test_net_with_total(sql, create):
    rows = [(1, 8, 10), (2, -3, 5), (3, None, 4), (4, 9, 2), (5, 0, None)]
    sql.table("t", {"id": "int", "net": "int", "total": "int"}, rows)
    assert "other way round" in create("--table t --net 'total + 20' --total net").err
    assert create("--table t --net net --total total").status == 0
    assert counts(sql) == [(9, 1), (1, 4), (2, 2), (2, 0), (0, 0)]
    cases.assert_sound(sql)
