"""What a recipient is shown in each arm."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count

from scratchwork.problems.marked_steps import are_marked
from scratchwork.records import Judge, Problem, StudyError
from scratchwork.transplant.answers import answer_value
from scratchwork.transplant.leaks import states_answer
from scratchwork.transplant.masking import mask_answer
from scratchwork.transplant.working import dense_working, expanded_working


@dataclass
class Pool:
    """One donor's traces on one benchmark. They are rewritten together, and only if an arm asks."""

    rewriter: Judge | None
    prompt: Callable[[str, "Donor"], str]  # asks the rewriter for a trace as `dense` or `expanded`
    donors: list["Donor"] = field(default_factory=list)

    @cached_property
    def workings(self) -> list[tuple[str | None, str | None]]:
        # Marked calculations come with no words, so a rewriter, where there is one, does better.
        known = [() if self.rewriter and are_marked(one.problem.steps) else one.problem.steps for one in self.donors]
        unknown = [one for one, steps in zip(self.donors, known, strict=True) if self.rewriter and not steps]
        prompts = [self.prompt(kind, one) for one in unknown for kind in ("dense", "expanded")]
        rewritten = iter(self.rewriter(prompts) if self.rewriter and prompts else ())
        return [
            (dense_working(steps), expanded_working(steps)) if steps else (next(rewritten, None), next(rewritten, None))
            for steps in known
        ]


class Donor:
    """What an arm is made from: one trace for one problem. `answer` is empty where the donor gave none."""

    def __init__(self, problem: Problem, trace: str, answer: str, pool: Pool) -> None:
        self.problem, self.trace, self.answer = problem, trace, answer
        self._pool, self._place = pool, len(pool.donors)
        pool.donors.append(self)

    @property
    def others(self) -> list["Donor"]:
        """The same donor's other traces, from the next problem on."""
        return [*self._pool.donors[self._place + 1 :], *self._pool.donors[: self._place]]

    @cached_property
    def decoy(self) -> str:
        """A wrong answer that appears nowhere else, so that a recipient who gives it can only have copied it."""
        if not self.answer or mask_answer(self.trace, self.answer) == self.trace:
            return ""
        taken = f"{self.problem.answer} ; {self.answer}"
        context = f"{self.problem.statement}\n{self.trace}"
        is_letter = re.fullmatch("[A-Z]", self.answer)
        for candidate in _candidates(self):
            if not states_answer(taken, candidate) and (is_letter or not states_answer(context, candidate)):
                return candidate
        return ""

    def working(self, kind: str) -> str | None:
        """The working as `dense` or `expanded`. The key is masked too: exact working ends in it."""
        pair = self._pool.workings[self._place]
        text = pair[kind == "expanded"] if all(pair) else None
        return text and mask_answer(mask_answer(text, self.problem.answer), self.answer)

    def shown(self, arms: Mapping[str, "ArmRule"]) -> Iterator[tuple[str, str]]:
        """Each arm that can be made for this problem, with its text."""
        for arm, rule in arms.items():
            if not isinstance(text := rule(self), str | None):
                raise StudyError(f"The arm '{arm}' must give a text or None, and gave a {type(text).__name__}.")
            if text is not None:
                yield arm, text


ArmRule = Callable[[Donor], str | None]


def _candidates(donor: Donor) -> Iterator[str]:
    value = answer_value(donor.answer)
    if value is None:
        yield from (other.problem.answer for other in donor.others)
        return
    # Near enough to be believed, and too far off to be a slip of the recipient's own.
    for offset in count(7, 6):
        moved = value + offset
        yield f"{float(moved):.10g}" if "." in donor.answer else str(moved)
