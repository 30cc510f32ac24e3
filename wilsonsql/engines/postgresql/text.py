"""Writing PostgreSQL's literals, blocks and scripts."""

import itertools
import textwrap
from collections.abc import Iterable
from functools import cache
from string import Template

from psycopg import sql

from wilsonsql import resources
from wilsonsql.lifecycle.steps import Locks, Step
from wilsonsql.syntax.names import Name

#: Autovacuum gives up its lock only to a session that has waited for `deadlock_timeout`, a second
#: by default. Waiting for that same lock holds up no reader or writer.
AUTOVACUUM_WAIT = 5


def literal(value: object) -> str:
    return sql.quote(value).strip()


def dollar_quote(body: str, tag: str = "wilsonsql") -> str:
    tags = (f"${tag}{n or ''}$" for n in itertools.count())
    delimiter = next(t for t in tags if t[:-1] not in body)
    return f"{delimiter}\n{body}\n{delimiter}"


def indent(text: str, depth: int = 2) -> str:
    """For our own SQL only: it would change a user's string that spans lines."""
    return textwrap.indent(text, " " * depth)


class _Template(Template):
    delimiter = "@"


@cache
def _template(name: str) -> Template:
    path = resources.SQL / ("" if "/" in name else "steps") / f"{name}.sql"
    return _Template(resources.read_sql(path)[1])


def fragment(file: str, /, **values: object) -> str:
    """A file of `sql/steps/` (or `sql/folder/file`), with SQL in place of each `@name`."""
    return _template(file).substitute(values)


def block(file: str, /, **values: object) -> str:
    return "DO " + dollar_quote(fragment(file, **values))


def unless_present(lookup: str, statements: Iterable[str]) -> str:
    """Runs the statements only if the SQL `lookup` finds nothing."""
    return block("unless_present", lookup=lookup, statements=_in_plpgsql(statements))


def array(values: Iterable[str], type_: str = "text") -> str:
    return f"ARRAY[{', '.join(map(literal, values))}]::{type_}[]"


def set_lock_timeout(seconds: float) -> str:
    return f"SET LOCAL lock_timeout = '{max(round(seconds * 1000), 1)}ms'"


def displace_autovacuum(table: Name) -> str:
    """To come before a stronger lock on the table, which may be waited for only briefly."""
    return block("displace_autovacuum", table=table.sql, patience=set_lock_timeout(AUTOVACUUM_WAIT))


def remark(text: str) -> str:
    return "-- " + " ".join(text.split())


def self_contained(step: Step, locks: Locks) -> Step:
    """The step as statements that run outside any transaction, and retry by themselves."""
    if not step.transactional:
        return step
    statement = block(
        "retry",
        patience=literal(f"{min(locks.patience, 999_999):g} seconds"),
        timeout=set_lock_timeout(locks.timeout),
        statements=_in_plpgsql(step.statements),
    )
    return Step(step.title, (statement,), transactional=False)


def _in_plpgsql(statements: Iterable[str]) -> str:
    def adapted(statement: str) -> str:
        if statement.startswith("SELECT "):
            return "PERFORM " + statement.removeprefix("SELECT ")
        # Early releases of PostgreSQL 15 end a PL/pgSQL statement inside BEGIN ATOMIC.
        atomic = statement.startswith("CREATE FUNCTION") and "\nBEGIN ATOMIC\n" in statement
        return f"EXECUTE {dollar_quote(statement, 'sql')}" if atomic else statement

    return "\n\n".join(f"{adapted(statement)};" for statement in statements)


def script(steps: Iterable[Step], locks: Locks) -> str:
    """The steps as a script. Each statement follows a `-- step:` line, at which tools may split."""
    parts = [
        f"{remark(f'step: {step.title}')}\n{statement};"
        for step in steps
        for statement in self_contained(step, locks).statements
    ]
    if not parts:
        return "-- Nothing to do.\n"
    header = (
        "-- Run each step by itself, outside a transaction, and stop at the first error:\n"
        "--   psql -v ON_ERROR_STOP=1 -f FILE\n"
        "-- After a failure, run the whole script again."
    )
    return "\n\n".join([header, *parts]) + "\n"
