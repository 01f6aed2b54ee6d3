"""The offline episode labeller: a linear model of each unit's wording, then a small network over its context.

units = split_units(trace)
labels = label_episodes(units) if looks_english(trace) else None
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from scratchwork.measures.episode_features import Floats, in_context, softmax, unit_features
from scratchwork.records import EPISODES

OFFLINE_LABELLER = "offline classifier"
WEIGHTS_FILE = Path(__file__).with_name("episode_weights.npz")


class Weights(NamedTuple):
    """Written by training/train_episodes.py. The last row of each layer but `wording` is its bias."""

    vocabulary: dict[str, int]
    wording: Floats
    form: Floats
    hidden: Floats
    output: Floats


def label_episodes(units: Sequence[str]) -> list[str]:
    """One of the seven episodes for each unit of one trace, given whole and in order, since context counts.

    It reads English only (see `looks_english`) and never says "Other".
    """
    if isinstance(units, str):
        raise TypeError("label_episodes takes the units of a trace: pass split_units(text), not the text")
    return label_with(_shipped_weights(), units)


def label_with(weights: Weights, units: Sequence[str]) -> list[str]:
    if len(units) == 0:
        return []
    scores, forms = [], []
    for wording, form in unit_features(units):
        # Sorted, because the order of a set changes between runs, and with it the rounding of a sum.
        rows = sorted(map(weights.vocabulary.__getitem__, wording & weights.vocabulary.keys()))
        scores.append(weights.wording.take(rows, axis=0).sum(axis=0) * wording_scale(len(rows)))
        forms.append(form)
    form_matrix = np.array(forms, dtype=float)
    chances = softmax(np.array(scores) + _layer(form_matrix, weights.form))
    hidden = np.maximum(_layer(in_context(chances, form_matrix), weights.hidden), 0)
    return [EPISODES[index] for index in _layer(hidden, weights.output).argmax(axis=1)]


def wording_scale(feature_count: int) -> float:
    """Keeps a long sentence from being surer than a short one merely for its length."""
    return max(feature_count, 1) ** -0.5


def _layer(inputs: Floats, weights: Floats) -> Floats:
    return inputs @ weights[:-1] + weights[-1]


@cache
def _shipped_weights() -> Weights:
    with np.load(WEIGHTS_FILE, allow_pickle=False) as stored:
        names = stored["vocabulary"].tobytes().decode().split("\n")
        layers = (stored[layer].astype(float) for layer in Weights._fields[1:])
        return Weights({name: row for row, name in enumerate(names)}, *layers)
