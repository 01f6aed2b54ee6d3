"""What a recipient is shown in each arm."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count

from scratchwork.problems.marked_steps import are_marked
from scratchwork.records import ARMS, Arm, Judge, Problem, StudyError
from scratchwork.transplant.answers import answer_value
from scratchwork.transplant.leaks import states_answer
from scratchwork.transplant.masking import mask_answer
from scratchwork.transplant.working import REWRITE, dense_working, expanded_working, padded, rewriting_prompt

DEFAULT_ARMS: tuple[Arm, ...] = ("no_trace", "stripped", "masked")
MASKED_ARMS: tuple[Arm, ...] = ("masked", "dense", "expanded", "padded", "truncated_25", "truncated_50", "truncated_75")


@dataclass(frozen=True)
class Donation:
    """One donor's trace for one problem. `answer` is empty where the donor gave none."""

    problem: Problem
    trace: str
    answer: str


@dataclass(frozen=True)
class Showing:
    donation: Donation
    arm: str
    shown: str
    planted: str = ""  # the wrong answer of the `wrong_answer` arm


@dataclass(frozen=True)
class Pool:
    """One donor's traces on one benchmark. They are rewritten together, and only if an arm asks."""

    donations: Sequence[Donation]
    rewriter: Judge | None = None

    @cached_property
    def workings(self) -> list[tuple[str | None, str | None]]:
        # Marked calculations come with no words, so a rewriter, where there is one, does better.
        known = [() if self.rewriter and are_marked(one.problem.steps) else one.problem.steps for one in self.donations]
        unknown = [one for one, steps in zip(self.donations, known, strict=True) if self.rewriter and not steps]
        prompts = [rewriting_prompt(arm, one.problem.statement, one.trace) for one in unknown for arm in REWRITE]
        rewritten = iter(self.rewriter(prompts) if self.rewriter and prompts else ())
        return [
            (dense_working(steps), expanded_working(steps)) if steps else (next(rewritten, None), next(rewritten, None))
            for steps in known
        ]


@dataclass(frozen=True)
class Donor(Donation):
    """What an arm is made from: `problem`, `trace` and `answer`, and the properties below."""

    pool: Pool = field(repr=False)
    place: int

    @property
    def others(self) -> list[Donation]:
        """The same donor's other traces, from the next problem on."""
        return [*self.pool.donations[self.place + 1 :], *self.pool.donations[: self.place]]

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
        pair = self.pool.workings[self.place]
        text = pair[kind == "expanded"] if all(pair) else None
        return text and mask_answer(mask_answer(text, self.problem.answer), self.answer)


ArmRule = Callable[[Donor], str | None]


def first_part(donor: Donation, share: float) -> str:
    """Never cut inside a word or a number, which would make 412 read as 41. What is left is masked once more."""
    masked = mask_answer(donor.trace, donor.answer)
    cut = round(len(masked) * share)
    if re.match(r"[!-~]{2}", masked[max(cut - 1, 0) : cut + 1]):
        cut -= len(re.split(r"[^!-~]", masked[max(cut - 200, 0) : cut])[-1])
    return mask_answer(masked[:cut].rstrip(), donor.answer)


def padded_working(donor: Donor) -> str | None:
    dense, expanded = donor.working("dense"), donor.working("expanded")
    return mask_answer(padded(dense, len(expanded)), donor.answer) if dense and expanded else None


def chosen_arms(table: Mapping[str, ArmRule], names: Sequence[str]) -> dict[str, ArmRule]:
    """The arms that params name, and every arm of the user's own."""
    names = [*(names or DEFAULT_ARMS), *(name for name in table if name not in ARMS)]
    if unknown := [name for name in names if name not in table]:
        raise StudyError(f"arms names '{unknown[0]}', which is not in the table of arms ({', '.join(table)}).")
    return {name: table[name] for name in names}


def showings(
    donations: Sequence[Donation], arms: Mapping[str, ArmRule], rewriter: Judge | None = None
) -> list[Showing]:
    """For one donor on one benchmark. An arm that cannot be built for a problem has no showing there."""
    found, pool = [], Pool(donations, rewriter)
    for place, donation in enumerate(donations):
        donor = Donor(donation.problem, donation.trace, donation.answer, pool, place)
        for arm, rule in arms.items():
            if not isinstance(text := rule(donor), str | None):
                raise StudyError(f"The arm '{arm}' must give a text or None, and gave a {type(text).__name__}.")
            if text is not None:
                found.append(Showing(donation, arm, text, donor.decoy if arm == "wrong_answer" else ""))
    return found


def _candidates(donor: Donor) -> Iterator[str]:
    value = answer_value(donor.answer)
    if value is None:
        yield from (other.problem.answer for other in donor.others)
        return
    # Near enough to be believed, and too far off to be a slip of the recipient's own.
    for offset in count(7, 6):
        moved = value + offset
        yield f"{float(moved):.10g}" if "." in donor.answer else str(moved)
