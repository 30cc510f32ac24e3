"""What an earlier release made goes on working. The files in `frozen/` are never written again."""

import re
import shlex
import shutil
import tarfile

import psycopg
import pytest
import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from cases import FROZEN
from projects import ENVIRONMENT
from support import best, column, faults, fetch, run_steps, states, value, voted
from test_tally_concurrency import writers

import wilsonsql
import wilsonsql.alembic
from wilsonsql import DatabaseError
from wilsonsql.engines.postgresql import library
from wilsonsql.sqlalchemy import declare

pytestmark = pytest.mark.usefixtures("comments", "forum")

KINDS = ["counters", "column", "risk", "tally", "decay", "priors", "stars"]
WRITE = """UPDATE votes SET value = -value, stars = 6 - stars; UPDATE authors SET good = good + 1;
           UPDATE comments SET positive = positive + 1; UPDATE posts SET likes = likes + 1"""
STORAGE = "SELECT relfilenode FROM pg_class WHERE relname ~ '^(comments$|wilsonsql_best_[0-9a-f]+$)' ORDER BY 1"
KEPT = """SELECT relfilenode, (SELECT relacl::text FROM pg_class WHERE relname = 'best'),
            (SELECT proacl::text FROM pg_proc WHERE proname = 'best_top')
          FROM pg_class WHERE relname = 'comments'"""


@pytest.fixture(scope="module")
def migrations(tmp_path_factory):
    """A folder for each kind of ranking. Each file holds the whole library, so they are packed."""
    folder = tmp_path_factory.mktemp("frozen")
    with tarfile.open(FROZEN / "migrations_1" / "postgresql.tar.xz") as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            (folder / member.name).parent.mkdir(exist_ok=True)
            (folder / member.name).write_bytes(archive.extractfile(member).read())
    return folder


@pytest.fixture
def run(psql):
    return lambda path: psql(path.read_text(encoding="utf-8"))


def rows(db, view="best"):
    found = fetch(db, f"SELECT * FROM {view} ORDER BY id")
    return [[pytest.approx(x, abs=1e-4) if type(x) is float else x for x in row] for row in found]


@pytest.mark.parametrize("libraries", [1, 2])
def test_its_rankings_work_untouched_and_can_be_dropped(db, psql, run, dump, libraries):
    before = dump()
    psql("\n".join(library.migrations()[:1]))
    if libraries == 2:
        wilsonsql.install(db)
    run(FROZEN / "format_1.postgresql.sql")
    db.execute(WRITE)
    assert (faults(db), set(states(db))) == ([], {"out of date"})
    for found in wilsonsql.status(db).rankings:
        assert len(wilsonsql.top(db, found.name, 5)) == 5
        assert wilsonsql.explain(db, found.name, 3).items[0].of > 9
        assert not wilsonsql.create(db, found.ranking).changed
        wilsonsql.drop(db, found.name)
    wilsonsql.uninstall(db)
    assert dump() == before


@pytest.mark.parametrize("way", ["directly", "script"])
@pytest.mark.parametrize("kind", KINDS)
def test_it_upgrades_with_its_scores_grants_and_views(
    db, migrations, run, psql, role, dump, kind, way
):
    before, (reader, _) = dump(), role()
    run(migrations / kind / "best.up.sql")
    source = "best_top(9, 1)" if kind == "decay" else "best"
    db.execute(f"GRANT SELECT ON best TO {reader}; CREATE VIEW mine AS SELECT * FROM {source}")
    old, mine, storage = rows(db), rows(db, "mine"), column(db, STORAGE)
    exact = fetch(db, "SELECT id, score FROM best ORDER BY id")
    change = wilsonsql.upgrade(db, dry_run=way == "script")
    if way == "script":
        psql(change.sql)
    assert wilsonsql.status(db).sound
    assert (old, mine) == (
        [*map(list, fetch(db, "TABLE best ORDER BY id"))],
        [*map(list, fetch(db, "TABLE mine ORDER BY id"))],
    )
    assert kind in ("decay", "risk") or exact == fetch(db, "SELECT id, score FROM best ORDER BY id")
    assert kind not in ("counters", "column") or storage == column(db, STORAGE)
    assert storage[0] == column(db, STORAGE)[0], "the table was rewritten"
    assert value(db, "SELECT has_table_privilege($1, 'best', 'SELECT')", reader)
    db.execute(WRITE)
    assert (faults(db), wilsonsql.upgrade(db).changed) == ([], False)
    db.execute("DROP VIEW mine")
    wilsonsql.drop(db, "best")
    wilsonsql.uninstall(db)
    assert dump() == before


