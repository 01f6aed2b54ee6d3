"""From the rows of one file to attempts."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from scratchwork.params.traces import TraceSpec
from scratchwork.problems.tabular import Row, as_text
from scratchwork.records import CONDITIONS, STATUSES, StudyError, digest
from scratchwork.traces.cells import Cells
from scratchwork.traces.columns import Columns, column_names, listing, match_columns, unread_columns
from scratchwork.traces.thinking import split_thinking

Attempt = dict[str, Any]

TRACE_KINDS = {"none": "none", "prompted": "reply", "native": "raw", "forced": "scratchpad"}
STATUS_NAMES = (
    {status: status for status in STATUSES}
    | dict.fromkeys(("stop", "end_turn", "stop_sequence", "eos", "ok", "success", "completed", "done"), "complete")
    | dict.fromkeys(("length", "max_tokens", "max_output_tokens", "incomplete"), "truncated")
    | dict.fromkeys(("content_filter", "refusal"), "refused")
    | dict.fromkeys(("error", "timeout"), "failed")
)


def read_attempts(rows: Sequence[Row], spec: TraceSpec, path: Path) -> list[Attempt]:
    if not rows:
        raise StudyError(f"{path} holds no rows.")
    columns = match_columns(rows, spec, path)
    if not columns.keys() & {"trace", "reply", "messages", "answer", "correct", "score"}:
        raise StudyError(
            f"{path} has no column of reasoning or replies among {listing(column_names(rows))}.\n"
            "Name yours in its `traces` entry, as in `columns: {trace: my_column}`."
        )
    if not columns.keys() & {"problem_id", "statement", "messages"} and (unread := unread_columns(rows, columns)):
        raise StudyError(
            f"{path} has no column that tells the problems apart. Is it one of {listing(unread)}?\n"
            "Name it in its `traces` entry, as in `columns: {problem_id: my_column}`."
        )
    attempts = [_read_attempt(Cells(row, columns), columns, spec, path) for row in rows]
    if not any(attempt["trace"] or attempt["condition"] for attempt in attempts) and "trace" not in columns:
        _refuse_unread_prose(rows, columns, path)
    if columns.get("problem_id") == ["id"]:
        _merge_row_ids(attempts)
    thinkers = {attempt["model"] for attempt in attempts if attempt["trace"]}
    has_replies = any(attempt["reply"] for attempt in attempts)
    for attempt in attempts:
        thinks = attempt["model"] in thinkers or (not thinkers and "trace" in columns)
        attempt["condition"] = attempt["condition"] or ("native" if thinks else "prompted" if has_replies else "none")
        _settle_trace(attempt, has_replies)
    return attempts


def _read_attempt(cells: Cells, columns: Columns, spec: TraceSpec, path: Path) -> Attempt:
    trace, reply, cut_off = _trace_and_reply(cells)
    statement = cells.text("statement")
    identity = cells.name("problem_id")
    if not identity and not statement and columns.keys() & {"problem_id", "statement"}:
        raise cells.fault("the problem", "has neither an id nor a statement")
    model = spec.model or cells.name("model")
    if not model and "model" in columns:
        raise cells.fault("model", "is empty")
    return {
        "place": cells.place,
        "benchmark": spec.benchmark or cells.name("benchmark") or spec.source or "imported",
        "problem_id": identity or "p" + digest(" ".join(statement.split()) or [trace, reply])[:10],
        "category": cells.name("category"),
        "statement": statement,
        "gold": cells.name("gold"),
        "private": spec.private,
        "model": model or Path(path.name.removesuffix(".gz")).stem,
        "condition": spec.condition or _condition(cells, spec),
        "sample": cells.count("sample"),
        "status": _status(cells) or ("truncated" if cut_off else None),
        "correct": _correct(cells, spec),
        "answer": cells.name("answer") or None,
        "trace": trace,
        "trace_kind": "summary" if spec.summary or cells.text("trace_kind") == "summary" else None,
        "reply": reply,
        "output_tokens": cells.count("output_tokens"),
        "reasoning_tokens": cells.count("reasoning_tokens"),
        "cost_usd": cells.number("cost_usd"),
    }


def _trace_and_reply(cells: Cells) -> tuple[str, str, bool]:
    trace, reply = cells.text("trace"), cells.text("reply")
    if tagged := split_thinking(trace):
        return tagged.trace, reply or tagged.reply, tagged.cut_off and not reply
    if tagged := split_thinking(reply):
        return trace or tagged.trace, tagged.reply, tagged.cut_off
    return trace, reply, False


def _condition(cells: Cells, spec: TraceSpec) -> str:
    name = cells.name("condition")
    condition = spec.condition_names.get(name, name.casefold())
    if condition and condition not in CONDITIONS:
        advice = f"Translate it, as in `condition_names: {{{name[:30]}: native}}`"
        raise cells.fault("condition", f"is '{name[:30]}', not one of {', '.join(CONDITIONS)}.\n{advice}")
    return condition


def _status(cells: Cells) -> str | None:
    name = cells.text("status").casefold()
    if name and name not in STATUS_NAMES:
        raise cells.fault("status", f"is '{name[:30]}', not a finish reason or one of {', '.join(STATUSES)}")
    return STATUS_NAMES.get(name)


def _correct(cells: Cells, spec: TraceSpec) -> bool | None:
    if (correct := cells.truth("correct")) is not None or (score := cells.number("score")) is None:
        return correct
    if spec.pass_score is None and not 0 <= score <= 1:
        raise cells.fault("score", f"is {score:g}, outside 0 to 1. Set `pass_score` to the lowest that counts as right")
    return score >= (1 if spec.pass_score is None else spec.pass_score)


def _refuse_unread_prose(rows: Sequence[Row], columns: Columns, path: Path) -> None:
    """Measuring the replies while the reasoning sits in a column of unusual name would mislead."""
    for name in unread_columns(rows, columns):
        if any(as_text(row.values.get(name)).count(" ") >= 8 for row in rows):
            raise StudyError(
                f"{path} has no reasoning column and no <think> tags. If '{name}' holds the reasoning, set "
                f"`columns: {{trace: {name}}}`.\nIf the replies hold it, set `condition: prompted`."
            )


def _merge_row_ids(attempts: list[Attempt]) -> None:
    """A bare `id` may number the rows and not the problems, so equal statements share their first id."""
    if len({attempt["problem_id"] for attempt in attempts}) == len(attempts):
        first: dict[tuple[str, str], str] = {}
        for attempt in attempts:
            if attempt["statement"]:
                problem = attempt["benchmark"], attempt["statement"]
                attempt["problem_id"] = first.setdefault(problem, attempt["problem_id"])


def _settle_trace(attempt: Attempt, has_replies: bool) -> None:
    """Give the attempt the trace and the status that its condition implies."""
    condition, trace = attempt["condition"], attempt["trace"]
    reply = attempt["reply"] or attempt["answer"] or ""
    if not (trace or reply) and attempt["correct"] is None:
        implied = "failed"
    elif trace and not reply and has_replies and condition != "prompted":
        implied = "truncated"
    else:
        implied = "thinking_leaked" if trace and condition == "none" else "complete"
    summary = attempt["trace_kind"] == "summary" and condition == "native"
    if condition == "none" or summary:
        trace = ""
    elif condition == "prompted":
        trace = trace or attempt["reply"]
    kind = "summary" if summary else TRACE_KINDS[condition] if trace else "none"
    attempt.update(status=attempt["status"] or implied, trace=trace, trace_kind=kind, reply=reply)
