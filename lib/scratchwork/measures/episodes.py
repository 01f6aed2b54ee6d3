"""The offline episode labeller: a linear model of each unit's wording, then a small network over its context.

units = split_units(trace)
labels = label_episodes(units) if looks_english(trace) else None
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, special

from scratchwork.measures.episode_features import SLOT_BITS, Floats, in_context, trace_features
from scratchwork.records import EPISODES

OFFLINE_LABELLER = "offline classifier"
SCALE_POWER = 0.5  # keeps a long sentence from being surer than a short one merely for its length
WEIGHTS_FILE = Path(__file__).with_name("episode_weights.npz")


class Weights(NamedTuple):
    """Written by training/train_episodes.py. The last row of each layer but `wording` is its bias."""

    rows: NDArray[np.int32]  # of `wording`, by slot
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
    owners, slots, forms = trace_features(units)
    rows = weights.rows[slots]
    weighted = np.flatnonzero(rows >= 0)
    starts = np.searchsorted(owners[weighted], np.arange(len(units) + 1))
    present = sparse.csr_array((np.ones(starts[-1]), rows[weighted], starts), (len(units), len(weights.wording)))
    scores = present @ weights.wording * np.maximum(np.diff(starts), 1)[:, None] ** -SCALE_POWER
    chances = special.softmax(scores + _layer(forms, weights.form), axis=1)
    hidden = np.maximum(_layer(in_context(chances, forms), weights.hidden), 0)
    return [EPISODES[index] for index in _layer(hidden, weights.output).argmax(axis=1).tolist()]


def rows_by_slot(vocabulary: Sequence[str]) -> NDArray[np.int32]:
    """-1 for a feature that has no weights."""
    rows = np.full(2**SLOT_BITS, -1, np.int32)
    rows[list(map(int, vocabulary))] = np.arange(len(vocabulary))
    return rows


def _layer(inputs: Floats, weights: Floats) -> Floats:
    return inputs @ weights[:-1] + weights[-1]


@cache
def _shipped_weights() -> Weights:
    with np.load(WEIGHTS_FILE, allow_pickle=False) as stored:
        names = stored["vocabulary"].tobytes().decode().split("\n")
        layers = (stored[layer].astype(float, order="C") for layer in Weights._fields[1:])
        return Weights(rows_by_slot(names), *layers)
