"""How much wording two traces share: ROUGE-1, -2 and -L, and the Jaccard index of their 5-grams."""

import math
from collections import defaultdict
from itertools import count

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import LCSseq

from scratchwork.measures.tokens import Tokenizer, tokenize

Codes = NDArray[np.uint32]
OVERLAPS = ("rouge1", "rouge2", "rougeL", "jaccard5")
# An n-gram is one 64-bit number in this base. Bigrams cannot collide; two 5-grams do about once in 10^19.
_BASE = np.uint64(0x9E3779B97F4A7C15)


def rouge(a: str, b: str, tokenizer: Tokenizer = "rouge") -> dict[str, float]:
    """F1 under `rouge1`, `rouge2` and `rougeL`: the scores of the rouge-score package, without stemming."""
    vocabulary = new_vocabulary()
    return _rouge(encode(a, tokenizer, vocabulary), encode(b, tokenizer, vocabulary))


def new_vocabulary() -> dict[str, int]:
    return defaultdict(count().__next__)


def encode(text: str, tokenizer: Tokenizer, vocabulary: dict[str, int]) -> Codes:
    """Tokens as numbers, so that a trace is tokenized once however many pairs it is in."""
    return np.fromiter(map(vocabulary.__getitem__, tokenize(text, tokenizer)), dtype=np.uint32)


def overlaps(a: Codes, b: Codes) -> dict[str, float]:
    """All four, for texts encoded with one vocabulary. Jaccard is NaN if either is too short for a 5-gram."""
    jaccard = math.nan
    if min(len(a), len(b)) >= 5:
        (first, _), (second, _) = _ngrams(a, 5), _ngrams(b, 5)
        shared = len(np.intersect1d(first, second, assume_unique=True))
        jaccard = shared / (len(first) + len(second) - shared)
    return _rouge(a, b) | {"jaccard5": jaccard}


def _rouge(a: Codes, b: Codes) -> dict[str, float]:
    tokens, counts = _shared(a, b, 1)
    return {
        "rouge1": _f1(int(counts.sum()), len(a), len(b)),
        "rouge2": _f1(int(_shared(a, b, 2)[1].sum()), len(a) - 1, len(b) - 1),
        "rougeL": _f1(_common_subsequence(a, b, tokens[np.argsort(-counts)]), len(a), len(b)),
    }


def _f1(shared: int, first: int, second: int) -> float:
    """Computed in rouge-score's order, so that the last bit agrees too."""
    if not shared:
        return 0.0
    precision, recall = shared / second, shared / first
    return 2 * precision * recall / (precision + recall)


def _ngrams(codes: Codes, n: int) -> tuple[np.ndarray, np.ndarray]:
    """The distinct n-grams, sorted, and the count of each."""
    grams = codes.astype(np.uint64)
    for offset in range(1, n):
        grams = grams[:-1] * _BASE + codes[offset:]
    return np.unique(grams, return_counts=True)


def _shared(a: Codes, b: Codes, n: int) -> tuple[np.ndarray, np.ndarray]:
    (first, first_counts), (second, second_counts) = _ngrams(a, n), _ngrams(b, n)
    grams, in_first, in_second = np.intersect1d(first, second, assume_unique=True, return_indices=True)
    return grams, np.minimum(first_counts[in_first], second_counts[in_second])


def _common_subsequence(a: Codes, b: Codes, shared_by_frequency: np.ndarray) -> int:
    """Tokens that one side lacks cannot matter. The commonest get codes under 256, which rapidfuzz finds fastest."""
    if not len(shared_by_frequency):
        return 0
    rank = np.full(int(max(a.max(), b.max())) + 1, -1, dtype=np.int32)
    rank[shared_by_frequency] = np.arange(len(shared_by_frequency))
    first, second = rank[a], rank[b]
    return LCSseq.similarity(first[first >= 0].tolist(), second[second >= 0].tolist())
