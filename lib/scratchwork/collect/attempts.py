"""The record of an attempt: while its calls are made, and once it has its status."""

from dataclasses import dataclass, field
from typing import NamedTuple

from scratchwork.collect.journal import Entry, Reply
from scratchwork.collect.requests import OFF, Request
from scratchwork.records import Status
from scratchwork.traces.arguments import Arguments


class Ending(NamedTuple):
    """How an attempt ended: its status, and the reason in words."""

    status: Status
    detail: str = ""


class CallUsage(NamedTuple):
    """What one call of an attempt used. A count that is not known is None."""

    key: str
    replayed: bool
    input_tokens: int | None
    output_tokens: int | None
    cost_usd: float | None


@dataclass
class Exchange:
    """The calls that an attempt has made so far."""

    next_request: Request
    last_request: Request  # the one that the last entry answers
    entries: list[Entry] = field(default_factory=list)
    notes: list[Arguments] = field(default_factory=list)  # what the model wrote in the scratchpad
    called_in_text: bool = False
    may_have_thought: bool = False  # a reply closed a thought that the template may have opened

    @property
    def replies(self) -> list[Reply]:
        """The reply of each entry."""
        return [entry["reply"] for entry in self.entries]


@dataclass(frozen=True)
class Attempt:
    """What came of a task: its status, its reply and trace, and what its calls used."""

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
    # These two count only the calls that wrote in the scratchpad.
    tool_output_tokens: int | None = None
    tool_reasoning_tokens: int | None = None
    cost_usd: float | None = None
    provider: str = ""
    served_model: str = ""
    answered_at: str = ""
    # How many of its calls came from a recording.
    replayed: int = field(default=0, compare=False)
    # Of its first call.
    prompt_tokens: int | None = None
    # Under `forced`, working stands in the reply too, where no trace holds it.
    worked_outside: bool = False
    looped: bool = False
    conversation: str = ""
    # A call that the server left as plain text was taken as one.
    called_in_text: bool = False
    # The model ended its turn while thinking, so `reply` repeats the end of its thought.
    unclosed: bool = False
    # Attempts that ask the very same thing in some turn share that call.
    calls: tuple[CallUsage, ...] = field(default=(), compare=False)
