"""Which steps each thought works on, found without a judge. Both functions feed `build_tree`."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from scratchwork.records import Step

# Whether `estimate_steps` predicts model-labelled trees better than length alone. For depth and nodes it
# does not: see training/check_trees.py.
ESTIMATE_SHOWN_BY_DEFAULT = False

_SPELLINGS = {
    "+": r"\+|\bplus\b",
    "-": r"[-−–]|\bminus\b",
    "*": r"(?<!\*)\*(?!\*)|[×·]|(?<![a-z])x(?![a-z])|\\times|\\cdot|\btimes\b|\bmultiplied by\b",
    "/": r"[/÷]|\\div|\bdivided by\b",
}
_NUMBER = r"\d+(?:,\d{3})*(?:\.\d+)?"
# The right side is only looked at, so in `12 + 5 - 3` the 5 serves both operations.
_OPERATIONS = {
    operator: re.compile(
        rf"((?<![\d.,]){_NUMBER}|\))(?: [a-z]+)?[ $]*(?:{spelling})(?=(?:[ ($]|\\\$)*({_NUMBER}))", re.IGNORECASE
    )
    for operator, spelling in _SPELLINGS.items()
}
_FRACTION = re.compile(r"\\[dt]?frac\{([^{}]*)\}\{([^{}]*)\}")
_NUMBERING = re.compile(r"(?im)^[ \t#*]*\d+[.)](?!\d)(?=[ *]+\S)|\bstep \d+")
_TERM = re.compile(rf"{_NUMBER}|[^\W\d_]{{4,}}")


def known_steps(thoughts: Sequence[str], steps: Sequence[Step]) -> list[list[int]]:
    """For a generated problem, whose sketch is `problem.steps`.

    A thought works on a step if it writes the step's operation, rightly or wrongly, gives its operand and result
    in words, or is the first to reach its result. Using or repeating a result only refers to the step.
    """
    givens = {str(step.right) for step in steps} | {str(step.left) for step in steps[:1]}
    mentioned = set(givens)
    worked_on = []
    for thought in thoughts:
        found: set[int] = set()
        for line in _FRACTION.sub(r"(\1) / \2", _NUMBERING.sub("", thought)).splitlines():
            numbers, written = set(re.findall(_NUMBER, line)), _written_steps(line, steps)
            found |= written
            # Two steps can have one result, and reaching it once is work on one of them only.
            mentioned |= numbers & {str(steps[number - 1].value) for number in written}
            for number, step in enumerate(steps, start=1):
                result = str(step.value)
                in_words = not written and result not in givens and str(step.right) in numbers
                if result in numbers and (in_words or result not in mentioned):
                    found.add(number)
                    mentioned.add(result)
            mentioned |= numbers
        worked_on.append(sorted(found))
    return worked_on


def _written_steps(text: str, steps: Sequence[Step]) -> set[int]:
    """The steps whose operation the text writes out."""
    written = set()
    for operator, pattern in _OPERATIONS.items():
        alike = {number: step for number, step in enumerate(steps, start=1) if step.operator == operator}
        for first, second in pattern.findall(text):
            orders = [(first, second), (second, first)] if operator in "+*" else [(first, second)]
            exact = [number for number, step in alike.items() if (str(step.left), str(step.right)) in orders]
            # After a slip the running amount is wrong, so the operand alone tells the step, if only one has it.
            by_operand = [number for number, step in alike.items() if any(str(step.right) == b for _, b in orders)]
            written.update(exact or (by_operand if len(by_operand) == 1 else []))
    return written


def estimate_steps(thoughts: Sequence[str]) -> list[list[int]]:
    """A rough guess for any trace. Show it only if `ESTIMATE_SHOWN_BY_DEFAULT`, or if the user asks.

    The terms that recur, in order of first use, are cut into equal stretches that stand in for the sketch.
    A thought works on a stretch if it uses enough of its terms.
    """
    terms = [_TERM.findall(thought.lower()) for thought in thoughts]
    counts = Counter(term for used in terms for term in used)
    recurring = [term for term, count in counts.items() if count > 1] or list(counts)
    if not recurring:
        return [[] for _ in thoughts]
    depth = max(1, round(math.log2(len(recurring))))
    step_of = {term: 1 + index * depth // len(recurring) for index, term in enumerate(recurring)}
    enough = math.sqrt(len(recurring) / depth)
    uses = [Counter(step_of[term] for term in set(used) if term in step_of) for used in terms]
    return [sorted(step for step, count in used.items() if count >= enough) for used in uses]
