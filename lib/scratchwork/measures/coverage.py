"""Which attempts have a trace to measure, and an account of those that do not."""

import pandas as pd

from scratchwork.records import CUT_SHORT

# Leaving these out would drop the longest traces, and make the wordiest model look brief.
CUT_OFF = (*CUT_SHORT, "turn_limit")


def _should_have_trace(attempts: pd.DataFrame) -> pd.Series:
    """Under `none` only a reply that shows working is a trace."""
    return (attempts.like != "direct") & ((attempts.like != "none") | (attempts.trace_kind == "reply"))


def measurable(attempts: pd.DataFrame) -> pd.Series:
    written = attempts.trace.fillna("").str.strip() != ""
    return written & attempts.status.isin(["complete", *CUT_OFF]) & _should_have_trace(attempts)


def describe_coverage(attempts: pd.DataFrame) -> str:
    asked = attempts[_should_have_trace(attempts)]
    kept = measurable(asked)
    traces, others = asked[kept], asked[~kept]
    sentences = [f"{len(traces):,} of {len(asked):,} attempts that should have a trace are measured."]
    if len(others):
        reasons = others.status.mask(others.status.isin(["complete", *CUT_OFF]), "empty")
        counts = reasons.mask(others.trace_kind == "summary", "only a summary").value_counts().sort_index()
        sentences.append(f"Left out: {', '.join(f'{count:,} {reason}' for reason, count in counts.items())}.")
    if cut := traces.status.isin(CUT_OFF).sum():
        sentences.append(f"Cut off, and measured as far as they go: {cut:,}.")
    posed = asked[["model", "benchmark", "problem_id"]].drop_duplicates()
    sizes = posed.model.value_counts()
    if len(sizes) and sizes.min() < len(posed.drop_duplicates(["benchmark", "problem_id"])):
        sentences.append("The models were not all given the same problems, which alone can make them differ.")
    return " ".join(sentences)
