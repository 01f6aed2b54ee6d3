"""Score pairs of traces by their wording, their lengths and their episodes."""

import functools
import math
from collections.abc import Callable, Hashable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from scratchwork.cache import remember, text_key
from scratchwork.measures.mix import mix_distance, mix_of
from scratchwork.measures.overlap import (
    OVERLAPS,
    Codes,
    Counted,
    count_grams,
    encode,
    new_vocabulary,
    overlaps,
    shared_words,
)
from scratchwork.measures.tokens import Tokenizer, can_read

METRICS = (*OVERLAPS, "length_ratio", "episode_distance")
GRAM_SIZES = {"rouge1": 1, "rouge2": 2, "rougeL": 1}

Pair = tuple[Hashable, Hashable]  # the index labels of two traces


def score_pairs(
    pairs: pd.DataFrame,
    traces: pd.DataFrame,
    tokenizer: Tokenizer = "rouge",
    cache: Path | None = None,
    metrics: Sequence[str] = METRICS,
) -> pd.DataFrame:
    """Measure how alike the two traces of each pair are.

    Parameters
    ----------
    pairs : DataFrame
        The columns `a` and `b` hold index labels of `traces`.
    traces : DataFrame
        With the columns `trace` and `labels`.
    tokenizer : {"rouge", "symbols"}
        As for `rouge`.
    cache : Path, optional
        A folder in which the overlaps are kept.
    metrics : sequence of str
        Besides `METRICS`, each ROUGE has a precision, the share of `a` that is in `b`, and a
        recall: `rouge1_precision`, `rouge1_recall` and so on.

    Returns
    -------
    DataFrame
        A column for each metric, with the index of `pairs`. What cannot be measured is NaN.

    Examples
    --------
    >>> traces = pd.DataFrame({"trace": ["add the tens", "add the ones"], "labels": None})
    >>> pairs = pd.DataFrame({"a": [0], "b": [1]})
    >>> score_pairs(pairs, traces, metrics=["rouge2", "length_ratio"])
       rouge2  length_ratio
    0     0.5           1.0
    """
    index_pairs = list(zip(pairs.a, pairs.b, strict=True))
    scores = _overlap_scores(index_pairs, traces.trace, tokenizer, cache).set_axis(pairs.index)

    # The number of shared n-grams can be worked back from F1, so it need not be stored.
    for name, n in GRAM_SIZES.items():
        grams_in_a = scores.tokens_a.to_numpy() - (n - 1)
        grams_in_b = scores.tokens_b.to_numpy() - (n - 1)
        shared = (scores[name] * (grams_in_a + grams_in_b) / 2).round()
        scores[f"{name}_precision"] = shared / grams_in_a.clip(min=1)
        scores[f"{name}_recall"] = shared / grams_in_b.clip(min=1)

    chars = traces.trace.str.len().to_dict()
    mixes = {index: mix_of(labels) for index, labels in traces.labels.items()}
    scores["length_ratio"] = [_length_ratio(chars[a], chars[b]) for a, b in index_pairs]
    scores["episode_distance"] = [mix_distance(mixes[a], mixes[b]) for a, b in index_pairs]
    return scores[list(metrics)]


