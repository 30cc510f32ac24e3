"""Runs steps on a live database, and undoes a change that fails."""

from collections.abc import Sequence
from functools import partial

from wilsonsql.lifecycle.results import RunOptions
from wilsonsql.lifecycle.session import Session
from wilsonsql.lifecycle.steps import Step


def run(session: Session, steps: Sequence[Step], options: RunOptions) -> None:
    """If a step fails or is interrupted, undo those since the last commit point.

    An undo that is quiet only tidies the session, so it is run whatever else is.
    """
    undo: list[Step] = []

    def leaves_traces(step: Step) -> None:
        if step.commit_point:
            undo[:] = [each for each in undo if each.quiet]
        elif step.undo and step.undo not in undo:
            undo.insert(0, step.undo)

    try:
        for step in steps:
            if not step.quiet:
                options.report(step.title)
            session.run(step, options, partial(leaves_traces, step))
    except BaseException:
        _undo(session, undo, options)
        raise


def _undo(session: Session, steps: Sequence[Step], options: RunOptions) -> None:
    stuck = False  # once one fails, what it rests on must stay
    for step in steps:
        if stuck and not step.quiet:
            continue
        try:
            if not step.quiet:
                options.report(f"Undoing: {step.title}")
            session.run(step, options, lambda: None)
        except (Exception, KeyboardInterrupt):
            if not step.quiet:
                options.report("Could not undo that. `wilsonsql status` shows what is left.")
                stuck = True
