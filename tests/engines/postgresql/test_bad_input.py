"""Bad input gets one message with its fix, and the database stays as it was."""

import pytest
from support import CREATE

ON = ("create", "best", "--table", "comments")


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ([*CREATE, "--table", "coments"], 1, ["no table coments", "Did you mean comments?"]),
        ([*CREATE, "--table", "items"], 1, ["Did you mean shop.items?"]),
        ([*CREATE, "--table", "Odd"], 1, ['Did you mean "Odd"?']),
        ([*CREATE, "--table", "a_view"], 1, ["is a view", "wilsonsql query"]),
        ([*CREATE, "--table", "a b"], 2, ["not a SQL name", "double quotes"]),
        ([*CREATE, "--table", "shop.items"], 1, ["no primary key", "--key id"]),
        ([*CREATE, "--up", "postive"], 1, ["--up", "Did you mean positive?"]),
        ([*CREATE, "--within", "postid"], 1, ["--within", "Did you mean post_id?"]),
        ([*CREATE, "--where", "not delted"], 1, ["--where", "Did you mean deleted?"]),
        ([*CREATE, "--up", "body"], 1, ["body is of type text", "::bigint"]),
        ([*CREATE, "--up", "body + 1"], 1, ["--up", "body + 1", "text + integer"]),
        ([*CREATE, "--first", "post_id"], 1, ["must be a condition", "post_id <> 0"]),
        ([*CREATE, "--tiebreak", "ARRAY[id]"], 1, ["--tiebreak must be"]),
        ([*CREATE, "--up", "positive * random()"], 2, ["--up is not immutable"]),
        ([*CREATE, "--up", "positive * noisy()"], 2, ["--up is not immutable"]),
        ([*CREATE, "--where", "created_at > now()"], 2, ["--where is not immutable"]),
        ([*CREATE, "--tiebreak", "created_at::date"], 2, ["--tiebreak is not immutable"]),
        ([*CREATE, "--up", "positive; DROP TABLE comments"], 2, ["one expression", "semicolon"]),
        ([*CREATE, "--columns", "body; DROP TABLE comments"], 2, ["one expression"]),
        ([*CREATE, "--up", "positive) FROM comments --"], 2, ["not one SQL expression"]),
        ([*CREATE, "--up", "(SELECT 1)"], 2, ["subquery"]),
        ([*CREATE, "--up", "sum(positive)"], 2, ["aggregate"]),
        ([*CREATE, "--up", "generate_series(1, positive)"], 2, ["--up gives any number of rows"]),
        ([*CREATE, "--up", "posts.likes"], 2, ["another table"]),
        ([*CREATE, "--up", " "], 2, ["--up is empty"]),
        ([*CREATE, "--key", "post_id"], 1, ["not unique"]),
        ([*CREATE, "--columns", "body AS score"], 2, ["already has a column called score"]),
        ([*CREATE, "--column", "body"], 1, ["already taken by a column"]),
        ([*CREATE, "--z", "nan"], 2, ["--z must be"]),
        ([*CREATE, "--z", "2", "--confidence", "0.9"], 2, ["only one"]),
        ([*CREATE, "--confidence", "95"], 2, ["write 0.95"]),
        ([*CREATE, "--score", "wilsen"], 2, ["Did you mean wilson?"]),
        ([*CREATE, "--score", "average", "--z", "2"], 2, ["does not take --z"]),
        ([*CREATE, "--score", "hot"], 2, ["--at created_at"]),
        ([*CREATE, "--score", "hot", "--at", "id"], 1, ["to_timestamp(id)"]),
        ([*CREATE, "--total", "id"], 2, ["Give one of"]),
        ([*CREATE, "--sql", "--dialect", "oracle"], 2, ["not supported"]),
        ([*CREATE, "--db", ""], 2, ["No database"]),
        ([*ON, "--net", "positive"], 2, ["sample size"]),
        ([*ON, "--mean-rating", "id", "--voters", "id", "--scale", "5:1"], 2, ["such as 1:5"]),
        (["create", "a_view", *CREATE[2:], "--replace"], 1, ["taken by a view", "another name"]),
        (["create", "comments", *CREATE[2:]], 1, ["taken by a table"]),
        (["create", "shp.best", *CREATE[2:]], 1, ["Did you mean shop?"]),
        (["create", "é" * 32, *CREATE[2:]], 2, ["63 bytes"]),
        (["drop", "a_view"], 1, ["not a ranking"]),
        (["top", "nothing"], 1, ["no ranking called nothing"]),
    ],
)
def test_refusals(db, cli, dump, comments, arguments, status, words):
    db.execute("""
        CREATE SCHEMA shop; CREATE TABLE shop.items (id int); CREATE TABLE "Odd" ();
        CREATE VIEW a_view AS SELECT 1;
        CREATE FUNCTION noisy() RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN 1; END'""")
    before = dump()
    outcome = cli(*arguments)
    assert (outcome.status, outcome.out) == (status, ""), outcome
    assert outcome.err.startswith("Error: ")
    assert len(outcome.err.splitlines()) >= 2
    assert [word for word in words if word not in outcome.err] == [], outcome.err
    assert dump() == before


def test_each_missing_privilege_is_named_with_its_fix(db, cli, dump, role, comments):
    name, url = role()
    for words, remedy in [
        ("only the owner of comments", f"ALTER TABLE comments OWNER TO {name}"),
        ("GRANT USAGE, CREATE ON SCHEMA public", f"GRANT CREATE ON SCHEMA public TO {name}"),
        ("CREATE SCHEMA wilsonsql AUTHORIZATION", f"CREATE SCHEMA wilsonsql AUTHORIZATION {name}"),
    ]:
        before = dump()
        outcome = cli(*CREATE, "--db", url)
        assert (outcome.status, words in outcome.err) == (1, True), outcome.err
        assert dump() == before
        db.execute(remedy)
    assert cli(*CREATE, "--db", url).status == 0


def test_a_read_only_session(db, cli, comments):
    db.execute(f"ALTER DATABASE {db.info.dbname} SET default_transaction_read_only = on")
    assert "primary server" in cli(*CREATE).err
    assert cli(*CREATE, "--sql").status == 0


@pytest.mark.parametrize(
    ("address", "status"),
    [
        ("postgresql://me:hunter2@/db?host={}", 1),
        ("postgresql+psycopg2://me:hunter2@/db?host={}", 1),
        ("host={} password=hunter2", 1),
        ("postgresql://me:x@hunter2@localhost/db?hostaddr=nowhere", 2),
        ("postgresql://me:hunter2/x@/db?host={}", 2),
        ("postgresql://me:hunter2%zz@/db?host={}", 2),
        ("postgresql://me:12/hunter2%40@/db?host={}", 2),
        ("postgresql://me:12,hunter2\0@/db?host={}", 2),
        ("me:hunter2@/db", 2),
        ("oracle://me:hunter2@/db", 2),
    ],
)
def test_an_unreachable_server_never_shows_the_password(offline, tmp_path, address, status):
    outcome = offline("status", "--db", address.format(tmp_path))
    assert (outcome.status, outcome.out) == (status, "")
    assert "hunter2" not in outcome.err
    assert "URL" in outcome.err
