"""One attempt: the protocol's loop, and the status that its replies earn."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from scratchwork.collect.arguments import Arguments, read_arguments
from scratchwork.collect.budget import cost_of
from scratchwork.collect.dialects import DIALECTS, obstacle
from scratchwork.collect.journal import Entry
from scratchwork.collect.outcomes import Kind, outcome_of
from scratchwork.collect.prompts import TOOL_NAME, Message, acknowledgment, tool_call
from scratchwork.collect.replies import Reply, has_thought, is_summary, read_usage, reasoning_text, visible_text
from scratchwork.collect.requests import OFF, Request
from scratchwork.params import ModelSpec
from scratchwork.records import Condition, Status

Call = Callable[[Request], Entry]
ENDINGS: dict[Kind, Status] = {
    "truncated": "truncated",
    "refused": "refused",
    "must_think": "unsupported",
    "unsupported": "unsupported",
}


@dataclass(frozen=True)
class Task:
    """`may_think` lets a judge fall back on its lowest effort where thinking cannot be off, as `forced` does."""

    model: ModelSpec
    condition: Condition
    messages: list[Message]
    sample: int = 0
    may_think: bool = False

    @property
    def falls_back(self) -> bool:
        return self.may_think or self.condition == "forced"

    @property
    def first_request(self) -> Request:
        thinking: str = self.model.effort if self.condition == "native" else OFF
        if thinking == OFF and self.falls_back and self.model.thinking == "mandatory":
            thinking = self.model.lowest_effort
        tool_choice = "forced" if self.condition == "forced" else None
        return Request(self.model, self.messages, thinking, tool_choice, self.sample)


@dataclass(frozen=True)
class Attempt:
    status: Status
    detail: str = ""
    reply: str = ""
    trace: str = ""
    trace_kind: str = "none"
    summary: str = ""
    thinking: str = OFF
    leaked: bool = False
    repaired: bool = False
    turns: int = 0
    input_tokens: int | None = None
    output_tokens: int | None = None
    reasoning_tokens: int | None = None
    cost_usd: float | None = None
    provider: str = ""
    served_model: str = ""
    answered_at: str = ""


@dataclass
class _Exchange:
    request: Request
    entries: list[Entry] = field(default_factory=list)
    notes: list[Arguments] = field(default_factory=list)


def attempt(task: Task, call: Call, max_turns: int) -> Attempt:
    exchange = _Exchange(task.first_request)
    status, detail = _converse(task, exchange, call, max_turns)
    return _verify(task, exchange, status, detail)


def _converse(task: Task, exchange: _Exchange, call: Call, max_turns: int) -> tuple[Status, str]:
    while len(exchange.entries) < max_turns:
        request = exchange.request
        if reason := obstacle(request):
            return "unsupported", reason
        entry = call(request)
        kind, detail = outcome_of(entry["reply"], task.model.max_tokens)
        if kind == "must_think" and request.thinking == OFF and task.falls_back:
            exchange.request = replace(request, thinking=task.model.lowest_effort)
            continue
        exchange.entries.append(entry)
        calls = entry["reply"]["message"].get("tool_calls", []) if request.tool_choice else []
        notes = [_read_call(tool) for tool in calls]
        if kind in ("answered", "truncated"):
            exchange.notes += notes
        if kind != "answered":
            return ENDINGS.get(kind, "failed"), detail
        if not calls:
            return (
                ("force_ignored", "the first reply held no call")
                if request.tool_choice == "forced"
                else ("complete", "")
            )
        turn = [_assistant_turn(task.model, entry["reply"], notes), *(acknowledgment(tool["id"]) for tool in calls)]
        exchange.request = replace(request, messages=[*request.messages, *turn], tool_choice="auto")
    return "turn_limit", f"no final answer in {max_turns} turns"


def _read_call(tool: dict[str, str]) -> Arguments:
    note = read_arguments(tool["arguments"])
    return note if tool["name"] == TOOL_NAME else note._replace(malformed=True)


def _assistant_turn(model: ModelSpec, reply: Reply, notes: list[Arguments]) -> Message:
    """Arguments go back as sound JSON, since servers reject broken ones or silently drop them."""
    message = reply["message"]
    calls = [tool_call(tool["id"], note.text) for tool, note in zip(message["tool_calls"], notes, strict=True)]
    turn = {"role": "assistant", "content": visible_text(reply), "tool_calls": calls}
    for name in DIALECTS[model.api].pass_back:
        if reasoning := message.get(name) if name == "reasoning_details" else reasoning_text(reply):
            return turn | {name: reasoning}
    return turn


def _verify(task: Task, exchange: _Exchange, status: Status, detail: str) -> Attempt:
    replies, thinking = [entry["reply"] for entry in exchange.entries], exchange.request.thinking
    thought = any(map(has_thought, replies))
    if status == "complete" and any(note.malformed for note in exchange.notes):
        status, detail = "malformed", "the arguments were not an object with the scratchpad's string"
    elif status == "complete" and thinking == OFF and thought:
        status, detail = "thinking_leaked", "the model thought although thinking was off"
    elif status == "complete" and task.condition == "native" and not thought:
        status, detail = "unsupported", "thinking was asked for, and the reply shows no sign of any"

    # The part of a reply that came before an error or a refusal is never read as an answer or a trace.
    usable = status not in ("failed", "unsupported", "refused")
    trace, trace_kind = _trace(task, exchange) if usable else ("", "none")
    usages = [read_usage(reply) for reply in replies]
    return Attempt(
        status,
        detail,
        reply=_storable(visible_text(replies[-1])) if usable else "",
        trace=_storable(trace) if trace_kind != "summary" else "",
        trace_kind=trace_kind if trace else "none",
        summary=_storable(trace) if trace_kind == "summary" else "",
        thinking=thinking,
        leaked=thinking == OFF and thought,
        repaired=any(note.repaired for note in exchange.notes),
        turns=len(replies),
        input_tokens=_total([usage.input for usage in usages]),
        output_tokens=_total([usage.output for usage in usages]),
        reasoning_tokens=_total([usage.reasoning for usage in usages if usage.reasoning is not None]),
        cost_usd=_total([cost_of(entry, task.model.prices) for entry in exchange.entries]),
        provider=_distinct(reply.get("provider") for reply in replies),
        served_model=_distinct(reply.get("model") for reply in replies),
        answered_at=exchange.entries[-1]["at"] if exchange.entries else "",
    )


def _trace(task: Task, exchange: _Exchange) -> tuple[str, str]:
    last = exchange.entries[-1]["reply"]
    if task.condition == "forced":
        return "\n\n".join(note.text for note in exchange.notes if note.text), "scratchpad"
    if task.condition == "prompted":
        return visible_text(last), "reply"
    if task.condition == "native":
        return reasoning_text(last), "summary" if is_summary(last, task.model) else "raw"
    return "", "none"


def _storable(text: str) -> str:
    """JSON can carry half of a surrogate pair, which no UTF-8 file can."""
    return re.sub("[\ud800-\udfff]", "\ufffd", text)


def _total(values: list[Any]) -> Any:
    return sum(values) if values and None not in values else None


def _distinct(names: Iterable[str | None]) -> str:
    return " + ".join(sorted({str(name) for name in names if name}))
