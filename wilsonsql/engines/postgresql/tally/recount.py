"""Reads a tallied ranking's rows beside the user's own tables, for `verify`."""

import itertools
from collections.abc import Iterator, Mapping, Sized
from operator import itemgetter

from wilsonsql.engines.postgresql.found import Relation
from wilsonsql.engines.postgresql.reading import Reader
from wilsonsql.engines.postgresql.session import Session
from wilsonsql.engines.postgresql.tally.shape import NOW, Shape, listed
from wilsonsql.lifecycle.audit import Item
from wilsonsql.options import Role
from wilsonsql.syntax import dialects
from wilsonsql.syntax.names import quote


def items(
    session: Session, reader: Reader, shape: Shape, tables: Mapping[Role, Relation]
) -> Iterator[Item]:
    """One statement, so one snapshot. It reads none of the views that feed the tally."""
    ranking, layout, keys = shape.ranking, shape.layout, listed(shape.keys)
    copies = {c: quote(c) for c in ranking.within_columns}
    copies |= {name: layout.columns[name] for name in layout.own_order}
    inputs = [] if ranking.votes else [layout.sql(node) for _, node in ranking.source.inputs]
    arguments = list(layout.stored_arguments.values())

    def rows(role: Role, condition: str | None, **outputs: list[str]) -> str:
        named = (
            f"{v} AS {stem}_{n}"
            for stem, values in outputs.items()
            for n, v in enumerate(values, 1)
        )
        return f"(SELECT {listed(named)} FROM {tables[role].name.sql} WHERE {condition or 'true'})"

    def columns(stem: str, values: Sized) -> list[str]:
        return [f"{stem}_{n}" for n in range(1, len(values) + 1)]

    source = rows(
        "table",
        " AND ".join(
            [
                f"({layout.condition or 'true'})",
                *(f"{quote(c)} IS NOT NULL" for c in ranking.key_columns),
            ]
        ),
        key=[*map(quote, ranking.key_columns)],
        copy=list(copies.values()),
        input=inputs,
        prior_key=[*map(quote, ranking.prior_key_columns)],
        argument=[] if ranking.prior_table else arguments,
    )
    source = f"(SELECT true AS present, * FROM {source} AS s) AS s"
    if ranking.prior_table:
        priors = rows(
            "prior_table",
            None,
            prior_key=[*map(quote, ranking.prior_table_key_columns)],
            argument=arguments,
        )
        source += f" LEFT JOIN {priors} AS p USING ({listed(shape.prior_keys)})"
    shown = [f"{name}::float8" for name in reader.names(["score", *ranking.counts_shown])]
    outputs = reader.names(ranking.key_columns) + reader.names(list(copies)) + shown
    aliases = shape.keys + columns("seen", copies) + columns("shown", shown)
    joins = [
        f"FULL JOIN (SELECT {listed(outputs)} FROM {reader.view.name.sql}) "
        f"AS v ({listed(aliases)}) USING ({keys})"
    ]
    current = " IS NOT DISTINCT FROM ".join(
        f"ROW({listed(columns(side, copies))})" for side in ("copy", "seen")
    )
    votes = _votes(shape, tables, joins) if ranking.vote_rows else []
    selected = columns("shown", shown) + columns("input", inputs) + columns("argument", arguments)
    query = (
        f"SELECT concat_ws(', ', {keys}), present, {current if copies else 'true'}, "
        f"{listed(selected + votes)}, ROW({keys})::text "
        f"FROM {source} {' '.join(joins)} ORDER BY {keys}"
    )
    a, b, c = itertools.accumulate([3 + len(shown), len(inputs), len(arguments)])
    for _, group in itertools.groupby(session.stream(query), itemgetter(-1)):
        row = next(group)
        cast = (r[c:-1] for r in itertools.chain([row], group) if votes and r[c] is not None)
        seen = None if row[3] is None else row[3:a]
        yield Item(row[0], row[a:b] if row[1] else None, row[b:c], seen, None, row[2], cast)


def _votes(shape: Shape, tables: Mapping[Role, Relation], joins: list[str]) -> list[str]:
    """Adds a join to each item's groups of like votes, and gives the columns to select of them."""
    votes = shape.ranking.vote_rows
    assert votes
    clauses = {option: dialects.render(node) for option, node in votes.clauses.items()}
    time = f"EXTRACT(EPOCH FROM {clauses['--at']})::float8" if votes.half_life else "0::float8"
    outputs = [*map(quote, votes.item), f"({clauses.get('--weight', 1)}) + 0", time]
    outputs += [
        f"({dialects.render(condition)}) IS TRUE" for condition in votes.conditions.values()
    ]
    meets = [f"meets_{level}" for level in votes.conditions]
    keys = listed(shape.keys)
    joins.append(
        f"LEFT JOIN (SELECT {listed(outputs)}, count(*) FROM {tables['votes'].name.sql} "
        f"WHERE {clauses.get('--votes-where', 'true')} "
        f"GROUP BY {listed(str(n) for n in range(1, len(outputs) + 1))}) "
        f"AS cast_votes ({keys}, weight, time, {listed(meets)}, number) USING ({keys})"
    )
    age = "NULL"
    if votes.half_life:
        # A row that was written after this transaction began is shown as of that write.
        joins.append(
            f"LEFT JOIN (SELECT {keys}, clock FROM {shape.full('rows')}) AS t USING ({keys})"
        )
        age = f"greatest({NOW}, clock) - time"
    return ["number", "weight", age, *meets]


def faults(session: Session, shape: Shape) -> Iterator[str]:
    """What is wrong with the tally's rows that the view does not show. Only its owner can tell."""
    drift = shape.full("drift")
    readable = "SELECT has_table_privilege(to_regclass($1), 'SELECT') AND NOT pg_is_in_recovery()"
    if not session.value(readable, drift):
        return
    same_key = f"({listed(shape.keys)}) = ({listed(shape.keys, 'd.{}')})"
    hidden = f"NOT EXISTS (SELECT FROM {shape.full()} WHERE listed AND {same_key})"
    if count := session.value(f"SELECT count(*) FROM {drift} AS d WHERE NOT stale AND {hidden}"):
        yield f"{count:,} items that the view does not show have a wrong tally"
    if session.value(f"SELECT count(*) FROM {shape.full('pending')}"):
        yield "a repair was interrupted"
