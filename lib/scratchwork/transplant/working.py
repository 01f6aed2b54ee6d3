"""The same working, dense and expanded, from a problem's known steps."""

from collections.abc import Sequence
from itertools import pairwise

from scratchwork.records import Step


def dense_working(steps: Sequence[Step]) -> str:
    """One expression, with no intermediate value."""
    # In a chain, a right operand is a given even where an earlier step happens to have its value.
    is_chain = all(step.left == earlier.value for earlier, step in pairwise(steps))
    worked: dict[float, str] = {}
    for step in steps:
        right = step.right if is_chain else worked.get(step.right, step.right)
        expression = f"{worked.get(step.left, step.left)} {step.operator} {right}"
        worked[step.value] = f"({expression})"
    return f"{_opened(steps[-1])} is {expression} = {steps[-1].value}."


def expanded_working(steps: Sequence[Step]) -> str:
    return "\n".join(f"{_opened(s)} is {s.left} {s.operator} {s.right} = {s.value}." for s in steps)


def _opened(step: Step) -> str:
    return step.meaning[:1].upper() + step.meaning[1:]
