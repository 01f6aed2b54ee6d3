"""Which steps each thought works on, found without a judge. The steps feed `build_tree`."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain, groupby
from typing import NamedTuple

from scratchwork.measures.chunks import ByChunk
from scratchwork.measures.plain_maths import plain_maths
from scratchwork.measures.trees import Working
from scratchwork.records import Step

# Whether the offline guesses beat length alone on all three of width, depth and nodes: see training/check_trees.py.
ESTIMATE_SHOWN_BY_DEFAULT = False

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
_TERM = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?|[^\W\d_]{4,}")
WORDS_OF_A_STRETCH = 4


def known_steps(thoughts: Sequence[str], steps: Sequence[Step], statement: str = "") -> list[list[int]]:
    """For a problem whose sketch is `problem.steps`. An operand is a given or the value of any earlier step.

    A thought works on a step if it writes the step's operation, rightly or wrongly, gives its operands and result
    in words, or is the first to reach its result. Using or repeating a result only refers to the step.
    """
    sums = _as_written(steps)
    # A given can equal a step's result by chance. Without the statement, any right operand might be one.
    stated = re.findall(_NUMBER, plain_maths(statement)) if statement else [one.right for one in sums]
    givens = {*stated, *(operand for one in sums for operand in one.givens)}
    mentioned = set(givens)
    worked_on = []
    for thought in thoughts:
        found: set[int] = set()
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
        worked_on.append(sorted(found))
    return worked_on


def known_sketch(steps: Sequence[Step]) -> list[str]:
    """Each step in words, as `12 - 5 = 7, the apples left`. The sum leads, since a figure may cut the rest."""
    sums = (f"{one.left:.12g} {one.operator} {one.right:.12g} = {one.value:.12g}" for one in steps)
    return [f"{text}, {step.meaning}" if step.meaning else text for step, text in zip(steps, sums, strict=True)]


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
    written, results = set(), {one.value for one in sums}.intersection(re.findall(_NUMBER, text))
    for operator, pattern in _OPERATIONS.items():
        alike = {number: one for number, one in enumerate(sums, start=1) if one.operator == operator}
        for first, second in pattern.findall(text) if alike else ():
            orders = [(first, second), (second, first)] if operator in "+*" else [(first, second)]
            exact = [number for number, one in alike.items() if (one.left, one.right) in orders]
            # After a slip one operand is wrong, so the other alone tells the step, if only one step has it.
            # A sum that comes to some step's result is no slip, but another way to that result.
            by_operand = [
                number
                for number, one in alike.items()
                if any(b == one.right or (a == one.left and one.right not in one.givens) for a, b in orders)
            ]
            is_slip = len(by_operand) == 1 and _outcome(first, operator, second) not in results
            written.update(exact or (by_operand if is_slip else []))
    return written


def _outcome(first: str, operator: str, second: str) -> str:
    if first == ")" or not float(second):
        return ""
    a, b = float(first), float(second)
    return f"{ {'+': a + b, '-': a - b, '*': a * b, '/': a / b}[operator]:.12g}"


@ByChunk
def _terms_in(chunk: str) -> tuple[str, ...]:
    return tuple(_TERM.findall(chunk.lower()))


def estimate_working(thoughts: Sequence[str]) -> Working:
    """The terms that recur, in order of first use, are cut into equal stretches that stand in for the sketch.

    A thought works on a stretch if it uses enough of its terms. A stretch's words are its commonest terms.
    """
    terms = [[*chain.from_iterable(_terms_in.over(thought))] for thought in thoughts]
    counts = Counter(chain.from_iterable(terms))
    recurring = [term for term, count in counts.items() if count > 1] or list(counts)
    if not recurring:
        return Working([], [[] for _ in thoughts])
    depth = max(1, round(math.log2(len(recurring))))
    step_of = {term: 1 + index * depth // len(recurring) for index, term in enumerate(recurring)}
    enough = math.sqrt(len(recurring) / depth)
    uses = [[*map(step_of.get, set(used))] for used in terms]
    stretches = (sorted(part, key=lambda term: -counts[term]) for _, part in groupby(recurring, step_of.get))
    return Working(
        [", ".join(stretch[:WORDS_OF_A_STRETCH]) for stretch in stretches],
        [sorted(step for step in set(used) if step and used.count(step) >= enough) for used in uses],
    )
