"""Answer in place of the models: give stored replies, make up the rest, and count those."""

import json
import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from scratchwork.collect.batch import Caller, Missing, Replay
from scratchwork.collect.conversation import Attempt, Task, attempt
from scratchwork.collect.dialects import needs_rendering, obstacle
from scratchwork.collect.journal import Entry
from scratchwork.collect.model_identity import Taking
from scratchwork.collect.prompts import ANSWER_FORMS
from scratchwork.collect.requests import OFF, Request
from scratchwork.measures.episode_judge import DEFINITIONS, UNITS_PER_CALL
from scratchwork.measures.tree_judge import THOUGHTS_PER_CALL
from scratchwork.params import ModelSpec, Params

CHARS_PER_TOKEN = 3.5
# Guesses, until a model has answered.
TRACE_SHARE_OF_CAP = 0.25
ANSWER_TOKENS = 200
TOKENS_PER_UNIT = 20
UNITS_PER_THOUGHT = 5
# Enough lines for every cut to differ, and a calculation to plant a slip in.
WORKING = (
    "stands for the working.",
    "finds that 123400 + 56 = 123456.",
    "adds 123456 + 864198 = 987654.",
    "is done.",
)
# A word that stands for a trace not yet written. It has no digit, which an arm might mask.
STAND_IN = re.compile(r"Unwritten[a-z]{16}")
AS_LETTERS = str.maketrans("0123456789", "ghijklmnop")
MADE_UP_ANSWER = "987654"


class NewCall(NamedTuple):
    """A call that the run would have to make."""

    model: str
    purpose: str
    read: float  # tokens that are known
    unwritten: float  # tokens of traces that it reads, as guessed
    written: float
    cap: int
    # What to say in its place where the server turns out not to render prompts.
    unless_rendered: str = ""


class Job(NamedTuple):
    """The study to rehearse. Its paths lead into the throw-away copy."""

    params: Params
    params_dir: Path
    out: Path
    offline: bool
    params_file: Path | None


@dataclass
class Outcome:
    """What a rehearsal found."""

    calls: list[NewCall] = field(default_factory=list)
    blocked: set[str] = field(default_factory=set)  # what a model cannot do, and why
    # The models that were given stored replies.
    takers: dict[Taking, ModelSpec] = field(default_factory=dict)
    # The notebooks whose counts may depend on the replies.
    uncertain: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    fault: str = ""  # why the study cannot run


@dataclass
class Batch:
    """The calls that a notebook asked for at once."""

    cell: int  # the position of the cell that asked
    has_stand_ins: bool = False


class Rehearsal:
    """Answers a study's calls without making any, and keeps count of those that are new."""

    def __init__(self, caller: Caller) -> None:
        self.caller = caller
        self.stored = Replay(caller)
        self.calls: dict[tuple[str, int], NewCall] = {}
        self.blocked: set[str] = set()  # what a model cannot do, and why
        self.batches: list[Batch] = []
        self.cell = 0  # the position of the running cell
        self._sizes: dict[str, float] = {}  # the tokens that each stand-in is guessed to have

    def answer(self, tasks: Sequence[Task], label: str) -> list[Attempt]:
        """Return an attempt for each task, as a `Caller` would."""
        self.batches.append(Batch(self.cell))
        return [self._attempt(task, label) for task in tasks]

    def _attempt(self, task: Task, label: str) -> Attempt:
        why = obstacle(task.first_request)
        has_another_way = task.has_note and task.opening  # a note can do without a prefill
        if why and not has_another_way:
            self.blocked.add(_unsupported(task, label, why))
        made = attempt(task, partial(self._call, task, label), self.caller.params.max_turns)
        is_program = ANSWER_FORMS["code"] in task.messages[-1]["content"]
        if is_program:  # no call depends on its grade, so it is not run
            return replace(made, reply="")
        return made

    def _call(self, task: Task, purpose: str, request: Request) -> Entry:
        """Return the stored reply to a request, or else count it and make one up."""
        with suppress(Missing):
            return self.stored.call(request)
        self.batches[-1].has_stand_ins = True
        prompt = json.dumps(request.sent_messages)
        trace_tokens = _guess_trace_tokens(task, request, purpose)
        self._count(task, request, purpose, prompt, trace_tokens)

        stand_in = "Unwritten" + request.key[:16].translate(AS_LETTERS)
        self._sizes[stand_in] = trace_tokens / len(WORKING)
        reply = {
            "message": _made_up(task, request, purpose, stand_in),
            "finish_reason": "stop",
            "usage": {"prompt_tokens": len(prompt)},
        }
        return {"key": request.key, "at": "", "reply": reply}

    def _count(
        self, task: Task, request: Request, purpose: str, prompt: str, trace_tokens: float
    ) -> None:
        unless_rendered = ""
        need = needs_rendering(task.first_request)
        if need:
            why = f"its server does not render prompts as vLLM does, so it cannot {need}"
            unless_rendered = _unsupported(task, purpose, why)

        unwritten = sum(self._sizes.get(word, 0) for word in STAND_IN.findall(prompt))
        parts = _calls_needed(purpose, prompt, unwritten)
        cap = request.model.max_tokens
        for part in range(parts):
            self.calls[request.key, part] = NewCall(
                model=request.model.name,
                purpose=purpose,
                read=len(prompt) / CHARS_PER_TOKEN,
                unwritten=unwritten / parts,
                written=min(trace_tokens + ANSWER_TOKENS, cap),
                cap=cap,
                unless_rendered=unless_rendered,
            )


