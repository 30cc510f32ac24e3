"""Writes SQL as a person would type it: with few quotes, short casts and short lines."""

import re
from functools import partial

import sqlglot
from sqlglot import exp

from wilsonsql.syntax import dialects, evident, spelling
from wilsonsql.syntax.dialects import Dialect
from wilsonsql.syntax.formatting import WIDTH, wrap

#: Words that some engine does not take as a bare name, and that sqlglot does not know as keywords.
_RESERVED = """
    add analyse asymmetric authorization both cast check collation concurrently conversion
    current_path current_role deferrable delete_domain_id do_domain_ids external freeze
    ignore_domain_ids inf infinity initially leading library manual master_demote_to_replica
    master_demote_to_slave nan nothing page_checksum parallel parse_vcol_expr placing portion raise
    ref_system_id sql_buffer_result sql_cache sql_no_cache stats_auto_recalc stats_persistent
    stats_sample_pages symmetric system_user to_date top trailing transaction user verbose
"""


class Writer:
    def __init__(self, dialect: Dialect) -> None:
        grammar = sqlglot.Dialect.get_or_raise(dialect.sqlglot)
        self.dialect, self.has_top = dialect, grammar.generator_class.LIMIT_IS_TOP
        self._keywords = {*" ".join([*grammar.tokenizer_class.KEYWORDS, _RESERVED]).lower().split()}
        self._backslashes = "\\" in grammar.tokenizer_class.STRING_ESCAPES

    def sql(self, node: exp.Expr) -> str:
        """On one line."""
        root = exp.Paren(this=node.copy())
        for part in reversed(list(root.walk())):  # the innermost first
            if isinstance(part, exp.Identifier) and self._may_be_bare(part):
                part.set("quoted", False)
            elif self.dialect.short_cast and _is_plain_double(part):
                is_term = isinstance(part.this, (exp.Column, exp.Literal, exp.Coalesce))
                value = part.this if is_term else exp.paren(part.this)
                text = dialects.render(value, self.dialect.name)
                part.replace(spelling.written("{0}{1}", text, self.dialect.short_cast, like=part))
        return dialects.render(root.this.pop(), self.dialect.name)

    def _may_be_bare(self, name: exp.Identifier) -> bool:
        is_word = re.fullmatch("[a-z][a-z0-9_]*", name.name) and name.name not in self._keywords
        is_name = isinstance(name.parent, (exp.Column, exp.Table, exp.Alias))
        return bool(is_word) and is_name and not self.dialect.always_quotes

    def wrap(self, text: str) -> str:
        # Sparing no room after a bracket saves lines, but may need a narrower try.
        lay_out = partial(wrap, text, backslashes=self._backslashes, spare=0)
        tries = (lay_out(width=WIDTH - n) for n in (0, 10, 20))
        return min(tries, key=lambda wrapped: max(WIDTH, *map(len, wrapped.split("\n"))))

    def lay_out(self, node: exp.Expr, before: str = "", after: str = "") -> str:
        """The node between two texts, of which the first holds the line's indent."""
        line = before + self.sql(node) + after
        if len(line) <= WIDTH:
            return line
        if not isinstance(node, exp.Case) or len(node.args["ifs"]) > 1:
            return self.wrap(line)
        # `wrap` would give CASE and END a line each, which doubles the length of a short query.
        [branch], default = node.args["ifs"], node.args["default"]
        margin = " " * (len(before) - len(before.lstrip()) + 2)
        then, end = (branch.args["true"], f"{margin}THEN "), f" END{after}"
        if len(rest := f"{then[1]}{self.sql(then[0])} ELSE {self.sql(default)}{end}") > WIDTH:
            rest = f"{self.lay_out(*then)}\n{self.lay_out(default, f'{margin}ELSE ', end)}"
        return f"{self.lay_out(branch.this, f'{before}CASE WHEN ')}\n{rest}"


def _is_plain_double(node: exp.Expr) -> bool:
    """A cast to a double that needs no guard."""
    is_double = type(node) is exp.Cast and node.is_type("double")
    is_guarded = is_double and node.meta_get(spelling.GUARDED)
    return is_double and not (is_guarded and evident.kind(node.this) in ("text", "json"))
