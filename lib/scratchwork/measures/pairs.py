"""Choose the pairs of traces to compare, and score them."""

import functools
import math
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from rapidfuzz import fuzz

from scratchwork.measures.cache import remember, text_key
from scratchwork.measures.mix import mix_distance
from scratchwork.measures.overlap import OVERLAPS, Codes, encode, new_vocabulary, overlaps
from scratchwork.measures.tokens import Tokenizer, can_read

PAIRS = ("reference-reference", "forced-reference", "other-model", "other-problem")
METRICS = (*OVERLAPS, "length_ratio", "episode_distance")
# All pairs of five samples. Beyond that a seeded draw keeps the work in proportion to the number of traces.
MOST_PAIRS = 25
SEARCH_REACH = 30  # traces on either side, in order of length
TWIN_SIMILARITY = 90  # percent of two statements' characters


def reference_conditions(traces: pd.DataFrame) -> dict[str, str]:
    """For each model `native` if it has such traces, else `prompted`. A model with neither has no reference."""
    held = set(zip(traces.model, traces.condition, strict=True))
    return {
        model: "native" if (model, "native") in held else "prompted"
        for model, condition in sorted(held)
        if condition in ("native", "prompted")
    }


def choose_pairs(traces: pd.DataFrame) -> pd.DataFrame:
    """One row a pair of each kind in `PAIRS`. `a` and `b` are index labels of `traces`; `a` is the model's own."""
    references = reference_conditions(traces)
    traces = traces.sort_values(["benchmark", "model", "problem_id", "condition", "sample"])
    answers: dict[tuple[str, str, str], dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for row in traces[["benchmark", "problem_id", "condition", "model"]].itertuples():
        answers[row.benchmark, row.problem_id, row.condition][row.model].append(row.Index)
    rows = []
    is_reference = traces.condition == traces.model.map(references)
    for (benchmark, model), group in traces[is_reference].groupby(["benchmark", "model"]):
        reference, strangers = references[model], dict(_matched_strangers(group))
        for problem in group.problem_id.unique():
            by_model = answers[benchmark, problem, reference]
            own, forced = by_model[model], answers[benchmark, problem, "forced"].get(model, [])
            others = [index for name, indices in by_model.items() if name != model for index in indices]
            kinds = (
                combinations(own, 2),
                product(forced, own),
                product(own, others),
                ((index, strangers[index]) for index in own if index in strangers),
            )
            for pair, candidates in zip(PAIRS, kinds, strict=True):
                chosen = _at_most(list(candidates), seed=f"{benchmark} {model} {problem} {pair}")
                rows += [(benchmark, problem, model, reference, pair, a, b) for a, b in chosen]
    return pd.DataFrame(rows, columns=["benchmark", "problem_id", "model", "reference", "pair", "a", "b"])


def score_pairs(
    pairs: pd.DataFrame, traces: pd.DataFrame, tokenizer: Tokenizer = "rouge", cache: Path | None = None
) -> pd.DataFrame:
    """The `METRICS` of each pair, from the columns `trace` and `labels`. What cannot be measured is NaN."""
    keys = {index: text_key(text) for index, text in traces.trace.items()}
    chars, labels = traces.trace.str.len().to_dict(), traces.labels.to_dict()
    vocabulary = new_vocabulary()

    @functools.cache
    def codes(index: Any) -> Codes | None:
        text = traces.trace[index]
        return encode(text, tokenizer, vocabulary) if can_read(text, tokenizer) else None

    def score(pair: tuple[Any, Any]) -> list[float]:
        a, b = map(codes, pair)
        return [math.nan] * len(OVERLAPS) if a is None or b is None else list(overlaps(a, b).values())

    both = list(zip(pairs.a, pairs.b, strict=True))
    jobs = ((min(keys[a], keys[b]) + max(keys[a], keys[b]), (a, b)) for a, b in both)
    scores = pd.DataFrame(remember(cache, f"overlaps-{tokenizer}", jobs, score), pairs.index, OVERLAPS, dtype=float)
    return scores.assign(
        length_ratio=[chars[a] / chars[b] if chars[a] and chars[b] else math.nan for a, b in both],
        episode_distance=[mix_distance(labels[a], labels[b]) for a, b in both],
    )


def _matched_strangers(group: pd.DataFrame) -> Iterator[tuple[Any, Any]]:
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


def _at_most(candidates: Sequence[tuple[Any, Any]], seed: str) -> Sequence[tuple[Any, Any]]:
    if len(candidates) <= MOST_PAIRS:
        return candidates
    return [candidates[place] for place in sorted(random.Random(seed).sample(range(len(candidates)), MOST_PAIRS))]
