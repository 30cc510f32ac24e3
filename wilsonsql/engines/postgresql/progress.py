"""Says what a long statement is doing, from a second connection."""

import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import psycopg

from wilsonsql.engines.postgresql.session import Session
from wilsonsql.lifecycle.results import Report, silent

_ACTIVITY = """
SELECT p.phase, pg_blocking_pids($1) AS blockers,
       coalesce(100 * p.tuples_done / nullif(p.tuples_total, 0),
                100 * p.blocks_done / nullif(p.blocks_total, 0)) AS percent
FROM (SELECT) AS always LEFT JOIN pg_stat_progress_create_index AS p ON p.pid = $1
"""


@contextmanager
def watch(session: Session, report: Report) -> Iterator[None]:
    """While the block runs, report after a second, and then less and less often."""
    if report is silent:
        yield
        return
    done = threading.Event()
    said: list[str] = []

    def hear(notice: psycopg.errors.Diagnostic) -> None:
        if notice.severity_nonlocalized == "INFO":
            said[:] = [notice.message_primary or ""]

    session.connection.add_notice_handler(hear)
    pid = session.connection.info.backend_pid
    watcher = threading.Thread(target=_watch, args=(session, pid, report, done, said), daemon=True)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()
        session.connection.remove_notice_handler(hear)


def _watch(
    session: Session, pid: int, report: Report, done: threading.Event, said: list[str]
) -> None:
    start = time.monotonic()
    observer = None
    with ExitStack() as stack:
        while not done.wait(min(max((time.monotonic() - start) / 4, 1), 30)):
            activity = None
            # With no second connection to be had, the elapsed time is still worth showing.
            with suppress(psycopg.Error):
                observer = observer or Session(stack.enter_context(session.twin()))
                activity = _describe(observer, pid)
            report(f"  {time.monotonic() - start:.0f} s: {activity or ''.join(said) or 'working'}")


def _describe(observer: Session, pid: int) -> Any:
    [row] = observer.rows(_ACTIVITY, pid)
    if row.blockers:
        return f"waiting for the transaction of pid {', '.join(map(str, row.blockers))} to end"
    return row.phase if row.percent is None else f"{row.phase}, {row.percent}%"
