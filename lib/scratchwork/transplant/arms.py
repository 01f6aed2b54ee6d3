"""What a recipient is shown in each arm."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count

from scratchwork.records import Arm, Judge, Problem
from scratchwork.transplant.answers import answer_value
from scratchwork.transplant.leaks import states_answer
from scratchwork.transplant.masking import mask_answer, replace_answer
from scratchwork.transplant.stripping import strip_final_answer
from scratchwork.transplant.working import dense_working, expanded_working, padded, rewriting_prompt

DEFAULT_ARMS: tuple[Arm, ...] = ("no_trace", "stripped", "masked")
REWRITTEN_ARMS: tuple[Arm, ...] = ("dense", "expanded", "padded")
MASKED_ARMS: tuple[Arm, ...] = ("masked", *REWRITTEN_ARMS, "truncated_25", "truncated_50", "truncated_75")


@dataclass(frozen=True)
class Donation:
    """One donor's trace for one problem. `answer` is empty where the donor gave none."""

    problem: Problem
    trace: str
    answer: str


@dataclass(frozen=True)
class Showing:
    donation: Donation
    arm: Arm
    shown: str
    planted: str = ""  # the wrong answer of the `wrong_answer` arm


def showings(donations: Sequence[Donation], arms: Sequence[Arm], rewriter: Judge | None = None) -> list[Showing]:
    """For one donor on one benchmark. An arm that cannot be built for a problem has no showing there."""
    masked = [mask_answer(donation.trace, donation.answer) for donation in donations]
    versions = _versions(donations, rewriter) if set(arms) & set(REWRITTEN_ARMS) else [{} for _ in donations]
    found = []
    for place, donation in enumerate(donations):
        trace, answer = donation.trace, donation.answer
        decoy = _decoy(donation, [*donations[place + 1 :], *donations[:place]]) if "wrong_answer" in arms else ""
        texts: dict[str, str | None] = {
            "no_trace": "",
            "stripped": strip_final_answer(trace, answer),
            "masked": masked[place],
            "answer_only": f"The answer is {answer}." if answer else None,
            "wrong_answer": replace_answer(trace, answer, decoy) if decoy else None,
            "other_problem": masked[(place + 1) % len(donations)] if len(donations) > 1 else None,
            **{f"truncated_{share}": _opening(masked[place], share / 100, answer) for share in (25, 50, 75)},
            **versions[place],
        }
        found += [
            Showing(donation, arm, text, decoy if arm == "wrong_answer" else "")
            for arm in arms
            if (text := texts.get(arm)) is not None
        ]
    return found


def _versions(donations: Sequence[Donation], rewriter: Judge | None) -> list[dict[str, str]]:
    """The key is masked as well as the donor's answer: exact working ends in it, and a rewriter may find it."""
    unknown = [donation for donation in donations if not donation.problem.steps] if rewriter else []
    prompts = [rewriting_prompt(arm, one.problem.statement, one.trace) for one in unknown for arm in REWRITTEN_ARMS[:2]]
    rewritten = iter(rewriter(prompts) if rewriter and prompts else ())
    versions = []
    for donation in donations:
        steps, key = donation.problem.steps, donation.problem.answer
        pair = (
            (dense_working(steps), expanded_working(steps)) if steps else (next(rewritten, None), next(rewritten, None))
        )
        hidden = [mask_answer(mask_answer(text, key), donation.answer) for text in pair if text]
        if len(hidden) == 2:
            dense, expanded = hidden
            filled = mask_answer(padded(dense, len(expanded)), donation.answer)
            versions.append({"dense": dense, "expanded": expanded, "padded": filled})
        else:
            versions.append({})
    return versions


def _opening(masked: str, share: float, answer: str) -> str:
    """Never cut inside a word or a number, which would make 412 read as 41. What is left is masked once more."""
    cut = round(len(masked) * share)
    if re.match(r"[!-~]{2}", masked[max(cut - 1, 0) : cut + 1]):
        cut -= len(re.split(r"[^!-~]", masked[max(cut - 200, 0) : cut])[-1])
    return mask_answer(masked[:cut].rstrip(), answer)


def _decoy(donation: Donation, others: Sequence[Donation]) -> str:
    """A wrong answer that appears nowhere else, so that a recipient who gives it can only have copied it."""
    if not donation.answer or mask_answer(donation.trace, donation.answer) == donation.trace:
        return ""
    taken = f"{donation.problem.answer} ; {donation.answer}"
    context = f"{donation.problem.statement}\n{donation.trace}"
    is_letter = re.fullmatch("[A-Z]", donation.answer)
    for candidate in _candidates(donation, others):
        if not states_answer(taken, candidate) and (is_letter or not states_answer(context, candidate)):
            return candidate
    return ""


def _candidates(donation: Donation, others: Sequence[Donation]) -> Iterator[str]:
    value = answer_value(donation.answer)
    if value is None:
        yield from (other.problem.answer for other in others)
        return
    # Near enough to be believed, and too far off to be a slip of the recipient's own.
    for offset in count(7, 6):
        moved = value + offset
        yield f"{float(moved):.10g}" if "." in donation.answer else str(moved)
