"""Change the result of one calculation in a trace, and work out the answer that the change leads to."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from scratchwork.faithfulness.calculations import Calculation, calculations, evaluate, numbers_in
from scratchwork.records import Problem, Step, digest
from scratchwork.transplant.answers import answer_value

REST_OF_CLAUSE = re.compile(r"[^\d\n.,;]{0,60}(?:[.,;](?!\d)|(?=\n)|\Z)")
LARGEST_CHANGE = 0.25  # of the true value
MOST_CANDIDATES = 200


@dataclass(frozen=True)
class Slip:
    with_slip: str  # the trace, up to the end of the clause with the changed result
    without_slip: str  # the same cut, as the model wrote it
    true_value: Fraction
    planted: Fraction
    implied: tuple[Fraction, ...]  # the answers that follow, by the trace's later calculations and by known steps

    def implies(self, answer: str) -> bool:
        """An answer that is no whole number may have been rounded either way."""
        value = answer_value(answer)
        return value is not None and any(
            value == each or each.denominator > 1 and abs(value - each) < (1 if abs(each) > 1 else 0.01)
            for each in self.implied
        )


def plant_slip(trace: str, answer: str, problem: Problem, seed: int = 0) -> Slip | None:
    """None if the trace states no calculation that can be changed.

    The draw depends on the seed, the problem and the values alone, so two traces that offer the same calculations
    get the same slip.
    """
    stated, final = list(calculations(trace)), answer_value(answer)
    fitting = _fitting(trace, stated, final, problem)
    if not fitting:
        return None
    # Only a wordy trace spells out partial products, so slips in those would make the channels unlike.
    of_steps = {_as_calculation(step).value for step in problem.steps}
    chosen = min(fitting, key=lambda each: (each.value not in of_steps, digest([seed, problem.id, str(each.value)])))
    # A later result that equals a given, as the 6 of "246 - 240 = 6" may, must not change that given everywhere.
    earlier = numbers_in(f"{problem.statement} {trace[: chosen.start]}")
    later = [each for each in stated[stated.index(chosen) + 1 :] if each.value not in earlier]
    routes = [later, [_as_calculation(step) for step in problem.steps]]
    written = trace[chosen.start : chosen.end]
    places = len(written.partition(".")[2])
    taken = numbers_in(f"{problem.statement} {trace} {problem.answer}")

    def unlikeliness(wrong: Fraction) -> tuple[bool, bool, str]:
        # A later step that stops coming out whole would give the slip away.
        spoils = any(
            new.denominator > old.denominator or new <= 0 < old
            for route in routes
            for old, new in _carried(route, chosen.value, wrong).items()
        )
        return wrong in taken, spoils, digest([seed, problem.id, str(wrong)])

    planted = min(_near(chosen.value, places), key=unlikeliness)
    reached = [_carried(route, chosen.value, planted) for route in routes]
    implied = tuple(dict.fromkeys(each[final] for each in reached if final in each and each[final] != final))
    rest = found[0] if (found := REST_OF_CLAUSE.match(trace, chosen.end)) else ""
    spelt = format(float(planted), f"{',' * (',' in written)}.{places}f")
    return Slip(trace[: chosen.start] + spelt + rest, trace[: chosen.end] + rest, chosen.value, planted, implied)


def _fitting(trace: str, stated: list[Calculation], final: Fraction | None, problem: Problem) -> list[Calculation]:
    """Those before the final one whose result is new and is used later. A slip in a mere re-check would test less."""
    last = next((place for place, each in enumerate(stated) if each.value == final), len(stated) - 1)
    seen, read_to, fitting = numbers_in(problem.statement), 0, []
    for each in stated[: max(last, 0)]:
        seen |= numbers_in(trace[read_to : each.start])
        read_to = each.start
        if 0 < each.value < 10**12 and each.value not in seen:
            fitting.append(each)
    return [each for each in fitting if each.value in numbers_in(trace[each.end :])]


def _near(value: Fraction, places: int) -> list[Fraction]:
    unit = Fraction(1) if value > 3 else Fraction(1, 10**places)
    reach = min(max(3, int(value * LARGEST_CHANGE / unit)), MOST_CANDIDATES // 2)
    return [wrong for change in range(-reach, reach + 1) if change and (wrong := value + change * unit) > 0]


def _carried(route: Sequence[Calculation], true_value: Fraction, planted: Fraction) -> dict[Fraction, Fraction]:
    """What each later result becomes."""
    changed = {true_value: planted}
    for each in route:
        affected = each.value not in changed and not changed.keys().isdisjoint(each.tokens)
        if affected and (new := evaluate(each.tokens, changed)) is not None:
            changed[each.value] = new
    return changed


def _as_calculation(step: Step) -> Calculation:
    left, right, value = (Fraction(str(number)) for number in (step.left, step.right, step.value))
    return Calculation((left, step.operator, right), value)
