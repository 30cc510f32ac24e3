"""Writing users' text into PostgreSQL's SQL.

A string or a name never holds a line break or a dollar quote as such: those are written as escapes.
So a template may indent whatever it is given, and put it in any dollar-quoted body.
"""

import re
from typing import Any

from wilsonsql.declaration.stamp import Stamp
from wilsonsql.lifecycle.steps import Locks
from wilsonsql.syntax import names, templates
from wilsonsql.syntax.names import Name

#: The words that need quotes as a column's or a variable's name, in SQL or in PL/pgSQL.
_KEYWORDS = """
all analyse analyze and any array as asc asymmetric authorization begin between bigint binary bit
boolean both by case cast char character check coalesce collate collation column concurrently
constraint create cross current_catalog current_date current_role current_schema current_time
current_timestamp current_user dec decimal declare default deferrable desc distinct do else end
except execute exists extract false fetch float for foreach foreign freeze from full grant greatest
group grouping having if ilike import in initially inner inout insert int integer intersect interval
into is isnull join json json_array json_arrayagg json_exists json_object json_objectagg json_query
json_scalar json_serialize json_table json_value lateral leading least left like limit localtime
localtimestamp loop merge merge_action national natural nchar none normalize not notnull null nullif
numeric offset on only or order out outer overlaps overlay placing position precision primary real
references returning right row select session_user setof similar smallint some strict substring
symmetric system_user table tablesample then time timestamp to trailing treat trim true union unique
user using values varchar variadic verbose when where while window with xmlattributes xmlconcat
xmlelement xmlexists xmlforest xmlnamespaces xmlparse xmlpi xmlroot xmlserialize xmltable
"""
KEYWORDS = frozenset(_KEYWORDS.split())

_TOKEN = re.compile(
    r"""\b(?P<escaped>[Ee]'(?:[^'\\]|\\.|'')*')|\b(?P<unicode>U&'(?:[^']|'')*')"""
    r"""|(?P<string>'(?:[^']|'')*')|(?P<name>"(?:[^"]|"")*"|[\w$]*\$[\w$]*)""",
    re.DOTALL,
)
_UNSAFE = re.compile(r"\$\w*\$|[\x00-\x1f\x7f\x85\u2028\u2029]")
_TO_ESCAPE = re.compile(r"[$\x00-\x1f\x7f\x85\u2028\u2029]")


def escaped(sql: str) -> str:
    """The same SQL, with each string or name that needs it written in escapes."""

    def rewrite(match: re.Match[str]) -> str:
        token, kind = match[0], match.lastgroup
        if not _UNSAFE.search(token):
            return token
        if kind in ("string", "name"):
            token = token.replace("\\", "\\\\")
        if kind == "name":
            token = "U&" + (token if token[0] == '"' else names.quote(names.fold(token)))
        lead = "\\u" if kind in ("string", "escaped") else "\\"
        return "E" * (kind == "string") + _TO_ESCAPE.sub(lambda c: f"{lead}{ord(c[0]):04x}", token)

    return _TOKEN.sub(rewrite, sql)


def literal(text: str) -> str:
    return escaped("'" + text.replace("'", "''") + "'")


def stamp_text(stamp: Stamp) -> str:
    """As it is stored. JSON has its own escape for a dollar sign."""
    return stamp.text().replace("$", "\\u0024")


def long_literal(text: str) -> str:
    """One string, over as many lines as it needs."""
    return "\n".join(map(literal, re.findall(r".{1,87}(?: |$)|\S+ ?", text)))


def _spelled(name: str) -> str:
    plain = re.fullmatch(r"[a-z_][a-z0-9_]*", name) and name not in KEYWORDS
    return name if plain else names.quote(name)


def quote(name: str) -> str:
    """In quotes only where it needs them."""
    return escaped(_spelled(name))


def relation(name: Name) -> str:
    return ".".join(quote(part) for part in (name.schema, name.name) if part)


def lookup(name: Name, arguments: str = "") -> str:
    """The name as a string, for `regclass` and its kin."""
    return literal(".".join(_spelled(p) for p in (name.schema, name.name) if p) + arguments)


def _duration(seconds: float) -> str:
    milliseconds = max(round(min(seconds, 999_999) * 1000), 1)
    return f"'{milliseconds}ms'" if milliseconds % 1000 else f"'{milliseconds // 1000}s'"


def patience(locks: Locks) -> str:
    return _duration(max(locks.patience, locks.timeout))


def with_locks(sql: str, locks: Locks) -> str:
    """Changes the two settings that `sql/postgresql/locks.sql` declares, or that a repair takes."""
    pattern = r"(timeout (?:text :=|=>) )'250ms'([;,]\s+patience (?:text :=|=>) )'60s'"
    return re.sub(pattern, rf"\g<1>{_duration(locks.timeout)}\g<2>{patience(locks)}", sql)


def render(template: str, /, **values: Any) -> str:
    """A file of `sql/postgresql/`."""
    values |= {f.__name__: f for f in (literal, long_literal, quote, relation, lookup)}
    return templates.render(f"postgresql/{template}", **values)
