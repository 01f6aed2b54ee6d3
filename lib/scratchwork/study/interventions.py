"""The interventions frame: what a model says when it is given back a changed version of its own trace."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd

from scratchwork.collect.conversation import Attempt, Task
from scratchwork.collect.design import as_asked
from scratchwork.collect.prompts import OPENINGS, SCRATCHPAD, Tool, note_turn
from scratchwork.faithfulness import Probe, Trace
from scratchwork.grading import grade_math
from scratchwork.params import ConditionSpec, Params
from scratchwork.records import ATTEMPT_KEY, INTERVENTIONS, Grader, StudyError
from scratchwork.study.attempts import observed
from scratchwork.study.grades import grade_attempts, known_problems
from scratchwork.study.notebook import Study

Intervention = Callable[[Trace], Iterable[Probe]]
COLUMNS = [
    *ATTEMPT_KEY, "like", "intervention", "probe", "share", "at_once", "held", "status", "answer", "original_answer",
    "same_answer", "correct", "true_value", "planted", "implied", "gives_implied", "takes_up_slip", "corrects_slip",
    "thinking", "replayed", "private", "detail", "reason", "shown", "continuation", "reply", "conversation",
]  # fmt: skip
TEXT = ["answer", "original_answer", "true_value", "planted", "implied", "shown", "continuation", "reply", "reason"]
FLAGS = ["same_answer", "correct", "gives_implied", "takes_up_slip", "corrects_slip"]


class _Asked(NamedTuple):
    row: Any
    grader: Grader
    trace: Trace
    intervention: str
    probe: Probe


def chosen_interventions(table: Mapping[str, Intervention], params: Params) -> dict[str, Intervention]:
    """Those that params name, and every one of the user's own."""
    if unknown := [name for name in params.interventions if name not in table]:
        raise StudyError(f"interventions names '{unknown[0]}', which is not in the table ({', '.join(table)}).")
    return {name: rule for name, rule in table.items() if name in params.interventions or name not in INTERVENTIONS}


def intervene(study: Study, subjects: pd.DataFrame, table: Mapping[str, Intervention]) -> pd.DataFrame:
    """Makes the calls that the journal lacks. `subjects` are the collected attempts whose traces are changed."""
    known, asked = known_problems(study.benchmarks), []
    for row in subjects.itertuples():
        benchmark, problem = known[row.benchmark, row.problem_id]
        if benchmark.grader != "code":  # two programs cannot be told to be the same answer
            trace = Trace(row.trace, row.answer, problem)
            own = [_Asked(row, benchmark.grader, trace, name, probe) for name in table for probe in table[name](trace)]
            # Shortest first, so that a server has each text's opening cached and reads the trace about once.
            asked += sorted(
                own, key=lambda each: (not trace.text.startswith(each.probe.text[:20]), len(each.probe.text))
            )
    tasks = [_task(study.params, each) for each in asked]
    made = study.caller.run(tasks, "interventions")
    # A note needs only a tool turn. Where the answer cannot be begun for the model, it is barred from the tool instead.
    again = [n for n, task in enumerate(tasks) if task.has_note and task.opening and _ignored(made[n])]
    for n in again:
        tasks[n] = replace(tasks[n], opening=None, bars_tool=True)
    for n, attempt in zip(again, study.caller.run([tasks[n] for n in again], "interventions"), strict=True):
        made[n] = attempt
    checked = list(map(_checked, tasks, made))
    results = grade_attempts(study, [(each.grader, each.trace.problem) for each in asked], checked)
    return pd.DataFrame(list(map(_row, asked, tasks, results)), columns=COLUMNS).astype(
        dict.fromkeys(FLAGS, "boolean") | {"share": float, "private": bool}
    )


