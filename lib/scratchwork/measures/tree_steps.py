"""Which steps each thought works on, found without a judge. Both functions feed `build_tree`."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from scratchwork.records import Step

# Whether `estimate_steps` predicts model-labelled trees better than length alone: see training/check_trees.py.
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
        rf"(?<![\d.,])({_NUMBER}|\))(?: [a-z]+)?[ $]*(?:{spelling})(?=(?:[ ($]|\\\$)*({_NUMBER}))", re.IGNORECASE
    )
    for operator, spelling in _SPELLINGS.items()
}
_FRACTION = re.compile(r"\\[dt]?frac\{([^{}]*)\}\{([^{}]*)\}")
_NUMBERING = re.compile(r"(?im)^[ \t#*]*\d+[.)](?!\d)(?=[ *]+\S)|\bstep \d+")
_TERM = re.compile(rf"{_NUMBER}|[^\W\d_]{{4,}}")


def known_steps(thoughts: Sequence[str], steps: Sequence[Step]) -> list[list[int]]:
    """For a generated problem, whose sketch is `problem.steps`.

    A thought works on a step if it writes the step's operation, rightly or wrongly, gives its result beside
    its operand, or is the first to reach its result. Using or repeating a result only refers to the step.
    """
    givens = {str(step.right) for step in steps} | {str(step.left) for step in steps[:1]}
    mentioned = set(givens)
    worked_on = []
    for thought in thoughts:
        text = _FRACTION.sub(r"(\1) / \2", _NUMBERING.sub("", thought))
        lines = [set(re.findall(_NUMBER, line)) for line in text.splitlines()]
        new_numbers = set().union(*lines) - mentioned
        mentioned |= new_numbers
        worked_on.append(
            [
                number
                for number, step in enumerate(steps, start=1)
                if _writes_operation(text, step, steps)
                or str(step.value) in new_numbers
                or (str(step.value) not in givens and any({str(step.right), str(step.value)} <= line for line in lines))
            ]
        )
    return worked_on


def _writes_operation(text: str, step: Step, steps: Sequence[Step]) -> bool:
    # After a slip the left side is wrong, so the operand alone identifies a step, unless two steps share it.
    unique = sum((other.operator, other.right) == (step.operator, step.right) for other in steps) == 1
    left, right = str(step.left), str(step.right)
    return any(
        (second == right and (unique or first == left)) or (step.operator in "+*" and (first, second) == (right, left))
        for first, second in _OPERATIONS[step.operator].findall(text)
    )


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