def _unsupported(task: Task, label: str, why: str) -> str:
    return f"'{task.model.name}' cannot {_job_of(task, label)}: {why}. That will be `unsupported`."


def _job_of(task: Task, label: str) -> str:
    """Return the words that complete "This model cannot"."""
    if label == "transplants":
        return "read transplants"
    if label == "interventions":
        return f"take interventions under `{task.variant}`"
    if task.may_think:
        return f"be the {label}"
    return f"run `{task.variant}`"


def _guess_trace_tokens(task: Task, request: Request, purpose: str) -> float:
    if task.opening:
        return 0
    reasons = request.tool_choice == "forced" or request.thinking != OFF
    works_in_reply = task.condition == "prompted" or purpose == "rewriter"
    if reasons or works_in_reply:
        return TRACE_SHARE_OF_CAP * request.model.max_tokens
    return 0


def _calls_needed(purpose: str, prompt: str, unwritten_tokens: float) -> int:
    """Return how many real calls one request stands for. A labeller takes a long trace in parts."""
    if purpose != "labeller" or "exactly" not in prompt:
        return 1
    labels_episodes = DEFINITIONS[:40] in prompt
    if labels_episodes:
        units_per_call = UNITS_PER_CALL
    else:
        units_per_call = UNITS_PER_THOUGHT * THOUGHTS_PER_CALL
    units = unwritten_tokens / TOKENS_PER_UNIT
    return max(1, math.ceil(units / units_per_call))


def _made_up(task: Task, request: Request, purpose: str, stand_in: str) -> dict[str, Any]:
    """Return a reply that does as it is told. It is unlike all others, so no later call is lost."""
    asked = task.messages[-1]["content"]
    if purpose == "labeller":
        return {"content": _labels(asked, stand_in)}
    if purpose == "judge":
        return {"content": f"extracted_final_answer: {MADE_UP_ANSWER}\ncorrect: yes"}

    answer = "A" if ANSWER_FORMS["choice"] in asked else MADE_UP_ANSWER
    if task.opening:
        return {"content": answer + "}"}
    box = rf"\boxed{{{answer}}}"
    working = "\n".join(f"{stand_in} {line}" for line in WORKING)
    prefill = task.begun or ""
    trace = f"{prefill}{working} The final answer is {box}"
    if request.tool_choice == "forced":
        arguments = json.dumps({task.tool.argument: trace})
        return {"tool_calls": [{"id": "call00000", "name": task.tool.name, "arguments": arguments}]}
    if task.condition == "prompted" or purpose == "rewriter":
        return {"content": trace}
    message = {"content": f"{stand_in.swapcase()} {box}"}
    if request.thinking != OFF:
        message["reasoning_content"] = trace
    return message


def _labels(asked: str, stand_in: str) -> str:
    """Return a label for each unit, or else a sketch of one step."""
    counts = re.findall(r"exactly (\d+) lines", asked)
    if not counts:
        return f"1: {stand_in}"
    lines = []
    for number in range(1, int(counts[-1]) + 1):
        label = "Verify" if number % UNITS_PER_THOUGHT == 0 else "Implement"
        lines.append(f"{number}: {label}")
    return "\n".join(lines)