def _overlap_scores(
    pairs: list[Pair], texts: pd.Series, tokenizer: Tokenizer, cache: Path | None
) -> pd.DataFrame:
    """Return the `OVERLAPS` of each pair, and its numbers of tokens, `tokens_a` and `tokens_b`."""
    keys = {index: text_key(text) for index, text in texts.items()}
    codes_of = _encoder(texts, tokenizer)
    stored_columns = [*OVERLAPS, "tokens_first", "tokens_second"]

    # A problem's pairs come together, and the n-grams of all traces would fill the memory.
    @functools.lru_cache(256)
    def grams_of(index: Hashable) -> Counted | None:
        codes = codes_of(index)
        return None if codes is None else count_grams(codes)

    def score(pair: Pair) -> list[float]:
        first, second = map(grams_of, pair)
        if first is None or second is None:
            return [math.nan] * len(stored_columns)
        return [*overlaps(first, second).values(), len(first.codes), len(second.codes)]

    # A pair is scored once, whichever way round it comes: in the order of its keys.
    is_swapped = [keys[a] > keys[b] for a, b in pairs]
    ordered = ((b, a) if keys[a] > keys[b] else (a, b) for a, b in pairs)
    jobs = ((keys[first] + keys[second], (first, second)) for first, second in ordered)
    rows = remember(cache, f"overlaps-{tokenizer}", jobs, score)

    stored = pd.DataFrame(rows, columns=stored_columns, dtype=float)
    return stored[list(OVERLAPS)].assign(
        tokens_a=np.where(is_swapped, stored.tokens_second, stored.tokens_first),
        tokens_b=np.where(is_swapped, stored.tokens_first, stored.tokens_second),
    )


def _length_ratio(chars_a: int, chars_b: int) -> float:
    if chars_a and chars_b:
        return chars_a / chars_b
    return math.nan


def rouge1_of_openings(
    pairs: pd.DataFrame,
    traces: pd.Series,
    tokenizer: Tokenizer = "rouge",
    cache: Path | None = None,
) -> pd.Series:
    """Return the ROUGE-1 of each pair, when its traces keep only a first share of their words.

    Parameters
    ----------
    pairs : DataFrame
        The columns `a` and `b` hold index labels of `traces`, and `keep_a` and `keep_b` the shares.
    traces : Series of str
        The texts.
    tokenizer : {"rouge", "symbols"}
        As for `rouge`.
    cache : Path, optional
        A folder in which the results are kept.

    Returns
    -------
    Series of float
        With the index of `pairs`. A pair with a trace that the tokenizer cannot read gets NaN.

    Examples
    --------
    >>> traces = pd.Series(["add them and check", "add them"])
    >>> pairs = pd.DataFrame({"a": [0], "b": [1], "keep_a": [0.5], "keep_b": [1.0]})
    >>> rouge1_of_openings(pairs, traces).tolist()
    [1.0]
    """
    keys = traces.map(text_key).to_dict()
    codes_of = _encoder(traces, tokenizer)

    def score(pair: Any) -> float:
        a = codes_of(pair.a)
        b = codes_of(pair.b)
        if a is None or b is None:
            return math.nan
        opening_a = a[: round(len(a) * pair.keep_a)]
        opening_b = b[: round(len(b) * pair.keep_b)]
        return shared_words(opening_a, opening_b)

    rows = pairs[["a", "b", "keep_a", "keep_b"]].itertuples()
    jobs = ((f"{keys[pair.a]}{keys[pair.b]} {pair.keep_a} {pair.keep_b}", pair) for pair in rows)
    scores = remember(cache, f"openings-{tokenizer}", jobs, score)
    return pd.Series(scores, index=pairs.index, dtype=float)


def _encoder(texts: pd.Series, tokenizer: Tokenizer) -> Callable[[Hashable], Codes | None]:
    """Return a function from an index label to that text's codes, or None if it is unreadable."""
    codes_of_text = _encoder_for(frozenset(texts), tokenizer)
    text_of = texts.to_dict()
    return lambda index: codes_of_text(text_of[index])


@functools.lru_cache(maxsize=1)  # a notebook scores the same traces whole, and then cut
def _encoder_for(texts: frozenset[str], tokenizer: Tokenizer) -> Callable[[str], Codes | None]:
    """Return a function that encodes each of the texts once, all with one vocabulary."""
    vocabulary = new_vocabulary()

    @functools.cache
    def codes_of(text: str) -> Codes | None:
        if not can_read(text, tokenizer):
            return None
        return encode(text, tokenizer, vocabulary)

    return codes_of
