"""Users' SQL expressions, each parsed as exactly one expression over a row."""

import itertools
import re
from functools import lru_cache

from sqlglot import TokenType, exp

from wilsonsql.errors import UsageError
from wilsonsql.syntax import dialects, limits, names, porting, spelling, tokens

_CONSTANTS = {"true", "false", "null", "current_date", "current_timestamp", "localtimestamp"}
_NOT_OF_THE_ROW: dict[type[exp.Expr], str] = {
    exp.Query: "a subquery",
    exp.Window: "a window function",
    exp.AggFunc: "an aggregate",
    exp.Placeholder: "a parameter",
    exp.Parameter: "a parameter",
    exp.Star: "a *",
}
_NUMBER = re.compile(r"(\d{1,400}\.?\d{0,400}|\.\d{1,400})(e[-+]?\d{1,6})?", re.ASCII | re.I)
#: Each with its number of arguments.
_KNOWN_CALLS = {"CEILING": 1, "LOG10": 1, "MOD": 2, "POW": 2, "POWER": 2, "TO_TIMESTAMP": 1}
_ARITHMETIC = (exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Mod, exp.Pow)


def parse(text: str, option: str) -> exp.Expr:
    """One expression over a row, with every column name folded and quoted."""
    return _parse(text, option).copy()


def split(text: str, option: str) -> list[str]:
    """The items of a comma-separated list. Commas in quotes or brackets do not separate."""
    found = tokens.read(text, option)
    commas = [
        n
        for n, depth in enumerate(tokens.depths(found))
        if found[n].token_type == TokenType.COMMA and depth == 0
    ]
    return [
        text[found[a + 1].start : found[b - 1].end + 1] if b > a + 1 else ""
        for a, b in itertools.pairwise([-1, *commas, len(found)])
    ]


def parse_output(text: str, option: str) -> tuple[str, exp.Expr]:
    """The name and value of `column` or `expression AS name`."""
    found = tokens.read(text, option)
    if len(found) > 2 and found[-2].token_type == TokenType.ALIAS and not tokens.depths(found)[-2]:
        name = names.column_name(text[found[-1].start :], option)
        return name, parse(text[: found[-2].start], option)
    node = parse(text, option)
    if not isinstance(node, exp.Column):
        raise UsageError(f"{option} gives no name to {text}.", f"Write: {text} AS some_name")
    return node.name, node


@lru_cache(maxsize=256)
def _parse(text: str, option: str) -> exp.Expr:
    found, word = tokens.read(text, option), text.strip()
    # A lone word is a column even if it is reserved: nobody means anything else by --up like.
    if names.is_word(word) and names.fold(word) not in _CONSTANTS:
        return exp.column(names.column_name(word, option), quoted=True)
    if not found:
        raise UsageError(f"{option} is empty.", "Give a column or a SQL expression.")
    try:
        parser = tokens.DIALECT.parser()
        [node] = parser.parse_into(exp.Condition, tokens.for_parser(found, text), text)
        assert node
        limits.require_height(node, option)
        node = _mended(node)
        dialects.render(node)
    except UsageError:
        raise
    except Exception:  # given the wrong arguments, sqlglot's builders raise all kinds
        raise tokens.unreadable(text, option) from None
    for kind, what in _NOT_OF_THE_ROW.items():
        if node.find(kind):
            raise UsageError(
                f"{option} holds {what}: {word[:200]}",
                "Use only the row's own columns, constants and functions of them.",
            )
    if tokens.are_misread(found, text) or any(map(_is_misread, node.walk())):
        raise tokens.unreadable(text, option)
    return node


def _mended(node: exp.Expr) -> exp.Expr:
    root = exp.Paren(this=node)
    for part in reversed(list(node.walk())):
        match part:
            case exp.Column():
                if part.table == tokens.DISGUISE:
                    part.set("table", None)
                for name in part.find_all(exp.Identifier):
                    name.set("this", name.name if name.quoted else names.fold(name.name))
                    name.set("quoted", True)
            case exp.Anonymous() if part.name.endswith(tokens.DISGUISE):
                holder = part if isinstance(part.this, str) else part.this
                holder.set("this", part.name.removesuffix(tokens.DISGUISE))
                if isinstance(part.this, str):
                    part = part.replace(_call(part))
            case exp.Pow():
                part.meta[spelling.TYPED] = "{0} ^ {1}"
            case exp.JSONExtract() | exp.JSONExtractScalar() if _has_empty_key(part):
                arrow = "->" if isinstance(part, exp.JSONExtract) else "->>"
                part.meta[spelling.TYPED] = f"{{0}} {arrow} ''"
            case exp.RawString() | exp.National():
                part.replace(exp.Literal.string(part.name))
        porting.mark_as_users(part)
    mended: exp.Expr = root.this.pop()
    return mended


def _call(node: exp.Anonymous) -> exp.Expr:
    """A function that some rule must know of becomes sqlglot's node, and keeps its own name."""
    name, arguments = node.name.upper(), node.expressions
    if _KNOWN_CALLS.get(name) == len(arguments):
        known = exp.func("LOG" if name == "LOG10" else name, *arguments, dialect=dialects.SOURCE)
        holes = ", ".join(f"{{{n}}}" for n in range(len(arguments)))
        known.meta[spelling.TYPED] = f"{name}({holes})"
        return known
    if name.lower() in spelling.CALLS:
        node.set("this", name)
        node.meta[spelling.TYPED] = True
    return node


def _has_empty_key(node: exp.Expr) -> bool:
    path = node.expression
    return isinstance(path, exp.JSONPath) and path.expressions[-1].args.get("this", "") == ""


def _is_misread(node: exp.Expr) -> bool:
    """Whether sqlglot has let through what it would write back as something else."""
    match node:
        case exp.Var():  # these three may be written with no quotes
            return not re.fullmatch(r"[\w ]+", node.name)
        case exp.Extract():
            return not re.fullmatch(r"\w+", node.name)
        case exp.Operator():
            return not re.fullmatch(
                r"(\w+\.)?((?!--|/\*)[-+*/<>=~!@#%^&|?])+", node.text("operator")
            )
        case exp.Identifier() if node.quoted:
            return not node.name or tokens.DISGUISE in node.name
        case exp.Identifier() | exp.Anonymous() if isinstance(node.this, str):
            return not names.is_word(node.name)
        case exp.Literal() if not node.is_string:
            return not _NUMBER.fullmatch(node.name)
        case exp.ByteString() | exp.UnicodeString():
            return re.search(r"[\0\ud800-\udfff]", node.name) is not None
        case exp.Column():
            return not isinstance(node.this, exp.Identifier)
        case exp.Is():
            return isinstance(node.expression, exp.Column)
        case exp.BitwiseNot():  # in PostgreSQL, ~a + 1 is ~(a + 1)
            return isinstance(node.parent, _ARITHMETIC)
    foreign = (exp.Lambda, exp.Alias, exp.Command, exp.DDL, exp.DML)
    return isinstance(node, foreign) or bool(node.error_messages())
