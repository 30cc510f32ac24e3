"""beta_cdf and beta_quantile."""

import csv
import math

import mpmath
import numpy as np
import psycopg
import pytest
from beta_support import (
    EXTREMES,
    LARGEST,
    TOLERANCE,
    assert_quantiles,
    call,
    counts,
    exact_cdf,
    library,  # noqa: F401
    log_uniform,
)
from numpy.testing import assert_allclose
from scipy import special

CDF, QUANTILE = "wilsonsql.beta_cdf", "wilsonsql.beta_quantile"
SHARES = [0, 5e-324, 1e-200, 1e-17, 0.01, 0.5, 0.9, 1 - 2**-53, 1]


@pytest.fixture
def db(library):  # noqa: F811
    return library


@pytest.mark.parametrize("source", ["boost", "trino"])
@pytest.mark.parametrize(("kind", "function", "first"), [("cdf", CDF, "x"), ("inv", QUANTILE, "p")])
def test_published_values(db, shared_data, source, kind, function, first):
    with (shared_data / "expected" / f"beta_{kind}_{source}.csv").open(encoding="utf-8") as file:
        rows = [
            [float(row[k]) for k in (first, "a", "b", "expected")] for row in csv.DictReader(file)
        ]
    *arguments, expected = np.transpose(rows)
    assert_allclose(call(db, function, *arguments), expected, rtol=TOLERANCE, atol=0)


def test_both_agree_with_scipy(db):
    rng = np.random.default_rng(1)
    n = 12_000
    priors = np.where(rng.random((2, n)) < 0.3, 1, log_uniform(rng, 0.05, 1e4, (2, n)))
    a, b = priors + counts(rng, (2, n))
    p = 1 / (1 + log_uniform(rng, 0.01, 999, n))
    x = call(db, QUANTILE, p, a, b)
    assert_quantiles(x, p, a, b)
    normal = x > 1e-300
    assert_allclose(call(db, CDF, x, a, b)[normal], special.betainc(a, b, x)[normal], rtol=1e-7)


def test_the_cdf_agrees_with_scipy_into_both_tails(db):
    rng = np.random.default_rng(2)
    a, b = log_uniform(rng, 1e-3, 1e5, (2, 5000))
    x = special.expit(np.log(a / b) + rng.normal(0, 3, 5000) * np.sqrt(1 / (a + 1) + 1 / (b + 1)))
    assert_allclose(call(db, CDF, x, a, b), special.betainc(a, b, x), rtol=1e-10, atol=1e-280)


@pytest.mark.parametrize(
    ("a", "b"),
    [(1e4, 1.5e4), (1e9, 3e9), (3e19, 1e19), (1e25, 7e25), (2.5, 1e19), (1e5, 1e100), (1e12, 150)],
)
def test_the_cdf_of_huge_parameters_agrees_with_mpmath(db, a, b):
    x = special.expit(math.log(a / b) + np.array([-4, 0.7]) * math.sqrt(1 / a + 1 / b))
    assert_allclose(call(db, CDF, x, a, b), [exact_cdf(v, a, b) for v in x], rtol=1e-11)


@pytest.mark.parametrize("b", [1e19, 1e60, 1e100, 1e300])
def test_a_huge_b_gives_the_gamma_distribution(db, b):
    a, p = np.meshgrid([0.3, 1, 2, 7.5, 500, 2e4], [1e-3, 0.2, 0.5, 0.99])
    x = special.gammaincinv(a, p) / b
    normal = x > 1e-305
    assert_allclose(call(db, QUANTILE, p, a, b)[normal], x[normal], rtol=TOLERANCE)
    assert_allclose(call(db, CDF, x, a, b)[normal], p[normal], rtol=TOLERANCE)


