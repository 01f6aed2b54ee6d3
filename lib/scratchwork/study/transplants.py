"""The transplants frame: every recipient's answer to every arm of every donor's traces."""

from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from scratchwork.collect.conversation import Task
from scratchwork.collect.prompts import OPENINGS, READER_INSTRUCTION, reader_messages
from scratchwork.grading import extract_answer
from scratchwork.params import Params
from scratchwork.records import Benchmark, Grader, Problem, StudyError
from scratchwork.study.attempts import observed
from scratchwork.study.grades import grade_attempts, known_problems
from scratchwork.study.notebook import Study
from scratchwork.transplant import spoils_given, states_answer
from scratchwork.transplant.answers import answer_value, bare_answer
from scratchwork.transplant.arms import BUILT_IN, ArmRule, Donation, chosen_arms, showings

COLUMNS = [
    "benchmark", "donor", "recipient", "arm", "problem_id", "donor_answer", "shown", "answer_in_prompt",
    "gold_in_trace", "correct", "donor_correct", "gold", "planted", "answer", "copied", "status", "verdict", "reply",
    "private",
]  # fmt: skip
DETAILS = ["donor_condition", "mask_spoils_given", "shows_working", "replayed", "detail", "reason", "conversation"]
NULLABLE = dict.fromkeys(["correct", "donor_correct", "copied"], "boolean")


def donor_attempts(params: Params, attempts: pd.DataFrame) -> pd.DataFrame:
    """Each donor's first sample under `donor_condition`, whether or not it left a trace."""
    check_donors(params, attempts)
    first = attempts[attempts.condition.isin(params.donor_conditions) & (attempts["sample"] == 0)]
    if params.donors:
        first = first[first.model.isin(params.donors)]
    return first[first.benchmark.isin(params.transplant_on)] if params.transplant_on else first


def check_donors(params: Params, attempts: pd.DataFrame) -> None:
    if unknown := [name for name in params.donors if name not in {*attempts.model, *(m.name for m in params.models)}]:
        raise StudyError(f"The donor '{unknown[0]}' is none of the models ({', '.join(sorted(set(attempts.model)))}).")


def gather_transplants(study: Study, donated: pd.DataFrame) -> pd.DataFrame:
    """For the built-in arms. It leaves out the columns that a caller would not know to keep private."""
    first, *others = study.params.donor_conditions
    if others:
        study.warn(
            f"This copy of the transplant notebook takes one donor_condition, and used `{first}`. "
            f"For `{'` and `'.join(others)}` too, take the shipped notebook."
        )
        donated = donated[donated.condition == first]
    return read_arms(study, donated, chosen_arms(BUILT_IN, study.params.arms))[COLUMNS]


def read_arms(
    study: Study, donated: pd.DataFrame, arms: Mapping[str, ArmRule], instruction: str = READER_INSTRUCTION
) -> pd.DataFrame:
    """Makes the calls that the journal lacks. Each recipient answers once, with thinking off and no tools."""
    params = study.params
    if (twice := donated.duplicated(["benchmark", "model", "condition", "problem_id"])).any():
        raise StudyError(f"'{donated.model[twice].iloc[0]}' donates two traces of one problem. Choose one sample.")
    study.wordings["instruction of readers"] = instruction
    # One problem's arms open alike, so they go in a row and a server reads their shared part once.
    shown = sorted(_shown(study, donated, arms), key=lambda each: (each[0]["benchmark"], each[0]["place"]))
    readings = [(params.model_named(name), *each) for name in params.recipients for each in shown]
    tasks = [
        Task(
            model,
            "none",
            reader_messages(model, problem.statement, about["shown"], grader, instruction),
            opening=OPENINGS[grader] if params.hold_readers else None,
            kin=problem.id,
        )
        for model, about, grader, problem in readings
    ]
    results = grade_attempts(study, [reading[2:] for reading in readings], study.caller.run(tasks, "transplants"))
    rows = [
        result | observed(result) | about | {"recipient": model.name, "copied": _copied(about["planted"], result)}
        for (model, about, _, _), result in zip(readings, results, strict=True)
    ]
    return pd.DataFrame(rows, columns=[*COLUMNS, *DETAILS]).astype(NULLABLE)


def _shown(study: Study, donated: pd.DataFrame, arms: Mapping[str, ArmRule]) -> Iterator[tuple[dict, Grader, Problem]]:
    rewriter = study.judge(study.params.rewriter) if study.params.rewriter else None
    places = {problem: place for place, problem in enumerate(donated.problem_id.unique())}
    for (benchmark, donor, condition), group in donated.groupby(["benchmark", "model", "condition"]):
        given = {each.problem.id: (row, grader, each) for row, grader, each in _donations(group, study.benchmarks)}
        spoilt = {id: spoils_given(one.trace, one.answer, one.problem.statement) for id, (_, _, one) in given.items()}
        for showing in showings([each for _, _, each in given.values()], arms, rewriter):
            row, grader, donation = given[showing.donation.problem.id]
            about = {
                "benchmark": benchmark,
                "donor": donor,
                "donor_condition": condition,
                "arm": showing.arm,
                "problem_id": donation.problem.id,
                "place": places[row.problem_id],
                "donor_answer": donation.answer,
                "donor_correct": row.correct,
                "gold": donation.problem.answer,
                "shown": showing.shown,
                "planted": showing.planted,
                "answer_in_prompt": states_answer(showing.shown, donation.answer),
                "gold_in_trace": states_answer(showing.shown, donation.problem.answer),
                "mask_spoils_given": spoilt[donation.problem.id],
                "private": row.private,
            }
            yield about, grader, donation.problem


def _donations(group: pd.DataFrame, benchmarks: Sequence[Benchmark]) -> Iterator[tuple[pd.Series, Grader, Donation]]:
    """A trace can be donated if its problem can be asked again and graded. A program is no answer to mask."""
    known = known_problems(benchmarks)
    for row in group[group.trace != ""].itertuples():
        own = Problem(row.problem_id, row.statement, row.gold)
        benchmark, problem = known.get((row.benchmark, row.problem_id), (Benchmark(row.benchmark, ()), own))
        if benchmark.grader != "code" and problem.statement and problem.answer:
            stated = (extract_answer(text, benchmark.grader) for text in (row.reply, row.trace))
            answer = row.answer if pd.notna(row.answer) and row.answer else next(filter(None, stated), "")
            yield row, benchmark.grader, Donation(problem, row.trace, answer)


def _copied(planted: str, result: dict) -> bool | None:
    if not planted or result["correct"] is None:
        return None
    answer, value = result["answer"] or "", answer_value(planted)
    return answer_value(answer) == value if value is not None else bare_answer(answer) == bare_answer(planted)
