"""Says what a long statement is doing, from a second connection."""

import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import psycopg

from wilsonsql.engines.postgresql.connection import Connection
from wilsonsql.lifecycle.results import Report, silent

_ACTIVITY = """
SELECT p.phase, pg_blocking_pids($1) AS blockers, wait_event = 'PgSleep' AS is_pausing,
       coalesce(100 * p.tuples_done / nullif(p.tuples_total, 0),
                100 * p.blocks_done / nullif(p.blocks_total, 0)) AS percent
FROM pg_stat_activity LEFT JOIN pg_stat_progress_create_index AS p USING (pid) WHERE pid = $1
"""

_HOLDERS = """
SELECT string_agg(DISTINCT pid::text, ', ') FROM pg_locks
WHERE relation = to_regclass($1) AND granted AND pid NOT IN (pg_backend_pid(), $2)
  AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
"""


def awaited(connection: Connection, relation: str | None, waiter: int = 0) -> str:
    pids = relation and connection.value(_HOLDERS, relation, waiter)
    return f"a lock on {relation}, held by pid {pids}" if pids else "a lock"


@contextmanager
def watch(connection: Connection, report: Report, relation: str | None) -> Iterator[None]:
    """While the block runs, report after a second, and then less and less often."""
    if report is silent:
        yield
        return
    done, pid = threading.Event(), connection.connection.info.backend_pid

    def keep_watch() -> None:
        start, observer = time.monotonic(), None
        with ExitStack() as stack:
            while not done.wait(min(max((time.monotonic() - start) / 4, 1), 30)):
                activity = None
                # With no second connection to be had, the elapsed time is still worth showing.
                with suppress(psycopg.Error):
                    observer = observer or Connection(stack.enter_context(connection.twin()))
                    activity = _describe(observer, pid, relation)
                report(f"  {time.monotonic() - start:.0f} s: {activity or 'working'}")

    watcher = threading.Thread(target=keep_watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()


def _describe(observer: Connection, pid: int, relation: str | None) -> str | None:
    for row in observer.rows(_ACTIVITY, pid):
        if row.blockers:
            return f"waiting for the transaction of pid {', '.join(map(str, row.blockers))} to end"
        if row.is_pausing:
            return f"waiting for {awaited(observer, relation, pid)}, and letting others go first"
        return row.phase if row.percent is None else f"{row.phase}, {row.percent}%"
    return None
