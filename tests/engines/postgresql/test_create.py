"""What `create`, `--replace` and `drop` leave in the database."""

import json

import psycopg
import pytest
from support import CREATE, best, column, fetch, our_indexes, reads_index, value

import wilsonsql
from wilsonsql import DatabaseError, Ranking, reference

pytestmark = pytest.mark.usefixtures("comments")


def test_a_second_run_does_nothing_however_it_is_spelled(db, cli, dump):
    first = cli(*CREATE)
    assert first.status == 0
    assert "(score, tiebreak, id) < ($1, $2, $3)" in first.out
    before = dump()
    again = best("public.BEST", table='"comments"', up="comments.Positive", z=1.96, key="id")
    assert not wilsonsql.create(db, again).changed
    assert "Nothing to do" in cli(*CREATE, "--replace").err
    assert dump() == before


def test_the_table_is_not_rewritten_and_can_still_be_altered(db):
    file = value(db, "SELECT pg_relation_filenode('comments')")
    wilsonsql.create(db, best())
    db.execute("ALTER TABLE comments DROP body, ADD title text")
    assert value(db, "SELECT pg_relation_filenode('comments')") == file
    assert wilsonsql.status(db).sound


@pytest.mark.parametrize("options", [[], ["--column", "ci", "--within", "post_id"]])
def test_drop_and_uninstall_restore_the_schema(cli, dump, options):
    before = dump()
    for command in (
        [*CREATE, *options],
        [*CREATE, "--z", "1", "--replace", *options],
        ["drop", "best"],
        ["uninstall"],
    ):
        assert cli(*command).status == 0
    assert dump() == before


def test_other_options_need_replace(db, cli):
    cli(*CREATE)
    refused = cli(*CREATE, "--confidence", "0.8")
    assert refused.status == 1
    assert "--replace" in refused.err
    assert cli(*CREATE, "--confidence", "0.8", "--replace").status == 0
    [row] = wilsonsql.top(db, "best", 1)
    assert row["score"] == pytest.approx(
        reference.wilson_lower(row["up"], row["down"], 1.2815515655)
    )
    assert len(our_indexes(db)) == 1


def test_replace_keeps_grants_and_views_on_top(db, role):
    reader, _ = role()
    wilsonsql.create(db, best())
    db.execute(f"GRANT SELECT ON best TO {reader}; CREATE VIEW mine AS SELECT id, score FROM best")
    wilsonsql.create(db, best(z=1, columns="body"), replace=True)
    assert value(db, "SELECT count(*) FROM mine") == 3000
    with pytest.raises(DatabaseError, match="still used by view mine"):
        wilsonsql.create(db, best(within="post_id"), replace=True)
    db.execute("DROP VIEW mine")
    wilsonsql.create(db, best(within="post_id"), replace=True)
    assert value(db, "SELECT has_table_privilege($1, 'best', 'SELECT')", reader)
    assert wilsonsql.verify(db)[0].ok


def test_replace_keeps_an_index_that_still_serves(db):
    wilsonsql.create(db, best())
    steps = wilsonsql.create(db, best(columns="body"), replace=True).steps
    assert [step.title for step in steps if not step.quiet] == ["Replace view public.best"]


def test_replace_can_move_to_another_table(db):
    wilsonsql.create(db, best())
    db.execute("ALTER TABLE comments RENAME TO old; CREATE TABLE comments (LIKE old)")
    wilsonsql.create(db, best(key="id"), replace=True)
    assert column(db, "SELECT tablename FROM pg_indexes WHERE indexname ~ '^wilsonsql'") == [
        "comments"
    ]
    assert wilsonsql.status(db).sound


