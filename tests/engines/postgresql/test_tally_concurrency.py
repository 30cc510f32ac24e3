"""Tallies under random histories, many writers, a backfill and a crash."""

import itertools
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psycopg
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test
from support import AUTHORS, DECAY, faults, fetch, home, run_steps, states, value, voted, wait_until

import wilsonsql
from wilsonsql import Locks, reference
from wilsonsql.engines.postgresql.connection import Connection

pytestmark = pytest.mark.usefixtures("forum")


def test_any_history_matches_a_model(db):
    db.execute("TRUNCATE posts, votes, authors")
    wilsonsql.create(db, voted(where="NOT hidden"))
    wilsonsql.create(db, voted("fresh", where="NOT hidden", score="bayes", **DECAY, **AUTHORS))
    ids, days = st.integers(1, 4), st.sampled_from([None, -900, -1, 0, 0.5, 7, 90, 9000])

    class History(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.posts, self.votes, self.authors = {}, {}, {}
            db.execute("BEGIN")  # which holds now() still

        def teardown(self):
            db.execute("ROLLBACK")

        @rule(
            cast=st.dictionaries(
                st.tuples(ids, ids), st.tuples(st.sampled_from([1, -1, 0]), days), min_size=1
            )
        )
        def vote(self, cast):
            rows = ", ".join(
                f"({p}, {v}, {d}, now() - {'NULL' if age is None else age} * interval '24 hours')"
                for (p, v), (d, age) in cast.items()
            )
            db.execute(f"""INSERT INTO votes (post_id, voter, value, created_at) VALUES {rows}
                           ON CONFLICT (post_id, voter) DO UPDATE
                           SET value = excluded.value, created_at = excluded.created_at""")
            self.votes |= cast

        @rule(voter=ids)
        def withdraw(self, voter):
            db.execute(f"DELETE FROM votes WHERE voter = {voter}")
            self.votes = {key: v for key, v in self.votes.items() if key[1] != voter}

        @rule(old=ids, new=ids)
        def move(self, old, new):
            if not any(post == new for post, _ in self.votes):
                db.execute(f"UPDATE votes SET post_id = {new} WHERE post_id = {old}")
                self.votes = {(new if p == old else p, v): x for (p, v), x in self.votes.items()}

        @rule(post=ids, author=ids, hidden=st.booleans())
        def save_post(self, post, author, hidden):
            db.execute(f"""INSERT INTO posts (id, author_id, hidden) VALUES ({post}, {author}, {hidden})
                           ON CONFLICT (id) DO UPDATE SET author_id = {author}, hidden = {hidden}""")
            self.posts[post] = author, hidden

        @rule(post=ids)
        def delete_post(self, post):
            db.execute(f"DELETE FROM posts WHERE id = {post}")
            self.posts.pop(post, None)

        @rule(author=ids, good=st.sampled_from([-1, 0.5, 8]))
        def save_author(self, author, good):
            db.execute(
                f"INSERT INTO authors VALUES ({author}, {good}) ON CONFLICT (id) DO UPDATE SET good = {good}"
            )
            self.authors[author] = good

        @rule()
        def roll_back(self):
            db.execute("SAVEPOINT s; UPDATE votes SET value = 1; DELETE FROM posts; ROLLBACK TO s")

        @invariant()
        def agrees(self):
            plain, fresh = {}, {}
            for post, (author, hidden) in self.posts.items():
                ages = [
                    [age for (p, _), (d, age) in self.votes.items() if (p, d) == (post, side)]
                    for side in (1, -1)
                ]
                weights = [sum(reference.decay(1, age, 7) for age in side) for side in ages]
                if not hidden:
                    plain[post] = reference.wilson_lower(*map(len, ages))
                    fresh[post] = reference.bayes_score(*weights, self.authors.get(author))
            assert dict(fetch(db, "SELECT id, score FROM best")) == pytest.approx(plain, abs=1e-12)
            assert dict(fetch(db, "SELECT id, score FROM fresh_top(9)")) == pytest.approx(
                fresh, abs=1e-9
            )

    run_state_machine_as_test(History, settings=settings(max_examples=30, stateful_step_count=25))


def statements(writer):
    """Endless changes. Each writer has its own rows, so the bare tables could not deadlock."""
    draw = random.Random(writer)
    while True:
        voter, posts = (
            100 + writer * 3 + draw.randrange(3),
            draw.sample(range(1, 13), draw.choice([1, 1, 2, 8])),
        )
        rows = f"unnest(ARRAY{posts}) AS n"
        mine = f"voter = {voter} AND post_id = ANY (ARRAY{posts})"
        yield draw.choice(
            [
                f"INSERT INTO votes SELECT n, {voter}, 1 FROM {rows} ON CONFLICT DO NOTHING",
                f"INSERT INTO votes SELECT n, {voter}, 1 FROM {rows} ON CONFLICT (post_id, voter) DO UPDATE SET value = -votes.value",
                f"""MERGE INTO votes USING {rows} ON post_id = n AND voter = {voter}
                    WHEN MATCHED AND value > 0 THEN UPDATE SET value = -1 WHEN MATCHED THEN DELETE
                    WHEN NOT MATCHED THEN INSERT VALUES (n, {voter}, 1)""",
                f"UPDATE votes SET value = -value WHERE {mine}",
                f"DELETE FROM votes WHERE {mine}",
                f"UPDATE posts SET hidden = NOT hidden, author_id = {draw.randrange(8)} WHERE id = {writer + 1}",
                f"INSERT INTO authors VALUES ({writer}, 2) ON CONFLICT (id) DO UPDATE SET good = {draw.randrange(1, 9)}",
            ]
        )


@contextmanager
def writers(url):
    """Eight writers, which reconnect after a crash. Any other error fails the test."""
    done, written = threading.Event(), []

    def write(writer):
        changes = statements(writer)
        while not done.is_set():
            try:
                with psycopg.connect(url, autocommit=True) as connection:
                    for sql in itertools.takewhile(lambda _: not done.is_set(), changes):
                        written.append(connection.execute(sql).rowcount)
            except psycopg.OperationalError as error:
                if error.sqlstate and error.sqlstate[:2] not in ("57", "08"):
                    done.set()
                    raise
                done.wait(0.05)

    def go_on(count):
        goal = len(written) + count
        wait_until(lambda: len(written) >= goal or done.is_set())

    with ThreadPoolExecutor(8) as pool:
        futures = [pool.submit(write, writer) for writer in range(8)]
        try:
            yield go_on
        finally:
            done.set()
    for future in futures:
        future.result()


def test_eight_writers_through_create_repair_replace_and_a_crash(server, url):
    patient = Locks(timeout=0.5, patience=120)
    with writers(url) as go_on:
        go_on(100)
        wilsonsql.create(url, voted(where="NOT hidden", score="mean", **AUTHORS), locks=patient)
        wilsonsql.create(url, voted("fresh", **DECAY), locks=patient)
        go_on(700)
        assert faults(url) == []
        server.stop()
        server.start()
        go_on(700)
        assert [result.faults for result in wilsonsql.verify(url, repair=True)] == [[], []]
        wilsonsql.create(
            url, voted("fresh", at="created_at", half_life="1h"), replace=True, locks=patient
        )
        go_on(300)
    assert faults(url) == []


@pytest.mark.parametrize("replacing", [False, True])
def test_stopping_after_any_step_is_safe_and_a_second_run_finishes(db, dump, replacing):
    def reset():
        wilsonsql.drop(db, "best", if_exists=True)
        if replacing:
            wilsonsql.create(db, voted(at="created_at", half_life="1d"))

    wanted, changes = voted(score="bayes", risk=2, **DECAY), statements(0)
    wilsonsql.install(db)
    reset()
    steps = wilsonsql.create(db, wanted, replace=True).steps
    finished = dump()
    for count in range(1, len(steps)):
        reset()
        run_steps(db, steps[:count])
        for sql in itertools.islice(changes, 10):
            db.execute(sql)
        assert not replacing or len(wilsonsql.top(db, "best")) == 20
        wilsonsql.create(db, wanted, replace=True)
        assert (dump(), faults(db)) == (finished, [])


def test_a_recount_that_is_killed_leaves_the_tally_stale_and_the_view_right(db, url):
    wilsonsql.create(db, voted())
    db.execute("ALTER TABLE votes DISABLE TRIGGER ALL; DELETE FROM votes WHERE post_id = 3")
    with ThreadPoolExecutor() as pool, psycopg.connect(url) as blocker:
        blocker.execute(f"SELECT FROM {home(db)}.tally FOR UPDATE")
        repairing = pool.submit(wilsonsql.repair, url)
        waiting = "SELECT pid FROM pg_stat_activity WHERE wait_event = 'transactionid' AND datname = current_database()"
        [(pid,)] = wait_until(lambda: fetch(db, waiting))
        db.execute(f"INSERT INTO votes VALUES (3, 1, 1); SELECT pg_terminate_backend({pid})")
        assert "connection to the server was lost" in str(repairing.exception())
    assert (value(db, "SELECT up FROM best WHERE id = 3"), states(db)) == (1, ["stale"])
    wilsonsql.repair(db)
    assert faults(db) == []


def test_a_vote_between_verifys_clock_and_its_snapshot_is_no_fault(db, url, monkeypatch):
    """now() is of the BEGIN, and the snapshot is of the first query."""
    wilsonsql.create(db, voted(at="created_at", half_life="60s"))
    trial, voters = Connection.trial, itertools.count(100)

    @contextmanager
    def overtaken(self):
        with trial(self):
            db.execute(f"INSERT INTO votes SELECT id, {next(voters)}, 1 FROM posts")
            yield

    monkeypatch.setattr(Connection, "trial", overtaken)
    assert faults(url) == []
