"""Renders the function library from `sql/`.

`python -m wilsonsql.engines.postgresql.functions` prints the next migration: whatever `sql/`
renders that `migrations/` does not hold yet.

No function is STRICT or sets a search path, since either can stop PostgreSQL inlining it. Only
the scores with a prior call other functions of ours. With any other, a role needs no privilege on
our schema to write to a ranked table.

A PL/pgSQL function is compiled once in a session, under its first caller's search path, which
starts with that caller's temporary schema. So a body names a type only by keyword, or with its
schema.
"""

import itertools
import sys
from collections.abc import Iterator, Sequence

from sqlglot import exp

from wilsonsql.engines.postgresql import library
from wilsonsql.engines.postgresql.library import Function
from wilsonsql.engines.postgresql.text import indent
from wilsonsql.scores import counts, formulas
from wilsonsql.scores.counts import Count, Kind
from wilsonsql.scores.registry import SCORES, Score
from wilsonsql.syntax import dialects
from wilsonsql.syntax.expressions import call, fill

DOUBLE = "double precision"
_Z = fill("ABS(z)")  # either tail's quantile means the same interval
_KINDS = {
    "smallint": Kind.INTEGER,
    "integer": Kind.INTEGER,
    "bigint": Kind.INTEGER,
    DOUBLE: Kind.DOUBLE,
    "numeric": Kind.NUMERIC,
}
# Without the overloads on numeric, PostgreSQL's own cast would fail a write of 1e400.
_PAIRS = list(itertools.product((DOUBLE, "numeric"), repeat=2))
# Casting a timestamp or a date to timestamptz depends on the time zone, so each has an overload.
_TIMES = ("timestamp with time zone", "timestamp without time zone", "date")

# The times are ones that drivers can read; -infinity is not.
_LOWEST = {
    "smallint": "-32768",
    "integer": "-2147483648",
    "bigint": "-9223372036854775808",
    "numeric": "-Infinity",
    DOUBLE: "-Infinity",
    "boolean": "false",
    "date": "0001-01-02",
    "timestamp without time zone": "0001-01-02",
    "timestamp with time zone": "0001-01-02 00:00+00",
    "interval": "-100000 years",
    "uuid": "00000000-0000-0000-0000-000000000000",
}


def render() -> list[Function]:
    return [
        *_helpers(),
        *library.written_by_hand(),
        *(function for score in SCORES.values() for function in _score_functions(score)),
    ]


def _function(
    name: str, arguments: Sequence[str], returns: str, body: str, description: str
) -> Function:
    language = "plpgsql" if body.startswith("DECLARE") else "sql"
    return Function.parse(
        f"CREATE FUNCTION wilsonsql.{name}({', '.join(arguments)})\nRETURNS {returns}\n"
        f"LANGUAGE {language} IMMUTABLE PARALLEL SAFE\nAS $$\n{body}\n$$;",
        description,
    )


def _select(node: exp.Expr) -> str:
    return indent(f"SELECT {dialects.render(node, pretty=True)}")


def _parameters(score: Score, time: str = "") -> list[str]:
    return [
        f"created_at {time}" if name == "at" else f"{name} {DOUBLE} DEFAULT {default:g}"
        for name, default in score.parameters.items()
    ]


def _score_functions(score: Score) -> Iterator[Function]:
    if score.name == "stars":
        yield from _stars_functions(score)
        return
    pairs = list(_PAIRS)
    if score.name == "bayes":
        pairs.remove((DOUBLE, DOUBLE))  # that one is in sql/postgresql/
    else:  # an integer is quicker to clean, and its difference is exact
        pairs[:0] = [("integer", "integer"), ("bigint", "bigint")]
    for pair, time in itertools.product(pairs, _TIMES if "at" in score.parameters else [""]):
        types = dict(zip(("up", "down"), pair, strict=True))
        votes = {name: Count(exp.column(name), _KINDS[type_]) for name, type_ in types.items()}
        arguments = [f"{name} {type_}" for name, type_ in types.items()] + _parameters(score, time)
        description, result = _result(score, votes, time)
        yield _function(score.function, arguments, DOUBLE, _select(result), description)


