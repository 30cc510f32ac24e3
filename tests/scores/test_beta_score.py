"""bayes_score, and the functions generated for other risks."""

import math
import subprocess
import sys

import numpy as np
import psycopg
import pytest
from beta_support import (
    EXTREMES,
    LARGEST,
    SQL,
    TOLERANCE,
    assert_quantiles,
    call,
    counts,
    exact_cdf,
    library,  # noqa: F401
    log_uniform,
)
from numpy.testing import assert_allclose
from scipy import integrate, special

from wilsonsql.scores.beta import fitting, score_function
from wilsonsql.scores.beta.functions import BOXES

SCORE = "wilsonsql.bayes_score"
TUNED = [0.01, 1, 19, 999]
UNTUNED = [1e-4, 1e5]


def name(risk):
    return SCORE if risk == 5 else f'public."Risk {risk}"'


@pytest.fixture(scope="module")
def db(library):  # noqa: F811
    for risk in TUNED + UNTUNED:
        library.execute(score_function(name(risk), risk))
    return library


def rows(seed, size):
    """Up, down and their priors. A third of the priors are flat and a third below 1."""
    rng = np.random.default_rng(seed)
    shape = (2, size)
    priors = log_uniform(rng, 0.05, rng.choice([1, 1e4], shape), shape)
    return *counts(rng, shape), *np.where(rng.random(size) < 1 / 3, 1, priors)


@pytest.mark.parametrize("risk", [5, *TUNED, *UNTUNED])
def test_agrees_with_scipy(db, risk):
    up, down, prior_up, prior_down = rows(1, 2000 if risk in UNTUNED else 20_000)
    found = call(db, name(risk), up, down, prior_up, prior_down)
    assert_quantiles(found, 1 / (1 + risk), up + prior_up, down + prior_down)


def test_agrees_with_scipy_at_any_risk(db):
    up, down, prior_up, prior_down = rows(2, 5000)
    risk = log_uniform(np.random.default_rng(2), 0.01, 999, 5000)
    found = call(db, SCORE, up, down, prior_up, prior_down, risk)
    assert_quantiles(found, 1 / (1 + risk), up + prior_up, down + prior_down)


def test_the_defaults_are_a_flat_prior_and_risk_5(db):
    up, down = np.meshgrid(np.arange(40), np.arange(40))
    assert_quantiles(call(db, SCORE, up, down), 1 / 6, up + 1, down + 1)
    assert_quantiles(call(db, name(19), up, down), 1 / 20, up + 1, down + 1)


@pytest.mark.parametrize("risk", [5, *TUNED])
def test_an_upvote_never_lowers_and_a_downvote_never_raises(db, risk):
    up, down, *priors = rows(3, 4000)
    before = call(db, name(risk), up, down, *priors)
    for vote in 1, 1e-7:
        assert np.all(call(db, name(risk), up + vote, down, *priors) >= before - TOLERANCE)
        assert np.all(call(db, name(risk), up, down + vote, *priors) <= before + TOLERANCE)


def test_scores_near_0_and_1_keep_their_order(db):
    many = np.geomspace(10, 1e9, 200)
    for few in 0, 1, 2.5, 20:
        assert np.all(np.diff(call(db, SCORE, few, many)) < 0)
        assert np.all(np.diff(call(db, SCORE, many, few)) > 0)


def test_more_risk_never_raises_the_score(db):
    risks = np.array([5e-324, 1e-20, 0.01, 1, 5 - 1e-9, 5, 5 + 1e-9, 999, 1e20, LARGEST])
    found = call(db, SCORE, *rows(4, 500), risks[:, None])
    assert np.all(np.diff(found, axis=0) <= TOLERANCE)


@pytest.mark.parametrize("risk", [5, *TUNED, 1e30])
def test_swapping_the_votes_mirrors_the_score(db, risk):
    up, down, prior_up, prior_down = rows(5, 1500)
    mirrored = 1 - call(db, SCORE, down, up, prior_down, prior_up, 1 / risk)
    found = call(db, SCORE, up, down, prior_up, prior_down, risk)
    assert_allclose(found, mirrored, rtol=0, atol=TOLERANCE)
    if risk in TUNED:
        found = call(db, name(risk), up, down, prior_up, prior_down)
        assert_allclose(found, mirrored, rtol=0, atol=TOLERANCE)


