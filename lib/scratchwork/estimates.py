"""`estimate` and `compare`: any column, by any groups, with the problem as the unit of evidence."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

import pandas as pd

from scratchwork import stats
from scratchwork.behind import carry, keys_of
from scratchwork.records import StudyError, listed

Names = str | Sequence[str]
VALID_FOR_ANY_VERDICT = 0.5
VALID_FOR_EQUIVALENCE = 0.8
REMEDIES = {
    "truncated": "Raise max_tokens, or the context",
    "turn_limit": "Raise max_turns",
    "malformed": "Check the server's tool-call parser",
    "force_ignored": "Try another server",
    "thinking_leaked": "Set thinking_switch",
    "prompt_lost": "Lengthen the context",
    "failed": "Run again to retry them",
    "ungraded": "Give the judge more max_tokens, or choose another",
    "worked_itself": "Set hold_readers: true",
}


def estimate(
    frame: pd.DataFrame, value: Names, by: Names = (), bounds: tuple[float, float] = (-math.inf, math.inf)
) -> pd.DataFrame:
    """Each group's mean with its 95% interval. Several values give a row each, named in the column `measure`."""
    values, by, rows = _columns(frame, value), _columns(frame, by), []
    names = by if isinstance(value, str) else [*by, "measure"]
    _check_distinct(columns := [*names, "estimate", "low", "high", "n"])
    may_be_share = bounds[1] <= 1 or bounds[0] == -math.inf  # a count with other bounds may happen to be all 0
    truths = {name: may_be_share or pd.api.types.infer_dtype(frame[name]) == "boolean" for name in values}
    shares = {name: _numbers(frame, name).dropna().isin([0, 1]).all() and truths[name] for name in values}
    behind = []
    for key, group in _groups(frame.assign(_key=keys_of(frame).array), by):
        problems = _problems(group)
        for name in values:
            if shares[name]:
                found = stats.share_interval(group[name], problems)
            else:
                found = stats.mean_interval(group[name], problems, bounds)
            rows.append((*(*key, name)[: len(names)], *found))
            behind.append(group._key[group[name].notna()])
    table = pd.DataFrame(rows, columns=columns)
    unit = "percent" if all(shares.values()) else ""
    table.attrs["layout"] = {"rows": names, "value": "estimate", "n": "n", "unit": unit}
    carry(table, names, behind)
    return table


def compare(
    frame: pd.DataFrame,
    value: str,
    between: str,
    by: Names = (),
    pairs: Sequence[tuple[Any, Any]] | None = None,
    margin: float | None = None,
    family: Names | None = None,
) -> pd.DataFrame:
    """Each side of `between` less each earlier one, its `baseline`, on the problems that they share.

    Sides within `margin` are equivalent; for shares it is 0.1. Holm's correction is over the rows that agree in the
    columns `family`, by default those of `by`. docs/methods.md gives the rule for a verdict.
    """
    by, numbers = _columns(frame, by), _numbers(frame, *_columns(frame, value))
    _columns(frame, [between, "problem_id"])
    is_share = numbers.dropna().between(0, 1).all()
    margin = 0.1 * is_share if margin is None else margin
    scored = frame.assign(_value=numbers, _cause=_causes(frame, value), _key=keys_of(frame).array)
    scored = scored.set_index(_problems(frame).rename(None))
    baseline, rows, sides_of = "baseline_model" if between == "model" else "baseline", [], []
    for key, group in _groups(scored, by):
        sides = {name: side for (name,), side in _groups(group, [between])}
        for first, second in [pair[::-1] for pair in combinations(sides, 2)] if pairs is None else pairs:
            if first in sides and second in sides:
                a, b = sides[first], sides[second]
                both = a[a.index.isin(b.index)], b[b.index.isin(a.index)]
                if (found := _measure(*both, is_share))["n"]:
                    rows.append(dict(zip([*by, between, baseline], [*key, first, second], strict=True)) | found)
                    sides_of.append(both)
    _check_distinct(columns := [*by, between, baseline, *_measure(scored[:0], scored[:0], is_share)])
    table = pd.DataFrame(rows, columns=columns)
    tests = table.p.groupby(
        [table[name] for name in _columns(table, by if family is None else family)] or (lambda _: 0)
    )
    table = table.assign(p_holm=tests.transform(stats.holm), family_size=tests.transform("size"), margin=margin)
    verdicts = [
        _verdict(row, *both, value, between, is_share) for row, both in zip(table.itertuples(), sides_of, strict=True)
    ]
    table = table.join(pd.DataFrame(verdicts, columns=["verdict", "reason"], dtype="str"))
    shown = {"value": "difference", "n": "n", "unit": "points" if is_share else "", "columns": ["verdict"]}
    table.attrs["layout"] = {"rows": [*by, between, baseline], **shown}
    carry(table, [*by, between, baseline], (_paired_keys(*both) for both in sides_of))
    return table


