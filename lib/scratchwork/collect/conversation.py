"""Make the calls of one attempt: ask, acknowledge each note, and ask again until the reply."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from scratchwork.collect.attempts import Attempt, Ending, Exchange
from scratchwork.collect.context_window import counts_compare, lost_text, prompt_tokens
from scratchwork.collect.dialects import DIALECTS, obstacle
from scratchwork.collect.journal import Entry, Reply
from scratchwork.collect.outcomes import Kind, Outcome, outcome_of
from scratchwork.collect.prompts import Message, Tool, acknowledgment, tool_call
from scratchwork.collect.replies import as_history, is_empty, visible_text
from scratchwork.collect.reply_quirks import (
    CALL_AS_TEXT,
    has_stray_closing_tag,
    own_turn,
    with_call_from_text,
    without_closing_tag,
    without_stray_tag,
)
from scratchwork.collect.requests import OFF, Request
from scratchwork.collect.tasks import Task
from scratchwork.collect.verification import verify
from scratchwork.records import Status
from scratchwork.traces.arguments import Arguments, read_arguments

__all__ = ["Attempt", "Task", "attempt"]

Call = Callable[[Request], Entry]
ToolCall = dict[str, Any]

# The status of an attempt whose last call was not answered. Any other outcome makes it `failed`.
STATUS_OF_OUTCOME: dict[Kind, Status] = {
    "truncated": "truncated",
    "refused": "refused",
    "must_think": "unsupported",
    "unsupported": "unsupported",
}
INVENTED_TURNS = "the model invented further turns"
EMPTY_AFTER_PREFILL = (
    "the reply is empty, so the server may have taken the prefill for a whole turn"
)


def attempt(task: Task, call: Call, max_turns: int) -> Attempt:
    """Carry out a task, with `call` answering each request, and return what came of it."""
    first = task.first_request
    exchange = Exchange(next_request=first, last_request=first)
    ending = _converse(task, exchange, call, max_turns)
    return verify(task, exchange, ending)


def _converse(task: Task, exchange: Exchange, call: Call, max_turns: int) -> Ending:
    """Make calls until the attempt ends, and note each of them in `exchange`."""
    while len(exchange.entries) < max_turns:
        request = exchange.next_request
        reason = obstacle(request)
        if reason:
            return Ending("unsupported", reason)

        entry = call(request)
        outcome = outcome_of(entry["reply"], request.model.max_tokens)
        if outcome.kind == "must_think" and request.thinking == OFF and task.falls_back:
            exchange.next_request = replace(request, thinking=task.model.lowest_effort)
            continue

        reply = _record(task, exchange, entry, outcome.kind)
        tool_calls = _tool_calls(request, reply)
        notes = [_read_note(made, task.tool) for made in tool_calls]
        if outcome.kind in ("answered", "truncated"):
            lost = lost_text(request, reply)
            if lost:
                return Ending("prompt_lost", lost)
            exchange.notes.extend(notes)

        if outcome.kind != "answered":
            return _unanswered_ending(outcome, turns=len(exchange.entries))
        ending = _answered_ending(task, request, reply, has_calls=bool(tool_calls))
        if ending:
            return ending
        exchange.next_request = _follow_up(task, request, reply, notes)

    return Ending("turn_limit", f"no final answer in {max_turns} turns")


def _record(task: Task, exchange: Exchange, entry: Entry, kind: Kind) -> Reply:
    """Add a call to the exchange, and return its reply as the model meant it."""
    request = exchange.next_request
    reply = entry["reply"]

    # A prompt that we rendered surely ends in the prefill, which is then all of the model's turn.
    if kind == "answered" and request.begun and entry.get("prompt") and is_empty(reply):
        reply = reply | {"message": request.begun}

    may_call = request.tool_choice in ("forced", "auto") and not request.begun
    if kind == "answered" and may_call and task.model.text_calls:
        # The id is part of the next call's key, so it depends on the turn alone.
        call_id = f"text{len(exchange.entries):05d}"
        parsed = with_call_from_text(reply, task.tool, call_id)
        if parsed:
            reply = parsed
            exchange.called_in_text = True

    if task.opening and request.begun and kind in ("answered", "truncated"):
        reply = without_stray_tag(task.opening, request.begun["content"], reply)

    is_plain_reply = request.thinking == OFF and not task.falls_back and not task.opening
    if is_plain_reply and has_stray_closing_tag(reply):
        # Unless the prompt shows otherwise, the template may have opened a thought.
        # The text is kept either way.
        none_was_open = request.begun or _leaves_no_thought_open(entry.get("prompt"))
        exchange.may_have_thought = not none_was_open
        reply = without_closing_tag(reply)

    exchange.last_request = request
    exchange.entries.append(entry | {"reply": reply})
    return reply


def _leaves_no_thought_open(prompt: str | None) -> bool:
    return prompt is not None and prompt.rfind("<think>") <= prompt.rfind("</think>")


def _invents_turns(request: Request, reply: Reply) -> bool:
    """Return whether a model that was shown the tool went on to play the user or the tool."""
    if not request.tool_choice:
        return False
    text = visible_text(reply)
    return own_turn(text) != text


def _tool_calls(request: Request, reply: Reply) -> list[ToolCall]:
    """Return the calls that the model made in its own turn."""
    # Text comes before calls, so a call after an invented turn is part of the invention.
    if not request.tool_choice or _invents_turns(request, reply):
        return []
    return reply["message"].get("tool_calls", [])


def _read_note(made: ToolCall, tool: Tool) -> Arguments:
    """Return what a call wrote in the scratchpad. A call of another tool is malformed."""
    note = read_arguments(made["arguments"], tool.argument)
    if made["name"] != tool.name:
        return note._replace(malformed=True)
    return note


def _unanswered_ending(outcome: Outcome, turns: int) -> Ending:
    if outcome.kind == "too_long":
        # After a first turn, it is the model's own trace that filled the context.
        status: Status = "truncated" if turns > 1 else "unsupported"
    else:
        status = STATUS_OF_OUTCOME.get(outcome.kind, "failed")
    return Ending(status, outcome.detail)


def _answered_ending(task: Task, request: Request, reply: Reply, has_calls: bool) -> Ending | None:
    """Return how a whole reply ends the attempt, or None if its calls await acknowledgment."""
    invented = _invents_turns(request, reply)
    if request.tool_choice == "forced" and not has_calls:
        reason = INVENTED_TURNS if invented else "the first reply held no call"
        return Ending("force_ignored", reason)
    if invented:
        return Ending("malformed", INVENTED_TURNS)
    if request.begun and is_empty(reply):
        return Ending("unsupported", EMPTY_AFTER_PREFILL)
    if task.describes_tool and (has_calls or CALL_AS_TEXT.search(visible_text(reply))):
        return Ending("malformed", "the model called a tool that was only described to it")
    if not has_calls or request.begun:
        return Ending("complete")
    return None


def _follow_up(task: Task, request: Request, reply: Reply, notes: list[Arguments]) -> Request:
    """Return the request that acknowledges a reply's calls, and leaves the model free to answer."""
    messages = [*request.messages, _assistant_turn(task, reply, notes)]
    for made in reply["message"]["tool_calls"]:
        messages.append(acknowledgment(made["id"], task.tool))

    known_part = None
    if counts_compare(task.model, request.tool_choice, "auto") and not request.begun_note:
        tokens = prompt_tokens(reply)
        if tokens:
            known_part = (len(request.messages), tokens)

    return replace(
        request, messages=messages, tool_choice="auto", known_part=known_part, begun_note=""
    )


def _assistant_turn(task: Task, reply: Reply, notes: list[Arguments]) -> Message:
    """Return a reply as the turn that is sent back to the model.

    Arguments go back as valid JSON, since servers reject broken ones or silently drop them.
    """
    message = reply["message"]
    thought, text = as_history(reply)
    calls = [
        tool_call(made["id"], note.text, task.tool)
        for made, note in zip(message["tool_calls"], notes, strict=True)
    ]
    turn = {"role": "assistant", "content": text, "tool_calls": calls}

    for name in DIALECTS[task.model.api].pass_back:
        reasoning = message.get(name) if name == "reasoning_details" else thought
        if reasoning:
            turn[name] = reasoning
            break
    return turn
