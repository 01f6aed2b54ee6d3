"""Choose the pairs of traces to compare, and score them."""

import functools
import math
import random
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from rapidfuzz import fuzz

from scratchwork.measures.cache import remember, text_key
from scratchwork.measures.mix import mix_distance
from scratchwork.measures.overlap import OVERLAPS, Codes, Counted, count_grams, encode, new_vocabulary, overlaps
from scratchwork.measures.tokens import Tokenizer, can_read

Pair = tuple[Any, Any]  # index labels of two traces
ORDER = ["benchmark", "model", "problem_id", "condition", "sample"]
METRICS = (*OVERLAPS, "length_ratio", "episode_distance")
# All pairs of five samples. Beyond that a seeded draw keeps the work in proportion to the number of traces.
MOST_PAIRS = 25
SEARCH_REACH = 30  # traces on either side, in order of length
TWIN_SIMILARITY = 90  # percent of two statements' characters


def same_problem(first: pd.DataFrame, second: pd.DataFrame, seed: str = "") -> list[Pair]:
    """Each trace of `first` with each of `second` on its problem. One frame given twice gives each pair once."""
    pairs: list[Pair] = []
    partners = _by_problem(second)
    for (benchmark, problem), own in _by_problem(first).items():
        candidates = combinations(own, 2) if first is second else product(own, partners.get((benchmark, problem), []))
        pairs += _at_most(list(candidates), f"{benchmark} {first.model[own[0]]} {problem} {seed}")
    return pairs


def other_problem(first: pd.DataFrame, second: pd.DataFrame, seed: str = "") -> list[Pair]:
    """The pairs of `same_problem`, but with each second trace swapped for one of like length on another problem.

    Both lengths stay as they were, so only the problem has changed. One frame given twice gives each trace one partner.
    """
    groups = second.sort_values(ORDER).groupby("benchmark")
    strangers = {index: stranger for _, group in groups for index, stranger in _matched_strangers(group)}
    if first is second:
        selves = [[(index, index) for index in own] for own in _by_problem(first).values()]
        pairs = [pair for own in selves for pair in _at_most(own, seed)]
    else:
        pairs = same_problem(first, second, seed)
    return [(a, strangers[b]) for a, b in pairs if b in strangers]


def pair_table(
    traces: pd.DataFrame, references: Mapping[str, str], kinds: Mapping[str, Mapping[str, Sequence[Pair]]]
) -> pd.DataFrame:
    """A row for each pair in `kinds[model][name]`. `a` and `b` are index labels of `traces`; `a` is the model's own."""
    place = dict(zip(traces.index, zip(traces.benchmark, traces.problem_id, strict=True), strict=True))
    rows = [
        (*place[a], model, references[model], name, a, b)
        for model, named in kinds.items()
        for name, pairs in named.items()
        for a, b in pairs
    ]
    table = pd.DataFrame(rows, columns=["benchmark", "problem_id", "model", "reference", "pair", "a", "b"])
    return table.sort_values(["benchmark", "model", "problem_id"], kind="stable", ignore_index=True)


def score_pairs(
    pairs: pd.DataFrame,
    traces: pd.DataFrame,
    tokenizer: Tokenizer = "rouge",
    cache: Path | None = None,
    metrics: Sequence[str] = METRICS,
) -> pd.DataFrame:
    """The `metrics` of each pair, from the columns `trace` and `labels`. What cannot be measured is NaN.

    Besides `METRICS`, each ROUGE has a precision, the share of `a` that is in `b`, and a recall: `rouge1_recall`.
    """
    keys = {index: text_key(text) for index, text in traces.trace.items()}
    chars, labels = traces.trace.str.len().to_dict(), traces.labels.to_dict()
    vocabulary = new_vocabulary()

    @functools.cache
    def codes(index: Any) -> Codes | None:
        text = traces.trace[index]
        return encode(text, tokenizer, vocabulary) if can_read(text, tokenizer) else None

    @functools.lru_cache(256)  # a problem's pairs come together, and the n-grams of all traces would fill the memory
    def counted(index: Any) -> Counted | None:
        return None if (encoded := codes(index)) is None else count_grams(encoded)

    def score(pair: list[Any]) -> list[float]:
        a, b = map(counted, pair)
        if a is None or b is None:
            return [math.nan] * (len(OVERLAPS) + 2)
        return [*overlaps(a, b).values(), len(a.codes), len(b.codes)]

    both = list(zip(pairs.a, pairs.b, strict=True))
    # A pair is scored once, whichever way round it comes.
    jobs = ((keys[a] + keys[b], [a, b]) for a, b in (sorted(pair, key=keys.__getitem__) for pair in both))
    stored = remember(cache, f"overlaps-{tokenizer}", jobs, score)
    scores = pd.DataFrame(stored, pairs.index, [*OVERLAPS, "n_first", "n_second"], dtype=float)
    turned = [keys[a] > keys[b] for a, b in both]
    tokens = np.where(turned, scores.n_second, scores.n_first), np.where(turned, scores.n_first, scores.n_second)
    for name, n in (("rouge1", 1), ("rouge2", 2), ("rougeL", 1)):
        in_a, in_b = (count - (n - 1) for count in tokens)
        shared = (scores[name] * (in_a + in_b) / 2).round()
        scores[f"{name}_precision"], scores[f"{name}_recall"] = shared / in_a.clip(1), shared / in_b.clip(1)
    return scores.assign(
        length_ratio=[chars[a] / chars[b] if chars[a] and chars[b] else math.nan for a, b in both],
        episode_distance=[mix_distance(labels[a], labels[b]) for a, b in both],
    )[list(metrics)]


def _by_problem(traces: pd.DataFrame) -> dict[tuple[str, str], list[Any]]:
    """In an order that does not depend on the frame's."""
    indices = defaultdict(list)
    for row in traces[ORDER].sort_values(ORDER).itertuples():
        indices[row.benchmark, row.problem_id].append(row.Index)
    return indices


def _matched_strangers(group: pd.DataFrame) -> Iterator[Pair]:
    """For each trace, the one on another problem whose length is nearest by ratio.

    A problem that differs by a number or two draws traces of much the same length and would be chosen most of the
    time, which is no floor. Such a twin serves only where nothing else is near.
    """
    group = group.assign(length=np.log(group.trace.str.len().clip(lower=1))).sort_values("length", kind="stable")
    indices, lengths, problems, statements = (
        column.tolist() for column in (group.index, group.length, group.problem_id, group.statement)
    )
    reach = SEARCH_REACH + int(group.problem_id.value_counts().max())
    for place, problem in enumerate(problems):
        around = range(max(0, place - reach), min(len(problems), place + reach + 1))
        near = sorted((abs(lengths[other] - lengths[place]), other) for other in around if problems[other] != problem)
        if near:
            unlike = (other for _, other in near if not _twins(statements[place], statements[other]))
            yield indices[place], indices[next(unlike, near[0][1])]


def _twins(a: str, b: str) -> bool:
    return bool(a and b and fuzz.ratio(a, b, score_cutoff=TWIN_SIMILARITY))


def _at_most(candidates: Sequence[Pair], seed: str) -> Sequence[Pair]:
    if len(candidates) <= MOST_PAIRS:
        return candidates
    return [candidates[place] for place in sorted(random.Random(seed).sample(range(len(candidates)), MOST_PAIRS))]
