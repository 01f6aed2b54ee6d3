"""What one labelled trace is made of. Arrays follow the order of `LABELS`."""

import math
from collections.abc import Sequence

import numpy as np

from scratchwork.records import EPISODES

LABELS = (*EPISODES, "Other")
_CODES = {label: code for code, label in enumerate(LABELS)}


def episode_units(labels: Sequence[str]) -> np.ndarray:
    return np.bincount(_codes(labels), minlength=len(LABELS))


def episode_chars(units: Sequence[str], labels: Sequence[str]) -> np.ndarray:
    return np.bincount(_codes(labels), [len(unit) for unit in units], minlength=len(LABELS))


def mix_distance(a: Sequence[str] | None, b: Sequence[str] | None) -> float:
    """Total variation: the share of one trace's units that would need another label to match the other's mix."""
    if not a or not b:
        return math.nan
    return float(np.abs(episode_units(a) / len(a) - episode_units(b) / len(b)).sum() / 2)


def position_profile(labels: Sequence[str], parts: int = 10) -> np.ndarray:
    """Each episode's share of each part of the trace, one row a part.

    A unit that straddles parts is divided among them, so a trace of three units also fills all ten.
    """
    slices = np.repeat(_codes(labels), parts).reshape(parts, len(labels))
    return np.array([np.bincount(part, minlength=len(LABELS)) for part in slices]) / len(labels)


def transition_counts(labels: Sequence[str]) -> np.ndarray:
    """How often a unit of the row's episode is followed by one of the column's."""
    codes, size = _codes(labels), len(LABELS)
    return np.bincount(codes[:-1] * size + codes[1:], minlength=size**2).reshape(size, size)


def _codes(labels: Sequence[str]) -> np.ndarray:
    return np.fromiter(map(_CODES.__getitem__, labels), dtype=int)
