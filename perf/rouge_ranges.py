"""Each model's mean ROUGE-1 with itself, with other models and on other problems, for the ranges in the manual.

python perf/rouge_ranges.py token-economy.jsonl.gz --problems AIME
"""

import argparse
from pathlib import Path

import pandas as pd

from scratchwork.measures import measurable, other_problem, same_problem, score_pairs
from scratchwork.params import TraceSpec
from scratchwork.traces import read_traces

PAIRS = 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("traces", help="any file that `traces` in params can name")
    parser.add_argument("--problems", default="", help="keep the problems whose id starts with this")
    options = parser.parse_args()
    attempts = read_traces([TraceSpec(path=options.traces)], Path.cwd())[0].query("condition == 'native'")
    traces = attempts[measurable(attempts) & attempts.problem_id.str.startswith(options.problems)].assign(labels=None)
    drawn = []
    for model, own in traces.groupby("model"):
        kinds = {
            "reference-reference": same_problem(own, own, PAIRS),
            "other-model": same_problem(own, traces[traces.model != model], PAIRS),
            "other-problem": other_problem(own, own, PAIRS),
        }
        drawn += [found.assign(model=model, pair=name) for name, found in kinds.items()]
    pairs = pd.concat(drawn, ignore_index=True).join(traces.problem_id, on="a")
    by_problem = pairs.join(score_pairs(pairs, traces)).groupby(["model", "pair", "problem_id"]).rouge1.mean()
    means = by_problem.groupby(["model", "pair"]).mean().unstack()
    print(f"{len(traces)} traces on {traces.problem_id.nunique()} problems")
    print(means.assign(median_chars=traces.trace.str.len().groupby(traces.model).median()).round(2).to_string())


if __name__ == "__main__":
    main()
