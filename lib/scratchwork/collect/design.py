"""The attempts that a study's params ask for."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from scratchwork.collect.conversation import Task
from scratchwork.collect.prompts import INSTRUCTIONS, OPENINGS, SCRATCHPAD, Tool, solver_messages
from scratchwork.params import ConditionSpec, ModelSpec, Params
from scratchwork.records import Benchmark, Problem, StudyError

MODEL_SETTINGS = {"effort", "system_prompt", "tool_description", "max_tokens"}  # those that a condition can override


class Cell(NamedTuple):
    benchmark: Benchmark
    problem: Problem
    task: Task

    @property
    def condition(self) -> str:
        return self.task.variant or self.task.condition


def cells(
    params: Params,
    benchmarks: Sequence[Benchmark],
    instructions: Mapping[str, str] = INSTRUCTIONS,
    tool: Tool = SCRATCHPAD,
) -> list[Cell]:
    """Neighbours share the opening of their prompts, which a server can then keep cached."""
    return [
        cell
        for spec, benchmark in zip(params.benchmarks, benchmarks, strict=True)
        for model in params.models
        for condition in _asked_of(model, params)
        if spec.conditions is None or condition.name in spec.conditions
        if condition.like != "forced" or model.may_be_forced
        for samples in [condition.samples or spec.samples or params.samples]
        for cell in _cells(benchmark, model, condition, samples, instruction_of(condition, instructions), tool)
    ]


def instruction_of(condition: ConditionSpec, instructions: Mapping[str, str] = INSTRUCTIONS) -> str:
    if condition.instruction is not None:
        return condition.instruction
    if condition.like not in instructions:
        raise StudyError(f"The table of instructions has none for `{condition.like}`.")
    return instructions[condition.like]


def as_asked(model: ModelSpec, condition: ConditionSpec) -> ModelSpec:
    """The model with the settings that the condition overrides."""
    own = condition.model_dump(include=MODEL_SETTINGS, exclude_none=True)
    return model.model_copy(update=own)


def _cells(
    benchmark: Benchmark, model: ModelSpec, condition: ConditionSpec, samples: int, instruction: str, tool: Tool
) -> Iterator[Cell]:
    model, like = as_asked(model, condition), condition.like
    tool = tool._replace(**condition.tool.model_dump(exclude_none=True)) if condition.tool else tool
    if tool.argument not in tool.schema().get("properties", {}):
        raise StudyError(f"The tool of `{condition.name}` has no '{tool.argument}' among its parameters' properties.")
    opening = OPENINGS[benchmark.grader] if like == "direct" else None
    repeated = condition.repeat_problems or len(benchmark.problems)
    for place, problem in enumerate(benchmark.problems):
        messages = solver_messages(model, like, problem.statement, benchmark.grader, instruction, tool)
        for sample in range(samples if place < repeated else 1):
            task = Task(
                model, like, messages, sample, tool=tool, opening=opening, kin=problem.id, variant=condition.name
            )
            yield Cell(benchmark, problem, task)


def withheld(params: Params) -> list[str]:
    """One message for each closed model and each condition with the tool, which is skipped for it."""
    return [
        f"Skipping `{condition.name}` for '{model.name}': its weights are closed"
        + ("" if model.weights else " unless you say `weights: open`")
        + ", and it has no `permission:` note."
        for model in params.models
        for condition in _asked_of(model, params)
        if condition.like == "forced" and not model.may_be_forced
    ]


def _asked_of(model: ModelSpec, params: Params) -> list[ConditionSpec]:
    return [each for each in params.condition_specs if model.conditions is None or each.name in model.conditions]
