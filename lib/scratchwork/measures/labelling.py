"""Units, episodes and steps for a whole column of traces, by the best method at hand."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

from scratchwork.cache import remember, text_key
from scratchwork.measures.episode_judge import judge_episodes
from scratchwork.measures.episodes import label_episodes
from scratchwork.measures.language import looks_english
from scratchwork.measures.tree_judge import judge_workings
from scratchwork.measures.tree_steps import known_working
from scratchwork.measures.trees import Working
from scratchwork.measures.units import split_at
from scratchwork.records import EPISODES, Benchmark, Judge, Step
from scratchwork.text_pieces import as_pieces

DIGITS = {episode: str(number) for number, episode in enumerate(EPISODES)}


def label_traces(
    texts: pd.Series,
    cache: Path | None = None,
    judge: Judge | None = None,
    split: Callable[..., list[str]] = split_at,
) -> pd.DataFrame:
    """Split each trace into units, and label each unit with its episode.

    Parameters
    ----------
    texts : Series of str
        The traces.
    cache : Path, optional
        A folder in which the offline labeller's results are kept.
    judge : callable, optional
        A model that gives the labels. Without one, the offline labeller does.
    split : callable
        Turns a text into its units.

    Returns
    -------
    DataFrame
        Each trace's `units`, which read like a list, and their `labels`. `labels` is None for an
        empty trace, one that the judge gave no valid labels, or, offline, one that is not in
        English.

    Examples
    --------
    >>> traces = label_traces(pd.Series(["The problem asks for 3 times 4. 3 * 4 = 12.", ""]))
    >>> traces.labels.tolist()
    [['Read', 'Implement'], None]
    """
    traces = [as_pieces(text, split(text)) for text in texts]
    if judge:  # its replies are journalled, which is cache enough
        labelled = judge_episodes(traces, judge)
    else:
        labelled = _offline_labels(traces, cache)
    columns = {
        "units": pd.Series(traces, texts.index, dtype=object),
        "labels": pd.Series([labels or None for labels in labelled], texts.index, dtype=object),
    }
    return pd.DataFrame(columns)


def _offline_labels(traces: Iterable[Sequence[str]], cache: Path | None) -> list[list[str] | None]:
    """Label each trace's units. The cache holds one digit for each."""
    jobs = ((text_key("\0".join(units)), units) for units in map(list, traces))
    with threadpool_limits(1):  # on matrices this small, more threads only spin
        labelled = remember(cache, "episodes", jobs, _labels_as_digits)
    episode_of = {digit: episode for episode, digit in DIGITS.items()}
    return [[episode_of[digit] for digit in digits] for digits in labelled]


def _labels_as_digits(units: list[str]) -> str:
    if not looks_english("\n".join(units)):
        return ""
    return "".join([DIGITS[episode] for episode in label_episodes(units)])


def assign_steps(
    passages: pd.Series,
    statements: pd.Series,
    benchmarks: Iterable[Benchmark],
    cache: Path | None = None,
    judge: Judge | None = None,
) -> pd.DataFrame:
    """Find the steps of the solution that each passage of each trace works on.

    A problem's known steps come first, then the judge. A trace that neither covers gets no row.

    Parameters
    ----------
    passages : Series of list of str
        Each trace, as a list of passages.
    statements : Series of str
        The text of each trace's problem, with the same index.
    benchmarks : iterable of Benchmark
        Where to look for problems with known steps.
    cache : Path, optional
        A folder in which the matches with known steps are kept.
    judge : callable, optional
        A model that sketches the solution where its steps are not known.

    Returns
    -------
    DataFrame
        The `sketch`, each passage's `steps` and `referred`, and the `tree_method`.

    Examples
    --------
    >>> from scratchwork.records import Problem
    >>> problem = Problem("1", "What is 3 times 4?", "12", steps=(Step("it", 3, "*", 4, 12),))
    >>> passages = pd.Series([["Let me see.", "3 * 4 = 12"]])
    >>> statements = pd.Series([problem.statement])
    >>> assign_steps(passages, statements, [Benchmark("sums", (problem,))]).steps[0]
    [[], [1]]
    """
    known_steps = _steps_by_statement(benchmarks)
    is_known = statements.isin(list(known_steps))
    rows = {}

    known = statements[is_known]
    jobs = [(passages[index], known_steps[text], text) for index, text in known.items()]
    keyed_jobs = ((text_key(repr(job)), job) for job in jobs)
    workings = remember(cache, "steps", keyed_jobs, lambda job: known_working(*job))
    for index, (sketch, steps, referred) in zip(known.index, workings, strict=True):
        rows[index] = (sketch, steps, referred, "known steps")

    if judge:
        others = passages[~is_known]
        workings = judge_workings(list(others), judge)
        for index, working in zip(others.index, workings, strict=True):
            if working:
                rows[index] = (working.sketch, working.steps, working.referred, "judge")

    columns = [*Working._fields, "tree_method"]
    return pd.DataFrame(list(rows.values()), index=list(rows), columns=columns).sort_index()


def has_known_steps(statements: pd.Series, benchmarks: Iterable[Benchmark]) -> pd.Series:
    """Return whether the steps of each statement's problem are known.

    Parameters
    ----------
    statements : Series of str
        The texts of problems.
    benchmarks : iterable of Benchmark
        Where to look for them.

    Returns
    -------
    Series of bool

    Examples
    --------
    >>> from scratchwork.records import Problem
    >>> problem = Problem("1", "What is 3 times 4?", "12", steps=(Step("it", 3, "*", 4, 12),))
    >>> statements = pd.Series([problem.statement, "Why?"])
    >>> has_known_steps(statements, [Benchmark("sums", (problem,))]).tolist()
    [True, False]
    """
    return statements.isin(list(_steps_by_statement(benchmarks)))


def _steps_by_statement(benchmarks: Iterable[Benchmark]) -> dict[str, tuple[Step, ...]]:
    steps = {}
    for benchmark in benchmarks:
        for problem in benchmark.problems:
            if problem.steps:
                steps[problem.statement] = problem.steps
    return steps
