"""Names as SQL writes them: folded to lower case unless quoted, and perhaps schema-qualified."""

import re
import string
from dataclasses import dataclass

from wilsonsql.errors import UsageError
from wilsonsql.syntax import limits

MAX_BYTES = 63  # PostgreSQL cuts longer names short
PARQUET = ".parquet"

_BARE = r"(?:[A-Za-z_]|[^\0-\x7f])(?:[A-Za-z0-9_$]|[^\0-\x7f])*"
_PART = rf'{_BARE}|"(?:[^"\0]|"")+"'
_NAME = re.compile(rf"\s*(?:({_PART})\s*\.\s*)?({_PART})\s*", re.ASCII)
# A project of BigQuery's may have hyphens.
_IN_CATALOG = re.compile(
    rf"\s*({_PART}|[a-z][a-z0-9-]*)\s*\.(\s*(?:{_PART})\s*\.\s*(?:{_PART})\s*)"
)
# DuckDB reads a Parquet file as a table.
_MAY_BE_FILES = ("--table", "--votes", "--prior-table", "The table")
_FILE = re.compile(r'''([^"]+\.parquet)|"((?:[^"]|"")+\.parquet)"''')
_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)


def fold(word: str) -> str:
    """An unquoted name as PostgreSQL reads it in UTF-8: only ASCII letters are lowered."""
    return word.translate(_LOWER)


def quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def is_word(text: str) -> bool:
    return re.fullmatch(_BARE, text) is not None


def spell(name: str) -> str:
    """A name as the user would write it in an option: quoted only where that matters."""
    return name if is_word(name) and fold(name) == name else quote(name)


def require_text(text: str, option: str) -> None:
    """Refuse what no database can store: a NUL, or bytes that were not valid text."""
    if re.search(r"[\0\ud800-\udfff]", text):
        raise UsageError(f"{option} holds a character that is not text.", "Write it in UTF-8.")


@dataclass(frozen=True)
class Name:
    """A table, view or index."""

    name: str
    schema: str | None = None

    def may_be(self, other: "Name") -> bool:
        """Whether they can mean one table, with no database to ask."""
        schemas = {schema.lower() for schema in (self.schema, other.schema) if schema}
        return self.name.lower() == other.name.lower() and len(schemas) < 2

    @classmethod
    def parse(cls, text: str, option: str) -> "Name":
        limits.require_length(text, option)
        require_text(text, option)
        if option in _MAY_BE_FILES and (file := _FILE.fullmatch(text)):
            return cls(file[1] or file[2].replace('""', '"'))
        match = _NAME.fullmatch(text)
        if not match:
            raise UsageError(
                f"{option} is not a SQL name: {text[:80]!r}.",
                """Write items or shop.items; put an odd name in double quotes: '"Odd Name"'.""",
            )
        schema, name = match.groups()
        return cls(_unquote(name, option), schema and _unquote(schema, option))

    @classmethod
    def parse_in_catalog(cls, text: str, option: str) -> tuple[str | None, "Name"]:
        """The same, for a name that may start with its database: that, and the rest."""
        limits.require_length(text, option)
        require_text(text, option)
        match = _FILE.fullmatch(text) is None and _IN_CATALOG.fullmatch(text)
        if not match:
            return None, cls.parse(text, option)
        return _unquote(match[1], option), cls.parse(match[2], option)

    @property
    def sql(self) -> str:
        return ".".join(quote(part) for part in (self.schema, self.name) if part)

    def __str__(self) -> str:
        return ".".join(spell(part) for part in (self.schema, self.name) if part)


def column_name(text: str, option: str) -> str:
    name = Name.parse(text, option)
    if name.schema:
        raise UsageError(f"{option} takes a column's own name.", f"Write {spell(name.name)}.")
    return name.name


def _unquote(part: str, option: str) -> str:
    name = part[1:-1].replace('""', '"') if part.startswith('"') else fold(part)
    if len(name.encode()) > MAX_BYTES:
        raise UsageError(
            f"{option} is longer than the {MAX_BYTES} bytes that a name may have: {name[:80]}.",
            "Use a shorter name.",
        )
    return name
