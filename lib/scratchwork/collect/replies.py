"""Read a raw reply: its visible text, its reasoning and its token counts."""

import re
from typing import Any, NamedTuple

from scratchwork.collect.journal import Reply
from scratchwork.params import ModelSpec
from scratchwork.traces.completions import read_counts
from scratchwork.traces.statuses import FEWEST_CHARS_PER_TOKEN
from scratchwork.traces.tables import at_path
from scratchwork.traces.thinking import thinking_and_reply

SUMMARIZING_FORMATS = ("anthropic", "openai", "azure", "google", "gemini")


class Usage(NamedTuple):
    """What a call used. A count that the server did not give is None, never 0."""

    input: int | None
    output: int | None  # it includes the reasoning
    reasoning: int | None
    cost_usd: float | None


def read_usage(reply: Reply) -> Usage:
    """Return a reply's token counts, and the cost that the server states."""
    counts = read_counts(reply)
    cost = at_path(reply, "usage.cost")
    is_valid = isinstance(cost, int | float) and cost >= 0
    return Usage(
        input=counts["prompt"],
        output=counts["output"],
        reasoning=reply.get("reasoning_tokens", counts["reasoning"]),
        cost_usd=cost if is_valid else None,
    )


def as_history(reply: Reply) -> tuple[str, str]:
    """Return the reasoning and the text of a turn that is sent back to the model.

    The keys of calls depend on this rule, so it must never change.
    """
    content = reply["message"].get("content", "")
    opening_tag = re.match(r"\s*<think>", content)
    if "</think>" in content:
        up_to_closing, _, after = content.partition("</think>")
        before, _, thought = up_to_closing.rpartition("<think>")
        text = (before + after).strip()
    elif opening_tag:
        thought = content[opening_tag.end() :]
        text = ""
    else:
        thought = ""
        text = content
    return _reasoning_field(reply) or thought.strip(), text


def visible_text(reply: Reply) -> str:
    """Return a reply's text, without any thinking that was left in it."""
    return thinking_and_reply(reply["message"].get("content", "")).reply


def reasoning_text(reply: Reply) -> str:
    """Return a reply's native reasoning, from a field of its own or else from its text."""
    return _reasoning_field(reply) or thinking_and_reply(reply["message"].get("content", "")).trace


def has_thought(reply: Reply) -> bool:
    """Return whether a reply shows any sign of native thinking, even if that is hidden."""
    encrypted = _details_of_type(reply, "reasoning.encrypted")
    has_tokens = (read_usage(reply).reasoning or 0) > _blank_reasoning_chars(reply)
    return bool(reasoning_text(reply) or has_tokens or encrypted)


def is_empty(reply: Reply) -> bool:
    """Return whether a reply holds no text, no thinking and no call."""
    message = reply["message"]
    has_text = message.get("content", "").strip()
    return not (has_text or message.get("tool_calls") or has_thought(reply))


def is_summary(reply: Reply, model: ModelSpec) -> bool:
    """Return whether a reply's reasoning is a summary, and not the raw trace.

    No server marks reasoning as raw, so it counts as raw only where nothing speaks against that.
    """
    if model.closed or _details_of_type(reply, "reasoning.summary"):
        return True
    for detail in reply["message"].get("reasoning_details", []):
        if str(detail.get("format")).startswith(SUMMARIZING_FORMATS):
            return True
    reasoning_tokens = read_usage(reply).reasoning or 0
    return len(reasoning_text(reply)) < FEWEST_CHARS_PER_TOKEN * reasoning_tokens


def _blank_reasoning_chars(reply: Reply) -> int:
    """Return the length of a thought that is only white space. vLLM counts its tokens."""
    message = reply["message"]
    shown = message.get("reasoning") or message.get("reasoning_content") or ""
    return len(shown) if shown.isspace() else 0


def _details_of_type(reply: Reply, kind: str) -> list[dict[str, Any]]:
    details = reply["message"].get("reasoning_details", [])
    return [detail for detail in details if detail.get("type") == kind]


def _reasoning_field(reply: Reply) -> str:
    """Return the reasoning in the first field that has any. The fields repeat each other."""
    texts = _details_of_type(reply, "reasoning.text")
    summaries = _details_of_type(reply, "reasoning.summary")
    candidates = (
        "".join(detail.get("text") or "" for detail in texts),
        "\n\n".join(detail.get("summary") or "" for detail in summaries),
        reply["message"].get("reasoning"),
        reply["message"].get("reasoning_content"),
    )
    for text in candidates:
        if text and text.strip():
            return text
    return ""
