"""The Supabase recipe, on a database that has Supabase's roles and default privileges."""

import shlex
import uuid
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest
from manual import Reader, blocks
from support import DECAY, best, column, faults, fetch, home, plan, value, voted

import wilsonsql

#: A project's `postgres` is no superuser. `project_owner` stands for it.
ROLES = """
DO $$ BEGIN
  CREATE ROLE anon NOINHERIT; CREATE ROLE authenticated NOINHERIT; CREATE ROLE service_role NOINHERIT BYPASSRLS;
  CREATE ROLE project_owner LOGIN CREATEDB CREATEROLE BYPASSRLS PASSWORD '{password}'
    IN ROLE anon, authenticated, service_role;
EXCEPTION WHEN duplicate_object THEN END $$;
GRANT ALL ON DATABASE {database} TO project_owner;
GRANT ALL ON SCHEMA public TO project_owner;
CREATE SCHEMA auth;
CREATE TABLE auth.users (id uuid PRIMARY KEY);
CREATE FUNCTION auth.uid() RETURNS uuid LANGUAGE sql STABLE SET search_path = ''
  RETURN nullif(current_setting('request.jwt.claim.sub', true), '')::uuid;
GRANT USAGE ON SCHEMA public, auth TO project_owner, anon, authenticated, service_role;
GRANT ALL ON auth.users TO project_owner;
"""
DEFAULTS = (
    "ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT ALL ON {} TO anon, authenticated, service_role"
)

EXPOSED = """
SELECT oid::regclass::text FROM pg_class WHERE relnamespace = 'public'::regnamespace
  AND (has_table_privilege('anon', oid, 'SELECT') OR has_table_privilege('authenticated', oid, 'SELECT'))"""
#: The rules of level ERROR, each of which is at least as strict here. A table with sensitive columns,
#: or a queue, is an error only if row security is off and the API can reach it.
RULES = {
    "auth_users_exposed": """SELECT ev_class::regclass::text FROM pg_rewrite AS r
        JOIN pg_depend ON objid = r.oid AND refobjid = 'auth.users'::regclass""",
    "policy_exists_rls_disabled": """SELECT polrelid::regclass::text FROM pg_policy
        JOIN pg_class AS c ON c.oid = polrelid WHERE NOT relrowsecurity""",
    "security_definer_view": f"""{EXPOSED} AND relkind = 'v'
        AND NOT coalesce('security_invoker=true' = ANY (reloptions), false)""",
    "rls_disabled_in_public": f"{EXPOSED} AND relkind IN ('r', 'p') AND NOT relrowsecurity",
    "rls_references_user_metadata": """SELECT tablename FROM pg_policies
        WHERE concat(qual, with_check) ~ 'user_metadata'""",
    "fkey_to_auth_unique": """SELECT conrelid::regclass::text FROM pg_constraint
        JOIN pg_index ON indexrelid = conindid JOIN pg_class AS c ON c.oid = confrelid
        WHERE relnamespace = 'auth'::regnamespace AND NOT indisprimary""",
}
ORDER = "SELECT title, up, down FROM best_posts ORDER BY score DESC, tiebreak DESC, id DESC LIMIT 3"


def errors(db):
    return {rule for rule, query in RULES.items() if fetch(db, query)}


class SupabaseReader(Reader):
    def shell(self, command):
        """Its command line sends a file in one transaction. tests/migration runs the real one."""
        if command != "npx supabase migration up\n":
            assert self.cli(*shlex.split(command)[1:]).status == 0
            return
        [file] = Path("supabase/migrations").iterdir()
        with self.db.transaction():
            self.db.execute(file.read_text())


@pytest.fixture
def project(db, server, offline, tmp_path, monkeypatch):
    db.execute(ROLES.format(password=server.password, database=db.info.dbname))
    url = server.url(db.info.dbname, "project_owner")
    monkeypatch.chdir(tmp_path)
    Path("supabase").mkdir()
    Path("supabase/config.toml").touch()
    with psycopg.connect(url, autocommit=True, prepare_threshold=None) as connection:
        for kind in ("TABLES", "FUNCTIONS", "SEQUENCES"):
            connection.execute(DEFAULTS.format(kind))
        tables, *rest = blocks("docs/supabase.md")
        reader = SupabaseReader(connection, offline, server.bin)
        reader.follow([tables])
        connection.execute("""
            INSERT INTO posts (title, published) VALUES ('lucky', true), ('proven', true), ('draft', false);
            INSERT INTO posts (title) SELECT 'new' FROM generate_series(1, 2000)""")
        reader.follow(rest)
        yield connection


