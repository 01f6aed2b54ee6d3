"""Check that an attempt ran as its condition demands, and read its reply and trace."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

from scratchwork.collect.attempts import Attempt, CallUsage, Ending, Exchange
from scratchwork.collect.budget import cost_of
from scratchwork.collect.context_window import prompt_tokens
from scratchwork.collect.journal import Entry, Reply
from scratchwork.collect.prompts import Message, Opening, scratchpad
from scratchwork.collect.replies import (
    has_thought,
    is_summary,
    read_usage,
    reasoning_text,
    visible_text,
)
from scratchwork.collect.reply_quirks import (
    CALL_AS_TEXT,
    held_answer,
    loop_in,
    own_turn,
    shows_working,
    whole_text,
    with_call_from_text,
)
from scratchwork.collect.requests import OFF
from scratchwork.collect.tasks import Task
from scratchwork.formats import as_text
from scratchwork.records import Status
from scratchwork.traces.thinking import conclusion_of

# The part of a reply that came before an error or a refusal is never read as an answer or a trace.
UNREAD: tuple[Status, ...] = ("failed", "unsupported", "refused", "prompt_lost")
CALL_LEFT_AS_TEXT = "the model wrote a call as plain text, which the server took for its reply"
PREFILL_IGNORED = (
    "the reply does not continue the prefilled answer, so the server ignored the prefill"
)


class _Reading(NamedTuple):
    """What an attempt's replies come to."""

    ending: Ending
    thought: bool
    looped: bool
    reply: str = ""
    trace: str = ""
    trace_kind: str = "none"
    unclosed: bool = False


def verify(task: Task, exchange: Exchange, ending: Ending) -> Attempt:
    """Return the finished attempt. `ending` is how its calls ended, which a check may overrule."""
    reading = _read(task, exchange, ending)
    summarized = reading.trace_kind == "summary"
    thinking = exchange.next_request.thinking

    entries = exchange.entries
    last_entry = entries[-1] if entries else None
    replies = exchange.replies
    if replies:
        thinking = replies[-1].get("fitted_effort", thinking)
    usages = [read_usage(reply) for reply in replies]
    tool_usages = [read_usage(reply) for reply in replies if reply["message"].get("tool_calls")]
    calls = tuple(_usage_of(entry, task) for entry in entries)

    return Attempt(
        status=reading.ending.status,
        detail=reading.ending.detail,
        reply=as_text(reading.reply),
        trace="" if summarized else as_text(reading.trace),
        trace_kind=reading.trace_kind if reading.trace else "none",
        summary=as_text(reading.trace) if summarized else "",
        thinking=thinking,
        leaked=thinking == OFF and reading.thought,
        repaired=any(note.repaired for note in exchange.notes),
        looped=reading.looped,
        called_in_text=exchange.called_in_text,
        unclosed=reading.unclosed,
        turns=len(replies),
        input_tokens=_total([usage.input for usage in usages]),
        output_tokens=_total([usage.output for usage in usages]),
        reasoning_tokens=_total([usage.reasoning for usage in usages]),
        tool_output_tokens=_total([usage.output for usage in tool_usages]),
        tool_reasoning_tokens=_total([usage.reasoning for usage in tool_usages]),
        cost_usd=_total([call.cost_usd for call in calls]),
        provider=_distinct(reply.get("provider") for reply in replies),
        served_model=_distinct(reply.get("model") for reply in replies),
        answered_at=last_entry["at"] if last_entry else "",
        replayed=sum(call.replayed for call in calls),
        calls=calls,
        prompt_tokens=prompt_tokens(replies[0]) if replies else None,
        worked_outside=_worked_outside(task, replies),
        conversation=_transcript(exchange, reading.ending.status),
    )


def _usage_of(entry: Entry, task: Task) -> CallUsage:
    usage = read_usage(entry["reply"])
    return CallUsage(
        key=entry["key"],
        replayed=bool(entry.get("replayed")),
        input_tokens=usage.input,
        output_tokens=usage.output,
        cost_usd=cost_of(entry, task.model.prices),
    )


def _read(task: Task, exchange: Exchange, ending: Ending) -> _Reading:
    """Settle the attempt's status, and pick out its reply and its trace."""
    replies = exchange.replies
    thought = _has_thought(task, exchange)
    if ending.status in UNREAD:
        return _Reading(ending, thought, looped=False)

    reply = _reply_text(task, exchange, ending.status)
    if task.opening and ending.status in ("complete", "truncated") and len(replies) == 1:
        only_call = exchange.entries[0]
        ending, reply = _check_prefilled_answer(task, task.opening, only_call, ending, reply)

    notes = [note.text for note in exchange.notes]
    loop = None
    if ending.status in ("complete", "truncated", "turn_limit"):
        loop = loop_in(notes, finished=ending.status == "complete")
    if loop:
        status: Status = "turn_limit" if ending.status == "turn_limit" else "looping"
        ending = Ending(status, loop)
        notes = _without_repeats(notes)
    elif ending.status == "complete":
        ending = _check_condition(task, exchange, reply, thought) or ending

    if ending.status in UNREAD:  # one of the checks found the condition unsupported
        return _Reading(ending, thought, looped=False)

    trace, trace_kind = _trace(task, replies[-1], notes, reply)
    unclosed = ending.status in ("complete", "thinking_leaked") and thought and not reply
    if unclosed:
        reply = conclusion_of(reasoning_text(replies[-1]))
    return _Reading(ending, thought, bool(loop), reply, trace, trace_kind, unclosed)


