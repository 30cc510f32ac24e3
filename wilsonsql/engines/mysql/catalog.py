"""Reading the rankings' objects from the information_schema of MySQL and MariaDB."""

import itertools
from collections.abc import Iterator, Sequence

from wilsonsql.engines.common import catalog, naming
from wilsonsql.engines.common.session import DbApiSession
from wilsonsql.engines.mysql.objects import SLOTS, TRIGGERS, MySQLObject
from wilsonsql.engines.mysql.templates import SQL
from wilsonsql.lifecycle.objects import InstalledRanking
from wilsonsql.lifecycle.results import Problem, State
from wilsonsql.syntax.names import Name

_NO_TRIGGER = 1360


def views(session: DbApiSession, schema: str | None, name: str | None = None) -> list[MySQLObject]:
    rows = session.query("view" if name else "views", schema=schema, view=name)
    return [MySQLObject("view", Name(view, schema), query) for view, query in rows]


def everything(session: DbApiSession, schema: str | None) -> list[MySQLObject]:
    found, columns = views(session, schema), list(_generated_columns(session, schema))
    for name in sorted(set(session.table_names(schema)) - {v.name for v in found}, key=str):
        values = tuple(column.sql for column in columns if column.table == name)
        found.append(MySQLObject("table", name, parts=values))
    columns = [column for column in columns if column.owner]
    found += [*_triggers(session, schema), *_indexes(session, schema, columns), *columns]
    return found + _unlisted_triggers(session, found)


def _generated_columns(session: DbApiSession, schema: str | None) -> Iterator[MySQLObject]:
    for table, name, comment, value in session.query("generated_columns", schema=schema):
        on, (score, _, origin) = Name(table, schema), comment.partition(" of ")
        yield MySQLObject("column", Name(name), value, on, None, score, (value,), origin)


def _triggers(session: DbApiSession, schema: str | None) -> Iterator[MySQLObject]:
    known = accounts(session)
    for name, table, body, definer in session.query("triggers", schema=schema):
        trigger = Name(name, schema)
        if body and naming.OBJECT.fullmatch(name):  # MySQL's listing garbles escapes
            [(_, _, body, *_)] = session.rows(f"SHOW CREATE TRIGGER {SQL.quoted(trigger)}")
        state: State | None = "invalid" if known and definer and definer not in known else None
        yield MySQLObject("trigger", trigger, body, Name(table, schema), state)


def _indexes(
    session: DbApiSession, schema: str | None, columns: Sequence[MySQLObject]
) -> Iterator[MySQLObject]:
    origins = {(column.table, column.comment): column.origin for column in columns}
    rows = session.query("index_columns", schema=schema)
    for (table, name, comment), group in itertools.groupby(rows, lambda row: row[:3]):
        on, start = Name(table, schema), "_".join(name.split("_")[:4])  # the prefix and the tag
        keys = tuple(SQL.quoted(row[3]) for row in group)
        # The first column of a tally's index has one of these names, in formats 2 and 1.
        is_tallys = keys[0].strip("`_") in ("is_ranked", "listed")
        origin = f"{start}_tally" if is_tallys else origins.get((on, f"{start}_score"))
        sql = f"({', '.join(keys)}) {comment}"
        yield MySQLObject("index", Name(name), sql, on, parts=keys, origin=origin)


def accounts(session: DbApiSession) -> set[str]:
    """Empty if the user may not list them."""
    try:
        return {f"{user}@{host}" for user, host in session.query("accounts")}
    except session.errors:
        return set()


def _unlisted_triggers(session: DbApiSession, found: Sequence[MySQLObject]) -> list[MySQLObject]:
    """The catalog leaves out, without a word, the triggers that the user may not see."""
    unlisted = []
    for prefix, ours in catalog.by_owner(found).items():
        tallies = [each for each in ours if each.job == "tally"]
        if not tallies or {each.job for each in ours} >= set(TRIGGERS):
            continue
        listed = {each.name for each in ours}
        for tag, job in itertools.product([*SLOTS, *(t.tag for t in tallies)], TRIGGERS):
            name = Name(f"{prefix}_{tag}_{job}", tallies[0].name.schema)
            try:
                if name not in listed:
                    session.rows(f"SHOW CREATE TRIGGER {SQL.quoted(name)}")
            except session.errors as error:
                if error.args[0] != _NO_TRIGGER:
                    unlisted.append(MySQLObject("trigger", name))
    return unlisted


def installed(
    everything: Sequence[MySQLObject], ranked: Name | None
) -> dict[str, InstalledRanking]:
    """`ranked` is a table that the user has named as a ranking's, and so is no mere copy."""
    names = {each.name.name for each in everything if each.kind == "table"}
    groups = catalog.by_owner(everything).items()
    rankings = {prefix: _without_copies(prefix, ours, names, ranked) for prefix, ours in groups}
    return {prefix: ranking for prefix, ranking in rankings.items() if ranking}


def _without_copies(
    prefix: str, ours: Sequence[MySQLObject], tables: set[str], ranked: Name | None
) -> InstalledRanking | None:
    """RENAME TABLE and CREATE TABLE LIKE take a table's columns and indexes to another name."""

    def existing(name: str) -> str | None:
        return name if name in tables else {t.lower(): t for t in tables}.get(name.lower())

    own, heirs = {ranked.name} if ranked else set(), set()
    bearers = {each: each.table.name for each in ours if each.origin and each.table}
    # The view keeps a renamed table's old name.
    if stamp := next((each.stamp for each in ours if each.kind == "view"), None):
        declared = stamp.ranking.table_name.name if stamp.ranking else stamp.more.get("dropping")
        if table := existing(str(declared)):
            own.add(table)
        else:
            heirs = {
                t for o, t in bearers.items() if str(o.origin).lower() == str(declared).lower()
            }
            own |= heirs if len(heirs) == 1 else set()
    kept = [o for o in ours if o not in bearers or bearers[o] in {*own, existing(str(o.origin))}]
    if not kept:
        return None
    found = catalog.installed(prefix, kept)
    if heirs and not heirs & own:
        reason = f"each of {', '.join(sorted(heirs))} may be that table renamed, or a copy of it"
        fix = "Say which, with `create --replace --table NAME`."
        found.problems.append(Problem(f"The table of {found.name}", "missing", fix, reason))
    found.detached = not heirs and catalog.is_detached(found)
    return found
