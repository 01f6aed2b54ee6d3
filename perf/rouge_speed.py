"""Time `rouge` against the rouge-score package on two long texts, and show that its memory is linear.

python perf/rouge_speed.py [--words 8000]
"""

import argparse
import random
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from scratchwork.measures import rouge

KINDS = ["rouge1", "rouge2", "rougeL"]
WANTED_RATIO = 200


def text(words: int, seed: int) -> str:
    """Words with the Zipf frequencies of real prose."""
    ranks = range(1, 5001)
    return " ".join(random.Random(seed).choices([f"w{rank}" for rank in ranks], [1 / rank for rank in ranks], k=words))


def peak_mb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def peer() -> Callable[[str, str], dict[str, float]]:
    from rouge_score.rouge_scorer import RougeScorer

    scorer = RougeScorer(KINDS)
    return lambda a, b: {kind: score.fmeasure for kind, score in scorer.score(a, b).items()}


def measure(ours: bool, words: int) -> tuple[dict[str, float], float, float]:
    """The scores, the CPU seconds (for ours, the median of five calls), and the growth of peak memory in MB."""
    score, a, b = rouge if ours else peer(), text(words, 1), text(words, 2)
    before, seconds = peak_mb(), []
    for _ in range(5 if ours else 1):
        start = time.process_time()
        scores = score(a, b)
        seconds.append(time.process_time() - start)
    return scores, sorted(seconds)[len(seconds) // 2], peak_mb() - before


def report(ours: bool, words: int) -> tuple[dict[str, float], float]:
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:  # a peak never falls, so each gets its own process
        scores, seconds, megabytes = fresh.submit(measure, ours, words).result()
    print(f"{'scratchwork' if ours else 'rouge-score':12} {words:7,} words {seconds:9.4f} s {megabytes:7.1f} MB")
    return scores, seconds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--words", type=int, default=8000)
    words = parser.parse_args().words
    (theirs, slow), (ours, fast) = report(False, words), report(True, words)
    for factor in (4, 16):
        report(True, words * factor)
    print(f"scores equal: {ours == theirs}; {slow / fast:,.0f} times faster (wanted at 8,000 words: {WANTED_RATIO})")
    return 0 if ours == theirs and (words < 8000 or slow / fast >= WANTED_RATIO) else 1


if __name__ == "__main__":
    sys.exit(main())
