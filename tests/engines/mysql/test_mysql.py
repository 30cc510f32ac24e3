"""What is peculiar to MySQL and MariaDB."""

from contextlib import closing
from urllib.parse import quote

import cases
import pytest
from cases import assert_sound, best, voted

import wilsonsql
from wilsonsql import DatabaseError, Locks
from wilsonsql.engines.mysql.connection import open_url

pytestmark = pytest.mark.on("mysql", "mariadb")


@pytest.mark.parametrize("ranking", [best(column="rating"), voted()], ids=["counters", "votes"])
def test_a_create_that_fails_at_any_step_undoes_the_others(sql, ranking):
    cases.comments(sql, 20)
    cases.votes(sql, 20, items=20)
    before, mode = sql.schema(), sql.run("SELECT @@sql_mode, @@lock_wait_timeout")
    steps = wilsonsql.create(sql.url, ranking, dry_run=True).steps
    titles = [step.title for step in steps if not step.quiet]
    assert len(titles) >= 5
    for title in titles:

        def interrupt(line, title=title):
            if line == title:
                raise KeyboardInterrupt

        with pytest.raises(KeyboardInterrupt):
            wilsonsql.create(sql.connection, ranking, report=interrupt)
        assert sql.schema() == before
        assert sql.run("SELECT @@sql_mode, @@lock_wait_timeout") == mode


def test_a_statement_that_the_server_refuses_leaves_nothing(sql):
    cases.comments(sql, 20)
    sql.run("ALTER TABLE comments MODIFY body TEXT")
    wilsonsql.create(sql.url, best())
    before = sql.schema()
    with pytest.raises(DatabaseError, match="says"):
        wilsonsql.create(sql.url, best(within="body"), replace=True)
    assert sql.schema() == before
    assert_sound(sql)


def test_create_gives_up_behind_a_long_transaction(sql):
    cases.comments(sql, 20)
    before = sql.schema()
    with closing(sql.connect()) as other:
        other.begin()
        other.cursor().execute("SELECT * FROM comments")
        with pytest.raises(DatabaseError, match="--lock-patience"):
            wilsonsql.create(sql.url, best(), locks=Locks(patience=0))
    assert sql.schema() == before


def test_a_dump_carries_the_ranking_and_doubles_no_tally(fresh):
    old, new = fresh(), fresh()
    cases.comments(old, 80)
    cases.votes(old)
    wilsonsql.create(old.url, voted())
    wilsonsql.create(old.url, best("counted", score="bayes"))
    new.script(old.server.client(old.database, dump=True))
    new.run("INSERT INTO votes (id, comment_id, value) VALUES (9999, 1, 1)")
    assert_sound(new)
    assert len(wilsonsql.status(new.url).rankings) == 2


def test_unsigned_subtraction_fails_no_write(sql):
    sql.table("t", {"id": "int", "u": "unsigned", "d": "unsigned"})
    wilsonsql.create(
        sql.url, best(table="t", up="u", down="d", score="difference", tiebreak="u - d")
    )
    wilsonsql.create(sql.url, best("other", table="t", up="u - d", down="d"))
    sql.run("INSERT INTO t VALUES (1, 2, 5)")
    assert sql.run("SELECT score, tiebreak FROM best") == [(-3, -3)]
    assert_sound(sql)


def test_no_arithmetic_of_an_option_fails_a_write(sql):
    sql.table("t", {"id": "int", "u": "unsigned", "d": "unsigned", "body": "text"})
    sql.table("votes", {"id": "int", "comment_id": "int", "value": "unsigned"})
    counted = {"table": "t", "up": "u", "down": "d"}
    tallied = {"where": "u - d > -5", "tiebreak": "u - d", "down_when": "value - 3 < 0"}
    wilsonsql.create(sql.url, voted(table="t", up_when="value > 3", first="ln(u) > 0", **tallied))
    wilsonsql.create(sql.url, best("logged", **counted, tiebreak="ln(u)", first="log(u) > 0"))
    wilsonsql.create(sql.url, best("ratio", **counted, tiebreak="u::float8 / d"))
    wilsonsql.create(sql.url, best("other", **counted, where="body <> 0"))
    with pytest.raises(DatabaseError, match="text body as a number"):
        wilsonsql.create(sql.url, best("stored", table="t", up="body + 1", down="d", column="s"))
    sql.run("INSERT INTO t VALUES (1, 0, 3, 'a'), (2, 1, 3, 'b')")
    sql.run("INSERT INTO votes VALUES (1, 1, 1)")
    assert sql.run("SELECT down, tiebreak FROM best ORDER BY id") == [(1, -3), (0, -2)]
    assert sql.column("SELECT tiebreak FROM logged ORDER BY id") == [None, 0]
    assert_sound(sql)