@pytest.mark.parametrize("kind", ["risk", "tally", "decay"])
def test_a_superuser_who_upgrades_or_replaces_it_takes_nothing_from_its_owner(
    db, migrations, role, psql, kind
):
    owner, url = role()
    db.execute(f"GRANT CREATE ON DATABASE {db.info.dbname} TO {owner}")
    db.execute(f"GRANT CREATE ON SCHEMA public TO {owner}")
    for table in ("comments", "posts", "votes"):
        db.execute(f"ALTER TABLE {table} OWNER TO {owner}")
    psql((migrations / kind / "best.up.sql").read_text(encoding="utf-8"), url)
    db.execute(f"REVOKE CREATE ON DATABASE {db.info.dbname} FROM {owner}")
    owners = """SELECT proowner::regrole::text FROM pg_proc
                WHERE oid::regproc::text ~ '^(wilsonsql_|best_)'
                UNION SELECT relowner::regrole::text FROM pg_class
                WHERE oid::regclass::text ~ '^(wilsonsql_|best$)'"""
    wilsonsql.upgrade(db)
    assert column(db, owners) == [owner]
    [found] = wilsonsql.status(db).rankings
    changes = {"risk": 3} if kind == "risk" else {"columns": "id AS n", "where": "id > 2"}
    wilsonsql.create(db, found.ranking.updated(changes), replace=True)
    assert (column(db, owners), value(db, "SHOW role")) == ([owner], "none")
    assert all(each.ok for each in wilsonsql.verify(url, repair=True))
    assert wilsonsql.drop(url, "best").changed


def test_an_upgrade_keeps_the_grants_on_top(db, migrations, run, role):
    run(migrations / "decay" / "best.up.sql")
    reader, _ = role()
    db.execute("REVOKE ALL ON FUNCTION best_top FROM PUBLIC")
    db.execute(f"GRANT EXECUTE ON FUNCTION best_top TO {reader} WITH GRANT OPTION")
    grants = "SELECT proacl::text FROM pg_proc WHERE proname = 'best_top'"
    before = value(db, grants)
    wilsonsql.upgrade(db)
    assert value(db, grants) == before
    [found] = wilsonsql.status(db).rankings
    wilsonsql.create(db, found.ranking.updated({"columns": "id AS n"}), replace=True)
    assert value(db, grants) == before


@pytest.mark.parametrize(
    ("kind", "named", "unnamed"),
    [("column", "on the view public.best", "comments"), ("tally", "loses a trigger", "rewritten")],
)
def test_an_upgrades_header_names_the_locks_that_it_takes(
    db, migrations, run, kind, named, unnamed
):
    run(migrations / kind / "best.up.sql")
    header = wilsonsql.upgrade(db, dry_run=True).sql.partition("\n\n")[0].replace("\n--", "")
    assert header.startswith("-- Upgrades the ranking best")
    assert (named in header, unnamed in header) == (True, False)


def test_an_upgrade_says_so_if_a_ranking_has_lost_its_comments(db, migrations, run):
    run(migrations / "tally" / "best.up.sql")
    for name, kind in fetch(db, "SELECT relname, relkind FROM pg_class WHERE relname ~ 'best'"):
        if word := {"v": "VIEW", "r": "TABLE"}.get(kind):
            db.execute(f"COMMENT ON {word} {name} IS NULL")
    with pytest.raises(DatabaseError, match=r"best was not upgraded.*`create` again"):
        wilsonsql.upgrade(db)


@pytest.mark.parametrize("kind", ["column", "decay", "priors"])
def test_it_upgrades_after_renames_and_keeps_the_names_that_are_read(db, migrations, run, kind):
    run(migrations / kind / "best.up.sql")
    db.execute("""
        ALTER TABLE comments RENAME positive TO likes; ALTER TABLE comments RENAME id TO n;
        ALTER TABLE votes RENAME value TO way; ALTER TABLE votes RENAME TO ballots;
        ALTER TABLE posts RENAME id TO n; ALTER TABLE posts RENAME title TO heading;
        ALTER TABLE authors RENAME good TO fine; ALTER VIEW best RENAME TO finest""")
    old, storage = rows(db, "finest"), column(db, STORAGE)
    assert states(db) == ["out of date"]
    wilsonsql.upgrade(db)
    assert (old, faults(db)) == ([*map(list, fetch(db, "TABLE finest ORDER BY id"))], [])
    assert kind != "column" or storage == column(db, STORAGE)
    assert kind != "decay" or len(fetch(db, "SELECT id, title FROM best_top(3, 1)")) == 3


@pytest.mark.parametrize("kind", ["counters", "tally"])
def test_an_edited_view_is_not_upgraded(db, migrations, run, kind):
    run(migrations / kind / "best.up.sql")
    query = value(db, "SELECT rtrim(pg_get_viewdef('best'), ';')")
    more = "AND id > 5" if kind == "counters" else "WHERE key_1 > 5"
    db.execute(f"CREATE OR REPLACE VIEW best WITH (security_invoker) AS {query} {more}")
    with pytest.raises(DatabaseError, match=r"edited.*\n.*--replace"):
        wilsonsql.upgrade(db)


def test_a_tally_upgrades_while_others_write(db, url, migrations, run):
    run(migrations / "tally" / "best.up.sql")
    with writers(url) as go_on:
        go_on(100)
        wilsonsql.upgrade(url)
        go_on(100)
    assert (faults(db), states(db)) == ([], ["sound"])


