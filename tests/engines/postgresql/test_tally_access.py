"""A tally breaks no writer or backup, and shows no role anything new."""

import psycopg
import pytest
from support import AUTHORS, DECAY, EVERY_OPTION, column, faults, fetch, value, voted

import wilsonsql
from wilsonsql import DatabaseError

pytestmark = pytest.mark.usefixtures("forum")


@pytest.fixture
def member(db, role):
    name, url = role()
    with psycopg.connect(url, autocommit=True) as connection:
        yield name, connection


def test_a_voter_needs_no_new_grant_and_sees_nothing_new(db, member):
    name, connection = member
    db.execute(f"""
        GRANT INSERT ON votes TO {name}; GRANT SELECT, INSERT ON posts TO {name};
        ALTER DEFAULT PRIVILEGES GRANT ALL ON FUNCTIONS TO {name}""")
    wilsonsql.create(db, voted(**DECAY))
    connection.execute("INSERT INTO posts VALUES (60); INSERT INTO votes VALUES (60, 1, 1)")
    assert fetch(db, "SELECT up, down FROM best WHERE id = 60")[0] == pytest.approx((1, 0))
    tally = value(db, "SELECT tablename FROM pg_policies")
    for sql in (
        "TABLE best",
        "SELECT best_top(5)",
        f"TABLE {tally}",
        f"TABLE {tally}_rows",
        f"TABLE {tally}_votes",
        f"SELECT {tally}_apply(1)",
    ):
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            connection.execute(sql)


@pytest.mark.parametrize("options", [{}, DECAY])
def test_row_security_on_items_holds_everywhere(db, member, options):
    name, connection = member
    db.execute(f"""
        GRANT SELECT ON posts, votes TO {name}; ALTER TABLE posts ENABLE ROW LEVEL SECURITY;
        CREATE POLICY one_board ON posts USING (board = 1)""")
    wilsonsql.create(db, voted(**options))
    allowed = [row["id"] for row in wilsonsql.top(db, "best", 99) if row["id"] % 3 == 1]
    assert [row["id"] for row in wilsonsql.top(connection, "best", 5)] == allowed[:5]
    tally = value(db, "SELECT tablename FROM pg_policies WHERE policyname = 'readers'")
    assert set(column(connection, f"SELECT key_1 FROM {tally}")) == set(allowed)
    assert fetch(connection, "SELECT FROM best WHERE 1 / (id - 3) > 5") == []  # post 3 is hidden


def test_row_security_on_votes_hides_totals_unless_asked(db, member, cli):
    name, connection = member
    db.execute(f"""
        GRANT SELECT, INSERT ON posts, votes TO {name}; ALTER TABLE votes ENABLE ROW LEVEL SECURITY;
        CREATE POLICY own ON votes USING (voter = 1)""")
    lines = []
    wilsonsql.create(db, voted(), report=lines.append)
    assert "--show-totals" in lines[0]
    connection.execute("INSERT INTO votes VALUES (45, 1, 1)")
    with pytest.raises(DatabaseError, match=r"cannot read in full\n.*--show-totals"):
        wilsonsql.top(connection, "best")
    wilsonsql.create(db, voted(show_totals=True), replace=True)
    assert wilsonsql.top(connection, "best") == wilsonsql.top(db, "best")
    tally = value(db, "SELECT tablename FROM pg_policies WHERE policyname = 'readers'")
    db.execute(f"REVOKE SELECT ON best FROM {name}")
    connection.execute(
        f"CREATE TEMP VIEW mine AS TABLE {tally}_rows; COMMENT ON VIEW mine IS 'wilsonsql {{'"
    )
    for source in ("mine", tally):
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            connection.execute(f"TABLE {source}")


