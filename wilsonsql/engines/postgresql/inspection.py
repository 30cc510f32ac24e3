"""Looks over a ranking that was found: what has been renamed, edited or lost since it was made."""

import dataclasses
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from wilsonsql.declaration.ranking import Ranking
from wilsonsql.declaration.stamp import FORMAT
from wilsonsql.engines.postgresql import objects, renames, text, viewdefs
from wilsonsql.engines.postgresql.layout import PostgresLayout
from wilsonsql.engines.postgresql.objects import PostgresObject
from wilsonsql.errors import DatabaseError
from wilsonsql.lifecycle import checks
from wilsonsql.lifecycle.objects import InstalledRanking
from wilsonsql.lifecycle.results import Problem
from wilsonsql.syntax import dialects, shell
from wilsonsql.syntax.names import Name

if TYPE_CHECKING:
    from wilsonsql.engines.postgresql.session import PostgresSession

# A function keeps its name when the view is renamed, so it is found by what it returns.
_TOP = """
SELECT p.oid, proname AS name, nspname AS schema, pg_function_is_visible(p.oid) AS is_visible,
  coalesce(pg_get_function_sqlbody(p.oid), '') ~ 'wilsonsql_top\\(' AS is_ours
FROM pg_class AS v JOIN pg_depend ON (refclassid, refobjid) = ('pg_type'::regclass, v.reltype)
  JOIN pg_proc AS p ON p.oid = objid AND classid = p.tableoid JOIN pg_namespace AS n ON n.oid = pronamespace
WHERE v.oid = $1 AND prorettype = v.reltype AND proargtypes[0] = 'bigint'::regtype
  AND (starts_with(obj_description(p.oid, 'pg_proc'), $2) OR proname = v.relname || '_top' AND $3)
ORDER BY proname <> v.relname || '_top' LIMIT 1
"""

_GENERATED_AS = """
SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum)
WHERE adrelid = $1 AND adnum = $2 AND attgenerated = 's'
"""

_GENERATED_KEYS = """
SELECT attrelid, attnum, attname FROM pg_index JOIN pg_attribute ON attrelid = indrelid AND attnum = ANY (indkey)
WHERE indexrelid = ANY ($1::oid[]) AND attgenerated = 's'
"""

_INVALID_INDEXES = """
SELECT relname FROM pg_index JOIN pg_class AS c ON c.oid = indexrelid WHERE relnamespace = $1 AND NOT indisvalid
"""


@dataclass
class PostgresRanking(InstalledRanking):
    #: Of the table that it ranks, or 0 if that is gone.
    table_oid: int = 0
    label_hash: str = ""
    #: The relations that its view reads.
    reads: Sequence[int] = ()
    #: The one that its view reads.
    tally: PostgresObject | None = None
    #: Its view's columns, each with the oid of its type.
    columns: Sequence[tuple[str, int]] = ()
    #: The labels of other rankings of the table.
    other_labels: set[str] = field(default_factory=set)

    @property
    def parts(self) -> list[PostgresObject]:
        """All but the view."""
        return [o for o in self.objects if isinstance(o, PostgresObject) and o.kind != "view"]


def top_function(session: "PostgresSession", view: int, *, unmarked: bool = True) -> Any:
    return next(iter(session.rows(_TOP, view, objects.TOP_MARK, unmarked)), None)


def inspect(session: "PostgresSession", found: PostgresRanking) -> PostgresRanking:
    view, declared = found.view, found.stamp and found.stamp.ranking
    found.ranking = declared or None
    if isinstance(view, PostgresObject):
        facts = renames.read_view(session, view.oid)
        found.columns = facts.columns
        decays = bool(declared and declared.half_life) or not found.stamp
        if found.tally and (top := top_function(session, view.oid, unmarked=decays)):
            is_edited = found.tally.kind == "schema" and not top.is_ours
            name = Name(top.name, top.schema)
            found.objects.append(
                PostgresObject(
                    "function",
                    name,
                    "",
                    None,
                    "edited" if is_edited else None,
                    objects.TOP,
                    top.oid,
                )
            )
        if not found.stamp:
            found.objects += _unstamped_column(session, found, facts)
        elif declared:
            renames.follow(session, found, facts)
            found.objects[0] = _judged(view, _is_view_edited(session, found, view, facts))
        if session.value("SELECT row_security_active($1::oid)", found.table_oid):
            found.notes.append(
                "row security applies, so only the rows that this role sees can be checked"
            )
        for n, part in enumerate(found.objects):
            if (
                isinstance(part, PostgresObject)
                and part.kind == "column"
                and part.stamp
                and part.stamp.ranking
            ):
                stored = session.value(_GENERATED_AS, part.oid, part.attnum)
                is_current = declared and part.stamp.ranking.score_column and _serves(found, part)
                is_edited = not stored or (
                    not found.objects[0].state and not viewdefs.contains(facts.query, stored)
                )
                found.objects[n] = _judged(part, bool(is_current and is_edited))
    elif declared:
        found.problems += _lost_tables(session, found, declared)
    found.objects = [_examined(session, each) for each in found.objects]
    if found.tally and found.ranking and not found.problems:
        [tally] = [part for part in found.parts if part.oid == found.tally.oid]
        create = found.ranking.command()
        for subject, state in tally.damage.items():
            found.problems.append(
                Problem(subject, state, create + " --replace" * (state == "edited"))
            )
    return found


