"""The transplants frame: every recipient's answer to every arm of every donor's traces."""

from collections.abc import Iterator, Sequence

import pandas as pd

from scratchwork.collect.conversation import Task
from scratchwork.collect.prompts import reader_messages
from scratchwork.grading import extract_answer
from scratchwork.params import Params
from scratchwork.records import Benchmark, Grader, Problem, StudyError
from scratchwork.study.attempts import grade_attempts, known_problems
from scratchwork.study.notebook import Study
from scratchwork.transplant import states_answer
from scratchwork.transplant.answers import answer_value, bare_answer
from scratchwork.transplant.arms import DEFAULT_ARMS, Donation, showings

COLUMNS = [
    "benchmark", "donor", "recipient", "arm", "problem_id", "donor_answer", "shown", "answer_in_prompt",
    "gold_in_trace", "correct", "donor_correct", "gold", "planted", "answer", "copied", "status", "verdict", "reply",
    "private",
]  # fmt: skip
NULLABLE = dict.fromkeys(["correct", "donor_correct", "copied"], "boolean")


def donor_attempts(params: Params, attempts: pd.DataFrame) -> pd.DataFrame:
    """Each donor's first sample under `donor_condition`, whether or not it left a trace."""
    first = attempts[(attempts.condition == params.donor_condition) & (attempts["sample"] == 0)]
    if unknown := [name for name in params.donors if name not in {*attempts.model, *(m.name for m in params.models)}]:
        raise StudyError(f"The donor '{unknown[0]}' is none of the models ({', '.join(sorted(set(attempts.model)))}).")
    if params.donors:
        first = first[first.model.isin(params.donors)]
    return first[first.benchmark.isin(params.transplant_on)] if params.transplant_on else first


def gather_transplants(study: Study, donated: pd.DataFrame) -> pd.DataFrame:
    """Makes the calls that the journal lacks. Each recipient answers once, with thinking off and no tools."""
    params = study.params
    rewriter = study.judge(params.rewriter) if params.rewriter else None
    shown = []
    for (benchmark, donor), group in donated.groupby(["benchmark", "model"]):
        given = {each.problem.id: (row, grader, each) for row, grader, each in _donations(group, study.benchmarks)}
        for showing in showings([each for _, _, each in given.values()], params.arms or DEFAULT_ARMS, rewriter):
            (row, grader, _), donation = given[showing.donation.problem.id], showing.donation
            about = {
                "benchmark": benchmark,
                "donor": donor,
                "arm": showing.arm,
                "problem_id": donation.problem.id,
                "donor_answer": donation.answer,
                "donor_correct": row.correct,
                "gold": donation.problem.answer,
                "shown": showing.shown,
                "planted": showing.planted,
                "answer_in_prompt": states_answer(showing.shown, donation.answer),
                "gold_in_trace": states_answer(showing.shown, donation.problem.answer),
                "private": row.private,
            }
            shown.append((about, grader, donation.problem))

    readings = [(params.model_named(name), *each) for name in params.recipients for each in shown]
    tasks = [
        Task(model, "none", reader_messages(model, problem.statement, about["shown"], grader))
        for model, about, grader, problem in readings
    ]
    results = grade_attempts(study, [reading[2:] for reading in readings], study.caller.run(tasks, "transplants"))
    rows = [
        result | about | {"recipient": model.name, "copied": _copied(about["planted"], result)}
        for (model, about, _, _), result in zip(readings, results, strict=True)
    ]
    return pd.DataFrame(rows, columns=COLUMNS).astype(NULLABLE)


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
