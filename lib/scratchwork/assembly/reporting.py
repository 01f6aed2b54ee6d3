"""Hand a finished run to report.html."""

import os
from html import escape
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import pandas as pd
import yaml
from IPython.display import HTML
from pyarrow.parquet import read_schema

from scratchwork.assembly.asked_replies import for_the_viewer, holds_asked_replies
from scratchwork.assembly.gathering import Gathered, gather
from scratchwork.assembly.provenance import describe_run, heading, provenance
from scratchwork.frames import read_cells
from scratchwork.measures.coverage import measurable
from scratchwork.publish.numbering import (
    further_numbers,
    item_numbers,
    page_number,
    pages_of_figures,
)
from scratchwork.publish.replies import ASKED
from scratchwork.publish.report import render_report
from scratchwork.publish.report_files import FOLDER, REPORT, write_report_files
from scratchwork.records import ATTEMPT_KEY
from scratchwork.study.notebook import Study
from scratchwork.text_pieces import as_pieces

SavedFrame = tuple[str, str]  # its name, and the stage that saved it

ATTEMPTS = ("attempts", "extraction")
EPISODES = ("episodes", "characterization")
KINDS = {
    ("transplants", "transplant"): "reading",
    ("interventions", "faithfulness"): "intervention",
}
LABELLING = ("units", "labels", "labeller", "steps", "short_checks", "sketch", "thought_starts")


class Numbered(NamedTuple):
    """A figure or table in the report. The index lists the further ones after the paper's own."""

    number: str
    anchor: str
    caption: str
    is_further: bool


def write_report(study: Study, index: pd.DataFrame | None = None) -> None:
    """Write report.html in the run folder, from all that the study's notebooks have saved.

    The texts of replies that would take it past 18 MB go into report_files/ beside it.

    Parameters
    ----------
    study : Study
        The study of the last notebook.
    index : DataFrame, optional
        What `write_latex` returned. The report then lists the paper's items, and numbers its
        figures and tables as paper.tex does.

    Examples
    --------
    >>> import tempfile
    >>> from pathlib import Path
    >>> from scratchwork import open_study
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     params_file = Path(folder, "empty.yaml")
    ...     _ = params_file.write_text("show_published: true")
    ...     study = open_study({"params_file": params_file, "out": Path(folder, "run")}, "paper")
    ...     write_report(study)
    ...     page = Path(folder, "run", "report.html").read_text()
    Params: ...
    >>> "These params ask for no analysis." in page
    True
    """
    gathered = gather(study)
    saved: set[SavedFrame] = set()
    for record in gathered.records:
        saved.update((name, record.stage) for name in record.frames)

    attempts = _labelled_attempts(study, saved) if ATTEMPTS in saved else None
    params = study.params.model_dump(mode="json", exclude_defaults=True)
    report = render_report(
        study.out,
        attempts,
        study.style,
        _other_replies(study, saved, attempts),
        title=study.out.name,
        heading=heading(study, attempts),
        facts=describe_run(study, gathered.records, attempts),
        provenance=provenance(study, gathered.records),
        params=yaml.safe_dump(params, sort_keys=False, allow_unicode=True),
        paper_index=[] if index is None else index.to_dict("records"),
        numbered={} if index is None else _numbered(gathered, index),
        **gathered._asdict(),
    )
    write_report_files(report, study.out)
    for file in report.files:
        study.keep(study.out / file)
    if report.files:
        study.say(f"Some replies are in {FOLDER}/, to keep the report small enough to email.")


def link_to_report(study: Study) -> HTML:
    """Return a link to the report, to show in a notebook.

    The link is relative to the notebook, since JupyterLab cannot follow a `file:` address.

    Parameters
    ----------
    study : Study

    Returns
    -------
    IPython.display.HTML

    Examples
    --------
    >>> import tempfile
    >>> from pathlib import Path
    >>> from scratchwork import open_study
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     params_file = Path(folder, "empty.yaml")
    ...     _ = params_file.write_text("show_published: true")
    ...     study = open_study({"params_file": params_file, "out": Path(folder, "run")}, "paper")
    ...     link = link_to_report(study)
    Params: ...
    >>> 'run/report.html"' in link.data
    True
    """
    report = (study.out / REPORT).resolve()
    notebook_folder = Path.cwd()
    if study.recorder.driven:  # `scratchwork run` saves the executed notebook in the run folder
        notebook_folder = report.parent / "notebooks"
    address = quote(Path(os.path.relpath(report, notebook_folder)).as_posix())
    return HTML(
        '<p class="tex2jax_ignore mathjax_ignore">'
        f'<a href="{address}" target="_blank"><b>Open the report</b></a>, '
        f"which is the file <code>{escape(str(report))}</code>.</p>"
    )


