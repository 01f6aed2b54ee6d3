"""A seeded generator of word problems that know their own steps."""

import random
import re

from scratchwork.problems.families import FAMILIES, NAMES, Family, Operator
from scratchwork.problems.harder import hard_story, pick
from scratchwork.problems.marked_steps import OPERATIONS
from scratchwork.records import Level, Problem, Step

STEP_COUNTS = (2, 3, 4, 5, 6)
LARGEST_VALUE = 999


def generate_problems(size: int, seed: int, level: Level = "easy") -> list[Problem]:
    """Problem i depends on the seed and i alone, so a larger set extends a smaller one."""
    return [_problem(seed, index) if level == "easy" else _hard_problem(seed, index, level) for index in range(size)]


def _hard_problem(seed: int, index: int, level: Level) -> Problem:
    draw = random.Random(f"{level}:{seed}:{index}")
    while True:
        statement, steps, setting = hard_story(draw, index, clear=level == "clear")
        # With each value met once, a number in a trace names one step.
        if _hides_answer(statement, steps) and len({step.value for step in steps}) == len(steps):
            return Problem(f"{level}-{seed}-{index:03d}", statement, str(steps[-1].value), setting, tuple(steps))


def _problem(seed: int, index: int) -> Problem:
    # Families and step counts go round in turn (their numbers share no factor), so any set is balanced.
    family, step_count = FAMILIES[index % len(FAMILIES)], STEP_COUNTS[index % len(STEP_COUNTS)]
    draw = random.Random(f"{seed}:{index}")
    while True:
        statement, steps = _story(draw, family, step_count)
        if len(steps) == step_count and _hides_answer(statement, steps):
            return Problem(f"{seed}-{index:03d}", statement, str(steps[-1].value), family.name, tuple(steps))


def _story(draw: random.Random, family: Family, step_count: int) -> tuple[str, list[Step]]:
    """The story ends early where no event fits the amount reached."""
    name, value = pick(draw, NAMES), pick(draw, range(12, 61))
    sentences, events = [family.opening.format(name=name, n=value)], list(family.events)
    steps: list[Step] = []
    for position in range(step_count):
        fitting = [
            event
            for event in events
            if _operands(event.operator, value) and not (steps and {event.operator, steps[-1].operator} <= {"*", "/"})
        ]
        if not fitting:
            break
        event = pick(draw, fitting)
        events.remove(event)
        operand = pick(draw, _operands(event.operator, value))
        result = int(OPERATIONS[event.operator](value, operand))
        link = "First" if position == 0 else "Finally" if position == step_count - 1 else pick(draw, ("Then", "Next"))
        sentences.append(f"{link}, {event.sentence.format(name=name, n=operand)}.")
        steps.append(Step(f"{family.quantity} after {event.label}", value, event.operator, operand, result))
        value = result
    return " ".join([*sentences, family.question.format(name=name)]), steps


def _operands(operator: Operator, value: int) -> list[int]:
    if operator == "/":
        return [divisor for divisor in range(2, 7) if value % divisor == 0 and value // divisor > 3]
    candidates = range(2, 6) if operator == "*" else range(3, 41)
    return [operand for operand in candidates if 3 < OPERATIONS[operator](value, operand) <= LARGEST_VALUE]


def _hides_answer(statement: str, steps: list[Step]) -> bool:
    """Small answers are left out too, since a trace that numbers its steps would state them by chance."""
    seen = {int(number) for number in re.findall(r"\d+", statement)} | {step.value for step in steps[:-1]}
    return steps[-1].value >= 10 and steps[-1].value not in seen
