"""The scores as DuckDB macros, in the schema `wilsonsql`."""

from collections.abc import Iterable

from wilsonsql.declaration.stamp import FORMAT, Stamp, digest
from wilsonsql.engines.common import stamps
from wilsonsql.engines.common.session import DbApiSession
from wilsonsql.engines.duckdb.layout import SQL
from wilsonsql.errors import DatabaseError
from wilsonsql.lifecycle import refusals
from wilsonsql.lifecycle.results import Problem, RunOptions, State
from wilsonsql.lifecycle.steps import Step
from wilsonsql.scores.recipe import Recipe
from wilsonsql.scores.registry import SCORES, Score
from wilsonsql.scores.scoring import Scoring
from wilsonsql.syntax import dialects

_VERSION = 1
_SCORES = {score.function: score for score in SCORES.values()}
_FIXES: dict[State, str] = {
    "missing": "wilsonsql install",
    "edited": "drop it, then: wilsonsql install",
    "out of date": "wilsonsql upgrade",
    "newer": "upgrade wilsonsql",
}


def install(session: DbApiSession | None, options: RunOptions) -> list[Step]:
    states = _states(_installed(session) if session else {})
    if foreign := [name for name, state in states.items() if state == "edited"]:
        raise DatabaseError(
            f"The macro wilsonsql.{foreign[0]} is not as wilsonsql left it.", "Drop it first."
        )
    steps = _create(name for name, state in states.items() if state != "newer")
    schema = Step("Create schema wilsonsql", ("CREATE SCHEMA IF NOT EXISTS wilsonsql",))
    return [schema, *steps] if steps else []


def upgrade(session: DbApiSession, options: RunOptions) -> list[Step]:
    states = _states(installed) if any((installed := _installed(session)).values()) else {}
    return _create(name for name, s in states.items() if s in ("out of date", "missing"))


def uninstall(session: DbApiSession | None) -> list[Step]:
    if session is None:
        raise refusals.needs_database("what uses the macros is")
    if not (ours := [name for name, stamp in _installed(session).items() if stamp]):
        return []
    users = session.query("views_that_call", macros=ours)
    refusals.still_used("The function library", (f"view {name}" for (name,) in users))
    statements = *(f"DROP MACRO wilsonsql.{name}" for name in ours), "DROP SCHEMA wilsonsql"
    return [Step("Remove the macros", statements)]


def status(session: DbApiSession) -> tuple[int, list[Problem]]:
    if not any((installed := _installed(session)).values()):
        return 0, []
    states = _states(installed).items()
    return _VERSION, [Problem(f"macro wilsonsql.{name}", s, _FIXES[s]) for name, s in states]


def _installed(session: DbApiSession) -> dict[str, Stamp | None]:
    """The schema's macros, each with its stamp. Replacing a macro takes that away."""
    return {name: stamps.read(comment) for name, comment in session.query("macros")}


def _states(installed: dict[str, Stamp | None]) -> dict[str, State]:
    """Of the macros that are not sound."""
    states: dict[str, State] = {}
    # An earlier release had fewer scores.
    is_older = any(stamp and stamp.format < FORMAT for stamp in installed.values())
    for name, score in _SCORES.items():
        if not (stamp := installed.get(name)):
            states[name] = (
                "edited" if name in installed else "out of date" if is_older else "missing"
            )
        elif stamp.fault == "newer":
            states[name] = "newer"
        elif stamp.generated != digest(_definition(score)):
            states[name] = "out of date"
    return states


def _create(names: Iterable[str]) -> list[Step]:
    steps = []
    for name in names:
        definition = _definition(_SCORES[name])
        stamp = stamps.write(Stamp(generated=digest(definition)))
        statements = SQL.statements("macro", **definition, stamp=stamp)
        steps.append(Step(f"Create macro {name}", statements))
    return steps


def _definition(score: Score) -> dict[str, str]:
    stars, timed = score.name == "stars", "at" in score.parameters
    counts = [f"n{k}" for k in range(1, 6)] if stars else ["up", "down"]
    if stars:
        scoring = Scoring(stars=counts)
    else:
        scoring = Scoring(
            up="up", down="down", score=score.name, at="created_at" if timed else None
        )
    # The closed form of the Bayesian score is fitted to one risk and one prior.
    free = [] if score.name == "bayes" else [name for name in score.parameters if name != "at"]
    recipe = Recipe(scoring, dialects.find("duckdb"))
    parameters = [*counts, *["created_at"] * timed]
    parameters += [f"{name} := {score.parameters[name]}e0" for name in free]
    body = dialects.render(recipe.bind(recipe.expression(free)), "duckdb")
    return {"name": score.function, "parameters": ", ".join(parameters), "body": body}
