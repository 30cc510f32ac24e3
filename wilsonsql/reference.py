"""Every score and every kind of page in plain Python, in its textbook form.

This is the deliberate twin of `sql/`: it shares no arithmetic with it, so that `verify` and the
tests can hold one against the other.
"""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from decimal import Decimal
from fractions import Fraction

Number = int | float | Decimal | Fraction
Stored = Number | None

_SMALLEST, _LARGEST = 1e-100, 1e100


def amount(value: Stored) -> Number:
    """A stored number that may be negative: 0 unless it is finite."""
    if value is None:
        return 0
    size = abs(float(value))
    if not _SMALLEST <= size < math.inf:
        return 0
    return value if size <= _LARGEST else math.copysign(_LARGEST, value)


def count(value: Stored) -> Number:
    """A stored count: 0 unless it is finite and positive."""
    number = amount(value)
    return number if number > 0 else 0


def _subtract(left: Number, right: Number) -> Number:
    if isinstance(left, float) or isinstance(right, float):
        return float(left) - float(right)
    if isinstance(left, int) and isinstance(right, int):
        return left - right
    return Fraction(left) - Fraction(right)


def from_counts(up: Stored, down: Stored) -> tuple[Number, Number]:
    return count(up), count(down)


def from_total(up: Stored, total: Stored) -> tuple[Number, Number]:
    return count(up), count(_subtract(count(total), count(up)))


def from_net(net: Stored, down: Stored) -> tuple[Number, Number]:
    return count(float(amount(net)) + float(count(down))), count(down)


def from_net_and_total(net: Stored, total: Stored) -> tuple[Number, Number]:
    n = float(count(total))
    lead = min(max(float(amount(net)), -n), n)
    return count((n + lead) / 2), count((n - lead) / 2)


def shared(rating: Stored, low: float, high: float, levels: int) -> list[float]:
    """How much of one vote goes to each level. A rating between two is shared between them."""
    shares = [0.0] * levels
    if rating is not None and low <= float(rating) <= high:
        below, part = divmod((float(rating) - low) * (levels - 1) / (high - low), 1)
        shares[int(below)] = 1 - part
        shares[min(int(below) + 1, levels - 1)] += part
    return shares


def from_rating(mean: Stored, voters: Stored, low: float, high: float) -> tuple[Number, Number]:
    rating, n = min(max(float(amount(mean)), low), high), float(count(voters))
    return count((rating - low) / (high - low) * n), count((high - rating) / (high - low) * n)


def from_stars(levels: Sequence[Stored]) -> tuple[Number, Number]:
    shares = [(k / (len(levels) - 1), float(count(n))) for k, n in enumerate(levels)]
    return count(sum(s * n for s, n in shares)), count(sum((1 - s) * n for s, n in shares))


def prior(value: Stored) -> float:
    """A stored prior: 1 unless it is finite and positive."""
    return float(count(value)) or 1.0


def _shares(up: Stored, down: Stored) -> tuple[float, float, float]:
    """The shares of up and of down votes, and the number of votes."""
    u, d = float(count(up)), float(count(down))
    n = u + d
    return (u / n, d / n, n) if n else (0.0, 0.0, 0.0)


def _wilson(p: float, q: float, n: float, z: float) -> float:
    return (p + z * z / (2 * n) + z * math.sqrt((p * q + z * z / (4 * n)) / n)) / (1 + z * z / n)


def wilson_lower(up: Stored, down: Stored, z: float = 1.96) -> float:
    p, q, n = _shares(up, down)
    return max(_wilson(p, q, n, -z), 0.0) if p else 0.0


def wilson_upper(up: Stored, down: Stored, z: float = 1.96) -> float:
    p, q, n = _shares(up, down)
    return min(_wilson(p, q, n, z), 1.0) if q else 1.0


def difference(up: Stored, down: Stored) -> float:
    u, d = count(up), count(down)
    return float(_subtract(u, d)) if max(u, d) < 2**63 else float(u) - float(d)


def average(up: Stored, down: Stored) -> float:
    return _shares(up, down)[0]


def wald_lower(up: Stored, down: Stored, z: float = 1.96) -> float:
    p, q, n = _shares(up, down)
    return p - z * math.sqrt(p * q / n) if n else 0.0


def shopify(up: Stored, down: Stored) -> float:
    a, b = float(count(up)) + 1, float(count(down)) + 1
    return a / (a + b) - 1.65 * math.sqrt(a * b / ((a + b) ** 2 * (a + b + 1)))


