"""Read a raw reply: its visible text, its reasoning and its token counts."""

import re
from typing import NamedTuple

from scratchwork.collect.journal import Reply
from scratchwork.params import ModelSpec
from scratchwork.traces.completions import read_counts
from scratchwork.traces.statuses import FEWEST_CHARS_PER_TOKEN
from scratchwork.traces.tables import at_path
from scratchwork.traces.thinking import thinking_and_reply

SUMMARIZING_FORMATS = ("anthropic", "openai", "azure", "google", "gemini")


class Usage(NamedTuple):
    """A count that the server did not give is None, never 0. Output includes reasoning."""

    input: int | None
    output: int | None
    reasoning: int | None
    cost_usd: float | None


def read_usage(reply: Reply) -> Usage:
    counts, cost = read_counts(reply), at_path(reply, "usage.cost")
    cost = cost if isinstance(cost, int | float) and cost >= 0 else None
    return Usage(counts["prompt"], counts["output"], counts["reasoning"], cost)


def as_history(reply: Reply) -> tuple[str, str]:
    """The (reasoning, text) of a turn that is sent back. Keys depend on this rule, so it must never change."""
    content, inside = reply["message"].get("content", ""), ""
    if "</think>" in content:
        opened, _, after = content.partition("</think>")
        before, _, inside = opened.rpartition("<think>")
        content = (before + after).strip()
    elif opening := re.match(r"\s*<think>", content):
        content, inside = "", content[opening.end() :]
    return _reasoning_field(reply) or inside.strip(), content


def visible_text(reply: Reply) -> str:
    return thinking_and_reply(reply["message"].get("content", "")).reply


def reasoning_text(reply: Reply) -> str:
    return _reasoning_field(reply) or thinking_and_reply(reply["message"].get("content", "")).trace


def _reasoning_field(reply: Reply) -> str:
    """From one source only, because the sources repeat each other."""
    message = reply["message"]
    details = message.get("reasoning_details", [])
    texts = [detail.get("text") or "" for detail in details if detail.get("type") == "reasoning.text"]
    summaries = [detail.get("summary") or "" for detail in details if detail.get("type") == "reasoning.summary"]
    sources = ("".join(texts), "\n\n".join(summaries), message.get("reasoning"), message.get("reasoning_content"))
    return next((text for text in sources if text and text.strip()), "")


def has_thought(reply: Reply) -> bool:
    details = reply["message"].get("reasoning_details", [])
    hidden = any(detail.get("type") == "reasoning.encrypted" for detail in details)
    return bool(reasoning_text(reply) or read_usage(reply).reasoning or hidden)


def is_summary(reply: Reply, model: ModelSpec) -> bool:
    """No server marks reasoning as raw, so it counts as raw only where nothing speaks against that."""
    details = reply["message"].get("reasoning_details", [])
    return (
        model.closed
        or any(detail.get("type") == "reasoning.summary" for detail in details)
        or any(str(detail.get("format")).startswith(SUMMARIZING_FORMATS) for detail in details)
        or len(reasoning_text(reply)) < FEWEST_CHARS_PER_TOKEN * (read_usage(reply).reasoning or 0)
    )
