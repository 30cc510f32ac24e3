"""Options that do not combine are refused by name."""

import pytest

from wilsonsql import Ranking, UsageError

COUNTERS = {"up": "u", "down": "d"}
VOTES = {"votes": "v", "item": "i", "up_when": "x", "down_when": "NOT x"}


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (COUNTERS | {"feed": True}, "--feed needs one --within"),
        (COUNTERS | {"feed": True, "within": "a,b"}, "--feed needs one --within"),
        (COUNTERS | {"reply_to": "p", "within": "a,p"}, "--reply-to p is also in"),
        (COUNTERS | {"reply_to": "id", "key": "id"}, "--reply-to id is also in"),
        (COUNTERS | {"reply_to": "p", "key": "a,b"}, "--reply-to is one column"),
        (COUNTERS | {"reply_to": "p,q"}, "--reply-to"),
        (COUNTERS | {"reply_to": "p", "columns": "depth"}, "already has a column called depth"),
        (COUNTERS | {"also": "wilson"}, "--also wilson is the ranking's own score"),
        (COUNTERS | {"also": "gravity", "at": "t"}, "--score gravity --also wilson"),
        (COUNTERS | {"also": "hot"}, "hot needs the time"),
        (COUNTERS | {"also": "stars"}, "needs a count for each level"),
        (COUNTERS | {"also": "hoot"}, "Did you mean hot"),
        (COUNTERS | {"also": "average", "risk": 2}, "does not take --risk"),
        (COUNTERS | {"also": "average", "columns": "average"}, "a column called average"),
        (COUNTERS | {"score": "gravity"}, "gravity needs the time"),
        (COUNTERS | {"gravity": 2}, "does not take --gravity"),
        (COUNTERS | {"score": "gravity", "at": "t", "gravity": 0}, "--gravity must be from"),
        (COUNTERS | {"score": "gravity", "at": "t", "column": "c"}, "Leave out --column"),
        (COUNTERS | {"via": "p", "via_key": "a"}, "--via is for votes that are kept one to a row"),
        (COUNTERS | {"item_key": "p"}, "--item-key is for votes"),
        (VOTES | {"also": "mean", "at": "t", "half_life": "1d"}, "--also does not go with --half"),
        (VOTES | {"score": "gravity", "at": "t", "half_life": "1d"}, "gravity"),
        (VOTES | {"via": "p"}, "--via and --via-key go together"),
        (VOTES | {"via": "p", "via_key": "a", "item_key": "b"}, "--via and --item-key"),
        (VOTES | {"via": "p", "via_key": "a,b", "key": "id"}, "--via-key does not match"),
        (VOTES | {"item_key": "a,b"}, "--item i does not match"),
        (VOTES | {"key": "post_id,tag"}, "name those with --item-key"),
        (VOTES | COUNTERS, "--up reads a counter, and --up-when"),
    ],
)
def test_refusals(options, said):
    with pytest.raises(UsageError, match=said):
        Ranking("best", table="t", **options)


def test_each_sort_takes_the_options_that_its_score_has():
    options = {"also": "hot,wilson,HOT", "at": "t", "z": 1, "prior_up": 3, "score": "mean"}
    sorts = Ranking("best", table="t", **COUNTERS, **options).sorts
    assert {column: [*each.arguments] for column, each in sorts.items()} == {
        "score": ["prior_up", "prior_down"],
        "hot": ["at"],
        "wilson": ["z"],
    }
    assert (sorts["score"].constant("prior_up"), sorts["wilson"].constant("z")) == (3, 1)