def _call_left_as_text(task: Task, exchange: Exchange) -> Reply | None:
    """Return the last reply with its call parsed, if under `forced` it ends in a call as text."""
    if task.condition != "forced" or not exchange.entries:
        return None
    return with_call_from_text(exchange.replies[-1], task.tool, "")


def _has_thought(task: Task, exchange: Exchange) -> bool:
    """Return whether any reply shows native thinking."""
    replies = exchange.replies
    # A stray <think> before a call in plain text opens no thought.
    parsed = _call_left_as_text(task, exchange)
    if parsed:
        replies = [*replies[:-1], parsed]
    return exchange.may_have_thought or any(has_thought(reply) for reply in replies)


def _reply_text(task: Task, exchange: Exchange, status: Status) -> str:
    """Return the model's final reply, with any prefill and without any invented turns."""
    request = exchange.last_request
    last = exchange.replies[-1]
    text = visible_text(last)
    if request.begun:
        return whole_text(request.begun["content"], text)
    if task.condition == "native" and status == "truncated" and not has_thought(last):
        # The template opened the thinking, and the cap came before its end.
        return ""
    if request.tool_choice == "forced" and status == "truncated":
        # The model was barred from stopping, so nothing tells where its own turn ended.
        return ""
    return own_turn(text) if request.tool_choice else text


def _check_prefilled_answer(
    task: Task, opening: Opening, only_call: Entry, ending: Ending, text: str
) -> tuple[Ending, str]:
    """Return the ending and the reply text of an attempt that was made to answer at once."""
    prefill = task.first_request.messages[-1]["content"]
    returned = visible_text(only_call["reply"])
    answer = held_answer(opening, prefill, returned, cut_off=ending.status == "truncated")
    if answer:
        return Ending("complete"), answer

    # Where we rendered the prompt, or the server gave the prefill back, it was not ignored.
    # It is the model that never closed the answer.
    echoed = whole_text(prefill, returned) == returned and not opening.closer
    if only_call.get("prompt") or echoed:
        return ending, text

    passed_the_stop = opening.stop in text[len(prefill) :].rstrip()
    if ending.status == "complete" or passed_the_stop:
        return Ending("unsupported", PREFILL_IGNORED), text
    return ending, text


def _check_condition(task: Task, exchange: Exchange, reply: str, thought: bool) -> Ending | None:
    """Return how a complete attempt departed from its condition, or None if it is valid."""
    if any(note.malformed for note in exchange.notes):
        return Ending("malformed", "the arguments were not an object with the scratchpad's string")
    if task.condition == "forced" and (
        _call_left_as_text(task, exchange) or CALL_AS_TEXT.search(reply)
    ):
        return Ending("malformed", CALL_LEFT_AS_TEXT)
    if exchange.next_request.thinking == OFF and thought:
        return Ending("thinking_leaked", "the model thought although thinking was off")
    if task.condition == "native" and not thought and task.begun is None:
        return Ending("unsupported", "thinking was asked for, and the reply shows no sign of any")
    return None


def _trace(task: Task, last: Reply, notes: list[str], reply: str) -> tuple[str, str]:
    """Return the trace in the condition's own channel, and its kind."""
    if task.condition == "forced":
        return "\n\n".join(note for note in notes if note), "scratchpad"
    if task.condition == "prompted":
        return reply, "reply"
    if task.condition == "native":
        thought = reasoning_text(last)
        if not thought and not reply:
            thought = visible_text(last)
        kind = "summary" if is_summary(last, task.model) else "raw"
        return whole_text(task.begun or "", thought), kind
    return "", "none"


def _without_repeats(notes: list[str]) -> list[str]:
    """Return each note once. The cap may have cut the last repeat short."""
    earlier = notes[:-1]
    last_is_repeat = any(note.startswith(notes[-1]) for note in earlier)
    if last_is_repeat:
        notes = earlier
    return list(dict.fromkeys(notes))


def _worked_outside(task: Task, replies: list[Reply]) -> bool:
    """Return whether, under `forced`, the model also worked the problem outside the scratchpad."""
    if task.condition != "forced":
        return False
    return any(shows_working(visible_text(reply)) for reply in replies)


def _transcript(exchange: Exchange, status: Status) -> str:
    """Return as JSON the last request's messages and tools, its reply, and the first prompt.

    The prompt is there only where the server rendered it.
    """
    request = exchange.last_request
    messages = request.sent_messages
    if exchange.entries and status not in ("failed", "refused"):
        messages.append(_as_message(exchange.replies[-1]))

    tools = [scratchpad(request.model, request.tool)] if request.tool_choice else []
    transcript = {"messages": messages, "tools": tools}
    if exchange.entries and exchange.entries[0].get("prompt"):
        transcript["prompt"] = exchange.entries[0]["prompt"]
    return as_text(json.dumps(transcript, ensure_ascii=False))


def _as_message(reply: Reply) -> Message:
    """Return a reply as an assistant's message, with its calls' arguments as they came."""
    message: Message = {"role": "assistant", "content": visible_text(reply)}
    reasoning = reasoning_text(reply)
    if reasoning:
        message["reasoning_content"] = reasoning

    calls = []
    for made in reply["message"].get("tool_calls", []):
        function = {"name": made["name"], "arguments": made["arguments"]}
        calls.append({"id": made["id"], "type": "function", "function": function})
    if calls:
        message["tool_calls"] = calls
    return message


def _total(values: list[Any]) -> Any:
    """Return the sum, or None if there are no values or one is unknown."""
    if not values or None in values:
        return None
    return sum(values)


def _distinct(names: Iterable[str | None]) -> str:
    """Join the distinct names, as in "a + b"."""
    return " + ".join(sorted({str(name) for name in names if name}))