@pytest.mark.parametrize("risk", [0.2, 1, 5, 99])
@pytest.mark.parametrize("row", [(0, 0, 1, 1), (3, 1, 1, 1), (118, 25, 1, 1), (2.5, 4, 5.6, 0.11)])
def test_minimises_the_expected_linear_loss(db, row, risk):
    a, b = row[0] + row[2], row[1] + row[3]

    def loss(guess):
        def weighted(x):
            return abs(guess - x) * x ** (a - 1) * (1 - x) ** (b - 1) / special.beta(a, b)

        too_high, too_low = (
            integrate.quad(weighted, *ends, epsabs=1e-13)[0] for ends in ((0, guess), (guess, 1))
        )
        return risk * too_high + too_low

    score = float(call(db, SCORE, *row, risk))
    assert loss(score) < min(loss(score - 1e-5), loss(score + 1e-5))


@pytest.mark.parametrize("risk", [5, 0.01, 999])
def test_no_seam_shows(db, risk):
    boxes = [patch.box for box in BOXES for patch in fitting.cover(risk, box)]
    edges = sorted({edge for box in boxes for edge in (box.a_low, box.b_low)})
    edge, other = np.meshgrid(edges, [*edges, *np.geomspace(0.04, 1e9, 120)])
    sides = np.array([np.nextafter(edge, 0), edge, np.nextafter(edge, np.inf)])
    for priors in (sides, other), (other, sides):
        assert np.ptp(call(db, name(risk), 0, 0, *priors), axis=0).max() <= TOLERANCE


@pytest.mark.parametrize("risk", [5, 1, 999])
def test_huge_counts_match_the_iteration(db, risk):
    up, down = np.meshgrid(*[[0, 1, 4, 50, 1e9, 1e12, 1e19, 3e19, 1e50, 1e100]] * 2)
    for prior in 0.05, 1:
        exact = call(db, "wilsonsql.beta_quantile", 1 / (1 + risk), up + prior, down + prior)
        found = call(db, name(risk), up, down, prior, prior)
        assert_allclose(found, exact, rtol=0, atol=TOLERANCE)
        assert_allclose(found, exact, rtol=1e-5)


@pytest.mark.parametrize("risk", [5, 19, 1e5])
def test_a_bad_count_is_replaced(db, risk):
    zeros = [None, -1, -LARGEST, math.nan, math.inf, -math.inf, 5e-324, 9e-101]
    function = name(risk)
    for bad, good in [*((zero, 0) for zero in zeros), (2e100, 1e100), (LARGEST, 1e100)]:
        for arguments in "{}, 3", "3, {}", "{}, 1e100", "{}, 0, 1e-101, 1e-101":
            template = f"SELECT {function}({arguments.format('%s::float8')})"
            assert db.execute(template, [bad]).fetchone() == db.execute(template, [good]).fetchone()


@pytest.mark.parametrize("risk", [5, 1, 999, 1e-4])
def test_extreme_priors_and_counts_give_a_share(db, risk):
    votes = [0, 1e-100, LARGEST]
    found = call(db, name(risk), *np.meshgrid(votes, votes, EXTREMES, EXTREMES))
    assert np.all((found >= 0) & (found <= 1))


@pytest.mark.parametrize("bad", [None, 0, -1, -LARGEST, math.nan, math.inf, -math.inf])
def test_a_bad_prior_or_risk_is_named_and_has_a_hint(db, bad):
    cases = [(function, prior) for function in (SCORE, name(19)) for prior in ("up", "down")]
    for function, argument in [*((f, f"prior_{prior}") for f, prior in cases), (SCORE, "risk")]:
        with pytest.raises(
            psycopg.errors.InvalidParameterValue, match=f"^{argument} must"
        ) as error:
            db.execute(f"SELECT {function}(30, 20, {argument} => %s::float8)", [bad])
        assert error.value.diag.message_hint