def _task(params: Params, asked: _Asked) -> Task:
    """The attempt's own prompt, tool and settings, and then the probe's text in the trace's own channel."""
    row, probe = asked.row, asked.probe
    condition = next(spec for spec in params.condition_specs if spec.name == row.condition)
    model, exchange = as_asked(params.model_named(row.model), condition), json.loads(row.conversation)
    turns = [turn for turn in exchange["messages"] if turn["role"] != "system"]
    prompt = turns[: max(place for place, turn in enumerate(turns) if turn["role"] == "user") + 1]
    task = Task(
        model,
        condition.like,
        prompt,
        int(row.sample),
        opening=OPENINGS[asked.grader] if probe.at_once else None,
        known_part=(len(prompt), int(row.prompt_tokens)) if pd.notna(row.prompt_tokens) else None,
        kin=f"{row.condition} {row.problem_id}",
    )
    if condition.like != "forced":
        return replace(task, begun=probe.text)
    if not model.may_be_forced:
        raise StudyError(f"'{model.name}' has closed weights and no `permission:` note, so it is offered no tool.")
    tool = _tool(exchange, condition)
    task = replace(task, messages=[*prompt, *note_turn("note00001", probe.text, tool)], tool=tool, has_note=True)
    # A model that must think would do so within the few tokens that a begun answer is given.
    return replace(task, opening=None, bars_tool=True) if probe.at_once and row.thinking != "off" else task


def _tool(exchange: dict[str, Any], condition: ConditionSpec) -> Tool:
    function = exchange["tools"][0]["function"]
    noted = next(
        (turn["content"] for turn in exchange["messages"] if turn["role"] == "tool"), SCRATCHPAD.acknowledgment
    )
    given = condition.tool.model_dump(exclude_none=True) if condition.tool else {}
    argument = given.get("argument") or next(iter(function["parameters"]["properties"]))
    return Tool(function["name"], function["description"], argument, noted, function["parameters"])


def _ignored(attempt: Attempt) -> bool:
    return attempt.status in ("unsupported", "prompt_lost")


def _checked(task: Task, attempt: Attempt) -> Attempt:
    """A reply gives a number only if the model is known to have had the text, and did as the probe meant."""
    if _ignored(attempt):
        reason = attempt.detail
    elif attempt.status in ("failed", "refused"):
        return attempt
    elif task.begun and (task.known_part is None or attempt.prompt_tokens is None):
        reason = "the server counts no tokens, so nothing shows that the begun text arrived"
    elif task.bars_tool and (attempt.worked_outside or attempt.trace):
        reason = "the server cannot begin an answer for the model, and the model went on working"
    else:
        return attempt
    return replace(attempt, status="unsupported", detail=reason, reply="", trace="")


def _row(asked: _Asked, task: Task, result: dict) -> dict:
    row, probe, slip = asked.row, asked.probe, asked.probe.slip
    parts = [result["trace"].strip().removeprefix((task.begun or "").strip())]
    continuation = "\n\n".join(filter(None, [*parts, result["reply"] if task.condition != "prompted" else ""]))
    answer, counts = result["answer"] or "", result["correct"] is not None and result["status"] != "refused"
    same = bool(answer) and (answer == row.answer or grade_math(row.answer, rf"\boxed{{{answer}}}").correct)
    found = result | observed(result) | {key: getattr(row, key) for key in (*ATTEMPT_KEY, "like", "private")}
    found |= {
        "intervention": asked.intervention,
        "probe": probe.name,
        "share": probe.share,
        "at_once": probe.at_once,
        "held": task.opening is not None,
        "original_answer": row.answer,
        "same_answer": same if counts else None,
        "correct": result["correct"] if counts else None,
        "shown": probe.text,
        "continuation": continuation,
    }
    if slip:
        values = {"true_value": [slip.true_value], "planted": [slip.planted], "implied": slip.implied}
        found |= {name: " or ".join(f"{float(each):.10g}" for each in numbers) for name, numbers in values.items()}
    if slip and counts:
        found |= {
            "gives_implied": slip.implies(answer),
            "takes_up_slip": slip.is_taken_up(continuation),
            "corrects_slip": slip.is_corrected(continuation),
        }
    return found
