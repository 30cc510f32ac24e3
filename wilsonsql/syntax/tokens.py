"""A user's text as tokens, changed so that sqlglot's parser reads them as PostgreSQL would.

That parser serves every engine at once. It knows others' keywords, functions and lambdas, and only
some of PostgreSQL's operators. It is not subclassed, as its compiled build forbids that.
"""

import itertools
import re
from collections.abc import Iterator

import sqlglot
from sqlglot import TokenType, exp
from sqlglot.errors import SqlglotError
from sqlglot.tokenizer_core import Token

from wilsonsql.errors import UsageError
from wilsonsql.syntax import dialects, limits, names

DIALECT = sqlglot.Dialect.get_or_raise(dialects.SOURCE)
#: Ends a function's name, or stands for a table's, so that the parser finds nothing special there.
DISGUISE = "\0"

_NESTING = {
    **dict.fromkeys((TokenType.L_PAREN, TokenType.L_BRACKET, TokenType.L_BRACE, TokenType.CASE), 1),
    **dict.fromkeys((TokenType.R_PAREN, TokenType.R_BRACKET, TokenType.R_BRACE, TokenType.END), -1),
}
#: Keywords to sqlglot that PostgreSQL allows as the names of columns.
_NAMES = re.compile(
    "alter|call|connect_by_root|deallocate|declare|discard|drop|exec|execute|explain|glob|if|insert"
    "|interval|list|listen|lock|map|notify|nullable|object|optimize|partitioned_by|prepare|qualify"
    "|range|refresh|regexp|reindex|release|rename|reset|revoke|rlike|rollback|savepoint|show|struct"
    "|uncache|unlisten|vacuum|xor"
)
#: Functions that sqlglot writes back as they were typed. It respells or garbles others, and cannot
#: know a user's own, so any other call stays a call.
_TRANSLATED = re.compile(
    "abs|cardinality|cast|cbrt|ceil|chr|coalesce|concat|concat_ws|date_part|date_trunc|div|exp"
    "|extract|floor|greatest|ifnull|least|length|ln|log|lower|make_date|md5|normalize|now|nullif"
    "|overlay|position|round|sign|split_part|sqrt|starts_with|substring|trim|trunc|try_cast|upper"
)
#: Functions that are recognised in order to be refused.
_REFUSED = (exp.AggFunc, exp.Rand, exp.Uuid)

# The rule of "Lexical Structure" in PostgreSQL's manual: an operator ends in + or - only if it has
# a character that standard SQL lacks.
_SYMBOLS = re.compile(r"[-+*/<>=~!@#%^&|?]+")
_OPERATOR = re.compile(r".*[~!@#%^&|?].*|.*[^-+]|.")
_LONGEST_OPERATOR = 63
_NEGATED = ("!~", "!~*", "!~~", "!~~*")
_QUANTIFIERS = (TokenType.ANY, TokenType.SOME, TokenType.ALL)


def read(text: str, option: str) -> list[Token]:
    """The tokens of what can only be part of one statement, and is within the limits."""
    limits.require_length(text, option)
    names.require_text(text, option)
    try:
        # After a first word such as `show`, sqlglot would take all the rest for one string.
        _, *tokens = DIALECT.tokenize(f",{text}")
    except (SqlglotError, ValueError):
        raise unreadable(text, option) from None
    for token in tokens:
        token.start, token.end, token.comments = token.start - 1, token.end - 1, []
    if any(token.token_type == TokenType.SEMICOLON for token in tokens):
        raise UsageError(
            f"{option} must be one expression, but a semicolon ends a statement: {text[:200]}",
            "Remove the semicolon and whatever follows it.",
        )
    _require_shallow(tokens, option)
    return tokens


def _require_shallow(tokens: list[Token], option: str) -> None:
    after_a_type: list[bool] = []  # for each bracket that is open
    for n, depth in enumerate(depths(tokens)):
        typed = n > 0 and tokens[n - 1].token_type in DIALECT.parser_class.TYPE_TOKENS
        after_a_type = [*after_a_type, typed][:depth]
        if depth > limits.NESTING:
            what = f"{limits.NESTING} brackets or CASEs"
        elif sum(after_a_type) > limits.TYPE_NESTING:
            what = f"{limits.TYPE_NESTING} arrays or calls such as date(…)"
        else:
            continue
        raise UsageError(f"{option} nests more than {what} deep.", limits.ADVICE)


