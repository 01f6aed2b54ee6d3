"""Look into a finished run from any notebook."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from textwrap import shorten
from typing import Any

import matplotlib.pyplot as plt
import networkx as nx
import pandas as pd
from IPython.display import HTML
from matplotlib.axes import Axes

from scratchwork.frames import read_frame
from scratchwork.measures import saved_tree
from scratchwork.paths import default_out, find_folder
from scratchwork.publish.attempt_view import attempts_html
from scratchwork.publish.files import read_table
from scratchwork.publish.reply_choice import choose_replies, matching, none_found
from scratchwork.publish.trace_views import draw_tree
from scratchwork.records import ATTEMPT_KEY, StudyError
from scratchwork.results.reply_ids import REPLY_ID, attempt_ids
from scratchwork.run_folder.staleness import Contents, read_contents

LABELLING = ["units", "labels"]
THOUGHT_CHARS = 110  # that `show_tree` prints of each thought


@dataclass(frozen=True, repr=False)
class Run:
    """What a run has saved, with whole texts. `load_run` makes one.

    Attributes
    ----------
    attempts, episodes, transplants : DataFrame
        Each is empty if the run made none.
    tables : dict of DataFrame
        Every table, by name.
    frames : dict of DataFrame
        Every saved frame by name, the three above included.
    outdated : dict
        For each stage whose results do not belong with the others, the reason.
    """

    attempts: pd.DataFrame
    episodes: pd.DataFrame
    transplants: pd.DataFrame
    tables: dict[str, pd.DataFrame]
    frames: dict[str, pd.DataFrame] = field(default_factory=dict)
    outdated: dict[str, str] = field(default_factory=dict)

    def __repr__(self) -> str:
        text = f"Run of {len(self.attempts)} attempts, with the tables {', '.join(self.tables)}"
        if self.outdated:
            text += f". Outdated: {', '.join(self.outdated)}"
        return text

    def show_trace(self, source: str = "", /, *, prompt: bool = False, **which: Any) -> HTML:
        """Show the first matching reply, with its grade, its trace and its episodes.

        Parameters
        ----------
        source : str, optional
            The name of a saved frame of replies, such as "hinted", or a `reply_id`. By default the
            attempts are searched, or the only frame of replies in a run that has no attempts.
        prompt : bool, optional
            Whether to show the messages and tools exactly as they were sent.
        **which
            Values of any columns, such as `model="small", correct=False`. A list, as in
            `condition=["native", "forced"]`, shows replies to one problem side by side. `reply_id`
            finds one reply or a list of them, in whichever frames they are.

        Returns
        -------
        IPython.display.HTML

        Examples
        --------
        >>> import tempfile
        >>> from scratchwork import open_study
        >>> replies = pd.DataFrame({"reply_id": ["r1", "r2"], "opening": ["Okay,", "Hmm,"]})
        >>> replies = replies.assign(model="small", condition="none", reply=["It is 4.", "Five?"])
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     study = open_study({"out": folder}, "mine")
        ...     study.save_frame(replies, "opened")
        ...     study.finish()
        ...     run = load_run(folder)
        Params: ...
        >>> "Five?" in run.show_trace("opened", opening="Hmm,").data
        True
        >>> "It is 4." in run.show_trace(reply_id="r1").data
        True
        """
        rows = choose_replies(self._reply_frames(), source, which)
        coloured = [self._with_episodes(row) for row in rows]
        return HTML(attempts_html(coloured, prompt, chosen_by=list(which)))

    def show_tree(self, ax: Axes | None = None, **which: Any) -> Axes:
        """Draw the first matching tree, and print its steps and how each thought begins.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default, in a new figure.
        **which
            Values of any columns of the attempts or the episodes, such as `problem_id="7"`.

        Returns
        -------
        matplotlib.axes.Axes

        Examples
        --------
        >>> import tempfile
        >>> from scratchwork import open_study
        >>> trace = {"model": "small", "condition": "native", "problem_id": "7"}
        >>> trace |= {"units": ["2 + 2 = 4."], "labels": ["Implement"], "tree_method": "by hand"}
        >>> trace |= {"steps": "[[1]]", "sketch": '["add"]'}
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     study = open_study({"out": folder}, "mine")
        ...     study.save_frame(pd.DataFrame([trace]), "episodes")
        ...     study.finish()
        ...     run = load_run(folder)
        Params: ...
        >>> ax = run.show_tree(problem_id="7")
        Step 1: add
        Thought 1, on steps [1]: 2 + 2 = 4.
        >>> plt.close(ax.figure)
        """
        trees = matching(self._trees(), which)
        if trees.empty:
            raise none_found("tree", which)
        row = trees.iloc[0]
        tree, sketch, _, thoughts = saved_tree(row)
        # The first release kept no sketch, and may have divided the thoughts otherwise.
        if sketch:
            _print_steps(tree, sketch, thoughts)

        if ax is None:
            _, ax = plt.subplots(figsize=(5, 3))
        draw_tree(tree, ax, sketch=sketch or None)
        title = f"{row.model}, {row.condition}, {row.problem_id} ({row.tree_method})"
        ax.set_title(title, fontsize=8, parse_math=False)
        return ax

    def _reply_frames(self) -> dict[str, pd.DataFrame]:
        """Return the frames that hold replies, the attempts first."""
        frames = {}
        if not self.attempts.empty:
            frames["attempts"] = self.attempts
            if REPLY_ID not in self.attempts:  # earlier releases saved none
                frames["attempts"] = self.attempts.assign(reply_id=attempt_ids(self.attempts))
        for name, frame in self.frames.items():
            if name != "attempts" and "reply" in frame and not frame.empty:
                frames[name] = frame
        return frames

    def _with_episodes(self, row: pd.Series) -> pd.Series:
        """Return an attempt with its units and their labels.

        Any other reply gets none, although it may have an attempt's key or carry its labels along.
        """
        row = row.drop(LABELLING, errors="ignore")
        is_attempt = all(name in row for name in (*ATTEMPT_KEY, "trace"))
        if not is_attempt or pd.notna(row.get("continuation")):
            return row
        labelled = matching(self.episodes, {name: row[name] for name in ATTEMPT_KEY})
        if labelled.empty:
            return row
        return pd.concat([row, labelled.iloc[0][LABELLING]])

    def _trees(self) -> pd.DataFrame:
        """Return the labelled traces that have a tree, with the columns of their attempts."""
        if self.episodes.empty:
            return self.episodes
        trees = self.episodes.dropna(subset="steps")
        if trees.empty or self.attempts.empty:
            return trees
        return trees.merge(self.attempts, how="left", on=ATTEMPT_KEY, suffixes=("", "_of_attempt"))


def load_run(folder: str | Path | None = None, outdated: bool = False) -> Run:
    """Load the frames and tables of a finished run.

    Parameters
    ----------
    folder : str or Path, optional
        A run folder, or the name of a run. By default it is runs/default.
    outdated : bool, optional
        Whether to load the results of a stage that is out of date. You get a warning either way.

    Returns
    -------
    Run
        With `attempts`, `episodes`, `transplants`, `tables` and `frames`, and the methods
        `show_trace` and `show_tree`.

    Examples
    --------
    >>> import tempfile
    >>> from scratchwork import open_study
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     study = open_study({"out": folder}, "mine")
    ...     study.save_csv(pd.DataFrame({"model": ["small"], "waits": [3]}), "waits")
    ...     study.finish()
    ...     run = load_run(folder)
    Params: ...
    >>> run.tables["waits"]
       model  waits
    0  small      3
    """
    out = _run_folder(folder)
    contents = read_contents(out)
    finished = [record for record in contents.records.values() if record.finished]
    if not finished:
        raise StudyError(f"{out} has no finished results. Create them with `scratchwork run`.")
    _warn_of_changes(contents, outdated)

    frames = {}
    tables = {}
    for record in finished:
        if record.stage in contents.outdated and not outdated:
            continue
        for name in record.frames:
            frames[name] = read_frame(out / "frames" / f"{name}.parquet")
        for name in record.tables:
            tables[name] = read_table(out / "tables" / f"{name}.csv")
    return Run(
        attempts=frames.get("attempts", pd.DataFrame()),
        episodes=frames.get("episodes", pd.DataFrame()),
        transplants=frames.get("transplants", pd.DataFrame()),
        tables=tables,
        frames=frames,
        outdated=contents.outdated,
    )


def _run_folder(folder: str | Path | None) -> Path:
    if not folder:
        return default_out()
    as_path = find_folder(folder)
    as_name = default_out(str(folder))
    if not (as_path / "stages").is_dir() and as_name.is_dir():
        return as_name
    return as_path


def _warn_of_changes(contents: Contents, loads_outdated: bool) -> None:
    for stage, reason in contents.outdated.items():
        record = contents.records[stage]
        if record.tables or record.frames:
            fate = "outdated" if loads_outdated and record.finished else "left out"
            print(f"warning: The results of {stage} are {fate}. {reason}", file=sys.stderr)
    for path in contents.edited:
        print(f"warning: {path} has changed since this run was made.", file=sys.stderr)


def _print_steps(tree: nx.DiGraph, sketch: Sequence[str], thoughts: Sequence[str]) -> None:
    for number, words in enumerate(sketch, 1):
        print(f"Step {number}: {words}")
    for place, text in enumerate(thoughts):
        steps = [node["level"] for node in tree.nodes.values() if node.get("thought") == place]
        beginning = shorten(text, THOUGHT_CHARS, placeholder=" ...")
        print(f"Thought {place + 1}, on steps {steps or 'none'}: {beginning}")