@pytest.mark.parametrize(
    "loss",
    [
        "REVOKE SELECT ON votes FROM {0}",
        "REVOKE SELECT ON authors FROM {0}",
        "REVOKE SELECT ON posts FROM {0}; GRANT SELECT (id, author_id) ON posts TO {0}",
        "ALTER TABLE votes ENABLE ROW LEVEL SECURITY",
    ],
)
def test_a_reader_needs_to_read_every_source(db, member, loss):
    name, connection = member
    db.execute(f"GRANT SELECT ON posts, votes, authors TO {name}")
    wilsonsql.create(db, voted(score="mean", tiebreak="title", **AUTHORS, **DECAY))
    assert wilsonsql.verify(connection)[0].ok
    db.execute(loss.format(name))
    for sql in ("TABLE best", "SELECT best_top(5)"):
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            connection.execute(sql)


def test_row_security_that_comes_later_lets_no_reader_probe_hidden_rows(db, member):
    name, connection = member
    db.execute(f"GRANT SELECT ON posts, votes TO {name}")
    wilsonsql.create(db, voted(**DECAY))
    tally = value(db, "SELECT polrelid FROM pg_policy")
    db.execute(
        "ALTER TABLE posts ENABLE ROW LEVEL SECURITY; CREATE POLICY one ON posts USING (id = 4)"
    )
    probe = "SELECT FROM best WHERE 1 / (id - 3) > 5"  # fails if it is tried on post 3
    for sql in (probe, "SELECT best_top(5)"):
        with pytest.raises(psycopg.errors.InsufficientPrivilege, match="`wilsonsql create` again"):
            connection.execute(sql)
    assert wilsonsql.status(db).rankings[0].problems[0].state == "out of date"
    wilsonsql.create(db, voted(**DECAY))
    assert value(db, "SELECT polrelid FROM pg_policy WHERE polname = 'readers'") == tally
    assert (fetch(connection, probe), column(connection, "SELECT id FROM best_top(5)")) == ([], [4])
    assert faults(db) == []


@pytest.fixture
def owner(db, member):
    """A connection of the tables' owner, who is no superuser."""
    name, connection = member
    for table in ("posts", "votes", "authors"):
        db.execute(f"ALTER TABLE {table} OWNER TO {name}")
    db.execute(
        f"GRANT CREATE ON SCHEMA public TO {name}; CREATE SCHEMA wilsonsql AUTHORIZATION {name}"
    )
    return connection


def test_a_writers_search_path_and_rights_on_the_library_do_not_matter(db, owner, role):
    wilsonsql.create(owner, voted())
    name, url = role()
    db.execute(f"""
        GRANT INSERT ON votes TO {name}; CREATE SCHEMA mine AUTHORIZATION {name};
        CREATE FUNCTION mine.set_config(text, text, boolean) RETURNS text RETURN 1 / (random() * 0)::int""")
    with psycopg.connect(url, options="-c search_path=mine,pg_catalog,public") as writer:
        assert not value(writer, "SELECT has_schema_privilege('wilsonsql', 'USAGE')")
        writer.execute("INSERT INTO votes VALUES (45, 1, 1)")
    assert fetch(db, "SELECT up FROM best WHERE id = 45") == [(1,)]


UPSERT = """INSERT INTO votes SELECT n, 1, -1 FROM generate_series(1, 70) AS n
            ON CONFLICT (post_id, voter) DO UPDATE SET value = -1"""
LOSSES = {
    "ALTER TABLE posts OWNER TO postgres": "ALTER TABLE posts OWNER TO {}",
    "ALTER TABLE posts ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY": (
        "ALTER TABLE posts DISABLE ROW LEVEL SECURITY"
    ),
}


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("options", [{}, EVERY_OPTION | DECAY])
def test_a_tally_stays_exact_when_its_owner_may_no_longer_read_the_items(db, owner, loss, options):
    wilsonsql.create(owner, voted(**options))
    db.execute(f"""{loss}; {UPSERT};
        INSERT INTO posts (id, board) VALUES (60, 1), (99, 2); DELETE FROM posts WHERE id = 7;
        UPDATE posts SET board = board + 1, hidden = NOT hidden WHERE id % 5 = 0;
        UPDATE posts SET id = 98 WHERE id = 11;
        CREATE FUNCTION again() RETURNS trigger LANGUAGE plpgsql AS
          'BEGIN UPDATE posts SET board = 8 WHERE id = NEW.id; RETURN NULL; END';
        CREATE TRIGGER a AFTER UPDATE ON posts FOR EACH ROW WHEN (NEW.board = 7) EXECUTE FUNCTION again();
        WITH v AS (INSERT INTO votes VALUES (2, 90, 1)) UPDATE posts SET board = 7 WHERE id = 2;
        {LOSSES[loss].format(owner.info.user)}""")
    assert faults(db) == []


