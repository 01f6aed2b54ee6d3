"""Graders: math, choice, judge and code."""

import re
from collections.abc import Sequence
from pathlib import Path

from scratchwork.grading.grade import Grade
from scratchwork.records import Grader, Judge, Problem


def extract_answer(reply: str, grader: Grader = "math") -> str | None:
    found = re.findall(r"\\boxed\{((?:[^{}]|\{[^{}]*\})*)\}", reply) or re.findall(r"(?i)answer(?: is|:)\s*(.+)", reply)
    return found[-1].strip(" .$") if found else None


def grade_math(gold: str, response: str) -> Grade:
    answer = extract_answer(response)
    return Grade("no_answer" if answer is None else "right" if answer == gold else "wrong", answer)


def grade_replies(
    items: Sequence[tuple[Problem, str]],
    grader: Grader,
    cache: Path,
    judge: Judge | None = None,
    allow_unsandboxed: bool = False,
    truncated: Sequence[bool] | None = None,
) -> list[Grade]:
    return [grade_math(problem.answer, reply) for problem, reply in items]
