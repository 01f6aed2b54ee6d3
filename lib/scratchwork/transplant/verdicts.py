"""What the recipients' answers mean: how each one reads, and whether expansion helps the weak most."""

import pandas as pd

from scratchwork.stats import Difference, Interval, paired_difference

PROBLEM = ["benchmark", "problem_id"]


def scores(rows: pd.DataFrame, arm: str) -> pd.Series:
    """An arm's accuracy on each problem."""
    return rows[rows.arm == arm].groupby(PROBLEM).correct.mean().dropna().astype(float)


def gain(rows: pd.DataFrame, arm: str, over: str) -> Difference:
    return paired_difference(scores(rows, arm), scores(rows, over))


def interaction(weak: pd.DataFrame, strong: pd.DataFrame) -> Difference:
    """The weak reader's gain from expansion less the strong one's, paired by problem."""
    # Gains run from -1 to 1 and the test takes scores from 0 to 1, hence the halving and doubling.
    halves = [(scores(rows, "expanded") - scores(rows, "dense") + 1) / 2 for rows in (weak, strong)]
    half = paired_difference(*halves)
    return half._replace(estimate=2 * half.estimate, low=2 * half.low, high=2 * half.high)


def reading_habit(copying: Interval, computing: Interval) -> str:
    """A habit is named only if its whole interval lies above one half."""
    copies, computes = copying.low > 0.5, computing.low > 0.5
    if copies and computes:
        return "copies when it can, and computes when it cannot"
    return "copies" if copies else "computes" if computes else "neither copies nor computes reliably"
