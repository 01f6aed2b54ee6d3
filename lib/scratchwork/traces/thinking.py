"""Reasoning that a model left inside its reply, between <think> tags."""

import re
from typing import NamedTuple

OPENING = re.compile(r"\s*<think(?:ing)?>", re.IGNORECASE)
CLOSING = re.compile(r"</think(?:ing)?>", re.IGNORECASE)
ANY_OPENING = re.compile(r"<think(?:ing)?>", re.IGNORECASE)


class Thinking(NamedTuple):
    trace: str
    reply: str
    cut_off: bool


def split_thinking(text: str) -> Thinking | None:
    """None if the text holds no reasoning tags. The first opening tag may be missing: chat templates often write it."""
    *closed, rest = CLOSING.split(text)
    cut_off = OPENING.match(rest)
    if not closed and not cut_off:
        return None
    thoughts, replies = [], []
    for number, part in enumerate(closed):
        before, *inside = ANY_OPENING.split(part)
        if not inside and number == 0:
            before, inside = "", [before]
        replies.append(before)
        thoughts += inside
    if cut_off:
        thoughts += ANY_OPENING.split(rest)
    else:
        replies.append(rest)
    return Thinking(_join(thoughts), _join(replies), bool(cut_off))


def _join(parts: list[str]) -> str:
    return "\n\n".join(filter(None, map(str.strip, parts)))
