"""A change to a database, described apart from running it."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from wilsonsql.declaration.layout import Layout
from wilsonsql.declaration.stamp import Stamp
from wilsonsql.errors import UsageError


@dataclass(frozen=True)
class Step:
    """Statements that succeed or fail together, and can be run again."""

    title: str
    statements: tuple[str, ...]
    #: False for a statement that cannot run in a transaction, such as a concurrent index build.
    transactional: bool = True
    #: Takes the step back, whether it finished or not.
    undo: "Step | None" = None
    #: Once this step is done the change stands: later failures undo nothing.
    commit_point: bool = False
    #: The relation, as SQL, on which the step needs a lock that others may hold.
    locks: str | None = None
    #: True for a precaution that is not worth a line of progress.
    quiet: bool = False
    #: For a script's header: the lock that it takes on the user's objects, and for how long.
    locking: str = ""
    #: If it is not `transactional`: what does its work inside a transaction, while others wait.
    blocking: "Step | None" = None


class Script(NamedTuple):
    """Steps as an engine's client or a migration tool must send them."""

    steps: list[Step]
    #: For its reviewer: what it makes, and what runs with whose rights.
    summary: list[str]
    #: The ranking that a migration's steps leave, if any.
    layout: Layout | None = None
    #: What its author must know before it is deployed.
    caution: str = ""

    @property
    def header(self) -> list[str]:
        """The summary, and the locks that these very steps take."""
        locks = " ".join(dict.fromkeys(step.locking for step in self.steps if step.locking))
        return [*self.summary, *[f"Locks: {locks}"] * bool(locks)]


class Migration(NamedTuple):
    up: Script
    down: Script
    #: What `up` makes, with the keys that were left to the database.
    stamp: Stamp


class Sending(Enum):
    """How a migration's runner sends its steps."""

    #: One statement at a time, outside a transaction.
    ONLINE = auto()
    #: Inside a transaction, in which they may hold up writes only briefly.
    TRANSACTION = auto()
    #: Inside a transaction, in which they may take as long as they need.
    BLOCKING = auto()


@dataclass(frozen=True)
class Locks:
    """How to wait for a lock that others hold, in seconds."""

    #: The longest that one try waits. Other sessions' queries may queue behind it that long.
    timeout: float = 0.25
    #: How long to keep trying.
    patience: float = 60

    def __post_init__(self) -> None:
        if not (0 < self.timeout <= 86_400 and self.patience >= 0):
            raise UsageError(
                "--lock-timeout must be above 0 and at most a day, and --lock-patience 0 or more.",
                "Both are in seconds, such as 0.25 and 60.",
            )
