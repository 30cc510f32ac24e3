"""The scores as DuckDB macros, in the schema `wilsonsql`."""

from collections.abc import Iterator

from wilsonsql.engines import marks
from wilsonsql.engines.session import Session
from wilsonsql.errors import DatabaseError
from wilsonsql.lifecycle.results import Problem
from wilsonsql.lifecycle.steps import Step
from wilsonsql.scores.recipe import Recipe
from wilsonsql.scores.registry import SCORES, Score
from wilsonsql.scores.scoring import Scoring
from wilsonsql.syntax import dialects

_MARK = f"{marks.PREFIX}{marks.FORMAT}}}"
_FUNCTIONS = [score.function for score in SCORES.values()]


def install(session: Session | None) -> list[Step]:
    there = _macros(session) if session else {}
    if foreign := [name for name in _FUNCTIONS if not there.get(name, True)]:
        raise DatabaseError(
            f"The macro wilsonsql.{foreign[0]} is not as wilsonsql left it.", "Drop it first."
        )
    statements = [s for score in SCORES.values() if score.function not in there for s in _of(score)]
    schema = "CREATE SCHEMA IF NOT EXISTS wilsonsql"
    return [Step("Install the macros", (schema, *statements))] if statements else []


def uninstall(session: Session) -> list[Step]:
    ours = [name for name, marked in _macros(session).items() if marked]
    users = session.rows(
        "SELECT view_name FROM duckdb_views() WHERE regexp_matches(sql, ?)",
        rf'(?i)\bwilsonsql"?\."?({"|".join(ours)})"?\(',
    )
    if ours and users:
        raise DatabaseError(
            f"The macros are still used by view {', '.join(name for (name,) in users)}.",
            "Drop those first. wilsonsql removes only what it made.",
        )
    statements = *(f"DROP MACRO wilsonsql.{name}" for name in ours), "DROP SCHEMA wilsonsql"
    return [Step("Remove the macros", statements)] if ours else []


def status(session: Session) -> tuple[int, list[Problem]]:
    there = _macros(session)
    if not any(there.values()):
        return 0, []
    return marks.FORMAT, [
        Problem(f"macro wilsonsql.{name}", "edited", "drop it, then: wilsonsql install")
        if name in there
        else Problem(f"macro wilsonsql.{name}", "missing", "wilsonsql install")
        for name in _FUNCTIONS
        if not there.get(name)
    ]


def _macros(session: Session) -> dict[str, bool]:
    """The schema's macros, and whether each has our mark. Replacing one takes its mark away."""
    rows = session.rows(
        "SELECT function_name, comment FROM duckdb_functions()"
        " WHERE database_name = current_database() AND schema_name = 'wilsonsql'"
    )
    return {name: comment == _MARK for name, comment in rows}


def _of(score: Score) -> Iterator[str]:
    stars, timed = score.name == "stars", "at" in score.parameters
    counts = [f"n{k}" for k in range(1, 6)] if stars else ["up", "down"]
    if stars:
        scoring = Scoring(stars=counts)
    else:
        scoring = Scoring(
            up="up", down="down", score=score.name, at="created_at" if timed else None
        )
    # The closed form of the Bayesian score is fitted to one risk and one prior.
    free = [] if timed or score.name == "bayes" else list(score.parameters)
    recipe = Recipe(scoring, dialects.find("duckdb"))
    parameters = [*counts, *["created_at"] * timed]
    parameters += [f"{name} := {score.parameters[name]}e0" for name in free]
    body = dialects.render(recipe.bind(recipe.expression(free)), "duckdb")
    yield f"CREATE OR REPLACE MACRO wilsonsql.{score.function}({', '.join(parameters)}) AS\n{body}"
    yield f"COMMENT ON MACRO wilsonsql.{score.function} IS '{_MARK}'"
