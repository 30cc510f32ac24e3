"""Says what a long statement is doing, from a second connection."""

import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import psycopg

from wilsonsql.engines.postgresql.connection import Connection
from wilsonsql.lifecycle.results import Report, silent


def awaited(connection: Connection, relation: str | None, waiter: int = 0) -> str:
    pids = relation and connection.ask("lock_holders", relation, waiter)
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
    for row in observer.query("activity", pid):
        if 0 in (row.blockers or ()):
            return "waiting for a prepared transaction to end; pg_prepared_xacts lists them"
        if row.blockers:
            return f"waiting for the transaction of pid {', '.join(map(str, row.blockers))} to end"
        if row.is_pausing:
            return f"waiting for {awaited(observer, relation, pid)}, and letting others go first"
        return row.phase if row.percent is None else f"{row.phase}, {row.percent}%"
    return None
