"""The attempts frame: collected and imported attempts, graded, one row each."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from scratchwork.audit import corpus_files
from scratchwork.collect.design import MODEL_SETTINGS, Cell, cells, instruction_of, withheld
from scratchwork.collect.habits import shows_working
from scratchwork.collect.prompts import INSTRUCTIONS, SCRATCHPAD, Tool, scratchpad
from scratchwork.grading import check_sandbox
from scratchwork.params import Params, locate
from scratchwork.places import stage_notebooks
from scratchwork.records import ARMS, ATTEMPT_KEY, INTERVENTIONS, Benchmark, StudyError, digest
from scratchwork.study.grades import grade_attempts, known_problems, shown_gold
from scratchwork.study.imports import imported_attempts
from scratchwork.study.notebook import Study

__all__ = ["TEXT", "check_inputs", "gather_attempts", "grade_attempts", "known_problems", "shareable", "shown_gold"]

TEXT = ["category", "statement", "gold", "answer", "trace", "summary", "reply", "reason", "conversation"]
COLUMNS = [
    *ATTEMPT_KEY, "status", "correct", "trace_chars", "verdict", "trace_kind", "thinking", "leaked", "repaired",
    "turns", "input_tokens", "output_tokens", "reasoning_tokens", "cost_usd", "provider", "served_model", "origin",
    "private", "file_correct", "graded_by", "like", "base_model", "shows_working", "looped", "replayed",
    "prompt_tokens", "called_in_text", "detail", *TEXT,
]  # fmt: skip
NUMERIC = {
    "sample": "int64",
    "correct": "boolean",
    "private": "bool",
    "leaked": "boolean",
    "shows_working": "boolean",
    "looped": "boolean",
    "called_in_text": "boolean",
    "file_correct": "boolean",
    "replayed": "boolean",
    "repaired": "boolean",
    "cost_usd": "Float64",
    **dict.fromkeys(["turns", "prompt_tokens", "input_tokens", "output_tokens", "reasoning_tokens"], "Int64"),
}


def check_inputs(params: Params, params_dir: Path, benchmarks: Sequence[Benchmark]) -> None:
    """Faults that a later step would meet only after calls were paid for."""
    for corpus in params.corpora:
        if corpus.path:
            corpus_files(corpus, params_dir)
    _check_defined("arms", params.arms, ARMS, "transplant", params_dir)
    _check_defined("interventions", params.interventions, INTERVENTIONS, "faithfulness", params_dir)
    if params.recording and not (recording := locate(params.recording, params_dir)).is_file():
        raise StudyError(f"The recording {recording} does not exist. Paths are relative to the params file.")
    for benchmark in benchmarks if params.models else ():
        if benchmark.grader == "code":
            check_sandbox(params.allow_unsandboxed_code)
        if benchmark.grader == "judge" and not params.judge:
            raise StudyError(f"'{benchmark.name}' is graded by a judge. Set `judge:` to the name of one of the models.")


def _check_defined(key: str, names: Sequence[str], built_in: Sequence[str], stage: str, params_dir: Path) -> None:
    """A user's own is defined in a notebook that runs later, so a misspelt name is looked for in its text."""
    for name in (name for name in names if name not in built_in):
        notebook = stage_notebooks(params_dir).get(stage)
        if not notebook or not re.search(rf"[\"']{re.escape(name)}\\?[\"']", notebook.read_text(encoding="utf-8")):
            raise StudyError(f"{key} names '{name}', which no notebook defines. Built in are: {', '.join(built_in)}.")


