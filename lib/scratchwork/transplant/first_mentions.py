"""Where a trace first mentions an answer."""

from pathlib import Path

import pandas as pd

from scratchwork.cache import remember
from scratchwork.records import digest
from scratchwork.transplant.masking import mentions

PIECE = 1000  # characters searched at a time, so that the search ends soon after the first mention


def first_mentions(texts: pd.Series, answers: pd.Series, cache: Path | None = None) -> pd.Series:
    """How many characters of each text come before its answer's value first appears, however spelt. Else NaN."""
    jobs = ((digest(job), job) for job in zip(texts, answers, strict=True))
    return pd.Series(remember(cache, "first-mentions", jobs, _first_mention), texts.index, float)


def _first_mention(job: tuple[str, str]) -> int | None:
    (text, answer), start = job, 0
    while answer and start < len(text):
        end = text.find("\n\n", start + PIECE) + 1 or len(text)
        if spans := mentions(text[start:end], answer):
            return start + spans[0][0]
        start = end
    return None
