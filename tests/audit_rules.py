"""The verdicts and the gaps of notebook 05, for the tests to call."""

import numpy as np
import pandas as pd

from in_process import run_cell
from scratchwork import audit

CELL = run_cell("05_contamination", "def matched_gap", np=np, pd=pd, audit=audit)
with_verdicts = run_cell("05_contamination", "def with_verdicts", pd=pd, audit=audit)["with_verdicts"]


def raw_gap(values, is_flagged):
    return audit.gap_between(values[is_flagged].dropna(), values[~is_flagged].dropna())


def matched_gap(values, is_flagged, tokens):
    _, matched = CELL["gaps_in"](pd.DataFrame({"value": values, "tokens": tokens}), "value", is_flagged)
    return audit.Gap(*matched[2:])
