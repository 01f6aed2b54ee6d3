"""Put the `labeller` of a params file to the model-labelled traces, and print how often it is valid and agrees.

python training/check_judge.py FOLDER_OF_PUBLIC_TRACES PARAMS RUN_FOLDER [--most N]

The labels follow people's convention and the judge the paper's, so they differ on calculations within a check, on
deductions and on Other. Trees are compared on the labelled thoughts, without short checks.
"""

import argparse
from pathlib import Path

from check_episodes import report
from labelled_units import HELD_OUT, public_stretches, read_labels
from public_traces import read_public_traces

from scratchwork.collect.batch import Caller
from scratchwork.measures import build_tree, split_units, thoughts_from, tree_shape
from scratchwork.measures.episode_judge import judge_episodes
from scratchwork.measures.tree_judge import judge_workings
from scratchwork.params import read_params


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("traces", type=Path, help="the folder of public traces: see training/README.md")
    parser.add_argument("params", type=Path)
    parser.add_argument("out", type=Path, help="the calls are journalled here")
    parser.add_argument("--most", type=int, help="judge only this many traces of each kind, the shortest")
    arguments = parser.parse_args()
    params = read_params(arguments.params)
    if not params.labeller:
        raise SystemExit(f"{arguments.params} names no labeller")
    judge = Caller(params, arguments.params.parent, arguments.out).judge(params.labeller)
    traces = read_public_traces(arguments.traces)

    stretches = sorted(public_stretches(traces, HELD_OUT), key=lambda one: len(one.labels))[: arguments.most]
    shown = [one._replace(units=one.units[one.start : one.start + len(one.labels)], start=0) for one in stretches]
    replies = judge_episodes([one.units for one in shown], judge)
    judged = {one.trace: labels for one, labels in zip(shown, replies, strict=True) if labels}
    print(f"valid episode labels for {len(judged)} of {len(shown)} traces")
    if judged:
        report(params.labeller, [one for one in shown if one.trace in judged], judged)

    labelled = read_labels("public-trees-held-out.jsonl")
    trees = sorted(labelled, key=lambda row: len(traces[row["trace"]].text))[: arguments.most]
    thoughts = [thoughts_from(split_units(traces[row["trace"]].text), row["thoughts"]) for row in trees]
    for row, working in zip(trees, judge_workings(thoughts, judge), strict=True):
        shape = "invalid" if working is None else tree_shape(build_tree(working.steps))
        print(f"tree {row['trace']}: labelled {tree_shape(build_tree(row['steps']))}, judged {shape}")


if __name__ == "__main__":
    main()
