"""Each model's mean ROUGE-1 with itself, with other models and on other problems, for the ranges in the manual.

python perf/rouge_ranges.py token-economy.jsonl.gz --problems AIME
"""

import argparse
from pathlib import Path

from scratchwork.measures import measurable, other_problem, pair_table, same_problem, score_pairs
from scratchwork.params import TraceSpec
from scratchwork.traces import import_traces


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("traces", help="any file that `traces` in params can name")
    parser.add_argument("--problems", default="", help="keep the problems whose id starts with this")
    options = parser.parse_args()
    attempts = import_traces([TraceSpec(path=options.traces)], Path.cwd()).query("condition == 'native'")
    traces = attempts[measurable(attempts) & attempts.problem_id.str.startswith(options.problems)].assign(labels=None)
    kinds = {
        model: {
            "reference-reference": same_problem(own, own),
            "other-model": same_problem(own, traces[traces.model != model], "other-model"),
            "other-problem": other_problem(own, own),
        }
        for model, own in traces.groupby("model")
    }
    pairs = pair_table(traces, dict.fromkeys(kinds, "native"), kinds)
    means = score_pairs(pairs, traces).rouge1.groupby([pairs.model, pairs.pair]).mean().unstack()
    print(f"{len(traces)} traces on {traces.problem_id.nunique()} problems")
    print(means.assign(median_chars=traces.trace.str.len().groupby(traces.model).median()).round(2).to_string())


if __name__ == "__main__":
    main()
