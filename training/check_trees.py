"""Print whether the offline estimate predicts model-labelled trees better than the length of the trace does.

python training/check_trees.py FOLDER_OF_PUBLIC_TRACES
"""

import argparse
from pathlib import Path

import numpy as np
from labelled_units import public_stretches, read_labels, written_stretches
from public_traces import read_public_traces
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from train_episodes import cross_label

from scratchwork.measures.tree_steps import estimate_steps
from scratchwork.measures.trees import Shape, build_tree, split_thoughts, tree_shape

RESAMPLES = 2000


def fitted(predictor: np.ndarray, truth: np.ndarray, problems: list[str]) -> np.ndarray:
    """Each tree's value from a log-log line through the trees of the other problems."""
    inputs = np.log1p(predictor).reshape(-1, 1)
    return np.expm1(
        cross_val_predict(LinearRegression(), inputs, np.log1p(truth), groups=problems, cv=LeaveOneGroupOut())
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("traces", type=Path, help="the folder of public traces: see training/README.md")
    traces = read_public_traces(parser.parse_args().traces)
    stretches = public_stretches(traces) + written_stretches()
    trees = {row["trace"]: row["steps"] for row in read_labels("public-trees.jsonl")}
    # The estimate gets its thoughts as it would in a study: from a labeller that has not seen the trace.
    labels = cross_label(stretches, [one.trace if one.trace in trees else None for one in stretches], folds=5)
    units = {one.trace: one.units for one in stretches}

    truths = np.array([tree_shape(build_tree(steps)) for steps in trees.values()])
    estimates = np.array(
        [tree_shape(build_tree(estimate_steps(split_thoughts(units[trace], labels[trace])))) for trace in trees]
    )
    lengths = np.array([len(traces[trace].text) for trace in trees])
    problems = [traces[trace].problem for trace in trees]
    draws = np.random.default_rng(0).integers(len(trees), size=(RESAMPLES, len(trees)))

    print(f"{len(trees)} trees of {lengths.min()} to {lengths.max()} characters; mean absolute errors")
    better = []
    for measure, truth, estimate in zip(Shape._fields, truths.T, estimates.T, strict=True):
        as_is, rescaled, by_length = (
            abs(guess - truth)
            for guess in (estimate, fitted(estimate, truth, problems), fitted(lengths, truth, problems))
        )
        low, high = np.quantile((rescaled - by_length)[draws].mean(axis=1), [0.025, 0.975])
        better.append(high < 0)
        print(
            f"{measure:6} labelled mean {truth.mean():5.2f}  estimate {as_is.mean():5.2f}"
            f"  rescaled {rescaled.mean():.2f}  length alone {by_length.mean():.2f}"
            f"  rescaled less length {low:+.2f} to {high:+.2f}"
        )
    print(f"ESTIMATE_SHOWN_BY_DEFAULT should be {all(better)}")


if __name__ == "__main__":
    main()
