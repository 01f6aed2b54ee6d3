"""What a solver is asked. The journal is keyed by these words: change one, and its calls are made again."""

import json
from typing import Any

from scratchwork.params import ModelSpec
from scratchwork.records import MASK, Condition, Grader

Message = dict[str, Any]

TOOL_NAME = "scratchpad"
TOOL_ARGUMENT = "text"
TOOL_DESCRIPTION = "A scratchpad for working through the problem."
ACKNOWLEDGMENT = "Noted."

# `none` and `native` share one instruction, so that they differ in thinking alone. It follows the problem in the
# user's turn: small models overlook a system turn, and some reasoning models are meant to be run without one.
INSTRUCTIONS: dict[Condition, str] = {
    "none": "Reply with only {form}.",
    "prompted": "Work step by step, then end with {form}.",
    "native": "Reply with only {form}.",
    "forced": "Call the scratchpad to work it out, then reply with only {form}.",
}
READER_INSTRUCTION = "Notes from another solver may follow the problem. Reply with only {form}."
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


def scratchpad(model: ModelSpec) -> dict[str, Any]:
    parameters = {"type": "object", "properties": {TOOL_ARGUMENT: {"type": "string"}}, "required": [TOOL_ARGUMENT]}
    description = model.tool_description or TOOL_DESCRIPTION
    return {"type": "function", "function": {"name": TOOL_NAME, "description": description, "parameters": parameters}}


def tool_call(call_id: str, text: str) -> dict[str, Any]:
    arguments = json.dumps({TOOL_ARGUMENT: text}, ensure_ascii=False)
    return {"id": call_id, "type": "function", "function": {"name": TOOL_NAME, "arguments": arguments}}


def acknowledgment(call_id: str) -> Message:
    return {"role": "tool", "tool_call_id": call_id, "content": ACKNOWLEDGMENT}


def solver_messages(model: ModelSpec, condition: Condition, statement: str, grader: Grader) -> list[Message]:
    instruction = INSTRUCTIONS[condition].format(form=ANSWER_FORMS[grader])
    example = [_says("user", f"{EXAMPLE_PROBLEM}\n\n{instruction}"), *_example_solution(condition)]
    return _dialogue(model, grader, example, f"{statement}\n\n{instruction}")


def reader_messages(model: ModelSpec, statement: str, notes: str, grader: Grader) -> list[Message]:
    """Every arm has the same instruction and example, so that arms differ in the notes alone."""
    instruction = READER_INSTRUCTION.format(form=ANSWER_FORMS[grader])

    def question(statement: str, notes: str) -> str:
        return f"{instruction}\n\n{statement}" + (f"\n\nNotes:\n{notes}" if notes else "")

    example_question = question(EXAMPLE_PROBLEM, EXAMPLE_WORKING.format(answer=MASK))
    example = [_says("user", example_question), _says("assistant", EXAMPLE_BOX)]
    return _dialogue(model, grader, example, question(statement, notes))


def _dialogue(model: ModelSpec, grader: Grader, example: list[Message], asked: str) -> list[Message]:
    # The example is arithmetic, and would teach the wrong form of answer for any other kind of problem.
    return [*(example if model.worked_example and grader == "math" else []), _says("user", asked)]


def _example_solution(condition: Condition) -> list[Message]:
    working = EXAMPLE_WORKING.format(answer=EXAMPLE_ANSWER)
    if condition == "prompted":
        return [_says("assistant", f"{working}\nThe final answer is {EXAMPLE_BOX}")]
    if condition == "forced":
        call = {"role": "assistant", "content": "", "tool_calls": [tool_call("example01", working)]}
        return [call, acknowledgment("example01"), _says("assistant", EXAMPLE_BOX)]
    return [_says("assistant", EXAMPLE_BOX)]


def _says(role: str, content: str) -> Message:
    return {"role": role, "content": content}
