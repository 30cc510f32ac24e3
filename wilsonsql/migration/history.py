"""The comment by which a migration records the ranking that it leaves behind.

From it, a later migration knows what to go back to, and autogenerate which rankings are its own.
"""

import ast
import dataclasses
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from wilsonsql.declaration.stamp import FORMAT, PREFIX, Stamp
from wilsonsql.errors import UsageError
from wilsonsql.lifecycle.steps import Step
from wilsonsql.syntax import shell

_LINE = re.compile(rf'^[ \t]*(?:#|--|//) ({re.escape(PREFIX)}".*"migration": .*)$', re.MULTILINE)
_SUFFIXES = (".py", ".sql", ".rb", ".js", ".cjs", ".mjs", ".ts")
#: Format 1's migrations have these words in the step that installs the whole function library.
_LIBRARY = "The function library is an extension here"
#: Their one statement that fails if the ranking which they replace is not there.
_DROP_COLUMN = re.compile(r"(?m)^(-- Drop column .*\n)?ALTER TABLE `.*` DROP COLUMN `.*`;?$")


@dataclass(frozen=True)
class Record:
    #: It has no ranking if the migration drops one.
    stamp: Stamp
    #: Counts the migrations of this ranking.
    number: int
    #: Whether it comes from a declaration beside the models.
    declared: bool = False
    #: The file that holds it, and its line there.
    place: tuple[Path, int] | None = None
    #: Whether it takes the place of a ranking of the same name.
    replaces: bool = False

    def lines(self) -> list[str]:
        """For people, then for wilsonsql. Neither holds a line break."""
        ranking, more = self.stamp.ranking, {"migration": self.number, "declared": self.declared}
        command = (
            ranking.command() if ranking else shell.join("wilsonsql", "drop", self.stamp.label)
        )
        command += " --replace" * (self.replaces and bool(ranking))
        return [f"Does the work of: {command}", dataclasses.replace(self.stamp, more=more).text()]

    def original_steps(self, suffix: str) -> list[Step]:
        """The way up of an earlier format's migration, if it is in a file of this kind.

        Only these make again exactly the objects that its own way down removes.
        """
        if self.stamp.format == FORMAT or not self.place or self.place[0].suffix != suffix:
            return []
        path, line = self.place
        text = path.read_bytes().decode()
        if suffix == ".sql":
            body = "\n".join(text.split("\n")[line:])
            parts = re.split(r"(?m)^-- step: .*\n", body)
            statements = [part.strip().removesuffix(";") for part in parts[1:] or parts]
        else:
            statements = next(_lists_of_statements(text, line), [])
        title = f"Make the ranking again, as {path.name} did"
        kept = (_DROP_COLUMN.sub("", sql) for sql in statements if _LIBRARY not in sql)
        return [Step(title, (sql,)) for sql in kept if sql]


def _lists_of_statements(source: str, after: int) -> Iterator[list[str]]:
    lists = (n for n in ast.walk(ast.parse(source)) if isinstance(n, ast.List) and n.lineno > after)
    for node in sorted(lists, key=lambda node: node.lineno):
        texts = [str(item.value) for item in node.elts if isinstance(item, ast.Constant)]
        if any(PREFIX in text for text in texts):
            yield texts


def latest(*folders: Path) -> dict[str, Record]:
    """The last record of each ranking in these folders' migrations."""
    paths = (p for folder in folders for p in folder.rglob("*") if p.suffix in _SUFFIXES)
    records = [record for path in paths if path.is_file() for record in _records(path)]
    return {record.stamp.label: record for record in sorted(records, key=lambda r: r.number)}


def _records(path: Path) -> Iterator[Record]:
    text = path.read_text(encoding="utf-8", errors="replace")
    for match in _LINE.finditer(text):
        stamp = Stamp.read(match[1])
        if stamp.fault or type(number := stamp.more.get("migration")) is not int:
            raise UsageError(
                f"The wilsonsql comment in {path} cannot be read.",
                "Restore that line, or upgrade wilsonsql if a newer one wrote it.",
            )
        place = path, text.count("\n", 0, match.end()) + 1
        yield Record(stamp, number, bool(stamp.more.get("declared")), place)
