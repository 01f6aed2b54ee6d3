"""`estimate`: any measure, by any groups, with the problem as the unit of evidence."""

import math
from typing import Any

import numpy as np
import pandas as pd

from scratchwork.results import bootstrap, clusters, measures, stats
from scratchwork.results.columns import ESTIMATED
from scratchwork.results.frames import (
    Names,
    check_distinct,
    groups,
    require_columns,
    with_plain_index,
)
from scratchwork.results.measures import Formula, Measure, Measures, Median, Quartiles, Statistic
from scratchwork.results.reply_ids import REPLY_ID, cite

VALUE = "_value"  # the column that holds a measure's values while it is worked on


def estimate(
    frame: pd.DataFrame,
    value: Measures,
    by: Names = (),
    bounds: stats.Bounds = stats.UNBOUNDED,
    cluster: Names | None = clusters.PROBLEM,
) -> pd.DataFrame:
    """Estimate one or more measures in each group, with 95% intervals.

    Parameters
    ----------
    frame : DataFrame
        A row for each observation, such as an attempt. Rows without a value are left out.
    value : measure, or list of measures
        A `Share`, `Mean`, `Median`, `Quartiles`, `Formula` or `Statistic`, or any function of the
        rows. A column's name stands for its mean, which is a share if it holds booleans, or 0
        and 1.
    by : str or list of str, optional
        The columns that make the groups.
    bounds : (float, float), optional
        The least and the most that a column which is given by its name can hold.
    cluster : str, list of str or None, optional
        The column with the unit of evidence. Its rows are averaged first, so that clusters weigh
        alike. With None, each row is independent.

    Returns
    -------
    DataFrame
        For each group and `measure`: `estimate`, `low`, `high`, and their `unit`. `n` counts what
        `n_counts` says, and `replies` lists the replies behind the row. A share is held as a
        fraction, and its unit says that tables, figures and macros show it in percent.

    Examples
    --------
    >>> attempts = pd.DataFrame({"model": list("aabb"), "correct": [True, True, True, False]})
    >>> estimate(attempts, "correct", by="model")[["model", "estimate", "n", "unit"]]
      model  estimate  n     unit
    0     a       1.0  2  percent
    1     b       0.5  2  percent
    """
    frame = with_plain_index(frame)
    by = require_columns(frame, by)
    wanted = measures.declared(value, bounds)
    labels = _label_columns(by, wanted)
    check_distinct([*labels, *ESTIMATED])

    lacks_problems = cluster == clusters.PROBLEM and clusters.PROBLEM not in frame
    units = []
    if not lacks_problems:
        units = require_columns(frame, clusters.cluster_columns(frame, cluster))

    values = {}
    parts = {}
    unit = {}
    for measure in wanted:
        counts = measures.rows_among(measure, frame)
        values[measure.name] = measures.values_of(measure, frame).where(counts)
        unit[measure.name] = measures.unit_of(measure, frame)
        if isinstance(measure, Formula):
            parts[measure.name] = measures.values_of_parts(measure, frame)

    rows = []
    for key, group in groups(frame, by):
        if lacks_problems:
            clusters.check_independent(group)
        clusters.check_one_spelling(group, units)
        numbers = clusters.cluster_numbers(group, units)
        ids = group[group.columns.intersection([REPLY_ID])]
        for measure in wanted:
            own_values = values[measure.name].take(group.index)
            known = own_values.notna()
            row = {"measure": measure.name, "unit": unit[measure.name]}
            row |= dict(zip(by, key, strict=True))
            if isinstance(measure, Formula):
                row |= _formula_summary(measure, parts[measure.name].loc[group.index], numbers)
            else:
                row |= _summary(measure, group, own_values, numbers, units)
            cited = ids if known.all() else ids[known]
            cited_values = None if isinstance(measure, Statistic | Formula) else own_values[known]
            row["replies"] = cite(cited, cited_values)
            row["n_counts"] = _what_n_counts(cited, units)
            row["clusters"] = numbers[known].nunique()
            rows.append(row)
    return pd.DataFrame(rows, columns=[*labels, *ESTIMATED])


def statistic_on(measure: Measure, rows: pd.DataFrame, units: list[str]) -> bootstrap.OnRows:
    """Return a function that takes a `Statistic`, or else a median, on a resample of these rows."""
    values = rows[VALUE].to_numpy()
    own_rows = rows.drop(columns=VALUE)

    def median(positions: np.ndarray, numbers: np.ndarray) -> float:
        return stats.weighted_median(values[positions], numbers)

    def statistic(positions: np.ndarray, numbers: np.ndarray) -> float:
        assert isinstance(measure, Statistic)
        resample = own_rows.iloc[positions].reset_index(drop=True)
        if units:
            resample[units[-1]] = numbers
        found = measure.function(resample)
        return math.nan if pd.isna(found) else float(found)

    return statistic if isinstance(measure, Statistic) else median


