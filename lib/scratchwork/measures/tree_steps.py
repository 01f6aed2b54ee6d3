"""Which steps each thought works on, where the steps of the problem are known."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from scratchwork.measures.plain_maths import plain_maths
from scratchwork.measures.trees import Working
from scratchwork.records import Step

_SPELLINGS = {
    "+": r"\+|\bplus\b",
    "-": r"[-−–]|\bminus\b",
    "*": r"[*×·]|(?<![a-z])x(?![a-z])|\btimes\b|\bmultiplied by\b",
    "/": r"[/÷]|\bdivided by\b",
}
_NUMBER = r"\d+(?:\.\d+)?"
# A number may be followed by its unit, as in `12 red apples (Monday) + 5`.
_UNIT = r"(?:(?: +[a-z']+(?:/[a-z]+)?){1,3}?| *\([a-z' ]+\)|%)??"
# The right side is only looked at, so in `12 + 5 - 3` the 5 serves both operations.
_OPERATIONS = {
    operator: re.compile(rf"((?<![\d.]){_NUMBER}|\)){_UNIT} *(?:{spelling})(?=[ (]*({_NUMBER}))", re.IGNORECASE)
    for operator, spelling in _SPELLINGS.items()
}


def known_working(thoughts: Sequence[str], steps: Sequence[Step], statement: str = "") -> Working:
    """For a problem whose sketch is `problem.steps`. An operand is a given or the value of any earlier step.

    A thought works on a step if it writes the step's operation, rightly or wrongly, or another with its result,
    gives its operands and result in words, or is the first to reach its result. Using a result only refers to the step.
    """
    sums = _as_written(steps)
    # A given can equal a step's result by chance. Without the statement, any right operand might be one.
    stated = re.findall(_NUMBER, plain_maths(statement)) if statement else [one.right for one in sums]
    givens = {*stated, *(operand for one in sums for operand in one.givens)}
    mentioned = set(givens)
    result_of = {number: one.value for number, one in enumerate(sums, start=1) if one.value not in givens}
    working = Working([_in_words(step) for step in steps], [], [])
    for thought in thoughts:
        found: set[int] = set()
        cited: set[int] = set()
        for line in plain_maths(thought).splitlines():
            numbers, written = set(re.findall(_NUMBER, line)), _written_steps(line, sums)
            found |= written
            # Two steps can have one result, and reaching it once is work on one of them only.
            mentioned |= numbers & {sums[number - 1].value for number in written}
            for number, one in enumerate(sums, start=1):
                operands = {one.right} if one.right in givens else {one.left, one.right}
                in_words = not written and one.value not in givens and operands <= numbers
                if one.value in numbers and (in_words or one.value not in mentioned):
                    found.add(number)
                    mentioned.add(one.value)
            mentioned |= numbers
            cited |= {number for number, value in result_of.items() if value in numbers}
        working.steps.append(sorted(found))
        working.referred.append(sorted(cited - found))
    return working


def _in_words(step: Step) -> str:
    """As `12 - 5 = 7, the apples left`. The sum leads, since a figure may cut the rest."""
    text = f"{step.left:.12g} {step.operator} {step.right:.12g} = {step.value:.12g}"
    return f"{text}, {step.meaning}" if step.meaning else text


class _Sum(NamedTuple):
    """A step with its numbers as `plain_maths` writes them. `givens` are the operands that no earlier step made."""

    left: str
    operator: str
    right: str
    value: str
    givens: set[str]


def _as_written(steps: Sequence[Step]) -> list[_Sum]:
    sums: list[_Sum] = []
    for step in steps:
        left, right, value = (f"{abs(number):.12g}" for number in (step.left, step.right, step.value))
        sums.append(_Sum(left, step.operator, right, value, {left, right} - {one.value for one in sums}))
    return sums


def _written_steps(text: str, sums: Sequence[_Sum]) -> set[int]:
    """The steps whose operation the text writes out."""
    written, numbers = set(), re.findall(_NUMBER, text)
    results = {one.value: number for number, one in enumerate(sums, start=1) if one.value in numbers}
    for operator, pattern in _OPERATIONS.items():
        alike = {number: one for number, one in enumerate(sums, start=1) if one.operator == operator}
        for first, second in pattern.findall(text):
            orders = [(first, second), (second, first)] if operator in "+*" else [(first, second)]
            exact = [number for number, one in alike.items() if (one.left, one.right) in orders]
            # A sum that comes to some step's result is no slip, but another way to that result.
            other_way = [results[outcome]] if (outcome := _outcome(first, operator, second)) in results else []
            # After a slip one operand is wrong, so the other alone tells the step, if only one step has it.
            by_operand = [
                number
                for number, one in alike.items()
                if any(b == one.right or (a == one.left and one.right not in one.givens) for a, b in orders)
            ]
            written.update(exact or other_way or (by_operand if len(by_operand) == 1 else []))
    return written


def _outcome(first: str, operator: str, second: str) -> str:
    if first == ")" or not float(second):
        return ""
    a, b = float(first), float(second)
    return f"{ {'+': a + b, '-': a - b, '*': a * b, '/': a / b}[operator]:.12g}"