def test_no_score_depends_on_the_sessions_time_zone(sql):
    cases.comments(sql, 20)
    cases.votes(sql, 50, items=20)
    sql.run("UPDATE votes SET cast_at = NOW() - INTERVAL id HOUR")
    sql.run("ALTER TABLE comments MODIFY created_at TIMESTAMP NULL")
    sql.run("ALTER TABLE votes MODIFY cast_at TIMESTAMP NULL")
    with pytest.raises(DatabaseError, match="time zone"):
        wilsonsql.create(sql.url, best(score="hot", at="created_at", column="heat"))
    notes = []
    wilsonsql.create(sql.url, best("new", where="created_at > '2024-01-03'"), report=notes.append)
    assert "plain view" in " ".join(notes)
    wilsonsql.create(sql.url, voted(at="cast_at", half_life="1d", where="created_at IS NOT NULL"))
    here = sql.column("SELECT up FROM best ORDER BY id")
    sql.run("SET time_zone = '+09:00'")
    assert sql.column("SELECT up FROM best ORDER BY id") == pytest.approx(here, rel=1e-3)
    assert sum(here) > 1


def test_privileges_and_passwords(sql, offline):
    cases.comments(sql, 20)
    cases.votes(sql, 20, items=20)
    wilsonsql.create(sql.url, voted())
    user, password = f"voter_{sql.database}", "s3cr@t/é"
    sql.run(f"CREATE USER {user}@localhost IDENTIFIED BY '{password}'")
    sql.run(f"GRANT INSERT ON votes TO {user}@localhost")
    sql.run(f"GRANT SELECT ON best TO {user}@localhost")
    url = sql.server.url(sql.database, f"{user}:{quote(password, safe='')}")
    with closing(open_url(url)) as voter:
        voter.cursor().execute("INSERT INTO votes (id, comment_id, value) VALUES (99, 1, 1)")
        with pytest.raises(voter.OperationalError):  # it may not read the comments
            voter.cursor().execute("SELECT * FROM best")
    assert_sound(sql)
    for login in (
        f"{user}:s3cr-wrong",
        f"{user}:{password}",
        f"{user}:s3cr#x",
        f"{user}:s3cr?x=[y",
    ):
        outcome = offline("status", "--db", sql.server.url(sql.database, login))
        assert outcome.status and "s3cr" not in outcome.err and "URL" in outcome.err


def test_a_certificate_authority_in_the_url_is_heeded(sql, offline):
    outcome = offline("status", "--db", f"{sql.url}&ssl_verify_identity=1")
    assert (outcome.status, "Add ssl_ca" in outcome.err) == (2, True)
    if sql.name == "mysql":  # which makes itself an authority and certificates
        data = sql.server.socket.with_name("data")
        assert offline("status", "--db", f"{sql.url}&ssl_ca={data}/ca.pem").status == 0
        outcome = offline("status", "--db", f"{sql.url}&ssl_ca={data}/client-cert.pem")
        assert "CERTIFICATE_VERIFY_FAILED" in outcome.err


def test_either_scheme_reaches_either_server(sql):
    cases.comments(sql, 5)
    other = {"mysql": "mariadb", "mariadb": "mysql"}[sql.name]
    wilsonsql.create(sql.url.replace(sql.name, f"{other}+pymysql", 1), best())
    assert_sound(sql)


