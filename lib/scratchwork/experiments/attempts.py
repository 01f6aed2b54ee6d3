"""Build the frame of attempts: a row for each one, collected or imported, with its grade."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from scratchwork.audit import corpus_files
from scratchwork.collect.design import Wording, as_asked, planned_rows, withheld
from scratchwork.collect.prompts import INSTRUCTIONS, SCRATCHPAD, Tool, scratchpad
from scratchwork.experiments.diagnosis import prompt_differences
from scratchwork.experiments.extra_columns import with_further
from scratchwork.experiments.grade_checks import other_grades
from scratchwork.experiments.imports import imported_attempts
from scratchwork.frames import LONG_TEXTS, SHARED_TEXT
from scratchwork.grading import check_sandbox
from scratchwork.params import Params, locate
from scratchwork.records import ATTEMPT_KEY, Benchmark, StudyError
from scratchwork.results.reply_ids import REPLY_ID, attempt_ids
from scratchwork.study.asking import RESULTS
from scratchwork.study.grades import CELL, known_problems
from scratchwork.study.notebook import Study

# The texts that could give a private problem away.
PROBLEM_TEXTS = ["statement", "gold", "answer", "trace", "summary", "reply", "reason"]
COLUMNS = [
    *ATTEMPT_KEY,
    "status",
    "correct",
    "trace_chars",
    "verdict",
    "trace_kind",
    "thinking",
    "leaked",
    "repaired",
    "turns",
    "input_tokens",
    "output_tokens",
    "reasoning_tokens",
    "cost_usd",
    "provider",
    "served_model",
    "origin",
    "private",
    "file_correct",
    "graded_by",
    "like",
    "base_model",
    "shows_working",
    "looped",
    "replayed",
    "prompt_tokens",
    "called_in_text",
    "tool_output_tokens",
    "tool_reasoning_tokens",
    "detail",
    "category",
    *PROBLEM_TEXTS,
    "conversation",
    REPLY_ID,
]
# These are blanked for a private problem, in attempts and in the replies of later notebooks.
REVEALING_COLUMNS = {
    *PROBLEM_TEXTS,
    "conversation",
    "detail",
    "shown",
    "continuation",
    "donor_answer",
    "original_answer",
    "planted",
    "true_value",
    "implied",
}
NUMERIC_TYPES = {name: kind for name, kind in RESULTS.items() if kind != "str" and name in COLUMNS}
NUMERIC_TYPES |= {"file_correct": "boolean", "replayed": "boolean"}


def check_inputs(params: Params, params_dir: Path, benchmarks: Sequence[Benchmark]) -> None:
    """Raise the errors that a later step would meet only after calls were paid for."""
    for corpus in params.corpora:
        if corpus.path:
            corpus_files(corpus, params_dir)
    if params.recording:
        recording = locate(params.recording, params_dir)
        if not recording.is_file():
            raise StudyError(
                f"The recording {recording} does not exist. Paths are relative to the params file."
            )
    if not params.models:
        return
    for benchmark in benchmarks:
        if benchmark.grader == "code":
            check_sandbox(params.allow_unsandboxed_code)
        if benchmark.grader == "judge" and not params.judge:
            raise StudyError(
                f"'{benchmark.name}' is graded by a judge. "
                "Set `judge:` to the name of one of the models."
            )


def gather_attempts(
    study: Study,
    instructions: Mapping[str, str] = INSTRUCTIONS,
    tool: Tool = SCRATCHPAD,
    imported: pd.DataFrame | None = None,
) -> pd.DataFrame:
    r"""Make the calls that the journal lacks, grade every reply, and add the imported traces.

    Parameters
    ----------
    study : Study
    instructions : dict, optional
        What follows the problem under each built-in condition.
    tool : Tool, optional
        The scratchpad.
    imported : DataFrame, optional
        As `imported_attempts` returns them. By default it is called here.

    Returns
    -------
    DataFrame
        A row for each attempt.

    Examples
    --------
    >>> import tempfile
    >>> from scratchwork.params import check_params
    >>> with tempfile.TemporaryDirectory() as name:
    ...     folder = Path(name)
    ...     _ = (folder / "t.csv").write_text("problem_id,reasoning,correct\n1,So.,true\n")
    ...     params = check_params({"traces": [{"path": "t.csv"}]})
    ...     attempts = gather_attempts(Study("extraction", params, folder, folder))
    ... # doctest: +ELLIPSIS
    t.csv...
    >>> attempts[["condition", "trace", "correct"]]
      condition trace  correct
    0    native   So.     True
    """
    params = study.params
    check_inputs(params, study.params_dir, study.benchmarks)
    if imported is None:
        imported = imported_attempts(study, tool)
    for message in withheld(params):
        study.warn(message)

    wording = Wording(instructions, tool)
    _save_wording(study, wording)
    planned = pd.DataFrame(planned_rows(params, study.benchmarks), columns=ATTEMPT_KEY)
    _record_wordings(study, planned, wording)
    _check_no_clash(planned, imported)
    collected = _collect(study, planned)
    _check_grader_works(collected)

    attempts = pd.concat([_tidy(collected), _tidy(imported)], ignore_index=True)
    attempts[REPLY_ID] = attempt_ids(attempts)
    attempts["like"] = attempts.condition.map(params.like).astype("str")
    attempts["base_model"] = attempts.base_model.mask(attempts.base_model == "", attempts.model)
    confounds = prompt_differences(attempts)[[*CELL, "added_prompt"]]
    attempts = attempts.merge(confounds, how="left", on=CELL)
    attempts = with_further(attempts, imported, study.benchmarks)
    if attempts.file_correct.notna().any():
        attempts["correct_otherwise"] = other_grades(study, attempts)

    study.record.models = sorted(set(attempts.model))
    return attempts


def shareable(replies: pd.DataFrame) -> pd.DataFrame:
    """Return replies that are fit for a CSV file.

    Parameters
    ----------
    replies : DataFrame
        Attempts, or the result of `study.ask`.

    Returns
    -------
    DataFrame
        It has no conversations, and nothing that could give a private problem away.

    Examples
    --------
    >>> shareable(pd.DataFrame({"private": [False, True], "gold": ["4", "5"]})).gold.tolist()
    ['4', nan]
    """
    shown = replies.drop(columns=["conversation", "added_prompt"], errors="ignore")
    are_attempts = "origin" in shown
    blanked = {}
    for name in shown:
        is_users_own = are_attempts and name not in COLUMNS
        if name in REVEALING_COLUMNS or is_users_own:
            blanked[name] = shown[name].mask(shown.private)
    return shown.assign(**blanked)


def _save_wording(study: Study, wording: Wording) -> None:
    """Make this the study's wording, here and in later notebooks."""
    study.own_wording = wording
    as_json = {
        "instructions": json.dumps(dict(wording.instructions)),
        "tool": json.dumps(wording.tool),
    }
    study.save_frame(pd.DataFrame([as_json]), "wording")


