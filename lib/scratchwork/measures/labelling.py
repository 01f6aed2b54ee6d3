"""Units, episodes and tree steps for a whole column of traces, by the best method at hand."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from scratchwork.measures.cache import remember, text_key
from scratchwork.measures.episode_judge import judge_episodes
from scratchwork.measures.episodes import label_episodes
from scratchwork.measures.mix import LABELS
from scratchwork.measures.tree_judge import judge_workings
from scratchwork.measures.tree_solution import solution_working
from scratchwork.measures.tree_steps import estimate_working, known_sketch, known_steps
from scratchwork.measures.trees import split_thoughts, steps_shape, thought_starts
from scratchwork.measures.units import looks_english, split_units
from scratchwork.records import Judge, Step

# `steps` has the steps that each thought works on, `sketch` the words of each step, and `thought_starts` the index of
# each thought's first unit.
TREE_COLUMNS = ["steps", "tree_method", "width", "depth", "nodes", "sketch", "thought_starts"]
_DIGITS = {label: str(place) for place, label in enumerate(LABELS)}
_LABEL_OF = {digit: label for label, digit in _DIGITS.items()}
_Made = tuple[str, list[str], list[list[int]]]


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
        with threadpool_limits(1):  # on matrices this small, more threads only spin
            coded = remember(cache, "episodes", zip(keys, units, strict=True), _coded_labels)
        labels = [list(map(_LABEL_OF.__getitem__, digits)) for digits in coded]
    return pd.DataFrame({"units": units, "labels": [each or None for each in labels]}, texts.index, dtype=object)


def trace_trees(
    traces: pd.DataFrame,
    sketches: Mapping[str, Sequence[Step]],
    cache: Path | None = None,
    judge: Judge | None = None,
    estimate: bool = False,
) -> pd.DataFrame:
    """The `TREE_COLUMNS` for traces with `statement`, `units`, `labels` and, if there is one, `reply`.

    The known steps in `sketches` (by statement) come first, then the judge. With `estimate`, the rest are sketched
    from their reply, or from their recurring terms if the reply shows no steps. A trace that none of these covers has
    no steps and no shape, which is not the same as an empty tree.
    """
    labelled = traces[traces.labels.notna()]
    is_known = np.array([bool(sketches.get(statement)) for statement in labelled.statement], dtype=bool)
    known, others = labelled[is_known], labelled[~is_known]

    def by_known_steps(row: Any) -> _Made:
        steps, thoughts = sketches[row.statement], split_thoughts(row.units, row.labels)
        return "known steps", known_sketch(steps), known_steps(thoughts, steps, row.statement)

    jobs = ((_row_key(row, row.statement + repr(sketches[row.statement])), row) for row in known.itertuples())
    made = dict(zip(known.index, remember(cache, "known-steps", jobs, by_known_steps), strict=True))
    if judge:
        workings = judge_workings(list(map(split_thoughts, others.units, others.labels)), judge)
        made |= {index: ("judge", *one) for index, one in zip(others.index, workings, strict=True) if one}
    elif estimate:
        replied = others.assign(reply=others.reply.fillna("") if "reply" in others else "")
        jobs = ((_row_key(row, row.reply), row) for row in replied.itertuples())
        made |= zip(others.index, remember(cache, "estimated-steps", jobs, _guessed), strict=True)
    rows = [
        (steps, method, *steps_shape(steps), sketch, thought_starts(labelled.labels[index]))
        for index, (method, sketch, steps) in made.items()
    ]
    frame = pd.DataFrame(rows, list(made), TREE_COLUMNS)
    return frame.reindex(traces.index).astype(dict.fromkeys(("width", "depth", "nodes"), float))


def _guessed(row: Any) -> _Made:
    if working := solution_working(row.units, row.labels, row.reply):
        return "reply", *working
    return "estimate", *estimate_working(split_thoughts(row.units, row.labels))


def _row_key(row: Any, sketched_from: str) -> str:
    return text_key("\0".join([*row.units, *row.labels, sketched_from]))


def _unit_spans(text: str) -> list[list[int]]:
    """Where each unit starts and ends, so that the cache holds no text."""
    starts, ends = [], [0]
    for unit in split_units(text):
        starts.append(text.index(unit, ends[-1]))
        ends.append(starts[-1] + len(unit))
    return [starts, ends[1:]]


def _coded_labels(units: list[str]) -> str:
    readable = looks_english("\n".join(units))
    return "".join(map(_DIGITS.__getitem__, label_episodes(units))) if readable else ""