def test_a_user_who_cannot_see_the_objects_is_told_so_and_breaks_nothing(sql):
    cases.comments(sql, 5)
    cases.votes(sql, 5, items=5)
    wilsonsql.create(sql.url, voted())
    user = f"deployer_{sql.database}"
    url, before = sql.server.url(sql.database, user), sql.schema()
    sql.run(f"CREATE USER {user}@localhost")
    for granted, lacking in [("SELECT, DROP, ALTER, INDEX", "SHOW VIEW"), ("SHOW VIEW", "TRIGGER")]:
        sql.run(f"GRANT {granted} ON {sql.database}.* TO {user}@localhost")
        with pytest.raises(DatabaseError, match=f"Have {lacking} granted"):
            wilsonsql.status(url)
        with pytest.raises(DatabaseError, match=f"Have {lacking} granted"):
            wilsonsql.drop(url, "best")
    assert len(wilsonsql.top(url, "best")) == 5
    assert sql.schema() == before


def test_triggers_whose_account_is_gone_are_found_and_mended(sql):
    cases.comments(sql, 5)
    cases.votes(sql, 5, items=5)
    user = f"maker_{sql.database}"
    sql.run(f"CREATE USER {user}@localhost")
    sql.run(f"GRANT ALL ON *.* TO {user}@localhost")
    with closing(open_url(sql.server.url(sql.database, user))) as maker:
        for step in wilsonsql.create(sql.url, voted(), dry_run=True).steps:
            for statement in step.statements:
                maker.cursor().execute(statement)
    sql.run(f"DROP USER {user}@localhost")
    assert "account" in str(wilsonsql.status(sql.url).rankings[0].problems[0])
    wilsonsql.create(sql.url, voted())
    sql.run("INSERT INTO votes (id, comment_id, value) VALUES (99, 1, 1)")
    assert_sound(sql)


def test_a_tally_holds_the_values_of_a_widened_column(sql):
    sql.run(
        "CREATE TABLE comments (id INT UNSIGNED PRIMARY KEY, state ENUM('a', 'b'), tag VARCHAR(2),"
        " code VARBINARY(1), at DATETIME)"
    )
    sql.run("CREATE TABLE votes (id INT PRIMARY KEY, comment_id INT UNSIGNED, value INT)")
    ranking = voted(within="state,tag,code", tiebreak="at")
    wilsonsql.create(sql.url, ranking)
    sql.script(f"""
        ALTER TABLE comments MODIFY id BIGINT UNSIGNED, MODIFY state ENUM('a', 'b', 'long'),
          MODIFY tag VARCHAR(200), MODIFY code VARBINARY(9), MODIFY at DATETIME(6);
        ALTER TABLE votes MODIFY comment_id BIGINT UNSIGNED;
        INSERT INTO comments VALUES ({2**63}, 'long', 'longer', x'ff00', '2024-01-01 01:02:03.4');
        INSERT INTO votes VALUES (1, {2**63}, 1)""")
    rows = sql.run("SELECT id, state, tag, code, up FROM best")
    assert rows == [(2**63, "long", "longer", b"\xff\0", 1)]
    assert_sound(sql)
    sql.run(
        "ALTER TABLE comments MODIFY tag VARCHAR(400), MODIFY state VARCHAR(4) COLLATE utf8mb4_bin"
    )
    assert [(p.subject, p.state) for p in wilsonsql.status(sql.url).rankings[0].problems] == [
        (f"the tally's type for comments.{c}", "invalid") for c in ("state", "tag")
    ]
    wilsonsql.create(sql.url, ranking)
    assert_sound(sql)


