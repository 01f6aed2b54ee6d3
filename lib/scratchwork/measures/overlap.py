"""How much wording two traces share: ROUGE-1, -2 and -L, and the Jaccard index of their 5-grams."""

import math
from collections import defaultdict
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import LCSseq

from scratchwork.measures.tokens import Tokenizer, tokenize

Codes = NDArray[np.unsignedinteger]  # a text, with a number for each token
OVERLAPS = ("rouge1", "rouge2", "rougeL", "jaccard5")
# An n-gram is one 64-bit number in this base. Bigrams cannot collide; two 5-grams do about once in
# 10^19.
_BASE = np.uint64(0x9E3779B97F4A7C15)


class Grams(NamedTuple):
    """The distinct n-grams of a text, sorted, and how often each occurs."""

    distinct: np.ndarray
    counts: np.ndarray


class Counted(NamedTuple):
    """A text's codes, and its n-grams for each n that is wanted."""

    codes: Codes
    grams: dict[int, Grams]


def rouge(a: str, b: str, tokenizer: Tokenizer = "rouge") -> dict[str, float]:
    """Return the ROUGE scores of two texts, as the rouge-score package does without stemming.

    Parameters
    ----------
    a, b : str
        The texts. Their order makes no difference.
    tokenizer : {"rouge", "symbols"}
        `rouge` keeps the runs of a-z and 0-9. `symbols` keeps every script and every symbol.

    Returns
    -------
    dict
        The F1 under `rouge1`, `rouge2` and `rougeL`.

    Examples
    --------
    >>> rouge("add the tens", "add the ones")["rouge2"]
    0.5
    """
    vocabulary = new_vocabulary()
    counted_a = count_grams(encode(a, tokenizer, vocabulary), sizes=(1, 2))
    counted_b = count_grams(encode(b, tokenizer, vocabulary), sizes=(1, 2))
    return _rouge(counted_a, counted_b)


def new_vocabulary() -> dict[str, int]:
    """Return a mapping that gives each new token the next number."""
    return defaultdict(count().__next__)


def encode(text: str, tokenizer: Tokenizer, vocabulary: dict[str, int]) -> Codes:
    """Return a text's tokens as numbers, so that it is tokenized once for all its pairs."""
    tokens = tokenize(text, tokenizer)
    codes = np.fromiter(map(vocabulary.__getitem__, tokens), dtype=np.uint32, count=len(tokens))
    return codes.astype(np.min_scalar_type(len(vocabulary)))  # a study keeps millions of them


def count_grams(codes: Codes, sizes: tuple[int, ...] = (1, 2, 5)) -> Counted:
    """Count the n-grams of an encoded text, for each n in `sizes`."""
    return Counted(codes, {n: _ngrams(codes, n) for n in sizes})


def overlaps(a: Counted, b: Counted) -> dict[str, float]:
    """Return all the `OVERLAPS`, in that order, for texts that were encoded with one vocabulary."""
    scores = _rouge(a, b)
    scores["jaccard5"] = _jaccard(a.grams[5], b.grams[5])
    return scores


def shared_words(a: Codes, b: Codes) -> float:
    """Return the ROUGE-1 F1 of two texts that were encoded with one vocabulary."""
    shared = _shared(_ngrams(a, 1), _ngrams(b, 1))
    return _f1(int(shared.counts.sum()), len(a), len(b))


def _rouge(a: Counted, b: Counted) -> dict[str, float]:
    length_a = len(a.codes)
    length_b = len(b.codes)
    tokens = _shared(a.grams[1], b.grams[1])
    bigrams = _shared(a.grams[2], b.grams[2])
    subsequence_length = _longest_common_subsequence(a.codes, b.codes, tokens)
    return {
        "rouge1": _f1(int(tokens.counts.sum()), length_a, length_b),
        "rouge2": _f1(int(bigrams.counts.sum()), length_a - 1, length_b - 1),
        "rougeL": _f1(subsequence_length, length_a, length_b),
    }


def _f1(shared: int, total_a: int, total_b: int) -> float:
    """Compute F1 in rouge-score's order, so that the last bit agrees too."""
    if not shared:
        return 0.0
    precision = shared / total_b
    recall = shared / total_a
    return 2 * precision * recall / (precision + recall)


def _jaccard(a: Grams, b: Grams) -> float:
    """Return the Jaccard index, or NaN if either text is too short to have an n-gram."""
    if len(a.distinct) == 0 or len(b.distinct) == 0:
        return math.nan
    shared = len(np.intersect1d(a.distinct, b.distinct, assume_unique=True))
    return shared / (len(a.distinct) + len(b.distinct) - shared)


def _ngrams(codes: Codes, n: int) -> Grams:
    grams = codes.astype(np.uint64)
    for offset in range(1, n):
        grams = grams[:-1] * _BASE + codes[offset:]
    distinct, counts = np.unique(grams, return_counts=True)
    return Grams(distinct, counts)


def _shared(a: Grams, b: Grams) -> Grams:
    """Return the n-grams that both have, each with the smaller of its two counts."""
    distinct, places_in_a, places_in_b = np.intersect1d(
        a.distinct, b.distinct, assume_unique=True, return_indices=True
    )
    return Grams(distinct, np.minimum(a.counts[places_in_a], b.counts[places_in_b]))


def _longest_common_subsequence(a: Codes, b: Codes, shared_tokens: Grams) -> int:
    """Return its length.

    Tokens that one side lacks cannot matter. The commonest get codes under 256, which rapidfuzz
    finds fastest.
    """
    if len(shared_tokens.distinct) == 0:
        return 0
    commonest_first = shared_tokens.distinct[np.argsort(-shared_tokens.counts)]
    largest_code = int(max(a.max(), b.max()))
    rank = np.full(largest_code + 1, -1, dtype=np.int32)
    rank[commonest_first] = np.arange(len(commonest_first))
    ranks_a = rank[a]
    ranks_b = rank[b]
    return LCSseq.similarity(_as_string(ranks_a[ranks_a >= 0]), _as_string(ranks_b[ranks_b >= 0]))


def _as_string(codes: np.ndarray) -> str:
    """Return a character for each code. Unlike a list, rapidfuzz reads a string in place."""
    return codes.astype("<u4").tobytes().decode("utf-32-le", "surrogatepass")
