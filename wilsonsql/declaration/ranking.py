"""The ranking: a name, a source of votes, a score and an order."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sqlglot import exp

from wilsonsql import options
from wilsonsql.declaration.votes import Votes
from wilsonsql.errors import UsageError
from wilsonsql.options import Group, RankingOptions, Role, field_of, flag
from wilsonsql.scores import registry, sources
from wilsonsql.scores.scoring import Scoring
from wilsonsql.syntax import dialects, durations, expressions, names, parsing, shell
from wilsonsql.syntax.names import Name

#: The fields that default to the primary key of a table.
KEYS: dict[str, Role] = {"key": "table", "prior_table_key": "prior_table"}


@dataclass(frozen=True)
class Ranking(Scoring, RankingOptions):
    """A ranking's declaration. Each field is the `create` option of the same name.

    Names and expressions are written as in SQL. Raises `UsageError` if the fields do not fit
    together.
    """

    def __post_init__(self) -> None:
        super().__post_init__()
        _ = self.view_name, self.score_column, self.extra_columns
        self._check_combinations()
        for role in self.tables:
            for option, node in self.indexed(role):
                if expressions.changes_by_itself(node):
                    raise expressions.not_immutable(option, dialects.render(node))

    def _check_combinations(self) -> None:
        if bool(self.prior_table) != bool(self.prior_key) or (
            self.prior_table and not self.row_arguments.keys() & {"prior_up", "prior_down"}
        ):
            raise UsageError(
                "--prior-table, --prior-key and a prior that reads that table go together.",
                "For example: --score bayes --prior-table authors --prior-key author_id "
                "--prior-up good_posts --prior-down bad_posts.",
            )
        if self.prior_table_key and len(self.prior_table_key_columns) != len(
            self.prior_key_columns
        ):
            raise UsageError(
                f"--prior-key does not match that table's key, {','.join(self.prior_table_key)}.",
                "Give one column of the items for each column of that key, in the same order.",
            )
        if self.tallied and self.score_column in [
            *self.key_columns,
            *self.within_columns,
            *self.counts_shown,
            "tiebreak",
            "pinned",
            *self.extra_columns,
        ]:
            raise UsageError(
                f"The view already has a column called {self.column}.",
                "Give --column another name.",
            )
        if self.show_totals and not self.tallied:
            raise UsageError("--show-totals needs --votes or --prior-table.", "Leave it out.")
        if self.vote_rows and self.key and len(self.item) != len(self.key_columns):
            raise UsageError(
                f"--item {','.join(self.item)} does not match the key {','.join(self.key)}.",
                "Give one column of the votes for each column of the key, in the same order.",
            )
        if self.half_life is None:
            return
        if not self.method.decays:
            takers = ", ".join(s.name for s in registry.SCORES.values() if s.decays)
            raise UsageError(
                f"The score {self.method.name} does not take --half-life.",
                f"Choose a score that does: {takers}.",
            )
        if self.column:
            raise UsageError(
                "A score that decays changes all the time, so no column can store it.",
                "Leave out --column, and read the view or its _top function.",
            )
        names.column_name(names.spell(self.top_function), "With _top added, the ranking's name")

    def _role_of(self, option: str) -> Role:
        """The table that an option's expression reads."""
        role = "votes" if option == "--at" and self.half_life else options.of(option).table
        return role if role in self.tables else "table"

    def parse(self, text: str, option: str) -> exp.Expr:
        return self._unqualified(super().parse(text, option), option)

    def _unqualified(self, node: exp.Expr, option: str) -> exp.Expr:
        table = self.tables[self._role_of(option)]
        for column in node.find_all(exp.Column):
            if column.table and column.table != table.name:
                raise UsageError(
                    f"{option} reads {column.table}.{column.name}, of another table.",
                    f"Use only the columns of {table}.",
                )
            column.set("table", None)
            column.set("db", None)
        return node

    @cached_property
    def view_name(self) -> Name:
        return Name.parse(self.name, "The ranking's name")

    @property
    def top_function(self) -> str:
        return f"{self.view_name.name}_top"

    @cached_property
    def tables(self) -> dict[Role, Name]:
        roles: tuple[Role, ...] = ("table", "votes", "prior_table")
        texts = {role: getattr(self, role) for role in roles}
        return {r: Name.parse(text, flag(r)) for r, text in texts.items() if text is not None}

    @property
    def table_name(self) -> Name:
        return self.tables["table"]

    @property
    def tallied(self) -> bool:
        """Whether the score needs more than the item's own row, and so a table of its own."""
        return len(self.tables) > 1

    @cached_property
    def method(self) -> registry.Score:
        return registry.find("stars") if self.rating and self.score is None else super().method

    @cached_property
    def vote_rows(self) -> Votes | None:
        if self.votes is None:
            given = self.values_in(Group.VOTE_ROWS)
            if stray := next((o for o in given if options.of(o).table == "votes"), None):
                raise UsageError(
                    f"{stray} is for votes that are kept one to a row.",
                    "Name their table with --votes, or leave it out.",
                )
            return None
        if stray := next(iter(self.values_in(Group.COUNTERS)), None):
            raise UsageError(
                f"{stray} reads a counter, and --votes counts rows.",
                "Give one or the other. For rows, --up-when and --down-when tell the direction.",
            )
        decays = self.half_life is not None
        clauses = (row.flag for row in options.expressions_over("votes") if not row.is_list)
        return Votes(
            self.tables["votes"],
            [names.column_name(text, "--item") for text in self.item],
            self.given(*clauses, *["--at"] * decays),
            self.levels,
            durations.seconds(str(self.half_life), "--half-life") if decays else None,
        )

    @cached_property
    def source(self) -> sources.Source:
        if self.vote_rows:
            return self.vote_rows.source(as_shares=self.method.name != "stars")
        return super().source

    @property
    def _row_time(self) -> exp.Expr | None:
        return super()._row_time if self.half_life is None else None

    def _column_names(self, field: str) -> list[str]:
        return list(dict.fromkeys(names.column_name(t, flag(field)) for t in getattr(self, field)))

    @cached_property
    def key_columns(self) -> list[str]:
        return self._column_names("key")

    @cached_property
    def within_columns(self) -> list[str]:
        return self._column_names("within")

    @property
    def identity_columns(self) -> list[str]:
        """The key, then the parents that are no part of it. The view starts with these."""
        return list(dict.fromkeys(self.key_columns + self.within_columns))

    @cached_property
    def prior_key_columns(self) -> list[str]:
        return self._column_names("prior_key")

    @cached_property
    def prior_table_key_columns(self) -> list[str]:
        return self._column_names("prior_table_key")

    @cached_property
    def score_column(self) -> str | None:
        return None if self.column is None else names.column_name(self.column, "--column")

    @cached_property
    def clauses(self) -> dict[str, exp.Expr]:
        """Those of `--where`, `--first` and `--tiebreak` that were given."""
        return self.given("--where", "--first", "--tiebreak")

    @property
    def order(self) -> list[str]:
        """The view's columns that give the order. All descend, so one row comparison pages."""
        pinned = ["pinned"] if self.first is not None else []
        return [*pinned, "score", "tiebreak", *self.key_columns]

    @property
    def counts_shown(self) -> list[str]:
        """The view's columns that tell how many votes a row has."""
        return ["ratings"] if self.method.name == "stars" else ["up", "down"]

    @cached_property
    def extra_columns(self) -> dict[str, exp.Expr]:
        """`--columns` by name, less those that the view shows anyway."""
        own = [*self.counts_shown, "score", "tiebreak", *(["pinned"] if self.first else [])]
        shown = {name: expressions.column(name) for name in self.key_columns + self.within_columns}
        if clash := next((name for name in shown if name in own), None):
            raise UsageError(
                f"The view needs the name {clash} for its own column, so it cannot be a key or "
                "a --within column.",
                "Rename the table's column, or choose another.",
            )
        extra: dict[str, exp.Expr] = {}
        for text in self.columns:
            name, node = parsing.parse_output(text, "--columns")
            node = self._unqualified(node, "--columns")
            if (shown | extra).get(name) == node or (
                name in own and (f"--{name}", node) in self.source.inputs
            ):
                continue
            if name in own or name in shown or name in extra:
                raise UsageError(
                    f"The view already has a column called {name}.",
                    f"Give yours another name: --columns '{names.spell(name)} AS some_name'.",
                )
            extra[name] = node
        return extra

    def indexed(self, role: Role = "table") -> list[tuple[str, exp.Expr]]:
        """Every expression over one of the tables that the order depends on, with its option."""
        named = {"--key": self.key_columns, "--within": self.within_columns}
        named["--prior-key"] = self.prior_key_columns
        named["--prior-table-key"] = self.prior_table_key_columns
        everything = [
            *((option, expressions.column(c)) for option, listed in named.items() for c in listed),
            *(self.vote_rows.expressions if self.vote_rows else self.source.inputs),
            *((flag(name), node) for name, node in self.row_arguments.items()),
            *self.clauses.items(),
        ]
        return [(option, node) for option, node in everything if self._role_of(option) == role]

    def expressions(self, role: Role = "table") -> list[tuple[str, exp.Expr]]:
        """Every expression over one of the tables, with its option."""
        extra = self.extra_columns.values() if role == "table" else ()
        return [*self.indexed(role), *(("--columns", node) for node in extra)]

    def columns_read(self, role: Role = "table") -> list[str]:
        return expressions.columns_of(node for _, node in self.expressions(role))

    def options(self) -> dict[str, Any]:
        """The fields that differ from their defaults: `Ranking(**options)` is this ranking."""
        values = {f.name: getattr(self, f.name) for f in dataclasses.fields(self)}
        given = {f.name for f in dataclasses.fields(self) if values[f.name] != f.default}
        leading = ("name", "table", "votes", "item", "up_when", "down_when", "rating", "levels")
        return {name: values[name] for name in (*leading, *values) if name in given}

    def updated(self, changes: Mapping[str, Any]) -> "Ranking":
        return dataclasses.replace(self, **changes)

    def command(self) -> str:
        """The shell command that creates this ranking."""
        words = ["wilsonsql", "create", self.name]
        for field, value in self.options().items():
            if value is True:
                words.append(flag(field))
            elif field != "name":
                words += [flag(field), ",".join(value) if isinstance(value, tuple) else str(value)]
        return shell.join(*words)

    def with_columns_renamed(self, renames: Mapping[str, str], role: Role = "table") -> "Ranking":
        def rewrite(text: str, field: str) -> str:
            if field == "columns":
                name, node = parsing.parse_output(text, flag(field))
            else:
                name, node = "", parsing.parse(text, flag(field))
            node = self._unqualified(node, flag(field))
            if not renames.keys() & set(expressions.columns_of([node])):
                return text
            columns = {old: expressions.column(new) for old, new in renames.items()}
            node = expressions.substitute(node, columns)
            sql = names.spell(node.name) if isinstance(node, exp.Column) else dialects.render(node)
            return f"{sql} AS {names.spell(name)}" if name else sql

        given = self.options()
        for field in given.keys() & {field_of(option) for option, _ in self.expressions(role)}:
            value = given[field]
            many = isinstance(value, tuple)
            given[field] = [rewrite(v, field) for v in value] if many else rewrite(value, field)
        return Ranking(**given)