@contextmanager
def request(db, user=None):
    """A transaction as the Data API opens it."""
    with db.transaction():
        db.execute(f"SET LOCAL ROLE {'authenticated' if user else 'anon'}")
        db.execute("SELECT set_config('request.jwt.claim.sub', %s, true)", [str(user or "")])
        yield


def test_a_public_list_from_private_votes(project):
    users = [uuid.UUID(int=n) for n in range(1, 31)]
    for n, user in enumerate(users):
        project.execute("INSERT INTO auth.users VALUES (%s)", [user])
        with request(project, user):
            votes = [(2, 1 if n % 10 else -1), (3, 1), *[(1, 1)] * (n < 2)]
            project.cursor().executemany(
                "INSERT INTO votes (post_id, value) VALUES (%s, %s)", votes
            )
    project.execute("ANALYZE")
    for user, own in ((None, 0), (users[0], 3)):
        with request(project, user):
            assert fetch(project, ORDER) == [("proven", 27, 3), ("lucky", 2, 0), ("new", 0, 0)]
            assert "using tally_score" in plan(project, ORDER)
            assert value(project, "SELECT count(*) FROM votes") == own
    for sql in (f"TABLE {home(project, 'best_posts')}.tally", "DELETE FROM best_posts"):
        with (
            pytest.raises(psycopg.Error, match=r"permission denied|cannot delete"),
            request(project),
        ):
            project.execute(sql)
    project.execute("DELETE FROM auth.users WHERE id = %s", [users[0]])
    with request(project):
        assert fetch(project, ORDER)[:2] == [("proven", 27, 2), ("lucky", 1, 0)]
    assert faults(project) == []

    wilsonsql.create(project, voted("private"))
    with pytest.raises(psycopg.errors.InsufficientPrivilege, match="show-totals"), request(project):
        project.execute("TABLE private")


def test_no_kind_of_ranking_draws_an_error_from_the_linter(project):
    project.execute("""
        ALTER TABLE posts ADD likes int, ADD board int DEFAULT 1, ADD reply bigint, ADD posted_at timestamptz; ALTER TABLE votes ADD created_at timestamptz""")
    for ranking in (
        best(table="posts", up="likes", down="0", column="ci"),
        voted(
            "paged",
            within="board",
            reply_to="reply",
            feed=True,
            also="difference",
            show_totals=True,
        ),
        voted("front", score="gravity", at="posted_at", show_totals=True),
        voted("trending", **DECAY, within="board", show_totals=True),
    ):
        wilsonsql.create(project, ranking)
    assert errors(project) == set()
    unbound = "SELECT proname FROM pg_proc WHERE prosecdef AND prosqlbody IS NULL AND concat(proconfig) !~ 'search_path'"
    assert column(project, unbound) == []
    with request(project):  # the default privileges let it try
        assert project.execute("DELETE FROM best WHERE true").rowcount == 0
        for page in (
            "trending_top(5, 1)",
            "front_top(5)",
            "paged_thread(5, 1)",
            "paged_feed(5, '{1}')",
        ):
            assert len(fetch(project, f"SELECT * FROM {page}")) == 5


def test_nor_does_a_tally_of_items_that_have_no_row_security(project):
    project.execute("CREATE SCHEMA unexposed; CREATE TABLE unexposed.posts (id bigint PRIMARY KEY)")
    wilsonsql.create(project, voted("unexposed.best", table="unexposed.posts"))
    assert errors(project) == set()


def test_each_check_finds_what_its_rule_forbids(project, db):
    db.execute("ALTER TABLE auth.users ADD email text UNIQUE")
    project.execute("""
        CREATE VIEW people AS TABLE auth.users;
        CREATE TABLE notes (email text REFERENCES auth.users (email));
        CREATE POLICY mine ON notes USING (current_setting('request.jwt.claims') ~ 'user_metadata')""")
    assert errors(project) == RULES.keys()
