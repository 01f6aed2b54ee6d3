"""Which column of a user's file holds which part of an attempt."""

from collections.abc import Sequence
from pathlib import Path

from scratchwork.params.traces import TraceField, TraceSpec
from scratchwork.problems.tabular import Row, as_text, column_key
from scratchwork.records import StudyError

# Where a file has several of a field's names, the first that a row fills is read.
USUAL_NAMES: dict[TraceField, tuple[str, ...]] = {
    "benchmark": ("benchmark", "dataset"),
    "problem_id": ("problem_id", "question_id", "prompt_id", "task_id", "item_id", "doc_id", "qid", "id"),
    "category": ("category", "subject"),
    "statement": ("statement", "problem", "question", "prompt", "input"),
    "gold": ("gold", "gold_answer", "ground_truth", "correct_answer", "expected_answer", "reference_answer", "target"),
    "model": ("model", "model_name", "model_id", "llm"),
    "condition": ("condition",),
    "sample": ("sample", "sample_index", "sample_idx", "repeat", "epoch"),
    "status": ("status", "finish_reason", "stop_reason"),
    "correct": ("correct", "is_correct"),
    "score": ("score",),
    "answer": ("model_answer", "extracted_answer", "predicted_answer", "prediction", "final_answer", "answer"),
    "trace": ("trace", "reasoning", "reasoning_content", "reasoning_trace", "thinking", "chain_of_thought", "cot"),
    "trace_kind": ("trace_kind",),
    "reply": ("reply", "response", "completion", "output", "generation", "model_output", "content", "text", "solution"),
    "messages": ("messages",),
    "output_tokens": ("output_tokens", "completion_tokens"),
    "reasoning_tokens": ("reasoning_tokens",),
    "cost_usd": ("cost_usd",),
}
Columns = dict[TraceField, list[str]]


def known_names(spec: TraceSpec) -> set[str]:
    return {name for names in USUAL_NAMES.values() for name in names} | set(map(column_key, spec.columns.values()))


def column_names(rows: Sequence[Row]) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row.values))


def match_columns(rows: Sequence[Row], spec: TraceSpec, path: Path) -> Columns:
    present = column_names(rows)
    mapped = {field: column_key(name) for field, name in spec.columns.items()}
    for field, name in mapped.items():
        if name not in present:
            raise StudyError(f"{path} has no column '{spec.columns[field]}' for {field}. It has {listing(present)}.")
    free = [name for name in present if name not in mapped.values()]
    columns = {field: [name for name in names if name in free] for field, names in USUAL_NAMES.items()}
    columns |= {field: [name] for field, name in mapped.items()}
    # `solution` or `text` beside a real reply is something else, and must not stand in for a reply that is empty.
    columns["reply"] = columns["reply"][:1]
    if "answer" in free and "answer" in columns["answer"] and _answer_is_gold(rows, columns):
        columns["answer"].remove("answer")
        columns["gold"] = ["answer"]
    return {field: names for field, names in columns.items() if names}


def _answer_is_gold(rows: Sequence[Row], columns: Columns) -> bool:
    """As in a benchmark file, `answer` is the right answer, unless the file shows that it is the model's."""
    if columns["gold"] or not (columns["reply"] or columns["messages"] or len(columns["answer"]) > 1):
        return False
    problem = next(iter(columns["statement"] + columns["problem_id"]), "")
    answers = {(as_text(row.values.get(problem)), as_text(row.values.get("answer"))) for row in rows}
    return len(answers) == len(dict(answers))


def unread_columns(rows: Sequence[Row], columns: Columns) -> list[str]:
    read = {name for names in columns.values() for name in names}
    return [name for name in column_names(rows) if name not in read]


def listing(names: Sequence[str]) -> str:
    return ", ".join(name[:30] for name in names[:15]) + (", ..." if len(names) > 15 else "")
