"""The function library as `migrations/` holds it. This is what gets installed."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache

from wilsonsql import resources
from wilsonsql.engines.postgresql import text

SCHEMA = "wilsonsql"
#: The comment on each function of the library starts with this.
MARK = "wilsonsql: "

_DEFINITION = re.compile(
    r"^CREATE (?:OR REPLACE )?FUNCTION wilsonsql\.(\w+)\((.*?)\)\s+RETURNS .*?AS \$\$(.*?)\$\$;",
    re.DOTALL | re.MULTILINE,
)
_DESCRIPTION = re.compile(rf"\nCOMMENT ON FUNCTION .*\n  IS '{MARK}(.*)';")


@dataclass(frozen=True)
class Function:
    #: The name and argument types, as `oidvectortypes` writes them.
    signature: str
    body: str
    definition: str
    description: str

    @classmethod
    def parse(cls, sql: str, description: str) -> "Function":
        match = _DEFINITION.search(sql)
        assert match, f"not a function definition: {sql[:80]}"
        name, arguments, body = match.groups()
        types = (a.split(" DEFAULT ")[0].split(None, 1)[1] for a in arguments.split(",") if a)
        return cls(f"{name}({', '.join(t.strip() for t in types)})", body, match[0], description)

    def comment(self, words: str | None = None) -> str:
        words = text.literal(words or MARK + self.description)
        return f"COMMENT ON FUNCTION {SCHEMA}.{self.signature}\n  IS {words}"

    def sql(self, *, replace: bool = False) -> str:
        definition = self.definition.replace("CREATE OR REPLACE", "CREATE", 1)
        if replace:
            definition = definition.replace("CREATE", "CREATE OR REPLACE", 1)
        return (
            f"{definition}\n{self.comment()};\n"
            # Default privileges may withhold this, and every writer's index update needs it.
            f"GRANT EXECUTE ON FUNCTION {SCHEMA}.{self.signature} TO PUBLIC;"
        )


@cache
def migrations() -> tuple[str, ...]:
    """The SQL of each version, the first version first."""
    paths = sorted(resources.MIGRATIONS.glob("[0-9]*.sql"))
    return tuple(path.read_text(encoding="utf-8").strip() for path in paths)


def latest() -> int:
    return len(migrations())


@cache
def functions(version: int) -> dict[str, Function]:
    """The functions that a version has, by signature."""
    found = {}
    for migration in migrations()[:version]:
        for match in _DEFINITION.finditer(migration):
            comment = _DESCRIPTION.match(migration, match.end())
            assert comment, f"{match[1]} has no comment"
            function = Function.parse(match[0], comment[1].replace("''", "'"))
            found[function.signature] = function
    return found


def written_by_hand() -> Iterator[Function]:
    for path in sorted((resources.SQL / "postgresql").glob("*.sql")):
        description, sql = resources.read_sql(path)
        yield Function.parse(sql, description)


def next_migration(wanted: Iterable[Function]) -> str:
    version = latest() + 1
    known = {signature: function.body for signature, function in functions(latest()).items()}
    stamp = Function.parse(
        f"CREATE FUNCTION {SCHEMA}.library_version()\nRETURNS integer\n"
        f"LANGUAGE sql STABLE PARALLEL SAFE\nAS $$ SELECT {version} $$;",
        "The number of migrations that the library has had.",
    )
    parts = [
        f"-- Version {version} of the wilsonsql function library.",
        *([text.block("create_schema") + ";"] if version == 1 else []),
        *(f.sql(replace=f.signature in known) for f in wanted if f.body != known.get(f.signature)),
        stamp.sql(replace=version > 1),
    ]
    return "\n\n".join(parts) + "\n"
