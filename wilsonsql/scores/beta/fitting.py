"""Fits patches to SciPy's beta quantile, and checks them on points that the fit never saw."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy import special

from wilsonsql.scores.beta.patches import AccuracyError, Box, Patch, Polynomial

Floats = NDArray[np.float64]
Powers = list[tuple[int, int]]

# Under half the promised 1e-9, so that the step between two patches is within the promise too.
TOLERANCE = 4e-10
# Scores nearer than this to 0 or 1 are held to a relative error, so that they keep their order.
_NEAR_END = 1e-4
# exp() of more than this, times a count of 1e100, would leave the range of a double.
_LARGEST_EXPONENT = 400
# SciPy loses digits beyond this, and F is a function of 1/a and 1/b, which are all but 0 here.
_LARGEST_SAMPLE = 1e10
# Keeps spare terms from forming a factor common to both polynomials, and so a pole.
_RIDGE = 1e-14
_DEGREES = range(1, 11)
_MOST_SPLITS = 6


def cover(risk: float, box: Box, splits: int = _MOST_SPLITS) -> list[Patch]:
    """Patches that tile the box, ordered so that the first whose condition holds is right."""
    if patch := _fit(risk, box):
        return [patch]
    if not splits:
        raise AccuracyError(f"no fit is within {TOLERANCE} at risk {risk} over {box}")
    upper, lower = _halves(box)
    # The lower half is the harder, so a hopeless box fails early.
    hard = cover(risk, lower, splits - 1)
    return cover(risk, upper, splits - 1) + hard


def _halves(box: Box) -> tuple[Box, Box]:
    """Cut the side that spans the most of 1/sqrt(parameter)."""
    if box.a_low**-0.5 - box.a_high**-0.5 >= box.b_low**-0.5 - box.b_high**-0.5:
        cut = _middle(box.a_low, box.a_high)
        return replace(box, a_low=cut), replace(box, a_high=cut)
    cut = _middle(box.b_low, box.b_high)
    return replace(box, b_low=cut), replace(box, b_high=cut)


def _middle(low: float, high: float) -> float:
    return float(f"{math.sqrt(low * min(high, 64 * low)):.2g}")


@dataclass(frozen=True)
class _Sample:
    """Exact values of F, and the error in the score that a unit error in each would cause."""

    monomials: Floats
    exact: Floats
    weight: Floats

    def terms(self, powers: Powers) -> Floats:
        i, j = zip(*powers, strict=True)
        return self.monomials[i, j]

    def polynomial(self, powers: Powers, coefficients: Floats) -> Floats:
        return np.asarray(np.einsum("i,ij->j", coefficients, self.terms(powers)))


def _sample(risk: float, box: Box, steps: Floats) -> _Sample | None:
    """The grid of the steps, from 0 to 1, along both sides. None if a score is out of range."""

    def side(low: float, high: float) -> Floats:
        # Chebyshev spacing: a fit errs most at its edges.
        near, far = low**-0.5, min(high, _LARGEST_SAMPLE) ** -0.5
        values: Floats = (near + (far - near) * np.sin(steps * np.pi / 2) ** 2) ** -2.0
        return values

    a, b = (
        m.ravel() for m in np.meshgrid(side(box.a_low, box.a_high), side(box.b_low, box.b_high))
    )
    x = special.betaincinv(a, b, 1 / (1 + risk))
    y = 1 - x
    high = x > 0.99
    y[high] = special.betaincinv(b[high], a[high], risk / (1 + risk))
    with np.errstate(all="ignore"):
        exponent = np.log(y / x * a / b)
    if not np.all(np.abs(exponent) < _LARGEST_EXPONENT):
        return None
    v = 1 / a + 1 / b
    u = (1 / a - 1 / b) / np.sqrt(v)
    of_u, of_v = (np.vander(t, _DEGREES.stop, increasing=True).T.copy() for t in (u, v))
    weight = np.maximum(x * y, _NEAR_END) * np.sqrt(v)
    return _Sample(of_u[:, None] * of_v, exponent / np.sqrt(v), weight)


@dataclass(frozen=True)
class _Ratio:
    """A numerator and a denominator: the powers of u and v in each term, and its coefficient."""

    top: Powers
    bottom: Powers
    p: Floats
    q: Floats

    def errors(self, sample: _Sample) -> Floats:
        """The error of the score at each point, infinite if there is a pole among them."""
        below = sample.polynomial(self.bottom, self.q)
        if below.min() <= 0:
            return np.full_like(below, np.inf)
        return np.abs(sample.polynomial(self.top, self.p) / below - sample.exact) * sample.weight


def _fit(risk: float, box: Box) -> Patch | None:
    """The shortest accurate patch that the search finds for the whole box."""
    training = _sample(risk, box, np.linspace(0, 1, 26))
    # No inner step is shared with the training grid, so only the four corners are.
    held_out = _sample(risk, box, np.linspace(0, 1, 73))
    if training is None or held_out is None:
        return None
    for degree in _DEGREES:
        for ratio in reversed(list(_shrinking(training, degree))):
            rounded = _rounded(ratio, training)
            if rounded.errors(held_out).max() < TOLERANCE:
                return Patch(box, _rows(rounded.top, rounded.p), _rows(rounded.bottom, rounded.q))
    return None


def _shrinking(sample: _Sample, degree: int) -> Iterator[_Ratio]:
    """Accurate ratios of at most this degree, each with fewer terms than the last."""
    top = [(i, j) for j in range(degree + 1) for i in range(degree + 1 - j)]
    bottom = list(top)
    below = np.ones_like(sample.exact)
    emphasis = np.ones_like(sample.exact)
    misses = 0
    while misses < 4:
        ratio, worth = _solve(sample, top, bottom, sample.weight * np.sqrt(emphasis) / below)
        below = np.abs(sample.polynomial(bottom, ratio.q))
        errors = ratio.errors(sample)
        if errors.max() < 0.8 * TOLERANCE:
            yield ratio
            misses = 0
            # Only the ends of rows may go: a gap in Horner's rule saves little and can underflow.
            spare = [(worth[k], 0, t) for k, t in enumerate(top) if _is_last(t, top)]
            spare += [
                (worth[len(top) + k], 1, t) for k, t in enumerate(bottom[1:]) if _is_last(t, bottom)
            ]
            if not spare:
                return
            _, side, term = min(spare)
            top, bottom = (
                [t for t in powers if (k, t) != (side, term)]
                for k, powers in enumerate((top, bottom))
            )
        else:
            # Reweighting can mend a near miss or a pole, but not a degree that is far too low.
            misses += 2 if 100 * TOLERANCE < errors.max() < math.inf else 1
        if errors.max() < 30 * TOLERANCE:
            # Lawson's reweighting turns least squares toward the least worst error.
            emphasis *= errors / errors.max() + 0.1
            emphasis = np.maximum(emphasis / emphasis.mean(), 0.01)


def _is_last(term: tuple[int, int], powers: Powers) -> bool:
    i, j = term
    return term != (0, 0) and (i + 1, j) not in powers and (i > 0 or (0, j + 1) not in powers)


def _solve(sample: _Sample, top: Powers, bottom: Powers, weight: Floats) -> tuple[_Ratio, Floats]:
    """Least squares for P - F Q = 0, where Q averages 1; and what dropping each term would cost.

    The caller divides the weight by the previous Q (Sanathanan and Koerner's iteration), which
    makes the residual that of P/Q - F.
    """
    varying = sample.terms(bottom)[1:]
    means = varying.mean(axis=1)
    design = np.vstack([sample.terms(top), (means[:, None] - varying) * sample.exact]) * weight
    solution, worth = _least_squares(design, sample.exact * weight)
    p, q = np.split(solution, [len(top)])
    return _Ratio(top, bottom, p, np.concatenate([[1 - means @ q], q])), worth


def _least_squares(terms: Floats, target: Floats) -> tuple[Floats, Floats]:
    """The multiples of the rows that best add up to the target, and what dropping each would cost.

    This is Gram-Schmidt in einsum, not LAPACK, whose threads wait for each other at every column:
    with another process on a core, that makes a fit ten times slower.
    """
    n = len(terms)
    scale = np.linalg.norm(terms, axis=1)
    rows = np.hstack([np.vstack([terms / scale[:, None], target]), _RIDGE * np.eye(n + 1, n)])
    triangle = np.zeros((n + 1, n + 1))
    for k, row in enumerate(rows):
        # The second pass removes what rounding left of the first.
        for _ in range(2):
            overlap = np.einsum("ij,j->i", rows[:k], row)
            row -= np.einsum("i,ij->j", overlap, rows[:k])
            triangle[:k, k] += overlap
        if k < n:
            triangle[k, k] = math.sqrt(row @ row)
            row /= triangle[k, k]
    solution = np.zeros(n)
    for k in reversed(range(n)):
        solution[k] = (triangle[k, n] - triangle[k, :n] @ solution) / triangle[k, k]
    # The ridge's columns have recorded every step, so they hold the inverse of the triangle.
    spread = np.linalg.norm(rows[:n, -n:], axis=0) / _RIDGE
    return solution / scale, np.abs(solution) / spread


def _rounded(ratio: _Ratio, sample: _Sample) -> _Ratio:
    """Each coefficient with only the digits that affect the score."""

    def trim(coefficients: Floats, powers: Powers, effect: Floats) -> Floats:
        sizes = np.abs(coefficients) * np.abs(sample.terms(powers) * effect).max(axis=1)
        digits = np.ceil(np.log10(np.maximum(sizes / (0.1 * TOLERANCE), 1))).astype(int)
        return np.array([float(f"{c:.{d}e}") for c, d in zip(coefficients, digits, strict=True)])

    effect = sample.weight / sample.polynomial(ratio.bottom, ratio.q)
    return replace(
        ratio,
        p=trim(ratio.p, ratio.top, effect),
        q=trim(ratio.q, ratio.bottom, effect * sample.exact),
    )


def _rows(powers: Powers, coefficients: Floats) -> Polynomial:
    return tuple(
        tuple(float(c) for (_, j), c in zip(powers, coefficients, strict=True) if j == row)
        for row in range(powers[-1][1] + 1)
    )