@pytest.mark.parametrize(
    ("old", "fits", "outgrows"),
    [
        ("INT", "BIGINT", "BIGINT UNSIGNED"),
        ("INT", "DECIMAL(18)", "DECIMAL(19)"),
        ("BIGINT UNSIGNED", "INT UNSIGNED", "DECIMAL(21)"),
        ("DECIMAL(5, 2)", "DECIMAL(22, 2)", "DECIMAL(6, 3)"),
        ("DATE", "DATE", "DATETIME"),
        ("VARCHAR(10)", "VARCHAR(200)", "TEXT"),
    ],
)
def test_a_column_that_outgrows_the_tally_is_found(sql, old, fits, outgrows):
    sql.run(f"CREATE TABLE comments (id INT PRIMARY KEY, parent {old})")
    cases.votes(sql, 0)
    wilsonsql.create(sql.url, voted(within="parent"))
    for type_, state in (fits, "sound"), (outgrows, "invalid"):
        sql.run(f"ALTER TABLE comments MODIFY parent {type_}")
        assert cases.states(sql) == {"best": state}


def test_a_tiebreak_that_makes_no_cursor_is_refused(sql):
    sql.run("CREATE TABLE t (id INT PRIMARY KEY, n INT, f FLOAT, e ENUM('z', 'a'))")
    sql.insert("t", {"id": "int", "n": "int", "f": "float", "e": "text"}, [(1, 1, 0.1, "z")])
    for column in "fe":
        ranking = best(table="t", up="n", down="n", tiebreak=column)
        with pytest.raises(DatabaseError, match="pages would skip"):
            wilsonsql.create(sql.url, ranking)
    with pytest.raises(RuntimeError, match="cannot be paged"):
        sql.script(wilsonsql.create(None, ranking, dialect=sql.name, dry_run=True).sql)
    ranking = ranking.updated({"tiebreak": "CAST(f AS DOUBLE PRECISION)"})
    next_page = wilsonsql.create(sql.url, ranking).queries.next_page
    [(score, tiebreak)] = sql.run("SELECT score, tiebreak FROM best")
    assert [len(sql.run(next_page, [score, tiebreak, key])) for key in (1, 2)] == [0, 1]


def test_a_server_that_requires_primary_keys(sql):
    cases.comments(sql, 5)
    cases.votes(sql, 5, items=5)
    setting = {"mysql": "sql_require_primary_key", "mariadb": "innodb_force_primary_key"}[sql.name]
    sql.run(f"SET GLOBAL {setting} = ON")
    try:
        wilsonsql.create(sql.url, voted())
    finally:
        sql.run(f"SET GLOBAL {setting} = OFF")
    assert_sound(sql)


def test_a_copy_of_the_table_is_left_alone(sql):
    cases.comments(sql, 5)
    before = sql.run("SHOW CREATE TABLE comments")
    wilsonsql.create(sql.url, best(column="rating"))
    sql.run("CREATE TABLE archive LIKE comments")
    copy = sql.run("SHOW CREATE TABLE archive")
    assert_sound(sql)
    wilsonsql.create(sql.url, best(column="rating", z=3), replace=True)
    wilsonsql.drop(sql.url, "best")
    assert sql.run("SHOW CREATE TABLE comments") == before
    sql.run("RENAME TABLE comments TO remarks")
    assert not wilsonsql.status(sql.url).rankings
    assert not wilsonsql.drop(sql.url, "best", if_exists=True).changed
    assert sql.run("SHOW CREATE TABLE archive") == copy


@pytest.mark.parametrize("copied", [False, True])
def test_drop_follows_a_renamed_table(sql, copied):
    cases.comments(sql, 5)
    wilsonsql.create(sql.url, best(column="rating"))
    sql.run("RENAME TABLE comments TO remarks")
    if copied:
        sql.run("CREATE TABLE archive LIKE remarks")
        with pytest.raises(DatabaseError, match="each of archive, remarks"):
            wilsonsql.drop(sql.url, "best")
        wilsonsql.create(sql.url, best(table="remarks"), replace=True)
        assert_sound(sql)
    wilsonsql.drop(sql.url, "best")
    assert "wilsonsql" not in str(sql.run("SHOW CREATE TABLE remarks"))
    assert ("wilsonsql" in str(sql.schema())) == copied


