"""Looks at a table of votes, and gives options that would read it. It gives none on a guess."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sqlglot import exp

from wilsonsql.declaration.tables import Column, Table
from wilsonsql.lifecycle.session import Session
from wilsonsql.syntax import dialects, expressions, names, shell
from wilsonsql.syntax.names import Name

_SAMPLE, _FEW = 10_000, 11
_UP = "up|like|yes|good|helpful|useful|positive|agree|true|love|thumbs?.?up|[uyt]|\\+1?|1"
_DOWN = (
    "down|(dis|un|not).?(like|agree|helpful|useful)|no|bad|negative|false|hate|thumbs?.?down"
    "|[dnf]|-1?|0"
)
#: Names of columns that say something else about a vote than its direction.
_ASIDE = re.compile("spam|delet|hid|ban|active|valid|verif|visib|weight|(user|voter|author).*id")
_SCALES = [(1, 5), (0.5, 5), (0, 5), (1, 10), (0, 10), (0, 100)]


def scale_for(low: float, high: float, *, of_means: bool = False) -> str:
    """The narrowest usual scale that has these ratings."""
    usual = [
        *[(0, 1)] * (of_means or 0 < high < 1),
        *(s for s in _SCALES if not (of_means and s[0] == 0.5)),
    ]
    ends = next((s for s in usual if s[0] <= low and high <= s[1]), (low, high))
    return "{:g}:{:g}".format(*ends)


@dataclass(frozen=True)
class VoteSample:
    session: Session
    dialect: str
    votes: Table
    #: The columns of `--item`, and the table that they refer to.
    item: Sequence[str]
    target: Name

    def _sql(self, node: exp.Expr) -> str:
        return dialects.render(node, self.dialect)

    def values(self, column: Column, where: str = "", *, whole: bool = False) -> dict[Any, int]:
        """How often each value comes in the first rows. It is empty if there are many values."""
        name = self.votes.name
        source = self._sql(exp.table_(name.name, name.schema, quoted=True)) + where
        rows = f"SELECT {self._sql(expressions.column(column.name))} AS v FROM {source}"
        with suppress(*self.session.errors), self.session.reading():  # some types have no order
            found = self.session.rows(
                f"SELECT v, COUNT(*) FROM ({rows}{'' if whole else f' LIMIT {_SAMPLE}'}) AS s "
                f"WHERE v IS NOT NULL GROUP BY v ORDER BY v LIMIT {_FEW + 1}"
            )
            if len(found) <= _FEW and all(len(str(value)) <= 40 for value, _ in found):
                return dict(found)
        return {}

    @cached_property
    def kind(self) -> Column | None:
        """The column that says which table a vote's item is in, if votes are for several."""
        stem = re.sub("_?(id|pk)$", "", self.item[0].lower())
        pattern = f"{re.escape(stem)}_?(type|kind|class)(_?id)?|content_?type(_?id)?"
        table = _letters(self.target.name)
        for column in self.votes.columns:
            name = column.name.lower()
            if re.fullmatch(pattern, name):
                return column
            values = self.values(column) if re.search("(type|kind|class)$", name) else {}
            if any(_names(str(value), table) for value in values):
                return column
        return None

    def kinds(self) -> tuple[str, list[str]]:
        """A line that lists the kinds of item, and options that keep the one that is ranked."""
        if not self.kind or len(counts := self.values(self.kind, whole=True)) < 2:
            return "", []
        words = {value: str(value) for value in counts}
        if self.kind.category == "number" and self.session.table(Name("django_content_type")):
            models = self.session.rows("SELECT id, app_label, model FROM django_content_type")
            words = {id_: f"{app}_{model}" for id_, app, model in models if id_ in counts}
        table = _letters(self.target.name)
        ours = [value for value, word in words.items() if _names(word, table)]
        column = names.spell(self.kind.name)
        fitting = ["--votes-where", f"{column} = {_literal(ours[0])}"] if len(ours) == 1 else []
        return _listing(column, counts), fitting

    def directions(self, columns: Sequence[Column] = ()) -> list[str]:
        """Lines: the values of each column that has only a few, and the options that read them."""
        keys = {name for unique in self.votes.uniques for name in unique.columns}
        kinds, only = self.kinds()
        lines = [kinds, "    Add --votes-where to keep one kind." * (not only)] if kinds else []
        for column in columns or self.votes.columns:
            is_aside = column.category in ("time", "instant", "sortable") or column == self.kind
            if not columns and (is_aside or column.name in {*self.item, *keys}):
                continue
            if counts := self.values(column):
                lines.append(_listing(names.spell(column.name), counts))
                if columns or not _ASIDE.search(column.name.lower()):
                    lines += [f"    {shell.join(*o, *only)}" for o in _options(column, [*counts])]
        intro = (
            f"Its first {_SAMPLE:,} rows hold these values. If they mean what they seem to, give:"
        )
        return [intro, *filter(None, lines)] if lines else []


def _letters(text: str) -> str:
    return re.sub("[^a-z0-9]", "", text.lower())


def _names(word: str, table: str) -> bool:
    """Whether a class, such as Post or App\\Models\\Story, is the one of the table's rows."""
    for name in {_letters(word), _letters(re.split(r"[\\:.]", word)[-1])} - {""}:
        if table in (name, f"{name}s", f"{name}es", f"{name[:-1]}ies"):
            return True
    return False


def _literal(value: object) -> str:
    return dialects.render(exp.Literal.string(value)) if isinstance(value, str) else str(value)


def _listing(column: str, counts: dict[Any, int]) -> str:
    shown = ((str(v).lower() if type(v) is bool else v, n) for v, n in counts.items())
    return f"  {column}: " + ", ".join(f"{value} ({n:,})" for value, n in shown)


def _options(column: Column, values: Sequence[Any]) -> Iterator[list[str]]:
    name = names.spell(column.name)
    if column.category == "boolean":
        yield ["--up-when", name, "--down-when", f"NOT {name}"]
    elif column.category == "number" and not any(isinstance(v, (str, bytes)) for v in values):
        low, high = float(values[0]), float(values[-1])
        if low < 0:
            yield ["--up-when", f"{name} > 0", "--down-when", f"{name} < 0"]
        elif set(values) <= {0, 1} and high:
            yield ["--up-when", f"{name} = 1", "--down-when", "false" if low else f"{name} = 0"]
        elif len(values) > 2 and high >= 4 and not re.search("id$|type|kind", name.lower()):
            scale = scale_for(low, high)
            yield ["--rating", name, *(["--levels", "5"] if scale == "1:5" else ["--scale", scale])]
    else:
        sides = [
            [_literal(v) for v in values if re.fullmatch(f"({side})(d|_?voted?)?", str(v).lower())]
            for side in (_UP, _DOWN)
        ]
        tests = [
            f"{name} IN ({', '.join(side)})"
            if side[1:]
            else f"{name} = {side[0]}"
            if side
            else "false"
            for side in sides
        ]
        if sides[0] and (sides[1] or len(sides[0]) == len(values)):
            yield ["--up-when", tests[0], "--down-when", tests[1]]
