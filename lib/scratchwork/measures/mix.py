"""What one labelled trace is made of. Arrays follow the order of `LABELS`."""

import math
from collections.abc import Sequence

import numpy as np

from scratchwork.records import EPISODES

LABELS = (*EPISODES, "Other")
_CODES = {label: code for code, label in enumerate(LABELS)}


def episode_marks(labels: Sequence[str]) -> np.ndarray:
    """A row for each unit, with a 1 in the column of its episode."""
    return np.eye(len(LABELS))[list(map(_CODES.__getitem__, labels))]


def episode_units(labels: Sequence[str]) -> np.ndarray:
    return episode_marks(labels).sum(axis=0, dtype=int)


def mix_distance(a: Sequence[str] | None, b: Sequence[str] | None) -> float:
    """Total variation: the share of one trace's units that would need another label to match the other's mix."""
    if not a or not b:
        return math.nan
    return float(np.abs(episode_units(a) / len(a) - episode_units(b) / len(b)).sum() / 2)