@pytest.mark.parametrize("when", ["before", "after"])
def test_a_foreign_key_on_the_parent_keeps_an_index_of_its_own(sql, when):
    cases.comments(sql, 5)
    sql.table("posts", {"id": "int"}, [(n,) for n in range(5)])
    key = "ALTER TABLE comments ADD CONSTRAINT fk FOREIGN KEY (post_id) REFERENCES posts (id)"
    if when == "before":
        sql.run(key)
    wilsonsql.create(sql.url, best(within="post_id", column="rating"))
    sql.run(key if when == "after" else "SELECT 1 FROM comments FORCE INDEX (fk)")
    wilsonsql.drop(sql.url, "best")
    assert [row[2] for row in sql.run("SHOW INDEX FROM comments")] == ["PRIMARY", "fk"]


def test_counters_follow_a_cascade_that_changes_what_they_read(sql):
    cases.comments(sql, 5)
    sql.table("posts", {"id": "int"}, [(n,) for n in range(5)])
    sql.run(
        "ALTER TABLE comments ADD FOREIGN KEY (post_id) REFERENCES posts (id) ON DELETE SET NULL"
    )
    ranking = best(where="post_id IS NOT NULL")
    with pytest.raises(DatabaseError, match="out of date"):
        wilsonsql.create(sql.url, best(up="post_id", column="rating"))
    with pytest.raises(RuntimeError, match="cascades"):
        sql.script(wilsonsql.create(None, ranking, dialect=sql.name, dry_run=True).sql)
    wilsonsql.create(sql.url, best(within="post_id"))
    sql.run("DELETE FROM posts WHERE id = 1")
    assert sql.column("SELECT id FROM best WHERE post_id IS NULL") == [1]
    assert sql.run("CHECK TABLE comments")[0][3] == "OK"


def test_a_sessions_mode_changes_no_literal(sql):
    cases.comments(sql, 5)
    sql.run(r"UPDATE comments SET body = 'a\\b''' WHERE id = 1")
    sql.run("SET sql_mode = 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES'")
    wilsonsql.create(sql.connection, best(where=r"body = 'a\b'''"))
    assert [(v.rows, v.faults) for v in wilsonsql.verify(sql.connection)] == [(1, [])]
    assert sql.run("SELECT id, @@sql_mode FROM best") == [(1, "ANSI_QUOTES,NO_BACKSLASH_ESCAPES")]


@pytest.mark.parametrize("ranking", [best(), voted()], ids=["counters", "votes"])
def test_after_a_drop_that_gave_up_status_advises_drop(sql, ranking):
    cases.comments(sql, 5)
    cases.votes(sql, 5, items=5)
    before = sql.schema()
    wilsonsql.create(sql.url, ranking)
    with closing(sql.connect()) as other:
        other.begin()
        other.cursor().execute("SELECT * FROM comments")
        with pytest.raises(DatabaseError, match="--lock-patience"):
            wilsonsql.drop(sql.url, "best", locks=Locks(patience=0))
    [status] = wilsonsql.status(sql.url).rankings
    assert {problem.fix for problem in status.problems} == {"wilsonsql drop best"}
    wilsonsql.drop(sql.url, "best")
    assert sql.schema() == before


def reader_of(db):
    """Makes a user whose role may read the view, the table and the tally; gives what counts rows."""
    [tally] = db.column("SHOW TABLES LIKE '%tally'")
    user, role = f"reader_{db.database}", f"role_{db.database}"
    db.script(f"CREATE ROLE {role}; CREATE USER {user}@localhost; GRANT {role} TO {user}@localhost")
    for table in ("best", "comments", tally):
        db.run(f"GRANT SELECT ON {table} TO {role}, {user}@localhost")

    def count():
        with closing(open_url(db.server.url(db.database, user))) as connection:
            return connection.cursor().execute("SELECT * FROM best")

    return count