@pytest.mark.parametrize("a", [1e15, 1e19, 1e40, 1e100, 1e307])
def test_huge_a_and_b_give_the_normal_distribution(db, a):
    p = np.array([1e-300, 1e-3, 0.5, 0.9])
    expected = 0.25 + special.ndtri(p) * math.sqrt(3 / 64 / a)
    assert_allclose(call(db, QUANTILE, p, a, 3 * a), expected, rtol=1e-11)
    assert_allclose(call(db, CDF, [0.4, 0.5, 0.6], a, a), [0, 0.5, 1], rtol=0, atol=1e-15)


@pytest.mark.parametrize("b", [1e-4, 1e-12, 1e-44, 1e-50, 1e-250])
@pytest.mark.parametrize("a", [0.4, 3, 50])
def test_a_tiny_parameter_keeps_its_digits(db, a, b):
    x = np.array([0.3, 0.9, 0.999, 1 - 1e-9])
    with mpmath.workdps(40):
        p = [float(mpmath.betainc(a, b, 0, v, regularized=True)) for v in x]
    assert_allclose(call(db, CDF, x, a, b), p, rtol=1e-11)
    assert_allclose(call(db, QUANTILE, p, a, b), x, rtol=TOLERANCE)


def test_two_tiny_parameters_put_all_the_mass_at_the_ends(db):
    assert call(db, CDF, 0.3, 1e-300, 3e-300) == pytest.approx(0.75, rel=1e-12)
    assert call(db, QUANTILE, [0.74, 0.76], 1e-300, 3e-300).tolist() == [0, 1]
    assert call(db, QUANTILE, 0.5, 1e-300, 1e-300) == 0.5


@pytest.mark.parametrize("function", [CDF, QUANTILE])
def test_extreme_arguments_give_a_rising_share(db, function):
    found = call(db, function, *np.meshgrid(SHARES, EXTREMES, EXTREMES, indexing="ij"))
    assert np.all(found[0] == 0)
    assert np.all(found[-1] == 1)
    assert np.all(np.diff(found, axis=0) >= -1e-12)


@pytest.mark.parametrize(("low", "high"), [(5e-324, LARGEST), (1e-50, 1e65), (1e-6, 1e8)])
def test_the_quantile_inverts_the_cdf_everywhere(db, low, high):
    rng = np.random.default_rng(3)
    a, b = log_uniform(rng, low, high, (2, 2000))
    p = np.where(rng.random(2000) < 0.5, rng.random(2000), log_uniform(rng, 1e-300, 1, 2000))
    x = call(db, QUANTILE, p, a, b)
    below = call(db, CDF, np.maximum(x * (1 - TOLERANCE) - 1e-320, 0), a, b)
    above = call(db, CDF, np.minimum(x * (1 + TOLERANCE) + 1e-320, 1), a, b)
    assert np.all(below <= p * (1 + 1e-12))
    assert np.all(above >= p * (1 - 1e-12))


@pytest.mark.parametrize("function", [CDF, QUANTILE])
@pytest.mark.parametrize("arguments", ["NULL, 1, 1", "0.5, NULL, 1", "0.5, 1, NULL", "7, NULL, -1"])
def test_null_gives_null(db, function, arguments):
    assert db.execute(f"SELECT {function}({arguments})").fetchone() == (None,)


@pytest.mark.parametrize(("function", "first"), [(CDF, "x"), (QUANTILE, "p")])
def test_an_invalid_argument_is_named_and_has_a_hint(db, function, first):
    bad = [-1, math.nan, math.inf, -math.inf]
    cases = [(first, (value, 1, 1)) for value in [*bad, 1.5]]
    cases += [("a", (share, value, 1)) for value in [*bad, 0] for share in (0, 0.5)]
    cases += [("b", (share, 1, value)) for value in [*bad, 0] for share in (0.5, 1)]
    for name, arguments in cases:
        with pytest.raises(psycopg.errors.InvalidParameterValue, match=f"^{name} must") as error:
            call(db, function, *arguments)
        assert error.value.diag.message_hint
