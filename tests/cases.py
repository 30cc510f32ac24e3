"""The rows and the rankings that the engines' tests share."""

import random

import wilsonsql
from wilsonsql import Ranking

INDEXED = ("sqlite", "mysql", "mariadb")
LIVE = (*INDEXED, "duckdb")

COMMENTS = {"id": "int", "positive": "int", "negative": "int", "post_id": "int", "body": "text"}
COMMENTS |= {"deleted": "int", "rank_hint": "int", "created_at": "time"}
VOTES = {"id": "int", "comment_id": "int", "voter": "int", "value": "int", "weight": "double"}
VOTES |= {"cast_at": "time"}


def comments(db, n=600):
    rows = [
        (
            *(k, k * 37 % 101 // 4, k * 53 % 23 // 3, k % 5, f"comment {k}", int(k % 11 == 0)),
            *(k % 4 or None, f"2024-01-0{k % 7} 03:04:05" if k % 7 else None),
        )
        for k in range(1, n + 1)
    ]
    db.table("comments", COMMENTS, rows)
    return rows


def votes(db, n=900, items=70):
    draw = random.Random(6)
    rows = [
        (
            *(
                k,
                draw.choice([None, *range(1, items)]),
                k,
                draw.choice([1, 1, -1, 0, None, 3, 5, 9]),
            ),
            draw.choice([1.0, 0.1, 2.5, -1.0, None]),
            draw.choice(
                [None, "2100-01-01 00:00:00", f"20{draw.randrange(10, 24)}-03-04 05:06:07"]
            ),
        )
        for k in range(1, n + 1)
    ]
    db.table("votes", VOTES, rows)
    return rows


def best(name="best", **options):
    defaults = {"table": "comments", "key": "id", "up": "positive", "down": "negative"}
    return Ranking(name, **defaults | options)


def voted(name="best", **options):
    defaults = {"up": None, "down": None, "votes": "votes", "item": "comment_id"}
    if "rating" not in options:
        defaults |= {"up_when": "value > 0", "down_when": "value < 0"}
    return best(name, **defaults | options)


def assert_sound(db):
    results = wilsonsql.verify(db.url)
    assert results
    assert [fault for result in results for fault in result.faults] == []


def assert_reads_index(db, query, *parameters):
    plan = db.plan(query, *parameters)
    assert "_order" in plan
    assert "TEMP B-TREE" not in plan
    assert "filesort" not in plan
