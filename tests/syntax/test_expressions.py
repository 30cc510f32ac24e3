"""Users' expressions keep their meaning, and stay one expression."""

import random
from contextlib import suppress

import psycopg
import pytest
import sqlglot
from hypothesis import example, given
from hypothesis import strategies as st
from support import fetch, voted

import wilsonsql
from wilsonsql import Ranking, Scoring, UsageError
from wilsonsql.syntax import dialects, parsing
from wilsonsql.syntax.names import Name

ROW = """(SELECT 7 AS a, -2 AS b, 2.5::float8 AS x, 'It''s' AS s, 3 AS interval,
                '{"k": [3, {"n": 4}], "n": 5}'::jsonb AS j,
                ARRAY[4, 5] AS tags, '2024-03-01 12:00'::timestamp AS t, NULL::boolean AS unknown,
                1 AS "Äb", true AS show, 2 AS range) AS row"""


@pytest.mark.parametrize(
    "text",
    [
        "A - -b", "-a ^ 2", "a / b", "a % 4 << 2", "log(x)", "round(x)", "greatest(a, NULL)", "ÄB",
        "(j->>'n')::int", "j #>> '{k,1,n}'", "j->'k'->0", "j ? 'k'", "tags[1]", "a = ANY (tags)",
        "cardinality(tags)", "a NOT IN (1, 2)", "unknown IS NOT TRUE", "a IS NOT NULL = true",
        "NOT unknown IS NULL", "s ~* 'IT'", "s || E'\\\\;\\n'", "$$a';b$$", "s NOT ILIKE 'i%'",
        "extract(epoch FROM t)", "date_trunc('month', t)", "t + interval '1 day 2 hours'",
        "x::numeric(4, 1)", "CASE WHEN a > 1 THEN b END", "a /* ; */ + 1 -- ;", "length(s)",
        "a BETWEEN 1 AND 9 OR unknown", "position('t' IN s)", "to_char(t, 'YYYY-MM')",
        "interval - 1", "'1 day'::interval", "s <> 'if'",
        "log10(x)", "to_hex(a)", "json_object('{k}', '{v}')", "date_bin('1 day', t, '2020-01-01')",
        "to_char(t, 'D \"d\"')", "s !~ ANY (ARRAY['I', 'b'])", "'10.0.0.1'::inet <<= '10.0.0.0/8'",
        "s ~<~ 'k'", "a<-b", "jsonb_array_length(J -> 'k')", "coalesce((j) -> 'k' -> 0, j)",
        "show AND range < 9", "cardinality(tags[3:])", "U&'\\00e9'", "a /* sqlglot.meta template */",
    ],
)  # fmt: skip
def test_an_expression_means_what_postgresql_reads_in_it(module_db, text):
    ours = dialects.render(parsing.parse(text, "--up"))
    [(wanted, got)] = fetch(module_db, f"SELECT {text}\n, {ours} FROM {ROW}")
    assert (type(got), got) == (type(wanted), wanted)


FORMS = [
    *("{} + {}", "{} - {}", "{} * {}", "{} / {}", "{} % {}", "{} ^ {}", "- {}", "({})", "{} & {}"),
    *("{} << {}", "{} # {}", "mod({}, {})", "pow({}, {})", "div({}, {})", "{}::int"),
    *("ceiling({})", "log10({})", "round({}, {})", "{} || {}", "substr({}, '2')", "j -> {}"),
    *("substring({} FROM {})", "btrim({}, {})", "trim({}, {})", "ltrim({})", "strpos({}, {})"),
    *("regexp_like({}, {})", "regexp_replace({}, {}, {}, 'g')", "char_length({})", "j ->> {}"),
    *("json_extract_path_text(j::json, {})", "position({} IN {})", "{} ~ {}", "{} !~ {}", "{} = {}"),
    *("{} < {}", "NOT {}", "{} IS NOT TRUE", "{} NOT IN ({})", "{} NOT BETWEEN {} AND {}"),
    *("{} IS NOT NULL", "{} AND {}", "{} NOT LIKE {}", "{} IS DISTINCT FROM {}", "concat({}, {})"),
    *("to_date({}, 'YYYY-MM-DD')", "to_timestamp({}, 'HH12 Mon')", "split_part({}, {}, {})"),
]  # fmt: skip
LEAVES = ["a", "b", "a", "x", "s", "s", "p", "2", "''", "'2'", "'k'", "j"]


