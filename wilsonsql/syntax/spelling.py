"""Writes a user's expression for PostgreSQL: as it was typed, but for the guards of a write.

sqlglot respells some calls and operators, and not always with the same meaning. The parser notes
on those nodes how they were typed, or leaves them as calls that sqlglot knows nothing of.
"""

from collections.abc import Callable
from contextlib import suppress

from sqlglot import exp

from wilsonsql.syntax import evident, limits

#: Keys of `meta`: a form with the operands as {0} and {1}; and that a row may not make it fail.
TYPED, GUARDED = "typed", "guarded"
#: Calls that stay calls in the tree. Only `understood` makes sqlglot's nodes of them.
CALLS = (
    *("array_length", "btrim", "char_length", "character_length", "json_extract_path"),
    *("json_extract_path_text", "ltrim", "regexp_like", "regexp_replace", "rtrim", "strpos"),
    *("substr", "to_date", "to_timestamp"),
)
#: The texts that a cast reads, bounded so that none overflows or underflows a double.
INTEGER = "[-+]?[0-9]{1,99}"
NUMBER = "[-+]?(?:[0-9]{1,99}[.]?[0-9]{0,99}|[.][0-9]{1,99})(?:[eE][-+]?1?[0-9]{1,2})?"
TRUE, FALSE = ("true", "t", "yes", "y", "on", "1"), ("false", "f", "no", "n", "off", "0")

_Type = exp.DataType.Type
_LOGS = (exp.Ln, exp.Log)
BITS = {_Type.SMALLINT: 16, _Type.INT: 32, _Type.BIGINT: 64}


def understood(node: exp.Expr) -> exp.Expr:
    """sqlglot's own node for one of the `CALLS`, which it can translate."""
    if isinstance(node, exp.Anonymous) and node.name.upper() in ("ALL", "SOME"):
        quantifier = exp.All if node.name.upper() == "ALL" else exp.Any
        return quantifier(this=exp.Paren(this=node.expressions[0])) if node.expressions else node
    if isinstance(node, exp.Anonymous) and node.meta_get(TYPED):
        with suppress(ValueError):  # it has other arguments, so it is the engine's own
            return exp.func(node.name, *node.expressions, dialect="postgres")
    return node


def rewritten(node: exp.Expr, rewrite: Callable[[exp.Expr], exp.Expr]) -> exp.Expr:
    """A copy with each part rewritten, the innermost first."""
    root = exp.Paren(this=node.copy())
    for child in reversed(list(root.this.walk())):
        parent, key, index = child.parent, child.arg_key, child.index
        assert parent and key
        if (new := rewrite(child)) is not child:
            parent.set(key, new, index)
    result: exp.Expr = root.this.pop()
    return result


def written(form: str, *texts: str, like: exp.Expr | None = None) -> exp.Expr:
    """SQL that is not to be translated again. It shows the type of the node that it is `like`."""
    text = form.format(*texts)
    limits.require_characters(len(text))
    node = exp.Var(this=text)
    if like and (kind := evident.kind(like)):
        node.meta.update(kind=kind, double=like.is_type(_Type.DOUBLE))
    return node


def within_domain(node: exp.Expr) -> None:
    """Gives a guarded root, power or logarithm NULL in place of a number that it cannot take."""
    if not (node.meta_get(GUARDED) and (compare := _domain(node))):
        return
    del node.meta[GUARDED]
    key = "expression" if isinstance(node, exp.Log) and node.expression else "this"
    limits.require_parts(2 * limits.parts(value := node.args[key]))
    operand = value.copy() if isinstance(value, exp.Column) else exp.paren(value)
    value.replace(exp.case().when(compare(this=operand, expression=exp.convert(0)), value))


def _domain(node: exp.Expr) -> type[exp.Binary] | None:
    """How the argument must compare with 0."""
    if not isinstance(node, exp.Pow):
        return (
            exp.GTE if isinstance(node, exp.Sqrt) else exp.GT if isinstance(node, _LOGS) else None
        )
    if not (exponent := node.right.unnest()).is_number:
        return None
    if float(power := exponent.to_py()).is_integer():
        return exp.NEQ if power < 0 else None
    return exp.GT if power < 0 else exp.GTE


def for_postgresql(node: exp.Expr, generate: Callable[[exp.Expr], str]) -> str:
    def rewrite(part: exp.Expr) -> exp.Expr:
        within_domain(part)
        if isinstance(part, exp.Cast) and (form := guarded_cast(part)):
            return written(form, generate(part.this), generate(part.to), like=part)
        if isinstance(form := part.meta_get(TYPED), str):
            return written(form, *map(generate, part.iter_expressions()), like=part)
        return part

    return generate(rewritten(node, rewrite))


def guarded_cast(cast: exp.Cast) -> str | None:
    """A form over the value and the type that gives NULL where the cast would raise an error."""
    source, target = evident.kind(cast.this), evident.kind(cast)
    if not cast.meta_get(GUARDED) or target not in ("boolean", *evident.NUMBERS):
        return None
    fits = _range(cast.to)
    if source in ("text", "json"):
        # JSON is read by its text, since hstore has a -> too. Its 2.5 rounds to an integer.
        text, whole = ("{0}", INTEGER) if source == "text" else ("CAST({0} AS TEXT)", NUMBER)
        words = "|".join([*TRUE, *FALSE])
        pattern = {"number": whole, "fraction": NUMBER, "boolean": words}[target]
        pattern = "(?i)" * (target == "boolean") + rf"^\s*({pattern})\s*$"
        value = f"SUBSTRING({text} FROM '" + pattern.replace("{", "{{").replace("}", "}}") + "')"
        value = f"CAST({value} AS DECIMAL)" if fits else value
    elif source in evident.NUMBERS and fits:
        value = "({0})"
    else:
        return None
    value = f"CASE WHEN {fits.replace('{0}', value)} THEN {value} END" if fits else value
    return f"CAST({value} AS {{1}})"


def _range(type_: exp.DataType) -> str:
    """The test that the number {0} fits the type, unless any does."""
    if bits := BITS.get(type_.this):
        return f"{{0}} BETWEEN {-(2 ** (bits - 1))} AND {2 ** (bits - 1) - 1}"
    if type_.this is _Type.FLOAT:
        return "{0} = 0 OR ABS({0}) BETWEEN 1e-37 AND 3e38"
    sizes = [int(size.name) for size in type_.expressions if size.name.isdigit()]
    if type_.this is _Type.DECIMAL and sizes:
        precision, scale, *_ = [*sizes, 0]
        return f"ABS({{0}}) < 1e{precision - scale} - 5e{-scale - 1}"
    return ""
