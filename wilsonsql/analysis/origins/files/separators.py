"""What stands between the cells of a row."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

#: ASCII's own separator of cells. It takes the place of one that a CSV parser cannot take.
_UNIT = "\x1f"


@dataclass(frozen=True)
class Separator:
    text: str

    @property
    def is_rewritten(self) -> bool:
        """A space is too, as several in a row stand for one."""
        return len(self.text) > 1 or self.text == " "

    @property
    def delimiter(self) -> str:
        """The character between the cells of what `as_csv` gives."""
        return _UNIT if self.is_rewritten else self.text

    @cached_property
    def _cell(self) -> re.Pattern[str]:
        end = " +" if self.text == " " else re.escape(self.text)
        return re.compile(rf'(?:"((?:[^"]|"")*+)"|(.*?))(?:{end}|(\Z))')

    def as_csv(self, lines: Iterable[str]) -> Iterable[str]:
        return map(self._rewritten, lines) if self.is_rewritten else lines

    def _rewritten(self, line: str) -> str:
        """Such files seldom quote, so a quote is text unless a pair of them holds a whole cell."""
        if self.text == " ":
            line = line.strip(" \n")
        elif '"' not in line:
            return line.replace(self.text, _UNIT)
        return _UNIT.join(self._cells(line.removesuffix("\n"))) + "\n"

    def _cells(self, line: str) -> Iterator[str]:
        for match in self._cell.finditer(line):
            quoted, bare, last = match.groups()
            text = quoted if bare is None else bare.replace('"', '""')
            yield f'"{text}"' if text else ""
            if last is not None:
                return


USUAL = [Separator(character) for character in ",;\t|"]
