"""Print the offline labeller's agreement with labels that it was not trained on.

python training/check_episodes.py FOLDER_OF_PUBLIC_TRACES [--people FOLDER] [--families]
"""

import argparse
import json
import math
import re
from itertools import islice, zip_longest
from pathlib import Path
from statistics import mode

from labelled_units import HELD_OUT, WRITTEN, Stretch, public_stretches, training_stretches, written_stretches
from public_traces import Trace, read_public_traces
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from train_episodes import cross_label

from scratchwork.measures import agreement, label_episodes, split_at
from scratchwork.records import EPISODES

# Models of one maker, and those tuned on their traces, write alike, so they are left out together.
FAMILIES = {"deepseek|nemotron|r1": "deepseek", "qwen3|QwQ": "qwen", "glm": "glm", "gpt-oss": "gpt-oss"}
KEYWORDS = {
    "Verify": r"check|verif|confirm|make sure|correct|matches",
    "Explore": r"maybe|perhaps|alternatively|what if|another way",
    "Monitor": r"^(hmm|wait|okay)\b.{0,20}$|let me think",
    "Read": r"problem|question|given",
    "Plan": r"let me|let's|i'll|need to",
    "Implement": r"=",
}


def report(name: str, stretches: list[Stretch], predicted: dict[str, list[str]], by_episode: bool = False) -> None:
    """A unit labelled Other stays in, and always counts against the offline labeller."""
    rows = [
        (label, given, one.trace)
        for one in stretches
        for label, given in zip(one.labels, predicted[one.trace][one.start :], strict=False)
        if label
    ]
    scores = agreement(*zip(*rows, strict=True)).set_index("measure")
    kappa = scores.loc["kappa"]
    print(
        f"{name:44} {len(stretches):3} traces {len(rows):5} units  agreement {scores.estimate['agreed']:.2f}"
        f"  kappa {kappa.estimate:.3f} ({kappa.low:.2f} to {kappa.high:.2f})"
        f"  mix distance {scores.estimate['mix_distance']:.3f}"
    )
    for episode in EPISODES if by_episode else ():
        labelled, given = (sum(row[side] == episode for row in rows) / len(rows) for side in (0, 1))
        f1 = scores.estimate.get(f"f1_{episode.lower()}", math.nan)
        print(f"  {episode:10} F1 {f1:.2f}  share labelled {labelled:.3f}, predicted {given:.3f}")


def peoples_stretches(folder: Path) -> list[Stretch]:
    """The sentences that Li et al. (2025) labelled. They have no licence, and are only ever measured against."""
    files = {path.stem: json.loads(path.read_text(encoding="utf-8"))["data"] for path in sorted(folder.glob("*.json"))}
    if not files:
        raise SystemExit(f"{folder} holds no labelled trace: see training/README.md")
    return [
        Stretch(name, "deepseek-r1", name, [row["text"] for row in rows], 0, [row["gt-class-2"] for row in rows])
        for name, rows in files.items()
    ]


def in_papers_units(stretch: Stretch, text: str) -> Stretch:
    """The same text, cut as a study cuts it. Each unit takes the label that covers most of its characters."""
    labels = zip_longest(stretch.units, [""] * stretch.start + stretch.labels, fillvalue="")
    by_character = (label for unit, label in labels for _ in "".join(unit.split()))
    units = split_at(text)
    covering = [mode(islice(by_character, len("".join(unit.split())))) for unit in units]
    return stretch._replace(units=units, start=0, labels=covering)


def report_on_papers_units(stretches: list[Stretch], traces: dict[str, Trace]) -> None:
    """People's files keep no white space between sentences, so these are joined by single line breaks."""
    texts = [traces[one.trace].text if one.trace in traces else "\n".join(one.units) for one in stretches]
    cut = list(map(in_papers_units, stretches, texts))
    report("  in the paper's units", cut, {one.trace: label_episodes(one.units) for one in cut})


def by_keywords(unit: str) -> str:
    return next((episode for episode, words in KEYWORDS.items() if re.search(words, unit.lower())), "Analyze")


def by_tfidf(training: list[Stretch], stretches: list[Stretch]) -> dict[str, list[str]]:
    pairs = [pair for one in training for pair in zip(one.units[one.start :], one.labels, strict=False) if pair[1]]
    model = make_pipeline(
        TfidfVectorizer(ngram_range=(1, 2), token_pattern=r"\w+|\S"), LogisticRegression(C=10, solver="newton-cg")
    )
    model.fit(*zip(*pairs, strict=True))
    return {one.trace: list(model.predict(one.units)) for one in stretches}


def family(model: str) -> str | None:
    if model == WRITTEN:
        return None
    return next((name for pattern, name in FAMILIES.items() if re.search(pattern, model)), model)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("traces", type=Path, help="the folder of public traces: see training/README.md")
    parser.add_argument("--people", type=Path, help="a folder of the traces that Li et al. labelled")
    parser.add_argument("--families", action="store_true", help="also retrain without each family of models")
    arguments = parser.parse_args()
    traces = read_public_traces(arguments.traces)
    public, held_out = public_stretches(traces), public_stretches(traces, HELD_OUT)

    native = written_stretches("native-held-out.txt")
    report("SmolLM3's native thinking, model labels", native, {one.trace: label_episodes(one.units) for one in native})

    tests = {"held-out model labels": held_out}
    if arguments.people:
        tests["people's labels"] = peoples_stretches(arguments.people)
    for name, test in tests.items():
        shipped = {one.trace: label_episodes(one.units) for one in test}
        report(name, test, shipped, by_episode=True)
        report_on_papers_units(test, traces)
        if test is held_out:
            trained_on = {one.problem for one in training_stretches(traces)}
            report("  on new problems", [one for one in test if one.problem not in trained_on], shipped)
        report("  baseline: TF-IDF of the unit alone", test, by_tfidf(training_stretches(traces), test))
        report("  baseline: keywords", test, {one.trace: list(map(by_keywords, one.units)) for one in test})

    if arguments.families:
        training = training_stretches(traces)
        families = [family(one.model) for one in training]
        predicted = cross_label(training, families, folds=len(set(families)))
        report("each family of models left out in turn", public, predicted)
        for name in sorted({family(one.model) or "" for one in public}):
            report(f"  {name}", [one for one in public if family(one.model) == name], predicted)


if __name__ == "__main__":
    main()