@pytest.mark.parametrize("risk", [0, -1, math.nan, math.inf])
def test_no_function_is_made_for_a_bad_risk(risk):
    with pytest.raises(ValueError, match="risk must be positive and finite"):
        score_function("f", risk)


@pytest.mark.parametrize("risk", [5e-324, LARGEST, np.float64(1e4)])
def test_a_function_is_made_for_any_good_risk(db, risk):
    with db.transaction(force_rollback=True):
        db.execute(score_function("public.f", risk))
        assert call(db, "public.f", 300, 200) == call(db, SCORE, 300, 200, 1, 1, risk)


def test_serves_an_index_a_generated_column_and_a_parallel_scan(db):
    with db.transaction(force_rollback=True):
        db.execute(
            f"""
            CREATE TABLE public.items (up int, down int,
                score float8 GENERATED ALWAYS AS ({SCORE}(up, down, 0.01, 0.01)) STORED);
            INSERT INTO public.items SELECT mod(i, 97), mod(i, 13) FROM generate_series(0, 3000) i;
            CREATE INDEX ON public.items ({SCORE}(up, down));
            ANALYZE public.items;
            SET LOCAL min_parallel_table_scan_size = 0;
            SET LOCAL parallel_setup_cost = 0;
            """
        )
        top = f"SELECT up FROM public.items ORDER BY {SCORE}(up, down) DESC LIMIT 20"
        assert "Index Scan Backward" in str(db.execute(f"EXPLAIN {top}").fetchall())
        scan = f"SELECT max(abs(score - {SCORE}(up, down, 0.01, 0.01))) FROM public.items"
        assert "Gather" in str(db.execute(f"EXPLAIN {scan}").fetchall())
        assert db.execute(scan).fetchone() == (0,)


def test_a_fresh_fit_agrees_with_the_committed_one(db, tmp_path):
    subprocess.run(
        [sys.executable, "-m", "wilsonsql.scores.beta", tmp_path], check=True, cwd=SQL.parents[1]
    )
    fresh = (tmp_path / "postgresql" / "library" / "bayes_score.sql").read_text(encoding="utf-8")
    assert (tmp_path / "formulas" / "bayes_score.sql").read_text().startswith("-- The Bayesian")
    committed = (SQL / "library" / "bayes_score.sql").read_text(encoding="utf-8")
    assert fresh.partition("-- Rational")[0] == committed.partition("-- Rational")[0]
    db.execute(fresh.replace(SCORE, "public.fresh"))
    sample = rows(6, 10_000)
    found, expected = call(db, "public.fresh", *sample), call(db, SCORE, *sample)
    assert_allclose(found, expected, rtol=0, atol=TOLERANCE)


def test_a_fit_that_fails_its_check_is_not_used(db, monkeypatch):
    monkeypatch.setattr(fitting, "_DEGREES", range(1, 2))
    sql = score_function("public.unfitted", 3.25)
    assert "No fit passed" in sql
    db.execute(sql)
    up, down, prior_up, prior_down = rows(7, 1000)
    found = call(db, "public.unfitted", up, down, prior_up, prior_down)
    assert_quantiles(found, 1 / 4.25, up + prior_up, down + prior_down)


def test_is_right_where_scipy_has_been_wrong(db):
    a, b, risk = 3.2074435093271, 213223908.14652595, 18.570460827738504
    score = float(call(db, SCORE, 0, 0, a, b, risk))
    assert exact_cdf(score, a, b) == pytest.approx(1 / (1 + risk), rel=TOLERANCE)


def test_a_fit_is_reproducible():
    assert fitting.cover(7, BOXES[2]) == fitting.cover(7, BOXES[2])


def test_importing_the_package_leaves_numpy_alone():
    program = "import sys, wilsonsql.scores.beta; sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", program], check=True, cwd=SQL.parents[1])
