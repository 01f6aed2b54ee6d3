"""Which column of a user's file holds which part of an attempt."""

import re
from collections import defaultdict
from typing import Any

from scratchwork.formats import Row, as_text, column_key
from scratchwork.params.traces import TraceField, TraceSpec
from scratchwork.traces.tables import Table, column_names
from scratchwork.traces.thinking import split_thinking

SAMPLE_LISTS = ("generations", "responses", "completions", "outputs", "replies", "rollouts")
# These hold the reply only for want of a better column: beside one, they are something else.
VAGUE_REPLIES = ("content", "text", "solution")
# Where a file has several of a field's names, the first that a row fills is read.
USUAL_NAMES: dict[TraceField, tuple[str, ...]] = {
    "benchmark": ("benchmark", "dataset"),
    "problem_id": (
        "problem_id", "question_id", "prompt_id", "task_id", "item_id", "doc_id", "problem_idx", "qid", "custom_id",
        "id",
    ),
    "category": ("category", "subject", "problem_type"),
    "statement": (
        "statement", "problem", "question", "prompt", "input", "question_text", "problem_text", "query",
        "origin_prompt",
    ),
    "gold": (
        "gold", "gold_answer", "ground_truth", "correct_answer", "expected_answer", "reference_answer", "target",
        "gt_answer", "gt", "gts", "answer_key",
    ),
    "model": ("model", "model_name", "model_id", "llm"),
    "condition": ("condition",),
    "sample": ("sample", "sample_index", "sample_idx", "repeat", "epoch"),
    "status": ("status", "finish_reason", "stop_reason", "finish_reasons"),
    "correct": ("correct", "is_correct", "correctness", "correctness_math_verify", "acc"),
    "score": ("score", "scores"),
    "answer": ("model_answer", "extracted_answer", "predicted_answer", "prediction", "final_answer", "answer"),
    "trace": (
        "trace", "reasoning", "reasoning_content", "reasoning_trace", "thinking", "chain_of_thought", "cot",
        "reasoning_text", "thinking_text", "thinking_content", "reasonings",
    ),
    "trace_kind": ("trace_kind",),
    "reply": (
        "reply", "response", "completion", "output", "generation", "model_output", "full_response", "model_response",
        "raw_response", "response_text", "generated_text", "generated_solution", "answer_text", *SAMPLE_LISTS,
        *VAGUE_REPLIES,
    ),
    "messages": ("messages", "conversations", "conversation"),
    "output_tokens": ("output_tokens", "completion_tokens"),
    "reasoning_tokens": ("reasoning_tokens",),
    "cost_usd": ("cost_usd",),
}  # fmt: skip
SPACES_IN_PROSE = 8
Columns = dict[TraceField, list[str]]
# So many replies that all match `answer` letter for letter are more likely its source than all right.
TOO_MANY_MATCHES = 10


def known_names(spec: TraceSpec) -> set[str]:
    given = {column_key(part) for name in spec.columns.values() for part in (name, re.split(r"[.\[]", name)[0])}
    return given | {name for names in USUAL_NAMES.values() for name in names}


def columns_of(rows: list[Row], table: Table, spec: TraceSpec) -> Columns:
    """`rows` are those of every file that is laid out like `table`."""
    free = [name for name in column_names(rows) if name not in table.columns.values() and table.guess_other_columns]
    columns = {field: [name for name in names if name in free] for field, names in USUAL_NAMES.items()}
    for field in ("score", "answer", "sample"):  # an object under one of these names is something else
        columns[field] = [
            name for name in columns[field] if not any(isinstance(r.values.get(name), dict) for r in rows)
        ]
    if "score" in spec.columns:
        columns["correct"] = []
    if "messages" in spec.columns or (columns["messages"] and _answered(rows[0].values.get(columns["messages"][0]))):
        vague = USUAL_NAMES["reply"] if "messages" in spec.columns else VAGUE_REPLIES
        columns["reply"] = [name for name in columns["reply"] if name not in vague]
    columns |= {field: [name] for field, name in table.columns.items()}
    columns["reply"] = columns["reply"][:1]  # a lesser column must not stand in for a reply that is empty
    if columns["reply"] == ["solution"] and "reply" not in table.columns and _is_reference(rows, columns, spec):
        columns["reply"] = []
    if not (columns["reply"] or columns["messages"] or "answer" in table.columns):
        columns["reply"] = [name for name in columns["answer"] if _holds_replies(rows, name, columns)][:1]
        columns["answer"] = [name for name in columns["answer"] if name not in columns["reply"]]
    return {field: names for field, names in columns.items() if names}


