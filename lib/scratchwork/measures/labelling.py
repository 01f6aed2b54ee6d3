"""Units, episodes and steps for a whole column of traces, by the best method at hand."""

from collections.abc import Callable, Iterable
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

from scratchwork.cache import remember, text_key
from scratchwork.measures.episode_judge import judge_episodes
from scratchwork.measures.episodes import label_episodes
from scratchwork.measures.tree_judge import judge_workings
from scratchwork.measures.tree_steps import known_working
from scratchwork.measures.trees import Working
from scratchwork.measures.units import looks_english, split_at
from scratchwork.records import Benchmark, Judge


def label_traces(
    texts: pd.Series, cache: Path | None = None, judge: Judge | None = None, split: Callable[..., list[str]] = split_at
) -> pd.DataFrame:
    """Each trace's `units` and their `labels`.

    `labels` is None for an empty trace, one that the judge gave no valid labels, or, offline, one not in English.
    """
    units = [split(text) for text in texts]
    if judge:  # its replies are journalled, which is cache enough
        labels = judge_episodes(units, judge)
    else:
        with threadpool_limits(1):  # on matrices this small, more threads only spin
            labels = remember(cache, "episodes", ((text_key("\0".join(each)), each) for each in units), _offline)
    return pd.DataFrame({"units": units, "labels": [each or None for each in labels]}, texts.index, dtype=object)


def assign_steps(
    passages: pd.Series,
    statements: pd.Series,
    benchmarks: Iterable[Benchmark],
    cache: Path | None = None,
    judge: Judge | None = None,
) -> pd.DataFrame:
    """For traces given as lists of passages: the `sketch`, each passage's `steps` and `referred`, and `tree_method`.

    A problem's known steps come first, then the judge. A trace that neither covers gets no row.
    """
    known = {problem.statement: problem.steps for each in benchmarks for problem in each.problems if problem.steps}
    is_known = statements.map(known.__contains__).astype(bool)
    jobs = [(passages[row], known[statement], statement) for row, statement in statements[is_known].items()]
    matched = remember(cache, "steps", ((text_key(repr(job)), job) for job in jobs), lambda job: known_working(*job))
    made = {row: (*one, "known steps") for row, one in zip(statements.index[is_known], matched, strict=True)}
    if judge:
        others = passages[~is_known]
        judged = zip(others.index, judge_workings(list(others), judge), strict=True)
        made |= {row: (*one, "judge") for row, one in judged if one}
    return pd.DataFrame(list(made.values()), list(made), [*Working._fields, "tree_method"]).sort_index()


def _offline(units: list[str]) -> list[str]:
    return label_episodes(units) if looks_english("\n".join(units)) else []
