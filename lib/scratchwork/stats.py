"""95% intervals and paired tests in which the problem, not the attempt, is the unit of evidence.

Missing values are left out. What the data cannot tell comes back as NaN, never as zero.
docs/methods.md gives the source and the simulated coverage of each method.
"""

import math
from collections.abc import Iterable
from statistics import NormalDist
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

ALPHA = 0.05
Z = NormalDist().inv_cdf(1 - ALPHA / 2)
Verdict = Literal["equivalent", "different", "inconclusive"]
Margins = tuple[float, float]  # how far an interval reaches below and above its estimate


class Interval(NamedTuple):
    """`n` counts the values, not the clusters."""

    estimate: float
    low: float
    high: float
    n: int


class Difference(NamedTuple):
    """`n` counts the problems that both sides answered."""

    estimate: float
    low: float
    high: float
    n: int
    p: float
    test: str


def mean_interval(
    values: Iterable[Any], clusters: Iterable[Any] | None = None, bounds: tuple[float, float] = (-math.inf, math.inf)
) -> Interval:
    """The mean with a cluster-jackknife t interval, stretched on its skewed side and cut to `bounds`.

    One cluster gives no interval.
    """
    sums, sizes = _totals(values, clusters)
    n = int(sizes.sum())
    mean = float(sums.sum() / n) if n else math.nan
    if len(sizes) < 2:
        return Interval(mean, math.nan, math.nan, n)
    below, above = _mean_margins(sums, sizes)
    return Interval(mean, max(mean - below, bounds[0]), min(mean + above, bounds[1]), n)


def share_interval(correct: Iterable[Any], clusters: Iterable[Any] | None = None) -> Interval:
    """Wilson's interval; with repeats, on their effective sample size (Korn and Graubard 1998)."""
    sums, sizes = _totals(correct, clusters)
    n = int(sizes.sum())
    if not n:
        return Interval(math.nan, math.nan, math.nan, 0)
    share = float(sums.sum() / n)
    return Interval(share, *wilson(share, n / _design_effect(sums, sizes)), n)


def paired_difference(a: pd.Series, b: pd.Series) -> Difference:
    """a minus b, for scores from 0 to 1 indexed by problem. Repeats of a problem are averaged first.

    One right-or-wrong pass gets the exact McNemar test and Tango's interval. Anything else gets the paired t, whose
    interval is stretched to Newcombe's for repeats that are right or wrong, and to Hall's for other scores.
    """
    from scipy.special import bdtr, stdtr

    means, repeats, binary = _shared_problems(a, b)
    gaps, n = means[0] - means[1], means.shape[1]
    if not n:
        return Difference(math.nan, math.nan, math.nan, 0, math.nan, "")
    mean, wins, losses = float(gaps.mean()), int((gaps > 0).sum()), int((gaps < 0).sum())
    sign_p = min(1.0, 2 * float(bdtr(min(wins, losses), wins + losses, 0.5)))
    if np.isin(means, (0, 1)).all():
        return Difference(mean, -_tango_high(losses, wins, n), _tango_high(wins, losses, n), n, sign_p, "exact McNemar")
    # With no spread the t interval has no width, yet n problems can miss a kind of problem this common.
    unseen = Z**2 / (n + Z**2)
    if np.ptp(gaps) < 1e-12:
        return Difference(mean, mean - unseen * (1 + mean), mean + unseen * (1 - mean), n, sign_p, "sign")
    error = float(gaps.std(ddof=1)) / math.sqrt(n)
    stretched = _newcombe_margins(means, repeats) if binary else _mean_margins(gaps, np.ones(n))
    below, above = (max(margin, t_quantile(n) * error, unseen / 2) for margin in stretched)
    p = 2 * float(stdtr(n - 1, -abs(mean) / error))
    return Difference(mean, max(mean - below, -1.0), min(mean + above, 1.0), n, p, "paired t")


