"""The published study's figures, for comparison. They are never mixed with a run's own."""

import math

import pandas as pd

from scratchwork.places import shipped
from scratchwork.stats import wilson

SOURCE = "Luo et al. (2026), arXiv 2609.26637"
NO_INTERVAL = (math.nan, math.nan)


def published_accuracy() -> pd.DataFrame:
    """With the Wilson interval that one pass over the problems implies. A mean over repeats gets none."""
    table = pd.read_csv(shipped() / "data" / "published-accuracy.csv")
    ends = [
        wilson(round(row.percent / 100 * row.problems) / row.problems, row.problems) if row.one_pass else NO_INTERVAL
        for row in table.itertuples()
    ]
    table["accuracy"] = table.pop("percent") / 100
    return table.join(pd.DataFrame(ends, columns=["low", "high"])).assign(source=SOURCE)


def published_measures() -> pd.DataFrame:
    """A count out of a total comes with the Wilson interval of that share."""
    table = pd.read_csv(shipped() / "data" / "published-measures.csv")
    ends = [wilson(row.value / row.of, row.of) if row.of > 0 else NO_INTERVAL for row in table.itertuples()]
    return table.join(pd.DataFrame(ends, columns=["low", "high"])).assign(source=SOURCE)
