"""Self-contained SQL to paste and edit, which needs no installed function."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from sqlglot import exp

from wilsonsql.errors import UsageError
from wilsonsql.scores import formulas
from wilsonsql.scores.recipe import Recipe, Stage
from wilsonsql.scores.scoring import Scoring, items
from wilsonsql.scores.writer import Writer
from wilsonsql.syntax import dialects, expressions, parsing
from wilsonsql.syntax.names import Name

_SCORE = "ci_lower_bound"
#: After more of a SELECT than this, the score starts a new line.
_SHORT_LIST = 40

#: The name and the value of each.
_Outputs = list[tuple[str, exp.Expr]]


def expr(scoring: Scoring, *, dialect: str = dialects.POSTGRESQL) -> str:
    """The score as one term, for an `ORDER BY` or for arithmetic."""
    target = dialects.find(dialect)
    staged = target.aliases and scoring.method.function in formulas.UNBRANCHED
    return _term(Recipe(scoring, target, staged, brief=True), Writer(target))


def query(
    table: str,
    scoring: Scoring,
    *,
    key: str | Sequence[str] = (),
    columns: str | Sequence[str] = (),
    where: str | None = None,
    limit: int | None = None,
    dialect: str = dialects.POSTGRESQL,
) -> str:
    """A `SELECT` of the rows that have votes, best first, with the score as `ci_lower_bound`.

    With neither `key` nor `columns` it selects every column.
    """
    name, outputs = Name.parse(table, "The table"), _outputs(key, columns)
    if limit is not None and limit < 0:
        raise UsageError(f"--limit cannot be negative: {limit}.", "Give a number of rows.")
    target = dialects.find(dialect)
    recipe, writer = Recipe(scoring, target, brief=True), Writer(target)
    source = exp.table_(name.name, db=name.schema, quoted=True)
    condition = None if where is None else parsing.parse(where, "--where")
    select, end = "SELECT", "" if limit is None else f" LIMIT {limit}"
    if target.top and limit is not None:
        select, end = f"SELECT TOP {limit}", ""
    order = f"ORDER BY {_SCORE} DESC{end}"
    if outputs:
        return f"{_over_subquery(recipe, writer, select, outputs, source, condition)}\n{order}"
    # A `*` over a subquery would show its counts too, so the formula reads the table itself.
    lines = [_term(recipe, writer, f"{select} *, ", f" AS {_SCORE}")]
    voted = recipe.bind(recipe.has_votes())
    if condition is None:
        lines += [_rows(writer, source, None), writer.lay_out(voted, "WHERE ")]
    else:
        condition = exp.paren(condition) if isinstance(condition, exp.Or) else condition
        lines += [_rows(writer, source, condition), f"  AND ({writer.sql(voted)})"]
    if target.sorts_by_first_name:  # the table may have a column of the score's name
        order = _term(recipe, writer, "ORDER BY ", f" DESC{end}")
    return writer.wrap("\n".join([*lines, order]))


def stages(scoring: Scoring, dialect: str = dialects.POSTGRESQL) -> list[Stage]:
    """Named values, first over the row and then each over the earlier ones. The last is `score`.

    Unlike `expr`, they keep every rule of what counts as a count.
    """
    return _bound(Recipe(scoring, dialects.find(dialect)))


def _bound(recipe: Recipe) -> list[Stage]:
    first, *rest = recipe.stages()
    return [{name: recipe.bind(node) for name, node in first.items()}, *rest]


def _outputs(key: str | Sequence[str], columns: str | Sequence[str]) -> _Outputs:
    outputs = []
    for option, value in ("--key", key), ("--columns", columns):
        for alias, node in (parsing.parse_output(text, option) for text in items(value, option)):
            if alias.lower() == _SCORE:
                raise UsageError(
                    f"{option} has a column called {_SCORE}, which is the score's name.",
                    f"Give it another, as in: {_SCORE} AS earlier_score",
                )
            outputs.append((alias, node))
    return outputs


def _term(recipe: Recipe, writer: Writer, before: str = "", after: str = "") -> str:
    """The score over the table's row, between two texts."""
    if recipe.scoring.method.name == "bayes" and recipe.dialect.subqueries:
        taken = expressions.columns_of((recipe.inputs | recipe.arguments).values())
        (*steps, last), _ = _renamed(recipe, taken)
        select = writer.lay_out(last["score"], "  SELECT ")
        return f"{before}(\n{select}\n{_subqueries(writer, steps, margin='  ')}\n){after}"
    node = recipe.bind(recipe.expression())
    return writer.lay_out(exp.paren(node) if isinstance(node, exp.Binary) else node, before, after)