def _measure(first: pd.DataFrame, second: pd.DataFrame, is_share: bool) -> dict[str, Any]:
    whole = _difference(first._value, second._value, is_share)
    valid = _difference(first._value[first._cause == ""], second._value[second._cause == ""], is_share)
    means = pd.concat([side._value.groupby(level=0).mean() for side in (first, second)], axis=1).dropna().mean()
    return {
        **dict(zip(["difference", "low", "high", "n", "p", "test"], whole, strict=True)),
        **dict(zip(["valid_difference", "valid_low", "valid_high", "valid_n", "valid_p"], valid, strict=False)),
        **dict(zip(["estimate", "baseline_estimate"], means, strict=True)),
        "valid_share": min((side._cause == "").mean() for side in (first, second)),
    }


def _difference(a: pd.Series, b: pd.Series, is_share: bool) -> stats.Difference:
    return stats.paired_difference(a, b) if is_share else stats.paired_means(a, b)


def _verdict(
    row: Any, first: pd.DataFrame, second: pd.DataFrame, value: str, between: str, is_share: bool
) -> tuple[str, str]:
    """The verdict, and the reason where there is none."""
    found = stats.equivalence(row.low, row.high, row.p_holm, row.margin)

    def agrees(other: Sequence[Any]) -> bool:
        """Whether another (difference, low, high, n, p) would lead to the same verdict."""
        if found == "equivalent":
            return -row.margin < other[1] and other[2] < row.margin
        return other[0] * row.difference > 0 and stats.equivalence(other[1], other[2], other[4], 0) == "different"

    if row.valid_share < (VALID_FOR_EQUIVALENCE if found == "equivalent" else VALID_FOR_ANY_VERDICT):
        return "no verdict", f"only {row.valid_share:.0%} ran as meant: {_main_cause(first, second, between)}"
    if found == "inconclusive":
        return found, ""
    added = [set(side.added_prompt.dropna()) - {""} if "added_prompt" in side else set() for side in (first, second)]
    if between != "model" and (confound := added[0] ^ added[1]):
        return "no verdict", f"the prompts differ in more than the conditions say: {min(confound)}"
    holds = agrees([row.valid_difference, row.valid_low, row.valid_high, row.valid_n, row.valid_p])
    if value == "correct" and found == "different":  # what has no grade may all have gone the other way
        ahead = float(row.difference > 0)
        worst = stats.paired_difference(first._value.fillna(1 - ahead), second._value.fillna(ahead))
        holds &= worst.estimate * row.difference > 0
    if not holds and row.valid_share < 1:
        return "no verdict", f"the valid attempts alone do not show it: {_main_cause(first, second, between)}"
    if f"{value}_otherwise" in first:
        others = (side[f"{value}_otherwise"].astype(float).fillna(side._value) for side in (first, second))
        if not agrees(_difference(next(others), next(others), is_share)):
            return "no verdict", "our grader and the file's own grades would give different answers"
    return found, ""


def _causes(frame: pd.DataFrame, value: str) -> pd.Series:
    """Why each row did not run as meant. Empty for a valid one."""
    causes = frame.status.replace("complete", "") if "status" in frame else pd.Series("", frame.index)
    return causes.mask((causes == "") & frame[value].isna(), "ungraded") if value == "correct" else causes


def _main_cause(first: pd.DataFrame, second: pd.DataFrame, between: str) -> str:
    side = max(first, second, key=lambda side: (side._cause != "").mean())
    counts = side._cause[side._cause != ""].value_counts()
    said = f"{counts.iloc[0]} of the {len(side)} attempts of {side[between].iloc[0]} are `{counts.index[0]}`"
    return ". ".join(filter(None, [said, REMEDIES.get(counts.index[0])]))


def _paired_keys(first: pd.DataFrame, second: pd.DataFrame) -> list[str]:
    a, b = (side._key[side._value.notna()] for side in (first, second))
    return [*a[a.index.isin(b.index)], *b[b.index.isin(a.index)]]


def _groups(frame: pd.DataFrame, by: list[str]) -> Iterator[tuple[Any, pd.DataFrame]]:
    """In the order of their first rows."""
    return iter(frame.groupby(by, sort=False, dropna=False, observed=True) if by else [((), frame)])


def _problems(frame: pd.DataFrame) -> pd.Series:
    """Without a `problem_id`, each row stands for itself."""
    if "problem_id" not in frame:
        return pd.Series(range(len(frame)))
    return frame.groupby([name for name in ("benchmark", "problem_id") if name in frame], dropna=False).ngroup()


def _numbers(frame: pd.DataFrame, name: str) -> pd.Series:
    try:
        return frame[name].astype("Float64").astype(float)
    except (TypeError, ValueError):
        raise StudyError(f"The column '{name}' must hold numbers or truths.") from None


def _check_distinct(columns: list[str]) -> None:
    if twice := [name for name in columns if columns.count(name) > 1]:
        raise StudyError(f"The result would have two columns '{twice[0]}'. Rename the frame's own.")


def _columns(frame: pd.DataFrame, names: Names) -> list[str]:
    if missing := [name for name in listed(names) if name not in frame]:
        raise StudyError(f"There is no column '{missing[0]}'. Choose from: {', '.join(map(str, frame.columns))}.")
    return listed(names)
