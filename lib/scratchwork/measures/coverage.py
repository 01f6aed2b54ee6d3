"""Which attempts have a trace to measure, and an account of those that do not."""

import pandas as pd

from scratchwork.frames import SHARED_TEXT
from scratchwork.records import CUT_SHORT

# Leaving these out would drop the longest traces, and make the wordiest model look brief.
CUT_OFF = (*CUT_SHORT, "turn_limit")
MEASURED_STATUSES = ("complete", *CUT_OFF)


def measurable(attempts: pd.DataFrame) -> pd.Series:
    """Return whether each attempt has a trace to measure.

    Parameters
    ----------
    attempts : DataFrame
        With the columns `trace`, `trace_kind`, `status` and `like`.

    Returns
    -------
    Series of bool
        True where a trace was expected, is not empty, and is complete or was cut off.

    Examples
    --------
    >>> attempts = pd.DataFrame({"trace": ["3 * 4 = 12", ""], "status": "complete"})
    >>> attempts = attempts.assign(like="prompted", trace_kind="reply")
    >>> measurable(attempts).tolist()
    [True, False]
    """
    has_text = attempts.trace.fillna("").astype(SHARED_TEXT).str.contains(r"\S")
    return has_text & attempts.status.isin(MEASURED_STATUSES) & _should_have_trace(attempts)


def describe_coverage(attempts: pd.DataFrame) -> str:
    """Say how many attempts are measured, and why the others are not.

    Parameters
    ----------
    attempts : DataFrame
        With the columns that `measurable` reads, and `model`, `benchmark` and `problem_id`.

    Returns
    -------
    str
        A few sentences.

    Examples
    --------
    >>> attempts = pd.DataFrame({"trace": ["3 * 4 = 12", ""], "problem_id": ["1", "2"]})
    >>> attempts = attempts.assign(status="complete", like="prompted", trace_kind="reply")
    >>> describe_coverage(attempts.assign(model="small", benchmark="sums"))
    '1 of 2 attempts that should have a trace are measured. Left out: 1 empty.'
    """
    expected = attempts[_should_have_trace(attempts)]
    is_measured = measurable(expected)
    measured = expected[is_measured]
    left_out = expected[~is_measured]

    sentences = [
        f"{len(measured):,} of {len(expected):,} attempts that should have a trace are measured."
    ]
    if len(left_out):
        sentences.append(f"Left out: {_counted_reasons(left_out)}.")
    cut_off_count = measured.status.isin(CUT_OFF).sum()
    if cut_off_count:
        sentences.append(f"Cut off, and measured as far as they go: {cut_off_count:,}.")
    if _problems_differ(expected):
        sentences.append(
            "The models were not all given the same problems, which alone can make them differ."
        )
    return " ".join(sentences)


def _should_have_trace(attempts: pd.DataFrame) -> pd.Series:
    """Return where a trace is expected. Under `none`, only a reply that shows working is one."""
    may_reason = attempts.like != "direct"
    shows_working = attempts.trace_kind == "reply"
    return may_reason & ((attempts.like != "none") | shows_working)


def _counted_reasons(left_out: pd.DataFrame) -> str:
    """Return a list such as "2 empty, 1 refused"."""
    reasons = left_out.status.mask(left_out.status.isin(MEASURED_STATUSES), "empty")
    reasons = reasons.mask(left_out.trace_kind == "summary", "only a summary")
    counts = reasons.value_counts().sort_index()
    return ", ".join(f"{count:,} {reason}" for reason, count in counts.items())


def _problems_differ(attempts: pd.DataFrame) -> bool:
    """Return whether some model lacks a problem that another was given."""
    posed = attempts[["model", "benchmark", "problem_id"]].drop_duplicates()
    problems_per_model = posed.model.value_counts()
    problem_count = len(posed.drop_duplicates(["benchmark", "problem_id"]))
    return bool((problems_per_model < problem_count).any())
