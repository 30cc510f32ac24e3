"""Renders the function library from `sql/`.

`python -m wilsonsql.engines.postgresql.functions` prints the next migration: whatever `sql/`
renders that `migrations/` does not hold yet.

No function is STRICT or sets a search path, since either would stop PostgreSQL inlining it or slow
each call. A PL/pgSQL function is compiled once in a session, under its first caller's search path,
which starts with that caller's temporary schema. So its body names a type only by keyword, or with
its schema.
"""

import itertools
import sys
from collections.abc import Iterable, Iterator, Sequence

from sqlglot import exp

from wilsonsql import resources
from wilsonsql.engines.postgresql import installer, library, text
from wilsonsql.engines.postgresql.library import Function
from wilsonsql.scores import counts, formulas
from wilsonsql.scores.counts import Count, Kind
from wilsonsql.scores.registry import SCORES, Score
from wilsonsql.syntax import dialects, formatting
from wilsonsql.syntax.expressions import call, fill

DOUBLE = "float8"
# Either tail's quantile means the same interval.
_Z = exp.Anonymous(this="abs", expressions=[exp.column("z")])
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
    by_hand = (
        function
        for path in sorted((resources.SQL / "postgresql" / "library").glob("*.sql"))
        for function in library.parse(_wrapped(path.read_text(encoding="utf-8")))
    )
    scores = (function for score in SCORES.values() for function in _score_functions(score))
    return [*_helpers(), *by_hand, *scores]


def _wrapped(sql: str) -> str:
    return formatting.wrap(sql, width=formatting.WIDTH - 2)  # a script indents it


def _function(template: str, description: str, **values: object) -> Function:
    [function] = library.parse(_wrapped(f"-- {description}\n{text.render(template, **values)};"))
    return function


def _expression(
    name: str, arguments: Sequence[str], returns: str, result: exp.Expr, description: str
) -> Function:
    def briefly(node: exp.Expr) -> exp.Expr:
        if not (isinstance(node, exp.Cast) and node.is_type("double")):
            return node
        value = node.this.transform(briefly)
        form = "({})" if isinstance(value, exp.Binary) else "{}"
        return exp.var(f"{form.format(dialects.render(value))}::{DOUBLE}")

    sql = dialects.render(result.transform(briefly))
    return _function(
        "expression_function",
        description,
        name=name,
        arguments=arguments,
        returns=returns,
        result=sql,
    )


def _parameters(score: Score, time: str = "") -> list[str]:
    return [
        f"created_at {time}" if name == "at" else f"{name} {DOUBLE} = {default:g}"
        for name, default in score.parameters.items()
    ] + [f"as_of {_TIMES[0]} = CURRENT_TIMESTAMP"] * score.ages


def _score_functions(score: Score) -> Iterator[Function]:
    if score.name == "stars":
        yield from _stars_functions(score)
        return
    pairs = list(_PAIRS)
    if score.name == "bayes":
        pairs.remove((DOUBLE, DOUBLE))  # that one is in sql/postgresql/library/
    elif score.ages:  # no index holds it, so it can fail no write
        pairs = [(DOUBLE, DOUBLE)]
    else:  # an integer is quicker to clean, and its difference is exact
        pairs[:0] = [("integer", "integer"), ("bigint", "bigint")]
    for pair, time in itertools.product(pairs, _TIMES if "at" in score.parameters else [""]):
        types = dict(zip(("up", "down"), pair, strict=True))
        votes = {name: Count(exp.column(name), _KINDS[type_]) for name, type_ in types.items()}
        arguments = [f"{name} {type_}" for name, type_ in types.items()] + _parameters(score, time)
        description, result = _result(score, votes, time)
        yield _expression(score.function, arguments, DOUBLE, result, description)


