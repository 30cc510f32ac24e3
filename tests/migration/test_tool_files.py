"""Where each tool's files go, what they are called, and what stops them from being written."""

import json
from pathlib import Path

import cases
import manual
import pymysql
import pytest
from cases import best, voted
from projects import Project
from support import our_indexes, states

import wilsonsql
from wilsonsql import UsageError
from wilsonsql.migration.tools import TOOLS

ENTRY = {"idx": 0, "version": "7", "when": 9 * 10**12, "tag": "0000_start", "breakpoints": True}
FILES = {
    "rails": {"db/migrate/20200101000000_a.rb": "class A < ActiveRecord::Migration[7.1]\nend"},
    "knex": {"migrations/20200101000000_a.js": "exports.up = () => {};"},
    "dbmate": {"db/migrations/20200101000000_a.sql": "-- migrate:up"},
    "drizzle": {
        "drizzle/0000_start.sql": "",
        "drizzle/meta/0000_snapshot.json": '{"id": "first", "prevId": "none"}',
        "drizzle/meta/_journal.json": json.dumps({"dialect": "postgresql", "entries": [ENTRY]}),
    },
    "prisma": {"prisma/migrations/0_init/migration.sql": ""},
    "supabase": {"supabase/migrations/20200101000000_a.sql": ""},
}


