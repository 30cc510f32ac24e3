"""What a ranking puts among the user's tables, as a tool that compares schemas will find it."""

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import sqlglot
from sqlglot.tokenizer_core import Token, TokenType

from wilsonsql.declaration.layout import Layout
from wilsonsql.lifecycle.engine import Engine


class Key(NamedTuple):
    #: None for an expression.
    column: str | None
    descends: bool


class Footprint(NamedTuple):
    tables: list[str]
    #: Those on the ranked table. Each holds a score.
    columns: list[str]
    indexes: dict[str, list[Key]]


def of(engine: Engine[Any], layout: Layout) -> Footprint:
    objects = engine.footprint(layout)
    tables = [each.name.name for each in objects if each.kind == "table"]
    added = [each for each in objects if each.table and each.table.name not in tables]
    return Footprint(
        tables,
        [o.name.name for o in added if o.kind == "column"],
        {o.name.name: list(_keys(o.sql, layout)) for o in added if o.kind == "index"},
    )


def _keys(definition: str, layout: Layout) -> Iterator[Key]:
    """From the first list in parentheses."""
    tokens = sqlglot.tokenize(definition, layout.dialect.sqlglot)
    depth, key = 0, list[Token]()
    for token in itertools.dropwhile(lambda t: t.token_type != TokenType.L_PAREN, tokens):
        depth += {TokenType.L_PAREN: 1, TokenType.R_PAREN: -1}.get(token.token_type, 0)
        if depth == 0 or (depth == 1 and token.token_type == TokenType.COMMA):
            descends = key[-1].token_type == TokenType.DESC
            yield Key(key[0].text if len(key) == 1 + descends else None, descends)
            key = []
        elif token.token_type not in (TokenType.L_PAREN, TokenType.R_PAREN):
            key.append(token)
        if depth == 0:
            return
