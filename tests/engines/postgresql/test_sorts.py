"""`--also` gives more scores from one view, one tally and one set of triggers."""

import pytest
from support import column, faults, our_indexes, reads_index, value
from trees import SOURCES, plant, ranking

import wilsonsql
from wilsonsql import UsageError

ALSO = {"also": "hot,controversy,bayes", "at": "created_at", "risk": 2, "first": "sticky"}


@pytest.mark.parametrize("source", SOURCES)
def test_each_sort_is_right_and_reads_its_own_index(db, dump, source):
    plant(db, posts=2, size=1500)
    before = dump()
    queries = wilsonsql.create(db, ranking(source, within="post_id", **ALSO)).queries
    db.execute("""UPDATE comments SET likes = 50, dislikes = 50, sticky = true WHERE id = 7;
                  INSERT INTO votes SELECT 7, n % 2 = 0 FROM generate_series(1, 100) AS n""")
    assert list(queries.others) == ["By hot", "By controversy", "By bayes"]
    assert all(reads_index(db, query, 0) for query in queries.others.values())
    assert wilsonsql.top(db, "best", 1, within=[0], by="controversy")[0]["id"] == 7
    triggers = "SELECT count(*) FROM pg_trigger WHERE tgrelid = 'votes'::regclass"
    assert (value(db, triggers), faults(db)) == (5 * (source == "votes"), [])
    with pytest.raises(UsageError, match="has no score average"):
        wilsonsql.top(db, "best", by="average")
    wilsonsql.drop(db, "best")
    wilsonsql.uninstall(db)
    assert dump() == before


def test_adding_a_sort_keeps_the_other_indexes_and_a_lost_one_is_noticed(db):
    plant(db)
    wilsonsql.create(db, ranking(also="average"))
    oids = "SELECT oid FROM pg_class WHERE relname ^@ 'wilsonsql_best'"
    before = set(column(db, oids))
    wilsonsql.create(db, declared := ranking(also="average,controversy"), replace=True)
    assert before < set(column(db, oids))
    db.execute(f"DROP INDEX {our_indexes(db)[-1]}")
    assert wilsonsql.status(db).rankings[0].state == "missing"
    wilsonsql.create(db, declared)
    assert (len(our_indexes(db)), faults(db)) == (3, [])