def depths(tokens: list[Token]) -> list[int]:
    """How many brackets and CASEs are open after each token."""
    steps = (_NESTING.get(token.token_type, 0) for token in tokens)
    return list(itertools.accumulate(steps, lambda depth, step: max(depth + step, 0)))


def unreadable(text: str, option: str) -> UsageError:
    return UsageError(
        f"{option} is not one SQL expression: {text.strip()[:200]}",
        "Check its brackets and quotes. An odd column name needs double quotes: '\"Up Votes\"'.",
    )


def are_misread(tokens: list[Token], text: str) -> bool:
    """Whether they hold what sqlglot would give another meaning, with no trace in its tree."""
    kinds = [token.token_type for token in tokens]
    with_field = [TokenType.INTERVAL, TokenType.STRING, TokenType.VAR]
    return any(
        text[token.start] in "`\\"
        or (kinds[n] == TokenType.BIT_STRING and text[token.start] == "0")  # 0b11 is a number
        or (kinds[n : n + 3] == with_field and "." in tokens[n + 1].text)  # the field truncates it
        for n, token in enumerate(tokens)
    )


def for_parser(tokens: list[Token], text: str) -> list[Token]:
    return list(_words(list(_operators(tokens, text)), text))


def _operators(tokens: list[Token], text: str) -> Iterator[Token]:
    """An operator that sqlglot would take for several, such as <<=, becomes OPERATOR(<<=)."""
    n = 0
    while n < len(tokens):
        run = list(_adjoining_symbols(tokens[n : n + _LONGEST_OPERATOR], text))
        match = _OPERATOR.match("".join(token.text for token in run))
        operator = match[0] if match else ""
        run = [token for token in run if token.start < tokens[n].start + len(operator)]
        run = run or [tokens[n]]
        n += len(run)
        # sqlglot reads a !~ ANY (b) as NOT (a ~ ANY (b)).
        quantified = n < len(tokens) and tokens[n].token_type in _QUANTIFIERS
        if len(run) == 1 or operator in ("<<", ">>") or (operator in _NEGATED and not quantified):
            yield from run
        else:
            yield Token(TokenType.OPERATOR, "OPERATOR")
            yield Token(TokenType.L_PAREN, "(")
            yield Token(TokenType.VAR, operator)
            yield Token(TokenType.R_PAREN, ")")


def _adjoining_symbols(tokens: list[Token], text: str) -> Iterator[Token]:
    position = tokens[0].start
    for token in tokens:
        if token.start != position or not _SYMBOLS.fullmatch(text, position, token.end + 1):
            return
        position = token.end + 1
        yield token


def _words(tokens: list[Token], text: str) -> Iterator[Token]:
    kinds = [None, *(token.token_type for token in tokens), None, None]
    for n, token in enumerate(tokens):
        before, kind, after, next_but_one = kinds[n : n + 4]
        bare = names.fold(text[token.start : token.end + 1]) if token.end >= token.start else ""
        word = bare if bare == names.fold(token.text) else ""
        named = kind in (TokenType.VAR, TokenType.IDENTIFIER)
        if after == TokenType.L_PAREN:
            if named and before != TokenType.DOT and _stays_as_written(token.text, word):
                token.text += DISGUISE
        elif _NAMES.fullmatch(word) and not (word == "interval" and _is_type(before, after)):
            token.token_type, token.text = TokenType.IDENTIFIER, word
        arrow = after == TokenType.ARROW or (
            after == TokenType.R_PAREN and next_but_one == TokenType.ARROW
        )
        is_name = kind == TokenType.IDENTIFIER or names.is_word(word)
        if arrow and is_name and before in (TokenType.L_PAREN, TokenType.COMMA):
            # In f(a -> 'key'), sqlglot would see a lambda and no column.
            yield Token(TokenType.IDENTIFIER, DISGUISE)
            yield Token(TokenType.DOT, ".")
        yield token


def _is_type(before: TokenType | None, after: TokenType | None) -> bool:
    return before in (TokenType.DCOLON, TokenType.ALIAS) or after == TokenType.STRING


def _stays_as_written(function: str, word: str) -> bool:
    parser, name = DIALECT.parser_class, function.upper()
    known = name in parser.FUNCTIONS or name in parser.FUNCTION_PARSERS or name == "IF"
    refused = issubclass(exp.FUNCTION_BY_NAME.get(name, exp.Anonymous), _REFUSED)
    return known and not refused and not _TRANSLATED.fullmatch(word)
