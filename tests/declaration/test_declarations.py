"""A declaration that is stored or typed gives a clear error or a right result."""

import dataclasses
import json
import subprocess
from contextlib import suppress

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from support import DECAY, EVERY_OPTION, best, voted

from wilsonsql import Ranking, UsageError
from wilsonsql.declaration.stamp import PREFIX, Stamp
from wilsonsql.syntax import durations, shell

scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text("ab1 ,:\0", max_size=4)
values = scalars | st.lists(scalars, max_size=2) | st.dictionaries(st.just("a"), scalars)
OPTIONS = [field.name for field in dataclasses.fields(Ranking)]
RANKINGS = [best(score="bayes"), voted(**EVERY_OPTION, **DECAY)]


def read(fields):
    return Stamp.read("wilsonsql " + json.dumps(fields))


def stored(ranking, /, **changes):
    return {"format": 2, "ranking": "best", "options": ranking.options()} | changes


@given(st.sampled_from(RANKINGS), st.sampled_from(OPTIONS), values)
@example(RANKINGS[0], "risk", 10**400)
@example(RANKINGS[0], "score", 5)
@example(RANKINGS[0], "table", None)
@example(RANKINGS[0], "where", "\ud800")
def test_a_damaged_option(ranking, option, value):
    stamp = read(stored(ranking, options=ranking.options() | {option: value}))
    assert bool(stamp.fault) != bool(stamp.ranking)
    if stamp.ranking:
        assert Stamp.read(stamp.text()) == stamp
        assert stamp.ranking.command().startswith("wilsonsql create ")


@given(
    st.sampled_from(["format", "ranking", "generated", "stored", "generation", "settings"]), values
)
def test_a_damaged_field(field, value):
    stamp = read(stored(best(), **{field: value}))
    assert stamp.fault or stamp.ranking == best()


@pytest.mark.parametrize(
    "fields",
    [
        {"format": 3, "options": []},
        stored(best(), options=best().options() | {"unknown": 1}),
        stored(best(), options=best().options() | {"score": "unknown"}),
    ],
)
def test_a_later_format_option_or_score_is_newer(fields):
    assert read(fields).fault == "newer"


@pytest.mark.parametrize(
    "rest",
    ["", '"format": 1', '"options": ' + "[" * 10**5, '"format": ' + "9" * 10**5 + "}"],
    ids=len,
)
def test_json_that_cannot_be_read(rest):
    assert Stamp.read(PREFIX + rest).fault == "damaged"


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("7d", 604_800),
        (" 36 Hours ", 129_600),
        ("1h30m", 5400),
        ("1.5 w", 907_200),
        ("10y", 315_576_000),
    ],
)
def test_durations(text, seconds):
    assert durations.seconds(text, "--half-life") == seconds


@given(st.lists(st.sampled_from([*"019. -eMmdhsy٣", "mo", "min"]), max_size=6).map("".join))
@example("1M2d")
@example("1  M")
@example("-1d")
def test_any_text_is_a_sound_duration_or_refused(text):
    with suppress(UsageError):
        assert 1 <= durations.seconds(text, "--half-life") <= 10_000 * 366 * 86_400
        assert not {"M", "-"} & set(text)


@given(st.lists(st.sampled_from([*"015:.-e ", "nan", "inf", "e400"]), max_size=6).map("".join))
@example("1:5")
@example("0:10")
def test_a_scale(text):
    try:
        source = Ranking("r", table="t", mean_rating="a", voters="b", scale=text).source
    except UsageError:
        assert text not in ("1:5", "0:10")
    else:
        assert -1e9 <= source.low < source.high <= 1e9
        assert [source.low, source.high] == [*map(float, text.split(":"))]


def test_a_printed_command_is_one_line_that_a_shell_reads_back():
    words = ["", "a b", "x = 'up'", "'$HOME' `a` !\\", '"a\tb\n1\'\\"', "é\u2028\x1b", "*", "~"]
    line = shell.join("printf", r"%s\0", *words)
    printed = subprocess.run(["bash", "-c", line], capture_output=True, check=True).stdout
    assert (line.isprintable(), printed.decode().split("\0")[:-1]) == (True, words)