def test_the_generated_column_holds_the_score_and_is_indexed(db, cli):
    made = cli(*CREATE, "--column", "ci")
    assert "ACCESS EXCLUSIVE" in made.err
    db.execute("UPDATE comments SET positive = 118, negative = 25 WHERE id = 1")
    assert value(db, "SELECT ci FROM comments WHERE id = 1") == pytest.approx(0.754647868)
    for order in ("ci", "wilsonsql.wilson_lower(positive, negative)"):
        assert reads_index(db, f"SELECT * FROM comments ORDER BY {order} DESC LIMIT 20")
    for name, z in (("ci", 1.0), ("other", 1.0)):
        wilsonsql.create(db, best(column=name, z=z), replace=True)
        stored = value(db, f"SELECT {name} FROM comments WHERE id = 1")
        assert stored == pytest.approx(reference.wilson_lower(118, 25, z))
        assert wilsonsql.verify(db)[0].faults == []
    wilsonsql.create(db, best(), replace=True)
    assert not fetch(db, "SELECT FROM pg_attribute WHERE attgenerated = 's'")


@pytest.mark.parametrize(
    ("mine", "named"),
    [
        ("CREATE VIEW mine AS SELECT * FROM best", "view mine"),
        ("CREATE INDEX mine ON comments (ci)", "index mine"),
        ("ALTER TABLE comments ADD CONSTRAINT mine CHECK (ci >= 0)", "constraint mine"),
        ("CREATE FUNCTION mine() RETURNS SETOF best LANGUAGE sql AS 'TABLE best'", "function mine"),
    ],
)
def test_drop_takes_nothing_of_the_users_with_it(db, cli, dump, psql, mine, named):
    cli(*CREATE, "--column", "ci")
    db.execute(mine)
    before = dump()
    refused = cli("drop", "best")
    assert (refused.status, named in refused.err) == (1, True)
    with pytest.raises(RuntimeError, match=named):
        psql(wilsonsql.drop(None, "best", dry_run=True).sql)
    assert dump() == before


def test_rankings_on_one_table_leave_each_other_alone(db):
    wilsonsql.create(db, best())
    db.execute("ALTER VIEW best RENAME TO former; CREATE SCHEMA s")
    db.execute("CREATE TABLE s.comments (LIKE comments INCLUDING ALL)")
    for name in ("best", "s.best", "x" * 62 + "a", "x" * 62 + "b"):
        wilsonsql.create(db, best(name))
    wilsonsql.drop(db, "best")
    assert [result.faults for result in wilsonsql.verify(db)] == [[]] * 4
    assert len(our_indexes(db)) == 4


ODD = [
    '"Mixed Case"',
    '"select"',
    "größe",
    '"投票"',
    '"a""b"',
    '"100% :x $1 @y"',
    '"$wilsonsql$ $$"',
    '"it\'s\\n"',
    '"two\nlines"',
    '"a,b.c"',
]


@pytest.mark.parametrize("odd", ODD)
@pytest.mark.parametrize("through", ["api", "psql"])
def test_odd_names(db, psql, dump, odd, through):
    def variant(suffix):
        return f'{odd[:-1]}{suffix}"' if odd.startswith('"') else odd + suffix

    up, key, parent, stored, view = map(variant, "ukpcv")
    db.execute(f"""
        CREATE SCHEMA {odd};
        CREATE TABLE {odd}.{odd} AS
          SELECT id AS {key}, positive AS {up}, negative AS "order", post_id AS {parent},
                 body AS {odd} FROM comments""")
    before = dump()
    for z in (1.96, 1.0):
        ranking = Ranking(
            f"{odd}.{view}", table=f"{odd}.{odd}", key=key, up=up, down="order", within=parent,
            columns=[odd] if z > 1 else [], column=stored if z > 1 else None, z=z,
            where=f"{odd} <> 'it''s 100%; :x \\ $$ $view$'",
        )  # fmt: skip
        if through == "api":
            wilsonsql.create(db, ranking, replace=True)
        else:
            psql(wilsonsql.create(None, ranking, replace=z == 1, dry_run=True).sql)
        [result] = wilsonsql.verify(db, ranking.name)
        assert (result.rows, result.faults) == (3000, [])
    assert reads_index(db, wilsonsql.create(db, ranking).queries.raw, 1)
    assert len(wilsonsql.top(db, ranking.name, within=["1"])) == 20
    if through == "api":
        wilsonsql.drop(db, ranking.name)
    else:
        psql(wilsonsql.drop(None, ranking.name, dry_run=True).sql)
    psql(wilsonsql.uninstall(None, dry_run=True).sql)
    assert dump() == before


