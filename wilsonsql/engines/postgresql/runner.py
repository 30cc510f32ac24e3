"""Runs steps on a live database: short lock waits, retries, and undoing a failed change."""

import itertools
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TypeVar

import psycopg
from psycopg import errors

from wilsonsql.engines.postgresql import progress, text
from wilsonsql.engines.postgresql.session import Session
from wilsonsql.errors import DatabaseError, UsageError
from wilsonsql.lifecycle.results import Report, silent
from wilsonsql.lifecycle.steps import Locks, Step

T = TypeVar("T")

_TURN = 0x77696C736F6E0001  # an advisory lock: "wilson", 1

# If we are suspended or cut off in a step, the server takes back its locks.
_NO_IDLING = "SET LOCAL idle_in_transaction_session_timeout = '30s'"

_HOLDERS = """
SELECT string_agg(DISTINCT pid::text, ', ') FROM pg_locks
WHERE relation = to_regclass($1) AND granted AND pid <> pg_backend_pid()
  AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
"""


@dataclass(frozen=True)
class Runner:
    session: Session
    locks: Locks
    report: Report

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Keep other wilsonsql commands out: two concurrent index builds can deadlock."""
        session = self.session
        if session.in_transaction:
            raise UsageError(
                "The connection is in a transaction, and this change runs in several of its own.",
                "Commit or roll back first.",
            )
        # Behind a pooler the lock would stay with a server session that is no longer ours.
        if session.value("SELECT pg_backend_pid()") != session.connection.info.backend_pid:
            yield
            return
        # Polled, because a session that waits inside a query holds up the other's index build.
        for attempt in itertools.count():
            if session.value("SELECT pg_try_advisory_lock($1)", _TURN):
                break
            if attempt == 5:
                self.report("Waiting for another wilsonsql command to finish")
            time.sleep(0.2)
        try:
            with session.stopping_with_client():
                yield
        finally:
            with suppress(psycopg.Error):
                session.execute("SELECT pg_advisory_unlock($1)", _TURN)

    def run(self, steps: Sequence[Step]) -> None:
        """Run the steps. If one fails or is interrupted, undo those since the last decisive one."""
        undo: list[Step] = []

        def leaves_traces(step: Step) -> None:
            if step.decisive:
                undo.clear()
            elif step.undo:
                undo.insert(0, step.undo)

        try:
            for step in steps:
                if not step.quiet:
                    self.report(step.title)
                self._run(step, leaves_traces)
        except (Exception, KeyboardInterrupt):
            if not self.session.connection.closed:
                self._undo(undo)
            raise

    def attempt(self, work: Callable[[], T], relation: str | None, *, keep: bool = True) -> T:
        """Do work in a transaction under the lock timeout, and try again while locks are held."""
        deadline = time.monotonic() + self.locks.patience
        pause, told = self.locks.timeout, False
        while True:
            try:
                # The watcher stops after the commit, so that no lock is held while it does.
                with (
                    progress.watch(self.session, self.report if keep else silent),
                    self.session.connection.transaction(force_rollback=not keep),
                ):
                    self.session.execute(text.set_lock_timeout(self.locks.timeout))
                    return work()
            except (errors.LockNotAvailable, errors.DeadlockDetected) as error:
                pids = relation and self.session.value(_HOLDERS, relation)
                lock = f"a lock on {relation}, held by pid {pids}" if pids else "a lock"
                if time.monotonic() >= deadline:
                    raise DatabaseError(
                        f"Gave up after {self.locks.patience:g} s of waiting for {lock}.",
                        "Run the command again when that transaction has ended, or raise "
                        "--lock-patience.",
                    ) from error
                if not told:
                    self.report(f"  waiting for {lock}, and letting others go first")
                    told = True
                time.sleep(max(min(pause, deadline - time.monotonic()), 0))
                pause = min(pause * 2, 2)

    def _run(self, step: Step, leaves_traces: Callable[[Step], None] = lambda _: None) -> None:
        """`leaves_traces` is called at the last moment at which the step surely has left none."""

        def execute() -> None:
            for statement in step.statements:
                self.session.execute(statement)

        def up_to_commit() -> None:
            self.session.execute(_NO_IDLING)
            execute()
            leaves_traces(step)

        if step.transactional:
            self.attempt(up_to_commit, step.locks)
        else:
            leaves_traces(step)
            with progress.watch(self.session, self.report):
                execute()

    def _undo(self, steps: Sequence[Step]) -> None:
        try:
            for step in steps:
                self.report(f"Undoing: {step.title}")
                self._run(step)
        except (psycopg.Error, DatabaseError, KeyboardInterrupt):
            self.report("Could not undo that. The same command finishes the job; `drop` clears it.")
