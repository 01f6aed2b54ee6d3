"""The per-sample files of lm-evaluation-harness and of lighteval."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from scratchwork.formats import Row, as_text, structured
from scratchwork.params.traces import TraceField
from scratchwork.problems.choices import with_options
from scratchwork.records import StudyError
from scratchwork.storage import json_object
from scratchwork.traces.cells import MISSING
from scratchwork.traces.tables import Table, at_path, first_at, listing
from scratchwork.traces.turns import is_chat, last_exchange

DATED_NAME = re.compile(r"(?:samples|details)_(?P<task>.+)_(?P<date>\d{4}-\d\d-\d\dT[\d.-]*\d)\.[a-z]")
LM_EVAL_QUESTIONS = ("question", "problem", "query", "prompt", "input")
LM_EVAL_METRICS = ("exact_match", "math_verify", "acc")  # for files from before the harness listed them
LENIENT_FILTER = "flexible-extract"
# The model's settings are an object, or text such as `pretrained=x,think_end_token=</think>`.
CUTS_THINKING = re.compile(r'think_end_token(?:=|": )(?!null|None|"")')
THINKING_OFF = re.compile(r'(?i)enable_thinking(?:=|": )"?false')


def read_lm_eval(path: Path, rows: list[Row], wanted_filter: str | None) -> Table | None:
    """The harness writes each problem once for every filter, a way of extracting the answer. One filter is read."""
    if not {"doc_id", "resps"} <= rows[0].values.keys():
        return None
    filters = list(dict.fromkeys(as_text(row.values.get("filter")) for row in rows))
    chosen = wanted_filter or (LENIENT_FILTER if LENIENT_FILTER in filters else filters[0])
    if chosen not in filters:
        raise StudyError(f"{path} has no filter '{chosen}'. It has {listing(filters)}.")
    rows = [row for row in rows if as_text(row.values.get("filter")) == chosen]
    columns: dict[TraceField, str] = {"problem_id": "doc_id", "gold": "target", "reply": "resps"}
    table = Table(path, rows, "lm-evaluation-harness samples", columns, False)
    if len(filters) > 1:
        table.notes.append(f"Of its filters ({listing(filters)}), '{chosen}' is read. Set `filter` for another.")
    first = rows[0].values
    question = next((f"doc.{name}" for name in LM_EVAL_QUESTIONS if isinstance(at_path(first, f"doc.{name}"), str)), "")
    columns["statement"] = question or "arguments.gen_args_0.arg_0"
    for row in rows:
        requests = structured(row.values.get("resps"))
        row.values["resps"] = _texts(requests[0] if isinstance(requests, list) and len(requests) == 1 else None, row)
        row.values[columns["statement"]] = _lm_eval_statement(row.values, question)
    listed = structured(first.get("metrics"))
    _choose_metric(table, [as_text(name) for name in listed] if isinstance(listed, list) else LM_EVAL_METRICS)
    _number_samples(table)
    if dated := DATED_NAME.match(path.name):
        results = json_object(path.with_name(f"results_{dated['date']}.json"))
        table.constants["model"] = as_text(at_path(results, "model_name")) or path.parent.name
        table.constants["benchmark"] = _task_name(dated["task"])
        settings = as_text(at_path(results, "config.model_args"))
        if CUTS_THINKING.search(settings) and not THINKING_OFF.search(settings):
            table.constants["condition"] = "native"
            table.notes.append("The harness cut the thinking off (`think_end_token`), so there is none to measure.")
    return table


def read_lighteval(path: Path, rows: list[Row]) -> Table | None:
    """Newer versions write three structs a row, and older ones flat columns."""
    first = rows[0].values
    columns: dict[TraceField, str]
    if {"doc", "model_response"} <= first.keys() and at_path(first, "doc.query") is not None:
        scores, inside = "metric" if "metric" in first else "metrics", "doc."
        columns = {"statement": "doc.query", "reply": "model_response.text", "trace": "model_response.reasonings"}
        columns |= {"gold": "doc.choices", "output_tokens": "model_response.output_tokens"}
    elif {"example", "predictions", "metrics"} <= first.keys():
        scores, inside = "metrics", ""
        columns = {"statement": "example", "reply": "predictions", "gold": "choices", "output_tokens": "cont_tokens"}
    else:
        return None
    for row in rows:
        row.values[columns["reply"]] = _texts(structured(at_path(row.values, columns["reply"])), row)
        row.values[columns["gold"]] = _lighteval_key(row.values, inside)
        tokens = structured(at_path(row.values, columns["output_tokens"]))  # the ids of each reply's tokens
        counts = [len(ids) or None for ids in tokens if isinstance(ids, list)] if isinstance(tokens, list) else []
        row.values[columns["output_tokens"]] = counts if len(counts) == len(row.values[columns["reply"]]) else None
    reasonings = [at_path(row.values, "model_response.reasonings") for row in rows]
    if not any(isinstance(texts, list) and any(texts) for texts in reasonings):
        columns.pop("trace", None)
    table = Table(path, rows, "lighteval details", columns, False)
    if (dated := DATED_NAME.match(path.name)) and path.parent.name == dated["date"]:
        table.constants["model"] = path.resolve().parent.parent.name
    if len({as_text(at_path(row.values, "doc.id")) for row in rows} - {""}) == len(rows):
        columns["problem_id"] = "doc.id"
        _number_samples(table)
    if task := as_text(at_path(first, "doc.task_name")) or dated and dated["task"]:
        table.constants["benchmark"] = _task_name(task)
    metrics = structured(first.get(scores))
    _choose_metric(table, [f"{scores}.{name}" for name in metrics] if isinstance(metrics, dict) else [])
    return table


def _texts(replies: Any, row: Row) -> list[str]:
    if isinstance(replies, list) and len(replies) == 1 and isinstance(replies[0], list):
        replies = replies[0]
    texts = isinstance(replies, list) and replies and all(isinstance(reply, str | None) for reply in replies)
    if not texts or replies[-1] in ("True", "False") and re.fullmatch(r"-[\d.e-]+", replies[0] or ""):
        raise StudyError(
            f"{row.place} holds no generated text, as when a task scores options by likelihood.\n"
            "Run a generative version of the task."
        )
    return replies


def _lm_eval_statement(values: dict[str, Any], question: str) -> str:
    if question:
        options = at_path(values, "doc.options") or at_path(values, "doc.choices")
        return with_options(as_text(at_path(values, question)), options if isinstance(options, list) else [])
    prompt = first_at(values, "arguments.gen_args_0.arg_0", "arguments.0.0")
    prompt = prompt[0] if isinstance(prompt, list) and len(prompt) == 1 and isinstance(prompt[0], str) else prompt
    return last_exchange(turns)[0] if is_chat(turns := structured(prompt)) else as_text(prompt)


def _lighteval_key(values: dict[str, Any], inside: str) -> Any:
    """Where several answers are each right, there is no single key."""
    index = structured(at_path(values, f"{inside}gold_index"))
    places = index if isinstance(index, list) else [] if index is None else [index]
    keys = structured(values.get("gold")) or [
        at_path(values, f"{inside}choices.{as_text(place).removesuffix('.0')}") for place in places
    ]
    return keys if not isinstance(keys, list) else keys[0] if len(keys) == 1 else None


def _task_name(task: str) -> str:
    """`aime24` of `lighteval|aime24|0`."""
    return [part for part in task.split("|") if not part.isdigit()][-1] if task.strip("|0123456789") else task


def _number_samples(table: Table) -> None:
    """So that two runs in one folder collide, and are not pooled without a word."""
    replies = table.columns["reply"]
    table.columns["sample"] = f"{replies}.position"
    for row in table.rows:
        row.values[f"{replies}.position"] = list(range(len(row.values[replies])))


def _choose_metric(table: Table, names: Sequence[str]) -> None:
    """The first whose values all lie between 0 and 1."""
    metrics = [name for name in names if _holds_shares([as_text(at_path(row.values, name)) for row in table.rows])]
    if not metrics:
        table.notes.append("None of its metrics runs from 0 to 1, so its scores are not used.")
        return
    table.columns["score"] = metrics[0]
    if len(metrics) > 1:
        table.notes.append(f"Its metrics are {listing(metrics)}. Pick another with `columns: {{score: NAME}}`.")


def _holds_shares(cells: list[str]) -> bool:
    filled = {cell.casefold() for cell in cells} - MISSING
    return bool(filled) and all(re.fullmatch(r"0(?:\.\d*)?|1(?:\.0*)?|true|false", cell) for cell in filled)