def _result(score: Score, votes: dict[str, Count], time: str) -> tuple[str, exp.Expr]:
    if score.name == "bayes":
        arguments = [*(count.clean for count in votes.values()), *map(exp.column, score.parameters)]
        return "The Bayesian score, of numeric counts.", call(score.function, *arguments)
    values = {"z": _Z}
    if time:
        zoned = "created_at AT TIME ZONE 'UTC'" if time == _TIMES[0] else "created_at"
        values["seconds"] = counts.seconds(fill(zoned))
    for prior in score.parameters.keys() & {"prior_up", "prior_down"}:
        # For a constant prior the planner folds all this away.
        values[prior] = fill(
            f"CASE WHEN {prior} BETWEEN 1e-100 AND 1e100 THEN {prior} "
            f"ELSE LEAST(GREATEST(wilsonsql._check_positive({prior}, '{prior}'), 1e-100), 1e100) "
            "END"
        )
    return formulas.load(score.function)[0], formulas.expand(score.function, votes, values)


def _stars_functions(score: Score) -> Iterator[Function]:
    """In PL/pgSQL, because inlined, each count would be cleaned seven times over."""
    description = formulas.load(score.function)[0]
    names = {name: exp.column(name) for name in counts.MOMENTS}
    result = dialects.render(formulas.expand(score.function, {}, names | {"z": _Z}))
    for type_ in ("integer", DOUBLE, "numeric"):
        levels = [f"n{k}" for k in range(1, 6)]
        values = {f"clean_{n}": Count(exp.column(n), _KINDS[type_]).clean for n in levels}
        values |= counts.moments([exp.column(name) for name in values])
        variables = "".join(f"  {n} {DOUBLE} := {dialects.render(v)};\n" for n, v in values.items())
        body = f"DECLARE\n{variables}BEGIN\n  RETURN {result};\nEND"
        arguments = [f"{n} {type_}" for n in levels] + _parameters(score)
        yield _function(score.function, arguments, DOUBLE, body, description)
    count = dialects.render(Count(fill("levels[k]"), Kind.ANY).clean)
    body = (
        "DECLARE\n"
        + "".join(f"  {name} double precision := 0;\n" for name in ("n", *counts.MOMENTS))
        + "BEGIN\n  FOR k IN 1 .. cardinality(levels) LOOP\n"
        + f"    n := 1 + {count};\n"
        + "".join(f"    {m} := {m} + n{' * k' * p};\n" for p, m in enumerate(counts.MOMENTS))
        + f"  END LOOP;\n  RETURN {result};\nEND"
    )
    yield _function(
        score.function, ["levels anyarray", *_parameters(score)], DOUBLE, body, description
    )


def _helpers() -> Iterator[Function]:
    value = exp.column("value")
    for type_, kind in _KINDS.items():
        body = _select(Count(value, kind).exact)
        description = "A stored count as the scores read it: 0 if NULL, negative or not finite."
        yield _function("votes", [f"value {type_}"], type_, body, description)
    for type_ in (DOUBLE, "numeric"):
        body = _select(Count(value, _KINDS[type_]).signed)
        description = "A stored number that may be negative: 0 if NULL or not finite."
        yield _function("amount", [f"value {type_}"], DOUBLE, body, description)
        body = _select(Count(value, _KINDS[type_]).as_prior)
        description = "A stored prior as rankings read it: 1 unless it is positive and finite."
        yield _function("prior", [f"value {type_}"], DOUBLE, body, description)
    bodies = {type_: f"COALESCE(value, '{lowest}')" for type_, lowest in _LOWEST.items()}
    # An index entry that is too long would fail the application's write.
    bodies["text"] = "COALESCE(left(value, 200), '')"
    for type_, body in bodies.items():
        description = "A sort key that is never NULL, so that a row comparison skips no row."
        yield _function("tiebreak", [f"value {type_}"], type_, f"  SELECT {body}", description)


if __name__ == "__main__":
    sys.stdout.write(library.next_migration(render()))