def _serves(found: PostgresRanking, column: PostgresObject) -> bool:
    assert found.stamp and found.stamp.ranking
    return column.checksum == layout_of(found, found.stamp.ranking).checksums.get("column")


def scorer_of(found: InstalledRanking) -> dict[str, PostgresObject]:
    """For `PostgresLayout.kept`: the function that would be tuned to the ranking's own risk."""
    assert isinstance(found, PostgresRanking)
    if found.tally and found.tally.kind == "schema":
        return {
            "function": PostgresObject(
                "function", Name(objects.TALLY_SCORER, found.tally.name.name)
            )
        }
    return {
        "function": p for p in found.parts if p.kind == "function" and p.checksum != objects.TOP
    }


def layout_of(found: PostgresRanking, ranking: Ranking) -> PostgresLayout:
    assert found.stamp
    dialect = dialects.find(dialects.POSTGRESQL)
    return PostgresLayout(ranking, dialect, {}, found.stamp.label, found.stamp.generation)


def _judged(part: PostgresObject, is_edited: bool) -> PostgresObject:
    return dataclasses.replace(part, state="edited") if is_edited else part


def _examined(session: "PostgresSession", part: Any) -> PostgresObject:
    """After its stamp, the comment on a function or a schema has checksums of what was stored."""
    stored, _, body = part.sql.partition("\n")
    if part.kind == "function" and part.stamp and part.stamp.ranking:
        return _judged(part, objects.text_hash(body) != (stored or part.stamp.more.get("body")))
    if part.kind != "schema" or not stored:
        return part
    actual = session.value(text.render("tally/checksums", home="$1::oid"), part.oid) or {}
    actual |= dict.fromkeys(name for (name,) in session.rows(_INVALID_INDEXES, part.oid))
    damage = {str(part): "edited"}
    with suppress(ValueError, AttributeError):
        damage = {
            f"{part.name}.{name}": "edited"
            if actual.get(name)
            else "invalid"
            if name in actual
            else "missing"
            for name, checksum in json.loads(stored).items()
            if actual.get(name) != checksum
        }
    return dataclasses.replace(part, damage=damage)


def _lost_tables(
    session: "PostgresSession", found: PostgresRanking, declared: Ranking
) -> Iterator[Problem]:
    """What a DROP … CASCADE leaves, when it takes the view with a table or a column."""
    try:
        checks.resolve(session, declared)
    except DatabaseError as error:
        drop, reason = shell.join("wilsonsql", "drop", found.name), error.cause.rstrip(".")
        yield from (Problem(str(each), "left over", drop, reason) for each in found.objects)


def _unstamped_column(
    session: "PostgresSession", found: PostgresRanking, view: renames.ViewFacts
) -> Iterator[PostgresObject]:
    """The view reads every column of its index, but for the one that stores its score."""
    for oid, attnum, name in session.rows(_GENERATED_KEYS, [part.oid for part in found.parts]):
        if name not in view.reads.get(oid, ()):
            table = next(part.table for part in found.parts if part.kind == "index")
            yield PostgresObject("column", Name(name), table=table, oid=oid, attnum=attnum)


def _is_view_edited(
    session: "PostgresSession",
    found: PostgresRanking,
    view: PostgresObject,
    facts: renames.ViewFacts,
) -> bool:
    assert found.stamp and found.ranking
    if not facts.is_invoker:
        return True
    if found.stamp.format == FORMAT:
        return not viewdefs.is_alike(view.sql, facts.query)
    # Format 1 kept no copy of the query.
    layout = dataclasses.replace(layout_of(found, found.ranking), kept=scorer_of(found))
    if len(facts.columns) != len(layout.columns):
        return True
    if found.ranking.tallied:
        return bool(re.search(r"(?m)^ {1,2}(WHERE|LIMIT|GROUP|UNION)\b", facts.query))
    return not session.plan_alike(f"SELECT * FROM {view.name.sql}", layout.select(), found)
