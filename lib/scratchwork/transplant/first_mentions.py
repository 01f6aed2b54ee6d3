"""Where a trace first mentions an answer."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from scratchwork.cache import remember, text_key
from scratchwork.records import digest
from scratchwork.transplant.masking import mentions

PIECE = 1000  # characters searched at a time, so that the search ends soon after the first mention


def first_mentions(
    texts: pd.Series, answers: pd.Series, cache: Path | None = None, before: pd.Series | None = None
) -> pd.Series:
    """Return how many characters of each text come before its answer first appears.

    Parameters
    ----------
    texts : Series of str
        The traces.
    answers : Series of str
        One answer for each trace, in the same order. Any spelling of its value counts.
    cache : Path, optional
        A folder in which the results are kept.
    before : Series of int, optional
        For each trace, how many of its first characters are searched. By default, all.

    Returns
    -------
    Series of float
        With the index of `texts`, and NaN where the answer never appears.

    Examples
    --------
    >>> texts = pd.Series(["It is twelve, so 12.", "No idea."])
    >>> first_mentions(texts, pd.Series(["12", "12"])).tolist()
    [6.0, nan]
    """
    searched: Iterable[str] = texts
    if before is not None:
        searched = (text[:end] for text, end in zip(texts, before, strict=True))
    pairs = zip(searched, answers, strict=True)
    jobs = ((text_key(text) + digest(answer), (text, answer)) for text, answer in pairs)
    positions = remember(cache, "first-mentions", jobs, _first_mention)
    return pd.Series(positions, index=texts.index, dtype=float)


def _first_mention(job: tuple[str, str]) -> int | None:
    text, answer = job
    if not answer:
        return None
    start = 0
    while start < len(text):
        paragraph_break = text.find("\n\n", start + PIECE)
        end = len(text) if paragraph_break == -1 else paragraph_break + 1
        if spans := mentions(text[start:end], answer):
            offset, _ = spans[0]
            return start + offset
        start = end
    return None
