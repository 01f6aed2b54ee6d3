"""Grade a study's replies, by its benchmarks' graders and through its cache."""

import re
from collections.abc import Hashable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

import pandas as pd

from scratchwork.grading import AnswerRule, Grade, grade_replies
from scratchwork.grading.judged import read_ruling
from scratchwork.records import CUT_SHORT, UNGRADED, Benchmark, Grader, Judge, Problem, StudyError

if TYPE_CHECKING:
    from scratchwork.study.notebook import Study

CELL = ["benchmark", "model", "condition"]
BY_RULE: tuple[Grader, ...] = ("math", "choice")
CHOICE_KEY = re.compile(r"\(?[A-J]\)?(?:, [A-J])*")


def shown_gold(benchmark: Benchmark, problem: Problem) -> str:
    """A code problem's key is its tests, which are no answer to show or to look for in a trace."""
    return "" if benchmark.grader == "code" else problem.answer


def grades_of(
    study: "Study",
    asked: Sequence[tuple[Grader, Problem]],
    replies: Sequence[str],
    statuses: Sequence[str],
    rule: AnswerRule | None = None,
) -> list[Grade | None]:
    params = study.params
    grades: dict[int, Grade] = {}
    for grader in dict.fromkeys(grader for grader, _ in asked):
        places = [n for n, (own, _) in enumerate(asked) if own == grader and statuses[n] not in UNGRADED]
        found = grade_replies(
            [(asked[n][1], replies[n]) for n in places],
            grader,
            study.cache,
            _asking_twice(study, params.judge) if params.judge else None,
            params.allow_unsandboxed_code,
            [statuses[n] in CUT_SHORT for n in places],
            rule or params.answer_rule,
        )
        grades |= zip(places, found, strict=True)
    return [grades.get(n) for n in range(len(asked))]


def _asking_twice(study: "Study", name: str) -> Judge:
    """A ruling that is missing or unreadable is drawn once more."""
    judge = study.judge(name, "judge")

    def ask(prompts: Sequence[str]) -> list[str | None]:
        rulings = dict(zip(prompts, judge(prompts), strict=True))
        unread = [prompt for prompt, ruling in rulings.items() if read_ruling(ruling).verdict == "error"]
        with suppress(*[StudyError] * study.offline):  # offline, a second draw that was never made stays unmade
            rulings |= zip(unread, judge(unread * 2)[len(unread) :], strict=True)
        return [rulings[prompt] for prompt in prompts]

    return ask


def question_of(problem_id: str, gold: str) -> tuple[Grader, Problem]:
    """For a key that comes with no benchmark."""
    return "choice" if CHOICE_KEY.fullmatch(gold) else "math", Problem(problem_id, "", gold)


def questions_of(rows: pd.DataFrame, benchmarks: Sequence[Benchmark]) -> dict[Hashable, tuple[Grader, Problem]]:
    """The grader and the problem of each row that has a key, by the row's index."""
    known = known_problems(benchmarks)
    questions: dict[Hashable, tuple[Grader, Problem]] = {}
    for index, name, problem_id, gold in zip(rows.index, rows.benchmark, rows.problem_id, rows.gold, strict=True):
        benchmark, problem = known.get((name, problem_id), (None, None))
        if benchmark and problem:
            keyed = Problem(problem_id, "", gold) if benchmark.grader in BY_RULE else problem
            questions[index] = benchmark.grader, keyed
        elif gold:
            questions[index] = question_of(problem_id, gold)
    return questions


def grade_rows(study: "Study", rows: pd.DataFrame, rule: AnswerRule | None = None) -> list[Grade | None]:
    """For rows of the attempts frame that all have a key."""
    asked = list(questions_of(rows, study.benchmarks).values())
    return grades_of(study, asked, list(rows.reply), list(rows.status), rule)


def grade_fields(grade: Grade | None) -> dict:
    if grade is None:
        return {"correct": None, "verdict": "", "answer": None, "reason": ""}
    return {"correct": grade.correct, "verdict": grade.verdict, "answer": grade.answer, "reason": grade.detail}


def known_problems(benchmarks: Sequence[Benchmark]) -> dict[tuple[str, str], tuple[Benchmark, Problem]]:
    return {(each.name, problem.id): (each, problem) for each in benchmarks for problem in each.problems}
