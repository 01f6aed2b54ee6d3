"""Replies as an API returned them: batch output, or rows that hold a whole completion."""

from collections import Counter
from pathlib import Path
from typing import Any

from scratchwork.formats import Row, as_text
from scratchwork.params.traces import TraceField
from scratchwork.records import StudyError
from scratchwork.traces.tables import Table, at_path, first_at

# OpenAI's and vLLM's batches, Anthropic's, a completion within a row, and a completion that is the row.
HOMES = ("response.body", "result.message", "response", "completion", "raw_response", "")
# Where each API keeps its counts of tokens. Gemini's count of the output leaves the thinking out.
USAGE = {
    "output": ("usage.completion_tokens", "usage.output_tokens", "usage_metadata.candidates_token_count"),
    "reasoning": (
        *(f"usage.{home}reasoning_tokens" for home in ("completion_tokens_details.", "output_tokens_details.", "")),
        "usage_metadata.thoughts_token_count",
    ),
    "prompt": ("usage.prompt_tokens", "usage.input_tokens", "usage_metadata.prompt_token_count"),
    "total": ("usage.total_tokens", "usage_metadata.total_token_count"),
}
# Some servers estimate the reasoning tokens, and so come out a little over the output that holds them.
MOST_OVERESTIMATE = 1.25


def read_counts(body: Any) -> dict[str, Any]:
    """By the names of `USAGE`, and None where there is none. The output includes the reasoning."""
    found = {name: first_at(body, *paths) for name, paths in USAGE.items()}
    counts: dict[str, Any] = {name: n if isinstance(n, int | float) and n >= 0 else None for name, n in found.items()}
    output, reasoning, prompt, total = (count or 0 for count in counts.values())
    if reasoning and (total == prompt + output + reasoning or at_path(body, "usage_metadata")):
        return counts | {"output": output + reasoning}
    return counts | {"output": with_reasoning(counts["output"], reasoning)}


def with_reasoning(output: int | None, reasoning: int | None) -> int | None:
    """A count of the output that cannot hold the reasoning was taken without it."""
    return output + reasoning if output is not None and reasoning and reasoning > MOST_OVERESTIMATE * output else output


def read_completions(path: Path, rows: list[Row]) -> Table | None:
    in_batch = "custom_id" in rows[0].values
    if in_batch and rows[0].values.keys() & {"body", "params"} and not rows[0].values.keys() & {"response", "result"}:
        raise StudyError(f"{path} looks like the requests of a batch. Give the batch's output file instead.")
    home = next((home for home in HOMES if any(_choices(at_path(row.values, home)) for row in rows)), None)
    if home is None:
        return None
    prefix = f"{home}." if home else ""
    columns: dict[TraceField, str] = {
        "reply": f"{prefix}choices.message",
        "status": f"{prefix}choices.finish_reason",
        "output_tokens": f"{prefix}usage.completion_tokens",
        "reasoning_tokens": f"{prefix}usage.reasoning_tokens",
    }
    for row in rows:
        body = at_path(row.values, home)
        choices = _choices(body) or [({"content": ""}, "failed")]
        output, reasoning, *_ = read_counts(body).values()
        found = [[message for message, _ in choices], [finish for _, finish in choices], output, reasoning]
        row.values[f"{prefix}model"] = first_at(body, "model", "model_version")
        row.values.update(zip(columns.values(), found, strict=True))
    models = Counter(filter(None, (as_text(row.values[f"{prefix}model"]) for row in rows)))
    if models and not (home and "model" in rows[0].values):
        columns["model"] = f"{prefix}model"
        for row in rows:  # a request that failed names no model
            row.values[f"{prefix}model"] = row.values[f"{prefix}model"] or models.most_common(1)[0][0]
    if in_batch:
        columns["problem_id"] = "custom_id"
    return Table(path, rows, "batch output" if in_batch else "API replies", columns)


def _choices(body: Any) -> list[tuple[dict[str, Any], Any]]:
    """Each message with its finish reason. Empty if this is no completion."""
    if not isinstance(body, dict):
        return []
    if body.get("object") == "response" and isinstance(body.get("output"), list):
        return [({"content": body["output"]}, first_at(body, "incomplete_details.reason", "status"))]
    if body.get("type") == "message" and isinstance(body.get("content"), list):
        return [({"content": body["content"]}, body.get("stop_reason"))]
    if isinstance(listed := body.get("candidates"), list) and at_path(listed, "finish_reason"):
        return [({"parts": at_path(each, "content.parts")}, at_path(each, "finish_reason")) for each in listed]
    choices = body["choices"] if isinstance(body.get("choices"), list) else []
    return [
        (
            {"content": choice.get("text") or at_path(choice, "message.refusal")}
            | {name: value for name, value in (choice.get("message") or {}).items() if value},
            "refused" if at_path(choice, "message.refusal") else choice.get("finish_reason"),
        )
        for choice in choices
        if isinstance(choice, dict)
        and (isinstance(choice.get("message"), dict) or {"text", "finish_reason"} <= set(choice))
    ]