def _result(score: Score, votes: dict[str, Count], time: str) -> tuple[str, exp.Expr]:
    if score.name == "bayes":
        arguments = [*(count.clean for count in votes.values()), *map(exp.column, score.parameters)]
        return "The Bayesian score: the 1 / (1 + risk) quantile of the beta posterior.", call(
            score.function, *arguments
        )
    if score.function.startswith("wilson") and len({c.kind for c in votes.values()}) > 1:
        # A clean numeric fits in a double. Such a call is not inlined, but this pair is rare, and
        # every migration carries it.
        doubles = (
            fill("CAST(x AS DOUBLE)", x=call("votes", exp.column(n)))
            if c.kind is Kind.NUMERIC
            else exp.column(n)
            for n, c in votes.items()
        )
        return formulas.load(score.function)[0], call(score.function, *doubles, exp.column("z"))
    values: dict[str, exp.Expr] = {"z": _Z}
    if score.ages:
        values["seconds"] = call("_seconds", exp.column("created_at"))
        values["now"] = call("_seconds", exp.column("as_of"))
        values["net"] = fill("u - d", u=votes["up"].clean, d=votes["down"].clean)
        values["gravity"] = exp.column("gravity")
    elif time:
        values["seconds"] = _seconds(time)
    for prior in score.parameters.keys() & {"prior_up", "prior_down"}:
        # For a constant prior the planner folds all this away.
        values[prior] = fill(
            f"CASE WHEN {prior} BETWEEN 1e-100 AND 1e100 THEN {prior} "
            f"ELSE LEAST(GREATEST(wilsonsql._check_positive({prior}, '{prior}'), 1e-100), 1e100) "
            "END"
        )
    return formulas.load(score.function)[0], formulas.expand(score.function, votes, values)


def _seconds(time: str) -> exp.Expr:
    zoned = "created_at AT TIME ZONE 'UTC'" if time == _TIMES[0] else "created_at"
    return counts.seconds(fill(zoned))


def _stars_functions(score: Score) -> Iterator[Function]:
    description = formulas.load(score.function)[0]
    names = {name: exp.column(name) for name in counts.MOMENTS}
    result = dialects.render(formulas.expand(score.function, {}, names | {"z": _Z}))

    def function(arguments: list[str], variables: dict[str, str], level: str = "") -> Function:
        arguments += _parameters(score)
        values = {"arguments": arguments, "variables": variables, "level": level, "result": result}
        return _function("stars_lower", description, **values)

    for type_ in ("integer", DOUBLE, "numeric"):
        levels = [f"n{k}" for k in range(1, 6)]
        values = {f"clean_{n}": Count(exp.column(n), _KINDS[type_]).clean for n in levels}
        values |= counts.moments([exp.column(name) for name in values])
        variables = {name: dialects.render(node) for name, node in values.items()}
        yield function([f"{n} {type_}" for n in levels], variables)
    level = dialects.render(Count(fill("levels[k]"), Kind.ANY).clean)
    yield function(["levels anyarray"], dict.fromkeys(("n", *counts.MOMENTS), "0"), level)


def _helpers() -> Iterator[Function]:
    value = exp.column("value")
    description = "A stored count as the scores read it: 0 if NULL, negative or not finite."
    for type_, kind in _KINDS.items():
        yield _expression("votes", [f"value {type_}"], type_, Count(value, kind).exact, description)
    for type_ in (DOUBLE, "numeric"):
        count, arguments = Count(value, _KINDS[type_]), [f"value {type_}"]
        description = "A stored number that may be negative: 0 if NULL or not finite."
        yield _expression("amount", arguments, DOUBLE, count.signed, description)
        description = "A stored prior as rankings read it: 1 unless it is positive and finite."
        yield _expression("prior", arguments, DOUBLE, count.as_prior, description)
    description = "Seconds since 1970, from -1e13, which is also no time, to 1e13."
    for time in _TIMES:
        yield _expression("_seconds", [f"created_at {time}"], DOUBLE, _seconds(time), description)
    results = {type_: f"COALESCE(value, '{lowest}')" for type_, lowest in _LOWEST.items()}
    # An index entry that is too long would fail the application's write.
    results["text"] = "COALESCE(left(value, 200), '')"
    description = "A sort key that is never NULL, so that a row comparison skips no row."
    for type_, result in results.items():
        yield _expression("tiebreak", [f"value {type_}"], type_, exp.var(result), description)
    results["boolean"] = "COALESCE(value::integer, -1)"
    results["text"] = f"CASE value WHEN '' THEN chr(1) ELSE {results['text']} END"
    description = "A sort key that is never NULL, and is lowest for a NULL."
    for type_, result in results.items():
        returns = "integer" if type_ == "boolean" else type_
        yield _expression("sort_key", [f"value {type_}"], returns, exp.var(result), description)


def next_migration(wanted: Iterable[Function]) -> str:
    version, known = library.latest() + 1, library.functions(library.latest())
    changed = [f for f in wanted if f.signature not in known or known[f.signature].sql != f.sql]
    everything = (known | {function.signature: function for function in changed}).values()
    parts = [
        f"-- Version {version} of the wilsonsql function library.",
        *(f"-- {function.description}\n{function.sql};" for function in changed),
        installer.statement([], list(everything), version) + ";",
        installer.version_statement(version, keep=False) + ";",
    ]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    sys.stdout.write(next_migration(render()))