@pytest.mark.parametrize("key", ["u", "body", "post_id, id"])
def test_uuid_text_and_composite_keys(db, cli, key):
    db.execute(f"""
        ALTER TABLE comments ADD u uuid DEFAULT gen_random_uuid(), DROP CONSTRAINT comments_pkey;
        ALTER TABLE comments ADD PRIMARY KEY ({key})""")
    queries = wilsonsql.create(db, best()).queries
    rows = json.loads(cli("top", "best", "--limit", "21", "--format", "json").out)
    cursor = [str(rows[19][name]) for name in ["score", "tiebreak", *key.split(", ")]]
    assert str(value(db, queries.next_page, *cursor)) == str(rows[20][key.split(",")[0]])
    assert reads_index(db, queries.next_page, *cursor)
    assert wilsonsql.verify(db)[0].ok


def test_the_view_shows_a_reader_no_more_than_the_table_does(db, role):
    (reader, reader_url), (stranger, stranger_url) = role(), role()
    db.execute(f"""
        GRANT SELECT ON comments TO {reader};
        ALTER TABLE comments ENABLE ROW LEVEL SECURITY;
        CREATE POLICY one_post ON comments USING (post_id = 1)""")
    wilsonsql.create(db, best(columns="post_id"))
    assert {row["post_id"] for row in wilsonsql.top(reader_url, "best", 3000)} == {1}
    assert wilsonsql.status(reader_url).sound
    db.execute(f"GRANT SELECT ON best TO {stranger}")
    with pytest.raises(DatabaseError, match="permission denied for table comments"):
        wilsonsql.top(stranger_url, "best")


def test_an_owner_who_is_no_superuser_breaks_no_writer(db, role, dump):
    (owner, owner_url), (writer, writer_url) = role(), role()
    db.execute(f"""
        ALTER TABLE comments OWNER TO {owner}, ALTER negative TYPE numeric;
        GRANT CREATE ON SCHEMA public TO {owner};
        CREATE SCHEMA wilsonsql AUTHORIZATION {owner};
        ALTER DEFAULT PRIVILEGES FOR ROLE {owner} REVOKE EXECUTE ON FUNCTIONS FROM PUBLIC;
        GRANT SELECT, UPDATE ON comments TO {writer}""")
    before = dump()
    wilsonsql.create(owner_url, best(tiebreak="created_at", column="ci"))
    with psycopg.connect(writer_url) as connection:
        assert connection.execute("UPDATE comments SET positive = 9000 WHERE id = 7").rowcount == 1
        assert value(connection, "SELECT id FROM best ORDER BY score DESC") == 7
    wilsonsql.drop(owner_url, "best")
    wilsonsql.uninstall(owner_url)
    assert dump() == before


def test_a_materialized_view(db):
    db.execute("CREATE MATERIALIZED VIEW m AS TABLE comments")
    queries = wilsonsql.create(db, best(table="m", key="id")).queries
    db.execute("REFRESH MATERIALIZED VIEW m")
    assert reads_index(db, queries.first_page)


@pytest.mark.parametrize("stored", [None, "ci"])
def test_a_partitioned_table(db, dump, stored):
    db.execute("""
        CREATE TABLE p (LIKE comments INCLUDING INDEXES) PARTITION BY RANGE (id);
        CREATE TABLE p1 PARTITION OF p FOR VALUES FROM (0) TO (1000);
        CREATE TABLE p2 PARTITION OF p FOR VALUES FROM (1000) TO (4000) PARTITION BY HASH (id);
        CREATE TABLE p20 PARTITION OF p2 FOR VALUES WITH (MODULUS 2, REMAINDER 0);
        CREATE TABLE p21 PARTITION OF p2 FOR VALUES WITH (MODULUS 2, REMAINDER 1);
        INSERT INTO p TABLE comments""")
    before = dump()
    wilsonsql.create(db, best(table="p", column=stored))
    queries = wilsonsql.create(db, best(table="p", column=stored, z=1), replace=True).queries
    assert reads_index(db, queries.first_page)
    assert wilsonsql.verify(db)[0].faults == []
    wilsonsql.drop(db, "best")
    wilsonsql.uninstall(db)
    assert dump() == before


