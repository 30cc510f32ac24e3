"""Rewrites an expression, written for PostgreSQL, where sqlglot's translation would change it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sqlglot import ErrorLevel, exp
from sqlglot.errors import UnsupportedError

from wilsonsql.syntax import limits

if TYPE_CHECKING:
    from wilsonsql.syntax.dialects import Dialect

_Type = exp.DataType.Type
_USERS = "users"
# In PostgreSQL these bind alike, and less tightly than + and -. Each engine has its own order.
_LOOSE = (
    *(exp.DPipe, exp.BitwiseAnd, exp.BitwiseOr, exp.BitwiseXor),
    *(exp.BitwiseLeftShift, exp.BitwiseRightShift),
)
_FALSE = "('0', 'f', 'false', 'n', 'no', 'off')"
_UNSIGNED = ("UTINYINT", "USMALLINT", "UINTEGER", "UBIGINT")


def mark_as_users(node: exp.Expr) -> None:
    """Our own SQL is written to be portable, and is spared these rewrites."""
    if isinstance(node, (exp.Cast, exp.Sub, exp.Neg)):
        node.meta[_USERS] = True


def generate(node: exp.Expr, dialect: Dialect, *, copy: bool = False) -> str:
    return node.sql(
        dialect.sqlglot,
        copy=copy,
        comments=False,
        normalize_functions=False,
        unsupported_level=ErrorLevel.RAISE,
    )


def port(node: exp.Expr, dialect: Dialect) -> str:
    """Raises `UnsupportedError` for what the dialect cannot say."""
    limits.require_parts(limits.parts(node, lambda part: _repeats(part, dialect)))
    porter, root = _Porter(dialect), exp.Paren(this=node.copy())
    for child in reversed(list(root.this.walk())):  # the innermost first
        parent, key, index = child.parent, child.arg_key, child.index
        assert parent and key
        if (new := porter.ported(child)) is not child:
            parent.set(key, new, index)
    return generate(root.this.pop(), dialect)


def _repeats(node: exp.Expr, dialect: Dialect) -> int:
    """How many times the translation may write each operand."""
    match node:
        case exp.Greatest() | exp.Least() if node.args.get("ignore_nulls"):
            return 1 if dialect.skips_nulls else 1 + len(node.expressions)
        case exp.JSONExtract() | exp.JSONExtractScalar():
            return 2 if dialect.name == "sqlserver" else 1
    return 2 if isinstance(node, exp.Right) or node.args.get("symmetric") else 1


class _Porter:
    def __init__(self, dialect: Dialect) -> None:
        self.dialect, self.name = dialect, dialect.name
        self.mysql = dialect.sqlglot == "mysql"

    def verbatim(self, template: str, *parts: exp.Expr) -> exp.Expr:
        return exp.Var(this=template.format(*(generate(part, self.dialect) for part in parts)))

    def ported(self, node: exp.Expr) -> exp.Expr:
        match node:
            case exp.Identifier():
                return self._identifier(node)
            case exp.Anonymous() if "template" in node.meta:
                return self.verbatim(node.meta["template"], *node.expressions)
            case exp.Anonymous() if node.name == "DATE_PART" and len(node.expressions) == 2:
                return self.verbatim(self.dialect.epoch, node.expressions[1])
            case exp.Cast():
                return self._cast(node)
            case exp.Sub() | exp.Neg() if node.meta_get(_USERS) and _is_whole_arithmetic(node):
                return self._signed(node)
            case exp.Greatest() | exp.Least():
                return self._extreme(node)
            case exp.Log() if node.expression is None:  # base 10 in PostgreSQL, e in most others
                return exp.Log(this=exp.Literal.number(10), expression=node.this)
            case exp.Extract() if self.mysql and node.name.lower() == "epoch":
                raise UnsupportedError("it has no EXTRACT(EPOCH …). Use TO_SECONDS(…).")
            case exp.Extract() if self.mysql and node.name.lower() == "week":
                return self.verbatim("WEEKOFYEAR({0})", node.expression)
            case exp.ByteString():  # E'…'
                return exp.Literal.string(node.name)
            case exp.Like() | exp.ILike():
                return self._like(node)
            case exp.Binary() if isinstance(node, _LOOSE):
                for key in ("this", "expression"):
                    side = node.args[key]
                    if isinstance(side, exp.Binary) and type(side) is not type(node):
                        node.set(key, exp.Paren(this=side))
            case _ if lacking := self._lacking(node):
                raise UnsupportedError(f"it has nothing that means the same as {lacking}.")
        return node

    def _lacking(self, node: exp.Expr) -> str | None:
        """What sqlglot would translate to something that gives another result."""
        match node:
            case exp.BitString() | exp.HexString():
                return "a string of bits"
            case exp.Operator() | exp.JSONBDeleteAtPath():  # to MySQL, # starts a comment
                return f"the operator {node.text('operator') or '#-'}"
            case exp.Bracket() if self.mysql or self.name in ("sqlite", "sqlserver"):
                return "a subscript"
            case exp.UnicodeString():
                return "U&'…'"
            case exp.Substring() if (start := node.args.get("start")) and start.is_string:
                return "SUBSTRING(… FROM 'pattern')"
            case exp.TimestampTrunc() if self.mysql:
                return "DATE_TRUNC"
            case exp.Trim() if self.mysql and node.expression and len(node.expression.name) != 1:
                return "TRIM of several characters"
        return None

    def _identifier(self, node: exp.Identifier) -> exp.Expr:
        if self.name == "sqlite" and node.quoted:
            # SQLite reads a misspelt name in double quotes as a string, which would count as 0.
            name = node.name.replace("`", "``").replace("{", "{{").replace("}", "}}")
            return self.verbatim(f"`{name}`")
        if self.name == "sqlserver" and not node.name.isidentifier():
            # To `formatting.wrap`, square brackets are a subscript, in which a line may break.
            return exp.Var(this=node.sql())
        folds = self.name == "snowflake" and node.quoted
        if folds and node.name.isidentifier() and node.name.islower():
            return exp.Identifier(this=node.name.upper(), quoted=True)
        return node

    def _cast(self, node: exp.Cast) -> exp.Expr:
        if node.meta_get(_USERS) and node.is_type(_Type.DECIMAL) and not node.to.expressions:
            # A plain NUMERIC keeps every digit in PostgreSQL, and few or no decimals elsewhere.
            node.set("to", exp.DataType.build("double"))
        if self.name == "clickhouse" and type(node) is exp.Cast and node.is_type(_Type.DOUBLE):
            return self.verbatim("toFloat64({0})", node.this)  # sqlglot's is Nullable, and slow
        if (self.mysql or self.name == "sqlite") and node.is_type(_Type.BOOLEAN):
            # sqlglot casts to an integer, which makes 'true' 0.
            text = "CHAR" if self.mysql else "TEXT"
            return self.verbatim(f"(LOWER(CAST({{0}} AS {text})) NOT IN {_FALSE})", node.this)
        return node

    def _signed(self, node: exp.Sub | exp.Neg) -> exp.Expr:
        """Between unsigned columns, a result below 0 is an error."""
        if self.mysql and isinstance(node, exp.Sub):
            node.set("this", exp.Add(this=node.left, expression=exp.var("CAST(0 AS DECIMAL)")))
        elif self.name == "duckdb":
            template = "{0}"  # unlike a cast, this leaves a date or a double as it is
            for unsigned in _UNSIGNED:
                template = f"REPLACE_TYPE({template}, NULL::{unsigned}, NULL::HUGEINT)"
            key = "this" if node.this.find(exp.Column) else "expression"
            node.set(key, self.verbatim(template, node.args[key]))
        return node

    def _extreme(self, node: exp.Greatest | exp.Least) -> exp.Expr:
        if self.dialect.skips_nulls:
            node.set("ignore_nulls", True)  # or else sqlglot tests each argument for NULL
            return node
        if not node.args.get("ignore_nulls"):
            return node
        values = [node.this, *node.expressions]
        first, *rest = (
            exp.Coalesce(this=v.copy(), expressions=[w.copy() for w in values if w is not v])
            if len(values) > 1 and not v.is_number
            else v.copy()
            for v in values
        )
        return type(node)(this=first, expressions=rest, ignore_nulls=False)

    def _like(self, node: exp.Like | exp.ILike) -> exp.Expr:
        """In PostgreSQL, a backslash in a pattern is an escape without being declared one."""
        undeclared = not isinstance(node.parent, exp.Escape) and node.expression.is_string
        standard = self.name in ("sqlite", "duckdb", "trino", "sqlserver")
        if standard and undeclared and "\\" in node.expression.name:
            return exp.Escape(this=node, expression=exp.Literal.string("\\"))
        return node


def _is_whole_arithmetic(node: exp.Expr) -> bool:
    return not node.find(exp.Cast, exp.Div, exp.Interval, exp.Var) and bool(node.find(exp.Column))