def gather_attempts(
    study: Study, instructions: Mapping[str, str] = INSTRUCTIONS, tool: Tool = SCRATCHPAD
) -> pd.DataFrame:
    """Makes the calls that the journal lacks, grades every reply, and adds the imported traces."""
    params = study.params
    check_inputs(params, study.params_dir, study.benchmarks)
    imported = imported_attempts(study)
    for message in withheld(params):
        study.warn(message)
    asked = cells(params, study.benchmarks, instructions, tool)
    _record_wordings(study, asked, instructions)
    rows = [
        {
            "benchmark": benchmark.name,
            "problem_id": problem.id,
            "model": task.model.name,
            "base_model": task.model.model,
            "condition": task.variant,
            "sample": task.sample,
            "category": problem.category,
            "statement": problem.statement,
            "gold": shown_gold(benchmark, problem),
            "private": benchmark.private,
            "origin": "collected",
        }
        for benchmark, problem, task in asked
    ]
    _check_apart(rows, imported)
    made = study.caller.run([cell.task for cell in asked], "attempts")
    graded = grade_attempts(study, [(cell.benchmark.grader, cell.problem) for cell in asked], made)
    collected = pd.DataFrame([row | result | observed(result) for row, result in zip(rows, graded, strict=True)])
    attempts = pd.concat([_tidy(part) for part in (collected, imported)], ignore_index=True)
    attempts["like"] = attempts.condition.map(params.like).astype("str")
    attempts["base_model"] = attempts.base_model.mask(attempts.base_model == "", attempts.model)
    study.record.models = sorted(set(attempts.model))
    hashes = pd.util.hash_pandas_object(attempts[[*ATTEMPT_KEY, "status", "correct", *TEXT[:-1]]])
    study.record.basis = digest(int(hashes.sum()))
    return attempts


def describe_conditions(
    params: Params, attempts: pd.DataFrame, meanings: Mapping[str, str], instructions: Mapping[str, str]
) -> pd.DataFrame:
    """Each condition that has attempts, in words."""
    specs, rows = {spec.name: spec for spec in params.condition_specs}, []
    for (name, like), group in attempts.groupby(["condition", "like"], sort=False):
        meaning, spec = meanings.get(like, ""), specs.get(name)
        if own := spec and spec.model_dump(include=MODEL_SETTINGS, exclude_none=True):
            meaning += f" It has {' and '.join(f'{key} {value}' for key, value in own.items())}."
        if spec and spec.repeat_problems:
            meaning += f" No problem after the first {spec.repeat_problems} of a benchmark is repeated."
        told = instruction_of(spec, instructions) if spec and (group.origin == "collected").any() else ""
        rows.append((name, like, meaning if name == like else f"A variant of {like}. {meaning}", told))
    return pd.DataFrame(rows, columns=["condition", "like", "meaning", "instruction"])


def observed(result: dict) -> dict[str, bool]:
    """What a collected reply shows besides its answer."""
    working = result["worked_outside"] or shows_working(result["reply"])
    return {"shows_working": working, "replayed": result["replayed"] > 0}


def _record_wordings(study: Study, asked: Sequence[Cell], instructions: Mapping[str, str]) -> None:
    specs = {spec.name: spec for spec in study.params.condition_specs}
    for (name, condition), task in {(cell.task.model.name, cell.condition): cell.task for cell in asked}.items():
        study.wordings[f"instruction of {condition}"] = instruction_of(specs[condition], instructions)
        if task.condition == "forced":
            study.wordings[f"tool of {name} under {condition}"] = scratchpad(task.model, task.tool)["function"]
            study.wordings["acknowledgment"] = task.tool.acknowledgment
        if task.model.system_prompt:
            study.wordings[f"system prompt of {name}"] = task.model.system_prompt


def shareable(frame: pd.DataFrame, text_columns: Sequence[str]) -> pd.DataFrame:
    """The frame with the text of private benchmarks blanked."""
    return frame.assign(**{column: frame[column].mask(frame.private, "") for column in text_columns})


def _check_apart(rows: list[dict], imported: pd.DataFrame) -> None:
    asked = {(row["benchmark"], row["model"], row["condition"]) for row in rows}
    held = set(zip(imported.benchmark, imported.model, imported.condition, strict=True)) if len(imported) else set()
    if both := sorted(asked & held):
        raise StudyError(
            "Both `traces` and `models` give attempts on '{}' by '{}' under `{}`. Rename one of the two.".format(
                *both[0]
            )
        )


def _tidy(frame: pd.DataFrame) -> pd.DataFrame:
    frame = frame.reindex(columns=COLUMNS)
    text = [column for column in COLUMNS if column not in NUMERIC and column not in ("answer", "trace_chars")]
    frame = frame.astype(NUMERIC | dict.fromkeys([*text, "answer"], "str")).fillna(dict.fromkeys(text, ""))
    return frame.assign(trace_chars=frame.trace.str.len().astype("int64"))
