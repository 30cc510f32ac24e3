"""What an earlier release made goes on working. The files in `frozen/` are never written again."""

import shutil

import cases
import pytest
from cases import FROZEN, INLINED, assert_sound, best, scores, states, voted

import wilsonsql

pytestmark = pytest.mark.on(*INLINED, "duckdb")


@pytest.fixture
def filled(sql):
    cases.comments(sql, 60)
    cases.votes(sql, 90)
    return sql


def run(db, path):
    db.script(path.read_text(encoding="utf-8"))


def install(db):
    """Every ranking that is frozen for the engine, by name."""
    for path in sorted(FROZEN.glob(f"*.{db.name}.sql")):
        run(db, path)
    names = list(states(db))
    assert len(names) >= 6
    return names


def write(db):
    db.run("UPDATE votes SET value = -value")
    db.run("UPDATE comments SET positive = positive + 1")


def test_its_rankings_work_untouched_and_can_be_dropped(filled):
    before = filled.schema()
    names = install(filled)
    write(filled)
    assert_sound(filled)
    assert states(filled) == dict.fromkeys(names, "out of date")
    for each in wilsonsql.status(filled.url).rankings:
        assert len(wilsonsql.top(filled.url, each.name, 5)) == 5
        assert not wilsonsql.create(filled.url, each.ranking).changed
        wilsonsql.drop(filled.url, each.name)
    assert filled.schema() == before


@pytest.mark.parametrize("way", ["directly", "script"])
def test_its_rankings_upgrade_with_the_same_scores(filled, way):
    before = filled.schema()
    names = install(filled)
    filled.run("CREATE VIEW mine AS SELECT id, score, tiebreak FROM weighed")
    old = {name: scores(filled, name) for name in [*names, "mine"]}
    change = wilsonsql.upgrade(filled.url, dry_run=way == "script")
    if way == "script":
        filled.script(change.sql)
    assert states(filled) == dict.fromkeys(names, "sound")
    for name, rows in old.items():
        slack = {"fresh": 1e-6, "risky": 1e-9}.get(name, 1e-14)  # the clock, and another fit
        assert [row[:2] for row in scores(filled, name)] == [
            (key, pytest.approx(score, abs=slack)) for key, score, _ in rows
        ]
    write(filled)
    assert_sound(filled)
    assert not wilsonsql.upgrade(filled.url).changed
    filled.run("DROP VIEW mine")
    for name in names:
        wilsonsql.drop(filled.url, name)
    assert filled.schema() == before


@pytest.mark.on(*INLINED)
def test_its_tallies_upgrade_while_others_write(filled):
    names = install(filled)
    with cases.others_writing(filled, 60, 90):
        wilsonsql.upgrade(filled.url)
    assert states(filled) == dict.fromkeys(names, "sound")
    assert_sound(filled)


@pytest.mark.on(*INLINED)
def test_its_score_column_upgrades_under_the_users_views(filled):
    run(filled, FROZEN / "migrations_1" / filled.name / "best.up.sql")
    filled.run("CREATE VIEW rated AS SELECT id, rating FROM comments")
    filled.run("CREATE VIEW joined AS SELECT id, rating, score FROM rated JOIN best USING (id)")
    rows = filled.run("SELECT * FROM joined ORDER BY id")
    assert_sound(filled)
    wilsonsql.upgrade(filled.url, "best")
    assert states(filled) == {"best": "sound"}
    assert filled.run("SELECT * FROM joined ORDER BY id") == [pytest.approx(row) for row in rows]


@pytest.mark.on(*INLINED)
@pytest.mark.parametrize(
    ("olds", "ranking"),
    [
        (["best"], best(column="rating")),
        (["best", "best_2"], best(column="rating", z=3)),
        (["best"], voted()),
        (["tallied"], voted("tallied")),
        (["tallied"], best("tallied", within="post_id")),
    ],
    ids=["same", "same after a replace", "to votes", "same votes", "from votes"],
)
def test_its_migrations_replay_before_a_new_one(filled, tmp_path, olds, ranking):
    for name in olds:
        for path in (FROZEN / "migrations_1" / filled.name).glob(f"{name}.*.sql"):
            shutil.copy(path, tmp_path)
    up, down = wilsonsql.write_migration(ranking, "sql", tmp_path, db=filled.url, replace=True)
    before = filled.schema()
    for name in olds:
        run(filled, tmp_path / f"{name}.up.sql")
    for path, state in [(up, "sound"), (down, "out of date")]:
        run(filled, path)
        write(filled)
        assert states(filled) == {ranking.name: state}
        assert_sound(filled)
    for name in reversed(olds):
        run(filled, tmp_path / f"{name}.down.sql")
    assert filled.schema() == before


@pytest.mark.on(*INLINED)
def test_a_new_migration_runs_where_upgrade_already_has(filled, tmp_path):
    shutil.copy(FROZEN / "migrations_1" / filled.name / "tallied.up.sql", tmp_path)
    run(filled, tmp_path / "tallied.up.sql")
    ranking = voted("tallied", z=3)
    up, _ = wilsonsql.write_migration(ranking, "sql", tmp_path, db=filled.url, replace=True)
    wilsonsql.upgrade(filled.url)
    run(filled, up)
    write(filled)
    assert states(filled) == {"tallied": "sound"}
    assert_sound(filled)


@pytest.mark.on("clickhouse", "spark", "trino")
def test_a_script_renews_and_drops_its_ranking(filled):
    before = filled.schema()
    run(filled, FROZEN / f"format_1.{filled.name}.sql")
    old = scores(filled, "plain")
    filled.create(voted("plain"), replace=True)
    assert scores(filled, "plain") == [pytest.approx(row, abs=1e-14) for row in old]
    filled.drop("plain")
    run(filled, FROZEN / f"format_1.{filled.name}.sql")
    filled.drop("plain")
    assert filled.schema() == before