def _over_subquery(
    recipe: Recipe,
    writer: Writer,
    select: str,
    outputs: _Outputs,
    source: exp.Table,
    condition: exp.Expr | None,
) -> str:
    """The formula over a subquery, which cleans each count once and names it."""
    recipe = replace(recipe, staged=True, textbook=True)
    folded = [name.lower() for name, _ in outputs]
    # A subquery's names must differ, and in SQLite cannot be true or false.
    taken = {"true", "false", *(name for name in folded if folded.count(name) > 1)}
    carried = [(_unused(name, taken), name, node) for name, node in outputs]
    (*steps, last), symbols = _renamed(recipe, taken)
    inner = exp.select(*(_aliased(node, own) for own, _, node in carried))
    if recipe.dialect.aliases:  # an alias would hide the column of its name from its whole SELECT
        aliases = {*steps[0], *(node.alias for node in inner.selects)}
        for node in filter(None, (inner, condition, *steps[0].values())):
            for column in node.find_all(exp.Column):
                if column.name in aliases and not column.table:
                    column.set("table", source.this.copy())
    names = (writer.sql(_aliased(expressions.column(own), name)) for own, name, _ in carried)
    head = f"{select} {', '.join(names)},"
    if len(head) <= _SHORT_LIST:
        lines = [writer.lay_out(last["score"], f"{head} ", f" AS {_SCORE}")]
    else:
        lines = [writer.wrap(head), writer.lay_out(last["score"], "  ", f" AS {_SCORE}")]
    rows = _rows(writer, source, condition)
    lines.append(_subqueries(writer, steps, f"{writer.sql(inner)},", rows))
    voted = expressions.substitute(recipe.has_votes(), symbols)
    return "\n".join([*lines, writer.lay_out(voted, "WHERE ")])


def _rows(writer: Writer, source: exp.Table, condition: exp.Expr | None) -> str:
    where = "" if condition is None else " " + writer.sql(exp.Where(this=condition)).strip()
    return f"FROM {writer.sql(source)}{where}"


def _aliased(node: exp.Expr, name: str) -> exp.Expr:
    return node if node == expressions.column(name) else exp.alias_(node, name, quoted=True)


def _unused(name: str, taken: set[str]) -> str:
    """Takes the name, or one like it. Most engines ignore the case of a name."""
    while name.lower() in taken:
        name += "_"
    taken.add(name.lower())
    return name


def _renamed(recipe: Recipe, avoid: Iterable[str]) -> tuple[list[Stage], Stage]:
    """The stages, with none of these names; and the column that stands for each of their own."""
    first, *rest, last = _bound(recipe)
    taken = {name.lower() for name in avoid}
    symbols: Stage = {n: exp.column(_unused(n, taken)) for stage in (first, *rest) for n in stage}
    renamed = [{symbols[name].name: node for name, node in first.items()}]
    renamed += [
        {symbols[name].name: expressions.substitute(node, symbols) for name, node in stage.items()}
        for stage in rest
    ]
    return [*renamed, {"score": expressions.substitute(last["score"], symbols)}], symbols


def _subqueries(
    writer: Writer, steps: Sequence[Stage], select: str = "SELECT", rows: str = "", margin: str = ""
) -> str:
    """A FROM with a subquery for each step. The innermost starts with `select` and reads `rows`."""
    *earlier, step = steps
    inner, end, alias = margin + "  ", writer.dialect.fence, f"step{len(earlier)}"
    if earlier:
        listed = ", ".join(f"{writer.sql(node)} AS {name}" for name, node in step.items())
        lines = [f"{inner}SELECT *, {listed}", _subqueries(writer, earlier, select, rows, inner)]
    else:
        lines, end, alias = [inner + select], f"{rows} {end}".strip(), "counts"
        for n, (name, node) in enumerate(step.items(), 1):
            lines.append(writer.lay_out(node, inner + "  ", f" AS {name}" + "," * (n < len(step))))
    lines.append(f"{inner if end else margin}{end}) AS {alias}")
    return writer.wrap("\n".join([f"{margin}FROM (", *lines]))