def slices(up: Stored, down: Stored) -> float:
    p, q, n = _shares(up, down)
    percent = 100 if p and not q else min(math.floor(p * 100 + 1e-9), 99)
    return (8 if percent == 100 else percent // 8) - math.log1p(percent**2 * n / 100) / 256


def hot(up: Stored, down: Stored, at: Stored) -> float:
    """`at` is the item's time in seconds since 1970."""
    net = difference(up, down)
    time = -1e13 if at is None else min(max(float(at), -1e13), 1e13)
    return math.copysign(math.log10(max(abs(net), 1)), net) + (time - 1134028003) / 45000


def gravity(up: Stored, down: Stored, at: Stored, gravity: float = 1.8, *, now: float) -> float:
    """Both times are in seconds since 1970."""
    if at is None or at <= -1e13:
        return 0.0
    hours = max(now - float(at), 0) / 3600
    return (float(count(up)) - float(count(down))) / math.pow(hours + 2, gravity)


def controversy(up: Stored, down: Stored) -> float:
    u, d = float(count(up)), float(count(down))
    return math.pow(u + d, min(u, d) / max(u, d)) if u and d else 0.0


def _posterior(
    up: Stored, down: Stored, prior_up: Stored, prior_down: Stored
) -> tuple[float, float]:
    return float(count(up)) + prior(prior_up), float(count(down)) + prior(prior_down)


def bayes_mean(up: Stored, down: Stored, prior_up: Stored = 1, prior_down: Stored = 1) -> float:
    a, b = _posterior(up, down, prior_up, prior_down)
    return a / (a + b)


def bayes_score(
    up: Stored, down: Stored, prior_up: Stored = 1, prior_down: Stored = 1, risk: float = 5
) -> float:
    from scipy import special  # slow to import, and no other score needs it

    a, b = _posterior(up, down, prior_up, prior_down)
    level = 1 / (1 + risk)
    if a + b < 1e11:
        return float(special.betaincinv(a, b, level))
    # SciPy's inverse is slow or NaN out here, where the beta's limits are exact enough.
    if min(a, b) > 1e6:
        spread = math.sqrt(a / (a + b) * b / (a + b) / (a + b + 1))
        return a / (a + b) + spread * float(special.ndtri(level))
    if a < b:
        gamma = float(special.gammaincinv(a, level))
        return gamma / (gamma + b)
    return a / (a + float(special.gammainccinv(b, level)))


def stars_lower(*levels: Stored, z: float = 1.65) -> float:
    counts = [float(count(n)) + 1 for n in levels]
    weights = {k: n / sum(counts) for k, n in enumerate(counts, 1)}
    mean = sum(k * w for k, w in weights.items())
    variance = sum((k - mean) ** 2 * w for k, w in weights.items())
    return mean - z * math.sqrt(variance / (sum(counts) + 1))


def decay(value: Stored, age: float | None, half_life: float) -> float:
    """Times are in seconds. No age is infinitely old, and an age below 0 is 0."""
    return 0.0 if age is None else float(amount(value)) * 0.5 ** (max(age, 0) / half_life)


def thread(
    rows: Sequence[tuple[Hashable, Hashable]],
    n: int,
    root: Hashable = None,
    after: Hashable = None,
    max_depth: int | None = None,
) -> list[tuple[Hashable, int, bool]]:
    """A page of a tree: each row's key, its depth, and whether it has replies that are left out.

    `rows` are one parent's, best first: each a key, and the key that it replies to.
    """
    places = {key: place for place, (key, _) in enumerate(rows)}
    replies = defaultdict(list)
    for key, reply_to in rows:
        if key != root:
            replies[reply_to].append(key)
    first = replies[root] if root is None or root in places else []
    first = first if after is None else first[first.index(after) + 1 :]
    candidates = [(places[key], 0) for key in first]
    depths: dict[Hashable, int] = {}
    while candidates and len(depths) < n:
        place, depth = heapq.heappop(candidates)
        depths[key := rows[place][0]] = depth
        for reply in replies[key] if max_depth is None or depth < max_depth else ():
            heapq.heappush(candidates, (places[reply], depth + 1))
    page, unread = [], first[::-1]
    while unread:
        if (key := unread.pop()) in depths:
            page.append((key, depths[key], any(reply not in depths for reply in replies[key])))
            unread += replies[key][::-1]
    return page


def feed(
    rows: Sequence[tuple[Hashable, Hashable]],
    n: int,
    parents: Iterable[Hashable],
    per_parent: int | None = None,
    after: Hashable = None,
) -> list[Hashable]:
    """The keys of a page. `rows` are best first: each a key, and its parent."""
    wanted, seen = set(parents) - {None}, Counter[Hashable]()
    page, has_begun = [], after is None
    for key, parent in rows:
        seen[parent] += 1
        if has_begun and parent in wanted and (per_parent is None or seen[parent] <= per_parent):
            page.append(key)
        has_begun = has_begun or key == after
    return page[:n]
