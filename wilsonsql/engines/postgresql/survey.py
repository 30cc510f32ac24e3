"""Looks at a table of votes, to help a user who has not said which are up and which are down."""

from collections.abc import Sequence

from wilsonsql.engines.postgresql import text
from wilsonsql.engines.postgresql.found import Relation
from wilsonsql.engines.postgresql.session import Session
from wilsonsql.syntax import names, shell

_SAMPLE = 10_000

_CANDIDATES = """
SELECT attname, typcategory::text FROM pg_attribute JOIN pg_type AS t ON t.oid = atttypid
WHERE attrelid = $1 AND attnum > 0 AND typcategory IN ('B', 'N', 'S', 'E')
  AND NOT EXISTS (
    SELECT FROM pg_constraint
    WHERE conrelid = $1 AND contype IN ('p', 'u') AND attnum = ANY (conkey))
ORDER BY attnum
"""


def directions(session: Session, votes: Relation, item: Sequence[str]) -> str:
    """The values of each column that has only a few, and options that would read them."""
    lines = []
    for column, category in session.rows(_CANDIDATES, votes.oid):
        name = names.spell(column)
        if name in item:
            continue
        found = session.rows(
            f"SELECT v::text AS value, count(*) AS rows FROM (SELECT {names.quote(column)} AS v "
            f"FROM {votes.name.sql} LIMIT {_SAMPLE}) AS sample WHERE v IS NOT NULL "
            "GROUP BY v ORDER BY v LIMIT 11"
        )
        if 0 < len(found) <= 10 and all(len(row.value) <= 40 for row in found):
            lines.append(f"  {name}: " + ", ".join(f"{row.value} ({row.rows:,})" for row in found))
            options = _options(name, category, [row.value for row in found])
            lines += [f"    {shell.join(*words)}" for words in options]
    intro = f"Its first {_SAMPLE:,} rows hold these values. If they mean what they seem to, add:"
    return "\n".join([intro, *lines]) if lines else ""


def _options(name: str, category: str, values: list[str]) -> list[list[str]]:
    if category == "B":
        return [["--up-when", name, "--down-when", f"NOT {name}"]]
    if category == "N" and values[0].startswith("-"):
        return [["--up-when", f"{name} > 0", "--down-when", f"{name} < 0"]]
    low, high = (v if category == "N" else text.literal(v) for v in (values[0], values[-1]))
    down = "false" if low == high else f"{name} = {low}"
    options = [["--up-when", f"{name} = {high}", "--down-when", down]]
    if len(values) > 2 and set(values) <= {str(n) for n in range(1, 11)}:
        options.append(["--rating", name, "--levels", high])
    return options