@pytest.mark.parametrize("loss", LOSSES)
def test_a_prior_that_cannot_be_read_is_never_guessed(db, owner, loss):
    wilsonsql.create(owner, voted(score="mean", **AUTHORS))
    db.execute(f"{loss}; {UPSERT}")
    with pytest.raises(psycopg.errors.InsufficientPrivilege, match="posts"):
        db.execute("UPDATE authors SET good = 50")
    db.execute(LOSSES[loss].format(owner.info.user))
    assert faults(db) == []


@pytest.mark.parametrize(
    "grant",
    [
        "GRANT pg_read_all_data TO {0}",
        "GRANT SELECT ON ALL TABLES IN SCHEMA public TO {0}; ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO {0}",
    ],
)
def test_a_role_that_could_back_up_still_can(db, role, client, grant):
    name, url = role()
    db.execute(grant.format(name))
    wilsonsql.create(db, voted(**DECAY))
    assert "COPY public.wilsonsql_best" in client("pg_dump", url)
    assert not value(
        db, "SELECT has_table_privilege($1, tablename, 'UPDATE') FROM pg_policies", name
    )


def test_an_owner_who_is_no_superuser(db, owner):
    name, connection = owner.info.user, owner
    wilsonsql.create(connection, voted(score="mean", **EVERY_OPTION, **AUTHORS, **DECAY))
    connection.execute("UPDATE votes SET value = -value")
    assert wilsonsql.verify(connection, repair=True)[0].faults == []
    db.execute("ALTER TABLE authors OWNER TO postgres")
    assert wilsonsql.status(db).rankings[0].problems[0].fix.startswith("GRANT SELECT ON authors")
    db.execute(f"ALTER TABLE authors OWNER TO {name}")
    db.execute("ALTER TABLE votes ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY")
    assert "BYPASSRLS" in wilsonsql.status(db).rankings[0].problems[0].fix
    with pytest.raises(DatabaseError, match="BYPASSRLS"):
        wilsonsql.verify(connection, repair=True)
    wilsonsql.drop(connection, "best")
    with pytest.raises(DatabaseError, match="BYPASSRLS"):
        wilsonsql.create(connection, voted())


@pytest.mark.parametrize(
    ("options", "call"),
    [
        ({"score": "bayes"}, "bayes_score(1, 1, 0.01, 0.01)"),
        ({"score": "bayes", "risk": 2}, "bayes_score(1, 1)"),
        ({"rating": "stars", "levels": 5}, "stars_lower(1::bigint, 1, 1, 1, 1)"),
        ({"rating": "stars", "levels": 3}, "stars_lower(ARRAY[1::bigint, 1, 1])"),
        ({"score": "bayes", **DECAY, **AUTHORS}, "decay(1, '1 day', '1 day')"),
    ],
)
def test_no_type_of_a_voters_is_used_with_the_owners_rights(db, member, options, call):
    name, connection = member
    db.execute(f"GRANT SELECT, INSERT ON posts, votes, authors TO {name}")
    wilsonsql.install(db)
    wilsonsql.create(db, voted(**options))
    for type_ in ("float8", "int4", "int8", "text", "bool", "tid", "regclass", "name"):
        connection.execute(
            f"CREATE DOMAIN pg_temp.{type_} AS pg_catalog.{type_} CHECK (current_user = session_user)"
        )
    connection.execute(f"SELECT wilsonsql.{call}; TABLE best")
    for voter in range(100, 200):
        connection.execute(f"INSERT INTO votes VALUES (45, {voter}, 1, 2)")
    assert faults(db) == []
