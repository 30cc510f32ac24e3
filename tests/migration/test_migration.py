"""Frozen migrations build what `create` builds, run without wilsonsql, and can be undone."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg
import pytest
from projects import Project
from support import (
    AUTHORS,
    DECAY,
    EVERY_OPTION,
    best,
    column,
    faults,
    our_indexes,
    value,
    voted,
    wait_until,
)

import wilsonsql
from wilsonsql import Ranking, UsageError

pytestmark = pytest.mark.usefixtures("comments", "forum")

ODD = "body <> 'it''s 100% %(a)s :x \\:y $$ \t \"\"\" \n  \n' AND id % 9 <> 0"
RANKINGS = {
    "counters": best(key="id", column="ci", where=ODD),
    "votes": voted(
        key="id", score="bayes", risk=2, prior_table_key="id", **EVERY_OPTION, **AUTHORS, **DECAY
    ),
}


@pytest.fixture(params=["sql", "alembic", "alembic psycopg2", "alembic --sql", "django"])
def project(request, tmp_path, url, psql):
    return Project(request.param, tmp_path, url, psql)


@pytest.mark.parametrize("kind", RANKINGS)
def test_it_builds_what_create_builds_and_is_reversible(db, dump, project, kind):
    before, ranking = dump(), RANKINGS[kind]
    wilsonsql.create(db, ranking)
    created = dump()
    wilsonsql.drop(db, "best")
    wilsonsql.uninstall(db)
    project.up(project.write(ranking))
    assert (dump(), faults(db)) == (created, [])
    changed = ranking.updated({"z": 1.645} if kind == "counters" else {"half_life": "1d"})
    project.up(project.write(changed, replace=True))
    assert (wilsonsql.status(db).rankings[0].ranking, faults(db)) == (changed, [])
    project.down()
    assert dump() == created
    project.down()
    assert dump() == before


def test_a_build_that_times_out_can_be_run_again(db, url, project):
    paths = project.write(best(), db=db)
    db.execute(f"ALTER DATABASE {db.info.dbname} SET lock_timeout = '200ms'")
    with psycopg.connect(url) as blocker:
        blocker.execute("UPDATE comments SET positive = 1 WHERE id = 1")
        with pytest.raises(RuntimeError, match="lock timeout"):
            project.up(paths)
    assert value(db, "SELECT count(*) FROM pg_index WHERE NOT indisvalid") == 1
    project.up(paths)
    assert (faults(db), len(our_indexes(db))) == ([], 1)


def test_two_migrations_share_the_library(db, dump, psql, tmp_path):
    before = dump()
    first, second = (
        wilsonsql.write_migration(r, "sql", tmp_path, db=db) for r in (best(), voted("other"))
    )
    for path in (first[0], second[0], first[1]):
        psql(path.read_text())
    assert [(result.name, result.ok) for result in wilsonsql.verify(db)] == [("other", True)]
    psql(second[1].read_text())
    assert dump() == before


def test_a_library_that_was_installed_for_raw_queries_outlasts_a_migration(db, psql, tmp_path):
    wilsonsql.install(db)
    for path in wilsonsql.write_migration(best(key="id"), "sql", tmp_path):
        psql(path.read_text())
    assert value(db, "SELECT wilsonsql.average(1, 3)") == 0.25


def test_the_script_splits_into_statements_at_its_step_lines(db, tmp_path):
    """As the manual of 0.1.0 had Rails and dbmate do."""
    up, _ = wilsonsql.write_migration(RANKINGS["votes"], "sql", tmp_path)
    for statement in re.split(r"(?m)^-- step: .*\n", up.read_text())[1:]:
        db.execute(statement)
    assert faults(db) == []


def test_a_partitioned_table_needs_the_database(db, psql, tmp_path):
    db.execute("""
        CREATE TABLE p (LIKE comments INCLUDING INDEXES) PARTITION BY RANGE (id);
        CREATE TABLE p1 PARTITION OF p FOR VALUES FROM (0) TO (9000); INSERT INTO p TABLE comments""")
    with pytest.raises(RuntimeError, match="with --db"):
        psql(
            wilsonsql.write_migration(best(table="p", key="id"), "sql", tmp_path / "a")[
                0
            ].read_text()
        )
    up, down = wilsonsql.write_migration(best(table="p"), "sql", tmp_path / "b", db=db)
    psql(up.read_text())
    assert faults(db) == []
    psql(down.read_text())
    assert our_indexes(db) == []


def test_replace_goes_back_to_what_the_database_has(db, psql, tmp_path):
    with pytest.raises(UsageError, match="to be reversible"):
        wilsonsql.write_migration(best(), "sql", tmp_path, db=db, replace=True)
    wilsonsql.create(db, best(z=3))
    for path in wilsonsql.write_migration(best(), "sql", tmp_path, db=db, replace=True):
        psql(path.read_text())
    assert (wilsonsql.status(db).rankings[0].ranking.z, faults(db)) == (3, [])


def test_the_command(cli, dump, tmp_path):
    command = [
        "migration",
        "best",
        "--table",
        "comments",
        "--up",
        "positive",
        "--down",
        "negative",
        "--out",
        str(tmp_path),
    ]
    before = dump()
    for extra, words in [
        (["--for", "flyway"], "Choose alembic"),
        (["--for", "django"], "__init__.py"),
        (["--for", "sql", "--up", "postive"], "Did you mean positive?"),
    ]:
        assert words in cli(*command, *extra).err
    assert list(tmp_path.iterdir()) == []
    assert [Path(line).name for line in cli(*command, "--for", "sql").out.split()] == [
        "best.up.sql",
        "best.down.sql",
    ]
    assert "Add --replace" in cli(*command, "--for", "sql").err
    for name in "ab":
        (tmp_path / f"{name}.py").write_text(f"revision = '{name}'")
    assert "several heads: a, b" in cli(*command, "--for", "alembic", "--replace").err
    assert dump() == before


def test_a_name_stays_text_in_a_python_file(tmp_path):
    name = '"x""\n)]; raise SystemExit #\\"'
    [path] = wilsonsql.write_migration(
        Ranking(name, table=name, key=name, up="a", down="b"), "alembic", tmp_path
    )
    module = {}
    exec(path.read_text(), module)
    assert path.parent == tmp_path
    escaped = "U&" + name.replace("\\", "\\\\").replace("\n", "\\000a")
    assert any(f"CREATE OR REPLACE VIEW {escaped}" in sql for sql in module["UP"])


def test_readers_and_writers_wait_only_briefly_behind_a_migration(db, url, psql, tmp_path):
    up, _ = wilsonsql.write_migration(voted(key="id"), "sql", tmp_path)
    with ThreadPoolExecutor() as pool, psycopg.connect(url) as blocker:
        blocker.execute("INSERT INTO votes VALUES (45, 1, 1)")
        migrating = pool.submit(psql, up.read_text())
        wait_until(lambda: column(db, "SELECT 1 FROM pg_locks WHERE NOT granted"))
        db.execute("SET lock_timeout = '5s'; INSERT INTO votes VALUES (45, 2, 1)")
        assert not migrating.done()
    migrating.result()
    assert value(db, "SELECT up FROM best WHERE id = 45") == 2


@pytest.mark.parametrize(
    ("earlier", "head", "number"),
    [
        ({"0001_a": "", "0003_b": "dependencies = [('shop', '0001_a'), swappable(USER)]",
          "0002_c": "dependencies = [('shop', '0003_b'), ('auth', '0002_c')]"}, "0002_c", "0004"),
        ({"0001_a": "", "by_hand": "dependencies = [('shop', '0001_a')]"}, "by_hand", "0002"),
        ({"0001_a": "", "0001_squashed_0007_b": "replaces = [('shop', '0001_a'), ('shop', '0007_b')]"},
         "0001_squashed_0007_b", "0008"),
    ],
)  # fmt: skip
def test_a_django_migration_follows_the_leaf_of_the_graph(tmp_path, earlier, head, number):
    (tmp_path / "__init__.py").touch()
    for name, body in earlier.items():
        (tmp_path / f"{name}.py").write_text(f"class Migration:\n    {body or 'pass'}")
    [path] = wilsonsql.write_migration(best(key="id"), "django", tmp_path, app_label="shop")
    module = {}
    exec(path.read_text(), module)
    assert (module["Migration"].dependencies, path.name[:4]) == ([("shop", head)], number)


@pytest.mark.parametrize(("comment", "head"), [("# ", "first"), ("", "later")])
def test_alembic_reads_subfolders_only_if_told_to(tmp_path, comment, head):
    (tmp_path / "alembic.ini").write_text(f"[alembic]\n{comment}recursive_version_locations = true")
    versions = tmp_path / "versions"
    (versions / "more").mkdir(parents=True)
    (versions / "a.py").write_text("revision = 'first'\ndown_revision = None")
    (versions / "more/b.py").write_text("revision = 'later'\ndown_revision = 'first'")
    [path] = wilsonsql.write_migration(best(key="id"), "alembic", versions)
    module = {}
    exec(path.read_text(), module)
    assert module["down_revision"] == head


@pytest.mark.parametrize("project", ["alembic", "django"], indirect=True)
def test_a_migration_for_another_engine_says_so(project):
    with pytest.raises(RuntimeError, match="is for SQLite, but the database is postgresql"):
        project.up(project.write(best(key="id"), dialect="sqlite"))


def test_replace_goes_back_to_a_column_under_its_new_name(db, psql, tmp_path):
    psql(wilsonsql.write_migration(best(), "sql", tmp_path, db=db)[0].read_text())
    db.execute("ALTER TABLE comments RENAME positive TO likes")
    for path in wilsonsql.write_migration(
        best(up="likes", z=3), "sql", tmp_path, db=db, replace=True
    ):
        psql(path.read_text())
    assert (wilsonsql.status(db).rankings[0].ranking, faults(db)) == (
        best(up="likes", key="id"),
        [],
    )