@pytest.mark.parametrize("way", ["upgrade", "migration"])
def test_a_new_tally_has_the_grants_of_the_old(sql, way, tmp_path):
    cases.comments(sql, 5)
    cases.votes(sql, 5, items=5)
    wilsonsql.create(sql.url, voted())
    count = reader_of(sql)
    accounts = sql.run("SELECT user, host FROM mysql.user")
    with cases.with_a_respelt_formula():
        if way == "upgrade":
            wilsonsql.upgrade(sql.url)
        else:
            up, _ = wilsonsql.write_migration(voted(), "sql", tmp_path, db=sql.url, replace=True)
            sql.script(up.read_text())
    [tally] = sql.column("SHOW TABLES LIKE '%tally'")
    assert count() == 5
    assert tally in str(sql.run(f"SHOW GRANTS FOR role_{sql.database}"))
    assert sql.run("SELECT user, host FROM mysql.user") == accounts


def test_an_account_that_may_not_grant_is_told_what_to_grant(sql):
    cases.comments(sql, 5)
    cases.votes(sql, 5, items=5)
    wilsonsql.create(sql.url, voted())
    count, user, lines = reader_of(sql), f"upgrader_{sql.database}", []
    sql.script(f"CREATE USER {user}@localhost; GRANT ALL ON *.* TO {user}@localhost")
    with cases.with_a_respelt_formula():
        wilsonsql.upgrade(sql.server.url(sql.database, user), report=lines.append)
    [grant] = (line[line.index("GRANT") :] for line in lines if "GRANT" in line)
    sql.run(grant)
    assert count() == 5


@pytest.mark.on("mysql")
def test_an_account_that_may_not_create_triggers_drops_none(sql):
    cases.comments(sql, 5)
    cases.votes(sql, 5, items=5)
    wilsonsql.create(sql.url, voted())
    user, bodies = f"limited_{sql.database}", sql.trigger_bodies()
    sql.script(f"CREATE USER {user}@localhost; GRANT ALL ON {sql.database}.* TO {user}@localhost")
    with cases.with_other_triggers(sql), pytest.raises(DatabaseError, match="log_bin_trust"):
        wilsonsql.upgrade(sql.server.url(sql.database, user))
    assert sql.trigger_bodies() == bodies


@pytest.mark.on("mysql")
def test_ctrl_c_between_an_old_trigger_and_the_new_loses_neither(sql, monkeypatch):
    cases.comments(sql, 5)
    cases.votes(sql, 5, items=5)
    wilsonsql.create(sql.url, voted())
    query = sql.connection.query

    def interrupted(statement, **options):
        result = query(statement, **options)
        if statement.startswith("DROP TRIGGER"):
            monkeypatch.undo()
            raise KeyboardInterrupt
        return result

    monkeypatch.setattr(sql.connection, "query", interrupted)
    with cases.with_other_triggers(sql):
        with pytest.raises(KeyboardInterrupt):
            wilsonsql.upgrade(sql.connection)
        assert [sql.no_op in body for body in sql.trigger_bodies()].count(False) == 5
        assert cases.states(sql) == {"best": "out of date"}
    assert len(sql.trigger_bodies()) == 6


def test_a_ranking_in_another_database(fresh, tmp_path):
    here, there = fresh(), fresh()
    cases.comments(there, 5)
    cases.votes(there, 5, items=5)
    before = there.schema()
    names = {
        option: f"{there.database}.{name}"
        for option, name in [("name", "best"), ("table", "comments"), ("votes", "votes")]
    }
    up, down = wilsonsql.write_migration(voted(**names), "sql", tmp_path, db=here.url)
    here.script(up.read_text())
    assert wilsonsql.verify(here.url, names["name"], repair=True)[0].faults == []
    here.script(down.read_text())
    assert there.schema() == before


def test_an_upgrades_script_can_be_run_again(sql):
    cases.comments(sql, 5)
    cases.votes(sql, 5, items=5)
    wilsonsql.create(sql.url, voted())
    with cases.with_a_respelt_formula():
        script = wilsonsql.upgrade(sql.url, dry_run=True).sql
        sql.script(script[: script.index("-- Count the votes")])
        sql.run("UPDATE votes SET value = -value")
        sql.script(script)
        assert cases.states(sql) == {"best": "sound"}
        assert_sound(sql)