@pytest.mark.parametrize("kind", ["risk", "decay"])
def test_an_interrupted_upgrade_leaves_a_ranking_and_a_second_run_finishes(
    db, migrations, run, dump, kind
):
    def reset():
        wilsonsql.drop(db, "best", if_exists=True)
        wilsonsql.uninstall(db)
        run(migrations / kind / "best.up.sql")

    reset()
    steps = wilsonsql.upgrade(db).steps
    finished = dump()
    for count in range(1, len(steps)):
        reset()
        run_steps(db, steps[:count])
        db.execute(WRITE)
        assert [fault for fault in faults(db) if "left over" not in fault] == []
        assert wilsonsql.upgrade(db).changed
        assert (dump(), faults(db)) == (finished, [])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("changes", [{}, {"columns": "id AS n"}], ids=["same", "changed"])
def test_its_migrations_replay_before_a_new_one(
    db, migrations, run, role, dump, tmp_path, kind, changes
):
    """One that only renews the ranking keeps, both ways, the user's views, grants and table."""
    (granted, _), (revoked, _) = role(), role()
    db.execute(f"GRANT SELECT ON ALL TABLES IN SCHEMA public TO {revoked}")
    folder, before = shutil.copytree(migrations / kind, tmp_path / "m"), dump()
    olds = sorted(path.name.removesuffix(".up.sql") for path in folder.glob("*.up.sql"))
    for name in olds:
        run(folder / f"{name}.up.sql")
    [found] = wilsonsql.status(db).rankings
    up, down = wilsonsql.write_migration(
        found.ranking.updated(changes), "sql", folder, replace=True
    )
    if not changes:
        db.execute(f"""
            CREATE VIEW mine AS SELECT * FROM {"best_top(9, 1)" if kind == "decay" else "best"};
            GRANT SELECT ON best TO {granted}; REVOKE SELECT ON best FROM {revoked}""")
        db.execute("REVOKE ALL ON FUNCTION best_top FROM PUBLIC" * (kind == "decay"))
    kept = fetch(db, KEPT)
    for path, state in [(up, "sound"), (down, "out of date")] * 2:
        run(path)
        db.execute(WRITE)
        assert (states(db), faults(db)) == ([state], [])
        assert wilsonsql.status(db).sound == (state == "sound")
        assert changes or fetch(db, KEPT) == kept
    db.execute("DROP VIEW IF EXISTS mine")
    for name in reversed(olds):
        run(folder / f"{name}.down.sql")
    assert dump() == before


def test_autogenerate_advises_the_revision_that_upgrades_it(
    db, url, migrations, dump, cli, tmp_path, caplog
):
    before, metadata = dump(), sa.MetaData()
    shutil.copytree(migrations / "alembic", tmp_path / "versions")
    (tmp_path / "env.py").write_text(ENVIRONMENT)
    engine = sa.create_engine(url.replace("://", "+psycopg://", 1), poolclass=sa.NullPool)
    metadata.reflect(engine)
    declare(metadata, voted())
    config = Config(attributes={"engine": engine, "models": metadata})
    config.set_main_option("script_location", str(tmp_path))
    command.upgrade(config, "head")
    db.execute("CREATE VIEW mine AS TABLE best")
    command.check(config)
    [advice] = re.findall(r"with --db: wilsonsql (.*)", "\n".join(caplog.messages))
    assert cli(*shlex.split(advice)).status == 0
    for move, target, state in (
        (command.upgrade, "head", "sound"),
        (command.downgrade, "-1", "out of date"),
    ):
        move(config, target)
        assert (states(db), faults(db)) == ([state], [])
    db.execute("DROP VIEW mine")
    command.downgrade(config, "base")
    db.execute("DROP TABLE alembic_version")
    assert dump() == before


@pytest.mark.parametrize("order", [1, -1], ids=["before", "after, with the whole library"])
def test_its_migration_runs_beside_a_new_one_of_another_ranking(
    db, migrations, run, dump, tmp_path, order
):
    if order < 0:
        wilsonsql.install(db)
    before = dump()
    new = wilsonsql.write_migration(best("other", key="id", score="bayes"), "sql", tmp_path)
    pairs = [[migrations / "tally" / f"best.{way}.sql" for way in ("up", "down")], new][::order]
    for up, _ in pairs:
        run(up)
    db.execute(WRITE)
    assert (faults(db), states(db)) == ([], ["out of date", "sound"])
    for _, down in reversed(pairs):
        run(down)
    assert dump() == before


def test_an_upgraded_library_closes_the_hole_in_a_tally_that_is_not(db, migrations, run, role):
    run(migrations / "stars" / "best.up.sql")
    wilsonsql.install(db)
    name, url = role()
    db.execute(f"GRANT INSERT ON votes TO {name}")
    with psycopg.connect(url, autocommit=True) as voter:
        voter.execute(
            "CREATE DOMAIN pg_temp.float8 AS pg_catalog.float8 CHECK (current_user = session_user)"
        )
        voter.execute("SELECT wilsonsql.stars_lower(1::bigint, 1, 1, 1, 1)")
        assert voter.execute("INSERT INTO votes VALUES (45, 1, 1, 5)").rowcount == 1
