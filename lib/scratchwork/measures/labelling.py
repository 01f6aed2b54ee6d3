"""Units, episodes and tree steps for a whole column of traces, by the best method at hand."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from scratchwork.measures.cache import remember, text_key
from scratchwork.measures.episode_judge import judge_episodes
from scratchwork.measures.episodes import label_episodes
from scratchwork.measures.mix import LABELS
from scratchwork.measures.tree_judge import judge_steps
from scratchwork.measures.tree_steps import estimate_steps, known_steps
from scratchwork.measures.trees import build_tree, split_thoughts, tree_shape
from scratchwork.measures.units import looks_english, split_units
from scratchwork.records import Judge, Step


def label_traces(texts: pd.Series, cache: Path | None = None, judge: Judge | None = None) -> pd.DataFrame:
    """Each trace's `units` and their `labels`.

    `labels` is None for an empty trace, one that the judge gave no valid labels, or, offline, one not in English.
    """
    keys = [text_key(text) for text in texts]
    spans = remember(cache, "units", zip(keys, texts, strict=True), _unit_spans)
    units = [
        [text[start:end] for start, end in zip(starts, ends, strict=True)]
        for text, (starts, ends) in zip(texts, spans, strict=True)
    ]
    if judge:  # its replies are journalled, which is cache enough
        labels = judge_episodes(units, judge)
    else:
        coded = remember(cache, "episodes", zip(keys, units, strict=True), _coded_labels)
        labels = [[LABELS[int(digit)] for digit in digits] for digits in coded]
    return pd.DataFrame({"units": units, "labels": [each or None for each in labels]}, texts.index, dtype=object)


def measure_trees(
    traces: pd.DataFrame,
    sketches: Mapping[str, Sequence[Step]],
    cache: Path | None = None,
    judge: Judge | None = None,
    estimate: bool = False,
) -> pd.DataFrame:
    """For traces with `statement`, `units` and `labels`: `steps`, the `tree_method`, `width`, `depth` and `nodes`.

    The known steps in `sketches` (by statement) come first, then the judge, then the estimate if it is wanted.
    A trace that none of them covers has no steps and no shape, which is not the same as an empty tree.
    """
    labelled = traces[traces.labels.notna()]
    thoughts = {row.Index: split_thoughts(row.units, row.labels) for row in labelled.itertuples()}
    known = {index: sketches[text] for index, text in labelled.statement.items() if sketches.get(text)}
    others = [index for index in thoughts if index not in known]
    jobs = ((text_key(repr(job := (thoughts[index], sketch))), job) for index, sketch in known.items())
    steps = dict(zip(known, remember(cache, "known-steps", jobs, lambda job: known_steps(*job)), strict=True))
    if judge:
        steps |= zip(others, judge_steps([thoughts[index] for index in others], judge), strict=True)
    elif estimate:
        guesses = ((text_key(repr(thoughts[index])), thoughts[index]) for index in others)
        steps |= zip(others, remember(cache, "estimated-steps", guesses, estimate_steps), strict=True)
    otherwise = "judge" if judge else "estimate"
    rows = {
        index: (worked_on, "known steps" if index in known else otherwise, *tree_shape(build_tree(worked_on)))
        for index, worked_on in steps.items()
        if worked_on is not None
    }
    frame = pd.DataFrame(list(rows.values()), list(rows), ["steps", "tree_method", "width", "depth", "nodes"])
    return frame.reindex(traces.index).astype(dict.fromkeys(("width", "depth", "nodes"), float))


def _unit_spans(text: str) -> list[list[int]]:
    """Where each unit starts and ends, so that the cache holds no text."""
    starts, ends = [], [0]
    for unit in split_units(text):
        starts.append(text.index(unit, ends[-1]))
        ends.append(starts[-1] + len(unit))
    return [starts, ends[1:]]


def _coded_labels(units: list[str]) -> str:
    readable = looks_english("\n".join(units))
    return "".join(str(LABELS.index(label)) for label in label_episodes(units)) if readable else ""
