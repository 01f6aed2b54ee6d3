"""The attempts frame: collected and imported attempts, graded, one row each."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from scratchwork.audit import corpus_files
from scratchwork.collect.conversation import Attempt
from scratchwork.collect.design import cells, withheld
from scratchwork.grading import Grade, check_sandbox, grade_replies
from scratchwork.params import Params, locate
from scratchwork.records import ATTEMPT_KEY, UNGRADED, Benchmark, Grader, Problem, StudyError, digest
from scratchwork.study.manifest import describe_file
from scratchwork.study.notebook import Study
from scratchwork.traces import import_traces, trace_files

TEXT = ["category", "statement", "gold", "answer", "trace", "summary", "reply"]
COLUMNS = [
    *ATTEMPT_KEY, "status", "correct", "trace_chars", "verdict", "trace_kind", "thinking", "leaked", "repaired",
    "turns", "input_tokens", "output_tokens", "reasoning_tokens", "cost_usd", "provider", "served_model", "origin",
    "private", "detail", *TEXT,
]  # fmt: skip
NUMERIC = {
    "sample": "int64",
    "correct": "boolean",
    "private": "bool",
    "leaked": "boolean",
    "repaired": "boolean",
    "cost_usd": "Float64",
    **dict.fromkeys(["turns", "input_tokens", "output_tokens", "reasoning_tokens"], "Int64"),
}


def check_inputs(params: Params, params_dir: Path, benchmarks: Sequence[Benchmark]) -> None:
    """Faults that a later step would meet only after calls were paid for."""
    for corpus in params.corpora:
        if corpus.path:
            corpus_files(corpus, params_dir)
    if params.recording and not (recording := locate(params.recording, params_dir)).is_file():
        raise StudyError(f"The recording {recording} does not exist. Paths are relative to the params file.")
    for benchmark in benchmarks if params.models else ():
        if benchmark.grader == "code":
            check_sandbox(params.allow_unsandboxed_code)
        if benchmark.grader == "judge" and not params.judge:
            raise StudyError(f"'{benchmark.name}' is graded by a judge. Set `judge:` to the name of one of the models.")


def gather_attempts(study: Study) -> pd.DataFrame:
    """Makes the calls that the journal lacks, grades every reply, and adds the imported traces."""
    params = study.params
    check_inputs(params, study.params_dir, study.benchmarks)
    imported = _imported(study)
    for message in withheld(params):
        study.warn(message)
    asked = cells(params, study.benchmarks)
    rows = [
        {
            "benchmark": benchmark.name,
            "problem_id": problem.id,
            "model": task.model.name,
            "condition": task.condition,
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
    collected = pd.DataFrame([row | result for row, result in zip(rows, graded, strict=True)])
    attempts = pd.concat([_tidy(part) for part in (collected, imported)], ignore_index=True)
    study.record.models = sorted(set(attempts.model))
    hashes = pd.util.hash_pandas_object(attempts[[*ATTEMPT_KEY, "status", "correct", *TEXT]])
    study.record.basis = digest(int(hashes.sum()))
    return attempts


def grade_attempts(study: Study, asked: Sequence[tuple[Grader, Problem]], made: Sequence[Attempt]) -> list[dict]:
    """Each attempt's fields with its grade. A failed or unsupported one stays ungraded; a refusal is no answer."""
    grades = _grades(study, asked, [attempt.reply for attempt in made], [attempt.status for attempt in made])
    return [vars(attempt) | _grade_fields(grade) for attempt, grade in zip(made, grades, strict=True)]


def shown_gold(benchmark: Benchmark, problem: Problem) -> str:
    """A code problem's key is its tests, which are no answer to show or to look for in a trace."""
    return "" if benchmark.grader == "code" else problem.answer


def shareable(frame: pd.DataFrame, text_columns: Sequence[str]) -> pd.DataFrame:
    """The frame with the text of private benchmarks blanked."""
    return frame.assign(**{column: frame[column].mask(frame.private, "") for column in text_columns})


def _grades(
    study: Study, asked: Sequence[tuple[Grader, Problem]], replies: Sequence[str], statuses: Sequence[str]
) -> list[Grade | None]:
    params = study.params
    grades: dict[int, Grade] = {}
    for grader in dict.fromkeys(grader for grader, _ in asked):
        places = [n for n, (own, _) in enumerate(asked) if own == grader and statuses[n] not in UNGRADED]
        found = grade_replies(
            [(asked[n][1], replies[n]) for n in places],
            grader,
            study.cache,
            study.judge(params.judge) if params.judge else None,
            params.allow_unsandboxed_code,
            [statuses[n] == "truncated" for n in places],
        )
        grades |= zip(places, found, strict=True)
    return [grades.get(n) for n in range(len(asked))]


def _grade_fields(grade: Grade | None) -> dict:
    if grade is None:
        return {"correct": None, "verdict": "", "answer": None}
    return {"correct": grade.correct, "verdict": grade.verdict, "answer": grade.answer}


def _imported(study: Study) -> pd.DataFrame:
    """A row that comes with no grade is graded here, against its benchmark's key or its own."""
    specs = study.params.traces
    if not specs:
        return pd.DataFrame()
    frame = import_traces(specs, study.params_dir, study.offline)
    files = trace_files(specs, study.params_dir, study.offline)
    study.inputs |= {f"traces {number}": describe_file(path) for number, path in enumerate(files, 1)}
    known = known_problems(study.benchmarks)
    rows, asked = [], []
    for row in frame.itertuples():
        benchmark, problem = known.get((row.benchmark, row.problem_id), (None, None))
        if benchmark and problem:
            frame.loc[row.Index, ["statement", "gold", "private"]] = (
                row.statement or problem.statement,
                row.gold or shown_gold(benchmark, problem),
                row.private or benchmark.private,
            )
        if pd.isna(row.correct) and row.reply and (problem or row.gold):
            rows.append(row.Index)
            own = Problem(row.problem_id, row.statement, row.gold)
            asked.append((benchmark.grader, problem) if benchmark and problem else ("math", own))
    grades = _grades(study, asked, list(frame.reply[rows]), list(frame.status[rows]))
    for column in ("correct", "verdict", "answer") if rows else ():
        frame.loc[rows, column] = [_grade_fields(grade)[column] for grade in grades]
    return frame


def known_problems(benchmarks: Sequence[Benchmark]) -> dict[tuple[str, str], tuple[Benchmark, Problem]]:
    return {(each.name, problem.id): (each, problem) for each in benchmarks for problem in each.problems}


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
