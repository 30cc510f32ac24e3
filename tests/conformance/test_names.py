"""The names that wilsonsql gives its own columns never hide or clash with a user's."""

import pytest

from wilsonsql import Ranking, reference


def test_counters_whose_columns_have_our_names(sql):
    columns = dict.fromkeys(("raw_up", "up", "down", "a", "v", "pinned", "prior_up"), "int")
    sql.table("t", columns, [(1, 9, 2, 7, 8, 1, 3)])
    options = {"key": "raw_up", "within": "a", "first": "pinned = 1", "prior_up": "prior_up + 1"}
    shown = "v + 1 AS v, down AS u, prior_up"
    sql.create(
        Ranking("best", table="t", up="down", down="up", score="bayes", columns=shown, **options)
    )
    score = pytest.approx(reference.bayes_score(2, 9, 4), abs=1e-9)
    assert sql.run("SELECT * FROM best") == [(1, 7, 2, 9, score, -9, True, 9, 2, 3)]


def test_votes_whose_columns_have_our_names(sql):
    items = dict.fromkeys(("up_votes", "is_ranked", "a", "edits", "seq"), "int")
    votes = dict.fromkeys(("id", "down_votes", "recounts"), "int")
    sql.table("t", items, [(1, 4, 5, 6, 7)])
    sql.table("v", votes, [(1, 1, 1), (2, 1, -1)])
    options = {"votes": "v", "item": "down_votes", "within": "is_ranked,a,edits,seq"}
    direction = {"up_when": "recounts > 0", "down_when": "recounts < 0"}
    sql.create(Ranking("best", table="t", key="up_votes", score="bayes", **options, **direction))
    sql.insert("v", votes, [(3, 1, 1)])
    score = pytest.approx(reference.bayes_score(2, 1), abs=1e-9)
    assert sql.run("SELECT * FROM best") == [(1, 4, 5, 6, 7, 2, 1, score, -1)]
