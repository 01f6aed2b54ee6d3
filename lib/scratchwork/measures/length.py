"""How long a trace is, and how much of it is new."""

import math
import zlib
from functools import lru_cache
from pathlib import Path

import pandas as pd

from scratchwork.cache import remember, text_key
from scratchwork.measures.tokens import tokenize

WINDOW_BYTES = 1024


def density(text: str) -> float:
    """Compressed over raw UTF-8 bytes, at zlib level 9. Repetition lowers it, and so does length alone."""
    data = text.encode(errors="replace")
    return _ratio(data) if data else math.nan


def window_density(text: str) -> float:
    """The mean density of the whole 1 kB windows, which length does not lower. NaN for a shorter text."""
    data = text.encode(errors="replace")
    ends = range(WINDOW_BYTES, len(data) + 1, WINDOW_BYTES)
    return sum(_ratio(data[end - WINDOW_BYTES : end]) for end in ends) / len(ends) if ends else math.nan


def count_tokens(text: str) -> int:
    return sum(map(_token_count, text.split()))


def measure_lengths(texts: pd.Series, cache: Path | None = None) -> pd.DataFrame:
    jobs = ((text_key(text), text) for text in texts)
    rows = remember(cache, "lengths", jobs, _measure)
    return pd.DataFrame(rows, texts.index, ["chars", "tokens", "density", "window_density"])


def _measure(text: str) -> list[float]:
    return [len(text), count_tokens(text), density(text), window_density(text)]


@lru_cache(maxsize=2**17)  # the same pieces between spaces come again and again
def _token_count(chunk: str) -> int:
    return len(tokenize(chunk, "symbols"))


def _ratio(data: bytes) -> float:
    return len(zlib.compress(data, 9)) / len(data)
