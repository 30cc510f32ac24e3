"""Laying SQL out changes nothing but the white space between its tokens."""

import sqlglot
from hypothesis import given
from hypothesis import strategies as st

from wilsonsql.syntax import formatting

leaves = st.sampled_from(
    ["positive", "1e-100", '"a ( b"', "'it''s, \n CASE '", "E'a\\' AND \\n'", "j ->> 'k'", "- 1"]
)
FORMS = ["{} + {}", "({} / {})", "least({}, {})", "CASE WHEN {} THEN {} ELSE 0 END", "{} OR {}"]
FORMS += ["x BETWEEN {} AND {}", "(SELECT {} FROM t WHERE {})", "{}*{}"]
expressions = st.recursive(
    leaves, lambda inner: st.builds(str.format, st.sampled_from(FORMS), inner, inner), max_leaves=40
)


def tokens(sql):
    return [(token.token_type, token.text) for token in sqlglot.tokenize(sql, "postgres")]


@given(expressions, st.integers(20, 100))
def test_the_tokens_stay_the_same(sql, width):
    assert tokens(formatting.indent(formatting.wrap(sql, width=width))) == tokens(sql)


def test_a_long_line_breaks_at_its_loosest_bonds():
    sql = "  SELECT CASE WHEN up BETWEEN 1 AND 9 THEN up / (up + down) ELSE 0 END AS score"
    assert formatting.wrap(sql, width=55).splitlines() == [
        "  SELECT CASE",
        "    WHEN up BETWEEN 1 AND 9 THEN up / (up + down)",
        "    ELSE 0",
        "  END AS score",
    ]


def test_a_backslash_ends_no_string_where_it_is_an_escape():
    assert formatting.indent("'a\\'\nb'\nc", backslashes=True) == "  'a\\'\nb'\n  c"
    assert formatting.indent("'a\\'\nb") == "  'a\\'\n  b"
