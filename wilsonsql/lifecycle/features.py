"""What an engine may or may not be able to do, and the nearest thing where it cannot."""

from enum import Enum


class Feature(Enum):
    """Its name, as in the docs and in a refusal, and the advice that goes with the refusal."""

    SCRIPT = ("create --sql", "Use `wilsonsql expr` or `wilsonsql query`, which install nothing.")
    CONNECT = (
        "--db",
        "Print a script with `create --sql --dialect {dialect} --key K`, run it in the engine's "
        "own client, and read the view there.",
    )
    INSTALL = ("install", "A ranking needs no functions there. For a query, use `wilsonsql expr`.")
    MIGRATION = (
        "migration",
        "Print its scripts with `create --sql` and `drop --sql`, each with --dialect {dialect}.",
    )
    VOTES = ("--votes", "Count the votes in a view of your own, and rank it with --up and --down.")
    DECAY = ("--half-life", "Leave it out, or use --score hot.")
    PRIOR_TABLE = (
        "--prior-table",
        "Join the two tables in a view of your own, rank that, and let --prior-up and "
        "--prior-down read its columns.",
    )
    COLUMN = ("--column", "Leave it out and read the view's score, or store `wilsonsql expr`.")
    ALSO = ("--also", "Make a ranking for each score.")
    GRAVITY = ("--score gravity", "Use --score hot.")
    LINK = ("--via, --item-key", "Join the tables in a view of your own, and give it as --votes.")
    ROW_COUNTS = ("--votes with counters", "Sum the counters in a view of your own, and rank that.")
    THREAD = ("--reply-to", "Add the column to --within, and read one level at a time.")
    FEED = ("--feed", "Leave it out, and number each parent's rows of the view with ROW_NUMBER.")

    def __init__(self, title: str, nearest: str) -> None:
        self.title = title
        self.nearest = nearest
