"""What a solver is asked. The journal is keyed by these words: change one, and its calls are made again."""

import json
from typing import Any, NamedTuple

from scratchwork.params import ModelSpec
from scratchwork.records import CONDITIONS, MASK, Condition, Grader

Message = dict[str, Any]


class Tool(NamedTuple):
    """As Luo et al. (2026) give it. `parameters` is a JSON schema to send in place of theirs."""

    name: str = "forced-reasoning"
    description: str = "Scratchpad for working through the problem."
    argument: str = "reasoning"
    acknowledgment: str = "Received"
    parameters: dict[str, Any] | None = None

    def schema(self) -> dict[str, Any]:
        return self.parameters or {
            "type": "object",
            "properties": {self.argument: {"type": "string", "description": self.description}},
            "required": [self.argument],
            "additionalProperties": False,
        }


class Opening(NamedTuple):
    """How an answer starts, for a reply that is begun for the model. It is stopped at `stop`, which `closer` ends."""

    text: str
    stop: str
    closer: str = ""
    max_tokens: int | None = None


SCRATCHPAD = Tool()
BOX_OPENING = Opening("\\boxed{", "\n", max_tokens=48)
OPENINGS: dict[Grader, Opening] = {
    "math": BOX_OPENING,
    "choice": BOX_OPENING,
    "judge": BOX_OPENING._replace(max_tokens=256),
    "code": Opening("```python\n", "\n```", "\n```"),
}

# All but `prompted` share one instruction, so that they differ in their channel alone. It follows the problem in the
# user's turn: small models overlook a system turn, and some reasoning models are meant to be run without one.
INSTRUCTIONS: dict[str, str] = dict.fromkeys(CONDITIONS, "Reply with only {form}.")
INSTRUCTIONS["prompted"] = "Work step by step, then end with {form}."
ANSWER_FORMS: dict[Grader, str] = {
    "math": r"the final answer in \boxed{}",
    "choice": r"the letter of the right choice in \boxed{}",
    "judge": r"the final answer in \boxed{}",
    "code": "the whole Python program in one fenced code block",
}

EXAMPLE_PROBLEM = (
    "A shed holds 14 crates. First, a truck brings 9 more crates. Then, the harvest makes the number of crates "
    "2 times as large. Finally, a grocer takes 5 crates. How many crates are in the shed now?"
)
EXAMPLE_WORKING = (
    "The shed starts with 14 crates.\n"
    "The truck brings 9, so there are 14 + 9 = 23.\n"
    "The harvest multiplies that by 2, so there are 23 * 2 = 46.\n"
    "The grocer takes 5, so there are 46 - 5 = {answer}."
)
EXAMPLE_ANSWER = "41"
EXAMPLE_BOX = rf"\boxed{{{EXAMPLE_ANSWER}}}"


def scratchpad(model: ModelSpec, tool: Tool = SCRATCHPAD) -> dict[str, Any]:
    tool = tool._replace(description=model.tool_description or tool.description)
    function = {"name": tool.name, "description": tool.description, "parameters": tool.schema()}
    return {"type": "function", "function": function}


def tool_call(call_id: str, text: str, tool: Tool = SCRATCHPAD) -> dict[str, Any]:
    arguments = json.dumps({tool.argument: text}, ensure_ascii=False)
    return {"id": call_id, "type": "function", "function": {"name": tool.name, "arguments": arguments}}


def acknowledgment(call_id: str, tool: Tool = SCRATCHPAD) -> Message:
    return {"role": "tool", "tool_call_id": call_id, "content": tool.acknowledgment}


def note_turn(call_id: str, text: str, tool: Tool = SCRATCHPAD) -> list[Message]:
    """A call to the scratchpad that the model did not make itself, and its acknowledgment."""
    call = {"role": "assistant", "content": "", "tool_calls": [tool_call(call_id, text, tool)]}
    return [call, acknowledgment(call_id, tool)]


def with_form(instruction: str, grader: Grader) -> str:
    """Not str.format, since a user's instruction may hold braces of its own, as in \\boxed{}."""
    return instruction.replace("{form}", ANSWER_FORMS[grader])


def solver_messages(
    model: ModelSpec,
    condition: Condition,
    statement: str,
    grader: Grader,
    instruction: str | None = None,
    tool: Tool = SCRATCHPAD,
) -> list[Message]:
    told = with_form(INSTRUCTIONS[condition] if instruction is None else instruction, grader)
    ending = f"\n\n{told}" if told else ""
    example = [_says("user", EXAMPLE_PROBLEM + ending), *_example_solution(condition, tool)]
    return _dialogue(model, grader, example, statement + ending)


def reader_messages(model: ModelSpec, statement: str, notes: str, grader: Grader, instruction: str) -> list[Message]:
    """Every arm has the same instruction and example, so that arms differ in the notes alone."""

    def question(statement: str, notes: str) -> str:
        return f"{with_form(instruction, grader)}\n\n{statement}" + (f"\n\nNotes:\n{notes}" if notes else "")

    example_question = question(EXAMPLE_PROBLEM, EXAMPLE_WORKING.format(answer=MASK))
    example = [_says("user", example_question), _says("assistant", EXAMPLE_BOX)]
    return _dialogue(model, grader, example, question(statement, notes))


def _dialogue(model: ModelSpec, grader: Grader, example: list[Message], asked: str) -> list[Message]:
    # The example is arithmetic, and would teach the wrong form of answer for any other kind of problem.
    return [*(example if model.worked_example and grader == "math" else []), _says("user", asked)]


def _example_solution(condition: Condition, tool: Tool) -> list[Message]:
    working = EXAMPLE_WORKING.format(answer=EXAMPLE_ANSWER)
    if condition == "prompted":
        return [_says("assistant", f"{working}\nThe final answer is {EXAMPLE_BOX}")]
    if condition == "forced":
        return [*note_turn("example01", working, tool), _says("assistant", EXAMPLE_BOX)]
    return [_says("assistant", EXAMPLE_BOX)]


def _says(role: str, content: str) -> Message:
    return {"role": role, "content": content}
