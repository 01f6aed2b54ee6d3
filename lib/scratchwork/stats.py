"""95% intervals and paired tests in which the problem, not the attempt, is the unit of evidence.

Missing values are left out. What the data cannot tell comes back as NaN, never as zero.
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
    """The mean with a cluster-jackknife t interval, cut to `bounds`. One cluster gives no interval."""
    sums, sizes = _totals(values, clusters)
    n = int(sizes.sum())
    mean = float(sums.sum() / n) if n else math.nan
    if len(sizes) < 2:
        return Interval(mean, math.nan, math.nan, n)
    margin = _t(len(sizes)) * math.sqrt(_jackknife_variance(sums, sizes))
    return Interval(mean, max(mean - margin, bounds[0]), min(mean + margin, bounds[1]), n)


def share_interval(correct: Iterable[Any], clusters: Iterable[Any] | None = None) -> Interval:
    """Wilson's interval; with repeats, on the number of independent attempts that they are worth."""
    from statsmodels.stats.proportion import proportion_confint

    sums, sizes = _totals(correct, clusters)
    n = int(sizes.sum())
    if not n:
        return Interval(math.nan, math.nan, math.nan, 0)
    share = float(sums.sum() / n)
    worth = n / _design_effect(sums, sizes)
    low, high = proportion_confint(share * worth, worth, ALPHA, method="wilson")
    return Interval(share, float(low) if share > 0 else 0.0, float(high) if share < 1 else 1.0, n)


def paired_difference(a: pd.Series, b: pd.Series) -> Difference:
    """a minus b, for scores from 0 to 1 indexed by problem. Repeats of a problem are averaged first.

    One right-or-wrong pass gets the exact McNemar test and Tango's interval; anything else the paired t.
    """
    from scipy.stats import binomtest, ttest_1samp

    both = pd.concat([_by_problem(a), _by_problem(b)], axis=1, join="inner").to_numpy()
    gaps, n = both[:, 0] - both[:, 1], len(both)
    if not n:
        return Difference(math.nan, math.nan, math.nan, 0, math.nan, "")
    mean, wins, losses = float(gaps.mean()), int((gaps > 0).sum()), int((gaps < 0).sum())
    sign_p = float(binomtest(wins, wins + losses).pvalue) if wins + losses else 1.0
    if np.isin(both, (0, 1)).all():
        return Difference(mean, -_tango_high(losses, wins, n), _tango_high(wins, losses, n), n, sign_p, "exact McNemar")
    # With no spread the t interval has no width, yet n problems can miss a kind of problem this common.
    unseen = Z**2 / (n + Z**2)
    if np.ptp(gaps) < 1e-12:
        return Difference(mean, mean - unseen * (1 + mean), mean + unseen * (1 - mean), n, sign_p, "sign")
    margin = max(_t(n) * float(gaps.std(ddof=1)) / math.sqrt(n), unseen / 2)
    p = float(ttest_1samp(gaps, 0).pvalue)
    return Difference(mean, max(mean - margin, -1.0), min(mean + margin, 1.0), n, p, "paired t")


def holm(p_values: Iterable[float]) -> list[float]:
    """Holm's adjusted p-values, in the order given. A NaN is no test, and stays NaN."""
    from statsmodels.stats.multitest import multipletests

    adjusted = np.array(list(p_values), dtype=float)
    tested = ~np.isnan(adjusted)
    if tested.any():
        adjusted[tested] = multipletests(adjusted[tested], method="holm")[1]
    return adjusted.tolist()


def equivalence(low: float, high: float, p: float, margin: float) -> Verdict:
    """`equivalent` if the whole interval lies within ±margin, else `different` if p (adjusted, if need be) is small."""
    if -margin < low and high < margin:
        return "equivalent"
    return "different" if p < ALPHA else "inconclusive"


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


def _by_problem(scores: pd.Series) -> pd.Series:
    known = pd.Series(_floats(scores), scores.index).dropna()
    return known.groupby(level=list(range(known.index.nlevels))).mean()


def _t(clusters: int) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(clusters - 1, 1 - ALPHA / 2))


def _jackknife_variance(sums: np.ndarray, sizes: np.ndarray) -> float:
    without_one = (sums.sum() - sums) / (sizes.sum() - sizes)
    return float((len(sizes) - 1) * without_one.var())


def _design_effect(sums: np.ndarray, sizes: np.ndarray) -> float:
    """How many repeated attempts are worth one independent attempt."""
    n, right = sizes.sum(), sums.sum()
    if_repeats_agree = float((sizes**2).sum() / n)
    rarer = min(right, n - right)
    if len(sizes) in (1, n) or rarer <= 0:
        return if_repeats_agree
    seen = _jackknife_variance(sums, sizes) * (_t(len(sizes)) / Z) ** 2 / (right * (n - right) / n**3)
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