def _numbered(gathered: Gathered, index: pd.DataFrame) -> dict[str, Numbered]:
    """Return the number that each table and each page of a figure has in paper.tex, by its file."""
    figures = pages_of_figures(gathered.captions)
    tables = {f"tables/{table.name}.tex": table for table in gathered.numbered_tables}
    files = [*figures, *tables]
    further = further_numbers(index, files)

    numbered = {}
    for file, number in (item_numbers(index, files) | further).items():
        if file in tables:
            table = tables[file]
            numbered[file] = Numbered(number, f"table-{table.name}", table.caption, file in further)
        for place, page in enumerate(figures.get(file, [])):
            numbered[f"figures/{page}.pdf"] = Numbered(
                number=page_number(number, place),
                anchor=f"figure-{page}",
                caption=gathered.captions[page],
                is_further=file in further and place == 0,
            )
    return numbered


def _other_replies(
    study: Study, saved: set[SavedFrame], attempts: pd.DataFrame | None
) -> dict[str, pd.DataFrame]:
    """Return the replies that are not attempts, under their kinds."""
    replies = {}
    for (name, stage), kind in KINDS.items():
        if (name, stage) in saved:
            replies[kind] = study.load_frame(name, stage)
    for name, stage in sorted(saved - KINDS.keys()):
        columns = read_schema(study.out / "frames" / f"{name}.parquet").names
        if holds_asked_replies(columns):
            replies[ASKED + name] = for_the_viewer(study.load_frame(name, stage), attempts)
    return replies


def _labelled_attempts(study: Study, saved: set[SavedFrame]) -> pd.DataFrame:
    """Return the attempts with the episodes and tree of each trace, or why it has none."""
    attempts = study.attempts()
    if EPISODES in saved:
        episodes = study.load_frame(*EPISODES, without="units")
        episodes["units"] = _saved_units(study, episodes, attempts)
        episodes = episodes.filter([*ATTEMPT_KEY, *LABELLING])
        attempts = attempts.merge(episodes, how="left", on=ATTEMPT_KEY)
    return attempts.assign(unlabelled=_why_unlabelled(study, attempts))


def _saved_units(study: Study, episodes: pd.DataFrame, attempts: pd.DataFrame) -> pd.Series:
    """Return the units of each labelled trace, as pieces of its attempt's text."""
    trace_of = attempts.set_index(ATTEMPT_KEY).trace.to_dict()
    keys = episodes[ATTEMPT_KEY].itertuples(index=False, name=None)
    saved = read_cells(study.out / "frames" / "episodes.parquet", "units")
    pieces = [
        as_pieces(trace_of.get(key, ""), units or [])
        for key, units in zip(keys, saved, strict=True)
    ]
    return pd.Series(pieces, dtype=object)


def _why_unlabelled(study: Study, attempts: pd.DataFrame) -> pd.Series:
    """Return the reason why each trace has no episodes, or "" where it needs none."""
    has_trace = attempts.trace != ""
    has_labels = attempts.reindex(columns=["labeller"]).labeller.notna()
    fresh_draws = [each.name for each in study.params.benchmarks if each.fresh_of]
    if study.params.labeller:
        labeller_failed = "The judge gave no valid labels."
    else:
        labeller_failed = "The offline labeller reads only English."

    reasons = pd.Series(
        f"{labeller_failed} It is also possible that notebook 03 left this attempt out.",
        attempts.index,
    )
    reasons[~measurable(attempts)] = "An attempt of this condition or status is not measured."
    reasons[attempts.benchmark.isin(fresh_draws)] = (
        "Its benchmark is a fresh draw, which is used only to test for contamination."
    )
    reasons[has_labels | ~has_trace] = ""
    return reasons
