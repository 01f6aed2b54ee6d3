"""Print the offline labeller's agreement with model labels that it was not trained on.

python training/check_episodes.py FOLDER_OF_PUBLIC_TRACES
"""

import argparse
import re
from pathlib import Path

import numpy as np
from labelled_units import HELD_OUT, WRITTEN, Stretch, public_stretches, written_stretches
from public_traces import read_public_traces
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix
from sklearn.pipeline import make_pipeline
from train_episodes import cross_label

from scratchwork.measures.episodes import label_episodes
from scratchwork.records import EPISODES

LABELS = (*EPISODES, "Other")
RESAMPLES = 2000
# Models of one maker, and those tuned on their traces, write alike, so they are left out together.
FAMILIES = {"deepseek|nemotron": "deepseek", "qwen3|QwQ": "qwen", "glm": "glm", "gpt-oss": "gpt-oss"}
KEYWORDS = {
    "Verify": r"check|verif|confirm|make sure|correct|matches",
    "Explore": r"maybe|perhaps|alternatively|what if|another way",
    "Monitor": r"^(hmm|wait|okay)\b.{0,20}$|let me think",
    "Read": r"problem|question|given",
    "Plan": r"let me|let's|i'll|need to",
    "Implement": r"=",
}


def kappa(confusion: np.ndarray) -> float:
    shares = confusion / confusion.sum()
    chance = shares.sum(axis=0) @ shares.sum(axis=1)
    return float((shares.trace() - chance) / (1 - chance))


def confusions(stretches: list[Stretch], predicted: dict[str, list[str]]) -> np.ndarray:
    """One matrix a stretch. A unit labelled Other stays in, and always counts against the labeller."""
    return np.array(
        [
            confusion_matrix(one.labels, predicted[one.trace][one.start : one.start + len(one.labels)], labels=LABELS)
            for one in stretches
        ]
    )


def report(name: str, stretches: list[Stretch], predicted: dict[str, list[str]]) -> None:
    """Units of one trace are not independent, so the interval resamples traces."""
    matrices = confusions(stretches, predicted)
    draws = np.random.default_rng(0).integers(len(matrices), size=(RESAMPLES, len(matrices)))
    low, high = np.quantile([kappa(matrices[draw].sum(axis=0)) for draw in draws], [0.025, 0.975])
    total = matrices.sum(axis=0)
    print(
        f"{name:44} {len(stretches):3} traces {total.sum():5} units  agreement {total.trace() / total.sum():.2f}"
        f"  kappa {kappa(total):.2f} ({low:.2f} to {high:.2f})"
    )


def report_by_episode(stretches: list[Stretch], predicted: dict[str, list[str]]) -> None:
    total = confusions(stretches, predicted).sum(axis=0)
    for index, episode in enumerate(EPISODES):
        agreed, labelled, given = total[index, index], total[index].sum(), total[:, index].sum()
        print(
            f"  {episode:10} F1 {2 * agreed / (labelled + given):.2f}"
            f"  share labelled {labelled / total.sum():.3f}, predicted {given / total.sum():.3f}"
        )


def by_keywords(unit: str) -> str:
    return next((episode for episode, words in KEYWORDS.items() if re.search(words, unit.lower())), "Analyze")


def by_tfidf(training: list[Stretch], stretches: list[Stretch]) -> dict[str, list[str]]:
    units = [unit for one in training for unit in one.units[one.start : one.start + len(one.labels)]]
    model = make_pipeline(
        TfidfVectorizer(ngram_range=(1, 2), token_pattern=r"\w+|\S"), LogisticRegression(C=10, solver="newton-cg")
    )
    model.fit(units, [label for one in training for label in one.labels])
    return {one.trace: list(model.predict(one.units)) for one in stretches}


def family(model: str) -> str | None:
    if model == WRITTEN:
        return None
    return next((name for pattern, name in FAMILIES.items() if re.search(pattern, model)), model)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("traces", type=Path, help="the folder of public traces: see training/README.md")
    traces = read_public_traces(parser.parse_args().traces)
    public, written, held_out = public_stretches(traces), written_stretches(), public_stretches(traces, HELD_OUT)
    training = public + written

    shipped = {one.trace: label_episodes(one.units) for one in held_out}
    report("held-out traces, shipped weights", held_out, shipped)
    report_by_episode(held_out, shipped)
    trained_on = {one.problem for one in public}
    report("  problems seen in training", [one for one in held_out if one.problem in trained_on], shipped)
    report("  new problems", [one for one in held_out if one.problem not in trained_on], shipped)
    report("  baseline: TF-IDF of the unit alone", held_out, by_tfidf(training, held_out))
    report("  baseline: keywords", held_out, {one.trace: list(map(by_keywords, one.units)) for one in held_out})

    families = [family(one.model) for one in training]
    predicted = cross_label(training, families, folds=len(set(families)))
    report("each family of models left out in turn", public, predicted)
    for name in sorted(set(filter(None, families))):
        report(f"  {name}", [one for one in public if family(one.model) == name], predicted)

    predicted = cross_label(training, [WRITTEN if one.model == WRITTEN else None for one in training], folds=1)
    report("written traces, trained on public ones only", written, predicted)


if __name__ == "__main__":
    main()