def _record_wordings(study: Study, planned: pd.DataFrame, wording: Wording) -> None:
    """Note for the manifest each instruction, tool and system prompt that will be sent."""
    specs = {spec.name: spec for spec in study.params.condition_specs}
    for name, condition in dict.fromkeys(zip(planned.model, planned.condition, strict=True)):
        spec = specs[condition]
        model = as_asked(study.params.model_named(name), spec)
        study.wordings[f"instruction of {condition}"] = wording.instruction_of(spec)
        if spec.like == "forced":
            tool = wording.tool_of(spec)
            as_sent = scratchpad(model, tool)["function"]
            study.wordings[f"tool of {name} under {condition}"] = as_sent
            study.wordings[f"acknowledgment under {condition}"] = tool.acknowledgment
        if model.system_prompt:
            owner = condition if spec.system_prompt else name
            study.wordings[f"system prompt of {owner}"] = model.system_prompt


def _check_no_clash(planned: pd.DataFrame, imported: pd.DataFrame) -> None:
    """Raise an error if attempts of one benchmark, model and condition come from both sources."""
    if imported.empty:
        return
    clashes = planned.merge(imported[CELL].drop_duplicates())
    if len(clashes):
        clash = clashes.iloc[0]
        raise StudyError(
            f"Both `traces` and `models` give attempts on '{clash.benchmark}' by '{clash.model}' "
            f"under `{clash.condition}`. Rename one of the two."
        )


def _collect(study: Study, planned: pd.DataFrame) -> pd.DataFrame:
    """Ask for the planned attempts, and return them graded."""
    known = known_problems(study.benchmarks)
    categories = []
    for key in zip(planned.benchmark, planned.problem_id, strict=True):
        _, problem = known[key]
        categories.append(problem.category)
    base_models = {model.name: model.model for model in study.params.models}
    return study.ask(planned, "attempts").assign(
        origin="collected", base_model=planned.model.map(base_models), category=categories
    )


def _check_grader_works(collected: pd.DataFrame) -> None:
    """Raise an error if a benchmark's grader failed on every answer."""
    answered = collected.query("verdict not in ('', 'no_answer')")
    for benchmark, rows in answered.groupby("benchmark"):
        if (rows.verdict == "error").all():
            raise StudyError(
                f"No attempt at '{benchmark}' could be graded: {rows.reason.iloc[0]}. "
                "Every reply is kept."
            )


def _tidy(frame: pd.DataFrame) -> pd.DataFrame:
    """Return just `COLUMNS`, each of its type. Of the texts, only an answer can be missing."""
    not_filled = {*NUMERIC_TYPES, "answer", "trace_chars"}
    texts = [column for column in COLUMNS if column not in not_filled]
    frame = frame.reindex(columns=COLUMNS)
    text_types = dict.fromkeys([*texts, "answer"], "str") | dict.fromkeys(LONG_TEXTS, SHARED_TEXT)
    frame = frame.astype(NUMERIC_TYPES | text_types)
    frame = frame.fillna(dict.fromkeys(texts, ""))
    return frame.assign(trace_chars=frame.trace.str.len().astype("int64"))