def paired_means(a: pd.Series, b: pd.Series) -> Difference:
    """a minus b, for any numbers indexed by problem."""
    from scipy.special import stdtr

    means = _shared_problems(a, b)[0]
    gaps = means[0] - means[1]
    found = mean_interval(gaps)
    error = float(gaps.std(ddof=1)) / math.sqrt(found.n) if found.n > 1 else math.nan
    sign_p = min(1.0, 2.0 ** (1 - int(np.count_nonzero(gaps))))  # for gaps that are all alike
    return Difference(
        *found, 2 * float(stdtr(found.n - 1, -abs(found.estimate) / error)) if error else sign_p, "paired t"
    )


def wilson(share: float, n: float) -> tuple[float, float]:
    """`n` need not be whole."""
    centre, reach = share + Z**2 / (2 * n), Z * math.sqrt(share * (1 - share) / n + (Z / (2 * n)) ** 2)
    low, high = ((centre + side * reach) / (1 + Z**2 / n) for side in (-1, 1))
    return low if share > 0 else 0.0, high if share < 1 else 1.0


def difference_margins(first: Margins, second: Margins, correlation: float = 0) -> Margins:
    """The margins of first less second, from those of each: MOVER (Zou and Donner 2008)."""

    def add(x: float, y: float) -> float:
        return math.sqrt(max(x * x + y * y - 2 * correlation * x * y, 0))

    return add(first[0], second[1]), add(first[1], second[0])


def t_quantile(clusters: float) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(clusters - 1, 1 - ALPHA / 2))


def holm(p_values: Iterable[float]) -> list[float]:
    """Holm's adjusted p-values, in the order given. A NaN is no test, and stays NaN."""
    # statsmodels gives the same, but collects the garbage in each call, which is slow beside a frame of traces.
    adjusted = np.array(list(p_values), dtype=float)
    tests = np.count_nonzero(~np.isnan(adjusted))
    rising = np.argsort(adjusted)[:tests]  # a NaN sorts last
    adjusted[rising] = np.maximum.accumulate(adjusted[rising] * np.arange(tests, 0, -1)).clip(max=1)
    return adjusted.tolist()


def equivalence(low: float, high: float, p: float, margin: float) -> Verdict:
    """`equivalent` if the interval lies within ±margin, else `different` if it leaves out 0 and p is small.

    This is the arithmetic alone. `compare` checks the premises, and adjusts p.
    """
    if -margin < low and high < margin:
        return "equivalent"
    return "different" if p < ALPHA and not low < 0 < high else "inconclusive"


def detectable_difference(n_problems: int, discordant: float = 0.2, power: float = 0.8) -> float:
    """The smallest true difference in accuracy that one paired pass finds with this power (normal approximation).

    `discordant` is the share of problems on which the two sides disagree; it is never less than the difference.
    """
    if n_problems < 1:
        return math.nan
    needed = (Z + NormalDist().inv_cdf(power)) ** 2 / n_problems
    return min(1.0, max(math.sqrt(needed * discordant), needed))


def _floats(values: Iterable[Any]) -> np.ndarray:
    series = values if isinstance(values, pd.Series) else pd.Series(list(values), dtype=object)
    return series.to_numpy(dtype=float, na_value=np.nan)


def _totals(values: Iterable[Any], clusters: Iterable[Any] | None) -> tuple[np.ndarray, np.ndarray]:
    """The sum and the count of each cluster's values. Clusters are matched to values by position."""
    numbers = _floats(values)
    names = np.arange(len(numbers)) if clusters is None else np.fromiter(clusters, dtype=object)
    if len(names) != len(numbers):
        raise ValueError(f"{len(numbers)} values came with {len(names)} clusters")
    known = ~np.isnan(numbers)
    codes = pd.factorize(names[known], use_na_sentinel=False)[0]
    return np.bincount(codes, numbers[known]), np.bincount(codes)


