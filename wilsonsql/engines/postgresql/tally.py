"""What the templates in `sql/postgresql/tally/` must know of a ranking.

The tally has a row for each item that is ranked or has votes. It holds the item's counts, and a
copy of whatever else the order needs from the item's row or its prior's.
"""

import dataclasses
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sqlglot import exp

from wilsonsql.engines.postgresql import library, objects, text
from wilsonsql.engines.postgresql.layout import NULL_INDEX
from wilsonsql.engines.postgresql.tally_sources import TallySources
from wilsonsql.errors import UsageError
from wilsonsql.options import flag
from wilsonsql.scores.sources import Source, UpDown
from wilsonsql.syntax.expressions import column

_LINK_TABLES = ["link_backlog", "folded_links", "folded_votes"]
# A plan that is cached while a table is small must stay fit for when it is large.
_BY_INDEX = "SET jit = off SET enable_seqscan = off SET enable_bitmapscan = off"
_BY_LOOPS = "\nSET enable_hashjoin = off SET enable_mergejoin = off"


@dataclass(frozen=True)
class Tally(TallySources):
    def _scored(self, source: Source | None = None) -> dict[str, str]:
        """The counts to show, the score and the default tiebreak, over the tally's columns."""
        layout, ranking = self.layout, self.layout.ranking
        if not (source or self.counts):
            source = ranking.source.over([column(name) for name in self._counters])
        arguments = {name: column(name) for name in ranking.row_arguments}
        nodes = layout.scored(source or ranking.source, arguments)
        kept = ((name, node) for name, node in nodes.items() if name not in layout.own_order)
        scored = {name.lstrip("\0"): layout.sql(node) for name, node in kept}
        if not self._own_scores:
            return scored
        function = f"wilsonsql.{ranking.method.function}("
        plain = {name: re.sub(r"wilsonsql\.votes\((\w+)\)", r"\1", v) for name, v in scored.items()}
        return plain | {"score": plain["score"].replace(function, f"{objects.TALLY_SCORER}(")}

    @property
    def _count_type(self) -> str:
        votes = self.layout.ranking.vote_rows
        return "numeric" if votes and (votes.half_life or votes.is_weighted) else "bigint"

    @cached_property
    def _own_scores(self) -> list[library.Function]:
        """Plain counts of votes need no cleaning, and only the library's overload for bigint."""
        ranking = self.layout.ranking
        if (
            self.counts != ["up", "down"]
            or self._count_type != "bigint"
            or self.layout.has_own_scorer
        ):
            return []
        name = ranking.method.function
        return [
            dataclasses.replace(
                f, sql=f.sql.replace(f"wilsonsql.{name}(", f"{objects.TALLY_SCORER}(", 1)
            )
            for f in library.named([name])
            if f.name == name and f.arguments[0][1] == "bigint"
        ]

    @cached_property
    def _derived(self) -> dict[str, str]:
        """The columns that are worked out from the others, and indexed."""
        ranking, counts = self.layout.ranking, self.counts
        if not self.half_life:
            scored = self._scored()
            if "tiebreak" in scored:
                scored["tiebreak"] = f"({scored['tiebreak']})::float8"
            live = [*ranking.counts_shown, *["score"] * ranking.method.ages]
            return {name: sql for name, sql in scored.items() if name not in live}
        if ranking.method.name == "stars":
            favourable = counts[(len(counts) + 1) // 2 :]
        else:
            favourable = counts[1:] if counts[0] == "n1" else counts[:1]
        key = f"decay_key({' + '.join(favourable)}, {' + '.join(counts)}, clock, future_votes)"
        weights = {f"{count}_weight": f"{count}::float8" for count in counts}  # quicker to read
        return (
            weights
            | {"decay_key": key}
            | ({"ceiling": self._best("1")} if ranking.row_arguments else {})
        )

    def _orders(self) -> Iterator[str]:
        """The keys and the condition of each index."""
        layout, ranking = self.layout, self.layout.ranking
        names = dict(zip(ranking.identity_columns, self._copies, strict=False))
        for role, (fixed, order) in layout.orders.items():
            orders = [order]
            if self.half_life and role == "index":
                pin, tiebreak = (
                    [name] * (name in layout.own_order) for name in ("pinned", "tiebreak")
                )
                orders = [[*pin, "\0decay_key", *tiebreak, *ranking.key_columns]]
                orders += [[*pin, "\0ceiling"]] * ("ceiling" in self._derived)
            for each in orders:
                descending = (f"{names.get(name) or name.lstrip(chr(0))} DESC" for name in each)
                keys = ", ".join([*(names[name] for name in fixed), *descending])
                last = role == NULL_INDEX and names[ranking.within_columns[-1]]
                yield f"({keys}) WHERE is_ranked{f' AND {last} IS NULL' if last else ''}"

    def _best(self, favourable: str) -> str:
        """The highest score that a row with so many favourable votes can have."""
        if self.layout.ranking.method.name == "stars":
            top = len(self.counts)
            return f"({top} * {favourable} + {top * (top + 1) // 2}) / ({favourable} + {top})"
        inputs = [("", exp.var(f"{n}::float8")) for n in (favourable, "0")]
        return self._scored(UpDown(inputs))["score"]

    @cached_property
    def variables(self) -> dict[str, Any]:
        layout, ranking, sources = self.layout, self.layout.ranking, self.sources
        keys, counts, derived, decays = self.keys, self.counts, self._derived, bool(self.half_life)
        parents = self._columns(ranking.within_columns)
        sought = [*ranking.within_columns, *filter(None, [ranking.reply_column])]
        parent_reads = dict(zip(self._columns(sought), map(layout.quote, sought), strict=True))
        prior_values, link_tables = list(self._priors), _LINK_TABLES * bool(self.via)
        columns = [*self._copies, *prior_values, "is_ranked", *counts]
        columns += [*["clock", "future_votes"] * decays, *derived]
        pinned, own_tiebreak = "pinned" in layout.own_order, "tiebreak" in layout.own_order
        live = self._scored()
        shown = [f"t.{name}" for name in self._columns(ranking.identity_columns)]
        for name in ranking.own_columns:
            if name in derived or live.get(name, name) == name:
                shown.append(f"t.{name}")
            else:
                shown.append(f"now.{name}" if decays else f"{live[name]} AS {name}")
        is_kept = [f"abs({count}) >= 1e-105" if decays else f"{count} <> 0" for count in counts]
        return {
            "sources": list(sources.values()),
            "guarded": []
            if ranking.show_totals
            else [sources[r] for r in list(ranking.tables)[1:]],
            "via": self.via,
            "link_tables": link_tables,
            "sign": self.sign,
            "own_scores": self._own_scores,
            "keys": keys,
            "item_columns": list(self._copies),
            "copies": list(self._copies)[len(keys) :],
            "parents": parents,
            "parent_names": [f"parent_{n}" for n in range(1, len(parents) + 1)],
            "parent_reads": parent_reads,
            "counts": counts,
            "count_type": self._count_type,
            "priors": bool(ranking.prior_table),
            "prior_keys": self._columns(ranking.prior_key_columns),
            "prior_values": prior_values,
            "derived": derived,
            "columns": columns,
            "orders": list(self._orders()),
            "own_tables": ["backlog", "tally", *link_tables, *["prior_rows"] * bool(prior_values)],
            "is_kept": " OR ".join(["is_ranked", *is_kept, *["future_votes IS NOT NULL"] * decays]),
            "shown": shown,
            "shown_names": [*self._columns(ranking.identity_columns), *ranking.own_columns],
            "item_name": ranking.vote_rows.item[0]
            if ranking.vote_rows and not ranking.item_as
            else "",
            "via_name": ranking.via_key_columns[0] if ranking.via else "",
            "by_index": _BY_INDEX + _BY_LOOPS * bool(prior_values or self.via),
            "gravity": ranking.arguments.get("gravity"),
            "as_it_is": str,
            "decays": decays,
            "now": f"{layout.now} / {self.half_life!r}",
            "live": live,
            "live_types": {name: "numeric" if name == "ratings" else "float8" for name in live},
            "arguments": list(ranking.row_arguments),
            "pinned": pinned,
            "own_tiebreak": own_tiebreak,
            "bound_column": "ceiling" if "ceiling" in derived else "decay_key",
            "best_score": decays and self._best("votes"),
            # Wilson's rounding error is relative, and that of the Bayesian fit is absolute.
            "safe_bar": "bar * (1 - 1e-9)" if ranking.method.name == "wilson" else "bar - 1e-8",
        }

    def _render(self, template: str, **more: Any) -> str:
        return text.render(f"tally/{template}", **self.variables, **more)

    @property
    def fingerprint(self) -> object:
        """All that decides what the tally's tables hold."""
        tables = re.sub(r"--.*|\s", "", self._render("storage"))
        sources = [(list(s.outputs.values()), s.conditions) for s in self.sources.values()]
        fit = self.layout.has_own_scorer and (self.layout.ranking.risk, library.latest())
        return tables, sources, self._derived, fit

    @property
    def home(self) -> str:
        """SQL for the name of its schema."""
        layout = self.layout
        if layout.target.schema:
            return text.literal(layout.name("tally").name)
        seed = f"convert_to(current_schema() || '{layout.checksums['tally']}', 'UTF8')"
        return (
            f"'{objects.schema_stem(layout.label)}'\n    || left(encode(sha256({seed}), 'hex'), 12)"
        )

    def require_free_names(self) -> None:
        """A script finds a table by the search path, on which the private schema comes first."""
        own = re.findall(r"CREATE [A-Z ]*(?:TABLE|VIEW|TYPE|SEQUENCE) (\w+)", self.schema(""))
        for role, name in self.layout.ranking.tables.items():
            if not name.schema and name.name in own:
                raise UsageError(
                    f"The tally has an object of its own called {name}.",
                    f"Name yours with its schema, as in {flag(role)} public.{name}.",
                )

    def schema(self, stamp: str, *, replace: bool = False) -> str:
        """The statement that makes its schema, or renews what is in it.

        With no stamp it is only to be read, and leaves out a fitted function.
        """
        ranking = self.layout.ranking
        bound = ["sources", *["links"] * bool(self.via), "counts", "triggers", "reading"]
        search = "best_items" if self.half_life else "aging_items"
        return self._render(
            "schema",
            replaced=replace and self.layout.target,
            home=self.home,
            storage=self._render("storage"),
            procedural=[*map(self._render, ["writing", "folding", "health"])],
            bound=[*map(self._render, bound)],
            top=ranking.moves and [*map(self._render, [search, "top_helpers"])],
            own_triggers=self._render("own_triggers"),
            checksums=text.render("tally/checksums", home="home::regnamespace"),
            scorer=stamp and self.layout.scorer and self.layout.scorer_definition(),
            stamp=stamp,
        )

    def select(self, rows: str) -> str:
        """The view's query, over `wilsonsql_rows` or some of them."""
        layout, ranking = self.layout, self.layout.ranking
        values = {name: f"tally.{layout.quote(name)}" for name in layout.columns}
        for name in ranking.identity_columns:
            values[name] = f"tally.{layout.quote(self._own(name))}"
        values |= dict.fromkeys(filter(None, [ranking.score_column]), "tally.score")
        if not (ranking.extra_columns or layout.aliases) and all(
            v == f"tally.{layout.quote(n)}" for n, v in values.items()
        ):
            return f"SELECT {', '.join(map(layout.quote, values))} FROM {rows} AS tally"
        join = ""
        if ranking.extra_columns:
            read = {f"key_{n}": column(name) for n, name in enumerate(ranking.key_columns, 1)}
            same = " AND ".join(
                f"item.{a} = tally.{b}" for a, b in zip(read, self.keys, strict=True)
            )
            for n, (name, node) in enumerate(ranking.extra_columns.items(), 1):
                read[f"column_{n}"], values[name] = node, f"item.column_{n}"
            listed = ", ".join(f"{layout.sql(node)} AS {name}" for name, node in read.items())
            join = f"\nLEFT JOIN (SELECT {listed} FROM {layout.table()}) AS item ON {same}"
        return f"{layout.outputs(values)}\nFROM {rows} AS tally{join}"

    def top(self, comment: str) -> str:
        """The statements that make the function `NAME_top`."""
        layout = self.layout
        order = layout.ranking.order[: -len(self.keys)] + self.keys
        return self._render(
            "top",
            name=layout.name("top"),
            view=layout.target,
            select=self.select(
                f"wilsonsql_top({', '.join(['n', *self.variables['parent_names']])})"
            ),
            order=[f"tally.{name}" for name in order],
            comment=comment,
        )
