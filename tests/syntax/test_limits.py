"""Input beyond the stated limits is refused, and input within them works, under caps on resources."""

import os
import subprocess
import sys

import pytest
from support import fetch

import wilsonsql
from wilsonsql import Ranking, Scoring, UsageError, reference
from wilsonsql.syntax.dialects import DIALECTS


def nest(template, times):
    text = "a"
    for _ in range(times):
        text = template.format(text)
    return text


def refuse_what_is_too_large():
    for options, words in [
        ({"up": "a" * 10**7}, "10,000 characters"),
        ({"table": "a" * 10**7}, "10,000 characters"),
        ({"columns": ["a"] * 10**6}, "10,000 characters"),
        ({"columns": ["a"] * 501}, "500 items"),
        ({"name": "a" * 64}, "63 bytes"),
        ({"up": nest("({})", 21)}, "20 brackets"),
        ({"up": nest("CASE WHEN b THEN {} END", 21)}, "20 brackets"),
        ({"up": ")" * 2000 + nest("({})", 2000)}, "20 brackets"),
        ({"up": nest("date({})", 20)}, "5 arrays"),
        ({"up": nest("ARRAY[{}]", 20)}, "5 arrays"),
        ({"up": nest("{} + a - b", 1000)}, "100 operations"),
        ({"where": nest("NOT {}", 2000)}, "not one SQL expression"),
        ({"up": f"coalesce({'a,' * 4000}a)"}, "1,000 names"),
        ({"up": nest("greatest({}, a, b)", 20)}, "500,000 parts"),
    ]:
        with pytest.raises(UsageError, match=words):
            ranking = Ranking(**{"name": "r", "table": "t", "up": "a", "down": "b", **options})
            wilsonsql.expr(ranking, dialect="mysql")


def write_what_is_deepest():
    deep = nest("1 - a / ({})", 20) + " / a * b" * 19
    for dialect in DIALECTS:
        assert "NULLIF" in wilsonsql.expr(Scoring(up=deep, down="b"), dialect=dialect).upper()


def test_under_caps_on_memory_and_processor_time():
    program = """if True:
        import resource
        resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
        resource.setrlimit(resource.RLIMIT_CPU, (300, 300))
        import test_limits
        test_limits.refuse_what_is_too_large()
        test_limits.write_what_is_deepest()"""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OMP_NUM_THREADS": "1"}
    subprocess.run([sys.executable, "-c", program], env=environment, check=True)


def test_an_expression_at_the_limits_gives_the_right_score(db):
    text = "abs(" * 20 + " + ".join(["a"] * 79) + ")" * 20
    written = wilsonsql.expr(Scoring(up=text, down="1"))
    [(score,)] = fetch(db, f"SELECT {written} FROM (SELECT 2 AS a) AS t")
    assert score == pytest.approx(reference.wilson_lower(158, 1))