def _shared_problems(a: pd.Series, b: pd.Series) -> tuple[np.ndarray, np.ndarray, bool]:
    """A row for each side of means and of counts, on the problems that both have; and whether all scores are 0 or 1."""
    codes, problems = a.index.append(b.index).factorize(use_na_sentinel=False)
    codes[len(a) :] += len(problems)
    scores = np.concatenate([_floats(a), _floats(b)])
    codes, scores = codes[~np.isnan(scores)], scores[~np.isnan(scores)]
    sums, counts = (np.bincount(codes, each, 2 * len(problems)).reshape(2, -1) for each in (scores, None))
    shared = counts.all(axis=0)
    return sums[:, shared] / counts[:, shared], counts[:, shared], bool(np.isin(scores, (0, 1)).all())


def _newcombe_margins(means: np.ndarray, repeats: np.ndarray) -> Margins:
    sides = []
    for scores, counts in zip(means, repeats, strict=True):
        # Problems weigh alike, so their repeats count as their harmonic mean.
        sizes, share = np.full(len(counts), 1 / (1 / counts).mean()), float(scores.mean())
        low, high = wilson(share, float(sizes.sum()) / _design_effect(scores * sizes, sizes))
        sides.append((share - low, high - share))
    correlation = float(np.corrcoef(means)[0, 1]) if np.ptp(means, axis=1).all() else 0.0
    return difference_margins(sides[0], sides[1], correlation)


def _mean_margins(sums: np.ndarray, sizes: np.ndarray) -> Margins:
    """The t margin, or where it is longer that of Hall's (1992) transformation, which removes the skew of t."""
    pulls, count = _pulls(sums, sizes), len(sizes)
    spread, t = float(pulls.std(ddof=1)), t_quantile(count)
    below = above = t
    if count > 2 and spread > 0:
        skew = float(((pulls / spread) ** 3).sum()) * count / ((count - 1) * (count - 2))
        if abs(bend := skew / (6 * math.sqrt(count))) > 1e-9:
            upper, lower = ((math.cbrt(1 + 6 * bend * (end - bend)) - 1) / (2 * bend) for end in (t, -t))
            below, above = max(t, upper), max(t, -lower)
    return below * spread / math.sqrt(count), above * spread / math.sqrt(count)


def _pulls(sums: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """How far each cluster draws the mean: the jackknife's pseudo-values, centred."""
    without_one = (sums.sum() - sums) / (sizes.sum() - sizes)
    return (len(sizes) - 1) * (without_one.mean() - without_one)


def _design_effect(sums: np.ndarray, sizes: np.ndarray) -> float:
    """How many repeated attempts are worth one independent attempt."""
    n, right = sizes.sum(), sums.sum()
    if_repeats_agree = float((sizes**2).sum() / n)
    rarer = min(right, n - right)
    if len(sizes) in (1, n) or rarer <= 0:
        return if_repeats_agree
    variance = _pulls(sums, sizes).var(ddof=1) / len(sizes)
    seen = variance * (t_quantile(len(sizes)) / Z) ** 2 / (right * (n - right) / n**3)
    # Near 0% and 100% few attempts show how repeats agree, so the worst case gets the weight of one of them.
    return float(np.clip((rarer * seen + if_repeats_agree) / (rarer + 1), 1, if_repeats_agree))


def _tango_high(wins: int, losses: int, n: int) -> float:
    """The upper end of Tango's (1998) score interval for a difference of paired shares."""
    from scipy.optimize import brentq

    def excess(difference: float) -> float:
        b = (2 * n - wins + losses) * difference - wins - losses
        c = -losses * difference * (1 - difference)
        loss_share = (math.sqrt(max(b * b - 8 * n * c, 0)) - b) / (4 * n)
        variance = n * (2 * loss_share + difference * (1 - difference))
        return n * difference - (wins - losses) - Z * math.sqrt(max(variance, 0))

    return 1.0 if wins == n else float(brentq(excess, (wins - losses) / n + 1e-9, 1))
