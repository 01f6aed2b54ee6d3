"""Look into a finished run from any notebook."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import HTML
from matplotlib.axes import Axes

from scratchwork.measures import build_tree
from scratchwork.places import default_out
from scratchwork.publish.files import read_table
from scratchwork.publish.trace_views import draw_tree, trace_html
from scratchwork.records import ATTEMPT_KEY, StudyError
from scratchwork.stages import STAGES, read_record


@dataclass(frozen=True, repr=False)
class Run:
    """`attempts`, `episodes` and `transplants` hold whole texts, and are empty where the run made none."""

    attempts: pd.DataFrame
    episodes: pd.DataFrame
    transplants: pd.DataFrame
    tables: dict[str, pd.DataFrame]

    def __repr__(self) -> str:
        return f"Run of {len(self.attempts)} attempts, with the tables {', '.join(self.tables)}"

    def show_trace(self, **which: Any) -> HTML:
        """The first trace that fits, such as `model="small", problem_id="7"`, with its episodes coloured."""
        row = _first(self.attempts[self.attempts.trace != ""] if len(self.attempts) else self.attempts, which, "trace")
        same = {key: row[key] for key in ATTEMPT_KEY}
        labelled = _matching(self.episodes, same)
        if labelled.empty:
            return HTML(trace_html([row.trace], ["unlabelled"]))
        return HTML(trace_html(labelled.units.iloc[0], labelled.labels.iloc[0]))

    def show_tree(self, ax: Axes | None = None, **which: Any) -> Axes:
        row = _first(self.episodes[self.episodes.steps.notna()] if len(self.episodes) else self.episodes, which, "tree")
        ax = ax or plt.subplots(figsize=(3.3, 2.5))[1]
        draw_tree(build_tree(json.loads(row.steps)), ax)
        ax.set_title(
            f"{row.model}, {row.condition}, {row.problem_id} ({row.tree_method})", fontsize=8, parse_math=False
        )
        return ax


def load_run(folder: str | Path | None = None) -> Run:
    """The tidy frames of a run folder; by default, of runs/default."""
    out = Path(folder) if folder else default_out()
    records = [record for stage in STAGES if (record := read_record(out, stage)) and record.finished]
    if not records:
        raise StudyError(f"{out} holds no finished notebook. Make it with `scratchwork run`.")
    frames = {name: pd.read_parquet(out / "frames" / f"{name}.parquet") for each in records for name in each.frames}
    tables = {name: read_table(out / "tables" / f"{name}.csv") for each in records for name in each.tables}
    attempts, episodes, transplants = (frames.get(n, pd.DataFrame()) for n in ("attempts", "episodes", "transplants"))
    return Run(attempts, episodes, transplants, tables)


def _matching(frame: pd.DataFrame, which: dict[str, Any]) -> pd.DataFrame:
    for column, value in which.items() if len(frame) else ():
        if column not in frame:
            raise StudyError(f"There is no column '{column}'. Choose from: {', '.join(frame.columns)}.")
        frame = frame[frame[column].astype(str) == str(value)]
    return frame


def _first(frame: pd.DataFrame, which: dict[str, Any], kind: str) -> pd.Series:
    found = _matching(frame, which)
    if found.empty:
        raise StudyError(f"This run has no {kind}" + (f" with {which}." if which else "."))
    return found.iloc[0]
