"""Train the offline episode labeller and write its weights into the package.

python training/train_episodes.py FOLDER_OF_PUBLIC_TRACES
"""

import argparse
import warnings
from collections import Counter
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from labelled_units import Stretch, training_stretches
from public_traces import read_public_traces
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold
from sklearn.neural_network import MLPClassifier

from scratchwork.measures.episode_features import MEMORY_UNITS, Floats, in_context, trace_features
from scratchwork.measures.episodes import SCALE_POWER, WEIGHTS_FILE, Weights, label_with, rows_by_slot
from scratchwork.records import EPISODES

FEWEST_TRACES = 2
LINEAR_C = 8.0
FORM_SCALE = 0.2
FOLDS = 5
NETWORKS, HIDDEN, DECAY, EPOCHS = 3, 32, 0.6, 40
UNLABELLED = -1


class Example(NamedTuple):
    """A stretch with the unlabelled units on each side that its context reaches."""

    trace: str
    wordings: list[set[str]]
    forms: Floats
    targets: np.ndarray


def prepare(stretch: Stretch) -> Example:
    owners, slots, forms = trace_features(stretch.units)
    wordings = [set(map(str, part.tolist())) for part in np.split(slots, np.flatnonzero(np.diff(owners)) + 1)]
    targets = np.full(len(stretch.units), UNLABELLED)
    end = stretch.start + len(stretch.labels)
    targets[stretch.start : end] = [
        EPISODES.index(label) if label in EPISODES else UNLABELLED for label in stretch.labels
    ]
    near = slice(max(0, stretch.start - MEMORY_UNITS), end + MEMORY_UNITS)
    return Example(stretch.trace, wordings[near], forms[near], targets[near])


def train(examples: list[Example]) -> Weights:
    vocabulary = _vocabulary(examples)
    inputs = sparse.vstack([_matrix(example, vocabulary) for example in examples], format="csr")
    targets = np.concatenate([example.targets for example in examples])
    traces = np.concatenate([[example.trace] * len(example.targets) for example in examples])

    # The network must learn from chances as poor as those it will meet, so they come from held-out folds.
    chances = np.zeros((len(targets), len(EPISODES)))
    for fitted, held_out in GroupKFold(FOLDS).split(inputs, groups=traces):
        chances[held_out] = _fit_linear(inputs[fitted], targets[fitted]).predict_proba(inputs[held_out])
    by_example = np.split(chances, np.cumsum([len(example.targets) for example in examples])[:-1])
    contexts = np.vstack([in_context(part, example.forms) for part, example in zip(by_example, examples, strict=True)])
    labelled = targets != UNLABELLED
    hidden, output = _fit_networks(contexts[labelled], targets[labelled])

    linear = _fit_linear(inputs, targets)
    wording, form = np.split(linear.coef_.T, [len(vocabulary)])
    rows = rows_by_slot(list(vocabulary))
    return Weights(rows, wording, np.vstack([form * FORM_SCALE, linear.intercept_]), hidden, output)


def cross_label(stretches: list[Stretch], groups: list[str | None], folds: int) -> dict[str, list[str]]:
    """Labels for each whole trace from weights that never saw its group. A group of None is always trained on."""
    examples = [prepare(stretch) for stretch in stretches]
    names = sorted({group for group in groups if group is not None})
    labels = {}
    for fold in range(min(folds, len(names))):
        left_out = [group in names[fold::folds] for group in groups]
        weights = train([example for example, out in zip(examples, left_out, strict=True) if not out])
        labels |= {stretch.trace: label_with(weights, stretch.units) for stretch in compress(stretches, left_out)}
    return labels


def _vocabulary(examples: list[Example]) -> dict[str, int]:
    traces_with: Counter[str] = Counter()
    for example in examples:
        traces_with.update(set().union(*(example.wordings[i] for i in np.flatnonzero(example.targets != UNLABELLED))))
    names = sorted(name for name, count in traces_with.items() if count >= FEWEST_TRACES)
    return {name: row for row, name in enumerate(names)}


def _matrix(example: Example, vocabulary: dict[str, int]) -> sparse.csr_matrix:
    rows = [sorted(vocabulary[name] for name in wording if name in vocabulary) for wording in example.wordings]
    counts = [len(row) for row in rows]
    values = np.repeat([max(count, 1) ** -SCALE_POWER for count in counts], counts)
    wording = sparse.csr_matrix((values, np.concatenate(rows), np.cumsum([0, *counts])), (len(rows), len(vocabulary)))
    return sparse.hstack([wording, example.forms * FORM_SCALE], format="csr")


def _fit_linear(inputs: sparse.csr_matrix, targets: np.ndarray) -> LogisticRegression:
    labelled = targets != UNLABELLED
    return LogisticRegression(C=LINEAR_C, solver="newton-cg").fit(inputs[labelled], targets[labelled])


def _fit_networks(contexts: Floats, targets: np.ndarray) -> tuple[Floats, Floats]:
    """Several networks, laid side by side as one whose scores are their mean."""
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # stopping early is meant
        networks = [
            MLPClassifier((HIDDEN,), alpha=DECAY, learning_rate_init=0.003, max_iter=EPOCHS, random_state=seed)
            for seed in range(NETWORKS)
        ]
        for network in networks:
            network.fit(contexts, targets)
    hidden = np.hstack([np.vstack([network.coefs_[0], network.intercepts_[0]]) for network in networks])
    bias = sum(network.intercepts_[1] for network in networks)
    return hidden, np.vstack([*(network.coefs_[1] for network in networks), bias]) / NETWORKS


def save(weights: Weights, path: Path) -> None:
    slots = np.argsort(weights.rows)[-len(weights.wording) :]  # in the order of their rows
    names = np.frombuffer("\n".join(map(str, slots)).encode(), dtype=np.uint8)
    layers = {layer: getattr(weights, layer).astype(np.float16) for layer in Weights._fields[1:]}
    np.savez_compressed(path, vocabulary=names, **layers)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("traces", type=Path, help="the folder of public traces: see training/README.md")
    parser.add_argument("--out", type=Path, default=WEIGHTS_FILE)
    arguments = parser.parse_args()
    stretches = training_stretches(read_public_traces(arguments.traces))
    weights = train([prepare(stretch) for stretch in stretches])
    save(weights, arguments.out)
    units = sum(label in EPISODES for stretch in stretches for label in stretch.labels)
    print(f"{units} units, {len(weights.wording)} features: wrote {arguments.out}")


if __name__ == "__main__":
    main()