def test_a_dump_restores_rows_scores_and_declaration(db, other_db, server, client, psql, url):
    wilsonsql.create(db, best(column="ci", where="created_at > '2024-01-03'"))
    psql(client("pg_dump", url), server.url(other_db.info.dbname))
    other_db.execute("SET TimeZone = 'Pacific/Auckland'")
    assert wilsonsql.verify(other_db) == wilsonsql.verify(db)
    assert wilsonsql.status(other_db).sound


@pytest.mark.parametrize("blind", [[], ["--dialect", "postgresql", "--key", "id"]])
def test_the_script_changes_nothing_and_builds_what_create_builds(cli, dump, psql, blind):
    options = [*CREATE, "--column", "ci", "--first", "sticky"]
    empty = dump()
    script = cli(*options, "--sql", *blind).out
    assert dump() == empty
    cli(*options)
    made = dump()
    for command in (["drop", "best"], ["uninstall"]):
        psql(cli(*command, "--sql", *blind[:2]).out)
    assert dump() == empty
    for _ in range(2):
        psql(script)
        assert dump() == made


def test_a_script_overwrites_no_view_of_the_users(db, dump, psql):
    db.execute("CREATE VIEW best AS SELECT 1 AS id")
    before = dump()
    for replace in (False, True):
        with pytest.raises(RuntimeError, match="is taken"):
            psql(wilsonsql.create(None, best(key="id"), replace=replace, dry_run=True).sql)
    with pytest.raises(RuntimeError, match="is not a ranking"):
        psql(wilsonsql.drop(None, "best", dry_run=True).sql)
    assert dump() == before


def test_a_reader_can_print_the_script(db, role):
    reader, reader_url = role()
    db.execute(f"GRANT SELECT ON comments TO {reader}")
    assert "CREATE INDEX CONCURRENTLY" in wilsonsql.create(reader_url, best(), dry_run=True).sql


def test_a_callers_connection_is_left_as_it_was(url):
    with psycopg.connect(url, row_factory=psycopg.rows.dict_row) as connection:
        wilsonsql.create(connection, best())
        assert not connection.autocommit
        connection.execute("UPDATE comments SET positive = 9000 WHERE id = 7")
        assert wilsonsql.top(connection, "best", 1)[0]["id"] == 7
        assert wilsonsql.verify(connection)[0].ok
        with pytest.raises(wilsonsql.UsageError, match="Commit or roll back"):
            wilsonsql.drop(connection, "best")
        assert connection.execute("DELETE FROM comments WHERE positive = 9000").rowcount == 1
        assert connection.execute("SHOW enable_sort").fetchone() == {"enable_sort": "on"}


@pytest.mark.parametrize(
    "types", [("bigint", "integer"), ("integer", "smallint"), ("real", "numeric")]
)
def test_mixed_types_stay_sound_through_a_dump(db, other_db, server, client, psql, url, types):
    db.execute("ALTER TABLE comments ALTER positive TYPE {}, ALTER negative TYPE {}".format(*types))
    wilsonsql.create(db, best(column="ci"))
    wilsonsql.create(db, best("total", down=None, total="negative"), allow_uncounted=True)
    psql(client("pg_dump", url), server.url(other_db.info.dbname))
    assert wilsonsql.status(db).sound
    assert wilsonsql.status(other_db).sound


def test_a_detached_partition_keeps_its_index_as_the_users(db):
    db.execute("""
        CREATE TABLE p (LIKE comments INCLUDING INDEXES) PARTITION BY RANGE (id);
        CREATE TABLE p1 PARTITION OF p FOR VALUES FROM (0) TO (1000);
        CREATE TABLE p2 PARTITION OF p FOR VALUES FROM (1000) TO (2000)""")
    wilsonsql.create(db, best(table="p", score="bayes", risk=2, column="ci"))
    db.execute("ALTER TABLE p DETACH PARTITION p1")
    assert [found.sound for found in wilsonsql.status(db).rankings] == [True]
    with pytest.raises(DatabaseError, match=r"function .* is still used by .*index wilsonsql_"):
        wilsonsql.drop(db, "best")
    db.execute("DROP TABLE p1")
    wilsonsql.drop(db, "best")
    assert our_indexes(db) == []
