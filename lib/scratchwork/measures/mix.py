"""What one labelled trace is made of. Arrays follow the order of `LABELS`."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from scratchwork.records import EPISODES

LABELS = (*EPISODES, "Other")
_CODES = {label: code for code, label in enumerate(LABELS)}


def episode_marks(labels: Sequence[str]) -> np.ndarray:
    """Return a row for each unit, with a 1 in the column of its episode.

    Parameters
    ----------
    labels : sequence of str
        One of `LABELS` for each unit.

    Returns
    -------
    ndarray
        With a column for each of `LABELS`.

    Examples
    --------
    >>> episode_marks(["Read", "Plan"])
    array([[1., 0., 0., 0., 0., 0., 0., 0.],
           [0., 0., 1., 0., 0., 0., 0., 0.]])
    """
    codes = [_CODES[label] for label in labels]
    return np.eye(len(LABELS))[codes]


def episode_units(labels: Sequence[str]) -> np.ndarray:
    """Count the units of each episode in one trace.

    Parameters
    ----------
    labels : sequence of str
        One of `LABELS` for each unit.

    Returns
    -------
    ndarray of int
        A count for each of `LABELS`.

    Examples
    --------
    >>> episode_units(["Read", "Plan", "Read"])
    array([2, 0, 1, 0, 0, 0, 0, 0])
    """
    counts = Counter(labels)
    for label in counts:
        if label not in LABELS:
            raise ValueError(f"'{label}' is not an episode. The labels are {', '.join(LABELS)}.")
    return np.array([counts[label] for label in LABELS])


def mix_of(labels: Sequence[str] | None) -> np.ndarray:
    """Return the share of a trace's units in each episode. All are NaN if it has no labels."""
    if labels is None or len(labels) == 0:
        return np.full(len(LABELS), math.nan)
    return episode_units(labels) / len(labels)


def mix_distance(mix_a: np.ndarray, mix_b: np.ndarray) -> float:
    """Return the total variation distance between two traces' mixes.

    That is the share of one trace's units that would need another label to match the other's mix.
    """
    return float(np.abs(mix_a - mix_b).sum() / 2)
