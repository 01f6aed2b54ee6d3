"""Run every notebook on a study of a paper's size, beside an earlier release on the same traces.

python perf/paper_scale.py [--size 0.1] [--release 8058cd6]

At size 1 the study has 6 models, 500 problems and 3 conditions, and about 197 MB of traces. A smaller size has
fewer problems. The release is taken from this checkout's history, and runs on the packages that are installed now.

The traces are synthetic. They stand in for size alone, and nothing is concluded from their measures.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
from itertools import product
from pathlib import Path

from analysis_scale import Cost, run, sentence_maker

CHECKOUT = Path(__file__).parents[1]
MODELS = [f"model-{letter}" for letter in "abcdef"]
PROBLEMS = 500
MEAN_SENTENCES = {"none": 30, "forced": 231, "native": 591}  # in a trace, by condition
MOST_CPU_RATIO = 1 / 3
MOST_BYTES = 1.2e9
MOST_REPORT_BYTES = 25e6


def write_study(folder: Path, size: float) -> None:
    """Write the traces and their params. Each trace reaches its answer in its second half."""
    draw = random.Random(2026)
    sentence = sentence_maker(draw)
    problems = [(sentence(), draw.randrange(10_000, 99_999)) for _ in range(max(2, round(size * PROBLEMS)))]
    with (folder / "traces.jsonl").open("w", encoding="utf-8") as file:
        for (problem, gold), model, condition in product(problems, MODELS, MEAN_SENTENCES):
            count = 2 + round(MEAN_SENTENCES[condition] * draw.gammavariate(2, 0.5))
            sentences = [sentence() for _ in range(count)]
            answer = gold if draw.random() < 0.7 else gold + 1
            sentences[draw.randrange(count // 2, count)] = f"So the answer is {answer}. "
            row = {"problem": problem, "gold": str(gold), "model": model, "condition": condition}
            row |= {"trace": "".join(sentences), "reply": rf"\boxed{{{answer}}}"}
            file.write(json.dumps(row, ensure_ascii=False) + "\n")
    (folder / "params.yaml").write_text("traces: [{path: traces.jsonl}]\n")


def check_out(commit: str, folder: Path) -> Path:
    """Copy the files of a commit into a new folder, and return it."""
    folder.mkdir()
    archive = subprocess.run(["git", "archive", commit], cwd=CHECKOUT, capture_output=True, check=True)
    subprocess.run(["tar", "-x"], cwd=folder, input=archive.stdout, check=True)
    return folder


def measure(name: str, checkout: Path, folder: Path) -> tuple[Cost, int]:
    """Run the study with a checkout's code. Print and return its cost, and the size of its report."""
    cost = run(folder, out=name, library=checkout / "lib")
    report_bytes = (folder / name / "report.html").stat().st_size
    by_process = ", ".join(f"{seconds:.0f}" for seconds in cost.by_process if seconds >= 0.5)
    print(
        f"{name:8} {cost.cpu_seconds:6.1f} CPU s, {cost.peak_bytes / 1e6:5.0f} MB of memory, "
        f"a report of {report_bytes / 1e6:5.1f} MB; CPU s by process: {by_process}",
        flush=True,
    )
    return cost, report_bytes


def main() -> int:
    """Return 1 if a target is missed."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=float, default=1, help="the share of the 500 problems")
    parser.add_argument("--release", default="8058cd6", help="the commit to compare with")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "study")
        folder.mkdir()
        write_study(folder, options.size)
        print(f"{(folder / 'traces.jsonl').stat().st_size / 1e6:.1f} MB of traces", flush=True)
        peer, _ = measure("release", check_out(options.release, Path(scratch, "release")), folder)
        cost, report_bytes = measure("now", CHECKOUT, folder)

    ratio = cost.cpu_seconds / peer.cpu_seconds
    print(f"that is {ratio:.2f} times the release's CPU")
    print(
        f"wanted at size 1: at most {MOST_CPU_RATIO:.2f} times, {MOST_BYTES / 1e6:,.0f} MB of memory, "
        f"and a report of {MOST_REPORT_BYTES / 1e6:.0f} MB"
    )
    return int(ratio > MOST_CPU_RATIO or cost.peak_bytes > MOST_BYTES or report_bytes > MOST_REPORT_BYTES)


if __name__ == "__main__":
    sys.exit(main())
