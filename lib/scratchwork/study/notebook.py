"""The `Study` that a notebook works through. Its methods hand their work to the other modules."""

import json
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import pandas as pd

from scratchwork.collect.asked import ASKED, Asked
from scratchwork.collect.batch import Caller
from scratchwork.collect.design import Wording
from scratchwork.collect.prompts import Tool
from scratchwork.params import Params, locate
from scratchwork.paths import EXTRACTION, PAPER, stage_notebooks
from scratchwork.problems import load_benchmark
from scratchwork.publish.style import Style, apply_style
from scratchwork.records import Benchmark, Judge, StudyError, listed
from scratchwork.run_folder.declarations import declaration_of, has_attempts
from scratchwork.run_folder.inputs import hash_input
from scratchwork.run_folder.stages import (
    StageRecord,
    declared_keys,
    fingerprint,
    narrowed,
    read_record,
    with_values,
)
from scratchwork.run_folder.staleness import RunStatus
from scratchwork.study import answering, asking, earlier_results, ending, saving, showing
from scratchwork.study.manifest import asked_list_name, describe_benchmark
from scratchwork.study.recorder import Recorder
from scratchwork.study.settings import changed_values

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Study:
    """One notebook's view of a study: its params, its calls, earlier results, and its own.

    A notebook gets it from `open_study`. Whatever a cell finds or saves belongs to that cell, and
    is replaced when the cell runs again. Reading outdated results raises a `StudyError`, which
    names the notebook to run first.

    Parameters
    ----------
    stage : str
        The name under which the results are kept.
    params : Params
        The checked params, as the params file has them.
    params_dir : Path
        The folder from which the paths in params start.
    out : Path
        The run folder.
    offline : bool
        Make no call and download nothing.
    in_cell : mapping, optional
        Values that override the params. They are recorded as set by hand.
    live : bool
        Make the calls that a recording would answer.
    stand_in : callable, optional
        Answers in place of the models, for `scratchwork plan`.

    Attributes
    ----------
    params : Params
        The params in force, with any values set by hand.
    out : Path
        The run folder.
    record : StageRecord
        What this notebook has found and saved so far.

    Examples
    --------
    One stage finds something, and saves it:

    >>> from tempfile import mkdtemp
    >>> from scratchwork import open_study
    >>> settings = {"out": mkdtemp(), "params_dir": mkdtemp()}
    >>> study = open_study(settings, "lengths")  # doctest: +ELLIPSIS
    Params: ...
    >>> lengths = pd.DataFrame({"model": ["a", "b"], "words": [120, 80]})
    >>> study.say("Two models are compared.")
    Two models are compared.
    >>> study.define({"words": "The length of a trace, split at spaces."})
    >>> study.find("Model a writes more.")
    Model a writes more.
    >>> study.warn("Model b was often cut off.", model="b", share=0.4)
    >>> study.skip("Tokens are not counted: there is no tokenizer.")
    Tokens are not counted: there is no tokenizer.
    >>> study.save_csv(lengths, "lengths")
    >>> study.save_frame(lengths, "lengths")
    >>> notes = study.out / "notes.txt"
    >>> _ = notes.write_text("Counted by hand.")
    >>> study.keep(notes)
    >>> study.finish()
    >>> study.record.files
    ['tables/lengths.csv', 'frames/lengths.parquet', 'notes.txt']

    A later stage reads it:

    >>> later = open_study(settings, "summary")  # doctest: +ELLIPSIS
    Params: ...
    >>> later.load_frame("lengths", "lengths").words.tolist()
    [120, 80]
    >>> later.load_table("lengths", "lengths").model.tolist()
    ['a', 'b']
    >>> later.load_table("never_made", "lengths") is None
    True
    >>> later.input_file("labels.csv") == later.params_dir / "labels.csv"
    True
    """

    def __init__(
        self,
        stage: str,
        params: Params,
        params_dir: Path,
        out: Path,
        offline: bool = False,
        in_cell: Mapping[str, Any] | None = None,
        live: bool = False,
        stand_in: Any = None,
    ) -> None:
        self.stage = saving.checked_name(stage)
        self.file_params = params
        self.params_dir = params_dir
        self.params_file: Path | None = None
        self.out = out
        self.cache = out / "cache"
        self.offline = offline
        self.variables: Mapping[str, Any] | None = None  # the notebook's, when it runs in a kernel
        self.own_wording: Wording | None = None  # the extraction sets it
        self.attempts_saved = 0

        status = RunStatus(out)
        file = stage_notebooks(params_dir).get(stage)
        notebook = file.stem if file else ""
        declaration = declaration_of(stage, file)

        self.inherited = status.inherited(stage, notebook)
        params = self._with_inherited_values(params)
        by_hand = changed_values(params, in_cell or {})
        overrides = dict(by_hand)
        if live:
            overrides["recording"] = None
        self.params = with_values(params, overrides)

        shaped_by = declared_keys(stage, file)
        self.record = StageRecord(
            stage,
            fingerprint(narrowed(self.params, shaped_by), stage),
            notebook=notebook,
            by_hand=by_hand,
            shaped_by=shaped_by,
        )
        for path in declaration.input_paths(self.params):
            self.input_file(path)
        if stage == PAPER:
            others = [each for each in status.records.values() if each.stage != PAPER]
            self.record.gathered = {each.stage: each.results for each in others}

        asked = Asked(out / ASKED / asked_list_name(stage, self.params, shaped_by))
        self.caller = Caller(
            self.params, params_dir, out, offline, live=live, stand_in=stand_in, asked=asked
        )
        # While all of this stays the same, opening the study again keeps the cells' results.
        self.opened_as = (
            stage,
            self.file_params,
            self.params,
            params_dir,
            out,
            offline,
            live,
            self.record.results,
            shaped_by,
        )
        self.recorder = Recorder(self.record, self.caller, self.file_params, declaration)
        # For the manifest: what each input was, and each instruction or tool description used.
        self.inputs = self.recorder.inputs
        self.wordings = self.recorder.wordings
        apply_style(lambda: self.style)

    def _with_inherited_values(self, params: Params) -> Params:
        values = {key: each.value for key, each in self.inherited.items()}
        try:
            return with_values(params, values)
        except StudyError:
            # The file has changed under them, so the stages that set them are outdated anyway.
            self.inherited = {}
            return params

    # What the study is

    @property
    def collects(self) -> bool:
        """Whether the study has attempts, collected or imported."""
        return has_attempts(self.params)

    @property
    def style(self) -> Style:
        """The order, names, colours and width of the study's figures."""
        if self.stage == EXTRACTION:
            return Style(self.params, self.record.models)
        extraction = read_record(self.out, EXTRACTION)
        return Style(self.params, extraction.models if extraction else ())

    @cached_property
    def benchmarks(self) -> list[Benchmark]:
        """The benchmarks that params name, with their problems."""
        benchmarks = [
            load_benchmark(spec, self.params_dir, self.offline) for spec in self.params.benchmarks
        ]
        for benchmark in benchmarks:
            self.inputs[benchmark.name] = describe_benchmark(benchmark)
        self.caller.asked.note_problems(self.out, benchmarks)
        return benchmarks

    @property
    def wording(self) -> Wording:
        """The instructions and the tool with which the attempts were asked."""
        if self.own_wording:
            return self.own_wording
        if not self.collects:
            return Wording()
        saved = self.load_frame("wording", EXTRACTION).iloc[0]
        return Wording(json.loads(saved.instructions), Tool(*json.loads(saved.tool)))

    # Asking models

    def ask(
        self,
        rows: pd.DataFrame,
        label: str = "",
        variants: bool = True,
        *,
        samples: int | None = None,
    ) -> pd.DataFrame:
        """Ask a model once for each row, and return the rows with their graded replies.

        Each call is saved in the journal, so running the cell again costs nothing.

        Parameters
        ----------
        rows : DataFrame
            Each row has a `model` and a `condition`, and says what to ask: a `benchmark` and a
            `problem_id`, a `prompt`, or `messages`. `gold` is the answer to grade against, and
            `begun` is a prefill. docs/notebooks.md lists every column.
        label : str, optional
            The name of these calls in the progress bar and the plan. By default it is the stage.
        variants : bool
            If false, each condition is the built-in one of its name, even if params redefine it.
        samples : int, optional
            Make this many separate draws of each row.

        Returns
        -------
        DataFrame
            The rows, with `status`, `trace`, `reply`, `answer`, `correct` and the other columns of
            an attempt. If the rows were replies themselves, their old grades are dropped.

        Examples
        --------
        The shipped recording answers this call, so no model is needed.

        >>> from tempfile import mkdtemp
        >>> from scratchwork.params import read_params
        >>> from scratchwork.paths import shipped
        >>> folder = shipped() / "params"
        >>> params = read_params(folder / "default.yaml").model_copy(update={"conditions": ()})
        >>> study = Study("example", params, folder, Path(mkdtemp()), offline=True)
        >>> row = {"model": "smollm3-3b", "condition": "none", "sample": 0}
        >>> row |= {"benchmark": "clear", "problem_id": "clear-2030-003"}
        >>> replies = study.ask(pd.DataFrame([row]))
        >>> replies.status.tolist()
        ['complete']
        """
        return asking.ask(self, rows, label or self.stage, variants, samples)

    def judge(self, name: str, role: str = "questions") -> Judge:
        """Return a function that asks a model and returns its replies. Calls are journalled.

        Parameters
        ----------
        name : str
            The name of one of the study's models.
        role : str
            The name of its calls in the progress bar and the plan.

        Returns
        -------
        callable
            It takes a list of prompts, and gives a reply to each, or None where the call failed.
            Equal prompts are separate draws.

        Examples
        --------
        >>> from tempfile import mkdtemp
        >>> from scratchwork import open_study
        >>> study = open_study({"out": mkdtemp(), "offline": True}, "example")  # doctest: +ELLIPSIS
        Params: ...
        >>> judge = study.judge("smollm3-3b")
        >>> traces = []
        >>> judge([f"Does this trace check itself? {trace}" for trace in traces])
        []
        """
        return self.caller.judge(name, role)

    # Reading earlier results

    def attempts(self) -> pd.DataFrame:
        """Return the attempts that the extraction saved.

        Returns
        -------
        DataFrame
            One row for each attempt, with any further columns of your files.

        Examples
        --------
        >>> from tempfile import mkdtemp
        >>> from scratchwork import open_study
        >>> settings = {"out": mkdtemp()}
        >>> extraction = open_study(settings, "extraction")  # doctest: +ELLIPSIS
        Params: ...
        >>> extraction.save_frame(pd.DataFrame({"correct": [True, False]}), "attempts")
        >>> extraction.finish()
        >>> study = open_study(settings, "example")  # doctest: +ELLIPSIS
        Params: ...
        >>> study.attempts().correct.tolist()
        [True, False]
        """
        return earlier_results.load_attempts(self)

    def load_frame(self, name: str, stage: str, without: str | Sequence[str] = ()) -> pd.DataFrame:
        """Return a frame that a stage saved with `save_frame`. `Study` has an example.

        Parameters
        ----------
        name : str
            The name under which it was saved.
        stage : str
            The stage that saved it.
        without : str or list of str, optional
            Columns to leave unread, such as long texts that you have no use for.

        Returns
        -------
        DataFrame
        """
        return earlier_results.load_frame(self, name, stage, listed(without))

    def load_table(self, name: str, stage: str) -> pd.DataFrame | None:
        """Return a table that a stage saved as CSV. `Study` has an example.

        Parameters
        ----------
        name : str
            The name under which it was saved.
        stage : str
            The stage that saved it.

        Returns
        -------
        DataFrame or None
            None where the params gave that stage nothing to put in the table.
        """
        return earlier_results.load_table(self, name, stage)

    def input_file(self, path: str) -> Path:
        """Find a file or folder of your own. Editing it makes this notebook's results outdated.

        The edit is noticed however the file is read. `Study` has an example.

        Parameters
        ----------
        path : str
            Its path from the folder of the params file.

        Returns
        -------
        Path
        """
        self.record.inputs[path] = hash_input(path, self.params_dir, self.out)
        return locate(path, self.params_dir)

    def records(self) -> list[StageRecord]:
        """Return the records of the stages before this one, in the order that they run."""
        return earlier_results.earlier_records(self)

    def check_files(self, stage: str, files: Iterable[str]) -> None:
        """Raise a `StudyError` if one of a stage's files is gone, or was edited by hand."""
        earlier_results.check_files(self, stage, files)

    # Saying what was found

    def say(self, text: str) -> None:
        """Show text in the notebook, but not in the report. `Study` has an example.

        Parameters
        ----------
        text : str
            Plain text. Nothing in it is read as Markdown, HTML or maths.
        """
        showing.say(text)

    def find(self, text: str) -> None:
        """Show a finding, and put it in the report. `Study` has an example.

        Parameters
        ----------
        text : str
            The finding, in whole sentences.
        """
        self.say(text)
        saving.add(self, "finding", text)

    def define(self, meanings: Mapping[str, str]) -> None:
        """Define terms, which the report explains wherever they are used. `Study` has an example.

        Parameters
        ----------
        meanings : mapping
            Each term, with its meaning.
        """
        for term, meaning in meanings.items():
            saving.add(self, "meaning", term, meaning)

    def answer(
        self,
        question: str,
        answer: str,
        *,
        model: str = "",
        about: str = "",
        evidence: str = "",
        caveat: str | Sequence[str] = "",
        where: Any = None,
        rank: int | None = None,
        figure: str = "",
    ) -> None:
        """Give a question its plain answer, here and in the report.

        Parameters
        ----------
        question : str
            Answers to the same question stand together in the report.
        answer : str
            The answer, as a sentence.
        model : str, optional
            The model that it is about. By default it is the one model in `where`.
        about : str, optional
            What else distinguishes it from other answers to the question, such as a condition.
        evidence : str, optional
            The numbers behind it. If `where` is one difference, that is the default.
        caveat : str or list of str, optional
            What a reader must know, the most important first. A difference's reason for having no
            verdict is put before these.
        where : DataFrame, row or dict, optional
            What it rests on: rows of a result, one such row, a frame of replies, or a dict of
            filters. The report links to those replies.
        rank : int, optional
            The answer of the lowest rank opens the report and the terminal's summary.
        figure : str, optional
            The name of the figure to show with it there.

        Examples
        --------
        >>> from tempfile import mkdtemp
        >>> from scratchwork import open_study
        >>> study = open_study({"out": mkdtemp()}, "example")  # doctest: +ELLIPSIS
        Params: ...
        >>> study.answer("Do traces hedge?", "Few do", evidence="2 of 40")  # doctest: +ELLIPSIS
        Few do...2 of 40...
        """
        given = answering.Answer(question, answer, model, about, evidence, caveat, rank, figure)
        answering.give_answer(self, given, where)

    def warn(
        self, text: str, *, model: str = "", condition: str = "", share: float | None = None
    ) -> None:
        """Print a warning, and put it in the report. `Study` has an example.

        Parameters
        ----------
        text : str
            The warning.
        model, condition : str, optional
            With a model, it also stands beside the answers about that model and condition.
        share : float, optional
            The share of those attempts that it affects. Warnings are ranked by it.
        """
        answering.warn(self, text, model, condition, share)

    def skip(self, reason: str) -> None:
        """Say why an optional part is left out, and go on. `Study` has an example.

        Parameters
        ----------
        reason : str
            A sentence, which the report repeats.
        """
        self.say(reason)
        saving.add(self, "skip", reason)

    def number(
        self,
        name: str,
        value: float,
        low: float | None = None,
        high: float | None = None,
        percent: bool = False,
        form: str = "",
        verdict: str = "",
    ) -> None:
        r"""Make a number a macro in numbers.tex.

        Parameters
        ----------
        name : str
            "hedging traces" gives the macro `\swHedgingTraces`.
        value : float
            The number.
        low, high : float, optional
            The ends of its interval, whose macros end in `Low` and `High`.
        percent : bool
            Print a share as 0 to 100.
        form : str, optional
            A format, such as ".2f".
        verdict : str, optional
            The verdict of its comparison. If it is "no verdict", the macro says so.

        Examples
        --------
        >>> from tempfile import mkdtemp
        >>> from scratchwork import open_study
        >>> study = open_study({"out": mkdtemp()}, "example")  # doctest: +ELLIPSIS
        Params: ...
        >>> study.number("hedging", 0.25, 0.142, 0.402, percent=True)
        >>> study.record.numbers["hedging"]
        {'value': '25.0', 'low': '14.2', 'high': '40.2'}
        """
        saving.save_number(self, name, value, low, high, percent, form, verdict)

    # Saving files

    def save_table(self, frame: pd.DataFrame, name: str, caption: str = "", **layout: Any) -> None:
        """Save a table as CSV, and show it here, in the report and in the LaTeX.

        Parameters
        ----------
        frame : DataFrame
            Any table. A result of `estimate` or `compare` needs no layout, and gets a macro and a
            link for each of its numbers.
        name : str
            The file is `tables/NAME.csv`.
        caption : str, optional
            A result's caption gains its units.
        **layout
            Keys such as `rows`, `value`, `across`, `only` and `headings`. docs/notebooks.md lists
            them all.

        Examples
        --------
        >>> from tempfile import mkdtemp
        >>> from scratchwork import estimate, open_study
        >>> study = open_study({"out": mkdtemp()}, "example")  # doctest: +ELLIPSIS
        Params: ...
        >>> traces = pd.DataFrame({"model": "a", "hedges": [True, False, False, False]})
        >>> hedging = estimate(traces, "hedges", by="model")
        >>> study.save_table(hedging, "hedging", "Traces that hedge.")  # doctest: +ELLIPSIS
        model...25.0...
        Traces that hedge...
        >>> study.record.files
        ['tables/hedging.csv']
        """
        saving.save_table(self, frame, name, caption, layout)

    def save_csv(self, frame: pd.DataFrame, name: str) -> None:
        """Save data that stays out of the report and the LaTeX. `Study` has an example.

        Parameters
        ----------
        frame : DataFrame
            The data.
        name : str
            The file is `tables/NAME.csv`.
        """
        saving.save_csv(self, frame, name)

    def save_frame(self, frame: pd.DataFrame, name: str) -> None:
        """Save a frame for later notebooks. `Study` has an example.

        Parameters
        ----------
        frame : DataFrame
            Its texts and types are kept exactly, which CSV would not do. Its index is not kept.
        name : str
            The file is `frames/NAME.parquet`.
        """
        saving.save_frame(self, frame, name)

    def save_figure(self, figure: "Figure | Sequence[Figure]", name: str, caption: str) -> None:
        """Save a figure as PDF, SVG and PNG, and show it here, in the report and in the LaTeX.

        Parameters
        ----------
        figure : Figure or list of Figure
            Any matplotlib figure, or the pages that a function of `charts` returns.
        name : str
            The files are `figures/NAME.pdf` and so on. Later pages are NAME-2, NAME-3.
        caption : str
            What the figure shows.

        Examples
        --------
        >>> from tempfile import mkdtemp
        >>> from matplotlib.figure import Figure
        >>> from scratchwork import open_study
        >>> study = open_study({"out": mkdtemp()}, "example")  # doctest: +ELLIPSIS
        Params: ...
        >>> figure = Figure(figsize=(2, 2))
        >>> _ = figure.subplots().hist([120, 80, 95])
        >>> study.save_figure(figure, "lengths", "The lengths of three traces.")
        The lengths of three traces.
        >>> study.record.files
        ['figures/lengths.pdf', 'figures/lengths.svg', 'figures/lengths.png']
        """
        saving.save_figure(self, figure, name, caption)

    def keep(self, path: Path) -> None:
        """Register a file as a result of this stage, so it is deleted when no longer made.

        `Study` has an example.

        Parameters
        ----------
        path : Path
            A file that the notebook wrote in the run folder.
        """
        saving.keep(self, path)

    # Ending

    def finish(self) -> None:
        """Mark the results as complete, so that later notebooks may read them.

        Call it in the last cell. `Study` has an example.
        """
        ending.finish(self)

    def stop(self, reason: str) -> NoReturn:
        """End the notebook here, as a success.

        Parameters
        ----------
        reason : str
            Why there is no more to do.

        Examples
        --------
        A notebook ends quietly. A script sees an exception.

        >>> from contextlib import suppress
        >>> from tempfile import mkdtemp
        >>> from scratchwork import open_study
        >>> from scratchwork.study.cells import NothingToDo
        >>> study = open_study({"out": mkdtemp()}, "example")  # doctest: +ELLIPSIS
        Params: ...
        >>> with suppress(NothingToDo):
        ...     study.stop("There are no traces to read.")
        There are no traces to read.
        >>> study.record.finished
        True
        """
        ending.stop(self, reason)
