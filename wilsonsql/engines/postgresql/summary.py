"""What the reviewer of a script should know before reading it."""

from wilsonsql.engines.postgresql.layout import PostgresLayout
from wilsonsql.syntax.names import spell


def of(layout: PostgresLayout) -> list[str]:
    ranking, table = layout.ranking, layout.ranking.table_name
    tables = " and ".join(dict.fromkeys(map(str, ranking.tables.values())))
    view = f"Makes the view {ranking.view_name}, which ranks {table} by the {ranking.method.name} score"
    functions = "the functions that they call, in schema wilsonsql."
    swap = "A view that it replaces is locked for a moment."
    if ranking.tallied:
        top = f"the function {spell(ranking.top_function)}; " * bool(ranking.half_life)
        return [
            f"{view}; {top}a tally in a private schema; triggers on {tables}; and {functions}",
            f"Locks: SHARE ROW EXCLUSIVE on {tables}, one at a time, to add the triggers. Writes wait "
            f"for a moment at most, and go on while the votes are counted. {swap}",
            "Rights: the functions marked SECURITY DEFINER run as the role that runs this. They write "
            "only to the private schema. A reader of the view must be able to read its sources.",
            f"Backups: {_BACKUPS}",
        ]
    locks = f"Locks: SHARE UPDATE EXCLUSIVE on {table}. Reads and writes go on."
    made = f"an index on {table}"
    if column := ranking.score_column:
        made = f"the generated column {spell(column)} and two indexes on {table}"
        locks = f"Locks: ACCESS EXCLUSIVE on {table} while it is rewritten. Reads and writes wait."
    return [
        f"{view}; {made}; and {functions}",
        f"{locks} {swap}",
        "Rights: nothing runs with the owner's rights. The view reads as its reader.",
    ]


_BACKUPS = (
    "a role that runs pg_dump needs pg_read_all_data, or USAGE on the tally's private schema and "
    "SELECT on its tables and sequences."
)


def backup_note(layout: PostgresLayout) -> str:
    return f"Note: for backups, {_BACKUPS} The schema is {layout.name('tally')}."