def test_postgresql_plans_what_we_write_as_it_plans_what_was_typed(db):
    db.execute("CREATE TABLE t (a int, b int, x float8, s text, p boolean, j jsonb)")
    choice, compared = random.Random(1).choice, 0

    def made(depth):
        form = choice(FORMS) if depth else choice(LEAVES)
        return form.format(*(made(choice([0, depth - 1])) for _ in range(form.count("{}"))))

    def plan(text):
        with suppress(psycopg.Error):
            return fetch(db, f"EXPLAIN (VERBOSE, COSTS OFF) SELECT {text} FROM t")

    for text in {made(depth): 0 for depth in [1, 2, 3] * 1200}:
        if wanted := plan(text):
            with suppress(UsageError):
                assert plan(ours := dialects.render(parsing.parse(text, "--up"))) == wanted, ours
                compared += 1
    assert compared > 400


@pytest.mark.parametrize(
    "text", ["a + 1", "a - b", "a | 8", "- b", "CASE WHEN true THEN a END", "a ^ 2"]
)
def test_an_expression_keeps_its_meaning_inside_a_formula(module_db, text):
    for score in ("wilson", "difference"):
        scoring = Scoring(up=text, down="9 - a", score=score)
        [(up, got)] = fetch(module_db, f"SELECT {text}, {wilsonsql.expr(scoring)} FROM {ROW}")
        assert got == pytest.approx(scoring.method.reference(up, 2))


def test_a_call_of_the_users_own_function_stays_as_written(db):
    db.execute("CREATE FUNCTION len(a int) RETURNS int IMMUTABLE RETURN a * 2")
    written = wilsonsql.expr(Scoring(up="len(a)", down="0", score="difference"))
    assert fetch(db, f"SELECT {written} FROM {ROW}") == [(14,)]


def test_a_column_before_an_arrow_is_tallied(db, forum):
    db.execute("ALTER TABLE votes ADD info jsonb DEFAULT '{\"tags\": []}'")
    wilsonsql.create(db, voted(weight="jsonb_array_length(info -> 'tags')"))
    db.execute("INSERT INTO votes (post_id, voter, value) VALUES (45, 1, 1)")
    db.execute("UPDATE votes SET info = '{\"tags\": [1, 2]}' WHERE post_id = 45")
    assert fetch(db, "SELECT id, up FROM best WHERE up > 0") == [(45, 2)]


pieces = st.sampled_from(
    [
        *"ab1 '\"`();,+-*/\\$%:\n.[]{}@#~<é", "--", "/*", "*/", "$$", "E'", "select ", "::", " as ",
        "'x'');--'", "div(", "date_bin(", "extract(", " from ", "->", "interval ", "show ",
    ]
)  # fmt: skip


@given(st.lists(pieces, max_size=12).map("".join) | st.text(max_size=20))
@example("date_bin('1 day', a, '1); DROP TABLE t; --')")
@example("a OPERATOR('+ 1); DROP TABLE t; --') b")
@example("extract('a;b' FROM a)")
@example("s.'a;b'(a)")
@example("a #- b")
@example("`(a)")
@example("div(a, , )")
def test_any_text_is_refused_or_stays_in_one_statement(text):
    for field in ("name", "up", "key", "columns", "where"):
        try:
            ranking = Ranking(**{"name": "r", "table": "t", "up": "a", "down": "b", field: text})
        except UsageError:
            continue
        for dialect in ("postgresql", "mysql", "sqlite", "spark"):
            rows = {"key": ranking.key, "columns": ranking.columns, "where": ranking.where}
            with suppress(UsageError):
                sql = wilsonsql.query(ranking.name, ranking, **rows, dialect=dialect)
                tokens = sqlglot.tokenize(sql, dialects.find(dialect).sqlglot)
                assert not any(t.token_type.name == "SEMICOLON" or t.comments for t in tokens)


@pytest.mark.parametrize("text", ["0b11", "interval '1.5' day", "~a + 1", "s IS NORMALIZED"])
def test_what_sqlglot_would_misread_is_refused(text):
    with pytest.raises(UsageError, match="not one SQL expression"):
        parsing.parse(text, "--up")


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=1, max_size=12))
def test_any_name_survives_being_written_and_read(text):
    name = Name(text, text)
    assert Name.parse(str(name), "--table") == Name.parse(name.sql, "--table") == name