def unread_columns(rows: list[Row], columns: Columns) -> list[str]:
    read = {name for names in columns.values() for name in names}
    read |= {column_key(re.split(r"[.\[]", name)[0]) for name in read}
    return [name for name in column_names(rows) if name not in read and "." not in name]


def _holds_replies(rows: list[Row], name: str, columns: Columns) -> bool:
    """Some harnesses save the whole output as the `prediction`. Prose under a bare `answer` may be a worked key."""
    texts = [as_text(row.values.get(name)) for row in rows]
    is_prose = sum(text.count(" ") >= SPACES_IN_PROSE for text in texts) > len(texts) / 2
    return (is_prose and (name != "answer" or bool(columns["gold"]))) or any(map(split_thinking, texts))


def _answered(messages: object) -> bool:
    return bool(re.search(r"""["'](?:assistant|gpt)["']""", as_text(messages)))


def _is_reference(rows: list[Row], columns: Columns, spec: TraceSpec) -> bool:
    """Benchmarks keep a person's worked answer under `solution`. It is a model's only if something shows that."""
    if any(split_thinking(as_text(row.values.get("solution"))) for row in rows):
        return False
    problem = next(iter(columns["statement"] + columns["problem_id"]), "")
    solutions = defaultdict(list)
    for row in rows:
        solutions[as_text(row.values.get(problem))].append(as_text(row.values.get("solution")))
    if problem and (repeated := [texts for texts in solutions.values() if len(texts) > 1]):
        return all(len(set(texts)) == 1 for texts in repeated)
    of_a_model: tuple[TraceField, ...] = ("model", "condition", "correct", "score", "status", "trace", "output_tokens")
    return not (spec.model or spec.condition or any(columns[field] for field in of_a_model))


def judge_answer_column(attempts: list[dict[str, Any]]) -> tuple[bool, str]:
    """Whether `answer`, read so far as `gold`, is the key, and why. Taken for the key, any answer is right."""
    answers: dict[tuple[str, str], str] = {}
    for attempt in attempts:
        answer = attempt["gold"]
        if answers.setdefault((attempt["benchmark"], attempt["problem_id"]), answer) != answer:
            return False, "it differs between attempts at one problem"
    replied = [attempt for attempt in attempts if attempt["reply"] and attempt["gold"]]
    echoes = [_closes_with(attempt["reply"], attempt["gold"]) for attempt in replied]
    on_wrong = [echo for attempt, echo in zip(replied, echoes, strict=True) if attempt["correct"] is False]
    if sum(on_wrong) > len(on_wrong) / 2:
        return False, "it repeats the replies that the file marks wrong"
    if echoes and all(echoes):
        graded = all(attempt["correct"] is not None for attempt in replied)
        if graded or len(answers) >= TOO_MANY_MATCHES:
            return False, "it repeats every reply's own answer"
        return True, "there is no other key, although it repeats every reply's own answer"
    return True, "there is no other key"


def _closes_with(reply: str, answer: str) -> bool:
    _, box, rest = reply.rpartition("\\boxed")
    if box:
        return "".join(rest.split()).startswith("{" + "".join(answer.split()) + "}")
    last_line = reply.rpartition("\n")[2][-len(answer) - 40 :]
    return bool(re.search(rf"(?<![\w.]){re.escape(answer)}(?!\w)\W*[^\W\d]*\W*\Z", last_line))