def cluster_names(rows: pd.DataFrame, units: list[str]) -> pd.Series:
    """Return a text for each row's cluster, which does not depend on the order of the rows."""
    if not units:
        return pd.Series(np.arange(len(rows)))
    return pd.Series([str(key) for key in rows[units].itertuples(index=False, name=None)])


def point_estimate(measure: Measure, rows: pd.DataFrame, units: list[str]) -> float:
    """Return a `Statistic`, or else a median, of the rows as they are."""
    if isinstance(measure, Statistic):
        found = measure.function(rows.drop(columns=VALUE))
        return math.nan if pd.isna(found) else float(found)
    numbers, _ = pd.factorize(cluster_names(rows, units))
    return stats.weighted_median(rows[VALUE].to_numpy(), numbers)


def _label_columns(by: list[str], wanted: list[Measure]) -> list[str]:
    """A frame in long form may name its measures in a column of its own."""
    if "measure" in by and len(wanted) == 1:
        return by
    return [*by, "measure"]


def _limits(measure: Measure, group: pd.DataFrame, values: pd.Series) -> stats.Bounds:
    """Return the declared bounds, or else those of shares or of wins, ties and losses.

    Each group goes by its own values, so that no other group can change its interval.
    """
    if measures.is_share(measure, group):
        return measures.SHARE_BOUNDS
    known = values.dropna()
    loss = known.min()
    # One negative number alone is no sign of wins and losses, unless it is -1.
    has_losses = loss == -1 or (loss < 0 and known.nunique() > 1)
    is_unbounded = tuple(measure.bounds) == stats.UNBOUNDED
    if is_unbounded and has_losses and known.isin([loss, 0, -loss]).all():
        return loss, -loss
    return measure.bounds


def _summary(
    measure: Measure,
    group: pd.DataFrame,
    values: pd.Series,
    numbers: pd.Series,
    units: list[str],
) -> dict[str, Any]:
    n = int(values.count())
    if isinstance(measure, Quartiles):
        low, middle, high = stats.quartiles(values, numbers)
        return {"estimate": middle, "low": low, "high": high, "n": n, "interval": "quartiles"}
    if isinstance(measure, Median | Statistic) and n:
        rows = group.assign(**{VALUE: values}).dropna(subset=VALUE)
        middle = point_estimate(measure, rows, units)
        low, high = _resampled_interval(measure, rows, units)
    else:
        middle, low, high, _ = stats.mean_interval(values, numbers, _limits(measure, group, values))
    return {"estimate": middle, "low": low, "high": high, "n": n, "interval": "95%"}


def _formula_summary(formula: Formula, parts: pd.DataFrame, numbers: pd.Series) -> dict[str, Any]:
    n = int(parts.notna().any(axis=1).sum())
    if not n:
        return {"estimate": math.nan, "low": math.nan, "high": math.nan, "n": 0, "interval": "95%"}
    intervals = [
        stats.mean_interval(parts[part.name], numbers, part.bounds) for part in formula.parts
    ]

    def function(estimates: np.ndarray) -> float:
        with np.errstate(divide="ignore", invalid="ignore"):
            found = formula.function(pd.Series(estimates, parts.columns))
        return math.nan if pd.isna(found) else float(found)

    correlations = stats.correlations_of_means(parts.groupby(numbers).mean().to_numpy())
    middle, low, high = stats.function_interval(function, intervals, correlations)
    low, high = np.clip([low, high], *formula.bounds)
    return {"estimate": middle, "low": low, "high": high, "n": n, "interval": "95%"}


def _resampled_interval(measure: Measure, rows: pd.DataFrame, units: list[str]) -> stats.Bounds:
    names = cluster_names(rows, units)
    if isinstance(measure, Median) and names.is_unique:  # ranks then give an exact interval
        return stats.median_interval(rows[VALUE])
    low, high, _ = bootstrap.interval(statistic_on(measure, rows, units), names)
    return low, high


def _what_n_counts(rows: pd.DataFrame, units: list[str]) -> str:
    what = "rows"
    if REPLY_ID in rows:
        ids = rows[REPLY_ID].dropna().tolist()
        if len(" ".join(ids).split()) == len(set(ids)) == len(rows):
            what = "replies"
    if units:
        return f"{what}, clustered by {units[-1]}"
    return f"independent {what}"