def save(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def tree():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    """A project that has every tool."""
    monkeypatch.chdir(tmp_path)
    for files in FILES.values():
        save(files)


@pytest.mark.parametrize("tool", TOOLS)
def test_another_folder_is_refused(tool):
    before = tree()
    others = [other.folder for other in TOOLS.values() if other.name != tool]
    for out in (".", "db", *others):
        with pytest.raises(UsageError, match=f"not a folder of {TOOLS[tool].title} migrations"):
            wilsonsql.write_migration(best(), tool, out)
    assert tree() == before


@pytest.mark.parametrize(
    ("tool", "mark"),
    [
        ("rails", "config/application.rb"),
        ("knex", "knexfile.js"),
        ("prisma", "prisma/schema.prisma"),
        ("supabase", "supabase/config.toml"),
    ],
)
def test_a_first_migration_needs_the_tools_project(tool, mark):
    out = Path("new", TOOLS[tool].folder)
    with pytest.raises(UsageError, match="not a folder of"):
        wilsonsql.write_migration(best(), tool, out)
    save({f"new/{mark}": ""})
    assert wilsonsql.write_migration(best(), tool, out)[0].is_relative_to(out)


@pytest.mark.parametrize("tool", TOOLS)
def test_migrations_sort_in_the_order_in_which_they_were_written(tool):
    changes = [(best(), {}), (best(z=3), {"replace": True}), ("best", {"drop": True}), (best(), {})]
    paths = [wilsonsql.write_migration(ranking, tool, **how)[0] for ranking, how in changes]
    assert sorted(Path(TOOLS[tool].folder).rglob(f"*{paths[0].suffix}"))[1:] == paths
    assert "create_ranking_best_2" in str(paths[-1])
    with pytest.raises(UsageError, match="already has a migration that makes best"):
        wilsonsql.write_migration(best(), tool)


@pytest.mark.parametrize(("last", "new"), [("20990101000000", "20990101000001"), ("7", "8")])
def test_a_version_follows_one_that_sorts_after_the_time(last, new):
    save({f"db/migrations/{last}_b.sql": "-- migrate:up"})
    if last == "7":
        Path("db/migrations/20200101000000_a.sql").unlink()
    assert wilsonsql.write_migration(best(), "dbmate")[0].name == f"{new}_create_ranking_best.sql"


def test_rails_gets_a_class_for_the_files_name_and_the_projects_version():
    [path] = wilsonsql.write_migration(best('"Top 10 é"'), "rails")
    assert path.name.endswith("_create_ranking_top_10.rb")
    assert "class CreateRankingTop10 < ActiveRecord::Migration[7.1]" in path.read_text("utf-8")


@pytest.mark.parametrize(
    ("files", "suffix", "start"),
    [
        ({}, ".js", "exports.up ="),
        ({"package.json": '{"type": "module"}'}, ".js", "export const up = (knex)"),
        ({"package.json": '{"type": "module"}', "migrations/21_b.cjs": ""}, ".cjs", "exports.up"),
        ({"migrations/21_b.ts": ""}, ".ts", "export const up = (knex: Knex)"),
    ],
)
def test_knex_gets_the_projects_kind_of_module(files, suffix, start):
    save(files)
    [path] = wilsonsql.write_migration(best(), "knex")
    assert (path.suffix, start in path.read_text()) == (suffix, True)


def test_drizzle_lists_the_migration_after_the_last_one():
    save({"drizzle/migrations.js": "import m0000 from './0000_start.sql';\nx = {\nm0000\n}"})
    _, snapshot, journal, bundle = wilsonsql.write_migration(best(), "drizzle")
    tag = "0001_create_ranking_best"
    added = ENTRY | {"idx": 1, "when": ENTRY["when"] + 1, "tag": tag}
    assert json.loads(journal.read_text())["entries"] == [ENTRY, added]
    assert json.loads(snapshot.read_text())["prevId"] == "first"
    assert bundle.read_text().endswith(f"m0001 from './{tag}.sql';\nx = {{\nm0000,\nm0001\n}}")


def test_a_failure_leaves_the_folder_as_it_was(monkeypatch):
    before, replace = tree(), Path.replace

    def fail_last(path, target):
        if target.name == "_journal.json":
            raise OSError(28, "No space left on device")
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", fail_last)
    with pytest.raises(wilsonsql.Error, match="No space left"):
        wilsonsql.write_migration(best(), "drizzle")
    assert tree() == before


def test_the_folder_names_the_engine():
    save({"prisma/migrations/migration_lock.toml": 'provider = "sqlite"'})
    with pytest.raises(UsageError, match="are for sqlite, and this one would be for MySQL"):
        wilsonsql.write_migration(best(), "prisma", dialect="mysql")
    assert "sqlite_master" in wilsonsql.write_migration(best(), "prisma")[0].read_text()


MAKE = ["--table", "comments", "--key", "id", "--up", "positive", "--down", "negative"]


@pytest.mark.parametrize(
    ("words", "files", "error"),
    [
        (["sql", *MAKE], {}, "needs --out"),
        (["rails"], {}, "--table is missing"),
        (["rails", "--drop"], {}, "--drop must know the ranking best"),
        (["rails", "--drop", "--replace"], {}, "cannot go together"),
        (["rails", "--drop", *MAKE], {}, "name alone"),
        (["rails", "--transaction", *MAKE], {}, "takes no --transaction"),
        (["rails", "--allow-blocking", *MAKE], {}, "inside a transaction"),
        (["rails", "--depends-on", "shop", *MAKE], {}, "only for Django"),
        (["supabase", "--dialect", "sqlite", *MAKE], {}, "does not support SQLite"),
        (
            ["dbmate", "--dialect", "sqlite", *MAKE, "--column", "rating"],
            {},
            "without the math functions",
        ),
        (["drizzle", "--where", "body = '--> statement-breakpoint'", *MAKE], {}, "splits a file"),
        (["drizzle", *MAKE], {"drizzle/meta/_journal.json": "<<<<<<< HEAD"}, "cannot be read"),
        (["drizzle", *MAKE], {"drizzle/meta/0001_snapshot.json": "{}"}, "already exists"),
    ],
)
def test_a_refusal_writes_nothing(offline, monkeypatch, words, files, error):
    monkeypatch.delenv("DATABASE_URL", raising=False)
    save(files)
    before, outcome = tree(), offline("migration", "best", "--for", *words)
    assert (outcome.status, error in outcome.err, tree()) == (2, True, before), outcome


@pytest.mark.on("mysql", "mariadb")
def test_prismas_file_can_be_sent_whole_to_mysql(sql):
    cases.comments(sql, 80)
    cases.votes(sql)
    before = sql.schema()
    login = {"unix_socket": str(sql.server.socket), "user": "root", "database": sql.database}
    with pymysql.connect(**login, client_flag=pymysql.constants.CLIENT.MULTI_STATEMENTS) as db:
        for drop in (False, True):
            for ranking in (best(), voted("voted")):
                [path] = wilsonsql.write_migration(ranking, "prisma", db=sql.url, drop=drop)
                with db.cursor() as cursor:
                    cursor.execute(path.read_text())
            if not drop:
                cases.assert_sound(sql)
    assert sql.schema() == before


@pytest.mark.on(*cases.INLINED)
def test_drop_is_reversible_on_the_other_engines(sql):
    cases.comments(sql, 80)
    cases.votes(sql)
    before = sql.schema()
    make, change, drop = (
        [path.read_text() for path in wilsonsql.write_migration(r, "sql", "out", db=sql.url, **how)]
        for r, how in [(voted(), {}), (voted(z=3), {"replace": True}), ("best", {"drop": True})]
    )
    for scripts in ([make[0], change[0], drop[0]], [drop[1], change[1], make[1]]):
        for script in scripts:
            sql.script(script)
        assert sql.schema() == before


@pytest.mark.parametrize("tool", ["alembic", "django"])
def test_drop_is_reversible_in_python(db, comments, url, psql, tmp_path, tool):
    project = Project(tool, tmp_path, url, psql)
    project.up(project.write(best()))
    project.up(project.write("best", drop=True))
    assert our_indexes(db) == []
    project.down()
    assert states(db) == ["sound"]


def test_the_manual(db, comments, cli, server):
    """But for the tools' own sections, which their tests follow."""
    page = "docs/migrations.md"
    theirs = [block for tool in TOOLS.values() for block in manual.blocks(page, tool.title)]
    manual.Reader(db, cli, server.bin).follow([b for b in manual.blocks(page) if b not in theirs])
    assert states(db) == ["sound"]
