"""A declaration that is stored or typed gives a clear error or a right result."""

import dataclasses
import json
import subprocess
from contextlib import suppress

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from support import DECAY, EVERY_OPTION, best, voted

from wilsonsql import DatabaseError, Ranking, UsageError
from wilsonsql.declaration import declarations
from wilsonsql.engines import marks as engine_marks
from wilsonsql.engines.postgresql.marks import Mark
from wilsonsql.syntax import durations, shell

scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text("ab1 ,:\0", max_size=4)
values = scalars | st.lists(scalars, max_size=2) | st.dictionaries(st.just("a"), scalars)
OPTIONS = [field.name for field in dataclasses.fields(Ranking)]
RANKINGS = [best(score="bayes"), voted(**EVERY_OPTION, **DECAY)]


def readers(fields):
    text = "wilsonsql " + json.dumps(fields)
    yield lambda: declarations.ranking(Mark.read(text, "view best").options, "view best")
    yield lambda: engine_marks.read(f"CREATE VIEW best /* {text} */ AS", "view best")[0]


def stored(ranking, **changes):
    fields = {"format": 1, "tag": "", "ranking": "best", "checksum": "0"}
    return fields | {"options": ranking.options()} | changes


@given(st.sampled_from(RANKINGS), st.sampled_from([*OPTIONS, "unknown"]), values)
@example(RANKINGS[0], "risk", 10**400)
@example(RANKINGS[0], "score", 5)
@example(RANKINGS[0], "table", None)
@example(RANKINGS[0], "where", "\ud800")
def test_a_damaged_option(ranking, option, value):
    for read in readers(stored(ranking, options=ranking.options() | {option: value})):
        with suppress(DatabaseError):
            found = read()
            assert Ranking(**json.loads(json.dumps(found.options()))) == found
            assert found.command().startswith("wilsonsql create ")


@given(st.sampled_from(["format", "options", "tag", "parts", "generation", "settings"]), values)
def test_a_damaged_field(field, value):
    for read in readers(stored(best(), **{field: value})):
        with suppress(DatabaseError):
            assert read() == best()


def test_a_newer_format_is_refused_whatever_it_holds():
    for read in readers({"format": 2, "options": []}):
        with pytest.raises(DatabaseError, match="newer wilsonsql"):
            read()


@pytest.mark.parametrize(
    "rest", ["", "1", '1, "options": ' + "[" * 10**5, "9" * 10**5 + "}"], ids=len
)
def test_json_that_cannot_be_read(rest):
    for read in (Mark.read, engine_marks.read):
        with pytest.raises(DatabaseError, match="cannot be read"):
            read(engine_marks.PREFIX + rest, "view best")


@given(st.lists(st.sampled_from([*"019. -eMmdhy٣", "mo", "min"]), max_size=6).map("".join))
@example("1M2d")
@example("1  M")
def test_a_duration(text):
    with suppress(UsageError):
        assert 1 <= durations.seconds(text, "--half-life") <= 10_000 * 366 * 86_400
        assert "M" not in text


@given(st.lists(st.sampled_from([*"015:.-e ", "nan", "inf", "e400"]), max_size=6).map("".join))
@example("1:5")
def test_a_scale(text):
    with suppress(UsageError):
        source = Ranking("r", table="t", mean_rating="a", voters="b", scale=text).source
        assert -1e9 <= source.low < source.high <= 1e9


def test_a_printed_command_is_one_line_that_a_shell_reads_back():
    words = ["", "a b", "x = 'up'", "'$HOME' `a` !\\", '"a\tb\n1\'\\"', "é\u2028\x1b", "*", "~"]
    line = shell.join("printf", r"%s\0", *words)
    printed = subprocess.run(["bash", "-c", line], capture_output=True, check=True).stdout
    assert (line.isprintable(), printed.decode().split("\0")[:-1]) == (True, words)
