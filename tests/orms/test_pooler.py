"""The advice for a statement timeout works through PgBouncer, which many ORMs connect to."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import psycopg
import pytest
from support import best, wait_until

import wilsonsql

pytestmark = pytest.mark.needs_all


@pytest.fixture
def pooled(db, server, role):
    """The name of a role, and its URL for any database of a pooler in transaction mode."""
    program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
    if not program:
        pytest.skip("pgbouncer is not installed")
    name, _ = role()
    with tempfile.TemporaryDirectory() as home:
        if server.user:
            shutil.chown(home, server.user)
        target = (
            f"host={server.host} dbname={db.info.dbname} user={name} password={server.password}"
        )
        Path(home, "pgbouncer.ini").write_text(
            f"[databases]\npooled = {target}\n[pgbouncer]\nunix_socket_dir = {home}\n"
            f"auth_type = any\npool_mode = transaction\nadmin_users = {name}\n"
        )
        with subprocess.Popen(
            [program, "-q", "pgbouncer.ini"], cwd=home, user=server.user
        ) as pooler:
            try:
                wait_until(Path(home, ".s.PGSQL.6432").exists)
                yield name, f"postgresql://{name}@/{{}}?host={home}&port=6432"
            finally:
                pooler.terminate()


def test_the_advice_for_a_timeout(db, pooled):
    name, url = pooled
    db.execute(f"""
        GRANT ALL ON DATABASE {db.info.dbname} TO {name}; GRANT ALL ON SCHEMA public TO {name};
        ALTER ROLE {name} SET statement_timeout = 400; SET ROLE {name};
        CREATE TABLE comments AS SELECT 1 AS id, 2 AS positive, 3 AS negative;
        ALTER TABLE comments ADD PRIMARY KEY (id);
        CREATE FUNCTION slowly(n integer) RETURNS integer LANGUAGE plpgsql IMMUTABLE AS $$
          BEGIN PERFORM pg_sleep(0.5); RETURN n; END $$;
        RESET ROLE""")
    ranking = best(tiebreak="slowly(id)")
    with pytest.raises(wilsonsql.DatabaseError, match="statement timeout") as raised:
        wilsonsql.create(url.format("pooled"), ranking)
    advice = re.search(r"(ALTER ROLE .*?), .*\((\w+), in PgBouncer", raised.value.fix)
    for database, statement in zip(("pooled", "pgbouncer"), advice.groups(), strict=True):
        with psycopg.connect(url.format(database), autocommit=True) as connection:
            connection.execute(statement)
    wilsonsql.create(url.format("pooled"), ranking)
    assert [ranking.state for ranking in wilsonsql.status(db).rankings] == ["sound"]
